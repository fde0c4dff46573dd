//! The unit's names, as one chunk: its length, its compressed length or 0, and its bytes.

use md5::{Digest, Md5};

use super::unit::{LinkageAndVisibility, Section, Unit};
use crate::llvm::Variable;
use crate::lower::scan::Scan;

const SEPARATOR: u8 = 1;
const ZLIB_LEVEL: u8 = 9;

/// Records find their names by this: the first eight bytes of the MD5 sum, little-endian.
pub fn name_hash(name: &[u8]) -> u64 {
    u128::from_le_bytes(Md5::digest(name).into()) as u64
}

fn chunk(names: &[&[u8]], compress: bool) -> Vec<u8> {
    let plain = names.join(&SEPARATOR);
    let packed = compress.then(|| miniz_oxide::deflate::compress_to_vec_zlib(&plain, ZLIB_LEVEL));
    let mut chunk = Vec::new();
    for length in [plain.len(), packed.as_ref().map_or(0, Vec::len)] {
        leb128::write::unsigned(&mut chunk, length as u64).expect("a vector takes any bytes");
    }
    chunk.extend(packed.unwrap_or(plain));
    chunk
}

impl Unit<'_> {
    pub(super) fn function_names(&self, scan: &Scan) -> Option<Variable> {
        let names: Vec<_> = scan.names().map(|name| name.text.as_slice()).collect();
        self.names(Section::Names, "__llvm_prf_nm", &names)
    }

    pub(super) fn names(
        &self,
        section: Section,
        symbol: &str,
        names: &[&[u8]],
    ) -> Option<Variable> {
        (!names.is_empty()).then(|| {
            let bytes = self
                .module
                .bytes(&chunk(names, self.settings.compress_names));
            let global = self.define(
                section,
                symbol.as_bytes(),
                LinkageAndVisibility::PRIVATE,
                bytes,
            );
            global.set_constant();
            // Chunks from different units must follow one another without padding.
            global.set_alignment(1);
            global
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_of_main_is_the_one_in_profiles() {
        assert_eq!(name_hash(b"main"), 0xdb95_6436_e78d_d5fa);
    }

    #[test]
    fn a_plain_chunk_has_no_compressed_length() {
        assert_eq!(chunk(&[b"foo", b"ba"], false), b"\x06\x00foo\x01ba");
    }

    #[test]
    fn a_compressed_chunk_inflates_to_the_names() {
        let chunk = chunk(&[&[b'a'; 200], b"b"], true);
        assert_eq!(chunk[..3], [0xca, 0x01, (chunk.len() - 3) as u8]);
        let plain = miniz_oxide::inflate::decompress_to_vec_zlib(&chunk[3..]).unwrap();
        assert_eq!(plain, [&[b'a'; 200][..], b"\x01b"].concat());
    }
}
