//! A crate to measure: its tests run on several threads, and miss one line.

/// How many steps the Collatz sequence takes from `start` to 1.
///
/// ```
/// assert_eq!(collatz::steps(6), Some(8));
/// ```
pub fn steps(start: u64) -> Option<u32> {
    if start == 0 {
        return None;
    }
    let sequence = std::iter::successors(Some(start), |&number| Some(next(number)));
    Some(sequence.take_while(|&number| number != 1).count() as u32)
}

fn next(number: u64) -> u64 {
    match number % 2 {
        0 => number / 2,
        _ => 3 * number + 1,
    }
}

#[cfg(test)]
mod tests {
    use super::steps;

    #[test]
    fn the_longest_below_ten_thousand() {
        assert_eq!((1..10_000).filter_map(steps).max(), Some(261));
    }

    #[test]
    fn every_thread_agrees() {
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..10_000).for_each(|_| assert_eq!(steps(27), Some(111))));
            }
        });
    }
}
