#include "Placement.h"

#include "common/Compat.h"
#include "common/Target.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace forkwise {

// In LLVM's units of code size, of which one is some three or four bytes.
constexpr float HalfLine = 6, Line = 20;
constexpr unsigned FewIterations = 8;

/// LLVM also aligns the targets of jumps within a loop, which would spread one with two ways over several lines.
static bool hasOneWay(const Loop &L) {
  return all_of(L.blocks(), [&](const BasicBlock *BB) {
    return count_if(successors(BB), [&](const BasicBlock *Next) { return L.contains(Next); }) == 1;
  });
}

/// What is left over from vectorising or unrolling ends too soon to repay the padding.
static bool endsSoon(const Loop &L, bool HasVectors, ScalarEvolution &SE) {
  unsigned Most = SE.getSmallConstantMaxTripCount(&L);
  return (Most && Most <= FewIterations) || (!HasVectors && getBooleanLoopAttribute(&L, "llvm.loop.isvectorized"));
}

PreservedAnalyses PlaceLoopsPass::run(Function &F, FunctionAnalysisManager &FAM) {
  if (!isForModels(*F.getParent()) || F.hasOptSize() || F.hasFnAttribute(Attribute::Cold))
    return PreservedAnalyses::all();
  auto &TTI = FAM.getResult<TargetIRAnalysis>(F);
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!L->isInnermost() || !hasOneWay(*L) || findOptionMDForLoop(L, "llvm.loop.align"))
      continue;
    float Size = 0;
    bool Calls = false, HasVectors = false;
    for (const BasicBlock *BB : L->blocks())
      for (const Instruction &I : *BB) {
        Size += costValue(TTI.getInstructionCost(&I, TargetTransformInfo::TCK_CodeSize));
        Calls |= isa<CallBase>(I) && !isa<IntrinsicInst>(I);
        HasVectors |= I.getType()->isVectorTy();
      }
    if (Size <= Line && !Calls && !endsSoon(*L, HasVectors, FAM.getResult<ScalarEvolutionAnalysis>(F)))
      addStringMetadataToLoop(L, "llvm.loop.align", Size <= HalfLine ? 32 : 64);
  }
  return PreservedAnalyses::all();
}

} // namespace forkwise
