//! Profile kinds: their version-word bits, their text keywords, and which may merge.

use instrlower_format::version_word;

use crate::ReadError;
use crate::error::CORRELATED_UNSUPPORTED;

bitflags::bitflags! {
    /// What a profile's counters mean. Each flag is its bit in the version word.
    ///
    /// Front-end instrumentation has no bit: see [`ProfileKind::is_frontend_instrumentation`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ProfileKind: u64 {
        /// Every loop entry has a counter.
        const LOOP_ENTRIES_INSTRUMENTATION = version_word::LOOP_ENTRIES_INSTRUMENTATION;
        /// Counters were placed on LLVM IR, not by the front end.
        const IR_INSTRUMENTATION = version_word::IR_INSTRUMENTATION;
        /// Some functions were counted after inlining.
        const CONTEXT_SENSITIVE = version_word::CONTEXT_SENSITIVE;
        /// Each function's first counter is that of its entry.
        const FUNCTION_ENTRY_INSTRUMENTATION = version_word::FUNCTION_ENTRY_INSTRUMENTATION;
        /// A run recorded only whether each block ran.
        const SINGLE_BYTE_COVERAGE = version_word::SINGLE_BYTE_COVERAGE;
        /// Only function entries were recorded.
        const FUNCTION_ENTRY_ONLY = version_word::FUNCTION_ENTRY_ONLY;
        /// There is a MemProf heap profile, beside any counters.
        const MEMPROF = version_word::MEMPROF;
        /// The order in which functions first ran was recorded.
        const TEMPORAL_PROFILE = version_word::TEMPORAL_PROFILE;
    }
}

/// A line of a text profile's header.
pub(crate) struct Keyword {
    pub flags: ProfileKind,
    pub word: &'static str,
    pub comment: Option<&'static str>,
}

/// In the order in which they are written.
const KEYWORDS: [Keyword; 6] = [
    Keyword {
        flags: ProfileKind::IR_INSTRUMENTATION.union(ProfileKind::CONTEXT_SENSITIVE),
        word: "csir",
        comment: Some("CSIR level Instrumentation Flag"),
    },
    Keyword {
        flags: ProfileKind::IR_INSTRUMENTATION,
        word: "ir",
        comment: Some("IR level Instrumentation Flag"),
    },
    Keyword {
        flags: ProfileKind::FUNCTION_ENTRY_INSTRUMENTATION,
        word: "entry_first",
        comment: Some("Always instrument the function entry block"),
    },
    Keyword {
        flags: ProfileKind::LOOP_ENTRIES_INSTRUMENTATION,
        word: "instrument_loop_entries",
        comment: Some("Always instrument the loop entry blocks"),
    },
    Keyword {
        flags: ProfileKind::SINGLE_BYTE_COVERAGE,
        word: "single_byte_coverage",
        comment: Some("Instrument block coverage"),
    },
    Keyword {
        flags: ProfileKind::TEMPORAL_PROFILE,
        word: "temporal_prof_traces",
        comment: None,
    },
];

/// Two sorts of profile that do not belong together.
pub(crate) struct Conflict {
    pub sides: [Side; 2],
    /// Whether the sum is meaningless, rather than merely suspect.
    pub refused: bool,
}

/// The profiles that have, or lack, a flag.
pub(crate) struct Side {
    flag: ProfileKind,
    present: bool,
    pub description: &'static str,
}

impl Side {
    pub fn includes(&self, kind: ProfileKind) -> bool {
        kind.contains(self.flag) == self.present
    }
}

const fn side(flag: ProfileKind, present: bool, description: &'static str) -> Side {
    Side {
        flag,
        present,
        description,
    }
}

const fn with_and_without(
    flag: ProfileKind,
    with: &'static str,
    without: &'static str,
) -> [Side; 2] {
    [side(flag, true, with), side(flag, false, without)]
}

const ENTRY_ONLY: Side = side(
    ProfileKind::FUNCTION_ENTRY_ONLY,
    true,
    "entry-only coverage",
);
const ENTRY_FIRST: Side = side(
    ProfileKind::FUNCTION_ENTRY_INSTRUMENTATION,
    true,
    "entry-first counters",
);
const LOOP_ENTRIES: Side = side(
    ProfileKind::LOOP_ENTRIES_INSTRUMENTATION,
    true,
    "loop-entry counters",
);

/// Every pair of kinds that is not listed here merges quietly.
pub(crate) const CONFLICTS: [Conflict; 7] = [
    Conflict {
        sides: with_and_without(
            ProfileKind::IR_INSTRUMENTATION,
            "IR instrumentation",
            "front-end instrumentation",
        ),
        refused: true,
    },
    Conflict {
        sides: [ENTRY_ONLY, ENTRY_FIRST],
        refused: true,
    },
    Conflict {
        sides: [ENTRY_ONLY, LOOP_ENTRIES],
        refused: true,
    },
    Conflict {
        sides: with_and_without(
            ProfileKind::SINGLE_BYTE_COVERAGE,
            "single-byte coverage",
            "execution counts",
        ),
        refused: true,
    },
    Conflict {
        sides: with_and_without(ENTRY_ONLY.flag, ENTRY_ONLY.description, "block coverage"),
        refused: false,
    },
    Conflict {
        sides: with_and_without(ENTRY_FIRST.flag, ENTRY_FIRST.description, "not entry-first"),
        refused: false,
    },
    Conflict {
        sides: with_and_without(
            LOOP_ENTRIES.flag,
            LOOP_ENTRIES.description,
            "no loop-entry counters",
        ),
        refused: false,
    },
];

impl ProfileKind {
    /// Whether the compiler's front end placed the counters, as it does for source coverage.
    pub fn is_frontend_instrumentation(self) -> bool {
        !self.contains(Self::IR_INSTRUMENTATION)
    }

    /// The flags in the upper half of a version word.
    pub(crate) fn from_version_word(word: u64) -> Result<Self, ReadError> {
        let flags = version_word::flags(word);
        Self::from_bits(flags).ok_or_else(|| {
            ReadError::Unsupported(if flags & version_word::DEBUG_INFO_CORRELATION != 0 {
                CORRELATED_UNSUPPORTED.into()
            } else {
                let bit = (flags & !Self::all().bits()).trailing_zeros();
                format!("unknown flag (bit {bit}) in the version word {word:#018x}")
            })
        })
    }

    /// This kind after a text header line, or `None` if the keyword is unknown.
    pub(crate) fn with_keyword(self, word: &[u8]) -> Option<Self> {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        if is("fe") {
            Some(self)
        } else if is("not_entry_first") {
            Some(self - Self::FUNCTION_ENTRY_INSTRUMENTATION)
        } else {
            let keyword = KEYWORDS.iter().find(|keyword| is(keyword.word))?;
            Some(self | keyword.flags)
        }
    }

    /// The header lines that spell this kind. `FUNCTION_ENTRY_ONLY` and `MEMPROF` have none.
    pub(crate) fn keywords(mut self) -> impl Iterator<Item = &'static Keyword> {
        KEYWORDS.iter().filter(move |keyword| {
            let applies = self.contains(keyword.flags);
            if applies {
                self -= keyword.flags;
            }
            applies
        })
    }
}
