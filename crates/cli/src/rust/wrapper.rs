//! Adds a job's flags to one run of rustc, and notes what it builds.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use fs_err as fs;
use rustix::param::linux_execfn;

use super::cargo::{self, BUILD_DIRECTORY, RUSTC_WRAPPER};
use super::compiler::{self, Mangling, Rustc};
use super::invocation::Invocation;
use super::units::{self, Unit};
use super::{doctests, fallback, matching};
use crate::child::{self, cannot_run, replace_process};
use crate::data::{self, Data, Note};
use crate::job::{self, Job, RUNTIME_SYMBOL};
use crate::shell::joined;
use crate::{install, message, runners};

/// What a wrapper stands in for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Cargo,
    Rustc,
    Rustdoc,
    /// rustc, as rustdoc runs it.
    Doctest,
}

impl Role {
    const ALL: [Self; 4] = [Self::Cargo, Self::Rustc, Self::Rustdoc, Self::Doctest];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Rustc => "instrlower-rustc",
            Self::Rustdoc => "instrlower-rustdoc",
            Self::Doctest => "instrlower-doctest",
        }
    }
}

/// A job's wrappers, `bin/JOB/ROLE`. Each is a link to this program, which learns all from that path.
/// Scripts would not do: dash drops variables with names such as `CARGO_BIN_EXE_my-app`.
pub struct Wrapper {
    pub(super) job: Job,
    pub(super) data: Data,
}

impl Wrapper {
    /// The wrapper by whose name this program was started, if it was.
    pub fn of_this_process() -> Option<(Self, Role)> {
        let path = path::absolute(OsStr::from_bytes(linux_execfn().to_bytes())).ok()?;
        let role = (Role::ALL.into_iter()).find(|role| path.ends_with(role.file_name()))?;
        let job = Job::from_str(path.parent()?.file_name()?.to_str()?, false).ok()?;
        let data = Data::at(path.ancestors().nth(3)?);
        Some((Self { job, data }, role))
    }

    pub(super) fn directory(&self) -> PathBuf {
        self.data.wrapper(self.job.name())
    }

    pub(super) fn install(&self, role: Role) -> Result<PathBuf> {
        let path = self.directory().join(role.file_name());
        data::link(&env::current_exe()?, &path)?;
        Ok(path)
    }

    /// A file that changes whenever the job's crates must be compiled again.
    fn stamp(&self) -> PathBuf {
        self.directory().join("stamp")
    }

    pub(super) fn write_stamp(&self) -> Result<()> {
        let inputs = match self.job {
            Job::Optimising => vec![self.data.profile()],
            _ => (install::releases().into_iter().map(install::plugin))
                .chain([install::runtime()])
                .collect::<Result<_>>()?,
        };
        let mut text = format!("{} {}", env!("CARGO_PKG_VERSION"), self.plugin_options());
        for input in inputs {
            text = text + " " + &data::digest(&fs::read(input)?);
        }
        self.data.update(&self.stamp(), text.as_bytes(), 0o644)
    }

    pub(super) fn build_directory(&self) -> PathBuf {
        self.data.path("cargo").join(self.job.name())
    }

    pub(super) fn build_directory_template(&self) -> PathBuf {
        self.build_directory().join("{workspace-path-hash}")
    }

    pub fn run(&self, role: Role, arguments: &[OsString]) -> Result<ExitCode> {
        // A wrapper's arguments start with the compiler, and any wrappers that come after it.
        let is_program = |word: &&OsString| !matches!(word.as_encoded_bytes(), [b'-' | b'@', ..]);
        let (programs, rest) = arguments.split_at(arguments.iter().take_while(is_program).count());
        match role {
            Role::Cargo => self.run_cargo(arguments),
            Role::Rustdoc => doctests::run_rustdoc(self, arguments),
            _ if programs.is_empty() => bail!("the first argument must name rustc"),
            Role::Rustc => self.compile(programs, rest),
            Role::Doctest => doctests::compile(self, programs, rest),
        }
    }

    /// Takes our place back from a script that has set Cargo's variables itself.
    fn run_cargo(&self, arguments: &[OsString]) -> Result<ExitCode> {
        let mut command = Command::new(cargo::find().context("there is no cargo on PATH")?);
        command.envs(RUSTC_WRAPPER.replace_with(self.install(Role::Rustc)?));
        command.env(BUILD_DIRECTORY, self.build_directory_template());
        command.envs(runners::runner_variables(&self.data));
        replace_process(command.args(arguments))
    }

