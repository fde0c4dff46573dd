"""Coverage and PGO of Cargo projects, as their users ask for them."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from cargo_projects import PROBING, PROGRAM, WORKSPACE, manifest
from support import run, write_files


@pytest.fixture(autouse=True)
def cargo_project(release, tmp_path, monkeypatch):
    """An empty working directory, whose path has what rustc and linkers split options at."""
    if f"LLVM version: {release}." not in run("rustc", "-vV"):
        pytest.skip(f"needs a rustc on LLVM {release}")
    for name in list(os.environ):
        if name.startswith(("RUSTC_", "RUSTDOC", "CARGO_BUILD_", "CARGO_TERM_")):
            monkeypatch.delenv(name)
    (tmp_path / "my, project").mkdir()
    monkeypatch.chdir(tmp_path / "my, project")


def line_counts(lcov="lcov.info"):
    """The count of each line in the report, with the line's text."""
    counts = []
    for row in Path(lcov).read_text().splitlines():
        if row.startswith("SF:"):
            lines = Path(row[3:]).read_text().splitlines()
        elif row.startswith("DA:"):
            number, count = map(int, row[3:].split(","))
            counts.append((lines[number - 1], count))
    return counts


def marked(lcov="lcov.info"):
    """The counts of the lines that end in `// NAME`."""
    return {text.split(" // ")[1]: count for text, count in line_counts(lcov) if " // " in text}


def cov(*command, **options):
    return run("instrlower", "cov", "--lcov=lcov.info", "--", *command, **options)


def compiled(output):
    return re.findall(r"Compiling (\S+)", output)


def is_instrumented(binary):
    return b"__llvm_prf_cnts" in Path(binary).read_bytes()


def test_a_workspace_is_counted_exactly_and_again_without_compiling():
    write_files(WORKSPACE)
    output = cov("cargo", "test")
    # The macro is expanded for the program, and for its doctest.
    expected = {"step": 1_000_000, "generic": 3, "spawned": 2, "expanded": 2}
    unused = {"build script": 0, "apart": 0}
    assert marked() == {**expected, **unused, "never run": 0, "no test": 0}
    assert not [text for text, _ in line_counts() if text.startswith("///")]
    assert "2 of 7 runs ended abruptly" in output
    assert "warning" not in output.lower()
    first = Path("lcov.info").read_text()
    assert "build.rs" not in first

    output = run("cargo", "instrlower", "test", "--lcov", "lcov.info", "--workspace")
    assert compiled(output) == []
    assert Path("lcov.info").read_text() == first

    # The doctests do not run now, and the program keeps its one expansion of the macro.
    excluded = [f"--exclude={it}" for it in ("base", "macros", "empty", "app/examples")]
    run("cargo", "instrlower", "test", "--workspace", *excluded, "--lcov=lcov.info", "--", "killed")
    expected = {"step": 0, "generic": 0, "spawned": 2, "expanded": 1}
    assert marked() == {**expected, **unused, "no test": 0}

    output = run("cargo", "instrlower", "run", "--lcov", "../../lcov.info", cwd="app/src")
    assert (compiled(output), marked()) == ([], {"spawned": 1})

    options = ("--manifest-path", "my, project/base/Cargo.toml", "--lcov=my, project/lcov.info")
    run("cargo", "instrlower", "test", *options, cwd="..")
    assert marked() == {"step": 0, "generic": 3, **unused}


@pytest.mark.skipif(not shutil.which("cargo-nextest"), reason="needs cargo-nextest")
def test_nextest_counts_the_process_of_each_test():
    write_files(WORKSPACE)
    nextest = ("cargo", "instrlower", "nextest")
    # It runs no doctests, so only the program expands the macro.
    rest = {"generic": 0, "expanded": 1, "build script": 0, "apart": 0, "no test": 0}
    output = run(*nextest, "--lcov=lcov.info")
    assert marked() == {"step": 1_000_000, "spawned": 2, "never run": 0, **rest}
    assert "2 tests run: 2 passed" in output

    output = run(*nextest, "run", "-E", "test(threads)", "--lcov=lcov.info")
    assert (compiled(output), marked()["step"], marked().get("spawned", 0)) == ([], 1_000_000, 0)


