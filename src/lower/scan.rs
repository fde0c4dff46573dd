//! Reads and checks every `llvm.instrprof.*` call. Changes nothing, so a refusal harms nothing.

use std::collections::{HashMap, HashSet};

use index_vec::IndexVec;

use super::value_sites::{SiteIndex, ValueKind, ValueSites};
use crate::config::error::{Error, Fault, Result};
use crate::config::release;
use crate::llvm::{
    Function, Instruction, InstructionExt, Int, Module, Pointer, ValueExt, Variable,
};

const PREFIX: &str = "llvm.instrprof.";

/// Lists the names of functions that coverage maps but the compiler never emitted.
pub const COVERAGE_NAMES: &str = "__llvm_coverage_names";

/// For one function. Real ones have thousands; a claim of billions would only exhaust memory.
const MOST_COUNTERS: u64 = 1 << 24;

index_vec::define_index_type! {
    /// A position in [`Scan::functions`].
    pub struct FunctionIndex = u32;
}

/// A position among one function's counters.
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
    pub variable: Variable,
    pub text: Vec<u8>,
}

/// What the profile will hold for one source function.
pub struct CountedFunction {
    pub name: Name,
    /// The function that these counters belong to. Inlining may have copied them to others.
    pub owner: Function,
    pub hash: u64,
    pub counters: u32,
    pub width: Option<Width>,
    pub has_timestamp: bool,
    pub bitmap_bytes: Option<u32>,
    pub value_sites: ValueSites,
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
        kind: ValueKind,
        index: SiteIndex,
    },
}

pub struct Site {
    pub call: Instruction,
    /// Whose counters it uses. After inlining, that is not the function that holds the call.
    pub function: FunctionIndex,
    pub action: Action,
}

pub struct Scan {
    pub functions: IndexVec<FunctionIndex, CountedFunction>,
    /// In the module's order.
    pub sites: Vec<Site>,
    pub never_emitted: Vec<Name>,
}

impl Scan {
    /// Every name that the unit's profile must hold.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        let counted = self.functions.iter().map(|counted| &counted.name);
        counted.chain(&self.never_emitted)
    }
}

/// The declarations of all `llvm.instrprof.*` intrinsics, with each name's last part.
pub fn intrinsics(module: &Module) -> Vec<(Function, String)> {
    let intrinsics = module
        .functions()
        .filter(|function| function.name_starts_with(PREFIX));
    let suffix = |intrinsic: Function| intrinsic.display_name().split_off(PREFIX.len());
    intrinsics
        .map(|intrinsic| (intrinsic, suffix(intrinsic)))
        .collect()
}

pub fn has_work(module: &Module) -> bool {
    let is_called = |(intrinsic, _): &(Function, String)| intrinsic.is_used();
    module.variable(COVERAGE_NAMES).is_some() || intrinsics(module).iter().any(is_called)
}

/// Whether any counter is still to be lowered. Unlike [`has_work`], it takes constant time.
pub fn has_counter_intrinsics(module: &Module) -> bool {
    let intrinsics = ["increment", "increment.step", "cover"].into_iter();
    let mut declared = intrinsics.filter_map(|name| module.function(&format!("{PREFIX}{name}")));
    declared.any(ValueExt::is_used)
}

pub fn scan(module: &Module) -> Result<Scan> {
    let intrinsics: HashMap<_, _> = intrinsics(module).into_iter().collect();
    let mut scanner = Scanner {
        module,
        functions: IndexVec::new(),
        by_name: HashMap::new(),
        owned: HashSet::new(),
    };
    let mut sites = Vec::new();
    for function in module.functions() {
        let mut is_first_counter = true;
        for call in function.instructions() {
            let Some(intrinsic) = call.callee().and_then(|callee| intrinsics.get(&callee)) else {
                continue;
            };
            let site = scanner.read(call, intrinsic)?;
            if matches!(site.action, Action::Add { .. } | Action::Cover { .. }) {
                if is_first_counter {
                    scanner.settle_owner(site.function, function);
                }
                is_first_counter = false;
            }
            sites.push(site);
        }
    }
    let functions = scanner.functions;
    for site in &sites {
        check_against_function(site.action, &functions[site.function])
            .map_err(|fault| malformed(site.call, fault))?;
    }
    Ok(Scan {
        functions,
        sites,
        never_emitted: never_emitted(module).map_err(Error::MalformedCoverageNames)?,
    })
}

type Checked<T> = std::result::Result<T, Fault>;

struct Scanner<'module> {
    module: &'module Module,
    functions: IndexVec<FunctionIndex, CountedFunction>,
    by_name: HashMap<Variable, FunctionIndex>,
    /// The functions whose owner is certain.
    owned: HashSet<FunctionIndex>,
}

