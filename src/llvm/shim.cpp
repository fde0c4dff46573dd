// The parts of LLVM's C++ interface that its C interface lacks. Every function forwards and
// decides nothing; shim.rs declares them for Rust, in the same order.
//
// No object here has a static constructor: none may run before the release is checked.

#include <llvm-c/TargetMachine.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/ProfileData/InstrProf.h>
#include <llvm/ProfileData/InstrProfCorrelator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Support/Signals.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

// `any_cast` compares this symbol's address, so it must be the host's and not a copy of ours.
extern template struct llvm::Any::TypeId<const Module *>;

namespace {

struct Text {
  const char *data;
  size_t size;
  operator StringRef() const { return {data, size}; }
};

// A Rust slice may be empty, but not null.
Text text(StringRef string) { return {string.empty() ? "" : string.data(), string.size()}; }

// A Rust closure. What the three arguments mean depends on who calls it.
struct RawCallback {
  void *closure;
  bool (*call)(void *closure, const void *subject, Text text, unsigned number);
  void (*drop)(void *closure);
};

class Callback {
  std::shared_ptr<void> closure;
  decltype(RawCallback::call) call;

public:
  Callback(RawCallback raw) : closure(raw.closure, raw.drop), call(raw.call) {}
  bool operator()(const void *subject, StringRef string = "", unsigned number = 0) const {
    return call(closure.get(), subject, text(string), number);
  }
};

struct Platform {
  bool elf, coff, mach_o, wasm, xcoff, comdats;
  bool linux_, glibc, fuchsia, aix, free_bsd, net_bsd, solaris, windows, playstation;
  bool x86_64, aarch64, gpu, extends_i32_with_zeros, extends_i32_with_sign, large_data;
  unsigned pointer_bits;
};

struct CodeGeneration {
  bool writes_object, is_position_independent, is_small, splits_functions, uses_global_isel;
};

template <typename Type> Type value_of(cl::Option *option) {
  return static_cast<cl::opt<Type> *>(option)->getValue();
}

Loop *loop_of(FunctionAnalysisManager &analyses, BasicBlock *block) {
  return analyses.getResult<LoopAnalysis>(*block->getParent()).getLoopFor(block);
}

} // namespace

