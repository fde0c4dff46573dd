//! A builder that always has a position, so that building cannot fail.

use inkwell::attributes::AttributeLoc;
use inkwell::builder::{Builder, BuilderError};
use inkwell::llvm_sys::LLVMInlineAsmDialect;
use inkwell::llvm_sys::core::{LLVMBuildFreeze, LLVMGetInlineAsm};
use inkwell::types::{AsTypeRef, BasicTypeEnum};
use inkwell::values::{AsValueRef, BasicMetadataValueEnum, BasicValue, CallSiteValue, PhiValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, IntPredicate};

use super::handles::{Block, Function, Instruction, Int, IntType, Pointer, Value};
use super::instructions::InstructionExt;
use super::module::Module;
use super::shim;

/// Inserts instructions in order at one place. Its loads and stores are marked `!nosanitize`:
/// sanitizers would take a biased address for the program's own memory, and check it.
pub struct Cursor<'module> {
    pub module: &'module Module,
    builder: Builder<'static>,
}

/// Inline assembly, in LLVM's notation and the target's default dialect.
#[derive(Clone, Copy)]
pub struct Assembly<'a> {
    pub text: &'a str,
    pub constraints: &'a str,
}

fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("a positioned builder and well-typed operands")
}

/// LLVM's builder assumes, and inkwell does not check, that two operands have one type.
fn check_alike(left: Int, right: Int) {
    assert_eq!(left.get_type(), right.get_type());
}

/// A function that the program declared itself may not have the type that we expect.
fn check_arguments(callee: Function, arguments: &[Value]) {
    let signature = callee.signature();
    let parameters = signature.get_param_types();
    let checked = if signature.is_var_arg() {
        parameters.len()
    } else {
        arguments.len()
    };
    let types = arguments
        .iter()
        .take(checked)
        .map(|argument| argument.get_type().into());
    assert!(
        parameters.into_iter().eq(types),
        "{} has an unexpected type",
        callee.display_name()
    );
}

impl<'module> Cursor<'module> {
    /// New instructions take the source location of `instruction`.
    pub fn before(module: &'module Module, instruction: Instruction) -> Self {
        let builder = module.context().create_builder();
        builder.position_before(&instruction);
        Self { module, builder }
    }

    /// Starts the body of a function that has none.
    pub fn in_new_body(module: &'module Module, function: Function) -> Self {
        let builder = module.context().create_builder();
        builder.position_at_end(
            module
                .context()
                .append_basic_block(function.function_value(), ""),
        );
        Self { module, builder }
    }

    /// Attaches metadata that has no content, such as `!invariant.load`.
    pub fn tag(&self, instruction: Instruction, kind: &str) {
        let context = self.module.context();
        instruction
            .set_metadata(context.metadata_node(&[]), context.get_kind_id(kind))
            .expect("a metadata node");
    }

    fn exempt_from_sanitizers(&self, access: Option<Instruction>) {
        self.tag(access.expect("a memory access"), "nosanitize");
    }

    pub fn alloca(&self, kind: IntType, name: &str) -> Pointer {
        built(self.builder.build_alloca(kind, name))
    }

    pub fn load(&self, kind: IntType, address: Pointer, name: &str) -> Int {
        let value = self.load_program_memory(kind, address, name);
        self.exempt_from_sanitizers(value.as_instruction());
        value
    }

    pub fn load_program_memory(&self, kind: IntType, address: Pointer, name: &str) -> Int {
        built(self.builder.build_load(kind, address, name)).into_int_value()
    }

    pub fn store(&self, address: Pointer, value: Int) -> Instruction {
        let store = built(self.builder.build_store(address, value));
        self.exempt_from_sanitizers(Some(store));
        store
    }

    pub fn atomic(&self, operation: AtomicRMWBinOp, address: Pointer, value: Int) {
        let order = AtomicOrdering::Monotonic;
        let update = built(
            self.builder
                .build_atomicrmw(operation, address, value, order),
        );
        self.exempt_from_sanitizers(update.as_instruction());
    }

    pub fn add(&self, left: Int, right: Int) -> Int {
        check_alike(left, right);
        built(self.builder.build_int_add(left, right, ""))
    }

    pub fn subtract(&self, left: Int, right: Int) -> Int {
        check_alike(left, right);
        built(self.builder.build_int_sub(left, right, ""))
    }

    pub fn multiply(&self, left: Int, right: Int) -> Int {
        check_alike(left, right);
        built(self.builder.build_int_mul(left, right, ""))
    }

    pub fn and(&self, left: Int, right: Int) -> Int {
        check_alike(left, right);
        built(self.builder.build_and(left, right, ""))
    }

    pub fn or(&self, left: Int, right: Int) -> Int {
        check_alike(left, right);
        built(self.builder.build_or(left, right, ""))
    }

