//! Adds up what programs have counted.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::slice;

use anyhow::{Result, bail};
use instrlower_coverage::Binary;
use instrlower_profdata::{
    Input, MergeOptions, Merged, Merger, Profile, ReadError, Reader, Target,
};

use crate::clang::is_probe;
use crate::data::Data;
use crate::job::Job;
use crate::message;
use crate::per_test::TestSelection;
use crate::rust::{is_build_script, is_macro};

/// Tells the builds of executables and libraries apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuildKey {
    Id(Vec<u8>),
    /// For one that has no build ID.
    Path(PathBuf),
}

impl BuildKey {
    /// `image` is where it was when it ran.
    pub fn of(profile: &Profile, image: Option<&Path>) -> Self {
        match profile.binary_ids().first() {
            Some(id) if !id.is_empty() => Self::Id(id.clone()),
            _ => Self::Path(image.map(Path::to_owned).unwrap_or_default()),
        }
    }

    pub fn of_binary(binary: &Binary) -> Self {
        (binary.build_id()).map_or_else(
            || Self::Path(binary.path().into()),
            |id| Self::Id(id.into()),
        )
    }

    pub fn to_text(&self) -> OsString {
        match self {
            Self::Id(id) => String::from_iter(id.iter().map(|byte| format!("{byte:02x}"))).into(),
            Self::Path(path) => path.into(),
        }
    }
}

/// Whether a file of the data directory is a store's run.
pub fn is_run_file(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "run")
}

/// What the runs of one build of an executable or library have counted.
pub struct Image {
    pub key: BuildKey,
    /// Where it was when it ran, if that is known.
    pub paths: BTreeSet<PathBuf>,
    /// Only the functions that ran.
    pub counts: Merged,
}

/// How many runs there were, of each sort.
#[derive(Default)]
pub struct Runs {
    pub all: usize,
    pub abrupt: usize,
    pub unreadable: usize,
    /// The names of the tests that they counted for.
    pub tests: BTreeSet<Vec<u8>>,
}

pub struct Counts {
    pub total: Merged,
    /// Empty unless the counts are [our own](Self::recorded).
    pub images: Vec<Image>,
    pub runs: Runs,
}

/// The runs of one image, while they are being added up.
struct Group {
    key: BuildKey,
    paths: BTreeSet<PathBuf>,
    merger: Merger,
}

impl Counts {
    /// What a command has left in the data directory. A bad file is named and left out.
    pub fn recorded(data: &Data, job: Job, tests: Option<&TestSelection>) -> Result<Self> {
        let directory = &data.counts(job);
        let mut of_other_job = BTreeSet::new();
        let inputs = Input::new(directory).discover(|_| true).unwrap_or_default();
        let (mut total, mut images, mut runs) = (merger(), Vec::new(), Runs::default());
        let mut close = |group: Group| -> Result<()> {
            let mut counts = finish(group.merger);
            let name = group.paths.first().unwrap_or(directory);
            total.add(
                &name.to_string_lossy(),
                slice::from_ref(counts.profile()),
                1,
            )?;
            counts.retain_executed();
            images.push(Image {
                key: group.key,
                paths: group.paths,
                counts,
            });
            Ok(())
        };
        // Files come in the order of their names, which begin with their build.
        let mut open: Option<Group> = None;
        for (file, profiles) in read(inputs, tests)? {
            let name = file.to_string_lossy();
            let Ok(profiles) = profiles.inspect_err(|error| {
                message::warning(format_args!("{name}: {error}; its counts are left out"));
                runs.unreadable += 1;
            }) else {
                continue;
            };
            // The tests of a crate that has no code have no functions.
            let is_run = |it: &&Profile| !it.is_build() && it.functions().len() > 0;
            for profile in profiles.iter().filter(is_run) {
                let path = profile.run().map(|run| run.image.clone());
                if (path.as_deref()).is_some_and(|it| is_probe(it) || is_build_script(it)) {
                    continue;
                }
                if profile.kind().is_frontend_instrumentation() != (job == Job::Coverage) {
                    of_other_job.insert(path.unwrap_or_else(|| file.clone()));
                    continue;
                }
                runs.add(profile, tests);
                let key = BuildKey::of(profile, path.as_deref());
                open.take_if(|group| group.key != key)
                    .map(&mut close)
                    .transpose()?;
                let group = open.get_or_insert_with(|| Group {
                    key,
                    paths: BTreeSet::new(),
                    merger: merger(),
                });
                group.paths.extend(path);
                group.merger.add(&name, slice::from_ref(profile), 1)?;
            }
        }
        open.map(close).transpose()?;
        if !of_other_job.is_empty() {
            message::warning(format_args!(
                "built for {}, and so left out: {}; clean the build and run this again",
                if job == Job::Coverage {
                    "training"
                } else {
                    "coverage"
                },
                message::some_of(of_other_job.iter().map(|it| it.display()))
            ));
        }
        Ok(Self {
            total: finish(total),
            images,
            runs,
        })
    }

