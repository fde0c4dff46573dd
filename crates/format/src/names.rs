//! Section and symbol names. They are macros, since assembly and `#[link_name]` take only literals.

/// The version of the contract between objects and the runtime.
///
/// Raise it whenever the last release's runtime would mishandle a new object, and keep the old
/// version's `claim_slab` name in [`symbol!`].
#[macro_export]
macro_rules! abi_version {
    () => {
        2
    };
}

/// The name of a section in an ELF object. Mach-O puts a segment in front of it.
#[macro_export]
#[rustfmt::skip]
macro_rules! section {
    (records) => { "__llvm_prf_data" };
    (counters) => { "__llvm_prf_cnts" };
    (bitmap) => { "__llvm_prf_bits" };
    (names) => { "__llvm_prf_names" };
    (value_sites) => { "__llvm_prf_vals" };
    (value_nodes) => { "__llvm_prf_vnds" };
    (vtables) => { "__llvm_prf_vtab" };
    (vtable_names) => { "__llvm_prf_vns" };

    // Option `share`. The runtime takes any group counter as the sign that the image uses it.
    (group_counters) => { "instrlower_groups" };
    (share_tables) => { "instrlower_tables" };
    // Option `precise`. Only reports read it.
    (pieces) => { "instrlower_pieces" };
}

/// The name of a symbol.
#[macro_export]
#[rustfmt::skip]
macro_rules! symbol {
    // An ELF linker defines these at the ends of a section.
    (start_of $section:ident) => { concat!("__start_", $crate::section!($section)) };
    (end_of $section:ident) => { concat!("__stop_", $crate::section!($section)) };

    // Shared with LLVM's profile runtime.
    (process_counter_bias) => { "__llvm_profile_counter_bias" };
    (process_bitmap_bias) => { "__llvm_profile_bitmap_bias" };
    (version_word) => { "__llvm_profile_raw_version" };
    (file_name) => { "__llvm_profile_filename" };
    (runtime_hook) => { "__llvm_profile_runtime" };

    // Thread-local words, which our runtime defines. Only objects of ABI version 1 read the second.
    (thread_counter_bias) => { "__instrlower_counter_bias" };
    (thread_bitmap_bias) => { "__instrlower_bitmap_bias" };
    // What the bitmap's bias exceeds the counters' by, in every thread.
    (bitmap_offset) => { "__instrlower_bitmap_offset" };
    // On x86-64, the distance from any thread's pointer to its counter bias, or 0 if none is known.
    (bias_offset) => { "__instrlower_bias_offset" };

    // Sets the calling thread's biases. A linker prints this name if the runtime is missing or too old.
    (claim_slab) => {
        concat!($crate::symbol!(claim_slab_of_abi_1), "__of_abi_version_", $crate::abi_version!(), "_or_later")
    };
    // The same on x86-64, for code that jumps to it with the return address in %r11, and gets the
    // counter bias in %r10.
    (claim_slab_by_jump) => { concat!($crate::symbol!(claim_slab), "__by_jump") };
    (claim_slab_of_abi_1) => { "__instrlower_claim_slab__link_with_libinstrlower_rt_a" };

    // What a harness calls. include/instrlower.h has a weak stand-in for it.
    (switch_test) => { "instrlower_test" };

    // The plugin defines this beside a program's own `runtime_hook`.
    (started_by_hand) => { "__instrlower_started_by_hand" };
    // ABI version 1 defined this instead, and did not redirect the functions that start the runtime.
    (no_write_at_exit) => { "__instrlower_no_write_at_exit" };

    // A function of LLVM's profile runtime, and ours that takes its place.
    (stock $function:ident) => { concat!("__llvm_profile_", stringify!($function)) };
    (redirected $function:ident) => { concat!("__instrlower_", stringify!($function)) };
}

/// Calls the macro `$then` with those functions of LLVM's profile runtime that must know of each
/// thread's counters. The plugin redirects calls of them, and the runtime defines their
/// replacements. [`symbol!`] gives both names of each.
#[macro_export]
macro_rules! with_redirected_functions {
    ($then:ident) => {
        $then! {
            initialize, initialize_file, register_write_file_atexit, set_filename, set_file_object,
            write_file, dump, write_buffer, reset_counters, begin_counters, begin_bitmap
        }
    };
}
