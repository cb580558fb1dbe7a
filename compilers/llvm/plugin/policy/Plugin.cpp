// The plugin that applies models. It has no options and reads no files, so compiler caches see all that it does.
#include "DecideLoops.h"
#include "Placement.h"
#include "WeighBranches.h"

#include "common/LoopAction.h"
#include "common/PluginApi.h"
#include "forkwise_model.h"
#include "versions/Rounding.h"

using namespace llvm;

static bool isForSpeed(OptimizationLevel Level) {
  return Level == OptimizationLevel::O2 || Level == OptimizationLevel::O3;
}

/// Whether this is a build with -fprofile-generate or -fprofile-use. The builder only tells by the passes that it adds.
static bool instrumentsOrReadsProfile(PassBuilder &PB) {
  std::string Names;
  raw_string_ostream Out(Names);
  PB.buildO0DefaultPipeline(OptimizationLevel::O0).printPipeline(Out, [](StringRef Name) { return Name; });
  return StringRef(Names).contains("PGOInstrumentation");
}

namespace {
struct DecideLoopsIfPass : PassInfoMixin<DecideLoopsIfPass> {
  std::shared_ptr<bool> Wanted;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    return *Wanted ? forkwise::DecideLoopsPass().run(M, MAM) : PreservedAnalyses::all();
  }
};
} // namespace

static void registerPasses(PassBuilder &PB) {
  // Weights decide where such a profile's counters go, so ours would make it read back wrongly. They come after it.
  auto Waits = std::make_shared<bool>(false);
  PB.registerPipelineEarlySimplificationEPCallback(
      [&PB, Waits](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
        if (!isForSpeed(Level))
          return;
        *Waits = instrumentsOrReadsProfile(PB);
        if (!*Waits)
          Passes.addPass(forkwise::WeighBranchesPass());
        Passes.addPass(forkwise::DiscardNamesPass());
      });
  // ThinLTO unrolls and vectorises only when it links. LLVM 19 tells which phase this is only by the passes it adds.
  // Fat objects go through two pipelines, so each pass has an answer of its own.
  auto Latest = std::make_shared<std::shared_ptr<bool>>();
  PB.registerVectorizerStartEPCallback([Latest](FunctionPassManager &, OptimizationLevel Level, auto...) {
    if (isForSpeed(Level) && *Latest)
      **Latest = true;
  });
  PB.registerOptimizerEarlyEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
    if (!isForSpeed(Level))
      return;
    if (*Waits)
      Passes.addPass(forkwise::WeighBranchesPass());
    *Latest = std::make_shared<bool>(false);
    Passes.addPass(DecideLoopsIfPass{{}, *Latest});
  });
  PB.registerOptimizerLastEPCallback([Latest](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
    FunctionPassManager Last;
    Last.addPass(forkwise::ClearRequestsPass());
    Last.addPass(forkwise::FenceProductsPass());
    if (isForSpeed(Level) && *Latest && **Latest && forkwise_models->heuristic)
      Last.addPass(forkwise::PlaceLoopsPass());
    Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Last)));
  });
  PB.registerPipelineParsingCallback([](StringRef Name, ModulePassManager &Passes, auto) {
    if (Name == "forkwise")
      Passes.addPass(forkwise::DecideLoopsPass());
    if (Name == "forkwise-branch")
      Passes.addPass(forkwise::WeighBranchesPass());
    return Name == "forkwise" || Name == "forkwise-branch";
  });
}

FORKWISE_PLUGIN("forkwise", registerPasses)