    /// Those of the executables and libraries that have counted there.
    pub fn build_ids_in(directory: &Path) -> Result<BTreeSet<Vec<u8>>> {
        let inputs = Input::new(directory).discover(|_| true).unwrap_or_default();
        let mut ids = BTreeSet::new();
        for loaded in Reader::default().read_all(inputs, 0)? {
            ids.extend(
                loaded
                    .profiles
                    .iter()
                    .flatten()
                    .flat_map(Profile::binary_ids)
                    .cloned(),
            );
        }
        Ok(ids)
    }

    /// Profiles of any format, and directories of them. Returns the images that stores name too.
    pub fn from_files(
        paths: &[PathBuf],
        tests: Option<&TestSelection>,
    ) -> Result<(Self, BTreeSet<PathBuf>)> {
        let mut inputs = Vec::new();
        for path in paths {
            inputs.extend(Input::new(path).discover(|_| true)?);
        }
        let (mut total, mut images, mut runs) = (merger(), BTreeSet::new(), Runs::default());
        let mut is_empty = true;
        for (file, profiles) in read(inputs, tests)? {
            let name = file.to_string_lossy();
            let profiles = match profiles {
                Ok(profiles) => profiles,
                Err(error) if paths.contains(&file) => bail!("{name}: {error}"),
                Err(error) => {
                    message::warning(format_args!("{name}: {error}; it is left out"));
                    runs.unreadable += 1;
                    continue;
                }
            };
            for profile in profiles.iter().filter(|it| it.run().is_some()) {
                runs.add(profile, tests);
                images.extend(profile.run().map(|run| run.image.clone()));
            }
            total.add(&name, &profiles, 1)?;
            is_empty = false;
        }
        if is_empty {
            bail!(
                "there is no profile in {}",
                message::some_of(paths.iter().map(|it| it.display()))
            );
        }
        Ok((
            Self {
                total: finish(total),
                images: Vec::new(),
                runs,
            },
            images,
        ))
    }

    /// Writes an indexed profile that the tools of this LLVM release and of later ones read.
    pub fn encode(&self, release: Option<u32>) -> Result<Vec<u8>> {
        let target = release.map_or(Ok(Target::default()), Target::for_llvm)?;
        let encoded = self
            .total
            .to_indexed(target)
            .or_else(|_| self.total.to_indexed(Target::default()))?;
        encoded.warnings.iter().for_each(message::warning);
        Ok(encoded.bytes)
    }
}

impl Runs {
    fn add(&mut self, profile: &Profile, filter: Option<&TestSelection>) {
        let tests = profile.run().map_or(&[][..], |run| &run.tests);
        self.tests.extend(tests.iter().cloned());
        if filter.is_some_and(|it| !tests.iter().any(|test| it.has(Some(test), None))) {
            return;
        }
        self.all += 1;
        self.abrupt += usize::from(profile.run().is_some_and(|run| match is_macro(&run.image) {
            // rustc forks to run the linker, and no macro is running then.
            true => !run.first_process.is_some_and(|it| it.exited),
            false => !run.ended_normally(),
        }));
    }
}

/// Each input's path and profiles.
type Loaded<'a> = Box<dyn Iterator<Item = (PathBuf, Result<Vec<Profile>, ReadError>)> + 'a>;

/// With a filter, only a store's runs are read, since no other profile has tests' names.
fn read(inputs: Vec<Input>, filter: Option<&TestSelection>) -> Result<Loaded<'_>> {
    let reader = Reader::default();
    let Some(filter) = filter else {
        let all = reader.read_all(inputs, 0)?;
        return Ok(Box::new(all.map(|it| (it.input.path, it.profiles))));
    };
    let runs = inputs.into_iter().filter(|input| is_run_file(&input.path));
    Ok(Box::new(runs.map(move |Input { path, .. }| {
        let run = reader.read_by_test(&path);
        let profile = run.map(|run| vec![run.profile_of(|it| filter.has(it.name(), it.outer()))]);
        (path, profile)
    })))
}

fn merger() -> Merger {
    Merger::new(MergeOptions::default())
}

fn finish(merger: Merger) -> Merged {
    let merged = merger.finish();
    merged.warnings().iter().for_each(message::warning);
    merged
}
