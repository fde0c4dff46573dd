//! What differs from the sources that were recorded, in terms of their functions.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use instrlower_coverage::{FunctionId, Index};

use super::code::Code;
use super::edits::{self, Unexplained};
use super::snapshot::Snapshot;
use super::vocabulary::{self, Vocabulary};
use super::work_tree::{Tracking, digest};
use crate::report::Files;
use crate::source::Language;
use crate::{function_name, message};

#[derive(Default)]
pub struct Changes {
    /// Those whose bodies differ, each with its file's key.
    pub functions: HashMap<FunctionId, PathBuf>,
    /// Each is a clause, about a change that may affect any test.
    pub unexplained: Vec<String>,
    /// Sources whose text differs, but not their code.
    pub harmless: BTreeSet<PathBuf>,
}

impl Changes {
    /// Only the recording's functions are known, so a revision is compared with the recording too. A test
    /// for which both it and the working tree are like the recording cannot tell them apart.
    pub fn find(
        snapshot: &Snapshot,
        index: &Index,
        revision: Option<&str>,
        exclude: &[String],
    ) -> Result<Self> {
        let tree = &snapshot.tree;
        let revision = revision.map(|name| tree.revision(name)).transpose()?;
        let excluded = Files::new(&[], exclude, None)?;
        let is_wanted = |key: &Path| !excluded.is_excluded(&tree.root.join(key));
        let mut finder = Finder::new(snapshot, index);
        if !tree.has_git() {
            message::note(format_args!(
                "there is no git work tree, so the files under {} are compared",
                tree.root.display()
            ));
        }

        let files = tree.files()?;
        let keys = files
            .keys()
            .chain(snapshot.files.keys())
            .chain(snapshot.texts.keys());
        for key in BTreeSet::from_iter(keys)
            .into_iter()
            .filter(|it| is_wanted(it))
        {
            let path = tree.root.join(key);
            if let Some(recorded) = snapshot.texts.get(key).filter(|_| path.is_file()) {
                let text = fs::read(path)?;
                if digest(&text) != *recorded {
                    finder.compare(key, &text, "")?;
                }
                continue;
            }
            // A generated source goes when its build is cleaned, and that changes nothing.
            let is_generated = files.get(key) != Some(&Tracking::Tracked) && tree.is_output(&path);
            let change = match (snapshot.files.get(key), tree.fingerprint(key)?) {
                (then, now) if is_generated || then == now.as_ref() => continue,
                (None, _) => "is new",
                (_, None) => "is deleted",
                _ => "has changed, and has no code that is counted",
            };
            finder.widen(format!("{} {change}", key.display()));
        }

        let Some(revision) = revision else {
            return Ok(finder.changes);
        };
        let untracked = files
            .iter()
            .filter(|(_, it)| **it == Tracking::Untracked)
            .map(|(key, _)| key);
        for key in revision
            .changed
            .iter()
            .chain(untracked)
            .filter(|it| is_wanted(it))
        {
            let name = &revision.name;
            match revision
                .text(key)
                .ok()
                .filter(|_| snapshot.texts.contains_key(key))
            {
                Some(text) => finder.compare(key, &text, &format!(" in {name}"))?,
                None => finder.widen(format!(
                    "{} differs from {name}, and not only in code that is counted",
                    key.display()
                )),
            }
        }
        Ok(finder.changes)
    }

    pub fn has_any(&self) -> bool {
        !self.functions.is_empty() || !self.unexplained.is_empty()
    }
}

struct Finder<'a> {
    snapshot: &'a Snapshot,
    index: &'a Index<'a>,
    by_file: BTreeMap<&'a Path, Vec<FunctionId>>,
    /// Few questions need it.
    vocabulary: Option<Vocabulary>,
    changes: Changes,
}

impl<'a> Finder<'a> {
    fn new(snapshot: &'a Snapshot, index: &'a Index<'a>) -> Self {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for function in index.functions() {
            if let Some(key) = snapshot.keys.get(index.definition(function).path) {
                by_file.entry(key.as_path()).or_default().push(function);
            }
        }
        Self {
            snapshot,
            index,
            by_file,
            vocabulary: None,
            changes: Changes::default(),
        }
    }

    fn widen(&mut self, reason: String) {
        self.changes.unexplained.push(reason);
    }

    fn read_vocabulary(&self) -> Result<Vocabulary> {
        let (snapshot, index) = (self.snapshot, self.index);
        let (mut vocabulary, mut macros, mut callers) =
            (Vocabulary::default(), Vec::new(), Vec::new());
        let is_header = |key: &&PathBuf| {
            key.is_relative()
                && key
                    .extension()
                    .is_some_and(|it| it.as_encoded_bytes().starts_with(b"h"))
        };
        for key in BTreeSet::from_iter(
            snapshot
                .files
                .keys()
                .filter(is_header)
                .chain(snapshot.texts.keys()),
        ) {
            let text = snapshot
                .text(key)?
                .or_else(|| fs::read(snapshot.tree.root.join(key)).ok());
            let text = text.unwrap_or_default();
            let may_switch = Vocabulary::may_call_switch(&text);
            if !may_switch && memchr::memmem::find(&text, b"define").is_none() {
                continue;
            }
            let code = Code::new(&text, Language::of(key));
            macros.extend(vocabulary::definitions(&code));
            for &function in self
                .by_file
                .get(&**key)
                .into_iter()
                .flatten()
                .filter(|_| may_switch)
            {
                if edits::body_of(&code, &index.definition(function))
                    .is_some_and(|it| vocabulary.switches(&it))
                {
                    callers.push(
                        function_name::abridge(&function_name::readable(&index.name(function)))
                            .1
                            .into(),
                    );
                }
            }
        }
        vocabulary.switching.extend(callers);
        vocabulary.add_macros(&macros);
        Ok(vocabulary)
    }

    /// Compares a source with another `text` of it, which is from `where_from` if not the working tree.
    fn compare(&mut self, key: &Path, text: &[u8], where_from: &str) -> Result<()> {
        let Some(recorded) = self.snapshot.text(key)?.filter(|it| it != text) else {
            return Ok(());
        };
        let [old, new] = [&recorded, text].map(|text| Code::new(text, Language::of(key)));
        if self.vocabulary.is_none() {
            self.vocabulary = Some(self.read_vocabulary()?);
        }
        let functions = self.by_file.get(key).map_or(&[][..], Vec::as_slice);
        let definitions = Vec::from_iter(functions.iter().map(|&it| self.index.definition(it)));
        let shown = key.display();
        match edits::changed_functions(
            &old,
            &new,
            &definitions,
            self.vocabulary.as_ref().expect("it was just read"),
        ) {
            Err(Unexplained { line, cause }) => {
                self.widen(format!("{shown}:{line}{where_from} {cause}"))
            }
            Ok(changed) if changed.is_empty() => drop(self.changes.harmless.insert(key.into())),
            Ok(changed) => {
                let changed = changed
                    .into_iter()
                    .map(|it| (functions[it], key.to_owned()));
                self.changes.functions.extend(changed);
                if let Some(how) = self.snapshot.uncounted.get(key) {
                    self.widen(format!("{shown} has changed, and {how}"));
                }
            }
        }
        Ok(())
    }
}