    fn compile(&self, programs: &[OsString], arguments: &[OsString]) -> Result<ExitCode> {
        let invocation = Invocation::new(arguments);
        let words = Vec::from_iter(
            RUSTC_WRAPPER
                .users_choice()
                .into_iter()
                .chain(programs.to_vec()),
        );
        let mut command = compiler::command(&words);
        // The user's wrapper may call the one that it found in place, which is this.
        command.env(RUSTC_WRAPPER.saved, "");
        if self.job == Job::Training {
            // Procedural macros may use crates that have counters, but they are not the program.
            command.env("INSTRLOWER_STORE", self.build_directory().join("macros"));
        }
        if !self.applies_to(&invocation) {
            let runs_in_build = invocation.is_build_script() || invocation.is_of_type("proc-macro");
            if runs_in_build && invocation.is_cargos_build() && self.job.is_instrumented() {
                // If it uses a crate that has counters, our runtime needs LLVM's. If not, this does nothing.
                command.arg("-Clink-arg=-Wl,-u,__llvm_profile_runtime");
            }
            if invocation.is_build_script()
                && invocation.is_cargos_build()
                && self.job == Job::Coverage
            {
                units::note_build_dependencies(&self.data, &invocation)?;
            }
            return replace_process(command.args(arguments));
        }
        let (data, rustc) = (&self.data, &programs[programs.len() - 1..]);
        let mut unit = None;
        if self.job == Job::Optimising {
            let flag = joined("-Cprofile-use=", self.link_to(&data.profile())?);
            matching::leave_notes(data, rustc, &flag, &invocation)?;
            command.arg(flag);
        } else if self.instrument(&mut command, &Rustc::identify(rustc)?, &invocation)?
            && self.job == Job::Coverage
        {
            unit = Some(Unit::begin(data, &invocation)?);
        }
        command.envs(unit.as_ref().map(|it| ("INSTRLOWER_STORE", it.store())));
        // The user's flags overrule those before them.
        command.args(arguments);
        command.args(unit.iter().flat_map(|_| self.last_flags(&invocation)));
        let status = run(&mut command)?;
        if status == ExitCode::SUCCESS {
            self.add_dependency(&invocation)?;
            if let Some(image) = invocation.image().filter(|it| it.is_file()) {
                let place = self.link_as_in_target(&image, &invocation)?;
                if let Some((unit, place)) = unit.as_ref().zip(place) {
                    unit.set_place(&place)?;
                }
                // A macro comes into the report with a crate that uses it.
                units::include(data, unit.filter(|_| !invocation.is_of_type("proc-macro")))?;
            }
        } else {
            // Macros have run all the same, and a test may be about their errors.
            units::include(data, unit)?;
        }
        Ok(status)
    }

    fn applies_to(&self, invocation: &Invocation) -> bool {
        let is_wanted = match self.job {
            Job::Coverage => invocation.is_local(),
            _ => !invocation.is_of_type("proc-macro"),
        };
        if !is_wanted || !invocation.is_cargos_build() || invocation.is_build_script() {
            return false;
        }
        let is_apart = invocation.stem().starts_with(self.build_directory());
        if !is_apart && invocation.is_local() {
            message::warning(format_args!(
                "this crate is not built for {}, since that would spoil the ordinary build. \
                 Use Cargo 1.91 or later, and leave build.build-dir off its command line",
                self.job.name()
            ));
        }
        is_apart
    }

    /// Returns false if the crate must go without counters.
    pub(super) fn instrument(
        &self,
        command: &mut Command,
        rustc: &Rustc,
        invocation: &Invocation,
    ) -> Result<bool> {
        let target = invocation
            .value_of("--target")
            .unwrap_or(rustc.host.as_ref());
        let triple = target.to_string_lossy();
        let is_told = env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
        let go_without = |cause: anyhow::Error| {
            if is_told {
                message::warning(cause.context("this crate gets no counters"));
            }
            Ok(false)
        };
        if invocation.is_freestanding() {
            return go_without(anyhow!(
                "counting needs the C library and its start-up code"
            ));
        }
        let plugin = match rustc.plugin() {
            Ok(plugin) => self.link_to(&plugin)?,
            Err(error) => return go_without(error),
        };
        // Coverage has a mangling of its own, so the usual case needs no trial.
        let mut mangling = None;
        if self.job == Job::Training || triple != rustc.host {
            mangling = rustc.try_out(target)?;
            if mangling.is_none() {
                return go_without(anyhow!("rustc has no profile runtime for {triple}"));
            }
        }
        let data = &self.data;
        if data.release(self.job).is_none_or(|it| it > rustc.release) {
            data.set_release(self.job, rustc.release)?;
        }

        let name = invocation.crate_name();
        // Unstable options change the default, and a profile finds its functions by their symbols.
        let is_unlocked = rustc.allow_unstable_options(command, name);
        if is_unlocked && self.job == Job::Training && mangling == Some(Mangling::Legacy) {
            command.args(["-Zunstable-options", "-Csymbol-mangling-version=legacy"]);
        }
        command.arg(match self.job {
            Job::Coverage => "-Cinstrument-coverage",
            _ => "-Cprofile-generate",
        });

        // rustc splits this option at spaces, so the directory goes to the dynamic loader instead.
        let inputs = self.inputs();
        command.arg(joined("-Zllvm-plugins=", plugin.strip_prefix(&inputs)?));
        let old = env::var_os("LD_LIBRARY_PATH").filter(|it| !it.is_empty());
        let directories = old
            .iter()
            .flat_map(env::split_paths)
            .chain([inputs.clone()]);
        command.env("LD_LIBRARY_PATH", env::join_paths(directories)?);

        let links = invocation.image().is_some();
        if job::has_runtime(&triple) {
            let runtime = self.link_to(&install::runtime()?)?;
            // A library carries the runtime along, since what links it may have no counters.
            command
                .env("INSTRLOWER_OPTIONS", self.plugin_options())
                .args([
                    joined("-Lnative=", &inputs),
                    joined("-lstatic:+verbatim=", runtime.strip_prefix(&inputs)?),
                ]);
            if links {
                command.arg(joined("-Clink-arg=-Wl,-u,", RUNTIME_SYMBOL));
                command.args(fallback::link_flags(data, self.job)?);
            }
        } else {
            command.env("INSTRLOWER_OPTIONS", "atomic");
            let image = invocation.image().filter(|_| name.is_some());
            image.map(|it| data.note(Note::Atomic, &it)).transpose()?;
        }
        if links && triple.contains("-linux") {
            command.arg("-Clink-arg=-Wl,--build-id");
        }
        Ok(true)
    }

