"""%random --seeds=FIRST..LAST [OPTION...] CLANG-ARGUMENT...

Does what %compare does, with the same options, to the program that generate.py writes for each
seed. A program that fails stays in %t.compared.
"""

import sys

import compare
import generate


def main():
    parser = compare.make_parser()
    parser.add_argument("--seeds", required=True)
    settings = compare.parse(parser, sys.argv[1:])
    first, last = map(int, settings.seeds.split(".."))
    assert first <= last, "no seeds"
    settings.work.mkdir(parents=True, exist_ok=True)
    for seed in range(first, last + 1):
        source = settings.work.resolve() / f"seed{seed}.c"
        source.write_text(generate.program(seed))
        compare.compare(settings, [str(source)])
        source.unlink()


if __name__ == "__main__":
    main()
