//! The methods of globals, of global objects and of variables.

use std::cell::Cell;
use std::slice;

use inkwell::GlobalVisibility;
use inkwell::comdat::{Comdat, ComdatSelectionKind};
use inkwell::llvm_sys::core as c;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::module::Linkage;
use inkwell::types::AnyType;
use inkwell::values::{AsValueRef, BasicValue};

use super::handles::{Function, Global, GlobalObject, Int, Pointer, Variable};
use super::shim::{self, Callback, text};
use super::values::{ValueExt, is_constant, operand};

impl Global {
    pub fn address(self) -> Pointer {
        self.inkwell().as_pointer_value()
    }

    pub fn is_declaration(self) -> bool {
        self.inkwell().is_declaration()
    }

    /// The function that this is, or names through aliases. `None` for an `ifunc`.
    pub fn aliased_function(self) -> Option<Function> {
        let mut value = self.as_value_ref();
        // SAFETY: the global is live, only an alias is asked, and aliases form no cycle.
        unsafe {
            while !c::LLVMIsAGlobalAlias(value).is_null() {
                value = c::LLVMAliasGetAliasee(value);
            }
            Function::cast(value)
        }
    }

    pub fn linkage(self) -> Linkage {
        self.inkwell().get_linkage()
    }

    pub fn set_linkage(self, linkage: Linkage) {
        self.inkwell().set_linkage(linkage);
    }

    pub fn visibility(self) -> GlobalVisibility {
        self.inkwell().get_visibility()
    }

    pub fn set_visibility(self, visibility: GlobalVisibility) {
        self.inkwell().set_visibility(visibility);
    }

    pub fn set_unnamed_addr(self) {
        self.inkwell().set_unnamed_addr(true);
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::Private | Linkage::Internal)
    }

    /// Whether a definition that behaves differently may replace it. LLVM never inlines those.
    pub fn is_interposable(self) -> bool {
        // SAFETY: the global is live.
        unsafe { shim::instrlower_is_interposable(self.as_value_ref()) }
    }

    /// Whether it is sure to be found in the same executable or shared library.
    pub fn is_dso_local(self) -> bool {
        // SAFETY: the global is live.
        unsafe { shim::instrlower_is_dso_local(self.as_value_ref()) }
    }

    /// Erases it unless something other than a dead constant refers to it.
    pub fn erase_if_unused(self) {
        // SAFETY: the global is live.
        unsafe { shim::instrlower_drop_dead_users(self.as_value_ref()) };
        if !self.is_used() {
            self.erase();
        }
    }

    /// Erases it, leaving poison wherever it was used.
    pub fn erase(self) {
        let global = self.as_value_ref();
        // SAFETY: the global is live, and has no users left when it goes.
        unsafe {
            // Replacing also rewrites metadata, which does not count as a use. The "CG Profile"
            // metadata is valid with an erased function's null, but not with poison.
            if self.is_used() {
                c::LLVMReplaceAllUsesWith(global, c::LLVMGetPoison(c::LLVMTypeOf(global)));
            }
            shim::instrlower_erase_global(global);
        }
    }
}

/// What the linker does with comdats, or section groups, of one name.
#[derive(Clone, Copy, PartialEq)]
pub enum ComdatKind {
    /// It keeps any one.
    Any,
    /// It keeps them all.
    NoDeduplicate,
}

impl GlobalObject {
    pub fn has_type_metadata(self) -> bool {
        // SAFETY: it is a live global object.
        unsafe { shim::instrlower_has_type_metadata(self.as_value_ref()) }
    }

    pub fn has_comdat(self) -> bool {
        self.comdat().is_some()
    }

    /// Whether its comdat has the kind [`ComdatKind::Any`].
    pub fn is_deduplicated(self) -> bool {
        self.comdat().map(Comdat::get_selection_kind) == Some(ComdatSelectionKind::Any)
    }

    fn comdat(self) -> Option<Comdat> {
        self.inkwell().get_comdat()
    }

    pub fn join_comdat(self, name: &[u8], kind: ComdatKind) {
        let deduplicate = kind == ComdatKind::Any;
        // SAFETY: it is a live global object, and LLVM copies the name.
        unsafe { shim::instrlower_set_comdat(self.as_value_ref(), text(name), deduplicate) }
    }

    /// Panics if `other` has no comdat.
    pub fn join_comdat_of(self, other: Self) {
        self.inkwell().set_comdat(other.comdat().expect("a comdat"));
    }

    pub fn is_in_section(self, name: &str) -> bool {
        let global = self.inkwell();
        global
            .get_section()
            .is_some_and(|section| section.to_bytes() == name.as_bytes())
    }

    pub fn set_section(self, name: &str) {
        self.inkwell().set_section(Some(name));
    }
}

impl Variable {
    pub fn set_constant(self) {
        self.inkwell().set_constant(true);
    }

    pub fn set_thread_local(self) {
        self.inkwell().set_thread_local(true);
    }

    pub fn set_alignment(self, bytes: u32) {
        assert!(bytes.is_power_of_two());
        self.inkwell().set_alignment(bytes);
    }

