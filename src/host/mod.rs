//! Our place in the host: the named pass, and the passes that replace the built-in lowering.

mod ambient_options;
mod bypass;
mod named_pass;
mod pipeline;
mod plan;
mod takeover;

use std::ffi::CStr;
use std::rc::Rc;

use crate::codegen;
use crate::llvm::plugin::{self, Plugin};
use crate::llvm::{Analyses, CodeGeneration, Module, PassBuilder};

struct Instrlower;

plugin::export!(Instrlower);

impl Plugin for Instrlower {
    const NAME: &CStr = c"instrlower";

    fn on_load() {
        let filter = env_logger::Env::new().filter_or("INSTRLOWER_LOG", "off");
        env_logger::Builder::from_env(filter).init();
        ambient_options::add_to_command_line();
    }

    fn register(builder: &PassBuilder) {
        let analyses = Rc::new(Analyses::of(builder));
        pipeline::register(builder, Rc::clone(&analyses));
        named_pass::register(builder, analyses);
    }

    fn before_code_generation(module: &Module, code: CodeGeneration) {
        codegen::anchor_addresses(module, code);
    }
}
