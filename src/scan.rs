//! Reads and checks every `llvm.instrprof.*` call. Changes nothing, so a refusal harms nothing.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::error::{Error, Fault, Result};
use crate::llvm::{
    Function, FunctionExt, Global, GlobalExt, Instruction, InstructionExt, Int, Module, Pointer,
    ValueExt,
};
use crate::release;

const PREFIX: &str = "llvm.instrprof.";

/// Lists the names of functions that coverage maps but the compiler never emitted.
pub const COVERAGE_NAMES: &str = "__llvm_coverage_names";

/// For one function. Real ones have thousands; a claim of billions would only exhaust memory.
const MOST_COUNTERS: u64 = 1 << 24;
/// The data record has 16 bits for each kind's number of sites.
const MOST_VALUE_SITES: u64 = u16::MAX as u64;

/// A position in [`Scan::profiles`].
#[derive(Clone, Copy)]
pub struct ProfileIndex(pub usize);

/// A position among one profile's counters.
#[derive(Clone, Copy, PartialEq)]
pub struct CounterIndex(pub u32);

#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    /// A 64-bit count.
    Word,
    /// A byte that is cleared when its region runs.
    Byte,
}

/// A name variable, and the name that it holds.
pub struct Name {
    pub variable: Global,
    pub text: Vec<u8>,
}

/// What the profile will hold for one source function.
pub struct Profile {
    pub name: Name,
    /// The function that these counters belong to. Inlining may have copied them to others.
    pub owner: Function,
    pub hash: u64,
    pub counters: u32,
    pub width: Option<Width>,
    pub has_timestamp: bool,
    pub bitmap_bytes: Option<u32>,
    pub value_sites: [u16; release::VALUE_KINDS],
}

#[derive(Clone, Copy)]
pub enum Action {
    Add {
        index: CounterIndex,
        step: Int,
    },
    Cover {
        index: CounterIndex,
    },
    Timestamp {
        index: CounterIndex,
    },
    DeclareBitmap,
    /// Sets the bit whose number is `first_bit` plus the 32-bit value at `test_vector`.
    SetBit {
        first_bit: u32,
        test_vector: Pointer,
    },
    ProfileValue {
        value: Int,
        kind: usize,
        site: u32,
    },
}

pub struct Site {
    pub call: Instruction,
    pub profile: ProfileIndex,
    pub action: Action,
}

pub struct Scan {
    pub profiles: Vec<Profile>,
    /// In the module's order.
    pub sites: Vec<Site>,
    pub never_emitted: Vec<Name>,
}

/// The declarations of all `llvm.instrprof.*` intrinsics, with each name's last part.
pub fn intrinsics(module: &Module) -> Vec<(Function, String)> {
    let suffix = |function: Function| {
        let name = function.get_name().to_str().ok()?;
        Some((function, name.strip_prefix(PREFIX)?.to_owned()))
    };
    module.get_functions().filter_map(suffix).collect()
}

pub fn has_work(module: &Module) -> bool {
    let is_called = |(intrinsic, _): &(Function, String)| intrinsic.is_used();
    module.get_global(COVERAGE_NAMES).is_some() || intrinsics(module).iter().any(is_called)
}

pub fn scan(module: &Module) -> Result<Scan> {
    let intrinsics: HashMap<_, _> = intrinsics(module).into_iter().collect();
    let mut scanner = Scanner {
        module,
        profiles: IndexMap::new(),
        owned: HashSet::new(),
    };
    let mut sites = Vec::new();
    for function in module.get_functions() {
        let mut is_first_counter = true;
        for call in function.instructions() {
            let Some(intrinsic) = call.callee().and_then(|callee| intrinsics.get(&callee)) else {
                continue;
            };
            let site = scanner.read(call, intrinsic)?;
            if matches!(site.action, Action::Add { .. } | Action::Cover { .. }) {
                if is_first_counter {
                    scanner.claim(site.profile, function);
                }
                is_first_counter = false;
            }
            sites.push(site);
        }
    }
    let profiles: Vec<_> = scanner.profiles.into_values().collect();
    for site in &sites {
        check_against_profile(site.action, &profiles[site.profile.0])
            .map_err(|fault| malformed(site.call, fault))?;
    }
    Ok(Scan {
        profiles,
        sites,
        never_emitted: never_emitted(module).map_err(Error::MalformedCoverageNames)?,
    })
}

