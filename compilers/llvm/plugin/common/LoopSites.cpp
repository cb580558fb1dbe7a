#include "LoopSites.h"

#include "Compat.h"
#include "nests/Nest.h"
#include "versions/Rounding.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

namespace forkwise {

// No action fits under the growth cap for a longer loop, and its features would cost quadratic time.
constexpr unsigned MaxSiteSize = 400;

bool hasUserHints(const Loop &L) {
  MDNode *ID = L.getLoopID();
  if (!ID || findOptionMDForLoopID(ID, StripMark))
    return false;
  return any_of(drop_begin(ID->operands()), [](const MDOperand &Operand) {
    auto *Option = dyn_cast<MDNode>(Operand);
    auto *Name = Option && Option->getNumOperands() ? dyn_cast_or_null<MDString>(Option->getOperand(0)) : nullptr;
    if (!Name)
      return false;
    StringRef Key = Name->getString();
    return Key.consume_front("llvm.loop.") &&
           any_of(std::initializer_list<StringRef>{"unroll", "vectorize", "interleave", "distribute", "align",
                                                   "isvectorized", "parallel_accesses", "disable_nonforced"},
                  [&](StringRef Prefix) { return Key.starts_with(Prefix); });
  });
}

bool canComputeBefore(const SCEV *S, const Loop &L, ScalarEvolution &SE) {
  if (isa<SCEVConstant>(S))
    return true;
  SCEVExpander Expander = expanderFor(SE, *L.getHeader()->getParent());
  // Only in the mode of computeAt does it see that an enclosing loop lacks a preheader.
  Expander.disableCanonicalMode();
  return Expander.isSafeToExpandAt(S, L.getLoopPreheader()->getTerminator());
}

Value *computeAt(const SCEV *S, Instruction *Before, ScalarEvolution &SE) {
  SCEVExpander Expander = expanderFor(SE, *Before->getFunction());
  // Canonical mode would add an induction variable to the enclosing loops.
  Expander.disableCanonicalMode();
  return Expander.expandCodeFor(S, S->getType(), Before);
}

unsigned loopSize(const Loop &L) {
  unsigned Size = 0;
  for (const BasicBlock *BB : L.blocks())
    Size += count_if(*BB, [](const Instruction &I) { return !I.isDebugOrPseudoInst(); });
  return Size;
}

static bool canCopy(const Loop &L) {
  if (!L.isLoopSimplifyForm() || !L.isSafeToClone())
    return false;
  for (const BasicBlock *BB : L.blocks()) {
    if (BB->hasAddressTaken() || isa<CallBrInst>(BB->getTerminator()))
      return false;
    for (const Instruction &I : *BB) {
      auto *Call = dyn_cast<CallBase>(&I);
      // Inline assembly may define labels, which a copy would define again.
      if (Call && (Call->isConvergent() || Call->isInlineAsm() || Call->hasFnAttr(Attribute::ReturnsTwice)))
        return false;
      if (I.getType()->isTokenTy() || isa<AllocaInst>(I))
        return false;
    }
  }
  return true;
}

Loop *nestAround(const Loop &L) {
  Loop *Parent = L.getParentLoop();
  bool IsFlat = Parent && all_of(*Parent, [](const Loop *Inner) { return Inner->isInnermost(); });
  return IsFlat && loopSize(*Parent) <= MaxSiteSize && canCopy(*Parent) ? Parent : nullptr;
}

void canonicaliseLoops(Function &F, FunctionAnalysisManager &FAM) {
  FAM.invalidate(F, LoopSimplifyPass().run(F, FAM));
  FAM.invalidate(F, LCSSAPass().run(F, FAM));
}

SmallVector<LoopSite> findLoopSites(Function &F, FunctionAnalysisManager &FAM) {
  SmallVector<LoopSite> Sites;
  if (F.isDeclaration() || F.hasOptNone() || F.hasOptSize() || F.hasAvailableExternallyLinkage() ||
      FAM.getResult<LoopAnalysis>(F).empty())
    return Sites;
  canonicaliseLoops(F, FAM);
  unsigned Ordinal = 0;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!L->isInnermost())
      continue;
    auto RoundsByWidth = [](const BasicBlock *BB) { return any_of(*BB, isFusedOnlyAsScalar); };
    if (!hasUserHints(*L) && none_of(L->blocks(), RoundsByWidth) && loopSize(*L) <= MaxSiteSize && canCopy(*L))
      Sites.push_back({L, Ordinal});
    ++Ordinal;
  }
  return Sites;
}

SmallVector<std::string> shapesOf(ArrayRef<LoopSite> Sites) {
  SmallVector<std::string> Shapes;
  StringMap<unsigned> Seen;
  for (const LoopSite &Site : Sites) {
    SmallVector<std::string> Operations;
    for (const BasicBlock *BB : Site.L->blocks())
      for (const Instruction &I : *BB)
        if (!I.isDebugOrPseudoInst())
          Operations.push_back(I.getOpcodeName() + utostr(I.getType()->getScalarSizeInBits()));
    sort(Operations);
    std::string Hash = utohexstr(xxh3_64bits(join(Operations, " ")) >> 32, /*LowerCase=*/true, /*Width=*/8);
    Shapes.push_back(Hash + "-" + utostr(Seen[Hash]++));
  }
  return Shapes;
}

} // namespace forkwise
