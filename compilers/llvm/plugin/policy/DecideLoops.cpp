#include "DecideLoops.h"

#include "common/ActionDiagnostics.h"
#include "common/LoopAction.h"
#include "common/LoopSites.h"
#include "forkwise_model.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace forkwise {
namespace {

constexpr char PassName[] = "forkwise", DecidedMark[] = "forkwise.decided";

struct Choice {
  const forkwise_model *Model;
  StringRef Name;
  LoopAction Action;
  float Score;
};

std::optional<Choice> ask(const forkwise_model &Model, const Loop &L, const LoopFeatures &X) {
  SmallVector<float, 32> Scores(Model.action_count);
  Model.predict(X.data(), Scores.data());
  std::optional<Choice> Best;
  for (auto [Index, Score] : enumerate(Scores)) {
    if (!(Score > (Best ? Best->Score : Model.threshold)))
      continue;
    std::optional<LoopAction> Action = LoopAction::parse(Model.actions[Index]);
    if (Action && Action->sizeAfter(L, X))
      Best = Choice{&Model, Model.actions[Index], *Action, Score};
  }
  return Best;
}

/// The first model that wants more than alignment wins: two actions together were not what either one learned from.
std::optional<Choice> choose(const Loop &L, const LoopFeatures &X) {
  std::optional<Choice> Best;
  for (const forkwise_model *Model = forkwise_models; Model->heuristic && (!Best || Best->Name == "align"); ++Model)
    if (std::optional<Choice> Answer = ask(*Model, L, X))
      Best = Answer;
  return Best;
}

void explain(const Loop &L, const std::optional<Choice> &Chosen, OptimizationRemarkEmitter &Remarks) {
  if (!Chosen)
    return Remarks.emit([&] {
      return OptimizationRemarkMissed(PassName, "Abstained", L.getStartLoc(), L.getHeader())
             << "no action scores above its model's threshold, so LLVM's own choice stands";
    });
  Remarks.emit([&] {
    return OptimizationRemark(PassName, "Decided", L.getStartLoc(), L.getHeader())
           << "the " << Chosen->Model->heuristic << " model chose " << ore::NV("Action", Chosen->Name)
           << formatv(" (score {0:f4}, threshold {1:f4})", Chosen->Score, Chosen->Model->threshold).str();
  });
}

bool decide(Function &F, FunctionAnalysisManager &FAM) {
  // A real profile gives LLVM trip counts, which the models never saw.
  if (F.hasProfileData())
    return false;
  SmallVector<LoopSite> Sites = findLoopSites(F, FAM);
  if (Sites.empty())
    return false;
  LoopFeatures OfFunction = describeFunction(F, FAM);
  SmallVector<std::pair<Loop *, LoopAction>> Requests;
  for (const LoopSite &Site : Sites) {
    std::optional<Choice> Chosen = choose(*Site.L, describeLoop(*Site.L, OfFunction, FAM));
    explain(*Site.L, Chosen, FAM.getResult<OptimizationRemarkEmitterAnalysis>(F));
    if (Chosen)
      Requests.push_back({Site.L, Chosen->Action});
  }
  if (Requests.empty())
    return false;
  for (auto &[L, Action] : Requests)
    requestAction(*L, Action, /*Tag=*/0);
  // The results of dependence analysis rest on the hints that were there when it ran.
  FAM.invalidate(F, PreservedAnalyses::allInSet<CFGAnalyses>());
  runRequestedPasses(F, FAM);
  return true;
}

} // namespace

PreservedAnalyses DecideLoopsPass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (M.getNamedMetadata(DecidedMark))
    return PreservedAnalyses::all();
  M.getOrInsertNamedMetadata(DecidedMark);
  FunctionAnalysisManager &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  bool Requested = false;
  for (Function &F : M)
    Requested |= decide(F, FAM);
  if (Requested)
    filterActionDiagnostics(M.getContext());
  // Each function's analyses were invalidated as it changed.
  PreservedAnalyses Kept = PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
  Kept.preserve<FunctionAnalysisManagerModuleProxy>();
  return Kept;
}

} // namespace forkwise
