#include "BranchSites.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace forkwise {

// The low bits of an id number the arms. A switch with more cases than this is left to LLVM.
constexpr unsigned MaxArms = 1 << 12;
constexpr float WeightScale = 1 << 20;

bool hasBranchSites(const Function &F) {
  return !F.isDeclaration() && !F.hasOptNone() && !F.hasFnAttribute(Attribute::Naked);
}

Value *conditionOf(Instruction &I) {
  if (auto *Branch = dyn_cast<BranchInst>(&I))
    return Branch->isConditional() ? Branch->getCondition() : nullptr;
  if (auto *Switch = dyn_cast<SwitchInst>(&I))
    return Switch->getCondition();
  auto *Select = dyn_cast<SelectInst>(&I);
  return Select && Select->getCondition()->getType()->isIntegerTy() ? Select->getCondition() : nullptr;
}

bool isHinted(const BranchSite &Site) {
  auto hasHint = [](const Instruction &I) {
    return I.hasMetadata(LLVMContext::MD_prof) || I.hasMetadata(LLVMContext::MD_unpredictable);
  };
  // In `likely(a || b)` the hint is on a later branch, which tests a phi node that the branch on `a` jumps to.
  auto decidesHinted = [&](BasicBlock *Next) {
    auto *Phi = dyn_cast<PHINode>(&Next->front());
    return Phi && Phi->getType()->isIntegerTy(1) && hasHint(*Next->getTerminator());
  };
  if (Site.What == BranchSite::Entry)
    return false;
  return hasHint(*Site.At) || (Site.What == BranchSite::Branch && any_of(successors(Site.At), decidesHinted));
}

SmallVector<BranchSite> findBranchSites(Function &F) {
  // The size tells apart most local functions that share a name.
  uint64_t Function = xxh3_64bits((F.getName() + ":" + Twine(F.getInstructionCount())).str()), Ordinal = 0;
  auto nextId = [&] { return (Function + Ordinal++) * MaxArms; };
  SmallVector<BranchSite> Sites{{BranchSite::Entry, F.getEntryBlock().getTerminator(), nextId()}};
  for (Instruction &I : instructions(F)) {
    Value *Condition = conditionOf(I);
    if (!Condition || isa<Constant>(Condition))
      continue;
    uint64_t Id = nextId();
    if (isa<SelectInst>(I)) {
      Sites.push_back({BranchSite::Select, &I, Id});
      continue;
    }
    SmallSetVector<BasicBlock *, 8> Targets(succ_begin(&I), succ_end(&I));
    if (Targets.size() < 2 || I.getNumSuccessors() > MaxArms)
      continue;
    if (isa<BranchInst>(I))
      Sites.push_back({BranchSite::Branch, &I, Id, 0, Targets[0], Targets[1]});
    else
      for (unsigned Arm = 0; Arm < Targets.size(); ++Arm)
        Sites.push_back({BranchSite::SwitchArm, &I, Id + Arm, Arm, Targets[Arm], Targets[Arm ? 0 : 1]});
  }
  return Sites;
}

void forEachChoice(ArrayRef<BranchSite> Sites, function_ref<void(ArrayRef<BranchSite>)> Visit) {
  for (size_t First = 0, End = 0; First < Sites.size(); First = End) {
    for (End = First + 1; End < Sites.size() && Sites[End].Arm;)
      ++End;
    Visit(Sites.slice(First, End - First));
  }
}

void setChances(ArrayRef<BranchSite> Choice, ArrayRef<float> Chances) {
  Instruction &I = *Choice.front().At;
  auto weight = [](float Chance) { return std::max<uint32_t>(1, Chance * WeightScale); };
  SmallVector<uint32_t> Weights;
  if (Choice.front().What == BranchSite::SwitchArm) {
    // The cases of an arm share its chance.
    DenseMap<BasicBlock *, float> Cases, Share;
    for (BasicBlock *Target : successors(&I))
      ++Cases[Target];
    for (auto [Site, Chance] : zip(Choice, Chances))
      Share[Site.Left] = Chance / Cases[Site.Left];
    for (BasicBlock *Target : successors(&I))
      Weights.push_back(weight(Share[Target]));
  } else {
    Weights = {weight(Chances.front()), weight(1 - Chances.front())};
  }
  I.setMetadata(LLVMContext::MD_prof, MDBuilder(I.getContext()).createBranchWeights(Weights));
}

} // namespace forkwise
