// The program still runs on every x86-64 processor, and gives the same floating-point results on all of them.
#include "Passes.h"

#include "common/Copies.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace forkwise {

// runtime/processor.c tests for the same ones.
constexpr char Avx2[] = ",+sse3,+ssse3,+sse4.1,+sse4.2,+popcnt,+avx,+avx2,+bmi,+bmi2,+lzcnt,+movbe";
constexpr char Avx512[] = ",+avx512f,+avx512vl,+avx512bw,+avx512dq,+avx512cd"
#if LLVM_VERSION_MAJOR < 22
                          ",+evex512"
#endif
    ;
// A shorter function without a loop could not earn the dispatch back.
constexpr unsigned MinStraightSize = 40;

StringRef featuresOf(const Function &F) { return F.getFnAttribute("target-features").getValueAsString(); }

static std::string addedFeatures(StringRef Instructions) {
  return std::string(Avx2) + (Instructions == "avx512" ? Avx512 : "");
}

/// Whether flags such as -mno-bmi2 or -mgeneral-regs-only rule out one of the instructions.
static bool forbids(StringRef Features, StringRef Instructions) {
  std::string Added = addedFeatures(Instructions);
  return any_of(split(Features, ','), [&](StringRef Feature) {
    return Feature.consume_front("-") && is_contained(split(Added, ','), ("+" + Feature).str());
  });
}

/// With AVX, these travel in other registers.
static bool passesWideVector(const FunctionType *Signature) {
  return any_of(Signature->subtypes(), [](const Type *T) {
    auto IsWide = [](const Type *Part) { return Part->isVectorTy() && Part->getPrimitiveSizeInBits() > 128; };
    return IsWide(T) || any_of(T->subtypes(), IsWide);
  });
}

static bool canHaveVersion(const Function &F, StringRef Instructions) {
  StringRef Features = featuresOf(F);
  if (F.isDeclaration() || F.hasAvailableExternallyLinkage() || F.hasOptNone() || F.isVarArg() || F.hasSection() ||
      Features.empty() || forbids(Features, Instructions) || Features.contains(("+" + Instructions).str()))
    return false;
  return canForkFunction(F) && !passesWideVector(F.getFunctionType()) &&
         none_of(instructions(F), [](const Instruction &I) {
           auto *Call = dyn_cast<CallBase>(&I);
           return Call && !isa<IntrinsicInst>(Call) && passesWideVector(Call->getFunctionType());
         });
}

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
  // Indexed by the runtime's flag: the plain version, and the new one.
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
    if (canHaveVersion(F, Instructions) && isWorthVersion(F, Summary, FAM))
      Versions[&F] = {};
  }
  if (Versions.empty())
    return;

  Type *Int = Type::getInt32Ty(M.getContext());
  auto *Flag = cast<GlobalVariable>(M.getOrInsertGlobal(("forkwise_has_" + Instructions).str(), Int));
  Flag->setVisibility(GlobalValue::HiddenVisibility);
  for (auto &[F, Pair] : Versions) {
    for (auto [Version, Suffix] : zip(Pair, std::array<StringRef, 2>{"plain", Instructions})) {
      ValueToValueMapTy Copies;
      Version = copyFunction(*F, Copies);
      Version->setName(F->getName() + "." + Suffix);
      Version->addFnAttr(VersionMark);
    }
    Pair[1]->addFnAttr("target-features", featuresOf(*F).str() + addedFeatures(Instructions));
    // Wider vectors slow many processors down, so they must be asked for.
    if (!F->hasFnAttribute("prefer-vector-width"))
      Pair[1]->addFnAttr("prefer-vector-width", "256");
    // Inlining the plain version would make the dispatch too large to be inlined itself.
    forbidInlining(*Pair[0]);
    Pair[1]->removeFnAttr(Attribute::AlwaysInline);
    SwitchInst *Dispatch = forwardToCopies(*F, Pair, FAM);
    Dispatch->setCondition(IRBuilder<>(Dispatch).CreateLoad(Int, Flag));
    F->setMemoryEffects(F->getMemoryEffects() | MemoryEffects::readOnly());
  }

  // A version calls its own kind without asking again, unless the linker may replace the callee.
  for (auto &[F, Pair] : Versions)
    for (auto [Kind, Version] : enumerate(Pair))
      for (Instruction &I : instructions(*Version))
        if (auto *Call = dyn_cast<CallBase>(&I))
          if (Function *Callee = Call->getCalledFunction(); Versions.count(Callee) && !Callee->isInterposable())
            if (Callee->isDSOLocal() || Callee->hasLinkOnceODRLinkage())
              Call->setCalledFunction(Versions.lookup(Callee)[Kind]);
}

} // namespace forkwise
