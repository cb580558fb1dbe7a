#include "Passes.h"

#include "common/Copies.h"
#include "common/Instrument.h"
#include "runtime/forkwise_adapt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace forkwise {

/// Makes the call only if `Condition`, which is seldom, holds.
static void callSeldom(Value *Condition, Instruction *Before, StringRef Name, ArrayRef<Value *> Arguments) {
  MDNode *Seldom = MDBuilder(Before->getContext()).createBranchWeights(1, FORKWISE_ADAPT_GAP);
  Instruction *Then = SplitBlockAndInsertIfThen(Condition, Before->getIterator(), /*Unreachable=*/false, Seldom);
  CallInst *Call = callRuntime(Then, Name, Type::getVoidTy(Before->getContext()), Arguments);
  Call->getCalledFunction()->setMemoryEffects(MemoryEffects::inaccessibleOrArgMemOnly());
}

void makeAdaptive(BasicBlock &Header, StringRef Label, ArrayRef<std::string> Actions, FunctionAnalysisManager &FAM) {
  Function &F = *Header.getParent();
  SmallVector<LoopCopy> Copies;
  SwitchInst *Dispatch = copyLoop(Header, Actions.size(), Copies, FAM);
  IRBuilder<> Build(Dispatch);
  auto *Bytes = ArrayType::get(Build.getInt8Ty(), sizeof(forkwise_adaptive));
  auto *Variable =
      new GlobalVariable(*F.getParent(), Bytes, false, GlobalValue::InternalLinkage, Constant::getNullValue(Bytes),
                         "forkwise.adaptive", nullptr, GlobalValue::GeneralDynamicTLSModel);
  Variable->setAlignment(Align(alignof(forkwise_adaptive)));
  Value *Site = Build.CreateGlobalString((Label + "\t" + join(Actions, ",")).str(), "forkwise.site");

  // Once it has settled, an entry costs this countdown and the switch.
  Value *State = Build.CreateThreadLocalAddress(Variable);
  Value *Left = Build.CreateLoad(Build.getInt32Ty(), State);
  Build.CreateStore(Build.CreateSub(Left, Build.getInt32(1)), State);
  Value *Timed = Build.CreateICmpSLE(Left, Build.getInt32(0));
  callSeldom(Timed, Dispatch, "forkwise_adapt_begin", State);
  Build.SetInsertPoint(Dispatch);
  Value *Current = Build.CreateConstGEP1_64(Build.getInt8Ty(), State, offsetof(forkwise_adaptive, current));
  Dispatch->setCondition(Build.CreateLoad(Build.getInt32Ty(), Current));

  for (const LoopCopy &Copy : Copies)
    for (BasicBlock *End : Copy.Ends)
      callSeldom(Timed, End->getTerminator(), "forkwise_adapt_end",
                 {State, Copy.Trips, Build.getInt32(Actions.size()), Site});
  F.removeFnAttr(Attribute::Memory);
  FAM.invalidate(F, PreservedAnalyses::none());
  for (auto [Copy, Action] : zip(Copies, Actions))
    requestNamed(loopAt(*Copy.Header, FAM), Action);
}

} // namespace forkwise
