//! Brings the profile runtime into the link, and tells it of records where the linker cannot.

use inkwell::GlobalVisibility;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use inkwell::types::FunctionType;

use super::Unit;
use crate::llvm::{Comdat, Cursor, Function, FunctionExt, Global, GlobalExt, ValueExt};
use crate::release;

/// Defined by the archive member that writes the profile at exit.
const RUNTIME: &str = "__llvm_profile_runtime";

impl Unit<'_> {
    /// A global that refers to the runtime, for the caller to keep alive.
    pub(super) fn runtime_hook(&self) -> Option<Global> {
        let (module, platform) = (self.module, &self.settings.platform);
        // On Linux and AIX the driver names the symbol to the linker.
        if platform.linux || platform.aix || module.get_global(RUNTIME).is_some() {
            return None;
        }
        let int = module.context().i32_type();
        let runtime = module.add_global(int, None, RUNTIME);
        runtime.set_visibility(GlobalVisibility::Hidden);
        if platform.elf && !platform.playstation {
            return Some(runtime);
        }
        // Other linkers ignore an undefined symbol that nothing uses.
        let name = "__llvm_profile_runtime_user";
        let user = self.helper(name, int.fn_type(&[], false), Linkage::LinkOnceODR);
        user.add_attribute(AttributeLoc::Function, module.attribute("noinline"));
        let cursor = Cursor::in_new_body(module, user);
        cursor.ret(Some(cursor.load(int, runtime.as_pointer_value(), "")));
        let user = user.as_global_value();
        user.set_visibility(GlobalVisibility::Hidden);
        if platform.comdats {
            user.join_comdat(&user.name(), Comdat::KeepOne);
        }
        Some(user)
    }

    pub(super) fn register_at_start_up(
        &self,
        data: &[Global],
        others: &[Global],
        names: Option<Global>,
    ) {
        if release::linker_bounds_sections(&self.settings.platform) {
            return;
        }
        let module = self.module;
        let (void, pointer) = (module.context().void_type(), module.pointer_type().into());
        let procedure = |name| {
            let function = self.helper(name, void.fn_type(&[], false), Linkage::Internal);
            function.as_global_value().set_unnamed_addr(true);
            (function, Cursor::in_new_body(module, function))
        };

        let (register_all, cursor) = procedure("__llvm_profile_register_functions");
        let kind = void.fn_type(&[pointer], false);
        let register = module.declare("__llvm_profile_register_function", kind, |_| {});
        for global in data.iter().chain(others) {
            cursor.call(register, &[global.as_pointer_value().into()]);
        }
        if let Some(names) = names {
            let kind = void.fn_type(&[pointer, module.context().i64_type().into()], false);
            let register = module.declare("__llvm_profile_register_names_function", kind, |_| {});
            let size = module.i64(names.size_in_bytes());
            cursor.call(register, &[names.as_pointer_value().into(), size.into()]);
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
        let function = module.add_function(name, kind, Some(linkage));
        if module.get_functions().any(|f| f.has_attribute("noredzone")) {
            function.add_attribute(AttributeLoc::Function, module.attribute("noredzone"));
        }
        function
    }
}
