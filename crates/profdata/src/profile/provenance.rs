//! What a merge knows of the compilers that made its inputs, for `versioning` to use.

/// Each name is that of the first such input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
    /// The newest of the indexed versions that the inputs' formats imply.
    pub implied_version: u32,
    /// Some front-end hash has over 60 bits, which rules out clang 22.
    pub any_wide_hash: bool,
    /// An input whose format allows clang 22 has a hash that looks like an MD5.
    pub any_digest: bool,
    /// Front-end data that was almost certainly hashed by clang before 22.
    pub wide_hashes: Option<String>,
    /// The same, by clang 22.
    pub narrow_hashes: Option<String>,
    /// The same, by clang before 12.
    pub obsolete_hashes: Option<String>,
    /// MC/DC bitmaps of LLVM 18.
    pub llvm18_bitmaps: Option<String>,
    /// MC/DC bitmaps of later releases.
    pub current_bitmaps: Option<String>,
}

impl Provenance {
    /// Adds what another merge knew, as if its inputs came next.
    pub fn extend(&mut self, later: &Self) {
        // Taken apart, so that a new field cannot be forgotten.
        let Self {
            implied_version,
            any_wide_hash,
            any_digest,
            wide_hashes,
            narrow_hashes,
            obsolete_hashes,
            llvm18_bitmaps,
            current_bitmaps,
        } = later;
        self.implied_version = self.implied_version.max(*implied_version);
        self.any_wide_hash |= any_wide_hash;
        self.any_digest |= any_digest;
        for (ours, theirs) in [
            (&mut self.wide_hashes, wide_hashes),
            (&mut self.narrow_hashes, narrow_hashes),
            (&mut self.obsolete_hashes, obsolete_hashes),
            (&mut self.llvm18_bitmaps, llvm18_bitmaps),
            (&mut self.current_bitmaps, current_bitmaps),
        ] {
            if ours.is_none() {
                ours.clone_from(theirs);
            }
        }
    }
}

/// What a program's front-end hashes tell of its compiler.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HashStyle {
    /// Some have over 60 bits, and none of those is a Rust function's.
    WideClang,
    /// A Rust function's has. rustc writes such hashes under every version, and never checks them.
    WideRust,
    /// All fit in 60 bits.
    Narrow {
        /// How many distinct ones look like an MD5, counted only as far as is convincing.
        digests: usize,
    },
}
