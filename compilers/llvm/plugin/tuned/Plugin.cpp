// The plugin that applies a file of decisions. With $FORKWISE_TUNING_LOG it also describes each module there.
#include "Passes.h"

#include "common/Log.h"
#include "common/PluginApi.h"
#include "versions/Rounding.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace forkwise {
namespace {

constexpr char TunedMark[] = "forkwise.tuned";

struct TunePass : PassInfoMixin<TunePass> {
  PassBuilder &Builder;

  Error tune(Module &M, ModuleAnalysisManager &MAM) {
    Expected<Decisions> D = Decisions::load();
    if (!D)
      return D.takeError();
    FunctionAnalysisManager &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    const char *Log = std::getenv("FORKWISE_TUNING_LOG");
    json::Object Record = Log ? describeModule(M, FAM) : json::Object();
    if (Log)
      Record["reorders"] = any_of(M, [&](Function &F) { return !F.isDeclaration() && allowsReordering(F, FAM); });

    FunctionPassManager Sequence;
    // Nested, because a pipeline may not begin with a loop pass.
    if (!D->Passes.empty())
      if (Error Failure = Builder.parsePassPipeline(Sequence, "function(" + D->Passes + ")"))
        return Failure;
    for (Function &F : M) {
      if (F.isDeclaration() || F.hasOptNone())
        continue;
      Sequence.run(F, FAM);
      for (StringRef Name : D->Everywhere)
        if (const FunctionAction *Action = FunctionAction::named(Name); Action->Matters(F)) {
          Action->Apply(F);
          FAM.clear(F, F.getName());
        }
    }
    if (!D->Versions.empty())
      addVersions(M, D->Versions, MAM);
    auto Simplify = Builder.buildFunctionSimplificationPipeline(OptimizationLevel::O3, ThinOrFullLTOPhase::None);
    Record["applied"] = applyLocals(M, *D, Simplify, FAM);
    if (!Log)
      return Error::success();
    SmallString<128> Source(M.getSourceFileName());
    if (std::error_code Failure = sys::fs::make_absolute(Source))
      return createFileError(Source, Failure);
    Record["source"] = asText(Source);
    return writeLog(Log, json::Array{std::move(Record)});
  }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    // Fat LTO runs the pipeline twice.
    if (M.getNamedMetadata(TunedMark))
      return PreservedAnalyses::all();
    M.getOrInsertNamedMetadata(TunedMark);
    if (Error Failure = tune(M, MAM))
      M.getContext().emitError("forkwise: " + toString(std::move(Failure)));
    return PreservedAnalyses::none();
  }
};

void registerPasses(PassBuilder &PB) {
  // Where the measuring plugin forks, so that both see the same loops.
  PB.registerOptimizerEarlyEPCallback([&PB](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(TunePass{{}, PB});
  });
  PB.registerOptimizerLastEPCallback([](ModulePassManager &Passes, OptimizationLevel, auto... Phase) {
    Passes.addPass(createModuleToFunctionPassAdaptor(ClearRequestsPass()));
    // ThinLTO vectorises in the linker, whose code generator fuses only what flags allow. LLVM 19 gives no phase.
    if ((... && (Phase != ThinOrFullLTOPhase::ThinLTOPreLink)))
      Passes.addPass(createModuleToFunctionPassAdaptor(FenceProductsPass()));
  });
}

} // namespace
} // namespace forkwise

FORKWISE_PLUGIN("forkwise-tuned", forkwise::registerPasses)