    /// The same value, which later passes cannot take apart.
    pub fn freeze(&self, value: Int) -> Int {
        // SAFETY: the builder has a position, and freezing keeps the value's type.
        unsafe {
            Int::new(LLVMBuildFreeze(
                self.builder.as_mut_ptr(),
                value.as_value_ref(),
                c"".as_ptr(),
            ))
        }
    }

    pub fn shift_left(&self, value: Int, bits: Int) -> Int {
        check_alike(value, bits);
        built(self.builder.build_left_shift(value, bits, ""))
    }

    pub fn shift_right(&self, value: Int, bits: Int) -> Int {
        check_alike(value, bits);
        built(self.builder.build_right_shift(value, bits, false, ""))
    }

    pub fn compare(&self, predicate: IntPredicate, left: Int, right: Int) -> Int {
        check_alike(left, right);
        built(self.builder.build_int_compare(predicate, left, right, ""))
    }

    pub fn select(&self, condition: Int, if_true: Int, if_false: Int) -> Int {
        check_alike(if_true, if_false);
        built(self.builder.build_select(condition, if_true, if_false, "")).into_int_value()
    }

    /// Truncates, or extends with zeros.
    pub fn resize(&self, value: Int, kind: IntType) -> Int {
        built(
            self.builder
                .build_int_cast_sign_flag(value, kind, false, ""),
        )
    }

    pub fn pointer_to_int(&self, pointer: Pointer) -> Int {
        let word = self.module.context().i64_type();
        built(self.builder.build_ptr_to_int(pointer, word, ""))
    }

    pub fn int_to_pointer(&self, address: Int, name: &str) -> Pointer {
        let pointer = self.module.pointer_type();
        built(self.builder.build_int_to_ptr(address, pointer, name))
    }

    pub fn offset(&self, pointer: Pointer, bytes: Int) -> Pointer {
        let byte = self.module.context().i8_type();
        // SAFETY: one index suits any pointer, and the result is not marked as in bounds.
        built(unsafe { self.builder.build_gep(byte, pointer, &[bytes], "") })
    }

    pub fn phi(&self, kind: BasicTypeEnum<'static>, name: &str) -> PhiValue<'static> {
        built(self.builder.build_phi(kind, name))
    }

    pub fn branch(&self, condition: Int, [if_true, if_false]: [Block; 2]) -> Instruction {
        built(
            self.builder
                .build_conditional_branch(condition, if_true, if_false),
        )
    }

    /// Runs assembly that has side effects. Its result, a word, is `$0` in it, and `operand` is `$1`.
    pub fn assembly(&self, Assembly { text, constraints }: Assembly, operand: Pointer) -> Int {
        let word = self.module.context().i64_type();
        let kind = word.fn_type(&[operand.get_type().into()], false);
        // SAFETY: the type is live, and LLVM copies both texts.
        let code = unsafe {
            Pointer::new(LLVMGetInlineAsm(
                kind.as_type_ref(),
                text.as_ptr().cast_mut().cast(),
                text.len(),
                constraints.as_ptr().cast_mut().cast(),
                constraints.len(),
                true.into(),
                false.into(),
                LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
                false.into(),
            ))
        };
        let call = built(
            self.builder
                .build_indirect_call(kind, code, &[operand.into()], ""),
        );
        call.add_attribute(AttributeLoc::Function, self.module.attribute("nounwind"));
        call.try_as_basic_value().unwrap_basic().into_int_value()
    }

    pub fn call(&self, function: Function, arguments: &[Value]) -> CallSiteValue<'static> {
        check_arguments(function, arguments);
        let arguments: Vec<BasicMetadataValueEnum> = arguments.iter().map(|&a| a.into()).collect();
        built(
            self.builder
                .build_call(function.function_value(), &arguments, ""),
        )
    }

    /// Calls `callee` just before the call `model`, with the same operand bundles.
    pub fn call_with_bundles_of(
        model: Instruction,
        callee: Function,
        arguments: &[Value],
    ) -> Instruction {
        assert!(model.is_call());
        check_arguments(callee, arguments);
        let arguments: Vec<_> = arguments.iter().map(AsValueRef::as_value_ref).collect();
        // SAFETY: it is a live call, and the vector holds that many values of the callee's types.
        unsafe {
            Instruction::new(shim::instrlower_call_with_bundles_of(
                model.as_value_ref(),
                callee.as_value_ref(),
                arguments.as_ptr(),
                arguments.len(),
            ))
        }
    }

    pub fn call_for_value(&self, function: Function, arguments: &[Value]) -> Value {
        let call = self.call(function, arguments);
        call.try_as_basic_value().unwrap_basic()
    }

    pub fn ret(&self, value: Option<Int>) {
        let value = value.as_ref().map(|value| value as &dyn BasicValue);
        built(self.builder.build_return(value));
    }
}
