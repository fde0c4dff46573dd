//! The host's module: its target, its lists, and new globals and constants in it.

// LLVM 16 has only the array constructors that later releases call deprecated.
#![allow(deprecated)]

use std::iter;
use std::mem::ManuallyDrop;

use inkwell::AddressSpace;
use inkwell::attributes::Attribute;
use inkwell::context::ContextRef;
use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use inkwell::llvm_sys::target::{LLVMGetModuleDataLayout, LLVMIntPtrTypeInContext};
use inkwell::llvm_sys::{LLVMOpcode, core as c};
use inkwell::module::Linkage;
use inkwell::types::{ArrayType, AsTypeRef, BasicType, FunctionType, PointerType};
use inkwell::values::{AnyValue, AsValueRef, BasicValue};

use super::handles::{Function, Global, Int, IntType, Pointer, Value, Variable};
use super::shim::{self, text};
use super::target::Platform;
use super::values::ValueExt;

/// The lists that keep a global to which nothing refers.
#[derive(Clone, Copy, PartialEq)]
pub enum UsedList {
    /// `llvm.compiler.used`: the optimiser keeps it, but the linker need not.
    CompilerUsed,
    /// `llvm.used`: the linker keeps it too.
    Used,
}

/// inkwell would dispose of the module when dropped, so it never is.
pub struct Module(ManuallyDrop<inkwell::module::Module<'static>>);

impl Module {
    /// # Safety
    /// `module` outlives the result and every handle taken from it.
    pub(super) unsafe fn borrow(module: LLVMModuleRef) -> Self {
        // SAFETY: the caller's promise.
        Self(ManuallyDrop::new(unsafe {
            inkwell::module::Module::new(module)
        }))
    }

    pub(super) fn of(function: Function) -> Self {
        // SAFETY: a live function's module is live.
        unsafe { Self::borrow(c::LLVMGetGlobalParent(function.as_value_ref())) }
    }

    pub(super) fn as_mut_ptr(&self) -> LLVMModuleRef {
        self.0.as_mut_ptr()
    }

    pub fn context(&self) -> ContextRef<'static> {
        self.0.get_context()
    }

    pub fn triple(&self) -> String {
        self.0.get_triple().as_str().to_string_lossy().into_owned()
    }

    /// Fails the compilation. Some hosts carry on first, so the module must stay valid.
    /// The path of the unit's main file, or for rustc the unit's name.
    pub fn source_name(&self) -> String {
        self.0.get_source_file_name().to_string_lossy().into_owned()
    }

    pub fn has_debug_information(&self) -> bool {
        self.0.get_global_metadata_size("llvm.dbg.cu") > 0
    }

    pub fn report_error(&self, message: &str) {
        self.diagnose(message, true);
    }

    pub fn report_warning(&self, message: &str) {
        self.diagnose(message, false);
    }

    /// This is the inline-assembly kind of diagnostic, the only one that fails every host cleanly.
    fn diagnose(&self, message: &str, is_error: bool) {
        let source = self.0.get_source_file_name().to_string_lossy();
        let message = format!("instrlower: {source}: {message}");
        // SAFETY: the module is live, and the text outlives the call.
        unsafe { shim::instrlower_diagnose(self.as_mut_ptr(), text(&message), is_error) }
    }

    pub fn variable(&self, name: &str) -> Option<Variable> {
        self.0.get_global(name).map(variable)
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.0.get_globals().map(variable)
    }

    pub fn function(&self, name: &str) -> Option<Function> {
        self.0.get_function(name).map(function)
    }

    pub fn functions(&self) -> impl Iterator<Item = Function> {
        self.0.get_functions().map(function)
    }

    pub fn platform(&self) -> Platform {
        // SAFETY: the module is live, and both sides declare the struct alike.
        unsafe { shim::instrlower_platform(self.as_mut_ptr()) }
    }

    /// Whether `llvm.ident` names this compiler.
    pub fn is_made_by(&self, compiler: &str) -> bool {
        let mut idents = self.0.get_global_metadata("llvm.ident").into_iter();
        idents.any(|ident| ident.print_to_string().to_string().contains(compiler))
    }

    /// The value of an integer module flag, or 0.
    pub fn flag(&self, name: &str) -> u64 {
        // SAFETY: the module is live, and the text outlives the call.
        unsafe { shim::instrlower_module_flag(self.as_mut_ptr(), text(name)) }
    }

    pub fn i64(&self, value: u64) -> Int {
        self.context().i64_type().const_int(value, false)
    }

    pub fn i32(&self, value: u32) -> Int {
        self.context().i32_type().const_int(value.into(), false)
    }

    pub fn pointer_type(&self) -> PointerType<'static> {
        self.context().ptr_type(AddressSpace::default())
    }

    /// The integer type as wide as a pointer.
    pub fn address_type(&self) -> IntType {
        // SAFETY: the module is live, and the result is an integer type.
        unsafe {
            let context = c::LLVMGetModuleContext(self.as_mut_ptr());
            let layout = LLVMGetModuleDataLayout(self.as_mut_ptr());
            IntType::new(LLVMIntPtrTypeInContext(context, layout))
        }
    }

    /// The address of `to` less that of `from`, which the linker works out.
    pub fn distance(&self, from: impl Into<Global>, to: impl Into<Global>) -> Int {
        let address = |global: Global| global.address().const_to_int(self.address_type());
        address(to.into()).const_sub(address(from.into()))
    }

    /// An attribute that has no value, such as `nounwind`.
    pub fn attribute(&self, name: &str) -> Attribute {
        self.attribute_with(name, 0)
    }

    pub fn attribute_with(&self, name: &str, value: u64) -> Attribute {
        let kind = Attribute::get_named_enum_kind_id(name);
        assert_ne!(kind, 0, "LLVM has no attribute {name}");
        self.context().create_enum_attribute(kind, value)
    }

    pub fn zeros(&self, element: impl BasicType<'static>, length: u32) -> Value {
        // SAFETY: the type is live, and the result is an array type.
        let array = unsafe { ArrayType::new(c::LLVMArrayType(element.as_type_ref(), length)) };
        array.const_zero().into()
    }

    pub fn array(&self, element: IntType, values: &[Int]) -> Value {
        assert!(
            values
                .iter()
                .all(|value| value.is_const() && value.get_type() == element)
        );
        let mut values: Vec<_> = values.iter().map(AsValueRef::as_value_ref).collect();
        let length = values.len().try_into().expect("an array under 4 GiB");
        // SAFETY: the vector holds `length` constants of that type.
        unsafe {
            Value::new(c::LLVMConstArray(
                element.as_type_ref(),
                values.as_mut_ptr(),
                length,
            ))
        }
    }

    pub fn bytes(&self, bytes: &[u8]) -> Value {
        let length = bytes.len().try_into().expect("a string under 4 GiB");
        // SAFETY: the slice holds `length` bytes, which LLVM copies.
        unsafe {
            let context = c::LLVMGetModuleContext(self.as_mut_ptr());
            Value::new(c::LLVMConstStringInContext(
                context,
                bytes.as_ptr().cast(),
                length,
                1,
            ))
        }
    }

    /// Adds an external variable. A name that is taken gets a suffix, here and below.
    pub fn declare_variable(&self, name: &[u8], kind: impl BasicType<'static>) -> Variable {
        let variable = variable(self.0.add_global(kind, None, ""));
        variable.rename(name);
        variable
    }

    /// Adds a variable. Panics unless `value` is a constant.
    pub fn define(
        &self,
        name: &[u8],
        linkage: Linkage,
        value: impl BasicValue<'static>,
    ) -> Variable {
        let variable = self.declare_variable(name, value.as_basic_value_enum().get_type());
        variable.set_initializer(value);
        variable.set_linkage(linkage);
        variable
    }

    pub fn add_function(
        &self,
        name: &str,
        kind: FunctionType<'static>,
        linkage: Linkage,
    ) -> Function {
        function(self.0.add_function(name, kind, Some(linkage)))
    }

    pub fn add_alias(&self, name: &[u8], function: Function) -> Global {
        self.alias(name, function.signature(), function.address())
    }

    fn alias(&self, name: &[u8], kind: impl AsTypeRef, address: Pointer) -> Global {
        // SAFETY: the type and the address are live, and both callers pass a constant.
        let alias = unsafe {
            let (kind, address) = (kind.as_type_ref(), address.as_value_ref());
            let space = c::LLVMGetPointerAddressSpace(c::LLVMTypeOf(address));
            Global::cast(c::LLVMAddAlias2(
                self.as_mut_ptr(),
                kind,
                space,
                address,
                c"".as_ptr(),
            ))
        };
        let alias = alias.expect("an alias");
        alias.rename(name);
        alias
    }

    /// `value`, which fits in 32 bits, in a form that ELF code can hold inside an instruction.
    ///
    /// Only an alias can define a symbol as such a value, but only a variable can carry
    /// `!absolute_symbol`. So an alias defines it, and code refers to it through a declared
    /// variable of the same name in assembly. The `\x01` keeps LLVM from mangling that name.
    pub fn link_time_constant(&self, name: &str, value: Int) -> Int {
        assert!(value.is_const());
        let byte = self.context().i8_type();
        let alias = self.alias(
            name.as_bytes(),
            byte,
            value.const_to_pointer(self.pointer_type()),
        );
        alias.set_linkage(Linkage::Private);
        let variable = self.declare_variable(&[b"\x01.L".as_slice(), &alias.name()].concat(), byte);
        // Or the symbol would be listed as address-significant, which it cannot be.
        variable.set_unnamed_addr();
        // SAFETY: it is a live variable.
        unsafe { shim::instrlower_declare_absolute_i32(variable.as_value_ref()) };
        variable.address().const_to_int(value.get_type())
    }

    /// The most that an unsigned integer can be, going by which of its bits are known.
    pub fn upper_bound(&self, value: Int) -> u64 {
        // SAFETY: the module and the value are live.
        unsafe { shim::instrlower_upper_bound(self.as_mut_ptr(), value.as_value_ref()) }
    }

    /// The pointer that a constant integer was converted from.
    pub fn pointer_behind(&self, address: Int) -> Option<Pointer> {
        let address = address.as_value_ref();
        // SAFETY: the value is live, and has an opcode and an operand if it is such a conversion.
        unsafe {
            let is_conversion = !c::LLVMIsAConstantExpr(address).is_null()
                && c::LLVMGetConstOpcode(address) == LLVMOpcode::LLVMPtrToInt;
            is_conversion.then(|| Pointer::new(c::LLVMGetOperand(address, 0)))
        }
    }

    /// The function called `name`, declared now and given to `set_up` if there was none.
    pub fn declare(
        &self,
        name: &str,
        kind: FunctionType<'static>,
        set_up: impl FnOnce(Function),
    ) -> Function {
        self.function(name).unwrap_or_else(|| {
            let function = self.add_function(name, kind, Linkage::External);
            set_up(function);
            function
        })
    }

    /// Every variable, function and alias.
    pub fn globals(&self) -> Vec<Global> {
        let variables = self.variables().map(Global::from);
        let objects = variables.chain(self.functions().map(Global::from));
        // SAFETY: the module is live, and each step starts from a live alias.
        unsafe {
            let first = non_null(c::LLVMGetFirstGlobalAlias(self.as_mut_ptr()));
            let aliases =
                iter::successors(first, |&alias| non_null(c::LLVMGetNextGlobalAlias(alias)));
            objects
                .chain(aliases.filter_map(|alias| Global::cast(alias)))
                .collect()
        }
    }

    /// Offers the resolver of each `ifunc`. Panics unless the answer is a definition of its type.
    pub fn replace_resolvers(&self, mut replace: impl FnMut(Function) -> Function) {
        // SAFETY: the module is live, each step starts from a live ifunc, and answers are checked.
        unsafe {
            let first = non_null(c::LLVMGetFirstGlobalIFunc(self.as_mut_ptr()));
            let next = |&ifunc: &_| non_null(c::LLVMGetNextGlobalIFunc(ifunc));
            for ifunc in iter::successors(first, next) {
                let symbol = Global::cast(c::LLVMGetGlobalIFuncResolver(ifunc));
                if let Some(old) = symbol.and_then(Global::aliased_function) {
                    let new = replace(old);
                    assert!(
                        new == old || (!new.is_declaration() && new.signature() == old.signature())
                    );
                    c::LLVMSetGlobalIFuncResolver(ifunc, new.as_value_ref());
                }
            }
        }
    }

    /// Each call rebuilds the list, so pass all globals at once.
    pub fn append_to(&self, list: UsedList, globals: impl IntoIterator<Item: Into<Global>>) {
        let globals = globals
            .into_iter()
            .map(|global| global.into().as_value_ref());
        let globals: Vec<_> = globals.collect();
        let by_linker = list == UsedList::Used;
        if !globals.is_empty() {
            // SAFETY: the vector holds that many live globals.
            unsafe {
                let module = self.as_mut_ptr();
                shim::instrlower_append_used(module, globals.as_ptr(), globals.len(), by_linker);
            }
        }
    }

    pub fn add_constructor(&self, function: Function, priority: i32) {
        // SAFETY: the module and the function are live.
        unsafe {
            shim::instrlower_append_constructor(
                self.as_mut_ptr(),
                function.as_value_ref(),
                priority,
            );
        }
    }

    /// Splits a pointer into a global variable and a constant number of bytes, if it is so made.
    pub fn variable_at(&self, pointer: Pointer) -> Option<(Variable, i64)> {
        let mut offset = 0;
        // SAFETY: the module and the pointer are live, and so is the pointer's base.
        unsafe {
            let base = shim::instrlower_strip_offset(
                self.as_mut_ptr(),
                pointer.as_value_ref(),
                &mut offset,
            );
            Some((Variable::cast(base)?, offset))
        }
    }
}

fn variable(value: impl AsValueRef) -> Variable {
    // SAFETY: the value is live.
    unsafe { Variable::cast(value.as_value_ref()) }.expect("a variable")
}

fn function(value: impl AsValueRef) -> Function {
    // SAFETY: the value is live.
    unsafe { Function::cast(value.as_value_ref()) }.expect("a function")
}

fn non_null(value: LLVMValueRef) -> Option<LLVMValueRef> {
    (!value.is_null()).then_some(value)
}
