//! Finds the frames at an address, inlined ones included.
//!
//! `addr2line` gives the chain of functions and the line in each. A MemProf frame also needs the line
//! on which its function is declared, so that is read here from the function's DWARF entry.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::{Context, LookupContinuation, LookupResult, SplitDwarfLoad};
use foldhash::HashMap;
use gimli::{
    AttributeValue, DebugInfoOffset, Dwarf, DwarfPackage, DwoId, Reader, SectionId, Unit,
    UnitOffset, UnitRef, UnitType,
};

use super::elf::{self, Bytes, Cause, Elf};

/// The files in which the MemProf runtime intercepts allocations. Their frames are left out.
const RUNTIME_FILES: [&str; 3] = [
    "memprof_interceptors.cpp",
    "memprof_malloc_linux.cpp",
    "memprof_new_delete.cpp",
];
/// LLVM's name for a function that has none.
const NO_NAME: &[u8] = b"<invalid>";
/// A compiler links an entry to its origin, and that to its declaration. More links are a cycle.
const MAX_LINKS: usize = 16;

pub(super) struct SourceFrame {
    pub name: Vec<u8>,
    pub line_offset: u32,
    pub column: u32,
}

pub(super) struct DebugInfo {
    context: Context<Bytes>,
    units: Units,
    /// The `.dwp` file beside the binary, if there is one.
    package: Option<DwarfPackage<Bytes>>,
}

impl DebugInfo {
    pub fn load(binary: &Elf, path: &Path) -> Result<Self, Cause> {
        let dwarf = Dwarf::load(|id| binary.section(is_needed(id).then_some(id.name())))?;
        let dwarf = Arc::new(dwarf);
        let package_path = path.with_added_extension("dwp");
        let package = package_path.exists().then(|| {
            read_split_file(&package_path, |file| {
                DwarfPackage::load(|id| file.section(id.dwo_name()), elf::empty())
            })
        });
        Ok(Self {
            context: Context::from_arc_dwarf(dwarf.clone()).map_err(malformed)?,
            units: Units::new(dwarf).map_err(malformed)?,
            package: package.transpose()?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.units.starts.is_empty()
    }

    /// The frames at an address of the binary, innermost first. There are none for code without
    /// debug information, or of the runtime.
    pub fn frames_at(&mut self, address: u64) -> Result<Vec<SourceFrame>, Cause> {
        let package = self.package.as_ref();
        let chain = finish(self.context.find_frames(address), package)?;
        let mut chain = chain.map_err(malformed)?;
        let mut frames = Vec::new();
        let Some(unit) = finish(self.context.find_dwarf_and_unit(address), package)? else {
            return Ok(frames);
        };
        while let Some(frame) = chain.next().map_err(malformed)?
            && let Some(entry) = frame.dw_die_offset
        {
            let declaration = self.units.declaration(unit, entry).map_err(malformed)?;
            let name = declaration.linkage_name.or(declaration.name);
            let (file, line, column) = match frame.location {
                Some(location) => (location.file, location.line, location.column),
                None => (None, None, None),
            };
            let file_name = file.and_then(|path| path.rsplit('/').next());
            let is_runtime = file_name.is_some_and(|name| RUNTIME_FILES.contains(&name));
            if frames.is_empty() && (name.is_none() || is_runtime) {
                break;
            }
            frames.push(SourceFrame {
                name: name.as_deref().unwrap_or(NO_NAME).to_vec(),
                line_offset: (line.unwrap_or(0)).wrapping_sub(declaration.line.unwrap_or(0) as u32),
                column: column.unwrap_or(0),
            });
        }
        Ok(frames)
    }
}

/// Leaves out the large sections about variables, types, macros and names.
fn is_needed(section: SectionId) -> bool {
    use SectionId::*;
    !matches!(
        section,
        DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes
    )
}

fn malformed(error: gimli::Error) -> Cause {
    format!("its debug information is malformed ({error})").into()
}

/// Completes a lookup, which under `-gsplit-dwarf` may ask for a unit from another file.
fn finish<L: LookupContinuation<Buf = Bytes>>(
    mut lookup: LookupResult<L>,
    package: Option<&DwarfPackage<Bytes>>,
) -> Result<L::Output, Cause> {
    loop {
        lookup = match lookup {
            LookupResult::Output(output) => return Ok(output),
            LookupResult::Load { load, continuation } => {
                continuation.resume(Some(Arc::new(load_split_unit(&load, package)?)))
            }
        };
    }
}

fn load_split_unit(
    load: &SplitDwarfLoad<Bytes>,
    package: Option<&DwarfPackage<Bytes>>,
) -> Result<Dwarf<Bytes>, Cause> {
    if let Some(package) = package
        && let Some(dwarf) = package
            .find_cu(load.dwo_id, &load.parent)
            .map_err(malformed)?
    {
        return Ok(dwarf);
    }
    let mut path = PathBuf::new();
    for part in [&load.comp_dir, &load.path].into_iter().flatten() {
        path.push(&*part.to_string_lossy().map_err(malformed)?);
    }
    read_split_file(&path, |file| {
        let mut dwarf = Dwarf::load(|id| file.section(id.dwo_name().filter(|_| is_needed(id))))?;
        // Under `-fdebug-types-section`, GCC gives each type's unit a section of its own.
        for section in file.sections(".debug_info.dwo") {
            let section = section?;
            dwarf.debug_info = section.clone().into();
            if let Some(start) = start_of_unit(&dwarf, load.dwo_id)? {
                // `addr2line` takes the first unit, and Clang puts those of types before this one.
                dwarf.debug_info = section.range_from(start..).into();
                dwarf.make_dwo(&load.parent);
                return Ok(dwarf);
            }
        }
        Err("it is from another build".into())
    })
}

fn start_of_unit(dwarf: &Dwarf<Bytes>, id: DwoId) -> gimli::Result<Option<usize>> {
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let start = header.offset().0;
        let is_type = matches!(header.type_(), UnitType::SplitType { .. });
        if !is_type && dwarf.unit(header)?.dwo_id == Some(id) {
            return Ok(Some(start));
        }
    }
    Ok(None)
}

fn read_split_file<T>(
    path: &Path,
    take: impl FnOnce(&Elf) -> Result<T, Cause>,
) -> Result<T, Cause> {
    let name = path.display();
    Elf::read(path, take).map_err(|cause| format!("its debug file {name}: {cause}").into())
}

/// What a function's entry says of it, itself or through the entries that it links to.
#[derive(Default)]
struct Declaration {
    linkage_name: Option<Bytes>,
    name: Option<Bytes>,
    line: Option<u64>,
}

/// The binary's units. After link-time inlining, an entry may link to one in another unit.
struct Units {
    dwarf: Arc<Dwarf<Bytes>>,
    /// Their offsets, ascending.
    starts: Vec<usize>,
    parsed: HashMap<usize, Unit<Bytes>>,
}

impl Units {
    fn new(dwarf: Arc<Dwarf<Bytes>>) -> gimli::Result<Self> {
        let (mut headers, mut starts) = (dwarf.units(), Vec::new());
        while let Some(header) = headers.next()? {
            starts.push(header.offset().0);
        }
        Ok(Self {
            dwarf,
            starts,
            parsed: HashMap::default(),
        })
    }

