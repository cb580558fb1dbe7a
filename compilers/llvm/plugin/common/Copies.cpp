#include "Copies.h"

#include "Instrument.h"
#include "LoopSites.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace forkwise {

static SwitchInst *dispatch(BasicBlock *From, ArrayRef<BasicBlock *> Entries) {
  IRBuilder<> Build(From);
  SwitchInst *Switch = Build.CreateSwitch(Build.getInt32(0), Entries.front(), Entries.size());
  for (unsigned Copy = 1; Copy < Entries.size(); ++Copy)
    Switch->addCase(Build.getInt32(Copy), Entries[Copy]);
  return Switch;
}

/// In LCSSA form, values leave the region only through phis, so those are all that need the copies.
static SmallVector<BasicBlock *> copyRegion(ArrayRef<BasicBlock *> Region, ValueToValueMapTy &Copies) {
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *BB : Region)
    Copies[BB] = Blocks.emplace_back(CloneBasicBlock(BB, Copies, ".fork", BB->getParent()));
  remapInstructionsInBlocks(Blocks, Copies);
  for (auto [BB, Copy] : zip(Region, Blocks))
    for (BasicBlock *Next : successors(BB))
      if (!Copies.count(Next))
        for (PHINode &Phi : Next->phis())
          Phi.addIncoming(copyOf(Phi.getIncomingValueForBlock(BB), Copies), Copy);
  return Blocks;
}

Loop &loopAt(BasicBlock &Header, FunctionAnalysisManager &FAM) {
  return *FAM.getResult<LoopAnalysis>(*Header.getParent()).getLoopFor(&Header);
}

SwitchInst *copyLoop(BasicBlock &Header, unsigned Count, SmallVectorImpl<LoopCopy> &Copies,
                     FunctionAnalysisManager &FAM, BasicBlock *Tracked) {
  Function &F = *Header.getParent();
  canonicaliseLoops(F, FAM);
  Loop &L = loopAt(Header, FAM);
  Value *Trips = tripCountAtExits(L, FAM);
  BasicBlock *Before = L.getLoopPreheader();
  SmallVector<BasicBlock *> Region{SplitBlock(Before, Before->getTerminator())}, Exits, Entries;
  append_range(Region, L.blocks());
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    if (!Exit->isEHPad()) {
      SmallSetVector<BasicBlock *, 4> Exiting(pred_begin(Exit), pred_end(Exit));
      Region.push_back(SplitBlockPredecessors(Exit, Exiting.getArrayRef(), ".end"));
    }

  while (Entries.size() < Count) {
    ValueToValueMapTy Map;
    SmallVector<BasicBlock *> Blocks = copyRegion(Region, Map);
    Entries.push_back(Blocks.front());
    SmallVector<BasicBlock *> Ends(drop_begin(Blocks, 1 + L.getNumBlocks()));
    Copies.push_back({Blocks.front(), cast<BasicBlock>(Map[&Header]), Ends, copyOf(Trips, Map),
                      cast_or_null<BasicBlock>(Map.lookup(Tracked))});
  }
  Before->getTerminator()->eraseFromParent();
  SwitchInst *Switch = dispatch(Before, Entries);
  DeleteDeadBlocks(Region, nullptr, /*KeepOneInputPHIs=*/true);
  FAM.invalidate(F, PreservedAnalyses::none());
  return Switch;
}

Function *outline(ArrayRef<BasicBlock *> Region, const CodeExtractorAnalysisCache &Cache) {
  Function *Outlined = CodeExtractor(Region, nullptr, /*AggregateArgs=*/false, nullptr, nullptr, nullptr,
                                     /*AllowVarArgs=*/false, /*AllowAlloca=*/true)
                           .extractCodeRegion(Cache);
  if (Outlined)
    Outlined->addFnAttr(Attribute::NoInline);
  return Outlined;
}

static bool needsItsOwnFrame(const Instruction &I) {
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained<std::initializer_list<Intrinsic::ID>>(
        {Intrinsic::returnaddress, Intrinsic::addressofreturnaddress, Intrinsic::frameaddress, Intrinsic::localescape},
        Call->getIntrinsicID());
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  // Assembly may define labels, which a copy would define again. An empty one is only a barrier.
  auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
  return Call->isMustTailCall() || Call->cannotDuplicate() || (Assembly && !Assembly->getAsmString().empty());
}

bool canForkFunction(const Function &F) {
  if (F.hasFnAttribute(Attribute::Naked) || F.doesNotReturn())
    return false;
  if (F.isVarArg() && any_of(F.args(), [](const Argument &A) { return A.hasPassPointeeByValueCopyAttr(); }))
    return false;
  return none_of(F, [](const BasicBlock &BB) { return BB.hasAddressTaken(); }) &&
         none_of(instructions(F), needsItsOwnFrame);
}

Function *copyFunction(Function &F, ValueToValueMapTy &Copies) {
  Function *Copy = CloneFunction(&F, Copies);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  return Copy;
}

BasicBlock *forwardTo(Function &F, Function &Copy) {
  IRBuilder<> Build(BasicBlock::Create(F.getContext(), "fork", &F));
  if (DISubprogram *Scope = F.getSubprogram())
    Build.SetCurrentDebugLocation(DILocation::get(F.getContext(), Scope->getLine(), 0, Scope));
  SmallVector<Value *> Arguments(make_pointer_range(F.args()));
  CallInst *Call = Build.CreateCall(&Copy, Arguments);
  Call->setCallingConv(F.getCallingConv());
  Call->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
  // Only a guaranteed tail call hands on the variable arguments.
  if (F.isVarArg())
    Call->setTailCallKind(CallInst::TCK_MustTail);
  Build.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  return Build.GetInsertBlock();
}

SwitchInst *forwardToCopies(Function &F, ArrayRef<Function *> Copies, FunctionAnalysisManager &FAM) {
  FAM.invalidate(F, PreservedAnalyses::none());
  for (BasicBlock &BB : F)
    BB.dropAllReferences();
  F.erase(F.begin(), F.end());
  // The copies have the source lines.
  F.setSubprogram(nullptr);
  BasicBlock *Entry = BasicBlock::Create(F.getContext(), "dispatch", &F);
  SmallVector<BasicBlock *> Calls;
  for (Function *Copy : Copies)
    Calls.push_back(forwardTo(F, *Copy));
  return dispatch(Entry, Calls);
}

} // namespace forkwise
