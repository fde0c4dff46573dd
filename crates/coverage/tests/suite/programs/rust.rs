//! Rust. A project is the library `shared` and two programs, `one` and `two`, that use it.

use fastrand::Rng;

use super::expand;
use crate::oracle::Scratch;

const CONDITIONS: [&str; 8] = [
    "x % 7 > $N",
    "odd!(x)",
    "($C &&$_$C)",
    "($C ||$_$C)",
    "!($C)",
    "true",
    "matches!(x % 9, 1 | $N)",
    "x > 1000000",
];

const STATEMENTS: [&str; 17] = [
    "x += $N;",
    "$S$_$S",
    "$S$_$S$_$S",
    "if $C {$_$S$_}",
    "if $C {$_$S$_} else {$_$S$_}",
    "if $C {$_return Some(x);$_}",
    "for _ in 0..x % $N {$_$S$_if $C { continue; }$_if $C { break; }$_}",
    "match x % 5 {$_0 => { $S }$_1 | 2 if $C => { $S }$__ => {}$_}",
    "x = (x % 11).checked_sub($N)?;",
    "let Some(_) = (x % 9).checked_sub($N) else {$_return None;$_};",
    "x += (|mut x: u64| {$_$S$_Some(x % 5) })(x).unwrap_or(1);",
    "let _never = |x: u64| $C;",
    "bump!(x);",
    "x += finish(async move {$_$S$_ready(x).await;$_Some(x % 3) }).unwrap_or(0);",
    "assert!(x < 1 << 60,$_\"{x} is large\");",
    "\n#[cfg(any())]\n{ x -= 1; }\n",
    "if x > 1 << 60 {$_unreachable!();$_}",
];

const PRELUDE: &str = "\
#[macro_export] macro_rules! odd { ($v:expr) => { $v & 1 == 1 }; }
#[macro_export] macro_rules! bump { ($v:ident) => { if odd!($v) {\n $v += 3 } else { $v += 1 } }; }
macro_rules! define { ($name:ident) => { pub fn $name(x: u64) -> u64 {\n if x > 4 { 1 } else { 2 } } }; }
define!(by_macro);
#[derive(Clone, Debug, PartialEq)]
pub struct Derived(pub u8, pub u8);
pub async fn ready(x: u64) -> u64 { x }
pub fn finish<F: Future>(future: F) -> F::Output {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    match std::pin::pin!(future).poll(&mut context) {
        std::task::Poll::Ready(output) => output,
        std::task::Poll::Pending => unreachable!(),
    }
}
";

pub fn write(scratch: &Scratch, seed: u64) {
    let grammar = |symbol| match symbol {
        'C' => CONDITIONS.to_vec(),
        _ => STATEMENTS.to_vec(),
    };
    let rng = &mut Rng::with_seed(seed);
    let mut function = |head: &str| {
        let text = format!("{head}(mut x: u64) -> Option<u64> {{\n$S\n$S\n$S\nSome(x)\n}}\n");
        expand(&text, &grammar, 3, rng)
    };
    let heads = ["plain", "never", "generic<T>", "never_instantiated<T>"];
    let library: String = heads
        .map(|head| function(&format!("pub fn {head}")))
        .concat();
    let inline = function("#[inline] pub fn inlined");
    scratch.write("shared.rs", [PRELUDE, &library, &inline].concat());
    for (program, calls) in [
        (
            "one",
            "generic::<u8>(x); generic::<u16>(x + 9); inlined(x); by_macro(x);",
        ),
        (
            "two",
            "generic::<u8>(x); inlined(x); let _ = Derived(1, 2) == Derived(x as u8, 2);",
        ),
    ] {
        let main = format!("fn main() {{\nfor x in 0..40 {{\nplain(x); own(x); {calls}\n}}\n}}\n");
        let text = format!("use shared::*;\n{}{main}", function("fn own"));
        scratch.write(&format!("{program}.rs"), text);
    }
}
