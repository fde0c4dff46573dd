//! Places in the source, from debug information.

use std::slice;

use inkwell::llvm_sys::debuginfo as di;
use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use inkwell::values::AsValueRef;

use super::handles::{Function, Instruction};

/// Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub line: u32,
    pub column: u32,
}

/// The file in which a function is defined.
#[derive(Clone, Copy)]
pub struct SourceFile(LLVMMetadataRef);

impl Function {
    /// `None` if it has no debug information.
    pub fn source_file(self) -> Option<SourceFile> {
        // SAFETY: the function is live, and a subprogram is a scope.
        unsafe {
            let subprogram = present(di::LLVMGetSubprogram(self.as_value_ref()))?;
            present(di::LLVMDIScopeGetFile(subprogram)).map(SourceFile)
        }
    }
}

impl SourceFile {
    pub fn path(self) -> Vec<u8> {
        let mut length = 0;
        // SAFETY: it is a live file, and LLVM returns `length` bytes.
        unsafe {
            let name = di::LLVMDIFileGetFilename(self.0, &mut length);
            match length {
                0 => Vec::new(),
                _ => slice::from_raw_parts(name.cast(), length as usize).to_vec(),
            }
        }
    }

    /// Where an instruction is in this file. Code that was inlined is where it was called.
    pub fn locate(self, instruction: Instruction) -> Option<Location> {
        // SAFETY: the instruction is live, and each node is a location.
        unsafe {
            let mut place = present(di::LLVMInstructionGetDebugLoc(instruction.as_value_ref()))?;
            while let Some(call) = present(di::LLVMDILocationGetInlinedAt(place)) {
                place = call;
            }
            let file = di::LLVMDIScopeGetFile(di::LLVMDILocationGetScope(place));
            let line = di::LLVMDILocationGetLine(place);
            let column = di::LLVMDILocationGetColumn(place).max(1);
            (file == self.0 && line != 0).then_some(Location { line, column })
        }
    }
}

fn present(node: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
    (!node.is_null()).then_some(node)
}
