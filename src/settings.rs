//! What to emit, settled from our options, the host's settings and the module.
//!
//! docs/options.md lists every host setting that is read here.

use inkwell::values::BasicValueEnum;

use crate::arch::Architecture;
use crate::bias::Bias;
use crate::error::{Error, Result};
use crate::llvm::{self, GlobalExt, Module, Platform, Setting};
use crate::options::{Options, Timing};
use crate::release;

/// Holds the profile's path when the compiler was given one.
pub const FILE_NAME_VARIABLE: &str = "__llvm_profile_filename";

const REFUSED_SWITCHES: [&str; 3] = [
    "sampled-instrumentation",
    "enable-sampled-instrumentation",
    "debug-info-correlate",
];

/// These steer choices that only the built-in's loop promotion makes.
const SETTINGS_WITHOUT_EFFECT: [&str; 4] = [
    "max-counter-promotions",
    "speculative-counter-promotion-max-exiting",
    "speculative-counter-promotion-to-loop",
    "skip-ret-exit-block",
];

#[derive(Clone, Copy)]
pub struct Settings {
    pub platform: Platform,
    pub bias: Bias,
    pub timing: Timing,
    /// Whether the optimiser must leave each update where it is, and whole. Otherwise it may keep a
    /// loop's count in a register, or split an update so that a signal handler can come between.
    pub pins_updates: bool,
    pub share: bool,
    pub atomic: bool,
    pub atomic_first_counter: bool,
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

impl Settings {
    /// `host_is_atomic` tells whether the host gave its own lowering that argument.
    pub fn new(module: &Module, options: Options, host_is_atomic: bool) -> Result<Self> {
        let platform = module.platform();
        refuse_unsupported(module, &platform)?;
        let is_ir_profile = is_ir_profile(module);
        let is_continuous = is_continuous(module);
        if options.share && options.timing == Some(Timing::Eager) {
            return Err(Error::ShareMustSurviveKill("'eager'"));
        }
        if options.share && is_continuous {
            return Err(Error::ShareMustSurviveKill("-fprofile-continuous"));
        }
        let default_timing = if is_continuous && !is_ir_profile {
            Timing::Eager
        } else {
            Timing::Promote
        };
        // A thread's counters are its own.
        let contended = !options.threads;
        Ok(Self {
            platform,
            bias: choose_bias(module, &platform, options)?,
            timing: options.timing.unwrap_or(default_timing),
            pins_updates: false,
            share: options.share,
            atomic: contended
                && (options.atomic
                    || host_is_atomic
                    || is_on("instrprof-atomic-counter-update-all")),
            atomic_first_counter: contended && is_on("atomic-first-counter"),
            conditional_cover: is_on("conditional-counter-update"),
            compress_names: is_on("enable-name-compression") && llvm::has_zlib(),
            split_counters_by_hash: is_ir_profile && is_on("hash-based-counter-split"),
            code_refers_to_records: is_ir_profile || module.flag("EnableValueProfiling") != 0,
            value_nodes_per_site: Setting::find("vp-counters-per-site")
                .map(|setting| setting.as_double())
                .filter(|_| is_on("vp-static-alloc")),
            profile_vtables: is_on("enable-vtable-value-profiling"),
        })
    }
}

/// The host's say in loop promotion.
#[derive(Clone, Copy)]
pub struct PromotionSettings {
    pub enabled: bool,
    pub whole_nests: bool,
    pub atomic: bool,
    pub most_counters: Option<usize>,
}

impl PromotionSettings {
    pub fn new() -> Self {
        let unless_off = |name| Setting::given(name).is_none_or(|setting| setting.as_bool());
        Self {
            enabled: unless_off("do-counter-promotion"),
            whole_nests: unless_off("iterative-counter-promotion"),
            atomic: is_on("atomic-counter-update-promoted"),
            most_counters: Setting::given("max-counter-promotions-per-loop")
                .map(|setting| setting.as_unsigned() as usize),
        }
    }
}

pub fn warn_of_settings_without_effect(module: &Module) {
    for name in SETTINGS_WITHOUT_EFFECT {
        if Setting::given(name).is_some() {
            module.report_warning(&format!(
                "the setting -{name} has no effect: it tunes LLVM's own loop promotion"
            ));
        }
    }
}

/// Only on ELF can we make up for a runtime that sets no bias for bitmaps.
pub fn warn_of_bitmaps_lost(module: &Module, settings: &Settings) {
    let are_mapped = release::RUNTIME_SETS_BITMAP_BIAS || settings.platform.elf;
    if settings.bias == Bias::PerProcess && !are_mapped {
        module.report_warning(
            "MC/DC results will be lost if the profile's path has %c: \
             on this target, that needs LLVM 20 or later",
        );
    }
}

/// A switch that this release lacks is off.
fn is_on(name: &str) -> bool {
    Setting::find(name).is_some_and(|setting| setting.as_bool())
}

fn triple(module: &Module) -> String {
    module.get_triple().as_str().to_string_lossy().into_owned()
}

fn refuse_unsupported(module: &Module, platform: &Platform) -> Result<()> {
    if let Some(name) = REFUSED_SWITCHES.into_iter().find(|name| is_on(name)) {
        return Err(Error::UnsupportedSetting(name));
    }
    if Setting::find("profile-correlate").is_some_and(|setting| setting.as_unsigned() != 0) {
        return Err(Error::UnsupportedSetting("profile-correlate"));
    }
    if platform.gpu {
        return Err(Error::GpuTarget(triple(module)));
    }
    Ok(())
}

fn choose_bias(module: &Module, platform: &Platform, options: Options) -> Result<Bias> {
    let forbidden = Setting::given("runtime-counter-relocation").is_some_and(|s| !s.as_bool());
    let has_threads_runtime =
        platform.linux && platform.glibc && Architecture::of(platform).has_threads_runtime;
    match options.threads {
        true if !has_threads_runtime => Err(Error::ThreadsTarget(triple(module))),
        true if forbidden => Err(Error::ThreadsWithoutBias),
        true => Ok(Bias::PerThread),
        // The runtime for Mach-O maps the file over the counters themselves.
        false if forbidden || platform.mach_o => Ok(Bias::None),
        false => Ok(Bias::PerProcess),
    }
}

/// IR instrumentation announces itself in the version word that it leaves for the runtime.
fn is_ir_profile(module: &Module) -> bool {
    const IR_INSTRUMENTATION: u64 = 1 << 56;
    let version = module.get_global("__llvm_profile_raw_version");
    version
        .filter(|version| !version.is_local())
        .is_some_and(|version| match version.get_initializer() {
            Some(BasicValueEnum::IntValue(word)) => word
                .get_zero_extended_constant()
                .is_some_and(|word| word & IR_INSTRUMENTATION != 0),
            Some(_) => false,
            // Under LTO, only one unit keeps the definition.
            None => true,
        })
}

/// `-fprofile-continuous` reaches us as a `%c` in the profile's path.
fn is_continuous(module: &Module) -> bool {
    let path = module
        .get_global(FILE_NAME_VARIABLE)
        .and_then(GlobalExt::string);
    path.is_some_and(|path| path.windows(2).any(|pair| pair == b"%c"))
}
