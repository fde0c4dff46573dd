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

// Each architecture's file defines this.
unsafe extern "C" {
    /// Calls `function` with the stack pointer at `top`, which is aligned to 64 bytes. Beyond what
    /// `claim_entry!` saves, it keeps whatever the C library could change.
    #[link_name = "__instrlower_call_on_stack"]
    pub fn call_on_stack(top: usize, function: extern "C" fn());
}
