#include "Passes.h"

#include "common/ActionDiagnostics.h"
#include "common/Copies.h"
#include "common/Log.h"
#include "common/LoopSites.h"
#include "versions/Versions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace forkwise {

void requestNamed(Loop &L, StringRef Action) {
  if (Action != "default")
    requestAction(L, *LoopAction::parse(Action), /*Tag=*/0);
}

/// The same shape may now lie in other surroundings, where an action is no longer safe.
static bool stillFits(const Local &Decision, Loop &L, const LoopFeatures &X, FunctionAnalysisManager &FAM) {
  // A callee could enter the loop again while it is timed, and counting its iterations would slow it down.
  if (Decision.Actions.size() > 1 && (X[feature::num_calls] || !X[feature::has_exact_trip_count]))
    return false;
  return all_of(Decision.Actions, [&](StringRef Name) {
    LoopAction Action = *LoopAction::parse(Name);
    std::optional<Processor> Version = versionNamed(Name);
    return Action.sizeAfter(L, X) && Action.findsItsObject(L, FAM) &&
           (!Version || canHaveVersion(*L.getHeader()->getParent(), *Version, FAM));
  });
}

/// Returns the best processor for which one of the loops wants a version of the function.
static Processor applyToLoops(Function &F, ArrayRef<const Local *> Wanted, const Decisions &D,
                              std::vector<std::string> &Applied, FunctionAnalysisManager &FAM) {
  Processor Best = Processor::Plain;
  SmallVector<LoopSite> Sites = findLoopSites(F, FAM);
  if (Sites.empty())
    return Best;
  LoopFeatures OfFunction = describeFunction(F, FAM);
  // Copying a loop makes LoopInfo stale, so the sites are remembered by their headers.
  SmallVector<std::pair<const Local *, BasicBlock *>> Found;
  for (auto [Site, Shape] : zip(Sites, shapesOf(Sites)))
    for (const Local *Decision : Wanted)
      if (Decision->Shape == Shape && stillFits(*Decision, *Site.L, describeLoop(*Site.L, OfFunction, FAM), FAM)) {
        Found.push_back({Decision, Site.L->getHeader()});
        break;
      }
  for (auto [Decision, Header] : Found) {
    if (Decision->Actions.size() == 1)
      requestNamed(loopAt(*Header, FAM), Decision->Actions.front());
    else
      makeAdaptive(*Header, D.Program + "\t" + Decision->Name, Decision->Actions, FAM);
    Best = std::max(Best, versionNamed(Decision->Actions.front()).value_or(Best));
    Applied.push_back(Decision->Name);
  }
  FAM.invalidate(F, PreservedAnalyses::none());
  runRequestedPasses(F, FAM);
  return Best;
}

std::vector<std::string> applyLocals(Module &M, const Decisions &D, FunctionPassManager &Simplify,
                                     FunctionAnalysisManager &FAM) {
  // Without its folders, since users name one file in many ways.
  std::string Unit = asText(sys::path::filename(M.getSourceFileName()));
  StringMap<SmallVector<const Local *>> BySymbol;
  for (const Local &Decision : D.Locals)
    if (Decision.Unit == Unit)
      BySymbol[Decision.Symbol].push_back(&Decision);
  std::vector<std::string> Applied;
  if (BySymbol.empty())
    return Applied;
  filterActionDiagnostics(M.getContext());
  for (Function &F : M) {
    SmallVector<const Local *> Wanted = BySymbol.lookup(F.getName());
    if (Wanted.empty() || F.isDeclaration() || F.hasOptNone())
      continue;
    markCalls(F, Wanted);
    Processor Best = applyToLoops(F, Wanted, D, Applied, FAM);
    if (inlineCalls(F, Applied, FAM))
      Simplify.run(F, FAM);
    for (const Local *Decision : Wanted)
      if (Decision->Shape.empty()) {
        for (StringRef Name : Decision->Actions)
          FunctionAction::named(Name)->Apply(F);
        FAM.clear(F, F.getName());
        Applied.push_back(Decision->Name);
      }
    if (Best != Processor::Plain)
      addVersionsUpTo(F, Best, FAM);
  }

  // A remark must name a function, and any will do.
  auto Any = find_if(M, [](const Function &F) { return !F.isDeclaration(); });
  for (const Local &Decision : D.Locals)
    if (Any != M.end() && Decision.Unit == Unit && !is_contained(Applied, Decision.Name))
      M.getContext().diagnose(OptimizationRemarkMissed("forkwise", "Stale", &*Any)
                              << "a stale decision about " << Decision.Symbol << " is ignored");
  return Applied;
}

} // namespace forkwise
