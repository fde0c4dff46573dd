//! Takes a build id and DWARF sections from an ELF file, and reads no more of it than that.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::bufread::ZlibDecoder;
use gimli::{EndianArcSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{CompressionFormat, Object, ObjectSection, ReadCache};

/// A section's bytes, or a part of them.
pub(super) type Bytes = EndianArcSlice<LittleEndian>;

/// Why a binary is of no use. Only its message matters.
pub(super) type Cause = Box<dyn std::error::Error>;

pub(super) struct Elf<'a>(ElfFile64<'a, object::LittleEndian, &'a ReadCache<File>>);

impl Elf<'_> {
    /// Opens a file, and lets `take` copy what it needs.
    pub fn read<T>(path: &Path, take: impl FnOnce(&Elf) -> Result<T, Cause>) -> Result<T, Cause> {
        let file = File::open(path)?;
        let mut head = Vec::new();
        (&file).take(6).read_to_end(&mut head)?;
        // After the magic number come the class and the byte order.
        if head != b"\x7fELF\x02\x01" {
            return Err("it is not a 64-bit little-endian ELF file".into());
        }
        let cache = ReadCache::new(file);
        take(&Elf(ElfFile64::parse(&cache).map_err(damaged)?))
    }

    pub fn build_id(&self) -> Result<Option<Vec<u8>>, Cause> {
        Ok(self.0.build_id().map_err(damaged)?.map(<[u8]>::to_vec))
    }

    /// A section that is absent, or has no name in this kind of file, is empty.
    pub fn section(&self, name: Option<&str>) -> Result<Bytes, Cause> {
        let Some(section) = name.and_then(|name| self.0.section_by_name(name)) else {
            return Ok(empty());
        };
        let stored = section.compressed_data().map_err(damaged)?;
        let bytes = match stored.format {
            CompressionFormat::None => stored.data.into(),
            CompressionFormat::Zlib => {
                let mut bytes = Vec::new();
                let mut decoder = ZlibDecoder::new(stored.data).take(stored.uncompressed_size);
                decoder.read_to_end(&mut bytes).map_err(damaged)?;
                bytes.into()
            }
            _ => return Err("its debug information is not compressed with zlib; undo that with objcopy --decompress-debug-sections".into()),
        };
        Ok(Bytes::new(bytes, LittleEndian))
    }
}

pub(super) fn empty() -> Bytes {
    Bytes::new([].into(), LittleEndian)
}

fn damaged(error: impl std::error::Error) -> Cause {
    format!("it is truncated or damaged ({error})").into()
}
