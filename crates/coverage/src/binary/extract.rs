//! Copies a binary's mapping, without its code.

use instrlower_format::section;
use object::{Architecture, BinaryFormat, SectionKind, write};

use super::sections::{FILE_TABLES, FUNCTIONS};
use super::{Binary, Object};
use crate::decode::ALIGNMENT;
use crate::error::{BinaryError, Result, damaged_object};

impl Binary {
    /// ELF files that have its mapping and nothing else, to be kept for when it has been rebuilt. There is
    /// one, or for an archive one for each member.
    pub fn extract_mapping(&self) -> impl Iterator<Item = Result<Vec<u8>, BinaryError>> {
        self.objects.iter().map(extract)
    }
}

fn extract(object: &Object) -> Result<Vec<u8>> {
    let (file, sections) = (object.open()?, &object.sections);
    // A mapping depends on the byte order alone, and this architecture comes in both.
    let mut copy = write::Object::new(BinaryFormat::Elf, Architecture::Aarch64, object.order().0);
    for (name, places) in [
        (FILE_TABLES, &sections.file_tables),
        (FUNCTIONS, &sections.functions),
        (section!(names), &sections.names),
        (section!(pieces), &sections.pieces),
    ] {
        let section = copy.add_section(Vec::new(), name.into(), SectionKind::Other);
        copy.set_section_data(section, object.read(&file, places)?, ALIGNMENT as u64);
    }
    copy.write().map_err(damaged_object)
}
