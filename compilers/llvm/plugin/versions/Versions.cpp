#include "Versions.h"

#include "Rounding.h"
#include "common/Copies.h"
#include "common/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace forkwise {

// Detection.cpp tests for the same ones.
constexpr char Avx2[] = ",+sse3,+ssse3,+sse4.1,+sse4.2,+popcnt,+avx,+avx2,+bmi,+bmi2,+lzcnt,+movbe";
constexpr char Avx512[] = ",+avx512f,+avx512vl,+avx512bw,+avx512dq,+avx512cd"
#if LLVM_VERSION_MAJOR < 22
                          ",+evex512"
#endif
    ;

std::optional<Processor> versionNamed(StringRef Action) {
  return StringSwitch<std::optional<Processor>>(Action)
      .EndsWith("avx2", Processor::Avx2)
      .EndsWith("avx512", Processor::FastAvx512)
      .Default(std::nullopt);
}

static std::string addedFeatures(Processor Kind) { return std::string(Avx2) + (Kind == Processor::Avx2 ? "" : Avx512); }

/// Whether flags such as -mno-bmi2 or -mgeneral-regs-only rule out one of the instructions.
static bool forbids(StringRef Features, Processor Kind) {
  std::string Added = addedFeatures(Kind) + ",+sse,+sse2";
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

static bool callsWithWideVector(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && !isa<IntrinsicInst>(Call) && passesWideVector(Call->getFunctionType());
}

/// Where the hand-over cannot be a jump, as from a function that returns a struct, both frames are on the stack.
static bool hasLargeFrame(const Function &F) {
  constexpr uint64_t MostBytes = 64 << 10;
  uint64_t Bytes = 0;
  for (const Instruction &I : instructions(F))
    if (auto *Variable = dyn_cast<AllocaInst>(&I))
      if (std::optional<TypeSize> Size = Variable->getAllocationSize(F.getParent()->getDataLayout()))
        Bytes += Size->getKnownMinValue();
  return Bytes > MostBytes;
}

bool canHaveVersion(Function &F, Processor Kind, FunctionAnalysisManager &FAM) {
  Triple Target(F.getParent()->getTargetTriple());
  StringRef Features = featuresOf(F);
  if (Target.getArch() != Triple::x86_64 || !Target.isOSBinFormatELF() || F.isDeclaration() ||
      F.hasAvailableExternallyLinkage() || F.hasOptNone() || F.isVarArg() || F.hasSection() ||
      (F.getCallingConv() != CallingConv::C && F.getCallingConv() != CallingConv::Fast))
    return false;
  if (Features.empty() || forbids(Features, Kind) || Features.contains(Kind == Processor::Avx2 ? "+avx2" : "+avx512"))
    return false;
  return canForkFunction(F) && !hasLargeFrame(F) && !passesWideVector(F.getFunctionType()) &&
         none_of(instructions(F), callsWithWideVector) && !roundsByProcessor(F, FAM);
}

void compileFor(Function &F, Processor Kind) {
  forbidFusing(F);
  if (!featuresOf(F).contains("+fma"))
    F.addFnAttr(UnfusedMark);
  F.addFnAttr("target-features", featuresOf(F).str() + addedFeatures(Kind));
  if (!F.hasFnAttribute("prefer-vector-width"))
    F.addFnAttr("prefer-vector-width", Kind == Processor::FastAvx512 ? "512" : "256");
  F.removeFnAttr(Attribute::AlwaysInline);
}

void forbidInliningInto(Function &Version) {
  for (Instruction &I : instructions(Version))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm()) {
      Call->removeFnAttr(Attribute::AlwaysInline);
      Call->setIsNoInline();
    }
}

static Function *versionOf(Function &F, Processor Kind) {
  ValueToValueMapTy Copies;
  Function *Version = copyFunction(F, Copies);
  Version->setName(F.getName() + (Kind == Processor::Avx2 ? ".avx2" : ".avx512"));
  // The linker then drops it with a duplicate of its function. Under LTO, callers may come to name it themselves.
  if (!isForLto(*F.getParent()))
    Version->setComdat(F.getComdat());
  compileFor(*Version, Kind);
  forbidInliningInto(*Version);
  Version->addFnAttr(Attribute::NoInline);
  if (F.isDSOLocal() && !F.isInterposable())
    for (Instruction &I : instructions(*Version))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction() == &F)
        Call->setCalledFunction(Version);
  return Version;
}

SmallVector<Function *> addVersionsUpTo(Function &F, Processor Best, FunctionAnalysisManager &FAM) {
  SmallVector<Processor> Kinds;
  SmallVector<Function *> Versions;
  for (Processor Kind : {Processor::FastAvx512, Processor::Avx2})
    if (Kind <= Best && canHaveVersion(F, Kind, FAM)) {
      Kinds.push_back(Kind);
      Versions.push_back(versionOf(F, Kind));
    }
  BasicBlock &Entry = F.getEntryBlock();
  BasicBlock *Body = Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca(), "plain");
  // A variable of fixed size must stay in the entry block.
  for (Instruction &I : make_early_inc_range(*Body))
    if (auto *Variable = dyn_cast<AllocaInst>(&I); Variable && isa<Constant>(Variable->getArraySize()))
      Variable->moveBefore(Entry, Entry.begin());
  Entry.getTerminator()->eraseFromParent();
  IRBuilder<> Build(&Entry);
  for (auto [Kind, Version] : zip(Kinds, Versions)) {
    BasicBlock *Next = BasicBlock::Create(F.getContext(), "older", &F, Body);
    Build.CreateCondBr(runsOn(Kind, Build), forwardTo(F, *Version), Next);
    Build.SetInsertPoint(Next);
  }
  Build.CreateBr(Body);
  F.setMemoryEffects(F.getMemoryEffects() | MemoryEffects::readOnly());
  FAM.invalidate(F, PreservedAnalyses::none());
  return Versions;
}

} // namespace forkwise
