//! A build file. It is written once, and never changes.
//!
//! | Part | Size |
//! |---|---|
//! | [`Header`] | |
//! | the image's raw profile, in which nothing has run | `profile_size`, a multiple of a word |
//! | the image's section of [tables](crate::share) | `tables_size`, padded to a word |
//! | the image's section of vtable names | `vtable_names_size`, padded to a word |
//! | the [`Checksum`](super::Checksum) of all that | a word |

/// The first word. LLVM's tools take a file that begins so for none of their formats.
pub const MAGIC: u64 = u64::from_le_bytes(*b"\x89ilbuild");

/// What the file's name ends in, after a dot.
pub const EXTENSION: &str = "build";

super::words! {
    /// The start of the file. Sizes are in bytes.
    Header {
        /// [`MAGIC`]
        magic,
        /// [`VERSION`](super::VERSION)
        version,
        /// Tells this build from others, and names its files. Readers cannot work it out.
        hash,
        /// The size of the raw profile.
        profile_size,
        /// The size of the tables, which is 0 without option `share`.
        tables_size,
        /// The size of the vtable names, which are encoded as in a raw profile.
        vtable_names_size,
        /// The size of the image's section of group counters.
        groups_size,
        /// The tables' address less that of the counters, wrapping. Adding it to
        /// [an offset in a table](crate::share::Table) gives a position in the counter section.
        tables_from_counters,
        /// The same for the group counters.
        tables_from_groups,
    }
}
