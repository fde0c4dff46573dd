//! The functions of many binaries, each kept once.
//!
//! Binaries that share code repeat the same bytes, so every part of a mapping is looked up by a
//! fingerprint of its encoding, and decoded only if it is new.

mod add;
mod extents;
mod holders;

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::fast::RandomState;
use instrlower_profdata::{FunctionHash, NameHash, Profile};

use crate::decode::Body;
use crate::matching::Matches;
use crate::precise::{Tables, Texts};
use crate::{Coverage, Selection, view};
use extents::Extents;
pub(crate) use holders::Holders;

type IndexMap<K, V> = indexmap::IndexMap<K, V, RandomState>;
type IndexSet<K> = indexmap::IndexSet<K, RandomState>;

/// The coverage mappings of any number of binaries, ready for any number of profiles.
#[derive(Debug, Default)]
pub struct Mapping {
    pub(crate) binaries: Vec<Holder>,
    /// In the order in which they were first met, which is the order of llvm-cov's functions.
    pub(crate) records: IndexSet<Record>,
    sources: IndexSet<OsString>,
    /// The path without symbolic links of each of `sources`, if files are told apart by that.
    real_paths: Option<IndexSet<PathBuf>>,
    file_lists: IndexSet<Box<[SourceId]>>,
    bodies: IndexMap<Fingerprint, Body>,
    /// What each encoded record came to. Those of different translation units may come to the same.
    decoded: IndexMap<Fingerprint, Record>,
    /// Places in `name_text`. One is empty while only its hash is known.
    names: IndexMap<NameHash, Range<usize>>,
    name_text: Vec<u8>,
    /// The encoded chunks that are in `names`.
    name_chunks: IndexSet<Fingerprint>,
    /// By the hash that records refer to them by, each with the index of its first entry.
    file_tables: IndexMap<NameHash, (u32, Box<[SourceId]>)>,
    extents: Extents,
    pub(crate) tables: Tables,
    pub(crate) texts: Texts,
}

/// Stands for some bytes. It has twice the bits of the hashes by which the format itself tells names
/// and file tables apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Fingerprint([u64; 2]);

impl Fingerprint {
    /// `context` is whatever else their meaning depends on.
    fn of(bytes: &[u8], context: u64) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_128(bytes);
        Self([hash as u64, (hash >> 64) as u64 ^ context])
    }
}

/// A binary that was added.
#[derive(Debug)]
pub(crate) struct Holder {
    pub path: PathBuf,
    /// Indexes into [`Mapping::records`].
    pub records: Vec<u32>,
}

/// One version of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Record {
    pub name: NameHash,
    /// The index of `name` in [`Mapping::names`].
    name_index: u32,
    pub hash: FunctionHash,
    pub files: FileListId,
    pub body: BodyId,
}

/// A source file. They are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SourceId(pub u32);

/// The source of each virtual file of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileListId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BodyId(u32);

impl Mapping {
    /// An empty mapping in which all paths that lead to one file are the same source, under the first
    /// of them. By default they are different sources, as in llvm-cov.
    pub fn following_links() -> Self {
        Self {
            real_paths: Some(IndexSet::default()),
            ..Self::default()
        }
    }

    /// Names a copy of a source as it was compiled. A source is read only if one of its functions was left
    /// abruptly under option `precise`, to find where a call of several lines ends.
    pub fn read_source_from(&mut self, source: PathBuf, copy: PathBuf) {
        self.texts.copies.insert(source, copy);
    }

    /// The counts of a merged profile, as llvm-cov gives them for these binaries in this order.
    pub fn coverage(&self, profile: &Profile, selection: &Selection) -> Coverage {
        view::coverage(self, &Matches::in_profile(self, profile), selection)
    }

    /// Like [`Mapping::coverage`], for when it is known what each binary counted itself.
    ///
    /// `own[i]` is the sum of the runs of binary `i`, or `None` (or absent) if it never ran. Every
    /// `main`, and functions that share a name but lie in different places, take their counts from
    /// the binaries that hold them, since `total` cannot tell them apart. The rest take theirs from
    /// `total`, which may include runs of binaries that are gone. A function is a mismatch only if a
    /// binary that holds it counted it under another hash. Every version of a function that ran is
    /// shown, as an instantiation.
    pub fn coverage_by_binary(
        &self,
        total: &Profile,
        own: &[Option<&Profile>],
        selection: &Selection,
    ) -> Coverage {
        view::coverage(self, &Matches::by_binary(self, total, own), selection)
    }

    /// The [sources](crate::Binary::sources) of all the binaries, each once, in the order in which
    /// they were added.
    pub fn sources(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.sources.iter().map(Path::new)
    }

    /// A test that spares most records the work of choosing among a name's versions.
    pub(crate) fn is_only_record_of_name(&self) -> impl Fn(&Record) -> bool {
        let mut counts = vec![0_u8; self.names.len()];
        for record in &self.records {
            let count = &mut counts[record.name_index as usize];
            *count = count.saturating_add(1);
        }
        move |record| counts[record.name_index as usize] == 1
    }

    pub(crate) fn source(&self, source: SourceId) -> &Path {
        Path::new(&self.sources[source.0 as usize])
    }

    pub(crate) fn files(&self, record: &Record) -> &[SourceId] {
        &self.file_lists[record.files.0 as usize]
    }

    pub(crate) fn body(&self, record: &Record) -> &Body {
        &self.bodies[record.body.0 as usize]
    }

    /// A function's name as llvm-cov gives it. That of a local function begins with its file's, which
    /// is dropped if it is the whole path.
    pub(crate) fn name(&self, record: &Record) -> String {
        let name = &self.name_text[self.names[record.name_index as usize].clone()];
        let path = self.sources[self.files(record)[0].0 as usize].as_encoded_bytes();
        let name = match name.strip_prefix(path) {
            Some([b':' | b';', symbol @ ..]) => symbol,
            _ => name,
        };
        // The lossy conversion is much slower, even for valid text.
        str::from_utf8(name).map_or_else(|_| String::from_utf8_lossy(name).into(), str::to_owned)
    }
}
