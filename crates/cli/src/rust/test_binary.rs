//! What a test binary is called, which Cargo tells neither rustc nor a runner in so many words.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use toml::de::DeTable;

use super::invocation::{Invocation, values_of};
use super::units::Unit;
use crate::data::Data;

pub struct TestBinary {
    /// nextest's: `PACKAGE` for a library, `PACKAGE::NAME` for an integration test, and else
    /// `PACKAGE::KIND/NAME`.
    pub id: String,
    /// False with `harness = false`.
    pub has_libtest: bool,
}

const LIBTEST: &str = "libtest";

impl TestBinary {
    /// The one that Cargo is having rustc build, if it is.
    pub(super) fn built_by(invocation: &Invocation) -> Option<Self> {
        let has_libtest = invocation.has("--test");
        let is_test = values_of(&invocation.words, "--cfg").any(|it| it == "test");
        if !has_libtest && (!is_test || invocation.has("--crate-type")) {
            return None;
        }
        let package = env::var("CARGO_PKG_NAME").ok()?;
        let is_example = invocation.stem().parent()?.ends_with("examples");
        let id = if is_example {
            format!("{package}::example/{}", target(invocation, &["example"]).1)
        } else if let Ok(name) = env::var("CARGO_BIN_NAME") {
            format!("{package}::bin/{name}")
        } else if env::var_os("CARGO_TARGET_TMPDIR").is_some() {
            match target(invocation, &["test", "bench"]) {
                ("test", name) => format!("{package}::{name}"),
                (kind, name) => format!("{package}::{kind}/{name}"),
            }
        } else {
            package
        };
        Some(Self { id, has_libtest })
    }

    pub(super) fn save(&self, unit: &Unit) -> Result<()> {
        let harness = if self.has_libtest { LIBTEST } else { "own" };
        Ok(fs::write(unit.test(), format!("{harness} {}", self.id))?)
    }

    /// `None` for any other program, and for one that has no counters.
    pub fn at(data: &Data, path: &Path) -> Option<Self> {
        let unit = Unit::of(data, &fs::canonicalize(path).ok()?);
        let text = fs::read_to_string(unit.test()).ok()?;
        let (harness, id) = text.split_once(' ')?;
        Some(Self {
            id: id.into(),
            has_libtest: harness == LIBTEST,
        })
    }
}

/// The kind and the name of the target that is being built, which is of one of `kinds`. The crate's
/// name will not do, since it has `_` for each `-`.
fn target(invocation: &Invocation, kinds: &[&'static str]) -> (&'static str, String) {
    let crate_name = invocation
        .crate_name()
        .unwrap_or_default()
        .to_string_lossy();
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let source = invocation.source().and_then(|it| path::absolute(it).ok());
    let source = source.unwrap_or_default();
    let real_source = fs::canonicalize(&source).ok();
    let is_source = |path: &str| fs::canonicalize(package.join(path)).ok() == real_source;
    let fits = |name: &str| name.replace('-', "_") == crate_name;

    let manifest = fs::read_to_string(package.join("Cargo.toml")).unwrap_or_default();
    let manifest = DeTable::parse(&manifest).ok();
    let given_by_path = |&kind: &&'static str| {
        let targets = manifest
            .as_ref()?
            .get_ref()
            .get(kind)?
            .get_ref()
            .as_array()?;
        targets.iter().find_map(|target| {
            let field = |key: &str| target.get_ref().get(key)?.get_ref().as_str();
            let name = field("name")?;
            (fits(name) && is_source(field("path")?)).then(|| (kind, name.into()))
        })
    };
    // Any other is `DIRECTORY/NAME.rs` or `DIRECTORY/NAME/main.rs`.
    let found_by_cargo = || {
        let stem = source.with_extension("");
        let place = (stem.ancestors().take(2))
            .find(|it| it.file_name().is_some_and(|it| fits(&it.to_string_lossy())))?;
        let is_bench = kinds.contains(&"bench") && place.parent()?.ends_with("benches");
        let kind = if is_bench { "bench" } else { kinds[0] };
        Some((kind, place.file_name()?.to_str()?.into()))
    };
    (kinds.iter().find_map(given_by_path))
        .or_else(found_by_cargo)
        .unwrap_or_else(|| (kinds[0], crate_name.to_string()))
}
