//! Option `precise`: more increments, from which a report learns which calls came back.
//!
//! ```llvm
//! call void @llvm.instrprof.increment(ptr @__profn_main.precise, i64 LAYOUT, i32 3, i32 0)  ; added
//! call void @llvm.instrprof.increment(ptr @__profn_main, i64 HASH, i32 1, i32 0)
//! call void @serve()
//! call void @llvm.instrprof.increment(ptr @__profn_main.precise, i64 LAYOUT, i32 3, i32 1)  ; added
//! ```
//!
//! It runs before any optimisation, and the lowering then treats these like the front end's own.
//!
//! | Step | Module |
//! |---|---|
//! | the function as a graph of pieces | [`pieces`] |
//! | where a jump out of a scope ends | [`clean_ups`] |
//! | which of a coroutine's blocks belong to it | [`coroutines`] |
//! | that graph and its source lines, for the report | [`table`] |

mod clean_ups;
mod coroutines;
mod pieces;
mod table;

use std::collections::HashMap;

use indexmap::IndexMap;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use instrlower_format::precise::RecordName;
use instrlower_format::section;
use log::debug;

use self::pieces::{Increments, Piece};
use crate::config::error::{Error, Result};
use crate::llvm::{Cursor, Function, InstructionExt, Module, UsedList, Value, ValueExt};
use crate::lower::name_hash;
use crate::lower::scan::{self, Action, CountedFunction, FunctionIndex};

/// Without these, LLVM would take a loop's work out of it into one call, in which a fault counts nothing.
const LOOP_IDIOMS: [&str; 5] = ["memcpy", "memmove", "memset", "strlen", "wcslen"];

pub fn instrument(module: &Module) -> Result<()> {
    let scan = scan::scan(module)?;
    let mut functions = IndexMap::<Function, (FunctionIndex, Increments)>::new();
    for site in &scan.sites {
        let function = site.call.function();
        let increment = match site.action {
            Action::Add { index, step } => (index.0, Some(step).filter(|&it| it != module.i64(1))),
            Action::Cover { .. } => {
                return Err(Error::PreciseNeedsCoverage("single-byte counters"));
            }
            _ => continue,
        };
        let (counted, increments) = functions
            .entry(function)
            .or_insert((site.function, HashMap::new()));
        if *counted != site.function || scan.functions[*counted].owner != function {
            return Err(Error::PreciseAfterInlining(function.display_name()));
        }
        increments.insert(site.call, increment);
    }
    // A naked function has no room for any other code.
    functions.retain(|function, _| !function.has_attribute("naked"));
    if !functions.is_empty() && !module.has_debug_information() {
        return Err(Error::PreciseWithoutLines(module.source_name()));
    }

    let mut tables = Vec::new();
    for (function, (counted, increments)) in functions {
        let counted = &scan.functions[counted];
        let name = RecordName {
            name_hash: name_hash(&counted.name.text),
            hash: counted.hash,
        };
        let pieces = pieces::of(function, &increments);
        let layout = table::append(&mut tables, name, counted, &pieces);
        add_increments(module, counted, name, layout, &pieces);
        for idiom in LOOP_IDIOMS {
            let attribute = module
                .context()
                .create_string_attribute(&format!("no-builtin-{idiom}"), "");
            function.add_attribute(AttributeLoc::Function, attribute);
        }
        debug!(
            "cut {} into {} pieces",
            function.display_name(),
            pieces.len()
        );
    }
    if !tables.is_empty() {
        let tables = module.define(
            b"__instrlower_pieces",
            Linkage::Private,
            module.bytes(&tables),
        );
        tables.set_constant();
        tables.set_alignment(1);
        tables.set_section(section!(pieces));
        module.append_to(UsedList::Used, [tables]);
    }
    Ok(())
}

fn add_increments(
    module: &Module,
    counted: &CountedFunction,
    name: RecordName,
    layout: u64,
    pieces: &[Piece],
) {
    // The linker keeps one copy of an inline function's counters, which only copies of one layout can share.
    let original = counted.name.variable;
    let symbol = [original.name(), format!(".precise.{layout:x}").into()].concat();
    let text = module.bytes(name.to_string().as_bytes());
    let variable = module.define(&symbol, original.linkage(), text);
    variable.set_constant();
    variable.set_visibility(original.visibility());

    let positions = (pieces.iter()).filter_map(|piece| Some((piece.counter_before?, piece.step)));
    let count = positions.clone().count() as u32 + counted.counters;
    for ((position, step), index) in positions.zip(0..) {
        let mut arguments: Vec<Value> = vec![
            variable.address().into(),
            module.i64(layout).into(),
            module.i32(count).into(),
            module.i32(index).into(),
        ];
        arguments.extend(step.map(Value::from));
        let types = Vec::from_iter(arguments.iter().map(|it| it.get_type().into()));
        let name = match step {
            Some(_) => "llvm.instrprof.increment.step",
            None => "llvm.instrprof.increment",
        };
        let kind = module.context().void_type().fn_type(&types, false);
        Cursor::before(module, position).call(module.declare(name, kind, |_| {}), &arguments);
    }
}
