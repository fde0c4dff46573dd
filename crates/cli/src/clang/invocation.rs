//! What one command line asks clang to do.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::shell;

/// Options whose value is the next argument, and could be taken for an input or an option.
const WITH_VALUE: &str = "-o --output -x -MF -MT -MQ -MJ -I -L -l -B -F -D -U -T -e -u -z -include -imacros \
    -include-pch -isystem -idirafter -iquote -iprefix -isysroot --sysroot -resource-dir -target -mllvm \
    -Xclang -Xlinker -Xassembler -Xpreprocessor --config --serialize-diagnostics -rpath";
/// Options with which clang makes no object.
const BEFORE_OBJECT: &str = "-E -M -MM -S -fsyntax-only --precompile -emit-ast --analyze -###";
const SOURCES: &str = "c i cc cp cpp cxx c++ C CC CPP CXX C++ ii cppm ccm cxxm c++m m mm M";
const HEADERS: &str = "h H hh hpp hxx";
/// A response file may name itself.
const MAX_RESPONSE_FILES: usize = 1000;

fn is_among(word: impl AsRef<OsStr>, list: &str) -> bool {
    list.split_whitespace()
        .any(|listed| listed == word.as_ref())
}

#[derive(Default)]
pub struct Invocation {
    /// Each option, with its value if that is a separate argument.
    options: Vec<(OsString, Option<OsString>)>,
    /// The inputs that get counters.
    pub sources: Vec<PathBuf>,
    /// Objects, libraries and assembly files.
    other_inputs: Vec<PathBuf>,
    headers: usize,
}

impl Invocation {
    pub fn new(arguments: &[OsString]) -> Self {
        let mut invocation = Self::default();
        let mut words = expand(arguments).into_iter();
        while let Some(word) = words.next() {
            if word.as_bytes().starts_with(b"-") && word != "-" {
                let value = is_among(&word, WITH_VALUE).then(|| words.next()).flatten();
                invocation.options.push((word, value));
            } else {
                invocation.add_input(word.into());
            }
        }
        invocation
    }

    fn add_input(&mut self, path: PathBuf) {
        let extension = path.extension().unwrap_or_default();
        let language = self
            .value_of("-x")
            .filter(|&it| it != "none")
            .map(OsStr::to_string_lossy);
        let (is_header, is_source) = match language {
            Some(name) => (name.ends_with("header"), !name.starts_with("assembler")),
            None => (is_among(extension, HEADERS), is_among(extension, SOURCES)),
        };
        match (is_header, is_source) {
            (true, _) => self.headers += 1,
            (_, true) => self.sources.push(path),
            _ => self.other_inputs.push(path),
        }
    }

    /// Whether any of these options is given.
    /// Whether the last option that chooses a level of it chooses any.
    pub fn has_debug_information(&self) -> bool {
        const NONE: &str = "-g0 -ggdb0";
        const SOME: &str =
            "-g -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3 -glldb -gfull -gmlt -gline-tables-only";
        let level = |(option, _): &(OsString, _)| {
            let is_some = is_among(option, SOME) || option.as_bytes().starts_with(b"-gdwarf-");
            (is_some || is_among(option, NONE)).then_some(is_some)
        };
        self.options.iter().rev().find_map(level) == Some(true)
    }

    pub fn has(&self, options: &str) -> bool {
        self.options
            .iter()
            .any(|(option, _)| is_among(option, options))
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        (self.options.iter()).any(|(option, _)| option.as_bytes().starts_with(prefix.as_bytes()))
    }

