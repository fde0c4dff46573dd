//! Makes object files with any coverage mapping, sound or not.

use instrlower_profdata::NameHash;
use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, SectionKind};

/// Encoded terms.
pub const ZERO: u32 = 0;
pub const fn counter(index: u32) -> u32 {
    index << 2 | 1
}
pub const fn difference(expression: u32) -> u32 {
    expression << 2 | 2
}
pub const fn sum(expression: u32) -> u32 {
    expression << 2 | 3
}

/// What a region begins with, in place of a term.
pub const SKIPPED: u32 = 2 << 3;
pub const BRANCH: u32 = 4 << 3;
pub const fn expansion(file: u32) -> u32 {
    file << 3 | 4
}
/// Set in a region's last column.
pub const GAP: u32 = 1 << 31;

/// The numbers that begin a region, then its first line and column and its last.
pub type Region = (Vec<u32>, [u32; 4]);

#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    pub hash: u64,
    pub expressions: Vec<[u32; 2]>,
    /// For each virtual file, an index into the unit's paths, and its regions in order.
    pub files: Vec<(u32, Vec<Region>)>,
}

impl Function {
    /// One that is all in the unit's path number `path`.
    pub fn new(name: &str, hash: u64, path: u32, regions: &[(u32, [u32; 4])]) -> Self {
        let regions = regions.iter().map(|&(term, extent)| (vec![term], extent));
        Self {
            name: name.into(),
            hash,
            expressions: Vec::new(),
            files: vec![(path, regions.collect())],
        }
    }

    fn data(&self) -> Vec<u8> {
        let mut numbers = vec![self.files.len() as u32];
        numbers.extend(self.files.iter().map(|(path, _)| path + 1));
        numbers.push(self.expressions.len() as u32);
        numbers.extend(self.expressions.iter().flatten());
        for (_, regions) in &self.files {
            numbers.push(regions.len() as u32);
            let mut previous = 0;
            for (header, [line, column, end_line, end_column]) in regions {
                numbers.extend(header);
                numbers.extend([line - previous, *column, end_line - line, *end_column]);
                previous = *line;
            }
        }
        uleb128(numbers)
    }
}

pub fn uleb128(numbers: impl IntoIterator<Item = u32>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for number in numbers {
        leb128::write::unsigned(&mut bytes, number.into()).unwrap();
    }
    bytes
}

fn uncompressed(text: &[u8]) -> Vec<u8> {
    [&uleb128([text.len() as u32, 0]), text].concat()
}

/// The contents of one translation unit's sections.
#[derive(Clone)]
pub struct Unit {
    pub file_table: Vec<u8>,
    pub functions: Vec<u8>,
    pub names: Vec<u8>,
}

impl Unit {
    /// The paths are relative to `/src`.
    pub fn new(paths: &[&str], functions: &[Function]) -> Self {
        let mut list = Vec::new();
        for path in ["/src"].iter().chain(paths) {
            list.extend(uleb128([path.len() as u32]));
            list.extend(path.bytes());
        }
        let table = [uleb128([paths.len() as u32 + 1]), uncompressed(&list)].concat();
        let mut records = Vec::new();
        for function in functions {
            let data = function.data();
            records.resize(records.len().next_multiple_of(8), 0);
            records.extend(NameHash::of(function.name.as_bytes()).0.to_le_bytes());
            records.extend((data.len() as u32).to_le_bytes());
            records.extend(function.hash.to_le_bytes());
            records.extend(NameHash::of(&table).0.to_le_bytes());
            records.extend(data);
        }
        let header = [0, table.len() as u32, 0, 6].map(u32::to_le_bytes);
        let names: Vec<_> = functions
            .iter()
            .map(|function| &function.name[..])
            .collect();
        Self {
            file_table: [header.concat(), table].concat(),
            functions: records,
            names: uncompressed(names.join("\x01").as_bytes()),
        }
    }

    pub fn elf(&self) -> Vec<u8> {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        for (name, data) in [
            ("__llvm_covmap", &self.file_table),
            ("__llvm_covfun", &self.functions),
            ("__llvm_prf_names", &self.names),
        ] {
            let section = object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
            object.append_section_data(section, data, 8);
        }
        object.write().unwrap()
    }
}

/// A text profile of these names, hashes and counters.
pub fn profile_text(functions: &[(&str, u64, &[u64])]) -> String {
    let mut text = ":fe\n".to_owned();
    for (name, hash, counters) in functions {
        text += &format!("{name}\n{hash}\n{}\n", counters.len());
        text.extend(counters.iter().map(|count| format!("{count}\n")));
    }
    text
}
