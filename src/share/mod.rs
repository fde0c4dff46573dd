use crate::llvm::{Analyses, Function, Module};
use crate::marker::Markers;
use indexmap::IndexSet;
pub fn share(_: &Module, _: &Markers, _: &IndexSet<Function>, _: &Analyses) {}
