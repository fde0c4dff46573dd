// rustc always asks LLVM's lowering for atomic updates. This plugin runs that same lowering first,
// with plain ones, so that the Rust program has the same baseline as the others.
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Transforms/Instrumentation/InstrProfiling.h"

using namespace llvm;

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "plain-builtin", "1", [](PassBuilder &builder) {
            builder.registerPipelineStartEPCallback([](ModulePassManager &passes, OptimizationLevel) {
              passes.addPass(InstrProfilingLoweringPass(InstrProfOptions(), false));
            });
          }};
}
