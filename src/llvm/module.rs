//! The host's module: its target, its lists, and new globals and constants in it.

// LLVM 16 has only the array constructors that later releases call deprecated.
#![allow(deprecated)]

use std::iter;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use inkwell::AddressSpace;
use inkwell::attributes::Attribute;
use inkwell::context::ContextRef;
use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use inkwell::llvm_sys::target::{LLVMGetModuleDataLayout, LLVMIntPtrTypeInContext};
use inkwell::llvm_sys::{LLVMOpcode, core as c};
use inkwell::module::Linkage;
use inkwell::types::{ArrayType, AsTypeRef, BasicType, FunctionType, PointerType};
use inkwell::values::{AsValueRef, BasicValue};

use super::shim::{self, text};
use super::{Function, Global, Int, IntType, Pointer, Value, ValueExt};

/// What LLVM knows of the module's target.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Platform {
    pub elf: bool,
    pub coff: bool,
    pub mach_o: bool,
    pub wasm: bool,
    pub xcoff: bool,
    pub comdats: bool,
    pub linux: bool,
    pub glibc: bool,
    pub fuchsia: bool,
    pub aix: bool,
    pub free_bsd: bool,
    pub net_bsd: bool,
    pub solaris: bool,
    pub windows: bool,
    pub playstation: bool,
    pub x86_64: bool,
    /// Little-endian only.
    pub aarch64: bool,
    pub gpu: bool,
    /// How the calling convention widens an unsigned 32-bit argument.
    pub extends_i32_with_zeros: bool,
    pub extends_i32_with_sign: bool,
    /// The code model is medium or large.
    pub large_data: bool,
    pub pointer_bits: u32,
}

/// Who must keep a global that nothing refers to.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeper {
    /// `llvm.compiler.used`
    Compiler,
    /// `llvm.used`
    CompilerAndLinker,
}

/// inkwell would dispose of the module when dropped, so it never is.
pub struct Module(ManuallyDrop<inkwell::module::Module<'static>>);

impl Deref for Module {
    type Target = inkwell::module::Module<'static>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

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

    pub fn context(&self) -> ContextRef<'static> {
        self.get_context()
    }

    pub fn platform(&self) -> Platform {
        // SAFETY: the module is live, and both sides declare the struct alike.
        unsafe { shim::instrlower_platform(self.as_mut_ptr()) }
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
    pub fn distance(&self, from: Global, to: Global) -> Int {
        let address = |global: Global| global.as_pointer_value().const_to_int(self.address_type());
        address(to).const_sub(address(from))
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
        let mut values: Vec<_> = values.iter().map(AsValueRef::as_value_ref).collect();
        let length = values.len().try_into().expect("an array under 4 GiB");
        // SAFETY: the vector holds `length` constants.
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

    /// Adds a variable. A name that is taken gets a suffix.
    pub fn define(&self, name: &[u8], linkage: Linkage, value: impl BasicValue<'static>) -> Global {
        let global = self.add_global(value.as_basic_value_enum().get_type(), None, "");
        global.rename(name);
        global.set_initializer(&value);
        global.set_linkage(linkage);
        global
    }

    pub fn add_alias(&self, name: &[u8], function: Function) -> Global {
        let address = function.as_global_value().as_pointer_value();
        self.alias(name, function.get_type(), address)
    }

    fn alias(&self, name: &[u8], kind: impl AsTypeRef, address: Pointer) -> Global {
        // SAFETY: the type and the constant are live, and an alias is a global value.
        let alias = unsafe {
            let (kind, address) = (kind.as_type_ref(), address.as_value_ref());
            let space = c::LLVMGetPointerAddressSpace(c::LLVMTypeOf(address));
            Global::new(c::LLVMAddAlias2(
                self.as_mut_ptr(),
                kind,
                space,
                address,
                c"".as_ptr(),
            ))
        };
        alias.rename(name);
        alias
    }

    /// `value`, which fits in 32 bits, in a form that ELF code can hold inside an instruction.
    ///
    /// Only an alias can give a symbol such a value, and only a variable can be called absolute. So
    /// the symbol gets both: the `\x01` makes the variable's name the one that the alias will have.
    pub fn link_time_constant(&self, name: &str, value: Int) -> Int {
        let byte = self.context().i8_type();
        let alias = self.alias(
            name.as_bytes(),
            byte,
            value.const_to_pointer(self.pointer_type()),
        );
        alias.set_linkage(Linkage::Private);
        let variable = self.add_global(byte, None, "");
        variable.rename(&[b"\x01.L".as_slice(), &alias.name()].concat());
        // Or the symbol would be listed as address-significant, which it cannot be.
        variable.set_unnamed_addr(true);
        // SAFETY: it is a live variable.
        unsafe { shim::instrlower_declare_absolute_i32(variable.as_value_ref()) };
        variable.as_pointer_value().const_to_int(value.get_type())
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
        self.get_function(name).unwrap_or_else(|| {
            let function = self.add_function(name, kind, None);
            set_up(function);
            function
        })
    }

    /// Every variable, function and alias.
    pub fn symbols(&self) -> impl Iterator<Item = Global> {
        // SAFETY: the module is live, and each step starts from a live alias.
        let aliases = unsafe {
            let first = non_null(c::LLVMGetFirstGlobalAlias(self.as_mut_ptr()));
            iter::successors(first, |&alias| non_null(c::LLVMGetNextGlobalAlias(alias)))
                .map(|alias| Global::new(alias))
        };
        let functions = self.get_functions().map(Function::as_global_value);
        self.get_globals().chain(functions).chain(aliases)
    }

    /// The functions that choose what the module's `ifunc`s call.
    pub fn resolvers(&self) -> Vec<Function> {
        // SAFETY: the module is live, and a resolver is wrapped only if it is a function.
        unsafe {
            let first = non_null(c::LLVMGetFirstGlobalIFunc(self.as_mut_ptr()));
            iter::successors(first, |&ifunc| non_null(c::LLVMGetNextGlobalIFunc(ifunc)))
                .filter_map(|ifunc| {
                    non_null(c::LLVMIsAFunction(c::LLVMGetGlobalIFuncResolver(ifunc)))
                })
                .filter_map(|resolver| Function::new(resolver))
                .collect()
        }
    }

    /// Each call rebuilds the list, so pass all globals at once.
    pub fn keep(&self, keeper: Keeper, globals: &[Global]) {
        let globals: Vec<_> = globals.iter().map(AsValueRef::as_value_ref).collect();
        let by_linker = keeper == Keeper::CompilerAndLinker;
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
    pub fn variable_at(&self, pointer: Pointer) -> Option<(Global, i64)> {
        let mut offset = 0;
        // SAFETY: the pointer is live, and its base is wrapped only if it is a variable.
        unsafe {
            let base = shim::instrlower_strip_offset(
                self.as_mut_ptr(),
                pointer.as_value_ref(),
                &mut offset,
            );
            (!c::LLVMIsAGlobalVariable(base).is_null()).then(|| (Global::new(base), offset))
        }
    }
}

fn non_null(value: LLVMValueRef) -> Option<LLVMValueRef> {
    (!value.is_null()).then_some(value)
}
