//! The binary that wrote some raw files. It looks each of its addresses up once, for all of them.

use std::collections::hash_map::Entry;
use std::fmt::{self, Debug, Display};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;

use super::dump::{Run, Segment};
use super::dwarf::DebugInfo;
use super::elf::{Cause, Elf};
use crate::memprof::stacks::Frame;
use crate::memprof::symbol_names::function_name;
use crate::{NameHash, ReadError};

const DEBUG_FLAGS: &str = "-gmlt -fdebug-info-for-profiling";

pub(crate) struct ProfiledBinary {
    path: PathBuf,
    build_id: Vec<u8>,
    symbolizer: Mutex<Symbolizer>,
}

impl Debug for ProfiledBinary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Debug::fmt(&self.path, formatter)
    }
}

impl ProfiledBinary {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let binary = Elf::read(path, |elf| {
            let build_id = elf.build_id()?.filter(|id| !id.is_empty());
            let build_id = build_id.ok_or("it has no build ID; link it with -Wl,--build-id")?;
            let symbolizer = Symbolizer {
                debug_info: DebugInfo::load(elf, path)?,
                frames: HashMap::default(),
                names: HashMap::default(),
            };
            Ok(Self {
                path: path.into(),
                build_id,
                symbolizer: Mutex::new(symbolizer),
            })
        });
        binary.map_err(|cause| error(path, cause))
    }

    /// Where a run had this binary's code.
    pub(super) fn segments_in(&self, run: &Run) -> Result<Vec<Segment>, ReadError> {
        let is_ours = |segment: &&Segment| segment.build_id == self.build_id;
        let segments: Vec<_> = run.segments.iter().filter(is_ours).cloned().collect();
        if segments.is_empty() {
            let (found, wanted) = (super::hexadecimal(&self.build_id), run.program_build_id());
            return Err(self.error(format!(
                "it did not write this profile: its build ID is {found}, and that of the program which did is {wanted}"
            )));
        }
        Ok(segments)
    }

    /// Why no stack of a run has a frame.
    pub(super) fn no_frames(&self) -> ReadError {
        self.error(if self.symbolizer().debug_info.is_empty() {
            format!("it has no debug information; build it with {DEBUG_FLAGS}, and do not strip it")
        } else {
            format!("its debug information covers no call in this profile; either it allocated nothing, or that code was built without {DEBUG_FLAGS}")
        })
    }

    pub(super) fn error(&self, cause: impl Display) -> ReadError {
        error(&self.path, cause)
    }

    pub(super) fn symbolizer(&self) -> MutexGuard<'_, Symbolizer> {
        self.symbolizer
            .lock()
            .expect("no holder of this lock panics")
    }
}

fn error(path: &Path, cause: impl Display) -> ReadError {
    ReadError::ProfiledBinary {
        path: path.into(),
        cause: cause.to_string(),
    }
}

pub(super) struct Symbolizer {
    debug_info: DebugInfo,
    frames: HashMap<u64, Vec<Frame>>,
    names: HashMap<NameHash, Vec<u8>>,
}

impl Symbolizer {
    /// The frames at an address of the binary, innermost first.
    pub fn frames_at(&mut self, address: u64) -> Result<&[Frame], Cause> {
        let place = match self.frames.entry(address) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(place) => place,
        };
        let found = self.debug_info.frames_at(address)?;
        let frames = found.iter().enumerate().map(|(index, frame)| {
            let name = function_name(&frame.name);
            let function = NameHash::of(name);
            self.names.entry(function).or_insert_with(|| name.to_vec());
            Frame {
                function,
                line_offset: frame.line_offset,
                column: frame.column,
                is_inline: index + 1 < found.len(),
            }
        });
        Ok(place.insert(frames.collect()))
    }

    /// The name of a function that [`Symbolizer::frames_at`] has given.
    pub fn name_of(&self, function: NameHash) -> &[u8] {
        &self.names[&function]
    }
}
