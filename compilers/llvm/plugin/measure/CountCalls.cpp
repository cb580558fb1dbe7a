// The calls that LLVM did not inline. A fork of their function can show what inlining one would gain.
#include "Passes.h"

#include "calls/CallFeatures.h"
#include "calls/CallSites.h"
#include "common/Copies.h"
#include "common/Log.h"
#include "timer/forkwise_timer.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace forkwise {

void countCalls(Module &M, FunctionAnalysisManager &FAM, const Plan &P) {
  CallSurvey Survey(FAM, getInlineParams(/*OptLevel=*/3, /*SizeOptLevel=*/0));
  json::Array Records;
  SmallVector<std::pair<CallBase *, uint64_t>> Counted;
  for (Function &F : M) {
    if (F.isDeclaration() || F.hasAvailableExternallyLinkage() || !canForkFunction(F))
      continue;
    SmallVector<CallBase *> Calls = definedCalls(F);
    for (auto [Ordinal, Call, Shape] : enumerate(Calls, shapesOf(Calls)))
      if (std::optional<CallSite> Site = Survey.describe(*Call); Site && !Site->IsGuarded) {
        Counted.push_back({Call, P.siteId(F, CallOrdinals + 1 + Ordinal)});
        Records.push_back(json::Object{{"site", hexId(Counted.back().second)},
                                       {"caller", hexId(P.siteId(F, CallOrdinals))},
                                       {"callee", hexId(P.siteId(*Call->getCalledFunction(), CallOrdinals))},
                                       {"unit", P.relative(M.getSourceFileName())},
                                       {"shape", Shape},
                                       {"function", asText(F.getName())},
                                       {"called", asText(Call->getCalledFunction()->getName())},
                                       {"action", "call" + std::to_string(Ordinal)},
                                       {"features", json::Array(Site->Features)}});
      }
  }
  SmallVector<GlobalValue *> Counters;
  Value *One = ConstantInt::get(Type::getInt64Ty(M.getContext()), 1);
  for (auto [Call, Id] : Counted) {
    GlobalVariable *Counter = createCounter(M, Id);
    increase(Counter, offsetof(forkwise_counter, entries), One, Call);
    increase(Counter, offsetof(forkwise_counter, invocations), One, Call->getCaller()->getEntryBlock().getTerminator());
    Call->getCaller()->removeFnAttr(Attribute::Memory);
    Counters.push_back(Counter);
  }
  appendToUsed(M, Counters);
  P.log(M, std::move(Records));
}

} // namespace forkwise
