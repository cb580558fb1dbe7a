#include "Passes.h"

#include "calls/CallFeatures.h"
#include "calls/CallSites.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace forkwise {

bool inlineCalls(Function &F, ArrayRef<const Local *> Wanted, std::vector<std::string> &Applied,
                 FunctionAnalysisManager &FAM) {
  SmallVector<CallBase *> Calls = definedCalls(F);
  bool Changed = false;
  for (auto [Call, Shape] : zip(Calls, shapesOf(Calls))) {
    const auto *Decision = find_if(Wanted, [&, &Name = Shape](const Local *Each) { return Each->Shape == Name; });
    if (Decision == Wanted.end())
      continue;
    std::optional<CallSite> Site = CallSurvey(FAM, getInlineParams(/*OptLevel=*/3, /*SizeOptLevel=*/0)).describe(*Call);
    if (InlineFunctionInfo Info;
        Site && !Site->IsGuarded && InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess()) {
      FAM.invalidate(F, PreservedAnalyses::none());
      Applied.push_back((*Decision)->Name);
      Changed = true;
    }
  }
  return Changed;
}

} // namespace forkwise
