#include "Passes.h"

#include "calls/CallFeatures.h"
#include "calls/CallSites.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace forkwise {

constexpr StringLiteral Mark = "forkwise.inline";

void markCalls(Function &F, ArrayRef<const Local *> Wanted) {
  SmallVector<CallBase *> Calls = definedCalls(F);
  for (auto [Call, Shape] : zip(Calls, shapesOf(Calls)))
    for (const Local *Decision : Wanted)
      if (Decision->Shape == Shape)
        Call->setMetadata(Mark, MDNode::get(F.getContext(), MDString::get(F.getContext(), Decision->Name)));
}

bool inlineCalls(Function &F, std::vector<std::string> &Applied, FunctionAnalysisManager &FAM) {
  bool Changed = false;
  for (CallBase *Call : definedCalls(F)) {
    MDNode *Marked = Call->getMetadata(Mark);
    if (!Marked)
      continue;
    Call->setMetadata(Mark, nullptr);
    std::optional<CallSite> Site = CallSurvey(FAM, getInlineParams(/*OptLevel=*/3, /*SizeOptLevel=*/0)).describe(*Call);
    if (InlineFunctionInfo Info;
        Site && !Site->IsGuarded && InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess()) {
      FAM.invalidate(F, PreservedAnalyses::none());
      if (StringRef Name = cast<MDString>(Marked->getOperand(0))->getString(); !is_contained(Applied, Name))
        Applied.push_back(Name.str());
      Changed = true;
    }
  }
  return Changed;
}

} // namespace forkwise
