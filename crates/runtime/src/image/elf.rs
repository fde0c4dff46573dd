//! What the image's program headers say.

use core::ffi::CStr;
use core::ptr;

use libc::{AT_EXECFN, AT_PHDR, Elf64_Phdr, PF_R, PF_W, PT_LOAD, PT_NOTE};

use super::sections::{IMAGE, Section};
use crate::os::text::Text;
use crate::os::{glibc, path};

pub fn program_headers() -> &'static [Elf64_Phdr] {
    let Some(header) = IMAGE.elf_header else {
        return &[];
    };
    let start = ptr::from_ref(header).addr() + header.e_phoff as usize;
    let end = start + usize::from(header.e_phnum) * size_of::<Elf64_Phdr>();
    // SAFETY: the program headers are loaded with the ELF header, which says where they are.
    unsafe { Section { start, end }.contents() }
}

pub(super) fn segments(kind: u32) -> impl Iterator<Item = &'static Elf64_Phdr> {
    let all = program_headers().iter();
    all.filter(move |segment| segment.p_type == kind)
}

pub fn is_executable() -> bool {
    glibc::auxiliary_value(AT_PHDR) == program_headers().as_ptr().addr()
}

/// Writes the image's path, as far as it can be found.
pub fn write_path(out: &mut Text) {
    let name = if !is_executable() {
        glibc::find_loaded(program_headers().as_ptr()).map_or(ptr::null(), |image| image.name)
    } else if path::write_target(c"/proc/self/exe", out) {
        return;
    } else {
        ptr::with_exposed_provenance(glibc::auxiliary_value(AT_EXECFN))
    };
    // SAFETY: the loader and the kernel keep their strings while this image is loaded.
    if let Some(name) = unsafe { glibc::string(name) } {
        path::write_absolute(name.to_bytes(), out);
    }
}

/// Empty if the linker wrote none.
pub fn build_id() -> &'static [u8] {
    let in_notes = |notes: &Elf64_Phdr| find_build_id(contents(notes), notes.p_align as usize);
    segments(PT_NOTE).find_map(in_notes).unwrap_or(&[])
}

/// Visits the contents of such a note in each of the process's images that has one.
pub fn for_each_loaded_note(owner: &CStr, kind: u32, mut visit: impl FnMut(&[u8])) {
    glibc::any_loaded(&mut |image| {
        let start = image.dlpi_phdr.expose_provenance();
        let end = start + usize::from(image.dlpi_phnum) * size_of::<Elf64_Phdr>();
        // SAFETY: the loader says that the image has its program headers there.
        let all: &[Elf64_Phdr] = unsafe { Section { start, end }.contents() };
        let is_loaded = |notes: &&Elf64_Phdr| {
            let holds = |it: &Elf64_Phdr| notes.p_vaddr.wrapping_sub(it.p_vaddr) < it.p_filesz;
            notes.p_type == PT_NOTE && all.iter().any(|it| it.p_type == PT_LOAD && holds(it))
        };
        let find = |notes: &Elf64_Phdr| {
            let start = image.dlpi_addr.wrapping_add(notes.p_vaddr) as usize;
            let end = start + notes.p_filesz as usize;
            // SAFETY: the segment is loaded, and stays so during the visit.
            let bytes = unsafe { Section { start, end }.contents() };
            find_note(bytes, notes.p_align as usize, owner, kind)
        };
        all.iter().filter(is_loaded).find_map(find).map(&mut visit);
        false
    });
}

/// The code and constants, which are the same in every run.
pub fn read_only_segments() -> impl Iterator<Item = &'static [u8]> {
    let read_only = segments(PT_LOAD).filter(|segment| segment.p_flags & (PF_R | PF_W) == PF_R);
    read_only.map(contents)
}

/// Where an address that the linker chose has been loaded. `None` without program headers.
pub(super) fn loaded_address(linked: u64) -> Option<usize> {
    // The first segment to be loaded begins with the ELF header.
    let (header, first) = (IMAGE.elf_header?, segments(PT_LOAD).next()?);
    Some(ptr::from_ref(header).addr() + (linked - first.p_vaddr) as usize)
}

/// The part of a segment that comes from the file.
pub(super) fn addresses(segment: &Elf64_Phdr) -> Section {
    let start = loaded_address(segment.p_vaddr).expect("the headers that list the segment");
    let end = start + segment.p_filesz as usize;
    Section { start, end }
}

fn contents(segment: &Elf64_Phdr) -> &'static [u8] {
    // SAFETY: the callers pass only segments that are loaded and constant.
    unsafe { addresses(segment).contents() }
}

fn find_build_id(notes: &[u8], alignment: usize) -> Option<&[u8]> {
    const NT_GNU_BUILD_ID: u32 = 3;
    find_note(notes, alignment, c"GNU", NT_GNU_BUILD_ID)
}

/// A note is the sizes of its owner's name and of its contents, its type, and then those two.
fn find_note<'a>(
    mut notes: &'a [u8],
    alignment: usize,
    wanted_owner: &CStr,
    wanted_kind: u32,
) -> Option<&'a [u8]> {
    let alignment = alignment.max(4);
    loop {
        let (fields, owner) = notes.split_first_chunk::<12>()?;
        let field = |index: usize| u32::from_ne_bytes(fields.as_chunks().0[index]) as usize;
        let (owner_len, len, kind) = (field(0), field(1), field(2));
        let start = (fields.len() + owner_len).next_multiple_of(alignment);
        if kind == wanted_kind as usize && owner.starts_with(wanted_owner.to_bytes_with_nul()) {
            return notes.get(start..start + len);
        }
        notes = notes.get((start + len).next_multiple_of(alignment)..)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(owner: &[u8], kind: u32, contents: &[u8], alignment: usize) -> Vec<u8> {
        let fields = [owner.len() as u32, contents.len() as u32, kind];
        let mut note = fields.map(u32::to_ne_bytes).concat();
        for part in [owner, contents] {
            note.extend(part);
            note.resize(note.len().next_multiple_of(alignment), 0);
        }
        note
    }

    #[test]
    fn the_build_id_is_found_behind_other_notes() {
        for alignment in [4, 8] {
            let others = [
                note(b"GNU\0", 1, b"abi tag..", alignment),
                note(b"Xen.x\0", 3, b"not this", alignment),
            ];
            let id = note(b"GNU\0", 3, b"\xab\xcd\x01", alignment);
            let notes = [others.concat(), id].concat();
            assert_eq!(find_build_id(&notes, alignment), Some(&b"\xab\xcd\x01"[..]));
            assert_eq!(find_build_id(&others.concat(), alignment), None);
            assert_eq!(find_build_id(&notes[..notes.len() - 6], alignment), None);
        }
    }
}
