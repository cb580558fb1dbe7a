#include "Instrument.h"

#include "LoopSites.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace forkwise {

Value *tripCountBefore(Loop &L, Loop &Around, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  ScalarEvolution &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  const SCEV *Taken = SE.getBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Taken) || !Taken->getType()->isIntegerTy() || !SE.isLoopInvariant(Taken, &Around) ||
      !canComputeBefore(Taken, Around, SE))
    return nullptr;
  Instruction *Before = Around.getLoopPreheader()->getTerminator();
  IRBuilder<> Build(Before);
  Value *Count = Build.CreateFreeze(computeAt(Taken, Before, SE));
  return Build.CreateAdd(Build.CreateZExtOrTrunc(Count, Build.getInt64Ty()), Build.getInt64(1));
}

Value *tripCountAtExits(Loop &L, FunctionAnalysisManager &FAM) {
  // Computing the count beforehand leaves the loop exactly as it was.
  if (Value *Known = tripCountBefore(L, L, FAM))
    return Known;
  IRBuilder<> Build(L.getHeader(), L.getHeader()->begin());
  PHINode *Count = Build.CreatePHI(Build.getInt64Ty(), 2);
  Count->addIncoming(Build.getInt64(1), L.getLoopPreheader());
  Build.SetInsertPoint(L.getLoopLatch()->getTerminator());
  Count->addIncoming(Build.CreateAdd(Count, Build.getInt64(1)), L.getLoopLatch());
  return Count;
}

CallInst *callRuntime(Instruction *Before, StringRef Name, Type *Result, ArrayRef<Value *> Arguments) {
  Module &M = *Before->getModule();
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  auto *Callee = cast<Function>(M.getOrInsertFunction(Name, FunctionType::get(Result, Types, false)).getCallee());
  Triple Target(M.getTargetTriple());
  if (Target.getArch() == Triple::x86_64 || Target.isAArch64())
    Callee->setCallingConv(CallingConv::PreserveMost);
  Callee->setVisibility(GlobalValue::HiddenVisibility);
  // The program's own memory is untouched, so its loads and stores are optimised as they would be without us.
  Callee->setOnlyAccessesInaccessibleMemory();
  Callee->setDoesNotThrow();
  Callee->setWillReturn();
  Callee->addFnAttr(Attribute::NoMerge);
  CallInst *Call = IRBuilder<>(Before).CreateCall(Callee, Arguments);
  Call->setCallingConv(Callee->getCallingConv());
  return Call;
}

} // namespace forkwise