def test_the_ordinary_build_is_neither_used_nor_spoilt():
    write_files(PROGRAM)
    run("cargo", "build")
    script = ("sh", "-c", "cargo build && target/debug/app 500")
    cov(*script)
    assert marked() == {"main": 1, "hot": 1000}
    assert is_instrumented("target/debug/libapp.so")

    assert compiled(run("cargo", "build")) == []
    assert not is_instrumented("target/debug/app") and not is_instrumented("target/debug/libapp.so")

    cov("cargo", "build", "--features=extra")
    assert marked() == {"main": 0, "hot": 0, "extra": 0}
    cov(*script)
    assert marked() == {"main": 1, "hot": 1000}


def test_a_new_plugin_is_used_and_a_missing_one_is_named(release, tmp_path):
    write_files(PROGRAM)
    built, copy = Path(shutil.which("instrlower")).parent, tmp_path / "copy"
    plugin = copy / f"libinstrlower-{release}.so"
    copy.mkdir()
    for name in ("instrlower", "libinstrlower_rt.a"):
        shutil.copy(built / name, copy)
    build = (copy / "instrlower", "cov", "--", "cargo", "build", "--lib")
    output = run(*build, fails=True)
    assert f"uses LLVM {release}: there is no plugin for LLVM {release}" in output
    assert compiled(output) == []

    shutil.copy(built / plugin.name, plugin)
    log = {"INSTRLOWER_LOG": "debug"}
    assert "lowered" in run(*build, env=log)
    with plugin.open("ab") as file:
        file.write(b"\0")
    # Incremental compilation must not stand in for the plugin either.
    assert "lowered" in run(*build, env=log)


def test_probes_see_stable_and_the_users_settings_hold():
    write_files(PROBING)
    Path("tools/wrapper").chmod(0o755)
    cov("make", "check")
    assert marked() == {"flags": 1}
    log = Path("tools/wrapper.log").read_text()
    assert "-Cinstrument-coverage" in log and "rust_out" in log
    assert not is_instrumented(next(Path(".instrlower").rglob("seven.o")))


def test_nightly_features_are_the_users_to_allow():
    source = "#![feature(never_type)]\nfn main() {\n    let _: Option<!> = None; // main\n}"
    write_files({"Cargo.toml": manifest("app", "[workspace]"), "src/main.rs": source})
    assert "never_type" in cov("cargo", "run", fails=True)
    cov("cargo", "run", env={"RUSTC_BOOTSTRAP": "app"})
    assert marked() == {"main": 1}


def test_env_can_be_nested_and_a_script_may_set_its_own_wrapper():
    write_files({**PROGRAM, "wrapper": PROBING["tools/wrapper"]})
    Path("wrapper").chmod(0o755)
    script = """
        eval "$(instrlower env)" && eval "$(instrlower env)"
        host=$(rustc --print host-tuple)
        RUSTC_WRAPPER=./wrapper cargo run --release --target "$host" 7
        instrlower report --lcov apart.info
        instrlower cov --lcov lcov.info -- cargo run --release --target "$host"
        """
    run("sh", "-ec", script, env={"CARGO_PROFILE_RELEASE_STRIP": "true"})
    assert marked("apart.info") == {"main": 1, "hot": 14}
    assert marked() == {"main": 1, "hot": 20}
    assert "-Cinstrument-coverage" in Path("wrapper.log").read_text()


def test_pgo_serves_an_ordinary_build_and_refuses_another_programs_profile():
    write_files(PROGRAM)
    script = "cargo build --release && target/release/app 500000"
    run("instrlower", "pgo", "train", "--profdata=../app.profdata", "--", "sh", "-c", script)
    profile = Path("../app.profdata").resolve()
    shown = run("llvm-profdata", "show", "--counts", "--function=3hot", profile)
    assert "Block counts: [1000000]" in shown

    def has_count(directory):
        ir = "".join(path.read_text() for path in Path(directory).rglob("*.ll"))
        return '"function_entry_count", i64 1000000' in ir

    flags = "--emit=llvm-ir -Ccodegen-units=16"
    run("cargo", "build", "--release", env={"RUSTFLAGS": f"{flags} -Cprofile-use={profile}"})
    assert has_count("target")

    use = ("instrlower", "pgo", "use", "--", "cargo", "build", "--release")
    run(*use, env={"RUSTFLAGS": flags})
    assert has_count(".instrlower/cargo/optimising")
    assert not is_instrumented("target/release/app")

    # It has the same name, and so the same instances of the standard library's generics.
    files = {"Cargo.toml": PROGRAM["Cargo.toml"], "src/lib.rs": ""}
    files["src/main.rs"] = "fn main() { if std::env::args().count() > 1 { println!() } }"
    write_files(files, Path("other"))
    output = run(*use[:3], "--profile", profile, *use[3:], cwd="other", fails=True)
    assert "matches no function of" in output


