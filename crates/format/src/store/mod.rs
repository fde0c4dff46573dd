//! The files of a store, which the runtime writes and the writer reads. docs/store-format.md
//! describes them.
//!
//! A store is one flat directory:
//!
//! | File | Holds | Module |
//! |---|---|---|
//! | `HASH.build` | what all runs of one build of an image have in common | [`build`] |
//! | `HASH-RANDOM.run` | what one image counted in a process and its forked descendants | [`run`] |
//!
//! Both numbers are 16 lower-case hexadecimal digits. A *word* is 8 bytes, little-endian.

pub mod build;
mod checks;
pub mod packed;
pub mod run;
pub mod switch;
#[cfg(test)]
mod tests;
pub mod values;

pub use checks::{Checked, Checksum};

/// The second word of every file. Any change that an older reader could misread raises it.
pub const VERSION: u64 = 2;

/// The environment variable that names a store.
pub const VARIABLE: &core::ffi::CStr = c"INSTRLOWER_STORE";

/// The environment variable that names the test for which a process counts.
pub const TEST_VARIABLE: &core::ffi::CStr = c"INSTRLOWER_TEST";

/// Begins the name of a file that is not complete yet, or never will be. Readers pass over it.
pub const TEMPORARY_PREFIX: &str = ".instrlower-profdata-";

/// Defines a struct of words, which a file holds in this order.
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$field_about:meta])* $field:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(C)]
        pub struct $name {
            $($(#[$field_about])* pub $field: u64,)*
        }

        impl $name {
            /// Its size in a file.
            pub const SIZE: usize = size_of::<Self>();

            /// What a file holds for it.
            pub fn to_bytes(&self) -> [u8; Self::SIZE] {
                let mut bytes = [0; Self::SIZE];
                bytes.copy_from_slice([$(self.$field.to_le_bytes()),*].as_flattened());
                bytes
            }

            /// Checks nothing.
            pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
                let mut words = bytes.as_chunks().0.iter();
                Self { $($field: words.next().map_or(0, |&word| u64::from_le_bytes(word)),)* }
            }
        }
    };
}
use words;
