#include "Passes.h"

#include "calls/CallSites.h"
#include "common/Copies.h"
#include "common/LoopSites.h"
#include "timer/forkwise_timer.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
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

  /// `WithNest` copies and times the loop around it too.
  void forkLoop(BasicBlock &Header, bool WithNest) {
    Function &F = *Header.getParent();
    canonicaliseLoops(F, FAM);
    Loop &L = loopAt(Header, FAM), &Timed = WithNest && L.getParentLoop() ? *L.getParentLoop() : L;
    Value *InnerTrips = &Timed == &L ? nullptr : plausibleTrips(L, Timed);
    SmallVector<LoopCopy> Copies;
    choose(copyLoop(*Timed.getHeader(), Forks.size(), Copies, FAM, &Header));
    for (auto [Fork, Copy] : enumerate(Copies)) {
      begin(Copy.Entry->getTerminator(), Fork);
      for (BasicBlock *End : Copy.Ends)
        end(End->getTerminator(), Fork,
            InnerTrips ? IRBuilder<>(End->getTerminator()).CreateMul(Copy.Trips, InnerTrips) : Copy.Trips);
      requestAction(loopAt(*Copy.Tracked, FAM), Forks[Fork].Action, FirstTag + Fork);
    }
    for (auto [Fork, Copy] : zip(Forks, Copies))
      if (Fork.Version)
        moveIntoVersion(Copy, *Fork.Version);
  }

  void forkFunction(Function &F, BasicBlock &Header) {
    DenseMap<ReturnInst *, Value *> Trips = tripsAtReturns(F, loopAt(Header, FAM));
    SmallVector<Function *> Clones;
    for (unsigned Fork = 0; Fork < Forks.size(); ++Fork) {
      ValueToValueMapTy Copies;
      Function *Clone = Clones.emplace_back(copyFunction(F, Copies));
      begin(&*Clone->getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), Fork);
      for (auto [Return, Count] : Trips)
        end(cast<Instruction>(Copies[Return]), Fork, copyOf(Count, Copies));
      if (const FunctionAction *Whole = Forks[Fork].OfFunction) {
        Whole->Apply(*Clone);
        continue;
      }
      if (std::optional<Processor> Version = Forks[Fork].Version)
        compileFor(*Clone, *Version);
      requestAction(loopAt(*cast<BasicBlock>(Copies[&Header]), FAM), Forks[Fork].Action, FirstTag + Fork);
      runRequestedPasses(*Clone, FAM);
    }
    choose(forwardToCopies(F, Clones, FAM));
  }

  SmallVector<Function *> copyWithCalls(Function &F, FunctionPassManager &Simplify) {
    SmallVector<CallBase *> Calls = definedCalls(F);
    SmallVector<Function *> Clones;
    for (unsigned Fork = 0; Fork < Forks.size(); ++Fork) {
      ValueToValueMapTy Copies;
      Function *Clone = Clones.emplace_back(copyFunction(F, Copies));
      if (std::optional<unsigned> Ordinal = Forks[Fork].Call; Ordinal && *Ordinal < Calls.size()) {
        InlineFunctionInfo Info;
        InlineFunction(*cast<CallBase>(Copies[Calls[*Ordinal]]), Info, /*MergeAttributes=*/true);
      }
      // The twins are simplified again too, so that forks differ in the call alone.
      Simplify.run(*Clone, FAM);
      Clone->removeFnAttr(Attribute::Memory);
      begin(&*Clone->getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), Fork);
      for (BasicBlock &BB : *Clone)
        if (isa<ReturnInst>(BB.getTerminator()))
          end(BB.getTerminator(), Fork, Build.getInt64(1));
      FAM.invalidate(*Clone, PreservedAnalyses::none());
    }
    return Clones;
  }

  void choose(SwitchInst *Dispatch) {
    Dispatch->setCondition(callRuntime(Dispatch, "forkwise_choose", Type::getInt32Ty(Unit->getContext()), Unit));
  }

