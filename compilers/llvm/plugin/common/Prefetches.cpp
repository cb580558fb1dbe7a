#include "Prefetches.h"

#include "LoopSites.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace forkwise {
namespace {

// An address is computed twice, so a longer computation would cost more than the prefetch can save.
constexpr unsigned MaxSteps = 24, MaxPrefetches = 4;

/// An access, and all that its address is computed from in the loop, operands first.
struct Indirect {
  Instruction *Access;
  SmallSetVector<Instruction *, 8> Steps{};
};

/// Only then may a load of a later iteration be made now: it is sure to come, and its memory stays as accessible.
bool runsToItsEnd(const Loop &L, ScalarEvolution &SE) {
  if (!L.isLoopSimplifyForm() || L.getExitingBlock() != L.getLoopLatch())
    return false;
  const SCEV *Last = SE.getBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Last) || SE.getTypeSizeInBits(Last->getType()) > 64 || !canComputeBefore(Last, L, SE))
    return false;
  return all_of(L.blocks(), [](const BasicBlock *BB) {
    return all_of(*BB, [](const Instruction &I) {
      auto *Call = dyn_cast<CallBase>(&I);
      return isGuaranteedToTransferExecutionToSuccessor(&I) && !I.isAtomic() && !I.isVolatile() &&
             (!Call || Call->doesNotAccessMemory() || Call->isDebugOrPseudoInst());
    });
  });
}

const SCEVAddRecExpr *strideOf(LoadInst &Load, const Loop &L, ScalarEvolution &SE) {
  auto *Address = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Load.getPointerOperand()));
  bool IsStrided = Address && Address->getLoop() == &L && Address->isAffine() &&
                   canComputeBefore(Address->getStart(), L, SE) && canComputeBefore(Address->getOperand(1), L, SE);
  return IsStrided ? Address : nullptr;
}

bool trace(Value *V, const Loop &L, ScalarEvolution &SE, Indirect &Found, unsigned Depth = 0) {
  auto *Step = dyn_cast<Instruction>(V);
  if (!Step || !L.contains(Step) || Found.Steps.contains(Step))
    return true;
  if (auto *Load = dyn_cast<LoadInst>(Step)) {
    if (!strideOf(*Load, L, SE))
      return false;
  } else {
    // The loop has just divided by the same number.
    bool DividesAgain = (Step->getOpcode() == Instruction::URem || Step->getOpcode() == Instruction::UDiv) &&
                        L.isLoopInvariant(Step->getOperand(1));
    if (Depth > MaxSteps || isa<PHINode>(Step) || !(DividesAgain || isSafeToSpeculativelyExecute(Step)) ||
        !all_of(Step->operands(), [&](Value *Operand) { return trace(Operand, L, SE, Found, Depth + 1); }))
      return false;
  }
  Found.Steps.insert(Step);
  return Found.Steps.size() <= MaxSteps;
}

SmallVector<Indirect> indirectAccesses(Loop &L, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  ScalarEvolution &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  DominatorTree &Dominators = FAM.getResult<DominatorTreeAnalysis>(F);
  SmallVector<Indirect> All;
  if (!runsToItsEnd(L, SE) || F.hasFnAttribute(Attribute::SanitizeMemory))
    return All;
  SmallPtrSet<Value *, 8> Addresses;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      Value *Address = getLoadStorePointerOperand(&I);
      // What the access depends on dominates it, so that runs in every iteration too.
      if (!Address || !Dominators.dominates(BB, L.getLoopLatch()) || getLoadStoreAddressSpace(&I) ||
          !Addresses.insert(Address).second)
        continue;
      if (Indirect Found{&I};
          All.size() < MaxPrefetches && trace(Address, L, SE, Found) && any_of(Found.Steps, IsaPred<LoadInst>))
        All.push_back(std::move(Found));
    }
  return All;
}

} // namespace

bool canPrefetch(Loop &L, FunctionAnalysisManager &FAM) { return !indirectAccesses(L, FAM).empty(); }

bool prefetch(Loop &L, unsigned Distance, FunctionAnalysisManager &FAM) {
  SmallVector<Indirect> All = indirectAccesses(L, FAM);
  if (All.empty())
    return false;
  ScalarEvolution &SE = FAM.getResult<ScalarEvolutionAnalysis>(*L.getHeader()->getParent());
  Type *Count = Type::getInt64Ty(L.getHeader()->getContext());
  const SCEV *Ahead = SE.getAddRecExpr(SE.getConstant(Count, Distance), SE.getOne(Count), &L, SCEV::FlagAnyWrap);
  const SCEV *Later = SE.getUMinExpr(Ahead, SE.getNoopOrZeroExtend(SE.getBackedgeTakenCount(&L), Count));
  Later = SE.getUnknown(computeAt(Later, &*L.getHeader()->getFirstInsertionPt(), SE));
  for (const Indirect &Each : All) {
    IRBuilder<> Build(Each.Access);
    ValueToValueMapTy Copies;
    for (Instruction *Step : Each.Steps)
      if (auto *Load = dyn_cast<LoadInst>(Step)) {
        Value *Address = computeAt(strideOf(*Load, L, SE)->evaluateAtIteration(Later, SE), Each.Access, SE);
        // The loop may not have written it yet.
        Copies[Step] = Build.CreateFreeze(Build.CreateAlignedLoad(Load->getType(), Address, Load->getAlign()));
      } else {
        Instruction *Copy = Build.Insert(Step->clone());
        Copy->dropPoisonGeneratingAnnotations();
        Copy->dropUBImplyingAttrsAndMetadata();
        RemapInstruction(Copy, Copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
        Copies[Step] = Copy;
      }
    // For reading, into every level of the cache, as data.
    Value *Address = Copies[getLoadStorePointerOperand(Each.Access)];
    Build.CreateIntrinsic(Intrinsic::prefetch, {Address->getType()},
                          {Address, Build.getInt32(0), Build.getInt32(3), Build.getInt32(1)});
  }
  return true;
}

} // namespace forkwise
