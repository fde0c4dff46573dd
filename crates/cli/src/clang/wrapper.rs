//! Adds a job's flags to one command line, and notes what it builds.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use fs_err as fs;
use memchr::memmem;

use super::compiler::{self, Compiler, Language};
use super::invocation::{Invocation, is_probe};
use crate::data::{Data, Note};
use crate::job::{self, Job, PLUGIN_OPTIONS, RUNTIME_SYMBOL};
use crate::shell::joined;
use crate::{install, rust};

/// What a script in the data directory passes to this program.
#[derive(Args)]
pub struct Wrapper {
    #[arg(long)]
    job: Job,
    #[arg(long, allow_hyphen_values = true)]
    compiler: Vec<OsString>,
    #[arg(long)]
    release: u32,
    #[arg(long)]
    target: String,
    #[arg(long)]
    dir: Option<PathBuf>,
    /// The script's name.
    #[arg(long)]
    script: Option<PathBuf>,
}

impl Wrapper {
    pub fn new(compiler: &Compiler, job: Job, data: Option<&Data>) -> Self {
        Self {
            job,
            compiler: compiler.words.clone(),
            release: compiler.release,
            target: compiler.target.clone(),
            dir: data.map(|data| data.root().into()),
            script: None,
        }
    }

    /// The arguments with which this program does what `self` does.
    pub fn command_line(&self, language: Language) -> Vec<OsString> {
        let mut words = vec![
            "wrap-clang".into(),
            joined("--job=", self.job.name()),
            joined("--release=", self.release.to_string()),
            joined("--target=", &self.target),
            joined("--script=", language.wrapper_name()),
        ];
        words.extend(self.dir.iter().map(|dir| joined("--dir=", dir)));
        words.extend(self.compiler.iter().map(|word| joined("--compiler=", word)));
        words.push("--".into());
        words
    }