type Checked<T> = std::result::Result<T, Fault>;

struct Scanner<'module> {
    module: &'module Module,
    profiles: IndexMap<Global, Profile>,
    /// The profiles whose owner is certain.
    owned: HashSet<usize>,
}

impl Scanner<'_> {
    fn read(&mut self, call: Instruction, intrinsic: &str) -> Result<Site> {
        let one = self.module.i64(1);
        let read_action: &dyn Fn(&mut Profile) -> Checked<Action> = match intrinsic {
            "increment" => &|profile| {
                let index = counter(call, profile, Some(Width::Word))?;
                Ok(Action::Add { index, step: one })
            },
            "increment.step" => &|profile| {
                let index = counter(call, profile, Some(Width::Word))?;
                let step = word(call, 4, "step")?;
                Ok(Action::Add { index, step })
            },
            "cover" => &|profile| {
                let index = counter(call, profile, Some(Width::Byte))?;
                Ok(Action::Cover { index })
            },
            "timestamp" => &|profile| {
                profile.has_timestamp = true;
                let index = counter(call, profile, None)?;
                Ok(Action::Timestamp { index })
            },
            "value.profile" => &|profile| value_site(call, profile),
            "mcdc.parameters" if release::SUPPORTS_MCDC => &|profile| bitmap(call, profile),
            "mcdc.tvbitmap.update" if release::SUPPORTS_MCDC => &|_| {
                Ok(Action::SetBit {
                    first_bit: constant(call, 2, "bitmap index")? as u32,
                    test_vector: call.pointer_operand(3).ok_or(Fault::WrongType("address"))?,
                })
            },
            _ => {
                return Err(Error::UnsupportedIntrinsic {
                    intrinsic: format!("{PREFIX}{intrinsic}"),
                    function: call.function().display_name(),
                });
            }
        };
        let site = self.profile_of(call).and_then(|profile| {
            let action = read_action(&mut self.profiles[profile.0])?;
            Ok(Site {
                call,
                profile,
                action,
            })
        });
        site.map_err(|fault| malformed(call, fault))
    }

    fn profile_of(&mut self, call: Instruction) -> Checked<ProfileIndex> {
        let variable = name_variable(self.module, call.pointer_operand(0))?;
        let hash = word(call, 1, "hash")?.get_zero_extended_constant();
        let hash = hash.ok_or(Fault::NotConstant("hash"))?;
        let entry = self.profiles.entry(variable);
        let index = ProfileIndex(entry.index());
        if let indexmap::map::Entry::Vacant(entry) = entry {
            entry.insert(Profile {
                name: name(variable)?,
                owner: call.function(),
                hash,
                counters: 0,
                width: None,
                has_timestamp: false,
                bitmap_bytes: None,
                value_sites: [0; _],
            });
        }
        Ok(index)
    }

    /// A function's first counter is its own, while later ones may have been inlined.
    fn claim(&mut self, profile: ProfileIndex, function: Function) {
        if self.owned.insert(profile.0) {
            self.profiles[profile.0].owner = function;
        }
    }
}

fn malformed(call: Instruction, fault: Fault) -> Error {
    Error::MalformedIntrinsic {
        intrinsic: call.callee().expect("a direct call").display_name(),
        function: call.function().display_name(),
        fault,
    }
}

fn name_variable(module: &Module, pointer: Option<Pointer>) -> Checked<Global> {
    match pointer.and_then(|pointer| module.variable_at(pointer)) {
        Some((variable, 0)) => Ok(variable),
        _ => Err(Fault::NameNotGlobal),
    }
}

fn name(variable: Global) -> Checked<Name> {
    let mut text = variable.string().ok_or(Fault::NameNotString)?;
    // A C string's terminator is no part of the name.
    text.pop_if(|last| *last == 0);
    Ok(Name { variable, text })
}

