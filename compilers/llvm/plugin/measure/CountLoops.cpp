#include "Passes.h"

#include "common/Copies.h"
#include "common/Guards.h"
#include "common/Log.h"
#include "common/LoopSites.h"
#include "timer/forkwise_timer.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace forkwise {

static json::Object describeSite(const LoopSite &Site, std::string Shape, const LoopFeatures &X, const Plan &P,
                                 FunctionAnalysisManager &FAM) {
  Function &F = *Site.L->getHeader()->getParent();
  std::string Unit = P.relative(F.getParent()->getSourceFileName()), File = Unit;
  unsigned Line = 0;
  if (DILocation *Start = Site.L->getStartLoc()) {
    SmallString<128> Path(sys::path::is_absolute(Start->getFilename()) ? "" : Start->getDirectory());
    sys::path::append(Path, Start->getFilename());
    File = P.relative(Path);
    Line = Start->getLine();
  }
  json::Array Actions;
  auto Fits = [&](const LoopAction &A) { return A.sizeAfter(*Site.L, X) && A.findsItsObject(*Site.L, FAM); };
  for (const NamedAction &Candidate : P.Actions)
    if ((Candidate.OfFunction ? Candidate.OfFunction->Matters(F) : Fits(Candidate.Action)) &&
        (!Candidate.Version || canHaveVersion(F, *Candidate.Version, FAM)))
      Actions.push_back(Candidate.Name);
  return json::Object{{"site", hexId(P.siteId(F, Site.Ordinal))},
                      {"unit", Unit},
                      {"function", demangle(F.getName())},
                      {"symbol", asText(F.getName())},
                      {"shape", Shape},
                      {"file", File},
                      {"line", Line},
                      {"features", json::Array(X)},
                      {"actions", std::move(Actions)},
                      {"function_can_fork", canForkFunction(F)}};
}

GlobalVariable *createCounter(Module &M, uint64_t Site) {
  IRBuilder<> Build(M.getContext());
  Constant *Zero = Build.getInt64(0), *Anchor = M.getOrInsertGlobal("forkwise_anchor", Build.getInt8Ty());
  Constant *Start = ConstantStruct::getAnon({Build.getInt64(Site), Zero, Zero, Zero, Anchor});
  auto *Counter = new GlobalVariable(M, Start->getType(), false, GlobalValue::InternalLinkage, Start, "forkwise.count");
  Counter->setSection(FORKWISE_COUNTER_SECTION);
  Counter->setAlignment(Align(alignof(forkwise_counter)));
  return Counter;
}

// Threads may lose an update now and then, which cannot make a hot loop look cold.
void increase(GlobalVariable *Counter, size_t Offset, Value *Amount, Instruction *Before) {
  IRBuilder<> Build(Before);
  Value *Field = Build.CreateConstGEP1_64(Build.getInt8Ty(), Counter, Offset);
  LoadInst *Old = Build.CreateAlignedLoad(Build.getInt64Ty(), Field, Align(8));
  Old->setAtomic(AtomicOrdering::Monotonic);
  Build.CreateAlignedStore(Build.CreateAdd(Old, Amount), Field, Align(8))->setAtomic(AtomicOrdering::Monotonic);
}

static void instrument(Loop &L, GlobalVariable *Counter, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  Value *One = ConstantInt::get(Type::getInt64Ty(F.getContext()), 1), *Trips = tripCountAtExits(L, FAM);
  increase(Counter, offsetof(forkwise_counter, invocations), One, F.getEntryBlock().getTerminator());
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits) {
    Instruction *First = &*Exit->getFirstInsertionPt();
    increase(Counter, offsetof(forkwise_counter, entries), One, First);
    increase(Counter, offsetof(forkwise_counter, iterations), Trips, First);
  }
  F.removeFnAttr(Attribute::Memory);
}

