//! Drops the suffixes that optimisation adds to a symbol's name, since the compiler looks a profile
//! up before it has added them. The suffix of `-funique-internal-linkage-names` stays.

use memchr::memmem;

use crate::NameHash;

pub(super) fn function_name(mut name: &[u8]) -> &[u8] {
    for suffix in [".llvm.", ".part."] {
        if let Some(start) = memmem::rfind(name, suffix.as_bytes())
            && !name[start + suffix.len()..].contains(&b'.')
        {
            name = &name[..start];
        }
    }
    name
}

pub(super) fn function_guid(name: &[u8]) -> NameHash {
    NameHash::of(function_name(name))
}

/// For data, LLVM drops any suffix.
pub(super) fn data_name(name: &str) -> &str {
    const UNIQUE: &str = ".__uniq.";
    let start = name.find(UNIQUE).map_or(0, |at| at + UNIQUE.len());
    match name[start..].find('.').map(|dot| start + dot) {
        Some(dot @ 1..) => &name[..dot],
        _ => name,
    }
}
