//! Runs compilers and LLVM's tools, and compares the library's output with llvm-cov's.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use instrlower_coverage::{Binary, Coverage, Mapping, Selection};
use instrlower_profdata::{Profile, Reader};
use serde_json::{Value, json};

/// The release whose llvm-cov is the oracle for binaries from all of them.
pub const NEWEST: u32 = 22;
/// The releases that `.ci/run` installs.
const CI_RELEASES: [u32; 3] = [16, 19, NEWEST];

/// Whether a release is installed. One that CI should have installed must be, there.
pub fn is_installed(release: u32) -> bool {
    let runs = |tool| {
        (Command::new(format!("{tool}-{release}"))
            .arg("--version")
            .output())
        .is_ok()
    };
    let is_installed = ["clang", "llvm-profdata", "llvm-cov"].into_iter().all(runs);
    if !is_installed {
        let is_ci = env::var_os("CI").is_some_and(|value| !value.is_empty());
        assert!(
            !(is_ci && CI_RELEASES.contains(&release)),
            "no LLVM {release}"
        );
        // Past the test harness, which hides what a passing test prints.
        let line = format!("SKIPPED a comparison: no LLVM {release}\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    is_installed
}

pub fn parse_profile(bytes: impl AsRef<[u8]>) -> Profile {
    Reader::default().parse(bytes.as_ref()).unwrap().remove(0)
}

/// A directory in which commands run.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Runs a shell command that must succeed. Programs leave their profiles in `raw/`.
    pub fn run(&self, command: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", command]).current_dir(self.path(""));
        let output = shell
            .env("LLVM_PROFILE_FILE", "raw/%p.profraw")
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{command}\n{errors}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs programs, and merges what they count into the file `profile`.
    pub fn profile_of(&self, release: u32, programs: &str) -> Profile {
        self.run(&format!(
            "rm -rf raw; mkdir raw; {programs}; llvm-profdata-{release} merge raw -o profile"
        ));
        parse_profile(fs::read(self.path("profile")).unwrap())
    }

    pub fn mapping(&self, binaries: &[&str]) -> Mapping {
        let mut mapping = Mapping::default();
        for binary in binaries {
            mapping
                .add(&Binary::open(self.path(binary)).unwrap())
                .unwrap();
        }
        mapping
    }

    pub fn llvm_cov(&self, format: &str, binaries: &[&str]) -> String {
        let binaries = binaries.join(" -object ");
        self.run(&format!(
            "llvm-cov-{NEWEST} export -format={format} -skip-expansions -instr-profile=profile {binaries}"
        ))
    }

    /// Requires llvm-cov's lcov, byte for byte, and its JSON, from the file `profile`.
    pub fn compare(&self, binaries: &[&str]) -> Coverage {
        let profile = parse_profile(fs::read(self.path("profile")).unwrap());
        let coverage = self.mapping(binaries).coverage(&profile, &Selection::ALL);
        assert!(
            coverage.summary().lines.covered > 0,
            "nothing ran in {binaries:?}"
        );
        crate::invariants::check_coverage(&coverage);

        let (ours, theirs) = (lcov(&coverage), self.llvm_cov("lcov", binaries));
        let mut file = "";
        for (ours, theirs) in ours.lines().zip(theirs.lines()) {
            file = theirs.strip_prefix("SF:").unwrap_or(file);
            assert_eq!(ours, theirs, "in {file} of {binaries:?}");
        }
        assert_eq!(ours.len(), theirs.len());

        let mut theirs: Value = serde_json::from_str(&self.llvm_cov("text", binaries)).unwrap();
        let mut ours = json(&coverage);
        // llvm-cov lists functions binary by binary, and we file by file.
        let functions = theirs["data"][0]["functions"].as_array_mut().unwrap();
        functions.sort_by_key(|function| function["filenames"][0].as_str().map(str::to_owned));
        for function in functions {
            function["filename"] = function["filenames"][0].clone();
        }
        for (list, own_key) in [("functions", "span"), ("files", "lines")] {
            for item in ours["data"][0][list].as_array_mut().unwrap() {
                item.as_object_mut().unwrap().remove(own_key).unwrap();
            }
        }
        assert_part_of(&ours, &theirs, "");
        coverage
    }
}

fn assert_part_of(ours: &Value, theirs: &Value, place: &str) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(_)) => {
            for (key, ours) in ours {
                assert_part_of(ours, &theirs[key], &format!("{place}.{key}"));
            }
        }
        (Value::Array(ours), Value::Array(theirs)) if !place.ends_with(']') => {
            for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
                assert_part_of(ours, theirs, &format!("{place}[{index}]"));
            }
            assert_eq!(ours.len(), theirs.len(), "the length of {place}");
        }
        // By default, serde_json may misread the last digit of a fraction.
        (Value::Number(a), Value::Number(b)) if a.is_f64() => {
            assert!(
                (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-12,
                "{place}"
            );
        }
        _ => assert_eq!(json!(ours), json!(theirs), "at {place}"),
    }
}

pub fn lcov(coverage: &Coverage) -> String {
    let mut bytes = Vec::new();
    coverage.write_lcov(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

pub fn json(coverage: &Coverage) -> Value {
    let mut bytes = Vec::new();
    coverage.write_json(&mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// The count of each function, as "file name count".
pub fn calls(coverage: &Coverage, root: &Path) -> Vec<String> {
    let files = coverage.files.iter();
    let described = files.flat_map(|file| {
        let path = file.path.strip_prefix(root).unwrap().display();
        (file.functions.iter()).map(move |it| format!("{path} {} {}", it.name, it.count))
    });
    described.collect()
}
