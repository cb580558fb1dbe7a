#include "LoopAction.h"

#include "LoopSites.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Scalar/LoopInterchange.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/LoopUnrollAndJamPass.h"
#include "llvm/Transforms/Utils/LoopPeel.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace forkwise {
using namespace feature;

// LLVM takes a requested count as a pragma and skips its own size limit, so the limit has to be ours.
constexpr unsigned GrowthCap = 448;
constexpr unsigned CacheLine = 64;
constexpr char PeelRequest[] = "forkwise.peel", InterchangeRequest[] = "forkwise.interchange";
constexpr char JamRequest[] = "llvm.loop.unroll_and_jam.count";

std::optional<LoopAction> LoopAction::parse(StringRef Name) {
  LoopAction Action;
  SmallVector<StringRef> Parts;
  Name.split(Parts, '+');
  for (StringRef Part : Parts) {
    StringRef Word = Part.take_while(isAlpha), Digits = Part.drop_front(Word.size());
    unsigned Amount = 1;
    if (!Digits.empty() && Digits.getAsInteger(10, Amount))
      return std::nullopt;
    if (Word == "default" || Word == "twin" || Word == "align")
      continue;
    if (Word == "shift") {
      Action.Shift = Amount;
      continue;
    }
    unsigned *Field = StringSwitch<unsigned *>(Word)
                          .Case("unroll", &Action.Unroll)
                          .Case("interleave", &Action.Interleave)
                          .Case("width", &Action.Width)
                          .Case("peel", &Action.Peel)
                          .Case("jam", &Action.Jam)
                          .Case("distribute", &Action.Distribute)
                          .Case("interchange", &Action.Interchange)
                          .Default(nullptr);
    if (!Field)
      return std::nullopt;
    *Field = Amount;
  }
  return Action;
}

static bool isTightNest(const Loop &L, const LoopFeatures &X) {
  return X[is_nested] && !X[num_siblings] && !X[trip_count_varies] && !X[num_calls] && X[num_exits] == 1 &&
         !hasUserHints(*L.getParentLoop());
}

static bool hasFloatPhi(const Loop &L) {
  return any_of(L.getHeader()->phis(), [](const PHINode &Phi) { return Phi.getType()->isFPOrFPVectorTy(); });
}

static bool widthIsSafeAndSane(unsigned Width, const LoopFeatures &X) {
  // A forced width lets the vectoriser reassociate, which would change a floating-point sum.
  if (X[num_float_reductions])
    return false;
  float Bits = Width * X[widest_bits];
  return Bits >= X[vector_register_bits] / 2 && Bits <= 4 * X[vector_register_bits] && Bits <= X[safe_vector_bits];
}

std::optional<unsigned> LoopAction::sizeAfter(const Loop &L, const LoopFeatures &X) const {
  if ((Interleave || Width) && !X[is_vectorizable])
    return std::nullopt;
  if (Width > 1 && !widthIsSafeAndSane(Width, X))
    return std::nullopt;
  if (Peel && !canPeel(&L))
    return std::nullopt;
  if (Distribute && (X[is_vectorizable] || X[num_stores] < 2 || X[num_exits] != 1 || !X[has_exact_trip_count]))
    return std::nullopt;
  if (changesNest() && !isTightNest(L, X))
    return std::nullopt;
  // LLVM 22 jams stores whose addresses it cannot analyse, such as a scatter's, and so changes their order.
  if (Jam && X[num_stores])
    return std::nullopt;
  // Before version 21, interchange reorders floating-point reductions without asking.
  if (Interchange && (hasFloatPhi(L) || !X[parent_unit_accesses]))
    return std::nullopt;
  unsigned Copies = std::max(1u, Unroll) * std::max(1u, Interleave) * std::max(1u, Jam);
  if (X[max_trip_count] && Copies * std::max(1u, Width) > X[max_trip_count])
    return std::nullopt;
  if (Width > 1)
    Copies *= 2 * std::max(1.0f, Width * X[widest_bits] / X[vector_register_bits]);
  // The count goes to the vector loop and to its scalar remainder.
  if (Unroll && X[is_vectorizable] && Width != 1)
    Copies *= 2;
  unsigned Size = X[num_instr] * (Copies + Peel);
  return Copies + Peel == 1 || Size <= GrowthCap ? std::optional(Size) : std::nullopt;
}