def test_a_profile_that_no_longer_matches_stays_an_error():
    write_files(PROGRAM)
    run("instrlower", "pgo", "train", "--", "cargo", "run", "--release")
    use = ("instrlower", "pgo", "use", "--", "cargo", "build", "--release")
    run(*use)
    for _ in range(2):
        assert "matches no function" in run(*use, "--features=extra", fails=True)


def test_nothing_is_lost_to_a_cleared_environment_or_a_distant_target():
    files = {
        "Cargo.toml": manifest("app", "[workspace]"),
        "src/lib.rs": """
            #![doc(test(attr(forbid(unstable_features))))]
            /// ```
            /// app::used();
            /// ```
            pub fn used() {} // used
            pub mod inner {
                pub fn never() {} // never
            }
        """,
        "src/main.rs": "fn main() { app::used() } // main\n",
        "examples/idle.rs": "fn main() {} // example\n",
        "tests/build_script_env.rs": """
            #[test]
            fn spawn() { // test
                let mut app = std::process::Command::new(env!("CARGO_BIN_EXE_app"));
                assert!(app.env_clear().status().unwrap().success());
            }
        """,
    }
    write_files(files)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as target:
        for _ in range(2):
            cov("cargo", "test", env={"CARGO_TARGET_DIR": target})
            assert marked() == {"used": 2, "never": 0, "main": 1, "example": 0, "test": 1}
    assert not list(Path().glob("*.profraw"))
    cov("cargo", "run")
    assert marked() == {"used": 1, "never": 0, "main": 1}


def test_a_macro_that_makes_a_build_fail_is_counted():
    macro = """
        use proc_macro::TokenStream;
        #[proc_macro]
        pub fn refuse(_: TokenStream) -> TokenStream {
            "compile_error!(\\"no\\")".parse().unwrap() // refused
        }
    """
    files = {"src/lib.rs": macro, "examples/bad.rs": "fn main() { m::refuse!() }"}
    write_files({**files, "Cargo.toml": manifest("m", "[lib]\nproc-macro = true\n[workspace]")})
    cov("sh", "-c", "! cargo build --example bad")
    assert marked() == {"refused": 1}


def test_a_command_that_builds_nothing_gets_cargos_advice():
    write_files(PROGRAM)
    output = cov("cargo", "check", fails=True)
    assert "must have Cargo link a program" in output and "make clean" not in output


def test_a_target_without_a_profile_runtime_still_builds():
    # With no `core`, it needs no installed target.
    source = "#![feature(no_core)]\n#![no_core]\n"
    write_files({"Cargo.toml": manifest("bare", "[workspace]"), "src/lib.rs": source})
    build = ("cargo", "build", "--target=x86_64-unknown-none")
    output = cov(*build, env={"RUSTC_BOOTSTRAP": "1"}, fails=True)
    assert "no profile runtime for x86_64-unknown-none" in output
    assert Path("target/x86_64-unknown-none/debug/libbare.rlib").exists()


def test_what_a_build_script_uses_may_affect_any_test():
    path = '{ path = "base" }'
    files = {
        "Cargo.toml": manifest(
            "app", f"[dependencies]\nbase = {path}\n[build-dependencies]\nbase = {path}"
        ),
        "build.rs": 'fn main() { println!("cargo::rustc-env=SIZE={}", base::size::<u8>()); }',
        "src/lib.rs": """
            #[test]
            fn built() { assert_eq!(env!("SIZE"), "1"); }
            #[test]
            fn called() { assert_eq!(base::size::<u16>(), 2); }
        """,
        "base/Cargo.toml": manifest("base"),
        "base/src/lib.rs": "pub fn size<T>() -> usize { size_of::<T>() }",
    }
    write_files(files)
    run("cargo", "instrlower", "test", "--lib", "--per-test")
    write_files({"base/src/lib.rs": "pub fn size<T>() -> usize { size_of::<T>() * 8 }"})
    output = run("instrlower", "affected")
    assert "is part of a build script" in output and output.endswith("app built\napp called\n")
