#include "Passes.h"

#include "common/LoopSites.h"
#include "timer/forkwise_timer.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace forkwise {
namespace {

class Forker {
public:
  Forker(Module &M, FunctionAnalysisManager &FAM, Ledger &Records, uint64_t Site, ArrayRef<NamedAction> Forks)
      : FAM(FAM), Forks(Forks), FirstTag(Records.size()), Build(M.getContext()) {
    for (unsigned Fork = 0; Fork < Forks.size(); ++Fork)
      Records.push_back({Site, Fork});
    auto *Bytes = ArrayType::get(Build.getInt8Ty(), sizeof(forkwise_state));
    auto *State = new GlobalVariable(M, Bytes, false, GlobalValue::InternalLinkage, Constant::getNullValue(Bytes),
                                     "forkwise.state");
    State->setAlignment(Align(64));
    Constant *Fields = ConstantStruct::getAnon({Build.getInt64(Site), Build.getInt64(Forks.size()), State});
    Unit = new GlobalVariable(M, Fields->getType(), false, GlobalValue::InternalLinkage, Fields, "forkwise.unit");
    Unit->setSection(FORKWISE_UNIT_SECTION);
    Unit->setAlignment(Align(alignof(forkwise_unit)));
    appendToUsed(M, Unit);
  }

  void forkLoop(Function &F, BasicBlock *Header) {
    canonicaliseLoops(F, FAM);
    Loop &L = loopAt(Header);
    Value *Trips = tripCountAtExits(L, FAM);
    BasicBlock *Dispatch = L.getLoopPreheader();
    SmallVector<BasicBlock *> Region{SplitBlock(Dispatch, Dispatch->getTerminator())}, Exits;
    append_range(Region, L.blocks());
    L.getUniqueExitBlocks(Exits);
    // An entry that ends in an exception passes no end marker, and leaves no sample.
    for (BasicBlock *Exit : Exits)
      if (!Exit->isEHPad()) {
        SmallSetVector<BasicBlock *, 4> Exiting(pred_begin(Exit), pred_end(Exit));
        Region.push_back(SplitBlockPredecessors(Exit, Exiting.getArrayRef(), ".end"));
      }

    SmallVector<BasicBlock *> Entries, Headers;
    for (unsigned Fork = 0; Fork < Forks.size(); ++Fork) {
      ValueToValueMapTy Copies;
      SmallVector<BasicBlock *> Blocks = copyRegion(Region, Copies);
      Entries.push_back(Blocks.front());
      Headers.push_back(cast<BasicBlock>(Copies[Header]));
      begin(Blocks.front()->getTerminator(), Fork);
      for (BasicBlock *End : drop_begin(Blocks, 1 + L.getNumBlocks()))
        end(End->getTerminator(), Fork, copyOf(Trips, Copies));
    }
    dispatch(Dispatch, Entries);
    DeleteDeadBlocks(Region, nullptr, /*KeepOneInputPHIs=*/true);
    FAM.invalidate(F, PreservedAnalyses::none());
    for (auto [Fork, Copy] : enumerate(Headers))
      requestAction(loopAt(Copy), Forks[Fork].Action, FirstTag + Fork);
  }

  void forkFunction(Function &F, BasicBlock *Header) {
    DenseMap<ReturnInst *, Value *> Trips = tripsAtReturns(F, loopAt(Header));
    SmallVector<Function *> Clones;
    for (unsigned Fork = 0; Fork < Forks.size(); ++Fork) {
      ValueToValueMapTy Copies;
      Function *Clone = Clones.emplace_back(CloneFunction(&F, Copies));
      Clone->setLinkage(GlobalValue::InternalLinkage);
      Clone->setComdat(nullptr);
      begin(&*Clone->getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), Fork);
      for (auto [Return, Count] : Trips)
        end(cast<Instruction>(Copies[Return]), Fork, copyOf(Count, Copies));
      requestAction(loopAt(cast<BasicBlock>(Copies[Header])), Forks[Fork].Action, FirstTag + Fork);
      runRequestedPasses(*Clone, FAM);
    }

    FAM.invalidate(F, PreservedAnalyses::none());
    for (BasicBlock &BB : F)
      BB.dropAllReferences();
    F.erase(F.begin(), F.end());
    BasicBlock *Entry = BasicBlock::Create(F.getContext(), "dispatch", &F);
    new UnreachableInst(F.getContext(), Entry);
    SmallVector<BasicBlock *> Calls;
    for (Function *Clone : Clones)
      Calls.push_back(forwardTo(F, *Clone));
    dispatch(Entry, Calls);
  }

private:
  Loop &loopAt(BasicBlock *Header) { return *FAM.getResult<LoopAnalysis>(*Header->getParent()).getLoopFor(Header); }

  static Value *copyOf(Value *Original, ValueToValueMapTy &Copies) {
    Value *Copy = Copies.lookup(Original);
    return Copy ? Copy : Original;
  }