impl Scanner<'_> {
    fn read(&mut self, call: Instruction, intrinsic: &str) -> Result<Site> {
        let one = self.module.i64(1);
        let read_action: &dyn Fn(&mut CountedFunction) -> Checked<Action> = match intrinsic {
            "increment" => &|counted| {
                let index = counter(call, counted, Some(Width::Word))?;
                Ok(Action::Add { index, step: one })
            },
            "increment.step" => &|counted| {
                let index = counter(call, counted, Some(Width::Word))?;
                let step = word(call, 4, "step")?;
                Ok(Action::Add { index, step })
            },
            "cover" => &|counted| {
                let index = counter(call, counted, Some(Width::Byte))?;
                Ok(Action::Cover { index })
            },
            "timestamp" => &|counted| {
                counted.has_timestamp = true;
                let index = counter(call, counted, None)?;
                Ok(Action::Timestamp { index })
            },
            "value.profile" => &|counted| value_site(call, counted),
            "mcdc.parameters" if release::SUPPORTS_MCDC => &|counted| bitmap(call, counted),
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
        let site = self.function_named_by(call).and_then(|function| {
            let action = read_action(&mut self.functions[function])?;
            Ok(Site {
                call,
                function,
                action,
            })
        });
        site.map_err(|fault| malformed(call, fault))
    }

    fn function_named_by(&mut self, call: Instruction) -> Checked<FunctionIndex> {
        let variable = name_variable(self.module, call.pointer_operand(0))?;
        let hash = word(call, 1, "hash")?.get_zero_extended_constant();
        let hash = hash.ok_or(Fault::NotConstant("hash"))?;
        if let Some(&index) = self.by_name.get(&variable) {
            return Ok(index);
        }
        let index = self.functions.push(CountedFunction {
            name: name(variable)?,
            owner: call.function(),
            hash,
            counters: 0,
            width: None,
            has_timestamp: false,
            bitmap_bytes: None,
            value_sites: ValueSites::default(),
        });
        self.by_name.insert(variable, index);
        Ok(index)
    }

    /// A function's first counter is its own, while later ones may have been inlined.
    fn settle_owner(&mut self, index: FunctionIndex, owner: Function) {
        if self.owned.insert(index) {
            self.functions[index].owner = owner;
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

fn name_variable(module: &Module, pointer: Option<Pointer>) -> Checked<Variable> {
    match pointer.and_then(|pointer| module.variable_at(pointer)) {
        Some((variable, 0)) => Ok(variable),
        _ => Err(Fault::NameNotGlobal),
    }
}

fn name(variable: Variable) -> Checked<Name> {
    let mut text = variable.string().ok_or(Fault::NameNotString)?;
    // A C string's terminator is no part of the name.
    text.pop_if(|last| *last == 0);
    Ok(Name { variable, text })
}

fn never_emitted(module: &Module) -> Checked<Vec<Name>> {
    let pointers = module.variable(COVERAGE_NAMES).map(Variable::pointers);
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
    if index >= count {
        return Err(Fault::OutOfRange { what, index, count });
    }
    Ok(index)
}

fn at_most(what: &'static str, count: u64, limit: u64) -> Checked<u64> {
    if count > limit {
        return Err(Fault::TooMany { what, count, limit });
    }
    Ok(count)
}

fn agreed(what: &'static str, count: u64, earlier: Option<u32>) -> Checked<u32> {
    match earlier.map(u64::from) {
        Some(other) if other != count => Err(Fault::Disagrees { what, count, other }),
        _ => Ok(count as u32),
    }
}

fn counter(
    call: Instruction,
    counted: &mut CountedFunction,
    width: Option<Width>,
) -> Checked<CounterIndex> {
    let count = constant(call, 2, "number of counters")?;
    let count = at_most("counters", count, MOST_COUNTERS)?;
    let index = below("counter index", constant(call, 3, "index")?, count)?;
    let earlier = Some(counted.counters).filter(|&earlier| earlier != 0);
    counted.counters = agreed("counters", count, earlier)?;
    if width.is_some_and(|width| *counted.width.get_or_insert(width) != width) {
        return Err(Fault::MixedWidths);
    }
    Ok(CounterIndex(index as u32))
}

fn bitmap(call: Instruction, counted: &mut CountedFunction) -> Checked<Action> {
    let bytes = constant(call, 2, "number of bits")?.div_ceil(8);
    counted.bitmap_bytes = Some(agreed("bitmap bytes", bytes, counted.bitmap_bytes)?);
    Ok(Action::DeclareBitmap)
}

fn value_site(call: Instruction, counted: &mut CountedFunction) -> Checked<Action> {
    let value = word(call, 2, "value")?;
    let kind = constant(call, 3, "value kind")?;
    let kind = ValueKind::ALL[below("value kind", kind, ValueKind::ALL.len() as u64)? as usize];
    let index = constant(call, 4, "site index")?;
    at_most("value sites", index + 1, ValueSites::MOST_OF_A_KIND)?;
    let index = SiteIndex(index as u16);
    counted.value_sites.include(kind, index);
    Ok(Action::ProfileValue { value, kind, index })
}

/// The checks that need all of a function's sites to have been read.
fn check_against_function(action: Action, counted: &CountedFunction) -> Checked<()> {
    if counted.counters == 0 {
        return Err(Fault::NoCounters);
    }
    match action {
        Action::SetBit { first_bit, .. } => {
            let bytes = counted.bitmap_bytes.ok_or(Fault::NoBitmap)?;
            below("bitmap index", first_bit.into(), u64::from(bytes) * 8)?;
        }
        // A timestamp takes eight bytes, even where counters take one.
        Action::Timestamp { index } if counted.width == Some(Width::Byte) => {
            let last = u64::from(index.0) + 7;
            below("timestamp byte", last, counted.counters.into())?;
        }
        _ => {}
    }
    Ok(())
}