// Pass registration. On earlier releases the llvm-plugin crate does this.
#if LLVM_VERSION_MAJOR >= 18
namespace instrlower {
template <typename Unit> struct Pass : PassInfoMixin<Pass<Unit>> {
  Callback changes;
  Pass(Callback changes) : changes(changes) {}
  PreservedAnalyses run(Unit &unit, AnalysisManager<Unit> &) {
    return changes(&unit) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  static bool isRequired() { return std::is_same_v<Unit, Module>; }
};

static auto extension(Callback callback) {
  return [callback](auto &passes, OptimizationLevel level, auto...) {
    callback(&passes, "", level.getSpeedupLevel());
  };
}
} // namespace instrlower

extern "C" {
void instrlower_add_module_pass(ModulePassManager &passes, RawCallback run) {
  passes.addPass(instrlower::Pass<Module>(run));
}
void instrlower_add_function_pass(FunctionPassManager &passes, RawCallback run) {
  passes.addPass(instrlower::Pass<Function>(run));
}
void instrlower_on_pass_name(PassBuilder &builder, RawCallback raw) {
  builder.registerPipelineParsingCallback(
      [callback = Callback(raw)](StringRef name, ModulePassManager &passes,
                                 ArrayRef<PassBuilder::PipelineElement>) {
        return callback(&passes, name);
      });
}
void instrlower_at_peephole(PassBuilder &builder, RawCallback raw) {
  builder.registerPeepholeEPCallback(instrlower::extension(raw));
}
void instrlower_at_vectorizer_start(PassBuilder &builder, RawCallback raw) {
  builder.registerVectorizerStartEPCallback(instrlower::extension(raw));
}
void instrlower_at_optimizer_last(PassBuilder &builder, RawCallback raw) {
  builder.registerOptimizerLastEPCallback(instrlower::extension(raw));
}
void instrlower_at_full_lto_last(PassBuilder &builder, RawCallback raw) {
  builder.registerFullLinkTimeOptimizationLastEPCallback(instrlower::extension(raw));
}
}
#endif

extern "C" {

// The host's pass builder

bool instrlower_around_module_passes(PassBuilder &builder, RawCallback before, RawCallback after) {
  auto for_modules = [](Callback callback) {
    return [callback](StringRef pass, Any unit, auto &&...) {
      if (auto *module = any_cast<const Module *>(&unit))
        callback(*module, pass);
    };
  };
  auto on_before = for_modules(before), on_after = for_modules(after);
  auto *callbacks = builder.getPassInstrumentationCallbacks();
  if (callbacks) {
    callbacks->registerBeforeNonSkippedPassCallback(on_before);
    callbacks->registerAfterPassCallback(on_after);
  }
  return callbacks;
}
void instrlower_on_analysis_managers(PassBuilder &builder, RawCallback modules,
                                     RawCallback functions) {
  builder.registerAnalysisRegistrationCallback(
      [callback = Callback(modules)](ModuleAnalysisManager &manager) { callback(&manager); });
  builder.registerAnalysisRegistrationCallback(
      [callback = Callback(functions)](FunctionAnalysisManager &manager) { callback(&manager); });
}
FunctionPassManager *instrlower_pipeline_parse(PassBuilder &builder, Text pipeline) {
  auto passes = std::make_unique<FunctionPassManager>();
  return errorToBool(builder.parsePassPipeline(*passes, pipeline)) ? nullptr : passes.release();
}
void instrlower_pipeline_run(FunctionPassManager &passes, Function &function,
                             FunctionAnalysisManager &analyses) {
  passes.run(function, analyses);
}
void instrlower_pipeline_drop(FunctionPassManager *passes) { delete passes; }

// Analyses. A loop is named by its header.

void instrlower_invalidate_module(ModuleAnalysisManager &modules,
                                  FunctionAnalysisManager &functions, Module &module) {
  modules.invalidate(module, PreservedAnalyses::none());
  functions.clear();
}
void instrlower_invalidate_function(FunctionAnalysisManager &analyses, Function &function) {
  analyses.invalidate(function, PreservedAnalyses::none());
}
BasicBlock *instrlower_innermost_loop(FunctionAnalysisManager &analyses, BasicBlock *block) {
  Loop *loop = loop_of(analyses, block);
  return loop ? loop->getHeader() : nullptr;
}
BasicBlock *instrlower_parent_loop(FunctionAnalysisManager &analyses, BasicBlock *header) {
  Loop *loop = loop_of(analyses, header)->getParentLoop();
  return loop ? loop->getHeader() : nullptr;
}
BasicBlock *instrlower_preheader(FunctionAnalysisManager &analyses, BasicBlock *header) {
  return loop_of(analyses, header)->getLoopPreheader();
}
bool instrlower_has_dedicated_exits(FunctionAnalysisManager &analyses, BasicBlock *header) {
  return loop_of(analyses, header)->hasDedicatedExits();
}
bool instrlower_has_known_trip_count(FunctionAnalysisManager &analyses, BasicBlock *header) {
  return analyses.getResult<ScalarEvolutionAnalysis>(*header->getParent())
      .hasLoopInvariantBackedgeTakenCount(loop_of(analyses, header));
}
unsigned instrlower_max_trip_count(FunctionAnalysisManager &analyses, BasicBlock *header) {
  return analyses.getResult<ScalarEvolutionAnalysis>(*header->getParent())
      .getSmallConstantMaxTripCount(loop_of(analyses, header));
}
void instrlower_disable_runtime_unrolling(FunctionAnalysisManager &analyses, BasicBlock *header) {
  addStringMetadataToLoop(loop_of(analyses, header), "llvm.loop.unroll.runtime.disable", 1);
}
bool instrlower_is_invariant_or_recurrence(FunctionAnalysisManager &analyses, BasicBlock *header,
                                           Value *value) {
  auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(*header->getParent());
  return evolution.isSCEVable(value->getType()) &&
         evolution.getLoopDisposition(evolution.getSCEV(value), loop_of(analyses, header)) !=
             ScalarEvolution::LoopVariant;
}
uint64_t instrlower_block_frequency(FunctionAnalysisManager &analyses, BasicBlock *block) {
  auto &frequencies = analyses.getResult<BlockFrequencyAnalysis>(*block->getParent());
  return frequencies.getBlockFreq(block).getFrequency();
}
uint64_t instrlower_scale_by_edge(FunctionAnalysisManager &analyses, BasicBlock *from,
                                  unsigned successor, uint64_t frequency) {
  auto &probabilities = analyses.getResult<BranchProbabilityAnalysis>(*from->getParent());
  return probabilities.getEdgeProbability(from, successor).scale(frequency);
}

// The host's command line and diagnostics

cl::Option *instrlower_option(Text name) { return cl::getRegisteredOptions().lookup(name); }
bool instrlower_option_is_given(cl::Option *option) { return option->getNumOccurrences(); }
bool instrlower_option_bool(cl::Option *option) { return value_of<bool>(option); }
unsigned instrlower_option_unsigned(cl::Option *option) { return value_of<unsigned>(option); }
double instrlower_option_double(cl::Option *option) { return value_of<double>(option); }
unsigned instrlower_option_correlation([[maybe_unused]] cl::Option *option) {
#if LLVM_VERSION_MAJOR >= 18
  return value_of<InstrProfCorrelator::ProfCorrelatorKind>(option);
#else
  return 0;
#endif
}
void instrlower_add_option(Text name, Text help, RawCallback raw) {
  auto *option = new cl::opt<std::string>(StringRef(name), cl::desc(help));
  option->setCallback([callback = Callback(raw)](const std::string &value) {
    callback(nullptr, value);
  });
}
void instrlower_diagnose(Module &module, Text message, bool is_error) {
  module.getContext().diagnose(
      DiagnosticInfoInlineAsm(uint64_t(0), StringRef(message), is_error ? DS_Error : DS_Warning));
}
void instrlower_remove_unfinished_outputs() { sys::RunInterruptHandlers(); }
bool instrlower_has_zlib() { return compression::zlib::isAvailable(); }

CodeGeneration instrlower_code_generation(TargetMachine &machine, CodeGenFileType output) {
  return {int(output) == LLVMObjectFile, machine.isPositionIndependent(),
          machine.getCodeModel() == CodeModel::Small,
          machine.Options.EnableMachineFunctionSplitter ||
              machine.getBBSectionsType() != BasicBlockSection::None,
          bool(machine.Options.EnableGlobalISel)};
}

// Modules and globals

Platform instrlower_platform(Module &module) {
  Triple triple(module.getTargetTriple());
  auto extension = TargetLibraryInfo::getExtAttrForI32Param(triple, false);
  auto model = module.getCodeModel();
  return {triple.isOSBinFormatELF(), triple.isOSBinFormatCOFF(), triple.isOSBinFormatMachO(),
          triple.isOSBinFormatWasm(), triple.isOSBinFormatXCOFF(), triple.supportsCOMDAT(),
          triple.isOSLinux(), triple.isOSGlibc() && !triple.isMusl(), triple.isOSFuchsia(),
          triple.isOSAIX(), triple.isOSFreeBSD(), triple.isOSNetBSD(), triple.isOSSolaris(),
          triple.isOSWindows(), triple.isPS(),
          triple.getArch() == Triple::x86_64, triple.getArch() == Triple::aarch64,
          triple.isAMDGPU() || triple.isNVPTX() || triple.isSPIRV(),
          extension == Attribute::ZExt, extension == Attribute::SExt,
          model == CodeModel::Medium || model == CodeModel::Large,
          module.getDataLayout().getPointerSizeInBits()};
}
uint64_t instrlower_module_flag(Module &module, Text name) {
  auto *flag = mdconst::dyn_extract_or_null<ConstantInt>(module.getModuleFlag(name));
  return flag ? flag->getZExtValue() : 0;
}
void instrlower_append_used(Module &module, GlobalValue **globals, size_t count, bool by_linker) {
  (by_linker ? appendToUsed : appendToCompilerUsed)(module, {globals, count});
}
void instrlower_append_constructor(Module &module, Function *function, int priority) {
  appendToGlobalCtors(module, function, priority);
}
void instrlower_set_comdat(GlobalObject &global, Text name, bool deduplicate) {
  global.setComdat(global.getParent()->getOrInsertComdat(name));
  global.getComdat()->setSelectionKind(deduplicate ? Comdat::Any : Comdat::NoDeduplicate);
}
void instrlower_set_large_code_model([[maybe_unused]] GlobalVariable &global) {
#if LLVM_VERSION_MAJOR >= 18
  global.setCodeModel(CodeModel::Large);
#endif
}
void instrlower_pgo_name([[maybe_unused]] GlobalVariable &global, RawCallback raw) {
  Callback receive(raw);
#if LLVM_VERSION_MAJOR >= 19
  receive(nullptr, getPGOName(global));
#endif
}
void instrlower_declare_absolute_i32(GlobalVariable &global) {
  global.setDSOLocal(true);
  auto range = MDBuilder(global.getContext())
                   .createRange(APInt(64, INT32_MIN, true), APInt(64, INT32_MAX, true));
  global.setMetadata(LLVMContext::MD_absolute_symbol, range);
}
uint64_t instrlower_allocated_size(GlobalVariable &global) {
  return global.getParent()->getDataLayout().getTypeAllocSize(global.getValueType());
}
unsigned instrlower_abi_alignment(GlobalVariable &global) {
  return global.getParent()->getDataLayout().getABITypeAlign(global.getValueType()).value();
}
bool instrlower_has_type_metadata(GlobalObject &global) {
  return global.hasMetadata(LLVMContext::MD_type);
}
bool instrlower_is_address_taken(Function &function) { return function.hasAddressTaken(); }
bool instrlower_has_address_taken_block(Function &function) {
  return any_of(function, [](BasicBlock &block) { return block.hasAddressTaken(); });
}
bool instrlower_is_library_function(Function &function) {
  LibFunc which;
  TargetLibraryInfoImpl library{Triple(function.getParent()->getTargetTriple())};
  return library.getLibFunc(function, which);
}
Function *instrlower_clone_function(Function &function) {
  ValueToValueMapTy map;
  return CloneFunction(&function, map);
}
bool instrlower_is_interposable(GlobalValue &global) { return global.isInterposable(); }
bool instrlower_is_dso_local(GlobalValue &global) { return global.isDSOLocal(); }
void instrlower_drop_dead_users(Constant &constant) { constant.removeDeadConstantUsers(); }
void instrlower_erase_global(GlobalValue &global) { global.eraseFromParent(); }
Value *instrlower_strip_offset(Module &module, Value &pointer, int64_t &offset) {
  return GetPointerBaseWithConstantOffset(&pointer, offset, module.getDataLayout());
}

// Instructions and blocks

bool instrlower_is_speculatable(Instruction &instruction) {
  return isSafeToSpeculativelyExecute(&instruction);
}
bool instrlower_is_annotation(Instruction &instruction) {
  return instruction.isDebugOrPseudoInst() || instruction.isLifetimeStartOrEnd();
}
bool instrlower_is_static_alloca(AllocaInst &alloca) { return alloca.isStaticAlloca(); }
bool instrlower_is_must_tail_call(CallBase &call) { return call.isMustTailCall(); }
bool instrlower_call_has_attribute(CallBase &call, unsigned kind) {
  return call.hasFnAttr(Attribute::AttrKind(kind));
}
void instrlower_assembly(CallBase &call, RawCallback raw) {
  Callback receive(raw);
  if (auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    receive(nullptr, assembly->getAsmString());
}
bool instrlower_is_assembly_without_effects(CallBase &call) {
  auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  return assembly && !assembly->hasSideEffects();
}
unsigned instrlower_scalar_bits(Value &value) { return value.getType()->getScalarSizeInBits(); }
uint64_t instrlower_upper_bound(Module &module, Value *value) {
  return computeKnownBits(value, module.getDataLayout()).getMaxValue().getLimitedValue();
}
void instrlower_move_before(Instruction &instruction, Instruction &position) {
  instruction.moveBefore(*position.getParent(), position.getIterator());
}
Instruction *instrlower_first_insertion_point(BasicBlock &block) {
  auto point = block.getFirstInsertionPt();
  return point == block.end() ? nullptr : &*point;
}
BasicBlock *instrlower_split_block(Instruction *before) {
  return before->getParent()->splitBasicBlock(before);
}
Instruction *instrlower_insert_if(Value *condition, Instruction *before, bool rarely) {
  auto *weights = MDBuilder(before->getContext()).createBranchWeights(1, 1 << 20);
  return SplitBlockAndInsertIfThen(condition, before, false, rarely ? weights : nullptr);
}
BasicBlock *instrlower_split_critical_edge(Instruction *terminator, unsigned successor) {
  return SplitCriticalEdge(terminator, successor);
}
BasicBlock *instrlower_switch_target(SwitchInst *choice, ConstantInt *number) {
  return choice->findCaseValue(number)->getCaseSuccessor();
}
Instruction *instrlower_call_with_bundles_of(CallBase &model, Function *callee, Value **arguments,
                                             size_t count) {
  SmallVector<OperandBundleDef> bundles;
  model.getOperandBundlesAsDefs(bundles);
  return IRBuilder<>(&model).CreateCall(callee, ArrayRef(arguments, count), bundles);
}

} // extern "C"
