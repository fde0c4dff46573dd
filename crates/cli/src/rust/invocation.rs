//! What one command line asks rustc or rustdoc to do.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use fs_err as fs;

/// Each value of an option, whether it is joined to it or not.
pub fn values_of<'a>(words: &'a [OsString], option: &'a str) -> impl Iterator<Item = &'a OsStr> {
    words.iter().enumerate().filter_map(move |(index, word)| {
        match word.as_bytes().strip_prefix(option.as_bytes())? {
            [] => words.get(index + 1).map(OsString::as_os_str),
            [b'=', value @ ..] => Some(OsStr::from_bytes(value)),
            value => (option.len() == 2).then(|| OsStr::from_bytes(value)),
        }
    })
}

pub struct Invocation {
    /// The arguments, with the lines of each `@FILE` in its place.
    pub words: Vec<OsString>,
}

impl Invocation {
    pub fn new(arguments: &[OsString]) -> Self {
        let expand = |word: &OsString| {
            let path = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
            match path.and_then(|path| fs::read_to_string(path).ok()) {
                Some(text) => Vec::from_iter(text.lines().map(OsString::from)),
                None => vec![word.clone()],
            }
        };
        Self {
            words: Vec::from_iter(arguments.iter().flat_map(expand)),
        }
    }

    pub fn has(&self, option: &str) -> bool {
        self.words.iter().any(|word| word == option) || self.value_of(option).is_some()
    }

    pub fn value_of<'a>(&'a self, option: &'a str) -> Option<&'a OsStr> {
        values_of(&self.words, option).last()
    }

    /// The value in `-C name=value`.
    pub fn codegen_option(&self, name: &str) -> Option<&str> {
        let value = |it| OsStr::to_str(it)?.strip_prefix(name)?.strip_prefix('=');
        values_of(&self.words, "-C").filter_map(value).last()
    }

    fn lists(&self, option: &str, item: &str) -> bool {
        values_of(&self.words, option)
            .any(|list| list.to_string_lossy().split(',').any(|it| it == item))
    }

    pub fn crate_name(&self) -> Option<&OsStr> {
        self.value_of("--crate-name")
    }

    pub fn source(&self) -> Option<&Path> {
        (self.words.iter().map(Path::new))
            .find(|word| word.extension().is_some_and(|it| it == "rs"))
    }

    /// Whether Cargo is having code made. It also asks questions and checks, and build scripts probe.
    pub fn is_cargos_build(&self) -> bool {
        self.crate_name().is_some()
            && self.crate_name() == env::var_os("CARGO_CRATE_NAME").as_deref()
            && self.lists("--emit", "link")
    }

    /// Whether the package is given by a path, as a workspace's members are. For those of registries and
    /// git, Cargo caps lints and spells the source's whole path.
    pub fn is_local(&self) -> bool {
        !self.has("--cap-lints") || self.source().is_some_and(Path::is_relative)
    }

    pub fn is_build_script(&self) -> bool {
        (self.crate_name()).is_some_and(|name| name.as_bytes().starts_with(b"build_script_"))
            && self.is_of_type("bin")
            && env::var_os("CARGO_BIN_NAME").is_none()
    }

    pub fn is_of_type(&self, kind: &str) -> bool {
        self.lists("--crate-type", kind)
    }

    /// The path of its outputs, less what marks the kind of each.
    pub fn stem(&self) -> PathBuf {
        let mut name = self.crate_name().unwrap_or_default().to_owned();
        name.push(self.codegen_option("extra-filename").unwrap_or_default());
        Path::new(self.value_of("--out-dir").unwrap_or_default()).join(name)
    }

    pub fn library(&self, extension: &str) -> PathBuf {
        let stem = self.stem();
        let name = stem.file_name().unwrap_or_default().display();
        stem.with_file_name(format!("lib{name}.{extension}"))
    }

    /// The executable or shared library that it links.
    pub fn image(&self) -> Option<PathBuf> {
        if (["cdylib", "dylib", "proc-macro"].iter()).any(|it| self.is_of_type(it)) {
            return Some(self.library("so"));
        }
        // A test with no harness has neither a type nor `--test`.
        let is_program = self.is_of_type("bin") || !self.has("--crate-type");
        is_program.then(|| self.value_of("-o").map_or(self.stem(), PathBuf::from))
    }

    /// Whether it links a program that has no C library, or starts without it.
    pub fn is_freestanding(&self) -> bool {
        let is_bare = |word: &str| ["-nostartfiles", "-nostdlib"].contains(&word);
        let has_flag = |option: &OsStr| option.to_string_lossy().split(['=', ' ']).any(is_bare);
        self.image().is_some() && values_of(&self.words, "-C").any(has_flag)
    }

    /// The files of the crates that it uses.
    pub fn dependencies(&self) -> impl Iterator<Item = &Path> {
        values_of(&self.words, "--extern").filter_map(|value| {
            let path = value.as_bytes().splitn(2, |&byte| byte == b'=').nth(1)?;
            Some(Path::new(OsStr::from_bytes(path)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::new(&crate::shell::split(line.as_ref()).unwrap())
    }

    #[test]
    fn images_are_named_as_rustc_names_them() {
        for (options, image) in [
            ("--crate-type bin -C extra-filename=-1", Some("d/a-1")),
            ("--test -Cextra-filename=-2", Some("d/a-2")),
            ("--cfg test", Some("d/a")),
            ("--crate-type rlib --crate-type=cdylib", Some("d/liba.so")),
            ("--crate-type=bin -o out", Some("out")),
            ("--crate-type lib,staticlib", None),
        ] {
            let invocation = parse(&format!("--crate-name a a.rs --out-dir d {options}"));
            assert_eq!(invocation.image(), image.map(PathBuf::from), "{options}");
        }
    }

    #[test]
    fn a_member_is_local_even_if_the_user_caps_lints() {
        assert!(parse("src/lib.rs --cap-lints=warn").is_local());
        assert!(parse("/beside/src/lib.rs").is_local());
        assert!(!parse("/registry/src/lib.rs --cap-lints allow").is_local());
    }
}
