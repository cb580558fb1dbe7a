// The plugin that applies models. It has no options and reads no files, so compiler caches see all that it does.
#include "DecideLoops.h"

#include "common/PluginApi.h"

using namespace llvm;

static void registerPasses(PassBuilder &PB) {
  PB.registerOptimizerEarlyEPCallback([](ModulePassManager &Passes, OptimizationLevel Level, auto... Phase) {
    // ThinLTO unrolls and vectorises only when it links. LLVM 19 does not say which phase this is.
    if (((Phase == ThinOrFullLTOPhase::ThinLTOPreLink) || ...))
      return;
    if (Level == OptimizationLevel::O2 || Level == OptimizationLevel::O3)
      Passes.addPass(forkwise::DecideLoopsPass());
  });
  PB.registerOptimizerLastEPCallback([](ModulePassManager &Passes, auto...) {
    Passes.addPass(createModuleToFunctionPassAdaptor(forkwise::ClearRequestsPass()));
  });
  PB.registerPipelineParsingCallback([](StringRef Name, ModulePassManager &Passes, auto) {
    if (Name != "forkwise")
      return false;
    Passes.addPass(forkwise::DecideLoopsPass());
    return true;
  });
}

FORKWISE_PLUGIN("forkwise", registerPasses)
