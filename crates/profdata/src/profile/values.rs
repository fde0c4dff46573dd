//! The plain values that a profile is made of.

use md5::{Digest, Md5};

/// The first eight bytes of a name's MD5, little-endian. Profiles refer to functions by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameHash(pub u64);

impl NameHash {
    /// The hash of a function's or vtable's name.
    pub fn of(name: &[u8]) -> Self {
        let digest: [u8; 16] = Md5::digest(name).into();
        Self(u128::from_le_bytes(digest) as u64)
    }
}

/// The compiler's digest of a function's control flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionHash(pub u64);

impl FunctionHash {
    /// Whether, in an IR profile, this marks counts taken after inlining.
    pub fn is_context_sensitive(self) -> bool {
        self.0 & (1 << 60) != 0
    }
}

/// What a value site observes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// The callee of an indirect call, as a [`NameHash`]; 0 if it was not instrumented.
    CallTarget = 0,
    /// The size passed to `memcpy` and its like.
    MemoryOperationSize = 1,
    /// The vtable behind a virtual call, as a [`NameHash`]; 0 if it was not instrumented.
    VTable = 2,
}

impl ValueKind {
    pub(crate) const ALL: [Self; 3] = [Self::CallTarget, Self::MemoryOperationSize, Self::VTable];

    pub(crate) fn from_number(number: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|&kind| kind as u64 == number)
    }
}

/// How often a site saw one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueCount {
    /// Its meaning depends on the site's [`ValueKind`].
    pub value: u64,
    /// Times seen.
    pub count: u64,
}

/// The values that one value site saw.
pub(crate) type Site = Vec<ValueCount>;

/// Stands in for a function's counts, and says only how hot it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PseudoCount {
    /// A first counter of 2^64 - 2.
    Warm,
    /// A first counter of 2^64 - 1.
    Hot,
}

impl PseudoCount {
    /// The largest count that is not a pseudo-count.
    pub(crate) const MAX_REAL_COUNT: u64 = u64::MAX - 2;

    pub(crate) fn of(first_counter: u64) -> Option<Self> {
        match u64::MAX - first_counter {
            0 => Some(Self::Hot),
            1 => Some(Self::Warm),
            _ => None,
        }
    }
}

/// Functions in the order in which one run first entered them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The importance of this run.
    pub weight: u64,
    /// Earliest first.
    pub functions: Vec<NameHash>,
}

/// The format that a profile was read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// As a program writes it, in the given version.
    Raw(u32),
    /// As compilers and `llvm-cov` read it, in the given version.
    Indexed(u32),
    /// As people write it.
    #[default]
    Text,
}