    fn declaration(
        &mut self,
        first: UnitRef<Bytes>,
        mut offset: UnitOffset,
    ) -> gimli::Result<Declaration> {
        let (mut found, mut unit) = (Declaration::default(), first);
        for _ in 0..MAX_LINKS {
            let mut link = None;
            for attribute in unit.entry(offset)?.attrs() {
                let string = || unit.attr_string(attribute.value()).ok();
                match attribute.name() {
                    gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                        found.linkage_name = found.linkage_name.or_else(string);
                    }
                    gimli::DW_AT_name => found.name = found.name.or_else(string),
                    gimli::DW_AT_decl_line => found.line = found.line.or(attribute.udata_value()),
                    gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                        link = Some(attribute.value());
                    }
                    _ => {}
                }
            }
            match link {
                Some(AttributeValue::UnitRef(next)) => offset = next,
                Some(AttributeValue::DebugInfoRef(next)) => (unit, offset) = self.find(next)?,
                _ => break,
            }
        }
        Ok(found)
    }

    fn find(&mut self, entry: DebugInfoOffset) -> gimli::Result<(UnitRef<'_, Bytes>, UnitOffset)> {
        let absent = gimli::Error::NoEntryAtGivenOffset(entry.0 as u64);
        let before = &self.starts[..self.starts.partition_point(|&start| start <= entry.0)];
        let &start = before.last().ok_or(absent)?;
        let unit = match self.parsed.entry(start) {
            Entry::Occupied(unit) => unit.into_mut(),
            Entry::Vacant(place) => {
                let header = self.dwarf.unit_header(DebugInfoOffset(start))?;
                place.insert(self.dwarf.unit(header)?)
            }
        };
        let offset = entry.to_unit_offset(&unit.header).ok_or(absent)?;
        Ok((unit.unit_ref(&self.dwarf), offset))
    }
}
