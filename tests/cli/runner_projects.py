"""Projects for test_runners.py. A comment `// NAME` marks a line that they ask about or change."""

from cargo_projects import manifest

WORK = {
    "work.c": """
        int first(void) {
          return 1; // first
        }
        int second(void) {
          return 2; // second
        }
        """,
}

# Each would be misread by CMake's lists, its regular expressions or a shell.
HOSTILE = [
    "a b",
    '"it\'s"',
    "a/b\\",
    "a;b",
    "a\\;b",
    "[a;b",
    "a]",
    "a\nb",
    "${a}$(b)",
    "a.*|^(+?)",
    "-é",
    "NO",
]


def bracket(text):
    return f"[====[{text}]====]"


CTEST = {
    **WORK,
    # It prints its test's name, two variables and its arguments.
    "main.c": """
        #include <stdio.h>
        #include <stdlib.h>
        int first(void), second(void);
        int main(int argc, char **argv) {
          const char *names[] = {"INSTRLOWER_TEST", "OWN", "MODIFIED"};
          for (int i = 0; i < 3; i++)
            printf("<%s>", getenv(names[i]) ? getenv(names[i]) : "unset");
          for (int i = 1; i < argc; i++)
            printf("(%s)", argv[i]);
          return !(argc > 1 ? second() : first());
        }
        """,
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.22)
        project(p C)
        enable_testing()
        add_executable(app main.c work.c)
        add_test(NAME plain COMMAND app x "" "a;b" "[" "\\${c}")
        set_tests_properties(plain PROPERTIES ENVIRONMENT OWN=1
                             ENVIRONMENT_MODIFICATION MODIFIED=set:2)
        add_subdirectory(sub)
        """,
    # As gtest_discover_tests does, it adds tests while ctest runs.
    "sub/CMakeLists.txt": """
        add_test(NAME "a-b" COMMAND app x)
        add_test(NAME outer COMMAND ${CMAKE_CTEST_COMMAND} -R ^plain$ --test-dir ..)
        set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/found.cmake)
        """,
    "sub/found.cmake": "".join(f"add_test({bracket(name)} ../app)\n" for name in HOSTILE),
}

CARGO = {
    "Cargo.toml": manifest(
        "my-crate",
        """
        [[test]]
        name = "own-main"
        path = "elsewhere/own.rs"
        harness = false
        [[bench]]
        name = "my-bench"
        path = "elsewhere/basic.rs"
        [workspace]
        """,
    ),
    "build.rs": "fn main() {}",
    "src/lib.rs": """
        pub fn first() -> u32 {
            1 // first
        }
        pub fn second() -> u32 {
            2 // second
        }
        /// ```
        /// my_crate::third();
        /// ```
        pub fn third() -> u32 {
            3 // third
        }
        pub fn fourth() -> u32 {
            4 // fourth
        }
        #[cfg(test)]
        mod tests {
            #[test]
            fn adds() {
                std::thread::spawn(super::first).join().unwrap();
            }
            #[test]
            fn adds_more() {
                super::second();
            }
            #[test]
            fn größe() {
                super::first();
            }
            #[test]
            #[ignore]
            fn slow() {}
        }
        """,
    "src/bin/my-bin.rs": """
        fn main() {
            println!("{:?} {}", std::env::var("INSTRLOWER_TEST"), my_crate::first());
        }
        #[test]
        fn basic() {}
        """,
    "tests/my-test/main.rs": """
        #[test]
        fn spawns() {
            std::process::Command::new(env!("CARGO_BIN_EXE_my-bin")).output().unwrap();
        }
        """,
    "examples/my-example.rs": "fn main() {}\n#[test]\nfn basic() {}",
    "elsewhere/basic.rs": "#[test]\nfn basic() {}",
    # It lists its tests as nextest demands.
    "elsewhere/own.rs": r"""
        fn main() {
            let has = |word| std::env::args().any(|it| it == word);
            if has("--list") && !has("--ignored") {
                println!("a: test\na (b), /c\\ [*]|$: test");
            } else if !has("--list") && !has("a") {
                my_crate::fourth();
            }
        }
        """,
}

# Every way for a test to end.
ENDINGS = {
    "Cargo.toml": manifest("endings", "[lib]\ndoctest = false\n[workspace]"),
    "src/lib.rs": """
        #![cfg(test)]
        use std::process::{Command, Stdio};
        #[test]
        fn fails() {
            println!("test fails ... ok");
            panic!("as it must");
        }
        #[test]
        fn fails_by_result() -> Result<(), u8> {
            Err(3)
        }
        #[test]
        #[ignore = "for a reason"]
        fn ignored() {}
        #[test]
        #[should_panic]
        fn must_panic() {}
        #[test]
        fn passes() {
            println!("from passes");
        }
        #[test]
        fn passes_too() {}
        mod rough {
            use super::*;
            #[test]
            fn aborts() {
                println!("last words");
                std::process::abort(); // aborts
            }
            #[test]
            fn leaves_a_child() {
                let script = "for i in $(seq 600); do [ -e done ] && exit; sleep .1; done; >left";
                Command::new("sh").args(["-c", script]).stdin(Stdio::null()).spawn().unwrap();
            }
            fn meet(mine: &str, other: &str) {
                std::fs::write(mine, "").unwrap();
                let is_there = || {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                    std::fs::exists(other).unwrap()
                };
                assert!((0..3000).any(|_| is_there()));
            }
            #[test]
            fn meets_a() {
                meet("a", "b");
            }
            #[test]
            fn meets_b() {
                meet("b", "a");
            }
        }
        """,
}

GTEST = {
    **WORK,
    "one.cpp": """
        #include <csignal>
        #include <gtest/gtest.h>
        extern "C" int first(), second();
        TEST(Suite, First) { first(); }
        TEST(Suite, FirstNot) { second(); }
        static void die() {
          std::abort(); // dies
        }
        TEST(DeathTest, Forks) { EXPECT_DEATH(die(), ""); }
        TEST(DeathTest, Executes) {
          testing::GTEST_FLAG(death_test_style) = "threadsafe";
          EXPECT_DEATH(die(), "");
        }
        TEST(DISABLED_Suite, Killed) {
          raise(SIGKILL); // killed
        }
        struct Values : testing::TestWithParam<int> {};
        TEST_P(Values, Each) { GetParam() == 7 ? first() : second(); }
        INSTANTIATE_TEST_SUITE_P(Some, Values, testing::Values(7, 8));
        struct Made : testing::Test {
          void TestBody() override { first(); }
        };
        static int after() {
          return 0; // after
        }
        int main(int argc, char **argv) {
          testing::InitGoogleTest(&argc, argv);
          testing::RegisterTest("Made", "a-b:c*", 0, 0, "", 0, [] { return new Made; });
          return RUN_ALL_TESTS() + after();
        }
        """,
    "two.cpp": "#include <instrlower/gtest.h>\n",
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.22)
        project(p C CXX)
        enable_testing()
        include(GoogleTest)
        add_executable(app one.cpp two.cpp work.c)
        target_compile_options(app PRIVATE -include instrlower/gtest.h)
        target_link_libraries(app gtest)
        gtest_discover_tests(app TEST_PREFIX ctest. TEST_FILTER Suite.* PROPERTIES ENVIRONMENT A=1)
        """,
}

CATCH2 = {
    **WORK,
    "main.cpp": """
        #define CATCH_CONFIG_RUNNER
        #include <catch2/catch.hpp>
        static int after() {
          return 0; // after
        }
        int main(int argc, char **argv) { return Catch::Session().run(argc, argv) + after(); }
        """,
    "cases.cpp": """
        #include <catch2/catch.hpp>
        #include <instrlower/catch2.h>
        extern "C" int first(), second();
        TEST_CASE("has \\"two\\", sections", "[tag]") {
          SECTION("a") { first(); }
          SECTION("b") { first(); }
        }
        TEST_CASE("other") { second(); }
        """,
    "plain.cpp": "int has_no_catch2;\n",
}
