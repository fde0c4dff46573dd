//! Assembly that is the same for every processor.

/// The start of a function with these names. Rust itself cannot make hidden symbols.
macro_rules! hidden_function {
    ($($name:expr),+) => {
        concat!(
            ".p2align 4\n",
            $(".globl ", $name, "\n.hidden ", $name, "\n.type ", $name, ", @function\n", $name, ":\n"),+
        )
    };
}
pub(crate) use hidden_function;

/// Consecutive words of zeros with these names, in a section with these flags.
macro_rules! hidden_words {
    ($section:literal, $flags:literal, $($name:expr),+) => {
        concat!(
            ".pushsection ", $section, ", \"", $flags, "\", @nobits\n.p2align 3\n",
            $(
                ".globl ", $name, "\n.hidden ", $name, "\n.type ", $name, ", @object\n",
                ".size ", $name, ", 8\n", $name, ": .zero 8\n",
            )+
            ".popsection"
        )
    };
}
pub(crate) use hidden_words;

/// Defines the code of `os::fork_relay`, as data to be copied. The word that follows the copy, at the
/// label 9, is the address of a `Relay`.
macro_rules! relay_code {
    ($before:literal, $in_child:literal $(, $option:ident)?) => {
        core::arch::global_asm!(
            ".pushsection .rodata.instrlower, \"a\", @progbits",
            ".p2align 4",
            ".globl __instrlower_relay_code",
            ".hidden __instrlower_relay_code",
            "__instrlower_relay_code:",
            $before,
            ".org __instrlower_relay_code + {child_offset}",
            $in_child,
            ".org __instrlower_relay_code + {size}",
            "9:",
            ".popsection",
            child_offset = const $crate::arch::RELAY_CHILD_OFFSET,
            size = const $crate::arch::RELAY_SIZE,
            options($($option)?),
        );
    };
}
pub(crate) use relay_code;

pub const RELAY_CHILD_OFFSET: usize = 112;
pub const RELAY_SIZE: usize = 144;

// Each architecture's file defines these.
unsafe extern "C" {
    #[link_name = "__instrlower_relay_code"]
    pub safe static RELAY_CODE: [u8; RELAY_SIZE];

    /// Calls `function` with the stack pointer at `top`, which is aligned to 64 bytes. Beyond what
    /// `claim_entry!` saves, it keeps whatever the C library could change.
    #[link_name = "__instrlower_call_on_stack"]
    pub fn call_on_stack(top: usize, function: extern "C" fn());
}
