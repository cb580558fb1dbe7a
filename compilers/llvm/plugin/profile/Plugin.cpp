// The plugin that counts branches ($FORKWISE_BRANCH_LOG), or attaches counted chances ($FORKWISE_BRANCH_CHANCES).
#include "Passes.h"

#include "common/PluginApi.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace forkwise {
namespace {

struct ProfilePass : PassInfoMixin<ProfilePass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    FunctionAnalysisManager &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    const char *Log = std::getenv("FORKWISE_BRANCH_LOG"), *Chances = std::getenv("FORKWISE_BRANCH_CHANCES");
    Error Failure = Log       ? countBranches(M, FAM, Log)
                    : Chances ? attachChances(M, Chances)
                              : createStringError("set FORKWISE_BRANCH_LOG or FORKWISE_BRANCH_CHANCES");
    if (Failure)
      M.getContext().emitError("forkwise: " + toString(std::move(Failure)));
    return PreservedAnalyses::none();
  }
};

void registerPasses(PassBuilder &PB) {
  // Where the policy plugin predicts, so that both see the same branches.
  PB.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &Passes, auto...) { Passes.addPass(ProfilePass()); });
}

} // namespace
} // namespace forkwise

FORKWISE_PLUGIN("forkwise-profile", forkwise::registerPasses)
