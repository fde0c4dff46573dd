// A promoted loop keeps the counts of one moment for as long as it runs. rustc's expressions are
// negative at some moments, so this must not be one of them.
// REQUIRES: trap-flag, rustc
// RUN: %every_instruction --longest-wrap=100 %s -O

use std::hint::black_box;

unsafe extern "C" {
    fn step_through(work: extern "C" fn());
}

#[inline(never)]
fn for_loop(values: &[u32]) -> u32 {
    let mut total = 0;
    for &value in values {
        if value > 3 {
            total += value;
        } else {
            total *= 3;
        }
    }
    total
}

#[inline(never)]
fn while_loop(values: &[u32]) -> u32 {
    let (mut total, mut index) = (0, 0);
    while index < values.len() {
        if values[index] % 2 == 0 && total % 3 == 0 {
            total += 1;
        }
        total = total * 5 + 1;
        index += 1;
    }
    total
}

#[inline(never)]
fn tested_last(values: &[u32]) -> u32 {
    let (mut total, mut left) = (1, values.len());
    loop {
        total = if total % 4 == 0 { total + 7 } else { total * 5 + 1 };
        left -= 1;
        if left == 0 {
            return total;
        }
    }
}

#[inline(never)]
fn tested_midway(values: &[u32]) -> u32 {
    let (mut total, mut left) = (1, values.len());
    loop {
        if total % 4 == 0 {
            total += 7;
        }
        left -= 1;
        if left == 0 {
            break;
        }
        total = total * 5 + 1;
    }
    total
}

#[inline(never)]
fn nest(values: &[u32]) -> u32 {
    let mut total = 0;
    for row in 0..values.len() / 50 {
        for column in 0..values.len() / 4 {
            if total % 4 == 0 {
                total += row as u32;
            }
            total = total * 5 + column as u32;
        }
    }
    total
}

#[inline(never)]
fn fixed_length(values: &[u32]) -> u32 {
    let mut total = values[0];
    for _ in 0..20 {
        for index in 0..100 {
            total = total * total + index;
        }
    }
    total
}

#[inline(never)]
fn inclusive(values: &[u32]) -> u32 {
    let mut total = 0;
    for index in 0..=values.len() as u32 {
        match index % 3 {
            0 => total += 1,
            1 => continue,
            _ => total *= 3,
        }
        total ^= index;
    }
    total
}

extern "C" fn work() {
    let values: [u32; 200] = black_box(std::array::from_fn(|index| index as u32 % 7));
    let functions = [for_loop, while_loop, tested_last, tested_midway, nest, fixed_length, inclusive];
    for function in black_box(functions) {
        black_box(function(&values));
    }
}

fn main() {
    unsafe { step_through(work) }
}