    /// The values of an option, whether they are joined to it or not.
    pub fn values_of(&self, name: &'static str) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.options.iter().filter_map(move |(option, value)| {
            match option.as_bytes().strip_prefix(name.as_bytes())? {
                [] => value.as_deref(),
                joined => Some(OsStr::from_bytes(joined)),
            }
        })
    }

    fn value_of(&self, name: &'static str) -> Option<&OsStr> {
        self.values_of(name).next_back()
    }

    pub fn names_c_library(&self) -> bool {
        self.has("-Wl,-lc") || self.values_of("-l").any(|name| name == "c")
    }

    /// The objects and libraries that a link names, or finds in the directories that it names.
    pub fn linked_files(&self) -> Vec<PathBuf> {
        let find = |name: &OsStr| {
            let files = ["so", "a"]
                .map(|it| Path::new(&shell::joined("lib", name)).with_added_extension(it));
            let mut paths = self
                .values_of("-L")
                .flat_map(|it| files.each_ref().map(|file| Path::new(it).join(file)));
            paths.find(|path| path.is_file())
        };
        let is_code = |path: &&PathBuf| {
            is_among(path.extension().unwrap_or_default(), "o a so")
                || path.to_string_lossy().contains(".so.")
        };
        let named = self.other_inputs.iter().filter(is_code).cloned();
        (named.chain(self.values_of("-l").filter_map(find)))
            .filter(|_| self.links())
            .collect()
    }

    fn has_linker_inputs(&self) -> bool {
        !self.other_inputs.is_empty()
            || ["-l", "-Wl,", "-Xlinker"]
                .iter()
                .any(|it| self.has_prefix(it))
    }

    /// False for `--version` and the like.
    pub fn has_inputs(&self) -> bool {
        self.headers + self.sources.len() + self.other_inputs.len() > 0 || self.links()
    }

    pub fn makes_code(&self) -> bool {
        !self.has(BEFORE_OBJECT)
    }

    pub fn links(&self) -> bool {
        self.makes_code()
            && !self.has("-c")
            && (!self.sources.is_empty() || self.has_linker_inputs())
    }

    /// Whether it links the C library, without which no profile runtime works.
    pub fn links_image(&self) -> bool {
        let is_bare = self.has("-nostdlib -nodefaultlibs -nolibc") && !self.names_c_library();
        self.links() && !is_bare && !self.has("-r -Wl,-r")
    }

    /// The objects or the image that it makes of its sources.
    pub fn outputs(&self) -> Vec<PathBuf> {
        let named = self
            .value_of("-o")
            .or(self.value_of("--output="))
            .or(self.value_of("--output"));
        let object_of = |source: &PathBuf| Some(Path::new(source.file_name()?).with_extension("o"));
        match named {
            _ if !self.makes_code() || (self.sources.is_empty() && !self.links()) => Vec::new(),
            Some(path) => vec![path.into()],
            None if self.links() => vec!["a.out".into()],
            None => self.sources.iter().filter_map(object_of).collect(),
        }
    }

    /// The options that choose another target than the compiler's own.
    pub fn target_flags(&self) -> Vec<&OsStr> {
        let chooses = |option: &OsString| {
            is_among(option, "-m16 -m32 -mx32 -target")
                || option.as_bytes().starts_with(b"--target=")
        };
        (self.options.iter().filter(|(option, _)| chooses(option)))
            .flat_map(|(option, value)| [Some(option.as_os_str()), value.as_deref()])
            .flatten()
            .collect()
    }
}

/// Puts the words of each `@FILE` in its place.
fn expand(arguments: &[OsString]) -> Vec<OsString> {
    let mut left = Vec::from_iter(arguments.iter().rev().cloned());
    let (mut expanded, mut files) = (Vec::new(), 0);
    while let Some(word) = left.pop() {
        let path = word
            .as_bytes()
            .strip_prefix(b"@")
            .filter(|_| files < MAX_RESPONSE_FILES);
        let text = path.and_then(|path| std::fs::read(OsStr::from_bytes(path)).ok());
        let as_line = |byte| if byte == b'\r' { b' ' } else { byte };
        let text = text.map(|text| Vec::from_iter(text.into_iter().map(as_line)));
        match text.and_then(|text| shell::split(OsStr::from_bytes(&text))) {
            Some(words) => {
                files += 1;
                left.extend(words.into_iter().rev());
            }
            None => expanded.push(word),
        }
    }
    expanded
}

/// Whether Autoconf, CMake or Meson uses this absolute path to try the compiler out.
pub fn is_probe(path: &Path) -> bool {
    let directories = "CMakeTmp CMakeScratch CompilerIdC CompilerIdCXX meson-private conftest.dir";
    path.file_stem().is_some_and(|stem| stem == "conftest")
        || path.iter().any(|part| is_among(part, directories))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::new(&shell::split(line.as_ref()).unwrap())
    }

    #[test]
    fn only_a_link_with_the_c_library_makes_an_image() {
        for line in [
            "a.c",
            "a.o -MD -o a",
            "-xc - -Xlinker -E",
            "-shared -nostdlib a.o -lc",
            "-nodefaultlibs a.o -Wl,-lc",
            "-nodefaultlibs a.o -l c",
            "-shared -Wl,--whole-archive,liba.a",
        ] {
            assert!(parse(line).links_image(), "{line}");
        }
        for line in [
            "-v",
            "--version -I include",
            "-c a.c",
            "-MM a.c",
            "a.h -o a.pch",
            "-x c++-header a.cc -o a.pch",
            "-r a.o b.o",
            "-nostdlib start.S",
        ] {
            assert!(!parse(line).links_image(), "{line}");
        }
    }

    #[test]
    fn outputs_are_named_as_clang_names_them() {
        for (line, outputs) in [
            ("a.c", "a.out"),
            ("-c src/a.c b.x.cpp g.S", "a.o b.x.o"),
            ("-c a.c -MT x.o -oy.o", "y.o"),
            ("a.o -o first -o last -Xlinker -o", "last"),
            ("a.o --output=long", "long"),
            ("-E a.c -o a.i", ""),
            ("-c g.S -o g.o", ""),
        ] {
            let expected = Vec::from_iter(outputs.split_whitespace().map(PathBuf::from));
            assert_eq!(parse(line).outputs(), expected, "{line}");
        }
    }

    #[test]
    fn response_files_are_read_and_may_name_themselves() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let word = format!("@{}", file.path().display());
        std::fs::write(
            &file,
            format!("-c\r\n\"a b.c\" -target i686-linux-gnu\r\n{word}"),
        )
        .unwrap();
        let invocation = Invocation::new(&[word.into()]);
        assert!(!invocation.links());
        assert_eq!(invocation.sources[0], Path::new("a b.c"));
        assert_eq!(
            invocation.target_flags()[..2],
            ["-target", "i686-linux-gnu"]
        );
    }
}