fn never_emitted(module: &Module) -> Checked<Vec<Name>> {
    let pointers = module.get_global(COVERAGE_NAMES).map(GlobalExt::pointers);
    let read = |pointer| name(name_variable(module, Some(pointer))?);
    pointers.into_iter().flatten().map(read).collect()
}

fn integer(call: Instruction, operand: u32, bits: u32, what: &'static str) -> Checked<Int> {
    call.int_operand(operand)
        .filter(|value| value.get_type().get_bit_width() == bits)
        .ok_or(Fault::WrongType(what))
}

fn word(call: Instruction, operand: u32, what: &'static str) -> Checked<Int> {
    integer(call, operand, 64, what)
}

/// Every count and index is a constant of 32 bits.
fn constant(call: Instruction, operand: u32, what: &'static str) -> Checked<u64> {
    let value = integer(call, operand, 32, what)?.get_zero_extended_constant();
    value.ok_or(Fault::NotConstant(what))
}

fn below(what: &'static str, index: u64, count: u64) -> Checked<u64> {
    let fault = Fault::OutOfRange { what, index, count };
    (index < count).then_some(index).ok_or(fault)
}

fn at_most(what: &'static str, count: u64, limit: u64) -> Checked<u64> {
    let fault = Fault::TooMany { what, count, limit };
    (count <= limit).then_some(count).ok_or(fault)
}

fn agreed(what: &'static str, count: u64, earlier: Option<u32>) -> Checked<u32> {
    match earlier.map(u64::from) {
        Some(other) if other != count => Err(Fault::Disagrees { what, count, other }),
        _ => Ok(count as u32),
    }
}

fn counter(
    call: Instruction,
    profile: &mut Profile,
    width: Option<Width>,
) -> Checked<CounterIndex> {
    let count = constant(call, 2, "number of counters")?;
    let count = at_most("counters", count, MOST_COUNTERS)?;
    let index = below("counter index", constant(call, 3, "index")?, count)?;
    let earlier = Some(profile.counters).filter(|&earlier| earlier != 0);
    profile.counters = agreed("counters", count, earlier)?;
    if width.is_some_and(|width| *profile.width.get_or_insert(width) != width) {
        return Err(Fault::MixedWidths);
    }
    Ok(CounterIndex(index as u32))
}

fn bitmap(call: Instruction, profile: &mut Profile) -> Checked<Action> {
    let bytes = constant(call, 2, "number of bits")?.div_ceil(8);
    profile.bitmap_bytes = Some(agreed("bitmap bytes", bytes, profile.bitmap_bytes)?);
    Ok(Action::DeclareBitmap)
}

fn value_site(call: Instruction, profile: &mut Profile) -> Checked<Action> {
    let value = word(call, 2, "value")?;
    let kind = constant(call, 3, "value kind")?;
    let kind = below("value kind", kind, release::VALUE_KINDS as u64)? as usize;
    let site = constant(call, 4, "site index")?;
    let sites = at_most("value sites", site + 1, MOST_VALUE_SITES)? as u16;
    profile.value_sites[kind] = profile.value_sites[kind].max(sites);
    let site = site as u32;
    Ok(Action::ProfileValue { value, kind, site })
}

/// The checks that need all of a profile's sites to have been read.
fn check_against_profile(action: Action, profile: &Profile) -> Checked<()> {
    if profile.counters == 0 {
        return Err(Fault::NoCounters);
    }
    match action {
        Action::SetBit { first_bit, .. } => {
            let bytes = profile.bitmap_bytes.ok_or(Fault::NoBitmap)?;
            below("bitmap index", first_bit.into(), u64::from(bytes) * 8)?;
        }
        // A timestamp is a word, even among single bytes.
        Action::Timestamp { index } if profile.width == Some(Width::Byte) => {
            let last = u64::from(index.0) + 7;
            below("timestamp byte", last, profile.counters.into())?;
        }
        _ => {}
    }
    Ok(())
}
