"""Writes C loops over 8- and 16-bit data, whose counts the plugin sums in as few bits.

Such a sum overflows only if one branch is taken in nearly every iteration, for about 2^8 or 2^16
iterations. So the trip counts lie around those, and each loop runs over constant data too.
"""

import itertools

HELPERS = """\
#include <stdint.h>

enum { LONGEST = 2 * 65536 + 8 };

// Each use in a loop's body adds to the same counters.
static inline uint8_t clamp8(uint8_t x, uint8_t most) { return x > most ? most : x; }
static inline uint16_t clamp16(uint16_t x, uint16_t most) { return x > most ? most : x; }
"""

DRIVER = """\
static unsigned run_narrow_loops(void) {{
  uint8_t *from8 = malloc(LONGEST), *to8 = calloc(LONGEST, 1);
  uint16_t *from16 = malloc(2 * LONGEST), *to16 = calloc(LONGEST, 2);
  unsigned sum = 0;
  // All low, all high, and mixed.
  for (int fill = 0; fill < 3; fill++) {{
    unsigned mixed = next();
    for (unsigned i = 0; i < LONGEST; i++)
      from8[i] = from16[i] = fill == 2 ? (mixed + i) * i >> 3 : -fill;
{calls}
  }}
  free(from8), free(to8), free(from16), free(to16);
  return sum;
}}
"""


def loop(rng, name, bits, bound):
    """Returns a function with one loop, and the lengths to call it with."""
    kind, uses = f"uint{bits}_t", rng.choice([1, 1, 2, 3])
    # The first trip count at which a sum of this width would wrap.
    wraps = -(-(2**bits) // uses)

    def threshold():
        return rng.randrange(1, 200)

    clamps = " ^ ".join(f"clamp{bits}(from[i + {n}], {threshold()})" for n in range(uses))
    bodies = [f"to[i] = {clamps};", f"sum += {clamps};"]
    if uses == 1:
        bodies += [
            f"if (from[i] {rng.choice('<>')} {threshold()}) sum++;",
            f"to[i] = from[i] > {threshold()} ? from[i] - 1 : from[i] + 1;",
        ]

    if bound == "unbounded":
        # The plugin cuts such a loop into strips of this length.
        strip = (wraps - 1) // 64 * 64
        edges = [strip, wraps, 2 * rng.choice([strip, wraps])]
        limit, lengths = "length", [0, *(edge + rng.randint(-1, 1) for edge in edges), wraps]
    else:
        most = wraps - 1 if bound == "short" else wraps
        limit, lengths = rng.choice([most, f"length < {most} ? length : {most}"]), [most + 1]
    function = f"""\
__attribute__((noinline)) {kind} {name}({kind} *restrict to, const {kind} *from, size_t length) {{
  {kind} sum = 0;
  size_t end = {limit};
  for (size_t i = 0; i < end; i++)
    {rng.choice(bodies)}
  return sum;
}}
"""
    return function, lengths


def source(rng):
    """Defines `run_narrow_loops`, which returns a checksum."""
    functions, calls = [], []
    # A `short` loop just fits its sums, and a `long` one just does not.
    for bits, bound in itertools.product([8, 16], ["short", "long", "unbounded"]):
        name = f"{bound}{bits}"
        function, lengths = loop(rng, name, bits, bound)
        functions.append(function)
        for length in lengths:
            call = f"{name}(to{bits}, from{bits}, {length})"
            calls.append(f"    sum = sum * 31 + {call}; sum += to{bits}[{length // 2}];")
    return "\n".join([HELPERS, *functions, DRIVER.format(calls="\n".join(calls))])
