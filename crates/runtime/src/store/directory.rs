//! The store's directory.

use core::ffi::CStr;
use core::fmt;

use instrlower_format::store::TEMPORARY_PREFIX;

use crate::image::stock;
use crate::os::file::File;
use crate::os::{Errno, Result, path, text, thread};

/// No name of a store's file is longer.
const NAME_MAX: usize = 40;

/// An absolute path that ends in a slash.
#[derive(Clone, Copy)]
pub struct Directory(pub &'static [u8]);

impl Directory {
    /// Calls `work` with the path of a file.
    pub fn with_path<T>(
        self,
        name: impl fmt::Display,
        work: impl FnOnce(&CStr) -> Result<T>,
    ) -> Result<T> {
        text::with_room(self.0.len() + NAME_MAX, |path| {
            work(
                path.push(self.0)
                    .format(format_args!("{name}"))
                    .as_c_str()?,
            )
        })
    }

    pub fn open(self, name: impl fmt::Display) -> Result<File> {
        let _occupied = File::occupy_standard_descriptors();
        self.with_path(name, File::open)
    }

    /// Makes the directory if it is missing.
    pub fn make(self) -> Result<()> {
        let mode = stock::directory_mode();
        text::with_room(self.0.len(), |room| {
            path::make_directories(self.0, mode, room).map(drop)
        })
    }

    /// Makes a file that gets its name only once `fill` has completed it, in place of any other.
    pub fn publish<T>(
        self,
        name: impl fmt::Display,
        fill: impl FnOnce(&File) -> Result<T>,
    ) -> Result<T> {
        let number = thread::unique_number();
        self.with_path(format_args!("{TEMPORARY_PREFIX}{number:016x}"), |draft| {
            let file = {
                let _occupied = File::occupy_standard_descriptors();
                File::create_new(draft)?
            };
            let name_it = |filled| {
                self.with_path(name, |name| path::replace(draft, name))?;
                Ok::<_, Errno>(filled)
            };
            (fill(&file).and_then(name_it)).inspect_err(|_| path::remove(draft))
        })
    }
}
