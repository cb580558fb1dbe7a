#include "Passes.h"

#include "branches/BranchFeatures.h"
#include "common/Log.h"
#include "timer/forkwise_timer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Base64.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace forkwise {

static json::Object describeFunction(Function &F, ArrayRef<BranchSite> Sites, const FunctionSurvey &In) {
  json::Array Ids, Hinted;
  std::string Features;
  for (const BranchSite &Site : Sites) {
    Ids.push_back(utohexstr(Site.Id, /*LowerCase=*/true, /*Width=*/16));
    Hinted.push_back(isHinted(Site));
    BranchVector X = asVector(describeBranch(Site, In));
    Features.append(reinterpret_cast<const char *>(X.data()), sizeof X);
  }
  return json::Object{{"function", asText(demangle(F.getName()))},
                      {"sites", std::move(Ids)},
                      {"hinted", std::move(Hinted)},
                      {"features", encodeBase64(Features)}};
}

static GlobalVariable *createCounters(Module &M, ArrayRef<BranchSite> Sites) {
  IRBuilder<> Build(M.getContext());
  Constant *Zero = Build.getInt64(0), *Anchor = M.getOrInsertGlobal("forkwise_anchor", Build.getInt8Ty());
  SmallVector<Constant *> Counters;
  for (const BranchSite &Site : Sites)
    Counters.push_back(ConstantStruct::getAnon({Build.getInt64(Site.Id), Zero, Zero, Zero, Anchor}));
  Constant *Start = ConstantArray::get(ArrayType::get(Counters.front()->getType(), Counters.size()), Counters);
  auto *Array = new GlobalVariable(M, Start->getType(), false, GlobalValue::InternalLinkage, Start, "forkwise.count");
  Array->setSection(FORKWISE_COUNTER_SECTION);
  Array->setAlignment(Align(alignof(forkwise_counter)));
  return Array;
}

/// Each function gets its own array. LLVM's call graph would walk a shared one again for every function.
static GlobalVariable *instrument(Module &M, ArrayRef<BranchSite> Sites) {
  IRBuilder<> Build(M.getContext());
  GlobalVariable *Counters = createCounters(M, Sites);
  // Threads may lose an update now and then, which barely moves a ratio.
  auto increase = [&](size_t Index, size_t Offset, Value *Amount) {
    Value *Field = Build.CreateConstGEP1_64(Build.getInt8Ty(), Counters, Index * sizeof(forkwise_counter) + Offset);
    Build.CreateStore(Build.CreateAdd(Build.CreateLoad(Build.getInt64Ty(), Field), Amount), Field);
  };
  for (auto [Index, Site] : enumerate(Sites)) {
    Instruction *Before = Site.At;
    if (Site.What == BranchSite::Entry)
      Before = &*Site.At->getFunction()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    else if (Site.What == BranchSite::SwitchArm)
      Before = SplitKnownCriticalEdge(Site.At, GetSuccessorNumber(Site.At->getParent(), Site.Left),
                                      CriticalEdgeSplittingOptions().setMergeIdenticalEdges())
                   ->getTerminator();
    Build.SetInsertPoint(Before);
    // A select may test an undefined value whose result is never used.
    Value *Left = Site.What == BranchSite::Branch || Site.What == BranchSite::Select
                      ? Build.CreateZExt(Build.CreateFreeze(conditionOf(*Site.At)), Build.getInt64Ty())
                      : Build.getInt64(1);
    // The timer's runtime writes out these counters as it does those of loops.
    increase(Index, offsetof(forkwise_counter, entries), Build.getInt64(1));
    increase(Index, offsetof(forkwise_counter, iterations), Left);
  }
  return Counters;
}

/// Counts do not depend on what follows, and the rest of the optimiser takes most of a build's time.
static void skipOptimisation(Function &F) {
  // The function now writes to its counters.
  F.removeFnAttr(Attribute::Memory);
  if (F.hasFnAttribute(Attribute::AlwaysInline))
    return;
  F.removeFnAttr(Attribute::OptimizeForSize);
  F.removeFnAttr(Attribute::MinSize);
  // A function that only exists for inlining may have no other definition.
  if (!F.hasAvailableExternallyLinkage()) {
    F.addFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::OptimizeNone);
  } else {
    F.removeFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::AlwaysInline);
  }
}

Error countBranches(Module &M, FunctionAnalysisManager &FAM, StringRef LogFolder) {
  ModuleSurvey Survey(M, FAM);
  SmallVector<SmallVector<BranchSite>, 0> All;
  json::Array Records;
  // All features are taken before the first counter goes in, as they are when a model predicts.
  for (Function &F : make_filter_range(M, hasBranchSites)) {
    All.push_back(findBranchSites(F));
    Records.push_back(describeFunction(F, All.back(), FunctionSurvey(F, Survey, FAM)));
  }
  if (All.empty())
    return Error::success();
  SmallVector<GlobalValue *> Counters;
  for (ArrayRef<BranchSite> Sites : All) {
    Counters.push_back(instrument(M, Sites));
    skipOptimisation(*Sites.front().At->getFunction());
  }
  appendToUsed(M, Counters);
  return writeLog(LogFolder, std::move(Records));
}

} // namespace forkwise
