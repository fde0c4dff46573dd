//! Which counters a function gets, where names and hashes are ambiguous.

use std::path::Path;

use instrlower_coverage::{Coverage, Mismatch, Selection};
use instrlower_profdata::Profile;

use crate::builder::*;
use crate::compilers::COVERAGE;
use crate::oracle::{NEWEST, Scratch, calls, is_installed, lcov, parse_profile};

/// llvm-cov treats a hash with this bit as if it were not in the profile at all.
const BIT_60: u64 = 1 << 60;

fn at_line(name: &str, hash: u64, line: u32) -> Function {
    Function::new(name, hash, 0, &[(counter(0), [line, 1, line, 9])])
}

fn unused(name: &str) -> Function {
    Function::new(name, 0, 0, &[(ZERO, [1, 1, 1, 9])])
}

fn profile(functions: &[(&str, u64, &[u64])]) -> Profile {
    parse_profile(profile_text(functions))
}

/// Binaries called 0, 1 and so on, each of one source file.
struct Binaries(Scratch, instrlower_coverage::Mapping);

impl Binaries {
    fn new(binaries: &[(&str, &[Function])]) -> Self {
        let (scratch, names) = (Scratch::new(), ["0", "1", "2"]);
        for (name, (path, functions)) in names.iter().zip(binaries) {
            scratch.write(name, Unit::new(&[path], functions).elf());
        }
        let mapping = scratch.mapping(&names[..binaries.len()]);
        Self(scratch, mapping)
    }

    fn merged(&self, total: &Profile) -> Vec<String> {
        self.describe(&self.1.coverage(total, &Selection::ALL))
    }

    fn by_binary(&self, total: &Profile, own: &[Option<&Profile>]) -> Vec<String> {
        self.describe(&self.1.coverage_by_binary(total, own, &Selection::ALL))
    }

    fn describe(&self, coverage: &Coverage) -> Vec<String> {
        let mut rows = calls(coverage, Path::new("/src"));
        for Mismatch { function, binaries } in &coverage.mismatches {
            let names = binaries
                .iter()
                .map(|it| it.strip_prefix(self.0.path("")).unwrap());
            let names: Vec<_> = names.map(|name| name.to_str().unwrap()).collect();
            rows.push(format!("mismatch {function} in {}", names.join(",")));
        }
        rows
    }
}

#[test]
fn an_unused_inline_copy_draws_no_mismatch_and_hides_no_count() {
    for release in [16, NEWEST].into_iter().filter(|&it| is_installed(it)) {
        let scratch = Scratch::new();
        scratch.write(
            "h.h",
            "inline int clamp(int v) {\nif (v > 9)\nreturn 9;\nreturn v;\n}\n",
        );
        scratch.write("idle.cc", "#include \"h.h\"\nint main() { return 0; }\n");
        scratch.write(
            "user.cc",
            "#include \"h.h\"\nint main() { return clamp(12) - 9; }\n",
        );
        scratch.run(&format!(
            "for f in idle user; do clang-{release} {COVERAGE} $f.cc -o $f; done"
        ));
        let profile = scratch.profile_of(release, "./idle; ./user");
        for order in [["idle", "user"], ["user", "idle"]] {
            let coverage = scratch.mapping(&order).coverage(&profile, &Selection::ALL);
            assert_eq!(coverage.mismatches, []);
            assert!(lcov(&coverage).contains("DA:3,1\nDA:4,0\n"));
        }
    }
}

#[test]
fn a_used_copy_beats_an_unused_one_whatever_its_hash() {
    // rustc's unused functions have many regions.
    let long = Function::new("f", 0, 0, &[(ZERO, [1, 1, 1, 4]), (ZERO, [1, 5, 1, 9])]);
    for (hash, unused) in [7, 7 | BIT_60]
        .into_iter()
        .flat_map(|it| [(it, unused("f")), (it, long.clone())])
    {
        let (both, total) = (
            [unused, at_line("f", hash, 1)],
            profile(&[("f", hash, &[3])]),
        );
        let apart = Binaries::new(&[("h.h", &both[..1]), ("h.h", &both[1..])]);
        assert_eq!(apart.merged(&total), ["h.h f 3"]);
        assert_eq!(apart.by_binary(&total, &[None, Some(&total)]), ["h.h f 3"]);
        assert_eq!(Binaries::new(&[("h.h", &both)]).merged(&total), ["h.h f 3"]);
    }
}

