//! How a module counts. The host's plan chooses it once, and every stage reads it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strategy {
    pub bias: Bias,
    pub updates: Updates,
    pub atomicity: Atomicity,
    /// Option `precise`: a count is stored before any branch or call that follows it.
    pub is_precise: bool,
}

/// What is added to a counter's address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bias {
    /// Counters are addressed directly.
    None,
    /// LLVM's runtime sets it at start-up if it maps the profile, and leaves it 0 otherwise.
    PerProcess,
    /// Our runtime sets it when a thread first counts.
    PerThread,
}

/// What an increment becomes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Updates {
    /// A load and a store, at once.
    Direct,
    /// The same, but volatile. Otherwise the optimiser may keep a loop's count in a register, or
    /// part the load from the store so that a signal handler's count is lost between them.
    Volatile,
    /// A marker, which is tuned and then becomes a load and a store.
    Markers,
    /// A marker, which is tuned and then gives way to the group counters of option `share`.
    SharedMarkers,
}

impl Updates {
    pub fn are_markers(self) -> bool {
        matches!(self, Self::Markers | Self::SharedMarkers)
    }
}

/// Which updates are atomic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Atomicity {
    pub all: bool,
    /// Those of each function's first counter.
    pub first_counters: bool,
    /// Those that add a promoted loop's sums.
    pub promoted_sums: bool,
}

impl Strategy {
    /// The strategy for a function that cannot load a bias, and so counts in the program's image.
    pub fn without_bias(self) -> Self {
        Self {
            bias: Bias::None,
            updates: match self.updates {
                Updates::Volatile => Updates::Volatile,
                _ => Updates::Direct,
            },
            // Threads that expect counters of their own all share the image's.
            atomicity: Atomicity {
                all: self.atomicity.all || self.bias == Bias::PerThread,
                ..self.atomicity
            },
            ..self
        }
    }
}
