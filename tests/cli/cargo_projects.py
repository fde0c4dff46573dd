"""Cargo projects for test_cargo.py. A comment `// NAME` marks a line whose count the tests know."""


def manifest(name, rest="", edition=2021):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "{edition}"\n{rest}\n'


WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["app", "base", "empty", "macros"]\nresolver = "3"\n',
    "empty/Cargo.toml": manifest("empty", "[lib]\ndoctest = false"),
    "empty/src/lib.rs": "",
    "macros/Cargo.toml": manifest("macros", "[lib]\nproc-macro = true\ntest = false"),
    "macros/src/lib.rs": """
        use proc_macro::TokenStream;
        /// ```
        /// assert_eq!(macros::seven!(), 7);
        /// ```
        /// ```no_run
        /// loop {}
        /// ```
        #[proc_macro]
        pub fn seven(_: TokenStream) -> TokenStream {
            "7".parse().unwrap() // expanded
        }
        """,
    "base/Cargo.toml": manifest("base", "[lib]\ntest = false", edition=2024),
    "base/src/lib.rs": """
        #![no_std]
        /// ```
        /// for _ in 0..3 {
        ///     base::generic(1);
        /// }
        /// ```
        ///
        /// ```compile_fail
        /// #![feature(never_type)]
        /// ```
        pub fn generic<T>(value: T) -> T {
            value // generic
        }
        pub fn step(number: u64) -> u64 {
            number + 1 // step
        }
        pub fn for_build_script() {
            core::hint::black_box(()); // build script
        }
        pub mod apart;
        """,
    "base/src/apart.rs": "pub fn unused() {} // apart",
    "app/Cargo.toml": manifest(
        "app",
        """
        [dependencies]
        base.path = "../base"
        macros.path = "../macros"
        [build-dependencies]
        base.path = "../base"
        [[bin]]
        name = "my-app"
        path = "src/main.rs"
        test = false
        """,
    ),
    "app/build.rs": "fn main() { base::for_build_script(); }",
    "app/src/main.rs": """
        fn main() {
            println!("{}", macros::seven!()); // spawned
            std::io::stdin().lines().count();
        }
        """,
    "app/tests/none.rs": '#[no_mangle] pub extern "C" fn exported() {} // no test',
    "app/examples/idle.rs": """
        fn main() {
            println!(); // never run
        }
        """,
    "app/tests/all.rs": """
        use std::io::Read;
        use std::process::{Command, Stdio};
        #[test]
        fn threads() {
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| (0..250_000).map(base::step).sum::<u64>());
                }
            });
        }
        #[test]
        fn killed() {
            let beside = std::env::current_exe().unwrap().with_file_name("../my-app");
            for program in [env!("CARGO_BIN_EXE_my-app").into(), beside] {
                let mut command = Command::new::<std::path::PathBuf>(program);
                command.stdin(Stdio::piped()).stdout(Stdio::piped());
                let mut child = command.spawn().unwrap();
                child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
                child.kill().unwrap();
                child.wait().unwrap();
            }
        }
        """,
}

# The library's file has no hash in its name, so two builds in one directory would share it.
PROGRAM = {
    "Cargo.toml": manifest(
        "app", '[lib]\ncrate-type = ["rlib", "cdylib"]\n[features]\nextra = []\n[workspace]'
    ),
    "src/lib.rs": """
        #[inline(never)]
        pub fn hot(number: u64) -> u64 {
            std::hint::black_box(number) % 7 // hot
        }
        """,
    "src/main.rs": """
        #[cfg(feature = "extra")]
        pub fn extra() {
            println!(); // extra
        }
        fn main() {
            let times = std::env::args().nth(1).map_or(10, |it| it.parse().unwrap()); // main
            std::thread::scope(|scope| {
                for _ in 0..2 {
                    scope.spawn(|| (0..times).map(app::hot).sum::<u64>());
                }
            });
        }
        """,
}

# Its build script probes as autocfg and anyhow do, and compiles C as the cc crate does.
PROBING = {
    "Cargo.toml": manifest("probing", "[workspace]"),
    "seven.c": "int seven(void) { return 7; }",
    "probe.rs": "#![feature(never_type)]",
    "build.rs": """
        use std::env::{var, var_os};
        use std::process::Command;
        fn main() {
            let out = var("OUT_DIR").unwrap();
            let rustc = |arguments: &[&str]| {
                let mut command = Command::new(var("RUSTC_WRAPPER").unwrap());
                command.arg(var("RUSTC").unwrap()).args(arguments).output().unwrap()
            };
            let probe = ["--crate-name=probing", "--crate-type=lib", "probe.rs", "--out-dir", &out];
            assert!(String::from_utf8(rustc(&probe).stderr).unwrap().contains("E0554"));
            assert!(!String::from_utf8(rustc(&["-vV"]).stdout).unwrap().contains("nightly"));
            assert!(var_os("RUSTC_BOOTSTRAP").is_none());
            let object = format!("{out}/seven.o");
            let compile = ["-c", "seven.c", "-o", &object];
            assert!(Command::new(var("CC").unwrap()).args(compile).status().unwrap().success());
            println!("cargo:rustc-link-arg={object}");
        }
        """,
    "src/lib.rs": """
        //! ```
        //! assert!(cfg!(for_rustdoc));
        //! ```
        #![allow(unexpected_cfgs)]
        #[test]
        fn flags() {
            extern "C" {
                fn seven() -> i32;
            }
            assert!(cfg!(for_rustc) && !cfg!(coverage) && unsafe { seven() } == 7); // flags
        }
        """,
    ".cargo/config.toml": """
        [build]
        rustc-wrapper = "tools/wrapper"
        rustdocflags = ["--cfg=for_rustdoc"]
        [target.'cfg(unix)']
        rustflags = ["--cfg=for_rustc"]
        runner = "tools/wrapper"
        """,
    "tools/wrapper": '#!/bin/sh\necho "$*" >>"$0.log"\nexec "$@"\n',
    "Makefile": "check:\n\tcargo test\n",
}
