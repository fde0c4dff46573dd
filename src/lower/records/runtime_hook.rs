//! Brings the profile runtime into the link, and tells it of records where the linker cannot.

use inkwell::GlobalVisibility;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use inkwell::types::FunctionType;
use instrlower_format::symbol;

use super::unit::Unit;
use crate::config::release;
use crate::llvm::{ComdatKind, Cursor, Function, Global, ValueExt, Variable};

/// Defined by the archive member that writes the profile at exit.
const RUNTIME: &str = symbol!(runtime_hook);

impl Unit<'_> {
    /// A global that refers to the runtime, for the caller to keep alive.
    pub(super) fn runtime_hook(&self, has_counters: bool) -> Option<Global> {
        let (module, platform) = (self.module, &self.settings.platform);
        // On Linux and AIX the driver names the symbol to the linker.
        if platform.linux || platform.aix || module.variable(RUNTIME).is_some() {
            return None;
        }
        // Fuchsia wants no runtime in a program that counts nothing.
        if platform.fuchsia && !has_counters {
            return None;
        }
        let int = module.context().i32_type();
        let runtime = module.declare_variable(RUNTIME.as_bytes(), int);
        runtime.set_visibility(GlobalVisibility::Hidden);
        if platform.elf && !platform.playstation {
            return Some(runtime.into());
        }
        // Other linkers ignore an undefined symbol that nothing uses.
        let name = "__llvm_profile_runtime_user";
        let user = self.helper(name, int.fn_type(&[], false), Linkage::LinkOnceODR);
        user.add_attribute(AttributeLoc::Function, module.attribute("noinline"));
        let cursor = Cursor::in_new_body(module, user);
        cursor.ret(Some(cursor.load(int, runtime.address(), "")));
        user.set_visibility(GlobalVisibility::Hidden);
        if platform.comdats {
            user.join_comdat(&user.name(), ComdatKind::Any);
        }
        Some(user.into())
    }

    pub(super) fn register_at_start_up(
        &self,
        data: &[Variable],
        others: &[Variable],
        names: Option<Variable>,
    ) {
        if release::linker_bounds_sections(&self.settings.platform) {
            return;
        }
        let module = self.module;
        let (void, pointer) = (module.context().void_type(), module.pointer_type().into());
        let procedure = |name| {
            let function = self.helper(name, void.fn_type(&[], false), Linkage::Internal);
            function.set_unnamed_addr();
            (function, Cursor::in_new_body(module, function))
        };

        let (register_all, cursor) = procedure("__llvm_profile_register_functions");
        let kind = void.fn_type(&[pointer], false);
        let register = module.declare("__llvm_profile_register_function", kind, |_| {});
        for global in data.iter().chain(others) {
            cursor.call(register, &[global.address().into()]);
        }
        if let Some(names) = names {
            let kind = void.fn_type(&[pointer, module.context().i64_type().into()], false);
            let register = module.declare("__llvm_profile_register_names_function", kind, |_| {});
            let size = module.i64(names.size_in_bytes());
            cursor.call(register, &[names.address().into(), size.into()]);
        }
        cursor.ret(None);

        let (constructor, cursor) = procedure("__llvm_profile_init");
        constructor.add_attribute(AttributeLoc::Function, module.attribute("noinline"));
        cursor.call(register_all, &[]);
        cursor.ret(None);
        module.add_constructor(constructor, 0);
    }

    /// Adds a function, which keeps out of the red zone if the unit's own code must.
    fn helper(&self, name: &str, kind: FunctionType<'static>, linkage: Linkage) -> Function {
        let module = self.module;
        let function = module.add_function(name, kind, linkage);
        if module.functions().any(|f| f.has_attribute("noredzone")) {
            function.add_attribute(AttributeLoc::Function, module.attribute("noredzone"));
        }
        function
    }
}
