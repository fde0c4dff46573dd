"""matrix.py PLUGIN DIRECTORY KIND

For each triple, writes one module of this kind of profile, with a function for each combination of
linkage, visibility, comdat and address taken. Then lowers it with the built-in and with the plugin,
and demands the same globals and the same helper functions.
"""

import difflib
import itertools
import re
import subprocess
import sys
from pathlib import Path

TRIPLES = [
    "x86_64-unknown-linux-gnu",
    "i386-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "riscv64-unknown-linux-gnu",
    "powerpc64-unknown-linux-gnu",
    "powerpc-unknown-linux-gnu",
    "aarch64-unknown-linux-android",
    "x86_64-unknown-fuchsia",
    "x86_64-unknown-freebsd",
    "x86_64-unknown-netbsd",
    "x86_64-unknown-openbsd",
    "sparcv9-sun-solaris",
    "x86_64-scei-ps4",
    "armv7-none-eabi",
    "x86_64-pc-windows-msvc",
    "i686-w64-windows-gnu",
    "x86_64-apple-macosx13",
    "arm64-apple-ios16",
    "wasm32-unknown-wasi",
    "powerpc64-ibm-aix",
]
# Each function's linkage, and the one that compilers then give its name variable.
LINKAGES = {
    "external": "private",
    "internal": "private",
    "private": "private",
    "weak": "weak hidden",
    "weak_odr": "weak_odr hidden",
    "linkonce": "linkonce hidden",
    "linkonce_odr": "linkonce_odr hidden",
    "available_externally": "linkonce_odr hidden",
}

INCREMENT = "call void @llvm.instrprof.increment({id}, i32 2, i32 1)"
VALUES = [
    "call void @llvm.instrprof.value.profile({id}, i64 %x, i32 0, i32 1)",
    "call void @llvm.instrprof.value.profile({id}, i64 %x, i32 1, i32 0)",
]
BITMAP = [
    "call void @llvm.instrprof.mcdc.parameters({id}, i32 12)",
    "call void @llvm.instrprof.mcdc.tvbitmap.update({id}, i32 3, ptr %p)",
]
COVER = "call void @llvm.instrprof.cover({id}, i32 9, i32 8)"
TIMESTAMP = "call void @llvm.instrprof.timestamp({id}, i32 9, i32 0)"
IR_PROFILE = f"@__llvm_profile_raw_version = constant i64 {1 << 56}"
FLAGS = """!llvm.module.flags = !{!1, !2}
!1 = !{i32 2, !"EnableValueProfiling", i32 1}
!2 = !{i32 1, !"Code Model", i32 3}"""

# The bodies that each combination gets, and the module's other lines.
KINDS = {
    "frontend": ([[INCREMENT], [COVER]], []),
    "frontend-values": ([[INCREMENT], [INCREMENT, *VALUES]], [FLAGS]),
    "ir": ([[INCREMENT], [INCREMENT, *VALUES]], [IR_PROFILE]),
    "temporal": ([[TIMESTAMP, COVER]], [IR_PROFILE]),
    "mcdc": ([[INCREMENT, *BITMAP]], []),
    "vtables": ([[INCREMENT, *VALUES]], [IR_PROFILE, FLAGS]),
}
DECLARATIONS = {
    "increment": "i32, i32",
    "cover": "i32, i32",
    "timestamp": "i32, i32",
    "value.profile": "i64, i32, i32",
    "mcdc.parameters": "i32",
    "mcdc.tvbitmap.update": "i32, ptr",
}
# What the two sides may differ in.
HARMLESS = [
    r",? !(prof|nosanitize) !\d+",
    # LLVM 16 leaves the nodes' alignment to the code generator.
    r'(?<=vnds"), align \d+',
    r'(?<=nd\$M"), align \d+',
    # Up to 17, the built-in hands the runtime its own hook variable as if that were a record.
    r"  call void @__llvm_profile_register_function\(ptr @__llvm_profile_runtime\)\n",
    # On 19 we find the bitmaps from these, where the built-in loses them under %c.
    r"@__(start|stop)___llvm_prf_\w+ = .*",
]


def exposures(triple):
    has_comdats = not re.search("apple|aix", triple)
    visibilities, comdats = ["default", "hidden", "protected"], [False, True]
    for linkage, visibility, comdat in itertools.product(LINKAGES, visibilities, comdats):
        if linkage in ("internal", "private") and visibility != "default":
            continue
        if comdat and (not has_comdats or linkage in ("available_externally", "private")):
            continue
        yield linkage, visibility, comdat