private:
  /// The count of a loop that is skipped may be anything.
  Value *plausibleTrips(Loop &L, Loop &Around) {
    Value *Trips = tripCountBefore(L, Around, FAM);
    IRBuilder<> Before(Around.getLoopPreheader()->getTerminator());
    return Trips ? Before.CreateSelect(Before.CreateICmpULT(Trips, Before.getInt64(1 << 24)), Trips, Before.getInt64(1))
                 : nullptr;
  }

  /// Instructions are chosen for whole functions. The loop loses what it knew of its pointers, so its gain is not too
  /// high.
  void moveIntoVersion(const LoopCopy &Copy, Processor Kind) {
    Function &F = *Copy.Entry->getParent();
    canonicaliseLoops(F, FAM);
    SmallVector<BasicBlock *> Region{Copy.Entry};
    append_range(Region, loopAt(*Copy.Header, FAM).blocks());
    append_range(Region, Copy.Ends);
    FAM.invalidate(F, PreservedAnalyses::none());
    if (Function *Version = outline(Region, CodeExtractorAnalysisCache(F))) {
      compileFor(*Version, Kind);
      runRequestedPasses(*Version, FAM);
    }
  }

  void begin(Instruction *Before, unsigned Fork) {
    callRuntime(Before, BeginMarker, Build.getVoidTy(), Build.getInt32(FirstTag + Fork))->setCannotDuplicate();
  }

  void end(Instruction *Before, unsigned Fork, Value *Trips) {
    callRuntime(Before, EndMarker, Build.getVoidTy(), {Build.getInt32(FirstTag + Fork), Unit, Trips});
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

  FunctionAnalysisManager &FAM;
  ArrayRef<NamedAction> Forks;
  unsigned FirstTag;
  IRBuilder<> Build;
  GlobalVariable *Unit;
};

/// Many of LLVM's passes take quadratic time in a function's loops, so that many forks must not share one.
constexpr size_t MaxForkedLoopsInFunction = 16;

using PlannedLoops = SmallVector<std::pair<uint64_t, BasicBlock *>>;

/// Moves each loop into a function of its own, where that is possible. The headers stay the same blocks.
void outlineLoops(Function &F, const PlannedLoops &Planned, bool WithNests, FunctionAnalysisManager &FAM) {
  SmallVector<SmallVector<BasicBlock *>, 0> Regions;
  for (auto [Id, Header] : Planned) {
    Loop &L = loopAt(*Header, FAM);
    Regions.emplace_back((WithNests ? L.getParentLoop() : &L)->getBlocks());
  }
  FAM.invalidate(F, PreservedAnalyses::none());
  CodeExtractorAnalysisCache Cache(F);
  for (const auto &Region : Regions)
    outline(Region, Cache);
}

} // namespace

void forkSites(Module &M, FunctionAnalysisManager &FAM, const Plan &P, Ledger &Records) {
  StripDebugInfo(M);
  for (Function *F : SmallVector<Function *>(make_pointer_range(M))) {
    // Forking makes LoopInfo stale, so the sites are remembered by their headers.
    PlannedLoops Planned;
    for (const LoopSite &Site : findLoopSites(*F, FAM))
      if (uint64_t Id = P.siteId(*F, Site.Ordinal);
          P.Sites.count(Id) && (P.Mode != Plan::ForkNests || nestAround(*Site.L)))
        Planned.push_back({Id, Site.L->getHeader()});
    if (Planned.empty())
      continue;
    F->removeFnAttr(Attribute::Memory);
    if (bool WithNests = P.Mode == Plan::ForkNests; WithNests || P.Mode == Plan::ForkLoops) {
      if (Planned.size() > MaxForkedLoopsInFunction)
        outlineLoops(*F, Planned, WithNests, FAM);
      SetVector<Function *> Forked;
      for (auto [Id, Header] : Planned) {
        Forked.insert(Header->getParent());
        Forker(M, FAM, Records, Id, P.Sites.at(Id)).forkLoop(*Header, WithNests);
      }
      for (Function *Each : Forked)
        runRequestedPasses(*Each, FAM);
    } else if (canForkFunction(*F)) {
      auto [Id, Header] = Planned.front();
      Forker(M, FAM, Records, Id, P.Sites.at(Id)).forkFunction(*F, *Header);
    }
  }
}

void forkCalls(Module &M, FunctionAnalysisManager &FAM, const Plan &P, Ledger &Records, FunctionPassManager &Simplify) {
  StripDebugInfo(M);
  // A function keeps its body until all forks are made, since one of them may inline it.
  SmallVector<std::tuple<std::unique_ptr<Forker>, Function *, SmallVector<Function *>>, 0> Forked;
  for (Function *F : SmallVector<Function *>(make_pointer_range(M)))
    if (uint64_t Id = P.siteId(*F, CallOrdinals); P.Sites.count(Id) && !F->isDeclaration() && canForkFunction(*F)) {
      auto Maker = std::make_unique<Forker>(M, FAM, Records, Id, P.Sites.at(Id));
      SmallVector<Function *> Clones = Maker->copyWithCalls(*F, Simplify);
      Forked.emplace_back(std::move(Maker), F, Clones);
    }
  for (auto &[Maker, F, Clones] : Forked) {
    F->removeFnAttr(Attribute::Memory);
    Maker->choose(forwardToCopies(*F, Clones, FAM));
  }
}

} // namespace forkwise
