//! Compares with llvm-cov on what clang and rustc make of generated programs.
//!
//! `INSTRLOWER_TEST_SEEDS=N` tries N programs where it would try one.

use std::ops::Range;

use instrlower_coverage::{Binary, Selection};

use crate::oracle::{NEWEST, Scratch, is_installed, lcov};
use crate::programs::{c, rust};

pub const COVERAGE: &str = "-w -fprofile-instr-generate -fcoverage-mapping";

pub fn seeds(first: u64) -> Range<u64> {
    let count = std::env::var("INSTRLOWER_TEST_SEEDS").map_or(1, |text| text.parse().unwrap());
    first * 1000..first * 1000 + count
}

/// Builds a generated project's objects and programs, and runs the programs.
fn build(release: u32, seed: u64, is_cxx: bool, flags: &str) -> Scratch {
    println!("clang {release}, seed {seed}, flags {flags:?}");
    let scratch = Scratch::new();
    let extension = c::write(&scratch, seed, is_cxx);
    let driver = if is_cxx { "clang++" } else { "clang" };
    let standard = if is_cxx { "-std=c++17" } else { "" };
    let clang = format!("{driver}-{release} {COVERAGE} {standard} {flags}");
    scratch.run(&format!(
        "{clang} -c src/*.{extension}; {clang} one.o lib.o -o one; {clang} lib.o two.o -o two"
    ));
    scratch.profile_of(release, "./one; ./two");
    scratch
}

fn each_release(is_cxx: bool) {
    for release in (16..=NEWEST).filter(|&release| is_installed(release) && is_installed(NEWEST)) {
        for seed in seeds(release.into()) {
            let scratch = build(release, seed, is_cxx, "");
            let coverage = scratch.compare(&["two", "one"]);
            assert!(coverage.summary().branches.total > 50 && coverage.mismatches.is_empty());
            scratch.compare(&["lib.o", "two.o"]);
        }
    }
}

#[test]
fn c_from_each_clang() {
    each_release(false);
}

#[test]
fn cxx_from_each_clang() {
    each_release(true);
}

#[test]
fn flags_that_change_the_mapping() {
    let mut all = vec![
        (NEWEST, "-fcoverage-mcdc"),
        (19, "-fcoverage-mcdc"),
        (NEWEST, "-mllvm -enable-single-byte-coverage"),
        (
            NEWEST,
            "-mllvm -enable-name-compression=false -fcoverage-compilation-dir=../x/.",
        ),
        (
            NEWEST,
            "-O1 -ffunction-sections -fdata-sections -fuse-ld=lld -Wl,--gc-sections",
        ),
    ];
    if cfg!(target_arch = "x86_64") {
        all.push((NEWEST, "-m32"));
    }
    for ((release, flags), first) in all.into_iter().zip(1..) {
        for seed in seeds(first).filter(|_| is_installed(release) && is_installed(NEWEST)) {
            build(release, seed, seed % 2 == 1, flags).compare(&["two", "one"]);
        }
    }
}

#[test]
fn archives_shared_libraries_and_other_targets() {
    if !is_installed(NEWEST) {
        return;
    }
    let scratch = build(NEWEST, 7, false, "-fPIC");
    let clang = format!("clang-{NEWEST} {COVERAGE}");
    scratch.run(&format!(
        "echo 'int plain;' | clang-{NEWEST} -xc -c - -o plain.o
         ar rc all.a lib.o two.o; mkdir thin; ar rcT thin/all.a lib.o two.o
         ar rc mixed.a plain.o lib.o src/lib.c two.o
         {clang} -shared lib.o -o lib.so; ld -r lib.o two.o -o joined.o; strip one -o stripped
         {clang} --target=powerpc64-linux-gnu -c src/two.c -o big-endian.o
         {clang} --target=arm64-apple-macos -c src/two.c -o mach.o"
    ));
    let of_objects = lcov(&scratch.compare(&["lib.o", "two.o"]));
    for archive in ["all.a", "thin/all.a"] {
        assert_eq!(lcov(&scratch.compare(&[archive])), of_objects);
    }
    for binaries in [&["lib.so", "stripped"][..], &["big-endian.o"], &["mach.o"]] {
        scratch.compare(binaries);
    }
    // llvm-cov refuses members without a mapping, and two sections of names.
    let profile = scratch.profile_of(NEWEST, "./one; ./two");
    for binary in ["mixed.a", "joined.o"] {
        let coverage = scratch
            .mapping(&[binary])
            .coverage(&profile, &Selection::ALL);
        assert_eq!(lcov(&coverage), of_objects);
    }
}

#[test]
fn rust_with_and_without_branches() {
    if !is_installed(NEWEST) {
        return;
    }
    for (flags, first) in [("", 1), ("-Zcoverage-options=condition", 2)] {
        for seed in seeds(first) {
            println!("seed {seed}, flags {flags:?}");
            let scratch = Scratch::new();
            rust::write(&scratch, seed);
            let rustc = format!(
                "RUSTC_BOOTSTRAP=1 rustc --edition=2024 -Awarnings -Cinstrument-coverage {flags}"
            );
            scratch.run(&format!(
                "{rustc} --crate-type=lib shared.rs
                 for name in one two; do {rustc} --extern shared=libshared.rlib $name.rs; done"
            ));
            scratch.profile_of(NEWEST, "./one; ./two");
            let coverage = scratch.compare(&["one", "two"]);
            assert_eq!(coverage.summary().branches.total > 0, !flags.is_empty());
            assert_eq!(coverage.mismatches, []);
        }
    }
}

#[test]
fn a_binary_tells_its_build_id_and_sources() {
    if !is_installed(NEWEST) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("a b/h.h", "static int f(void) { return 0; }\n");
    scratch.write(
        "src/m.c",
        "#include \"../a b/h.h\"\nint main(void) { return f(); }\n",
    );
    let clang = format!("clang-{NEWEST} {COVERAGE} src/m.c");
    scratch.run(&format!(
        "{clang} -Wl,--build-id=0x01020304 -o with; {clang} -Wl,--build-id=none -o without
         {clang} -flto -c -o bitcode.o; ar rc bitcode.a bitcode.o"
    ));
    let binary = Binary::open(scratch.path("with")).unwrap();
    assert_eq!(binary.build_id(), Some(&[1, 2, 3, 4][..]));
    assert_eq!(
        binary.sources().unwrap(),
        ["a b/h.h", "src/m.c"].map(|it| scratch.path(it))
    );
    assert_eq!(scratch.mapping(&["with", "without"]).sources().len(), 2);
    assert_eq!(
        Binary::open(scratch.path("without")).unwrap().build_id(),
        None
    );
    for other in ["bitcode.o", "bitcode.a", "src/m.c", "src", "/bin/sh"] {
        assert!(
            Binary::open(scratch.path(other))
                .unwrap_err()
                .is_uninstrumented(),
            "{other}"
        );
    }
    assert!(
        !Binary::open(scratch.path("absent"))
            .unwrap_err()
            .is_uninstrumented()
    );
}
