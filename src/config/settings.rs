//! The host's settings, read from its `cl::opt`s and from the module.
//!
//! docs/options.md lists every one that is read here.

use instrlower_format::{symbol, version_word};

use super::arch::Architecture;
use super::error::{Error, Result};
use super::options::Options;
use super::release;
use super::strategy::{Atomicity, Bias};
use crate::llvm::cl_opt::{self, ClOpt};
use crate::llvm::{self, Module, Platform, Variable};

const REFUSED_SWITCHES: [ClOpt<bool>; 3] = [
    cl_opt::SAMPLED_INSTRUMENTATION,
    cl_opt::ENABLE_SAMPLED_INSTRUMENTATION,
    cl_opt::DEBUG_INFO_CORRELATE,
];

/// These steer choices that only the built-in's loop promotion makes.
const SETTINGS_WITHOUT_EFFECT: [&str; 4] = [
    "max-counter-promotions",
    "speculative-counter-promotion-max-exiting",
    "speculative-counter-promotion-to-loop",
    "skip-ret-exit-block",
];

/// The host's say in the strategy.
#[derive(Clone, Copy, Debug, Default)]
pub struct CountingSettings {
    pub atomicity: Atomicity,
    pub forbids_bias: bool,
    /// Whether `%c` maps the file over the counters themselves, as on Mach-O, and so needs no bias.
    pub maps_in_place: bool,
    pub is_continuous: bool,
    /// IR PGO, as opposed to the front end's counters.
    pub is_ir_profile: bool,
}

impl CountingSettings {
    /// `built_in_is_atomic` tells whether the host gave its own lowering that argument.
    pub fn read(module: &Module, built_in_is_atomic: bool) -> Self {
        Self {
            atomicity: Atomicity {
                all: built_in_is_atomic || cl_opt::INSTRPROF_ATOMIC_COUNTER_UPDATE_ALL.is_on(),
                first_counters: cl_opt::ATOMIC_FIRST_COUNTER.is_on(),
                promoted_sums: cl_opt::ATOMIC_COUNTER_UPDATE_PROMOTED.is_on(),
            },
            forbids_bias: cl_opt::RUNTIME_COUNTER_RELOCATION.is_turned_off(),
            maps_in_place: module.platform().mach_o,
            is_continuous: is_continuous(module),
            is_ir_profile: is_ir_profile(module),
        }
    }
}

/// The host's say in what the lowering emits.
#[derive(Clone, Copy)]
pub struct LoweringSettings {
    pub platform: Platform,
    pub conditional_cover: bool,
    pub compress_names: bool,
    /// Whether differing copies of an inline function get counters of their own.
    pub split_counters_by_hash: bool,
    /// Whether code may pass data records to the runtime, as value profiling does.
    pub code_refers_to_records: bool,
    /// How many value nodes to allocate for each site, unless the runtime is to allocate them.
    pub value_nodes_per_site: Option<f64>,
    pub profile_vtables: bool,
}

impl LoweringSettings {
    pub fn read(module: &Module) -> Self {
        let is_ir_profile = is_ir_profile(module);
        Self {
            platform: module.platform(),
            conditional_cover: cl_opt::CONDITIONAL_COUNTER_UPDATE.is_on(),
            compress_names: cl_opt::ENABLE_NAME_COMPRESSION.is_on() && llvm::has_zlib(),
            split_counters_by_hash: is_ir_profile && cl_opt::HASH_BASED_COUNTER_SPLIT.is_on(),
            code_refers_to_records: is_ir_profile || module.flag("EnableValueProfiling") != 0,
            value_nodes_per_site: (cl_opt::VP_COUNTERS_PER_SITE.value())
                .filter(|_| cl_opt::VP_STATIC_ALLOC.is_on()),
            profile_vtables: cl_opt::ENABLE_VTABLE_VALUE_PROFILING.is_on(),
        }
    }
}

/// The host's say in loop promotion.
#[derive(Clone, Copy)]
pub struct PromotionSettings {
    pub enabled: bool,
    pub whole_nests: bool,
    pub most_counters: Option<usize>,
}

impl PromotionSettings {
    pub fn read() -> Self {
        let most_counters = cl_opt::MAX_COUNTER_PROMOTIONS_PER_LOOP.given();
        Self {
            enabled: !cl_opt::DO_COUNTER_PROMOTION.is_turned_off(),
            whole_nests: !cl_opt::ITERATIVE_COUNTER_PROMOTION.is_turned_off(),
            most_counters: most_counters.map(|most| most as usize),
        }
    }
}

pub fn refuse_unsupported(module: &Module, options: Options) -> Result<()> {
    if let Some(switch) = REFUSED_SWITCHES.into_iter().find(ClOpt::is_on) {
        return Err(Error::UnsupportedSetting(switch.name()));
    }
    if (cl_opt::PROFILE_CORRELATE.value()).is_some_and(|kind| kind != 0) {
        return Err(Error::UnsupportedSetting(cl_opt::PROFILE_CORRELATE.name()));
    }
    let platform = module.platform();
    if platform.gpu {
        return Err(Error::GpuTarget(module.triple()));
    }
    let has_threads_runtime =
        platform.linux && platform.glibc && Architecture::of(&platform).has_threads_runtime;
    if options.threads && !has_threads_runtime {
        return Err(Error::ThreadsTarget(module.triple()));
    }
    Ok(())
}

pub fn warn_of_settings_without_effect(module: &Module) {
    for name in SETTINGS_WITHOUT_EFFECT {
        if cl_opt::is_given(name) {
            module.report_warning(&format!(
                "the setting -{name} has no effect: it tunes LLVM's own loop promotion"
            ));
        }
    }
}

/// Only on ELF can we make up for a runtime that sets no bias for bitmaps.
pub fn warn_of_bitmaps_lost(module: &Module, bias: Bias) {
    let are_mapped = release::RUNTIME_SETS_BITMAP_BIAS || module.platform().elf;
    if bias == Bias::PerProcess && !are_mapped {
        module.report_warning(
            "MC/DC results will be lost if the profile's path has %c: \
             on this target, that needs LLVM 20 or later",
        );
    }
}

/// IR instrumentation announces itself in the version word that it leaves for the runtime.
fn is_ir_profile(module: &Module) -> bool {
    match module.variable(symbol!(version_word)) {
        Some(word) if !word.is_local() => {
            let has_flag = |word| word & version_word::IR_INSTRUMENTATION != 0;
            // Under LTO, only one unit keeps the definition.
            word.is_declaration() || word.integer().is_some_and(has_flag)
        }
        _ => false,
    }
}

/// `-fprofile-continuous` reaches us as a `%c` in the profile's path.
fn is_continuous(module: &Module) -> bool {
    let path = module
        .variable(symbol!(file_name))
        .and_then(Variable::string);
    path.is_some_and(|path| path.windows(2).any(|pair| pair == b"%c"))
}
