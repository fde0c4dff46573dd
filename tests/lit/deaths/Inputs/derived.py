"""Works out from a raw profile the counts that llvm-cov shows for regions and branches."""

import struct
from collections import Counter

BRANCH, DECISION, CONDITION = 4, 5, 6


def numbers(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def formulas_of(mapping):
    """Each distinct count of one function, as pairs of a counter and its coefficient."""
    stream = numbers(mapping)

    def take(count):
        return [next(stream) for _ in range(count)]

    def terms(count):
        index, tag = divmod(count, 4)
        if tag < 2:
            return Counter({index: tag})
        left, right = map(terms, expressions[index])
        (left.subtract if tag == 2 else left.update)(right)
        return left

    files = take(next(stream))
    expressions = [take(2) for _ in range(next(stream))]
    counts = set()
    for _ in files:
        for _ in range(next(stream)):
            first = next(stream)
            if first % 4:
                counts.add(first)
            elif first % 8 == 0:
                counts.update(take(2) if first // 8 in (BRANCH, CONDITION) else [])
                take({DECISION: 2, CONDITION: 3}.get(first // 8, 0))
            take(4)
    return {tuple(sorted(term for term in terms(count).items() if term[1])) for count in counts}


def read_formulas(section):
    """The formulas in `__llvm_covfun`, by the hashes of each function's name and structure."""
    formulas, header, start = {}, struct.Struct("<QIQQ"), 0
    while start < len(section):
        name, size, structure, _ = header.unpack_from(section, start)
        start += header.size
        formulas[name, structure] = formulas_of(section[start : start + size])
        start = (start + size + 7) // 8 * 8
    return formulas


def counter_places(raw):
    """Where each function's counters are in a raw profile, by the same two hashes."""
    words = struct.unpack_from("<16Q", raw)
    version, ids_size, functions, padding, counters = words[1] & 255, *words[2:6]
    header_words, record_size, delta = {8: (11, 48, 8), 9: (14, 64, 10), 10: (16, 64, 10)}[version]
    records = 8 * header_words + ids_size
    first_counter = records + functions * record_size + padding
    starts = {}
    for offset in range(0, functions * record_size, record_size):
        name, structure, pointer = struct.unpack_from("<3Q", raw, records + offset)
        starts[name, structure] = first_counter + (pointer + offset - words[delta]) % 2**64
    bounds = [*sorted(starts.values()), first_counter + 8 * counters]
    return {key: slice(at, bounds[bounds.index(at) + 1]) for key, at in starts.items()}


def evaluate(formulas, counters):
    """The value of each formula, given the bytes of the function's counters."""
    values = memoryview(counters).cast("q")
    return {formula: sum(values[index] * by for index, by in formula) for formula in formulas}