    /// Links a program now, because `configure` would hide the cause of a failure.
    pub fn try_out(&self) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        fs::write(
            scratch.path().join("conftest.c"),
            "int main(void) { return 0; }\n",
        )?;
        let arguments = ["conftest.c".into()];
        let mut command = self.command(&self.flags(&Invocation::new(&arguments))?, &arguments);
        let output = command.current_dir(&scratch).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let cure = match complaint.contains("libclang_rt.profile") {
            true => format!(
                "; install its profile runtime (Debian: libclang-rt-{}-dev)",
                self.release
            ),
            false => String::new(),
        };
        ensure!(
            output.status.success(),
            "{} cannot build an instrumented program{cure}:\n{complaint}",
            self.compiler[0].display()
        );
        Ok(())
    }

    /// Becomes the compiler, unless that fails.
    pub fn compile(&self, arguments: &[OsString]) -> Result<ExitCode> {
        let invocation = Invocation::new(&[&self.compiler[1..], arguments].concat());
        let mut flags = Vec::new();
        // What a build script compiles is linked by rustc, whose LLVM may be another.
        if self.applies_to(&invocation) && !rust::is_under_build_script() {
            flags = self.flags(&invocation)?;
            if !is_a_probe(&invocation) {
                self.leave_notes(&invocation, || self.command(&flags, arguments))?;
            }
        }
        let error = self.command(&flags, arguments).exec();
        Err(error).with_context(|| format!("cannot run {}", self.compiler[0].display()))
    }

    fn applies_to(&self, invocation: &Invocation) -> bool {
        let is_wanted = match self.job {
            // A probe's `main` would draw a warning that the profile does not fit, and so fail.
            Job::Optimising => !is_a_probe(invocation),
            _ if invocation.links() => invocation.links_image() || invocation.has("-r -Wl,-r"),
            _ => !invocation.has("-fno-profile-instr-generate -fno-profile-generate"),
        };
        is_wanted && invocation.has_inputs() && !invocation.has("-cc1 -cc1as")
    }

    fn command(&self, flags: &[OsString], arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.compiler[0]);
        command
            .args(&self.compiler[1..])
            .args(flags)
            .args(arguments);
        command.env_remove("INSTRLOWER_OPTIONS");
        command
    }

    fn script(&self) -> Option<PathBuf> {
        Some(Data::at(self.dir.as_ref()?).wrapper(self.script.as_ref()?))
    }

    /// They precede the user's, which can so overrule them.
    fn flags(&self, invocation: &Invocation) -> Result<Vec<OsString>> {
        let mut flags = vec!["--start-no-unused-arguments".into()];
        match (self.job, &self.dir) {
            (Job::Optimising, Some(dir)) => flags.extend([
                joined("-fprofile-use=", Data::at(dir).profile()),
                // A function that has changed since its training only goes without a profile.
                "-Wno-error=backend-plugin".into(),
            ]),
            _ => self.add_instrumentation(invocation, &mut flags)?,
        }
        // Builds that track dependencies then compile again for another job, plugin or profile.
        flags.extend(
            self.script()
                .map(|script| joined("-Xclang=-fdepfile-entry=", script)),
        );
        flags.push("--end-no-unused-arguments".into());
        Ok(flags)
    }

    fn add_instrumentation(
        &self,
        invocation: &Invocation,
        flags: &mut Vec<OsString>,
    ) -> Result<()> {
        if invocation.links() && !invocation.links_image() {
            // clang would put its profile runtime into a partial link.
            flags.push("-noprofilelib".into());
        }
        let fallback = self.fallback_directory();
        if self.job == Job::Training {
            flags.push(fallback.map_or("-fprofile-generate".into(), |it| {
                joined("-fprofile-generate=", it)
            }));
        } else {
            let named =
                |it: PathBuf| joined("-fprofile-instr-generate=", it.join("default_%m.profraw"));
            flags.extend([
                fallback.map_or("-fprofile-instr-generate".into(), named),
                "-fcoverage-mapping".into(),
            ]);
            // Unless it is spelled out, ccache gives one checkout the paths of another.
            let maps = [
                "-ffile-prefix-map",
                "-fcoverage-prefix-map",
                "-ffile-compilation-dir",
            ];
            if !maps.iter().any(|it| invocation.has_prefix(it)) {
                flags.push(joined(
                    "-fcoverage-compilation-dir=",
                    std::env::current_dir()?,
                ));
            }
        }
        let has_runtime = self.has_runtime(invocation)?;
        let plugin = install::plugin(self.release)?;
        flags.extend([
            // Up to clang 21, the plugin's option is unknown without the first.
            joined("-fplugin=", &plugin),
            joined("-fpass-plugin=", &plugin),
            "-Xclang=-mllvm".into(),
            joined(
                "-Xclang=-instrlower=",
                if has_runtime {
                    PLUGIN_OPTIONS
                } else {
                    "atomic"
                },
            ),
        ]);
        if invocation.links_image() {
            flags.push("-Wl,--build-id".into());
            if invocation.has("-lc") {
                // libtool names the C library itself, and so before LLVM's runtime, which needs this
                // from the library's static part.
                flags.push("-Wl,-u,atexit".into());
            }
            if has_runtime {
                flags.extend([
                    joined("-Wl,-u,", RUNTIME_SYMBOL),
                    "-Xlinker".into(),
                    install::runtime()?.into(),
                ]);
            }
            if invocation.has("-shared") {
                // Small libraries often get by without it, but not once they have thread-locals.
                flags.push("-fPIC".into());
            }
        }
        Ok(())
    }

    fn has_runtime(&self, invocation: &Invocation) -> Result<bool> {
        Ok(match invocation.target_flags() {
            none if none.is_empty() => job::has_runtime(&self.target),
            chosen => job::has_runtime(&compiler::target_with(&self.compiler, &chosen)?),
        })
    }

    /// Where a program writes an ordinary profile if a test has cleared its environment.
    fn fallback_directory(&self) -> Option<PathBuf> {
        let directory = Data::at(self.dir.as_ref()?).raw_counts(self.job);
        // LLVM would take it for a pattern.
        (!directory.as_os_str().as_encoded_bytes().contains(&b'%')).then_some(directory)
    }

    fn leave_notes(&self, invocation: &Invocation, command: impl Fn() -> Command) -> Result<()> {
        let data = self.dir.as_ref().map(Data::at);
        if self.job.is_instrumented()
            && invocation.links_image()
            && !self.has_runtime(invocation)?
        {
            for output in invocation.outputs() {
                match &data {
                    Some(data) => data.note(Note::Atomic, &output)?,
                    None => job::mention_atomics(output.display()),
                }
            }
        }
        let Some(data) = &data else {
            return Ok(());
        };
        if invocation.links() {
            for input in invocation
                .other_inputs
                .iter()
                .filter(|it| self.is_stale(data, it))
            {
                data.note(Note::Stale, input)?;
            }
        }
        if self.job == Job::Coverage {
            let kind = if invocation.links_image() {
                Note::Binary
            } else {
                Note::Object
            };
            for output in invocation.outputs() {
                data.note(kind, &output)?;
            }
        }
        // Standard input can be read only once.
        if let (Job::Optimising, Some(source)) = (self.job, invocation.sources.first())
            && invocation.makes_code()
            && source != Path::new("-")
        {
            data.note(Note::Optimised, source)?;
            if data.notes(Note::Matched).is_empty() && matches_profile(command())? {
                data.note(Note::Matched, source)?;
            }
        }
        Ok(())
    }

    /// Whether this is an object or archive of the project's that the build has left as it was before
    /// this job began.
    fn is_stale(&self, data: &Data, input: &Path) -> bool {
        let date = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let is_older = self
            .script()
            .is_some_and(|script| date(input) < date(&script));
        let is_of_project =
            input.is_relative() || data.root().parent().is_some_and(|it| input.starts_with(it));
        let is_code = input.extension().is_some_and(|it| it == "o" || it == "a");
        let mark: Option<&[u8]> = match self.job {
            Job::Coverage => Some(b"__covrec_"),
            Job::Training => Some(b"__llvm_profile_raw_version"),
            Job::Optimising => None,
        };
        let lacks_mark =
            |bytes: Vec<u8>| mark.is_none_or(|mark| memmem::find(&bytes, mark).is_none());
        is_older && is_of_project && is_code && fs::read(input).is_ok_and(lacks_mark)
    }
}

fn is_a_probe(invocation: &Invocation) -> bool {
    (invocation.sources.iter().chain(&invocation.outputs()))
        .any(|path| path::absolute(path).is_ok_and(|path| is_probe(&path)))
}

/// clang says nothing when it finds none of a unit's functions in the profile. So this compiles the
/// unit an extra time, and looks at its IR.
fn matches_profile(mut command: Command) -> Result<bool> {
    command.args(["-Xclang=-mllvm", "-Xclang=-print-after=pgo-instr-use"]);
    let output = command.stdin(Stdio::null()).output()?;
    Ok(memmem::find(&output.stderr, job::MATCH_IN_IR).is_some())
}
