extern crate std;
use std::vec::Vec;

use super::*;

const fn credit(array: usize, index: usize, times: usize) -> Operation {
    Operation::Credit(Credit {
        array: ArrayIndex(array),
        index,
        times,
    })
}

/// Every operation, and the bytes that objects hold for it. The first is new in ABI version 2. Objects
/// must keep working, so new meanings need new bytes and a new ABI version.
const RELEASED: [(Operation, &[u8]); 9] = [
    (Operation::StopIfZero(2), &[0x17]),
    (Operation::Add(GroupIndex(20)), &[0xa3, 0x01]),
    (Operation::Push, &[0]),
    (Operation::Subtract(GroupIndex(1)), &[0x0c]),
    (credit(0, 0, 1), &[5, 0]),
    (Operation::Negate, &[2]),
    (credit(1, 200, 1), &[0x0d, 0xc8, 0x01]),
    (Operation::Merge, &[1]),
    (credit(0, 2, 3), &[6, 2, 3]),
];

fn released_program() -> Vec<u8> {
    RELEASED.map(|(_, bytes)| bytes).concat()
}

/// The array, index and amount of each credit, when group counter `n` holds `10 n`.
fn credits(program: &[u8]) -> Result<Vec<(usize, usize, u64)>, Malformed> {
    let mut credits = Vec::new();
    let note = |to: Credit, amount| {
        credits.push((to.array.0, to.index, amount));
        Ok(())
    };
    run(program, |group| Ok(10 * group.0 as u64), note)?;
    Ok(credits)
}

#[test]
fn operations_keep_their_released_encoding() {
    for (operation, expected) in RELEASED {
        let mut bytes = Vec::new();
        operation.encode(&mut bytes);
        assert_eq!(bytes, expected, "{operation:?}");
    }
}

#[test]
fn a_program_credits_sums_and_never_a_negative_count() {
    let expected = [(0, 0, 0), (1, 200, 10), (0, 2, 3 * 210)];
    assert_eq!(credits(&released_program()).unwrap(), expected);
}

#[test]
fn a_function_that_never_ran_is_passed_over() {
    let mut program = Vec::new();
    Operation::StopIfZero(1).encode(&mut program);
    program.extend(released_program());
    assert_eq!(credits(&program).unwrap(), []);
}

#[test]
fn a_damaged_program_is_an_error() {
    let (cut, underflow, overflow) = ([6, 2], [1], [0; 41]);
    for program in [&cut[..], &underflow, &overflow, &[0xff; 11]] {
        assert_eq!(credits(program), Err(Malformed), "{program:?}");
    }
}

#[test]
fn offsets_count_from_the_section_and_a_cut_table_ends_it() {
    let program = released_program();
    let mut table = Vec::new();
    Table::encode_lengths(1, &program, &mut table);
    table.extend([-1000_i32, 500].map(i32::to_le_bytes).as_flattened());
    table.extend(&program);

    for cut in 1..table.len() {
        let section = [&table[..], &table, &table[..cut]].concat();
        let [Ok(_), Ok(second), Err(Malformed)] = Table::all_in(&section).collect::<Vec<_>>()[..]
        else {
            panic!("cut after {cut} bytes");
        };
        let start = table.len() as isize;
        assert_eq!(second.program, program);
        assert_eq!(second.groups_offset(), start - 1000);
        assert_eq!(second.array_offset(ArrayIndex(0)), Ok(start + 500));
        assert_eq!(second.array_offset(ArrayIndex(1)), Err(Malformed));
    }
}