    /// Lets it lie beyond the reach of 32-bit offsets.
    pub fn use_large_code_model(self) {
        // SAFETY: it is a live variable.
        unsafe { shim::instrlower_set_large_code_model(self.as_value_ref()) }
    }

    /// Panics if the variable is only declared, since its type may then have no layout.
    pub fn align_naturally(self) {
        assert!(!self.is_declaration());
        // SAFETY: it is a live variable, whose type has a size.
        self.set_alignment(unsafe { shim::instrlower_abi_alignment(self.as_value_ref()) });
    }

    /// Panics if the variable is only declared.
    pub fn size_in_bytes(self) -> u64 {
        assert!(!self.is_declaration());
        // SAFETY: it is a live variable, whose type has a size.
        unsafe { shim::instrlower_allocated_size(self.as_value_ref()) }
    }

    /// Its name in profiles, which for a local one includes its source file.
    pub fn pgo_name(self) -> Vec<u8> {
        let name = Cell::new(Vec::new());
        let receive = Callback::new(|_, text, _| name.replace(text.to_vec()).is_empty());
        // SAFETY: it is a live variable, and the shim drops the callback before returning.
        unsafe { shim::instrlower_pgo_name(self.as_value_ref(), receive) };
        name.into_inner()
    }

    /// Panics unless `value` is a constant of the variable's type.
    pub fn set_initializer(self, value: impl BasicValue<'static>) {
        let value = value.as_basic_value_enum();
        assert!(is_constant(value));
        assert_eq!(
            value.get_type().as_any_type_enum(),
            self.inkwell().get_value_type()
        );
        self.inkwell().set_initializer(&value);
    }

    /// The initializer, if it is an integer of at most 64 bits.
    pub fn integer(self) -> Option<u64> {
        // SAFETY: it is a live variable, whose initializer is live or null.
        unsafe { integer(c::LLVMGetInitializer(self.as_value_ref())) }
    }

    /// The initializer's bytes, if it is a string.
    pub fn string(self) -> Option<Vec<u8>> {
        // SAFETY: it is a live variable, whose initializer is live or null.
        unsafe { string(c::LLVMGetInitializer(self.as_value_ref())) }
    }

    /// As [`Self::integer`], for one field of a struct.
    pub fn integer_field(self, index: u32) -> Option<u64> {
        // SAFETY: the field is live or null.
        unsafe { integer(self.field(index)) }
    }

    /// As [`Self::string`], for one field of a struct.
    pub fn string_field(self, index: u32) -> Option<Vec<u8>> {
        // SAFETY: the field is live or null.
        unsafe { string(self.field(index)) }
    }

    /// Null unless the initializer is a struct that has this field.
    fn field(self, index: u32) -> LLVMValueRef {
        // SAFETY: it is a live variable, whose initializer is read only if it is a struct.
        unsafe {
            let fields = c::LLVMIsAConstantStruct(c::LLVMGetInitializer(self.as_value_ref()));
            if fields.is_null() {
                return fields;
            }
            c::LLVMGetAggregateElement(fields, index)
        }
    }

    /// The initializer's elements, if it is an array of pointers.
    pub fn pointers(self) -> Vec<Pointer> {
        // SAFETY: it is a live variable, whose initializer is read only if it is an array.
        unsafe {
            let array = c::LLVMIsAConstantArray(c::LLVMGetInitializer(self.as_value_ref()));
            if array.is_null() {
                return Vec::new();
            }
            (0..)
                .map_while(|index| operand(array, index))
                .filter_map(|value| value.try_into().ok())
                .collect()
        }
    }

    /// The constant address of one element. Panics unless the variable is an array that has it.
    pub fn element(self, index: u32) -> Pointer {
        let array = self.inkwell().get_value_type().into_array_type();
        assert!(index < array.len());
        let int = array.get_context().i32_type();
        let indices = [0, index].map(|index| int.const_int(index.into(), false));
        // SAFETY: two constant indices suit a pointer to an array, and are in bounds.
        unsafe { self.address().const_in_bounds_gep(array, &indices) }
    }
}

/// # Safety
/// `value` is live or null.
unsafe fn integer(value: LLVMValueRef) -> Option<u64> {
    // SAFETY: the caller's promise, and the value is wrapped only if it is an integer.
    let integer = unsafe { (!c::LLVMIsAConstantInt(value).is_null()).then(|| Int::new(value)) };
    integer?.get_zero_extended_constant()
}

/// # Safety
/// `value` is live or null.
unsafe fn string(value: LLVMValueRef) -> Option<Vec<u8>> {
    // SAFETY: the caller's promise, and the value is read only if it is a string.
    unsafe {
        let array = c::LLVMIsAConstantDataArray(value);
        (!array.is_null() && c::LLVMIsConstantString(array) != 0).then(|| {
            let mut length = 0;
            let bytes = c::LLVMGetAsString(array, &mut length);
            slice::from_raw_parts(bytes.cast::<u8>(), length).to_vec()
        })
    }
}