/// Boyer and Moore's vote for the value that a loop is entered with most often. The counter's entries are its lead,
/// which it has had at least as often, and its iterations are the value. Its invocations are 1, which counts processes.
static void vote(Value *Guardable, GlobalVariable *Counter, Instruction *Before) {
  IRBuilder<> Build(Before);
  auto Field = [&](size_t Offset) { return Build.CreateConstGEP1_64(Build.getInt8Ty(), Counter, Offset); };
  Value *Lead = Field(offsetof(forkwise_counter, entries)), *Leader = Field(offsetof(forkwise_counter, iterations));
  Value *Now = Build.CreateZExt(Build.CreateFreeze(Guardable), Build.getInt64Ty());
  Now = Build.CreateBinaryIntrinsic(Intrinsic::umin, Now, Build.getInt64(1u << 31));
  Value *Votes = Build.CreateLoad(Build.getInt64Ty(), Lead, /*isVolatile=*/true);
  Value *Best = Build.CreateLoad(Build.getInt64Ty(), Leader, /*isVolatile=*/true);
  Best = Build.CreateSelect(Build.CreateIsNull(Votes), Now, Best);
  Value *Change = Build.CreateSelect(Build.CreateICmpEQ(Best, Now), Build.getInt64(1), Build.getInt64(-1));
  Build.CreateStore(Best, Leader, /*isVolatile=*/true);
  Build.CreateStore(Build.CreateAdd(Votes, Change), Lead, /*isVolatile=*/true);
  Build.CreateStore(Build.getInt64(1), Field(offsetof(forkwise_counter, invocations)), /*isVolatile=*/true);
}

void countLoops(Module &M, FunctionAnalysisManager &FAM, const Plan &P) {
  json::Array Records;
  SmallVector<GlobalValue *> Counters;
  for (Function &F : M) {
    SmallVector<LoopSite> Sites = findLoopSites(F, FAM);
    if (Sites.empty())
      continue;
    // All features are taken before the first counter goes in, as they are when a model decides.
    LoopFeatures OfFunction = describeFunction(F, FAM);
    MapVector<Loop *, uint64_t> Nests;
    SmallVector<std::tuple<uint64_t, Value *, Loop *>> Ballots;
    for (auto [Site, Shape] : zip(Sites, shapesOf(Sites))) {
      json::Object Record = describeSite(Site, Shape, describeLoop(*Site.L, OfFunction, FAM), P, FAM);
      Loop *Outer = nestAround(*Site.L);
      Record["nest"] =
          Outer ? hexId(Nests.insert({Outer, P.siteId(F, NestOrdinals + Site.Ordinal)}).first->second) : "";
      if (any_of(P.Actions, [](const NamedAction &Candidate) { return Candidate.Action.Guard; })) {
        json::Array Ids;
        for (Value *Guardable : guardableValues(*Site.L, FAM)) {
          uint64_t Id = P.siteId(F, GuardOrdinals + MaxGuardable * Site.Ordinal + Ids.size());
          Ballots.push_back({Id, Guardable, Site.L});
          Ids.push_back(hexId(Id));
        }
        Record["values"] = std::move(Ids);
      }
      Records.push_back(std::move(Record));
    }
    for (auto [Id, Guardable, L] : Ballots) {
      GlobalVariable *Counter = createCounter(M, Id);
      vote(Guardable, Counter, L->getLoopPreheader()->getTerminator());
      Counters.push_back(Counter);
    }
    for (auto [Outer, Id] : Nests) {
      GlobalVariable *Counter = createCounter(M, Id);
      increase(Counter, offsetof(forkwise_counter, entries), ConstantInt::get(Type::getInt64Ty(M.getContext()), 1),
               Outer->getLoopPreheader()->getTerminator());
      Counters.push_back(Counter);
    }
    for (const LoopSite &Site : Sites) {
      GlobalVariable *Counter = createCounter(M, P.siteId(F, Site.Ordinal));
      instrument(*Site.L, Counter, FAM);
      Counters.push_back(Counter);
    }
    FAM.invalidate(F, PreservedAnalyses::none());
  }
  appendToUsed(M, Counters);
  P.log(M, std::move(Records));
}

} // namespace forkwise
