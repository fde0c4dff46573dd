//! The headers with which a program names its own tests.
//!
//! They are inside this program however it is installed. A prefix has them too, but its `include`
//! would bring other packages' headers into a build.

use std::path::PathBuf;

use anyhow::Result;

use super::embedded;
use crate::data::{self, Data};

macro_rules! header {
    ($name:literal) => {
        (
            $name,
            include_bytes!(concat!("../../../../include/", $name)),
        )
    };
}

const HEADERS: [(&str, &[u8]); 3] = [
    header!("instrlower.h"),
    header!("instrlower/catch2.h"),
    header!("instrlower/gtest.h"),
];

/// Writes them to the data directory, or without one to the user's cache. Returns their directory.
pub fn headers(data: Option<&Data>) -> Result<PathBuf> {
    let Some(data) = data else {
        let digest = data::digest(&HEADERS.map(|(_, contents)| contents).concat());
        return embedded::unpack(&digest, &HEADERS);
    };
    let directory = data.path("include");
    for (name, contents) in HEADERS {
        data.update(&directory.join(name), contents, 0o644)?;
    }
    Ok(directory)
}
