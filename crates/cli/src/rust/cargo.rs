//! What the user has told Cargo: in its environment, on its command line and in its configuration files.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};

use fs_err as fs;
use toml::de::DeTable;

use super::invocation::values_of;
use super::wrapper::Role;
use crate::environment::Variables;

pub const BUILD_DIRECTORY: &str = "CARGO_BUILD_BUILD_DIR";

/// A program that Cargo can be told to run, and in whose place we put a wrapper.
pub struct Tool {
    variable: &'static str,
    /// Holds the user's value of `variable` while that names the wrapper.
    pub saved: &'static str,
    /// Its key in the table `[build]`.
    key: &'static str,
    role: Role,
}

pub const RUSTC_WRAPPER: Tool = Tool {
    variable: "RUSTC_WRAPPER",
    saved: "INSTRLOWER_RUSTC_WRAPPER",
    key: "rustc-wrapper",
    role: Role::Rustc,
};

pub const RUSTDOC: Tool = Tool {
    variable: "RUSTDOC",
    saved: "INSTRLOWER_RUSTDOC",
    key: "rustdoc",
    role: Role::Rustdoc,
};

impl Tool {
    pub fn replace_with(&self, wrapper: PathBuf) -> Variables {
        let users = env::var_os(self.variable)
            .filter(|value| !Path::new(value).ends_with(self.role.file_name()));
        let saved = users.map(|value| (self.saved, value));
        Vec::from_iter(saved.into_iter().chain([(self.variable, wrapper.into())]))
    }

    /// What the Cargo that called this process would have run without us.
    pub fn users_choice(&self) -> Option<OsString> {
        let caller = Caller::find();
        let (value, base) = match env::var_os(self.saved) {
            Some(value) => (value, caller.directory),
            None => caller.setting(self.key)?,
        };
        match value.as_bytes() {
            [] => None,
            path if path.contains(&b'/') => Some(base.join(value).into()),
            _ => Some(value),
        }
    }
}

/// The first `cargo` on PATH that is not a wrapper of ours.
pub fn find() -> Option<PathBuf> {
    let is_ours = |path: &Path| path.with_file_name(Role::Rustc.file_name()).exists();
    which::which_all("cargo").ok()?.find(|path| !is_ours(path))
}

/// The rustc that `command` is likely to use.
pub fn usual_rustc(command: &[OsString]) -> Vec<OsString> {
    let toolchain = command.get(1).filter(|it| it.as_bytes().starts_with(b"+"));
    match env::var_os("RUSTC").or_else(|| env::var_os("CARGO_BUILD_RUSTC")) {
        Some(named) => vec![named],
        None => Vec::from_iter(["rustc".into()].into_iter().chain(toolchain.cloned())),
    }
}

/// Where the Cargo that called this process leaves finished programs. It calls rustc in the workspace's root.
pub fn target_directory() -> PathBuf {
    let caller = Caller::find();
    let named = (values_of(&caller.arguments, "--target-dir").last())
        .map(OsString::from)
        .or_else(|| env::var_os("CARGO_TARGET_DIR"));
    match named {
        Some(path) => caller.directory.join(path),
        None => (caller.setting("target-dir")).map_or("target".into(), |(it, base)| base.join(it)),
    }
}

/// The Cargo that called this process. It passes on neither its working directory nor its arguments.
pub struct Caller {
    directory: PathBuf,
    arguments: Vec<OsString>,
}

/// A setting's value, and the directory that a relative path in it starts from.
type Setting<T> = (T, PathBuf);

/// Takes a setting from one file or option.
type Reader<'a, T> = &'a dyn Fn(&DeTable) -> Option<T>;

impl Caller {
    pub fn find() -> Self {
        let process = PathBuf::from(format!("/proc/{}", parent_id()));
        let line = fs::read(process.join("cmdline")).unwrap_or_default();
        let words = line.split(|&byte| byte == 0).map(OsStr::from_bytes);
        Self {
            directory: (fs::read_link(process.join("cwd")).or_else(|_| env::current_dir()))
                .unwrap_or_default(),
            arguments: Vec::from_iter(words.take_while(|&it| it != "--").map(OsString::from)),
        }
    }

    /// A string in the table `[build]`.
    fn setting(&self, key: &str) -> Option<Setting<OsString>> {
        let variable = format!("CARGO_BUILD_{}", key.to_uppercase().replace('-', "_"));
        self.look_up(env::var_os(variable), &|table| {
            let value = table.get("build")?.get_ref().get(key)?;
            value.get_ref().as_str().map(OsString::from)
        })
    }

    /// A setting, by Cargo's order of precedence. `variable` is its value in the environment.
    pub fn look_up<T>(&self, variable: Option<T>, read: Reader<T>) -> Option<Setting<T>> {
        let here = |value: T| (value, self.directory.clone());
        let in_option = |option: &OsStr| match self.directory.join(option) {
            file if file.is_file() => setting_in_file(&file, read),
            _ => read(DeTable::parse(option.to_str()?).ok()?.get_ref()).map(here),
        };
        let home = (env::var_os("CARGO_HOME").map(PathBuf::from))
            .or_else(|| Some(env::home_dir()?.join(".cargo")));
        let directories = self.directory.ancestors().map(|it| it.join(".cargo"));
        let mut files = directories.chain(home).filter_map(|directory| {
            let names = ["config", "config.toml"].map(|name| directory.join(name));
            names.into_iter().find(|file| file.is_file())
        });
        (values_of(&self.arguments, "--config").filter_map(in_option))
            .last()
            .or_else(|| variable.map(here))
            .or_else(|| files.find_map(|file| setting_in_file(&file, read)))
    }
}

/// Cargo has read the file already, so it is sound, and does not include itself.
fn setting_in_file<T>(file: &Path, read: Reader<T>) -> Option<Setting<T>> {
    let text = fs::read_to_string(file).ok()?;
    let table = DeTable::parse(&text).ok()?.into_inner();
    let directory = file.parent()?;
    if let Some(value) = read(&table) {
        return Some((value, directory.parent()?.into()));
    }
    let included = table.get("include")?.get_ref().as_array()?;
    included.iter().rev().find_map(|entry| {
        let path = entry.get_ref().get("path").unwrap_or(entry);
        setting_in_file(&directory.join(path.get_ref().as_str()?), read)
    })
}
