use std::hint::black_box;
use std::panic;

fn sum_of_odd<T: Copy + Into<u64>>(values: &[T]) -> u64 {
    let mut total = 0;
    for &value in values {
        if value.into() % 2 == 1 {
            total += value.into();
        }
    }
    total
}

fn checked(round: u32) -> u32 {
    assert!(round % 4 != 3);
    round
}

#[allow(dead_code)]
fn never_called() {}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let (bytes, words): (Vec<u8>, Vec<u32>) = ((0..200).collect(), (0..1000).collect());
    println!(
        "{}",
        sum_of_odd(black_box(&bytes)) + sum_of_odd(black_box(&words))
    );
    let survivors = (0..10).filter(|&round| panic::catch_unwind(|| checked(round)).is_ok());
    println!("{}", survivors.count());
}
