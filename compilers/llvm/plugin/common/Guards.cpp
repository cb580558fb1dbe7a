#include "Guards.h"

#include "Copies.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace forkwise {

static bool decidesBranch(const Instruction &I) { return isa<ICmpInst>(I) && any_of(I.users(), IsaPred<BranchInst>); }

SmallVector<Value *> guardableValues(Loop &L, FunctionAnalysisManager &FAM) {
  ScalarEvolution &SE = FAM.getResult<ScalarEvolutionAnalysis>(*L.getHeader()->getParent());
  SmallVector<const SCEV *> Strides;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (Value *Address = getLoadStorePointerOperand(&I))
        if (auto *Steps = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Address)); Steps && Steps->getLoop() == &L)
          Strides.push_back(Steps->getOperand(1));
  auto IsStride = [&](Value *V) {
    return any_of(Strides, [Own = SE.getSCEV(V)](const SCEV *Stride) {
      return SCEVExprContains(Stride, [&](const SCEV *Part) { return Part == Own; });
    });
  };
  SmallSetVector<Value *, MaxGuardable> Found;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      for (Use &Operand : I.operands())
        if (Type *T = Operand->getType(); T->isIntegerTy() && T->getIntegerBitWidth() <= 64 &&
                                          !isa<Constant>(Operand) && !isa<PHINode>(I) && L.isLoopInvariant(Operand))
          if ((I.isIntDivRem() && Operand.getOperandNo() == 1) || decidesBranch(I) || IsStride(Operand))
            Found.insert(Operand);
  return SmallVector<Value *>(Found.getArrayRef().take_front(MaxGuardable));
}

void guard(BasicBlock &Header, Value *Guarded, unsigned Usual, FunctionAnalysisManager &FAM) {
  SmallVector<LoopCopy> Copies;
  SwitchInst *Dispatch = copyLoop(Header, 2, Copies, FAM);
  IRBuilder<> Build(Dispatch);
  Value *Known = Build.CreateZExtOrTrunc(Build.getInt32(Usual), Guarded->getType());
  Dispatch->setCondition(Build.CreateZExt(Build.CreateICmpEQ(Build.CreateFreeze(Guarded), Known), Build.getInt32Ty()));
  for (BasicBlock *BB : loopAt(*Copies[1].Header, FAM).blocks())
    for (Instruction &I : *BB)
      I.replaceUsesOfWith(Guarded, Known);
  FAM.invalidate(*Dispatch->getFunction(), PreservedAnalyses::none());
}

} // namespace forkwise