    fn plugin_options(&self) -> &'static str {
        job::plugin_options(self.data.is_precise(self.job))
    }

    /// What must follow the user's flags, for a crate that is [instrumented](Self::instrument).
    pub(super) fn last_flags(&self, invocation: &Invocation) -> Vec<&'static str> {
        if !self.data.is_precise(self.job) {
            return Vec::new();
        }
        // Each function keeps its own code, and a macro's code has the place of its use, as in the mapping.
        let mut flags = vec!["-Zinline-mir=no", "-Ccollapse-macro-debuginfo=yes"];
        let level =
            (invocation.codegen_option("debuginfo")).or(invocation.has("-g").then_some("2"));
        if matches!(level, None | Some("0" | "none")) {
            flags.push("-Cdebuginfo=line-tables-only");
        }
        flags
    }

    fn inputs(&self) -> PathBuf {
        self.data.path("cargo/inputs")
    }

    /// A link whose name changes with the stamp, and so with the file. Compiler caches and
    /// incremental compilation go by the name alone.
    fn link_to(&self, file: &Path) -> Result<PathBuf> {
        let mut identity = fs::read(self.stamp())?;
        identity.extend(file.as_os_str().as_encoded_bytes());
        let prefix = format!("lib{}-", data::digest(&identity));
        let link = (self.inputs()).join(joined(&prefix, file.file_name().unwrap_or_default()));
        data::link(file, &link)?;
        Ok(link)
    }

    /// Has Cargo compile the crate again when the stamp changes.
    fn add_dependency(&self, invocation: &Invocation) -> Result<()> {
        let path = invocation.stem().with_extension("d");
        let Ok(old) = fs::read_to_string(&path) else {
            return Ok(());
        };
        let stamp = self.stamp().to_string_lossy().replace(' ', "\\ ");
        let mut new = Vec::new();
        // Cargo reads the first rule, and would never find the variable as we have set it.
        let is_kept = |line: &&str| !line.starts_with("# env-dep:RUSTC_BOOTSTRAP");
        for line in old.lines().filter(is_kept) {
            match new.is_empty() {
                true => writeln!(new, "{line} {stamp}")?,
                false => writeln!(new, "{line}")?,
            }
        }
        if invocation.image().is_some() {
            // The link to its place in the target directory must then be made again.
            let value =
                env::var("CARGO_TARGET_DIR").map(|it| format!("={}", it.replace('\\', "\\\\")));
            writeln!(
                new,
                "# env-dep:CARGO_TARGET_DIR{}",
                value.unwrap_or_default()
            )?;
        }
        Ok(fs::write(path, new)?)
    }

    /// Many tests look for a program by going up from their own path, as if there were one directory.
    /// This leaves a link there to the place where Cargo will put the image, and returns that place.
    fn link_as_in_target(&self, image: &Path, invocation: &Invocation) -> Result<Option<PathBuf>> {
        let name = match (env::var_os("CARGO_BIN_NAME"), invocation.crate_name()) {
            (Some(name), _) if invocation.is_of_type("bin") => name,
            (_, Some(name)) if invocation.is_of_type("cdylib") => {
                format!("lib{}.so", name.display()).into()
            }
            _ => return Ok(None),
        };
        let mut directory = image.parent().unwrap_or(image);
        if directory.ends_with("deps") {
            directory = directory.parent().unwrap_or(directory);
        }
        let is_root =
            |it: &&Path| it.join("CACHEDIR.TAG").exists() || it.join(".rustc_info.json").exists();
        let roots = directory
            .ancestors()
            .take_while(|it| *it != self.build_directory());
        // An older Cargo has only the one directory, and no root below it.
        let Some(root) = roots.filter(is_root).last() else {
            return Ok(None);
        };
        let place = cargo::target_directory().join(directory.strip_prefix(root)?);
        let (place, link) = (path::absolute(place.join(&name))?, directory.join(&name));
        if link != image {
            data::link(&place, &link)?;
        }
        Ok(Some(place))
    }
}

/// Returns the status as a shell would give it.
pub(super) fn run(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| cannot_run(command))?;
    if status.signal().is_some() {
        let program = command.get_program().display();
        message::error(format_args!("{program} ended with {status}"));
    }
    Ok(child::code(status).into())
}