def module(triple, kind):
    bodies, lines = KINDS[kind]
    lines = [f'target triple = "{triple}"', *lines, '!0 = !{i64 0, !"type"}']
    # These decide whether, and through which alias, a record points at its function.
    extras = ["", "alwaysinline", "!type !0"] if kind == "ir" else [""]
    combinations = itertools.product(exposures(triple), [False, True], extras, enumerate(bodies))
    for (linkage, visibility, comdat), is_taken, extra, (number, body) in combinations:
        traits = [linkage, visibility, "comdat" * comdat, "taken" * is_taken, extra, str(number)]
        name = "f_" + "_".join(re.findall(r"\w+", " ".join(traits)))
        text = f'[{len(name)} x i8] c"{name}"'
        lines.append(f"@__profn_{name} = {LINKAGES[linkage]} constant {text}")
        lines += [f"${name} = comdat any"] * comdat
        lines += [f"@address_of_{name} = global ptr @{name}"] * is_taken
        group = "comdat" * comdat
        suffix = f"{group} {extra}" if "!" in extra else f"{extra} {group}"
        lines.append(f"define {linkage} {visibility} void @{name}(i64 %x, ptr %p) {suffix} {{")
        lines += [call.format(id=f"ptr @__profn_{name}, i64 77") for call in body]
        lines.append("ret void\n}")
        if kind == "vtables" and not is_taken:
            table = f"constant [3 x ptr] zeroinitializer{', comdat' * comdat}, !type !0"
            lines += [f"$table_{name} = comdat any"] * comdat
            lines.append(f"@table_{name} = {linkage.removeprefix('external')} {visibility} {table}")
    text = "\n".join(lines)
    for name, parameters in DECLARATIONS.items():
        if f"@llvm.instrprof.{name}(" in text:
            text += f"\ndeclare void @llvm.instrprof.{name}(ptr, i64, {parameters})"
    return text + "\n"


def facts(text):
    """The lines that describe globals, freed of the order in which things were made."""
    text = re.sub("|".join(HARMLESS), "", text)
    attributes = dict(re.findall(r"^attributes (#\d+) = (.*)", text, re.MULTILINE))
    found = []
    for line in re.findall(r"^(?:[@$]|declare (?!.*@llvm\.)).*", text, re.MULTILINE):
        if names := re.match(r'(@__llvm_prf_v?nm) (.*) c"(.*)"(.*)', line):
            symbol, kind, chunk, placement = names.groups()
            found.append(f"{symbol} {kind}{placement}")
            found += [f"{symbol} has {name}" for name in re.findall(r"(?:f|table)_\w+", chunk)]
        elif re.match(r"@llvm\.(compiler\.)?used", line):
            symbol, *members = re.findall(r'@(?:"[^"]*"|[\w.]+)', line)
            found += [f"{symbol} has {member}" for member in members]
        else:
            found.append(line)
    for head, body in re.findall(r"^(define [^\n]*@__llvm_.*?) {\n(.*?)^}", text, re.M | re.S):
        found += [f"{head}: {line.strip()}" for line in body.splitlines()]
    found += re.findall(r"call void @__llvm_profile_instrument.*", text)
    return sorted(re.sub(r"#\d+", lambda group: attributes[group[0]], line) for line in found)


def lower(path, *flags):
    command = ["opt", "-S", "-enable-name-compression=false", *flags, path]
    ran = subprocess.run(command, capture_output=True, text=True)
    if ran.returncode:
        sys.exit(f"{command}: {ran.stderr}")
    return ran.stdout


def main():
    plugin, directory, kind = sys.argv[1:]
    Path(directory).mkdir(exist_ok=True)
    flags = ["-enable-vtable-value-profiling"] * (kind == "vtables")
    differences = []
    for triple in TRIPLES:
        path = Path(directory, f"{triple}.ll")
        path.write_text(module(triple, kind))
        builtin = lower(path, *flags, "-passes=instrprof", "-runtime-counter-relocation")
        ours = lower(path, *flags, f"-load-pass-plugin={plugin}", "-passes=instrprof-lower")
        assert "@__profd_f_" in builtin, "the built-in made no records"
        lines = difflib.unified_diff(facts(builtin), facts(ours), "built-in", triple, n=0)
        differences += [line.rstrip() for line in itertools.islice(lines, 20)]
    sys.exit("\n".join(differences) or None)


if __name__ == "__main__":
    main()
