use super::*;

const fn counter(index: u8) -> u8 {
    index << 2 | 1
}

const fn difference(expression: u8) -> u8 {
    expression << 2 | 2
}

const fn sum(expression: u8) -> u8 {
    expression << 2 | 3
}

/// A mapping of one file. Each region is given without its source positions.
fn encode(expressions: &[[u8; 2]], regions: &[&[u8]]) -> Vec<u8> {
    let mut bytes = vec![1, 0, expressions.len() as u8];
    bytes.extend(expressions.as_flattened());
    bytes.push(regions.len() as u8);
    for region in regions {
        bytes.extend(*region);
        bytes.extend([1, 1, 0, 9]);
    }
    bytes
}

/// The pairs of counters that must keep their order.
fn pairs(mapping: Vec<u8>) -> Option<Vec<(usize, usize)>> {
    let effects = Subtractions::of([Some(mapping)].into_iter(), 4)?.effects;
    let all = (0..4).flat_map(|second| (0..4).map(move |first| (first, second)));
    let is_kept = |&(first, second): &(usize, usize)| {
        overlap(&effects[first].raises, &effects[second].lowers)
    };
    Some(all.filter(is_kept).collect())
}

#[test]
fn terms_that_cancel_are_free() {
    let expressions = [[counter(0), counter(1)], [sum(0), counter(1)]];
    assert_eq!(
        pairs(encode(&expressions, &[&[difference(1)]])),
        Some(vec![])
    );
}

#[test]
fn every_kind_of_region_is_read() {
    let expressions = [
        [counter(0), counter(1)],
        [counter(1), counter(2)],
        [counter(3), difference(1)],
    ];
    let (expansion, skipped, decision) = ([1 << 3 | 4], [2 << 3], [5 << 3, 7, 2]);
    let branch = [4 << 3, counter(1), difference(0)];
    let condition = [6 << 3, difference(2), 0, 1, 2, 0];
    let regions = [&expansion[..], &skipped, &decision, &branch, &condition];
    let expected = vec![(0, 1), (2, 1), (3, 1)];
    assert_eq!(pairs(encode(&expressions, &regions)), Some(expected));
}

#[test]
fn a_mapping_that_cannot_be_read_frees_nothing() {
    let cycle = encode(&[[counter(0), sum(0)]], &[&[sum(0)]]);
    let missing = encode(&[], &[&[sum(0)]]);
    let unknown_kind = encode(&[], &[&[9 << 3]]);
    let cut = encode(&[], &[&[counter(0)]])[..6].to_vec();
    for mapping in [cycle, missing, unknown_kind, cut] {
        assert_eq!(pairs(mapping), None);
    }
}
