#include "FunctionAction.h"

#include "Shortcuts.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace forkwise {

template <typename Kind> static bool contains(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) { return isa<Kind>(I); });
}

static void withholdProfile(Function &F) {
  F.setMetadata(LLVMContext::MD_prof, nullptr);
  for (Instruction &I : instructions(F))
    I.setMetadata(LLVMContext::MD_prof, nullptr);
}

/// The back end turns a select into a branch unless it is told that the condition cannot be predicted.
static void keepSelects(Function &F) {
  MDNode *Unpredictable = MDBuilder(F.getContext()).createUnpredictable();
  for (Instruction &I : instructions(F))
    if (isa<SelectInst>(I))
      I.setMetadata(LLVMContext::MD_unpredictable, Unpredictable);
}

static bool hasFeature(const Function &F, StringRef Name) {
  return F.getFnAttribute("target-features").getValueAsString().contains(Name);
}

static const FunctionAction Actions[] = {
    {"unprofiled", [](const Function &F) { return F.hasProfileData(); }, withholdProfile},
    {"branchless", contains<SelectInst>, keepSelects},
    {"small", [](const Function &F) { return !F.hasOptSize(); },
     [](Function &F) { F.addFnAttr(Attribute::OptimizeForSize); }},
    {"notables", contains<SwitchInst>, [](Function &F) { F.addFnAttr("no-jump-tables", "true"); }},
    {"shortcuts", hasShortcuts, addShortcuts},
    {"vectors128", [](const Function &F) { return hasFeature(F, "+avx2"); },
     [](Function &F) { F.addFnAttr("prefer-vector-width", "128"); }},
    {"vectors256", [](const Function &F) { return hasFeature(F, "+avx512f"); },
     [](Function &F) { F.addFnAttr("prefer-vector-width", "256"); }},
    {"vectors512", [](const Function &F) { return hasFeature(F, "+avx512f"); },
     [](Function &F) { F.addFnAttr("prefer-vector-width", "512"); }},
};

const FunctionAction *FunctionAction::named(StringRef Name) {
  const auto *Found = find_if(Actions, [&](const FunctionAction &Action) { return Action.Name == Name; });
  return Found == std::end(Actions) ? nullptr : Found;
}

} // namespace forkwise
