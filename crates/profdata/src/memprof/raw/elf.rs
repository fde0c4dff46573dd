//! Takes a build id and DWARF sections from an ELF file, and reads no more of it than that.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::bufread::ZlibDecoder;
use gimli::{EndianArcSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{CompressedData, CompressionFormat, Object, ObjectSection, ReadCache};
use ruzstd::decoding::StreamingDecoder;

/// A section's bytes, or a part of them.
pub(super) type Bytes = EndianArcSlice<LittleEndian>;

/// Why a binary is of no use. Only its message matters.
pub(super) type Cause = Box<dyn std::error::Error>;

pub(super) struct Elf<'a>(ElfFile64<'a, object::LittleEndian, &'a ReadCache<File>>);

impl Elf<'_> {
    /// Opens a file, and lets `take` copy what it needs.
    pub fn read<T>(path: &Path, take: impl FnOnce(&Elf) -> Result<T, Cause>) -> Result<T, Cause> {
        let file = File::open(path)?;
        if !file.metadata()?.is_file() {
            return Err("it is not a regular file".into());
        }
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
        let first = name.and_then(|name| self.sections(name).next());
        first.unwrap_or_else(|| Ok(empty()))
    }

    /// Only a file that no linker has made can have several of one name.
    pub fn sections(&self, name: &str) -> impl Iterator<Item = Result<Bytes, Cause>> {
        let named = self.0.sections().filter(move |it| it.name() == Ok(name));
        named.map(|section| unpack(section.compressed_data().map_err(damaged)?))
    }
}

/// Memory grows with what really unpacks, not with the size that the section claims.
fn unpack(stored: CompressedData) -> Result<Bytes, Cause> {
    let (mut rest, size) = (stored.data, stored.uncompressed_size);
    let mut bytes = Vec::new();
    let mut append = |decoder: &mut dyn Read| {
        let room = size - bytes.len() as u64;
        decoder.take(room).read_to_end(&mut bytes).map_err(damaged)
    };
    match stored.format {
        CompressionFormat::None => return Ok(Bytes::new(rest.into(), LittleEndian)),
        CompressionFormat::Zlib => _ = append(&mut ZlibDecoder::new(rest))?,
        // A linker that compresses in parallel writes several frames.
        CompressionFormat::Zstandard => {
            while !rest.is_empty() {
                append(&mut StreamingDecoder::new(&mut rest).map_err(damaged)?)?;
            }
        }
        _ => return Err("its debug information is compressed with neither zlib nor zstd".into()),
    }
    if bytes.len() as u64 != size {
        let cause = "it is truncated or damaged (a compressed section ends early)";
        return Err(cause.into());
    }
    Ok(Bytes::new(bytes.into(), LittleEndian))
}

pub(super) fn empty() -> Bytes {
    Bytes::new([].into(), LittleEndian)
}

fn damaged(error: impl std::error::Error) -> Cause {
    format!("it is truncated or damaged ({error})").into()
}
