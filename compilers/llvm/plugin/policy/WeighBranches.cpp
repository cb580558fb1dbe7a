#include "WeighBranches.h"

#include "branches/BranchFeatures.h"
#include "common/Target.h"
#include "forkwise_model.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

using namespace llvm;

namespace forkwise {
namespace {

constexpr char PassName[] = "forkwise-branch", WeighedMark[] = "forkwise.weighed";
// LLVM is this sure only where a side is unreachable or throws, and it keeps that up to date as it inlines.
constexpr float KnownToLlvm = 0.99;

const forkwise_branch_model &Model = forkwise_branches;
using Chances = SmallVector<float, 1>;

float ask(void (*Part)(const float *, float *), const BranchFeatures &X) {
  float Answer = 0;
  Part(asVector(X).data(), &Answer);
  return Answer;
}

float logistic(float Logit) { return 1 / (1 + std::exp(-Logit)); }

float chanceOfLeft(const BranchFeatures &X) { return logistic(ask(Model.chance, X)); }

/// Whether a side must come to a call that the user declared cold, or to a dead end, before it meets the other sides.
bool isDeclaredRare(const BranchSite &Site, const BasicBlock *Side, const FunctionSurvey &In) {
  auto isRare = [](const Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return isa<UnreachableInst>(I) || (Call && Call->hasFnAttr(Attribute::Cold));
  };
  const DomTreeNode *Node = Side ? In.PDT.getNode(Side) : nullptr;
  for (unsigned Step = 0; Step < MaxWalk && Node && Node->getBlock(); ++Step, Node = Node->getIDom()) {
    if (In.PDT.dominates(Node->getBlock(), Site.At->getParent()))
      break;
    if (any_of(*Node->getBlock(), isRare))
      return true;
  }
  return false;
}

/// LLVM reads these weights as a trip count. One that is too low costs a hot loop its unrolling and its registers.
Chances predictLoopExit(const BranchFeatures &X) {
  float LogTrips = Model.trips ? ask(Model.trips, X) : -INFINITY;
  if (!(std::exp(LogTrips) >= Model.least_trips))
    return {};
  return {logistic(X.leaves_loop > 0 ? -LogTrips : LogTrips)};
}

Chances predictTwoWay(const BranchSite &Site, const FunctionSurvey &In) {
  if (isDeclaredRare(Site, Site.Left, In) || isDeclaredRare(Site, Site.Right, In))
    return {};
  BranchFeatures X = describeBranch(Site, In);
  if (std::max(X.llvm_probability, 1 - X.llvm_probability) > KnownToLlvm)
    return {};
  if (X.leaves_loop)
    return predictLoopExit(X);
  float Chance = chanceOfLeft(X);
  if (!(std::max(Chance, 1 - Chance) >= Model.least_confidence))
    return {};
  return {std::clamp(Chance, 1 - Model.most_confidence, Model.most_confidence)};
}

Chances predictSwitch(ArrayRef<BranchSite> Arms, const FunctionSurvey &In) {
  // With an arm that leaves a loop, the weights would also be a trip count.
  const Loop *L = In.LI.getLoopFor(Arms.front().At->getParent());
  if (L && L->isLoopExiting(Arms.front().At->getParent()))
    return {};
  Chances Each;
  for (const BranchSite &Arm : Arms) {
    BranchFeatures X = describeBranch(Arm, In);
    float Chance = std::max(chanceOfLeft(X), (1 - Model.most_confidence) / Arms.size());
    Each.push_back(isDeclaredRare(Arm, Arm.Left, In) ? std::min(Chance, X.llvm_probability) : Chance);
  }
  float Total = std::accumulate(Each.begin(), Each.end(), 0.f);
  for (float &Chance : Each)
    Chance /= Total;
  return Each;
}

void markIfHot(Function &F, const BranchFeatures &X, OptimizationRemarkEmitter &Remarks) {
  if (!Model.hot || F.hasProfileData() || F.hasFnAttribute(Attribute::Cold) || F.hasFnAttribute(Attribute::NoInline))
    return;
  float Chance = logistic(ask(Model.hot, X));
  if (!(Chance >= Model.hot_chance))
    return;
  F.addFnAttr(Attribute::InlineHint);
  Remarks.emit([&] {
    return OptimizationRemark(PassName, "Hot", &F)
           << formatv("the branch model hints at inlining this function (hot with chance {0:f2})", Chance).str();
  });
}

void explain(const Instruction &I, const Chances &Predicted, OptimizationRemarkEmitter &Remarks) {
  if (Predicted.empty())
    return Remarks.emit([&] {
      return OptimizationRemarkMissed(PassName, "Abstained", &I)
             << "the branch model leaves this to LLVM's own estimate";
    });
  Remarks.emit([&] {
    return OptimizationRemark(PassName, "Weighed", &I)
           << formatv("the branch model gives {0} {1:@[f3]}",
                      isa<SwitchInst>(I) ? "the default, then each arm," : "true",
                      make_range(Predicted.begin(), Predicted.end()))
                  .str();
  });
}

void weigh(Function &F, const ModuleSurvey &Survey, FunctionAnalysisManager &FAM) {
  SmallVector<BranchSite> Sites = findBranchSites(F);
  FunctionSurvey In(F, Survey, FAM);
  OptimizationRemarkEmitter Remarks(&F);
  // Everything is predicted before anything changes, as it was described for training.
  SmallVector<std::pair<ArrayRef<BranchSite>, Chances>> Predictions;
  forEachChoice(ArrayRef(Sites).drop_front(), [&](ArrayRef<BranchSite> Choice) {
    const BranchSite &First = Choice.front();
    if (isHinted(First))
      return;
    bool IsSwitch = First.What == BranchSite::SwitchArm;
    Predictions.push_back({Choice, IsSwitch ? predictSwitch(Choice, In) : predictTwoWay(First, In)});
  });
  markIfHot(F, describeBranch(Sites.front(), In), Remarks);
  for (auto &[Choice, Predicted] : Predictions) {
    explain(*Choice.front().At, Predicted, Remarks);
    if (!Predicted.empty())
      setChances(Choice, Predicted);
  }
}

} // namespace

PreservedAnalyses WeighBranchesPass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (!Model.chance || !isForModels(M) || M.getNamedMetadata(WeighedMark))
    return PreservedAnalyses::all();
  M.getOrInsertNamedMetadata(WeighedMark);
  FunctionAnalysisManager &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  ModuleSurvey Survey(M, FAM);
  // With ThinLTO a sampled profile is read again when linking, and would not replace our weights.
  for (Function &F : M)
    if (hasBranchSites(F) && !F.hasOptSize() && !F.hasFnAttribute("use-sample-profile"))
      weigh(F, Survey, FAM);
  return PreservedAnalyses::none();
}

PreservedAnalyses DiscardNamesPass::run(Module &M, ModuleAnalysisManager &) {
  if (Model.chance)
    M.getContext().setDiscardValueNames(true);
  return PreservedAnalyses::all();
}

} // namespace forkwise