void requestAction(Loop &L, const LoopAction &Action, unsigned Tag) {
  auto Request = [](Loop *Target, const char *Option, unsigned Amount) {
    if (Amount)
      addStringMetadataToLoop(Target, Option, Amount);
  };
  addStringMetadataToLoop(&L, ActionTag, Tag);
  Request(&L, "llvm.loop.align", Action.Shift ? 0 : CacheLine);
  Request(&L, "llvm.loop.unroll.count", Action.Unroll);
  Request(&L, "llvm.loop.interleave.count", Action.Interleave);
  Request(&L, "llvm.loop.vectorize.width", Action.Width);
  Request(&L, "llvm.loop.vectorize.enable", Action.Width > 1);
  Request(&L, "llvm.loop.distribute.enable", Action.Distribute);
  Request(&L, PeelRequest, Action.Peel);
  if (!Action.changesNest())
    return;
  Loop *Parent = L.getParentLoop();
  addStringMetadataToLoop(Parent, ActionTag, Tag);
  Request(Parent, JamRequest, Action.Jam);
  Request(Parent, InterchangeRequest, Action.Interchange);
  Request(Parent, "llvm.loop.align", Action.Interchange ? CacheLine : 0);
}

namespace {
struct InterchangeOnRequest : PassInfoMixin<InterchangeOnRequest> {
  PreservedAnalyses run(LoopNest &Nest, LoopAnalysisManager &AM, LoopStandardAnalysisResults &Results,
                        LPMUpdater &Updater) {
    if (none_of(Nest.getLoops(), [](const Loop *L) { return getBooleanLoopAttribute(L, InterchangeRequest); }))
      return PreservedAnalyses::all();
    return LoopInterchangePass().run(Nest, AM, Results, Updater);
  }
};
} // namespace

static void peel(Loop &L, unsigned Count, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  FAM.getResult<OptimizationRemarkEmitterAnalysis>(F).emit([&] {
    return OptimizationRemark("forkwise-peel", "Peeled", L.getStartLoc(), L.getHeader())
           << "peeled " << ore::NV("PeelCount", Count) << " iteration";
  });
  ValueToValueMapTy Copies;
  peelLoop(&L, Count,
#if LLVM_VERSION_MAJOR >= 21
           /*PeelLast=*/false,
#endif
           &FAM.getResult<LoopAnalysis>(F), &FAM.getResult<ScalarEvolutionAnalysis>(F),
           FAM.getResult<DominatorTreeAnalysis>(F), &FAM.getResult<AssumptionAnalysis>(F), /*PreserveLCSSA=*/true,
           Copies);
}

void runRequestedPasses(Function &F, FunctionAnalysisManager &FAM) {
  canonicaliseLoops(F, FAM);
  bool Peeled = false, Jam = false, Interchange = false;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!findOptionMDForLoop(L, ActionTag))
      continue;
    Jam |= getIntLoopAttribute(L, JamRequest) > 0;
    Interchange |= getBooleanLoopAttribute(L, InterchangeRequest);
    if (int Count = getIntLoopAttribute(L, PeelRequest); Count && L->isLoopSimplifyForm() && canPeel(L)) {
      peel(*L, Count, FAM);
      Peeled = true;
    }
  }
  if (Peeled)
    FAM.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager Passes;
  if (Interchange)
    Passes.addPass(createFunctionToLoopPassAdaptor(InterchangeOnRequest()));
  if (Jam)
    Passes.addPass(createFunctionToLoopPassAdaptor(LoopUnrollAndJamPass(/*OptLevel=*/3)));
  Passes.run(F, FAM);
}

PreservedAnalyses ClearRequestsPass::run(Function &F, FunctionAnalysisManager &) {
  DenseMap<MDNode *, MDNode *> Cleared;
  for (BasicBlock &BB : F) {
    MDNode *ID = BB.getTerminator()->getMetadata(LLVMContext::MD_loop);
    if (!ID || !findOptionMDForLoopID(ID, ActionTag))
      continue;
    MDNode *&Replacement = Cleared[ID];
    if (!Replacement)
      Replacement = makePostTransformationMetadata(F.getContext(), ID,
                                                   {"llvm.loop.unroll.count", "llvm.loop.unroll_and_jam.count",
                                                    "llvm.loop.interleave.", "llvm.loop.vectorize.",
                                                    "llvm.loop.distribute.", "forkwise."},
                                                   {});
    BB.getTerminator()->setMetadata(LLVMContext::MD_loop, Replacement);
  }
  return PreservedAnalyses::all();
}

} // namespace forkwise
