//! Finds the sections of a coverage mapping in one object file.

use std::fs;
use std::ops::Range;

use instrlower_format::section;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, FileKind, Object, ObjectSection, ReadCache, ReadRef, elf};

use crate::decode::ByteOrder;
use crate::error::{BinaryError, Cause, Result, damaged_object};

pub(super) const FILE_TABLES: &str = "__llvm_covmap";
pub(super) const FUNCTIONS: &str = "__llvm_covfun";

/// Places in a file. A relocatable object has a section for each function.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sections {
    pub order: ByteOrder,
    pub build_id: Option<Vec<u8>>,
    /// Never empty.
    pub file_tables: Vec<Range<u64>>,
    pub functions: Vec<Range<u64>>,
    pub names: Vec<Range<u64>>,
    pub pieces: Vec<Range<u64>>,
}

impl Sections {
    /// Looks at the object that takes up `extent` of a file.
    pub fn find(file: &ReadCache<fs::File>, extent: Range<u64>) -> Result<Self> {
        let size = extent.end - extent.start;
        let data = file.range(extent.start, size);
        let mut sections = Self::default();
        match FileKind::parse(data) {
            Ok(FileKind::Elf32) => sections.of_elf::<elf::FileHeader32<_>>(data, &extent)?,
            Ok(FileKind::Elf64) => sections.of_elf::<elf::FileHeader64<_>>(data, &extent)?,
            Ok(FileKind::MachO32 | FileKind::MachO64) => sections.of_mach_o(data, &extent)?,
            _ if data.read_bytes_at(0, 4) == Ok(&elf::ELFMAG) => {
                return Err(damaged_object("its ELF header is invalid"));
            }
            _ => return Err(Cause::NotAnObject.into()),
        }
        if sections.size() > size {
            return Err(damaged_object("its sections overlap"));
        }
        match (&sections.file_tables[..], &sections.functions[..]) {
            ([], []) => Err(Cause::NoMapping.into()),
            ([], _) => Err(BinaryError::damaged("the section __llvm_covmap is missing")),
            _ => Ok(sections),
        }
    }

    pub fn size(&self) -> u64 {
        let all = (self.file_tables.iter().chain(&self.functions))
            .chain(&self.names)
            .chain(&self.pieces);
        all.fold(0, |sum, range| sum.saturating_add(range.end - range.start))
    }

    /// `object::File` would read the symbol tables too, which can be a large part of a binary.
    fn of_elf<'a, Elf: FileHeader<Endian = Endianness>>(
        &mut self,
        data: impl ReadRef<'a>,
        extent: &Range<u64>,
    ) -> Result<()> {
        let header = Elf::parse(data).map_err(damaged_object)?;
        let endian = header.endian().map_err(damaged_object)?;
        self.order = ByteOrder(endian);
        let headers = (header.section_headers(endian, data)).map_err(damaged_object)?;
        if headers.is_empty() {
            return Ok(());
        }
        let index = header.shstrndx(endian, data).map_err(damaged_object)?;
        let names = (headers.get(index as usize))
            .ok_or_else(|| damaged_object("its section names are missing"))?;
        let names = names.data(endian, data).map_err(damaged_object)?;
        for section in headers {
            let name = (names.get(section.sh_name(endian) as usize..))
                .ok_or_else(|| damaged_object("a section's name is missing"))?;
            let mut name = name[..name.len().min(LONGEST_NAME)].split(|&byte| byte == 0);
            match name.next().unwrap_or_default() {
                b".note.gnu.build-id" if self.build_id.is_none() => {
                    self.build_id = build_id(section, endian, data).map_err(damaged_object)?;
                    self.build_id.get_or_insert_default();
                }
                name => self.note(name, section.file_range(endian), extent)?,
            }
        }
        self.build_id.take_if(|id| id.is_empty());
        Ok(())
    }

    fn of_mach_o<'a>(&mut self, data: impl ReadRef<'a>, extent: &Range<u64>) -> Result<()> {
        let file = object::File::parse(data).map_err(damaged_object)?;
        self.order = ByteOrder(file.endianness());
        self.build_id = file.mach_uuid().map_err(damaged_object)?.map(Vec::from);
        for section in file.sections() {
            let name = section.name_bytes().map_err(damaged_object)?;
            self.note(name, section.file_range(), extent)?;
        }
        Ok(())
    }

    /// Keeps a section's offset and size, if it is part of the mapping.
    fn note(&mut self, name: &[u8], place: Option<(u64, u64)>, extent: &Range<u64>) -> Result<()> {
        let list = match str::from_utf8(name) {
            Ok(FILE_TABLES) => &mut self.file_tables,
            Ok(FUNCTIONS) => &mut self.functions,
            // With -profile-correlate=binary, the names are in a section that is not loaded.
            Ok(section!(names) | "__llvm_covnames") => &mut self.names,
            Ok(section!(pieces)) => &mut self.pieces,
            _ => return Ok(()),
        };
        if let Some((offset, size @ 1..)) = place {
            let start = extent.start.saturating_add(offset);
            let end = start.saturating_add(size);
            if end > extent.end {
                return Err(damaged_object("a section lies beyond its end"));
            }
            list.push(start..end);
        }
        Ok(())
    }
}

/// More bytes than any name that is looked for has.
const LONGEST_NAME: usize = 32;

fn build_id<'a, Section: SectionHeader>(
    section: &Section,
    endian: Section::Endian,
    data: impl ReadRef<'a>,
) -> object::Result<Option<Vec<u8>>> {
    for note in section.notes(endian, data)?.into_iter().flatten() {
        let note = note?;
        if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
            return Ok(Some(note.desc().to_vec()));
        }
    }
    Ok(None)
}
