//! Adds a job's flags to one command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{self, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Args;
use fs_err as fs;

use super::compiler::{self, Compiler, Language};
use super::inputs;
use super::invocation::{Invocation, is_probe};
use super::notes::Step;
use crate::data::{Data, Note};
use crate::job::{self, Job, RUNTIME_SYMBOL};
use crate::shell::joined;
use crate::{install, runners, rust};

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
    precise: bool,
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
            precise: data.is_some_and(|data| data.is_precise(job)),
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
        words.extend(self.precise.then(|| "--precise".into()));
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
        let mut command = self.command(&self.with_flags(&Invocation::new(&arguments), &arguments)?);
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
        let (mut arguments, mut variables) = (arguments.to_vec(), Vec::new());
        if invocation.has_inputs() && !invocation.has("-cc1 -cc1as") {
            // A unit that gets no counters, such as a probe, must find them too.
            arguments.splice(..0, self.header_flags());
        }
        // What a build script compiles is linked by rustc, whose LLVM may be another.
        if self.applies_to(&invocation) && !rust::is_under_build_script() {
            arguments = self.with_flags(&invocation, &arguments)?;
            if !is_a_probe(&invocation) {
                self.leave_notes(&invocation, self.command(&arguments))?;
                if let Some(dir) = self.dir.as_ref().filter(|_| self.job == Job::Coverage) {
                    variables = inputs::begin(&Data::at(dir), &invocation)?;
                }
            }
        }
        let error = self.command(&arguments).envs(variables).exec();
        Err(error).with_context(|| format!("cannot run {}", self.compiler[0].display()))
    }

    /// Puts our headers last on the include path. Few builds use them, so if there is no place to write
    /// them the others go on.
    fn header_flags(&self) -> Vec<OsString> {
        let directory = install::headers(self.dir.as_ref().map(Data::at).as_ref());
        directory.map_or(Vec::new(), |it| quietly(&[joined("-idirafter", it)]))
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

    fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.compiler[0]);
        command.args(&self.compiler[1..]).args(arguments);
        command.env_remove("INSTRLOWER_OPTIONS");
        command
    }

    fn script(&self) -> Option<PathBuf> {
        Some(Data::at(self.dir.as_ref()?).wrapper(self.script.as_ref()?))
    }

    /// Most of ours precede the user's, which can so overrule them.
    fn with_flags(&self, invocation: &Invocation, arguments: &[OsString]) -> Result<Vec<OsString>> {
        let mut flags = Vec::new();
        match (self.job, &self.dir) {
            (Job::Optimising, Some(dir)) => flags.extend([
                joined("-fprofile-use=", Data::at(dir).profile()),
                // A function that has changed since its training only goes without a profile.
                "-Wno-error=backend-plugin".into(),
            ]),
            _ => self.add_instrumentation(invocation, &mut flags)?,
        }
        // Builds that track dependencies then compile again for another job, plugin or profile.
        // A rule that also links would take the script for an input.
        let script = self.script().filter(|_| !invocation.links());
        flags.extend(script.map(|script| joined("-Xclang=-fdepfile-entry=", script)));
        let mut last = match self.job {
            Job::Coverage => true_paths(invocation)?,
            _ => Vec::new(),
        };
        // Up to clang 16 the first of two prefix maps wins, and later the last.
        flags.extend_from_slice(&last);
        if self.precise && !invocation.has_debug_information() {
            last.push("-gline-tables-only".into());
        }
        last.extend(self.precise.then(|| "-gcolumn-info".into()));
        let end = arguments
            .iter()
            .position(|word| word == "--")
            .unwrap_or(arguments.len());
        Ok([
            &quietly(&flags),
            &arguments[..end],
            &quietly(&last),
            &arguments[end..],
        ]
        .concat())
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
                    job::plugin_options(self.precise)
                } else {
                    "atomic"
                },
            ),
        ]);
        if has_runtime {
            // Code often gets into a shared library without it, but not once it has thread-locals.
            flags.push("-fPIC".into());
        }
        if invocation.links_image() {
            flags.push("-Wl,--build-id".into());
            if invocation.names_c_library() {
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
        let data = Data::at(self.dir.as_ref()?);
        (!data.looks_like_pattern()).then(|| data.raw_counts(self.job))
    }

    fn leave_notes(&self, invocation: &Invocation, command: Command) -> Result<()> {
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
            runners::hook_at_link(data);
        }
        let (job, script) = (self.job, self.script());
        Step {
            data,
            job,
            script: script.as_deref(),
            invocation,
        }
        .leave_notes(command)
    }
}

/// Keeps clang from warning of those flags that a step has no use for.
fn quietly(flags: &[OsString]) -> Vec<OsString> {
    [
        &["--start-no-unused-arguments".into()],
        flags,
        &["--end-no-unused-arguments".into()],
    ]
    .concat()
}

/// Flags that keep the mapping's paths leading to the sources, whatever the build does to other paths.
fn true_paths(invocation: &Invocation) -> Result<Vec<OsString>> {
    // Unless it is spelled out, ccache also gives one checkout the paths of another.
    let mut flags = vec![joined(
        "-fcoverage-compilation-dir=",
        std::env::current_dir()?,
    )];
    for map in ["-ffile-prefix-map=", "-fcoverage-prefix-map="]
        .into_iter()
        .flat_map(|it| invocation.values_of(it))
    {
        let old = map
            .as_bytes()
            .split(|&byte| byte == b'=')
            .next()
            .unwrap_or_default();
        flags.push(joined(
            "-fcoverage-prefix-map=",
            OsStr::from_bytes(&[old, old].join(&b'=')),
        ));
    }
    Ok(flags)
}

fn is_a_probe(invocation: &Invocation) -> bool {
    (invocation.sources.iter().chain(&invocation.outputs()))
        .any(|path| path::absolute(path).is_ok_and(|path| is_probe(&path)))
}
