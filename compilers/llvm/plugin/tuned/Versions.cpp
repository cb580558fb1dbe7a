#include "Passes.h"

#include "common/Copies.h"
#include "versions/Rounding.h"
#include "versions/Versions.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace forkwise {

// A shorter function without a loop could not earn the dispatch back.
constexpr unsigned MinStraightSize = 40;

static bool isWorthVersion(Function &F, ProfileSummaryInfo &Summary, FunctionAnalysisManager &FAM) {
  if (F.hasProfileData() && Summary.isFunctionColdInCallGraph(&F, FAM.getResult<BlockFrequencyAnalysis>(F)))
    return false;
  return F.getInstructionCount() >= MinStraightSize || !FAM.getResult<LoopAnalysis>(F).empty();
}

static void forbidInlining(Function &F) {
  F.removeFnAttr(Attribute::AlwaysInline);
  F.addFnAttr(Attribute::NoInline);
}

void addVersions(Module &M, StringRef Instructions, ModuleAnalysisManager &MAM) {
  if (Triple(M.getTargetTriple()).getArch() != Triple::x86_64)
    return;
  FunctionAnalysisManager &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  ProfileSummaryInfo &Summary = MAM.getResult<ProfileSummaryAnalysis>(M);
  // The width of its vectors is a choice of its own, so any processor with AVX-512 will do.
  Processor Kind = Instructions == "avx2" ? Processor::Avx2 : Processor::Avx512;
  // The plain version, and the new one.
  MapVector<Function *, std::array<Function *, 2>> Versions;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    // Link-time inlining may move any function into a version, so each must be safe there or stay out.
    if (roundsByProcessor(F, FAM)) {
      forbidInlining(F);
      continue;
    }
    forbidFusing(F);
    FAM.invalidate(F, PreservedAnalyses::allInSet<CFGAnalyses>());
    if (canHaveVersion(F, Kind, FAM) && isWorthVersion(F, Summary, FAM))
      Versions[&F] = {};
  }

  for (auto &[F, Pair] : Versions) {
    for (auto [Version, Suffix] : zip(Pair, std::array<StringRef, 2>{"plain", Instructions})) {
      ValueToValueMapTy Copies;
      Version = copyFunction(*F, Copies);
      Version->setName(F->getName() + "." + Suffix);
    }
    compileFor(*Pair[1], Kind);
    // Inlining the plain version would make the dispatch too large to be inlined itself.
    forbidInlining(*Pair[0]);
    SwitchInst *Dispatch = forwardToCopies(*F, Pair, FAM);
    IRBuilder<> Build(Dispatch);
    Dispatch->setCondition(Build.CreateZExt(runsOn(Kind, Build), Build.getInt32Ty()));
    F->setMemoryEffects(F->getMemoryEffects() | MemoryEffects::readOnly());
  }

  // A version calls its own kind without asking again, unless the linker may replace the callee.
  for (auto &[F, Pair] : Versions)
    for (auto [Index, Version] : enumerate(Pair))
      for (Instruction &I : instructions(*Version))
        if (auto *Call = dyn_cast<CallBase>(&I))
          if (Function *Callee = Call->getCalledFunction(); Versions.count(Callee) && !Callee->isInterposable())
            if (Callee->isDSOLocal() || Callee->hasLinkOnceODRLinkage())
              Call->setCalledFunction(Versions.lookup(Callee)[Index]);
}

} // namespace forkwise