  void begin(Instruction *Before, unsigned Fork) {
    callRuntime(Before, BeginMarker, Build.getVoidTy(), Build.getInt32(FirstTag + Fork))->setCannotDuplicate();
  }

  void end(Instruction *Before, unsigned Fork, Value *Trips) {
    callRuntime(Before, EndMarker, Build.getVoidTy(), {Build.getInt32(FirstTag + Fork), Unit, Trips});
  }

  void dispatch(BasicBlock *From, ArrayRef<BasicBlock *> Entries) {
    Instruction *Old = From->getTerminator();
    Value *Choice = callRuntime(Old, "forkwise_choose", Build.getInt32Ty(), Unit);
    Build.SetInsertPoint(Old);
    SwitchInst *Switch = Build.CreateSwitch(Choice, Entries.front(), Entries.size());
    for (unsigned Fork = 1; Fork < Entries.size(); ++Fork)
      Switch->addCase(Build.getInt32(Fork), Entries[Fork]);
    Old->eraseFromParent();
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

  /// A running sum would change the enclosing loops, so a call of a nest counts as one iteration.
  DenseMap<ReturnInst *, Value *> tripsAtReturns(Function &F, Loop &L) {
    SSAUpdater Trips;
    Trips.Initialize(Build.getInt64Ty(), "trips");
    Trips.AddAvailableValue(&F.getEntryBlock(), Build.getInt64(1));
    if (L.isOutermost()) {
      Value *Count = tripCountAtExits(L, FAM);
      SmallVector<BasicBlock *> Exits;
      L.getUniqueExitBlocks(Exits);
      for (BasicBlock *Exit : Exits)
        Trips.AddAvailableValue(Exit, Count);
    }
    DenseMap<ReturnInst *, Value *> AtReturns;
    for (BasicBlock &BB : F)
      if (auto *Return = dyn_cast<ReturnInst>(BB.getTerminator()))
        AtReturns[Return] = Trips.GetValueAtEndOfBlock(&BB);
    return AtReturns;
  }

  BasicBlock *forwardTo(Function &F, Function &Clone) {
    Build.SetInsertPoint(BasicBlock::Create(F.getContext(), "fork", &F));
    SmallVector<Value *> Arguments(make_pointer_range(F.args()));
    CallInst *Call = Build.CreateCall(&Clone, Arguments);
    Call->setCallingConv(F.getCallingConv());
    Call->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
    // Only a guaranteed tail call hands on the variable arguments.
    if (F.isVarArg())
      Call->setTailCallKind(CallInst::TCK_MustTail);
    Build.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
    return Build.GetInsertBlock();
  }

  FunctionAnalysisManager &FAM;
  ArrayRef<NamedAction> Forks;
  unsigned FirstTag;
  IRBuilder<> Build;
  GlobalVariable *Unit;
};

bool needsItsOwnFrame(const Instruction &I) {
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained<std::initializer_list<Intrinsic::ID>>(
        {Intrinsic::returnaddress, Intrinsic::addressofreturnaddress, Intrinsic::frameaddress, Intrinsic::localescape},
        Call->getIntrinsicID());
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && (Call->isMustTailCall() || Call->cannotDuplicate() || Call->isInlineAsm());
}

} // namespace

bool canForkFunction(const Function &F) {
  if (F.hasFnAttribute(Attribute::Naked) || F.doesNotReturn())
    return false;
  if (F.isVarArg() && any_of(F.args(), [](const Argument &A) { return A.hasPassPointeeByValueCopyAttr(); }))
    return false;
  return none_of(F, [](const BasicBlock &BB) { return BB.hasAddressTaken(); }) &&
         none_of(instructions(F), needsItsOwnFrame);
}

void forkSites(Module &M, FunctionAnalysisManager &FAM, const Plan &P, Ledger &Records) {
  StripDebugInfo(M);
  for (Function *F : SmallVector<Function *>(make_pointer_range(M))) {
    // Forking makes LoopInfo stale, so the sites are remembered by their headers.
    SmallVector<std::pair<uint64_t, BasicBlock *>> Planned;
    for (const LoopSite &Site : findLoopSites(*F, FAM))
      if (uint64_t Id = P.siteId(*F, Site.Ordinal); P.Sites.count(Id))
        Planned.push_back({Id, Site.L->getHeader()});
    if (Planned.empty())
      continue;
    F->removeFnAttr(Attribute::Memory);
    if (P.Mode == Plan::ForkLoops) {
      for (auto [Id, Header] : Planned)
        Forker(M, FAM, Records, Id, P.Sites.at(Id)).forkLoop(*F, Header);
      runRequestedPasses(*F, FAM);
    } else if (canForkFunction(*F)) {
      auto [Id, Header] = Planned.front();
      Forker(M, FAM, Records, Id, P.Sites.at(Id)).forkFunction(*F, Header);
    }
  }
}

} // namespace forkwise
