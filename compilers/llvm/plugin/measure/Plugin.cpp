// The plugin for counting and forked builds. $FORKWISE_PLAN says which.
#include "Passes.h"

#include "common/PluginApi.h"
#include "versions/Rounding.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace forkwise {
namespace {

struct Build {
  std::optional<Plan> Wanted;
  std::shared_ptr<Ledger> Forks = std::make_shared<Ledger>();
};

struct InstrumentPass : PassInfoMixin<InstrumentPass> {
  PassBuilder &Builder;
  std::shared_ptr<Build> State;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    Expected<Plan> Loaded = Plan::load();
    if (!Loaded) {
      M.getContext().emitError("forkwise: " + toString(Loaded.takeError()));
      return PreservedAnalyses::all();
    }
    const Plan &P = State->Wanted.emplace(std::move(*Loaded));
    FunctionAnalysisManager &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    if (P.Mode == Plan::Count) {
      countLoops(M, FAM, P);
    } else if (P.Mode == Plan::CountCalls) {
      countCalls(M, FAM, P);
    } else if (P.Mode == Plan::ForkCalls) {
      auto Simplify = Builder.buildFunctionSimplificationPipeline(OptimizationLevel::O3, ThinOrFullLTOPhase::None);
      forkCalls(M, FAM, P, *State->Forks, Simplify);
    } else {
      watchAppliedActions(M.getContext(), State->Forks);
      forkSites(M, FAM, P, *State->Forks);
    }
    return PreservedAnalyses::none();
  }
};

struct FinishPass : PassInfoMixin<FinishPass> {
  std::shared_ptr<Build> State;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!State->Wanted)
      return PreservedAnalyses::all();
    lowerMarkers(M, *State->Wanted, *State->Forks);
    logAppliedActions(M, *State->Wanted, *State->Forks);
    // Release builds of clang verify nothing, and broken IR would be timed as if it were a fork.
    if (verifyModule(M, &errs()))
      M.getContext().emitError("forkwise: instrumentation broke the module");
    return PreservedAnalyses::none();
  }
};

void registerPasses(PassBuilder &PB) {
  auto State = std::make_shared<Build>();
  // After inlining and before the vectoriser, so that forks share their past and differ in all that follows.
  PB.registerOptimizerEarlyEPCallback(
      [State, &PB](ModulePassManager &Passes, auto...) { Passes.addPass(InstrumentPass{{}, PB, State}); });
  PB.registerOptimizerLastEPCallback([State](ModulePassManager &Passes, auto...) {
    Passes.addPass(createModuleToFunctionPassAdaptor(FenceProductsPass()));
    Passes.addPass(FinishPass{{}, State});
  });
}

} // namespace
} // namespace forkwise

FORKWISE_PLUGIN("forkwise-measure", forkwise::registerPasses)
