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

unsafe extern "C" {
    /// The address of the calling thread's biases. Each architecture's file defines it.
    #[link_name = "__instrlower_biases"]
    pub safe fn thread_biases() -> *const ();
}
