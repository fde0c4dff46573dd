//! Names the profile that a program writes if a test has cleared its environment.
//!
//! rustc has no option for that under coverage. So the link sends the profile runtime's reference to the
//! name to a string of ours, which the C compiler that drives the link assembles.

use std::ffi::OsString;

use anyhow::Result;

use crate::data::{self, Data};
use crate::job::Job;
use crate::shell::joined;

const NAME: &str = "__llvm_profile_filename";

pub fn link_flags(data: &Data, job: Job) -> Result<Vec<OsString>> {
    if data.looks_like_pattern() {
        return Ok(Vec::new());
    }
    let pattern = data.raw_counts(job).join("default_%m.profraw");
    let bytes: String = (pattern.as_os_str().as_encoded_bytes().iter())
        .map(|byte| format!("{byte},"))
        .collect();
    let assembly = [
        ".section .rodata".into(),
        format!(".globl __wrap_{NAME}"),
        format!(".hidden __wrap_{NAME}"),
        format!("__wrap_{NAME}: .byte {bytes}0"),
        ".section .note.GNU-stack,\"\",%progbits\n".into(),
    ]
    .join("\n");
    let file = data.path(format!(
        "cargo/inputs/{}.s",
        data::digest(assembly.as_bytes())
    ));
    data.update(&file, assembly.as_bytes(), 0o644)?;
    Ok(vec![
        joined("-Clink-arg=", file),
        joined("-Clink-arg=-Wl,--wrap=", NAME),
    ])
}