#[test]
fn a_real_mismatch_names_its_function_and_binaries() {
    let (f, g) = (at_line("f", 1, 1), at_line("g", 1, 2));
    let both = [f.clone(), g.clone()];
    let binaries = Binaries::new(&[("a.c", &both), ("a.c", &[g]), ("a.c", &[f])]);
    for hash in [2, 2 | BIT_60] {
        let total = profile(&[("f", hash, &[3]), ("g", 1, &[4])]);
        assert_eq!(binaries.merged(&total), ["a.c g 4", "mismatch f in 0,2"]);
        let own = [None, None, Some(&total)];
        assert_eq!(
            binaries.by_binary(&total, &own),
            ["a.c g 4", "mismatch f in 2"]
        );
        // The other `f` was in a binary that is gone.
        assert_eq!(binaries.by_binary(&total, &[]), ["a.c f 0", "a.c g 4"]);
    }
}

#[test]
fn too_few_counters_are_a_mismatch() {
    let f = Function::new("f", 1, 0, &[(counter(1), [1, 1, 1, 9])]);
    let binaries = Binaries::new(&[("a.c", &[f])]);
    assert_eq!(
        binaries.merged(&profile(&[("f", 1, &[3])])),
        ["mismatch f in 0"]
    );
}

#[test]
fn namesakes_take_their_own_counts() {
    let util = [at_line("util.c:f", 1, 1)];
    let binaries = Binaries::new(&[
        ("a/util.c", &util),
        ("b/util.c", &util),
        ("a/util.c", &util),
    ]);
    let [first, second, third, total] =
        [1, 20, 300, 321].map(|n| profile(&[("util.c:f", 1, &[n])]));
    assert_eq!(
        binaries.merged(&total),
        ["a/util.c util.c:f 321", "b/util.c util.c:f 321"]
    );
    let own = [Some(&first), Some(&second), Some(&third)];
    assert_eq!(
        binaries.by_binary(&total, &own),
        ["a/util.c util.c:f 301", "b/util.c util.c:f 20"]
    );

    let binaries = Binaries::new(&[("a/util.c", &[unused("util.c:f")]), ("b/util.c", &util)]);
    let own = [None, Some(&second)];
    assert_eq!(
        binaries.by_binary(&second, &own),
        ["a/util.c util.c:f 0", "b/util.c util.c:f 20"]
    );
}

#[test]
fn a_main_that_never_ran_is_shown_with_0() {
    let total = profile(&[("main", 1, &[2])]);
    for hash in [1, 2] {
        let binaries = Binaries::new(&[("a.c", &[at_line("main", hash, 1)])]);
        assert_eq!(binaries.by_binary(&total, &[None]), ["a.c main 0"]);
    }
    let rebuilt = Binaries::new(&[("a.c", &[at_line("main", 2, 1)])]);
    assert_eq!(
        rebuilt.by_binary(&total, &[Some(&total)]),
        ["mismatch main in 0"]
    );
    // One file, with a `main` on each side of an `#else`.
    let two = Binaries::new(&[
        ("a.c", &[at_line("main", 1, 1)]),
        ("a.c", &[at_line("main", 1, 5)]),
    ]);
    assert_eq!(
        two.by_binary(&total, &[None, Some(&total)]),
        ["a.c main 0", "a.c main 2"]
    );
}

#[test]
fn of_two_builds_of_one_function_the_one_that_ran_is_shown() {
    for name in ["main", "f"] {
        let builds = [at_line(name, 1, 1), at_line(name, 2, 1)];
        let binaries = Binaries::new(&[("a.c", &builds[..1]), ("a.c", &builds[1..])]);
        let total = profile(&[(name, 2, &[6])]);
        assert_eq!(
            binaries.by_binary(&total, &[None, Some(&total)]),
            [format!("a.c {name} 6")]
        );
    }
}

#[test]
fn other_functions_count_the_runs_of_binaries_that_are_gone() {
    let binaries = Binaries::new(&[("a.c", &[at_line("f", 1, 1)])]);
    let [own, total] = [2, 9].map(|count| profile(&[("f", 1, &[count])]));
    assert_eq!(binaries.by_binary(&total, &[Some(&own)]), ["a.c f 9"]);
}

#[test]
fn two_builds_of_one_function_that_both_ran_are_added_up_or_named() {
    let builds = [at_line("f", 1, 1), at_line("f", 2, 1)];
    let binaries = Binaries::new(&[("a.c", &builds[..1]), ("a.c", &builds[1..])]);
    let total = profile(&[("f", 1, &[2]), ("f", 2, &[30])]);
    let merged = binaries.1.coverage(&total, &Selection::ALL);
    assert_eq!(merged.files[0].lines[0].count, 2);
    assert_eq!(merged.with_hidden_versions, ["f"]);
    let by_binary = binaries.1.coverage_by_binary(&total, &[], &Selection::ALL);
    assert_eq!(by_binary.files[0].lines[0].count, 32);
    assert!(by_binary.with_hidden_versions.is_empty());
}
