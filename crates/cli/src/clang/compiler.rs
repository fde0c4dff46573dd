//! Which clang to wrap.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::{install, shell};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

impl Language {
    fn pick<T>(self, c: T, cxx: T) -> T {
        if self == Self::C { c } else { cxx }
    }

    pub fn variable(self) -> &'static str {
        self.pick("CC", "CXX")
    }

    /// Names the real compiler while the usual variable names a wrapper.
    pub fn wrapped_variable(self) -> &'static str {
        self.pick("INSTRLOWER_CC", "INSTRLOWER_CXX")
    }

    /// ccache and libtool go by the `clang` in it.
    pub fn wrapper_name(self) -> &'static str {
        self.pick("instrlower-clang", "instrlower-clang++")
    }

    fn driver(self) -> &'static str {
        self.pick("clang", "clang++")
    }

    fn other(self) -> Self {
        self.pick(Self::Cxx, Self::C)
    }

    /// The variable that names the user's compiler, and its words.
    fn setting(self) -> Option<(&'static str, Vec<OsString>)> {
        [self.variable(), self.wrapped_variable()]
            .into_iter()
            .find_map(|variable| {
                let value = env::var_os(variable)?;
                let words = match shell::split(&value) {
                    Some(words) if !Path::new(&value).is_file() => words,
                    _ => vec![value],
                };
                let ours = [
                    "instrlower",
                    Self::C.wrapper_name(),
                    Self::Cxx.wrapper_name(),
                ];
                let is_ours =
                    |word: &OsString| ours.iter().any(|name| Path::new(word).ends_with(name));
                (!words.is_empty() && !words.iter().any(is_ours)).then_some((variable, words))
            })
    }

    pub fn is_chosen_by_user(self) -> bool {
        self.setting().is_some()
    }

    /// The words for this language that go with the user's choice for the other.
    fn sibling(self) -> Option<Vec<OsString>> {
        let (_, mut words) = self.other().setting()?;
        let theirs = self.other().driver();
        let (word, name) = words.iter_mut().find_map(|word| {
            let name = Path::new(word).file_name()?.to_str()?;
            let name = name
                .contains(theirs)
                .then(|| name.replacen(theirs, self.driver(), 1))?;
            Some((word, name))
        })?;
        *word = Path::new(word).with_file_name(name).into();
        words.retain(|word| !word.as_encoded_bytes().starts_with(b"-std="));
        Some(words)
    }
}

pub struct Compiler {
    /// The program, by its absolute path, and what always follows it. That may be `ccache clang-22`.
    pub words: Vec<OsString>,
    pub release: u32,
    /// The triple that it compiles for by default.
    pub target: String,
}

impl Compiler {
    /// The one that the user names, or else the newest for which there is a plugin.
    pub fn choose(language: Language) -> Result<Self> {
        if let Some((variable, words)) = language.setting() {
            let setting = format!("{variable}={}", shell::join(&words).display());
            return Self::identify(words, language).context(setting);
        }
        if let Some(compiler) = language
            .sibling()
            .and_then(|it| Self::identify(it, language).ok())
        {
            return Ok(compiler);
        }
        let (driver, releases) = (language.driver(), install::releases());
        let numbered = releases.iter().map(|release| format!("{driver}-{release}"));
        if let Some(name) = numbered
            .chain([driver.into()])
            .find(|it| which::which(it).is_ok())
        {
            return Self::identify(vec![name.clone().into()], language).context(name);
        }
        let release = releases.first().unwrap_or(install::RELEASES.end());
        install::plugin(*release)?;
        bail!(
            "there is no {driver}-{release} on PATH; install it with its profile runtime \
             (Debian: clang-{release} libclang-rt-{release}-dev), or name it in {}",
            language.variable()
        )
    }

    fn identify(mut words: Vec<OsString>, language: Language) -> Result<Self> {
        words[0] =
            std::path::absolute(which::which(&words[0]).context("there is no such program")?)?
                .into();
        let version = version(&words, &[])?;
        let release = (version.split_once("clang version "))
            .and_then(|(_, number)| number.split('.').next()?.parse().ok());
        let (Some(release), Some(target)) = (release, target_in(&version)) else {
            let newest = install::releases()
                .first()
                .map_or(*install::RELEASES.end(), |&it| it);
            let is_gcc = version.contains("Free Software Foundation");
            bail!(
                "this is {}, and only clang can load the plugin; unset {variable}, or set it to {}-{newest}",
                if is_gcc { "gcc" } else { "not clang" },
                language.driver(),
                variable = language.variable(),
            );
        };
        install::plugin(release)?;
        Ok(Self {
            words,
            release,
            target,
        })
    }
}

fn version(words: &[OsString], flags: &[&OsStr]) -> Result<String> {
    let mut command = Command::new(&words[0]);
    let output = (command
        .args(&words[1..])
        .args(flags)
        .arg("--version")
        .output())
    .with_context(|| format!("cannot run {}", words[0].display()))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn target_in(version: &str) -> Option<String> {
    version
        .lines()
        .find_map(|line| Some(line.strip_prefix("Target: ")?.to_owned()))
}

/// The triple that the compiler takes these flags to mean, or an empty one if it refuses them.
pub fn target_with(words: &[OsString], flags: &[&OsStr]) -> Result<String> {
    Ok(target_in(&version(words, flags)?).unwrap_or_default())
}
