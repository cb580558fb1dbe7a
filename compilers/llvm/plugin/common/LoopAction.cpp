#include "LoopAction.h"

#include "Copies.h"
#include "Guards.h"
#include "LoopSites.h"
#include "Prefetches.h"
#include "nests/Nest.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/LoopPeel.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace forkwise {
using namespace feature;

// LLVM takes a requested count as a pragma and skips its own size limit, so the limit has to be ours.
constexpr unsigned GrowthCap = 448;
constexpr unsigned CacheLine = 64;
constexpr char PeelRequest[] = "forkwise.peel", JamRequest[] = "forkwise.jam", TileRequest[] = "forkwise.tile";
constexpr char PrefetchRequest[] = "forkwise.prefetch", GuardRequest[] = "forkwise.guard";
constexpr char UsualValue[] = "forkwise.usual";
// Interchange is a tile as long as the loop. One of at most so many lanes fits into registers.
constexpr unsigned WholeLoop = 1 << 30, MaxRegisterTile = 32;

std::optional<LoopAction> LoopAction::parse(StringRef Name) {
  LoopAction Action;
  SmallVector<StringRef> Parts;
  Name.split(Parts, '+');
  for (StringRef Part : Parts) {
    StringRef Word = Part.take_while(isAlpha), Digits = Part.drop_front(Word.size());
    unsigned Amount = 1;
    if (!Digits.empty() && Digits.getAsInteger(10, Amount))
      return std::nullopt;
    if (Word == "default" || Word == "twin" || Word == "align" || Word == "avx")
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
                          .Case("tile", &Action.Tile)
                          .Case("distribute", &Action.Distribute)
                          .Case("interchange", &Action.Interchange)
                          .Case("prefetch", &Action.Prefetch)
                          .Case("guard", &Action.Guard)
                          .Case("is", &Action.Usual)
                          .Default(nullptr);
    if (!Field)
      return std::nullopt;
    *Field = Amount;
  }
  auto IsStrip = [](unsigned Lanes) { return !Lanes || (Lanes > 1 && isPowerOf2_32(Lanes)); };
  return IsStrip(Action.Jam) && IsStrip(Action.Tile) ? std::optional(Action) : std::nullopt;
}

static std::optional<unsigned> sizeOfNest(const LoopAction &Action, const LoopFeatures &X) {
  unsigned Lanes = std::max(Action.Jam, Action.Tile), Size = X[nest_size] * (1 + std::max(1u, Action.Jam));
  // Only jamming gains anything where the lanes cannot be a vector.
  if (!X[nest_can_reorder] || (!Action.Jam && !X[lane_unit_accesses]) ||
      (X[parent_trip_count] && X[parent_trip_count] < Lanes) || Size > 2 * GrowthCap)
    return std::nullopt;
  return Size;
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
  if (changesNest())
    return sizeOfNest(*this, X);
  unsigned Copies = std::max(1u, Unroll) * std::max(1u, Interleave) * (Guard ? 2 : 1);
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

bool LoopAction::findsItsObject(Loop &L, FunctionAnalysisManager &FAM) const {
  return (!Prefetch || canPrefetch(L, FAM)) && (!Guard || Guard <= guardableValues(L, FAM).size());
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
  Request(&L, PrefetchRequest, Action.Prefetch);
  Request(&L, GuardRequest, Action.Guard);
  Request(&L, UsualValue, Action.Usual);
  if (!Action.changesNest())
    return;
  Loop *Parent = L.getParentLoop();
  addStringMetadataToLoop(Parent, ActionTag, Tag);
  Request(Parent, JamRequest, Action.Jam);
  Request(Parent, TileRequest, Action.Interchange ? WholeLoop : Action.Tile);
}

static bool reorderAsRequested(BasicBlock &Header, FunctionAnalysisManager &FAM) {
  Function &F = *Header.getParent();
  canonicaliseLoops(F, FAM);
  Loop &Outer = loopAt(Header, FAM);
  unsigned Jam = getIntLoopAttribute(&Outer, JamRequest), Tile = getIntLoopAttribute(&Outer, TileRequest);
  for (const char *Request : {JamRequest, TileRequest})
    addStringMetadataToLoop(&Outer, Request, 0);
  // The alignment that came with the request is no hint of the user's.
  for (Loop *Inner : Outer)
    if (findOptionMDForLoop(Inner, ActionTag))
      Inner->setLoopID(makePostTransformationMetadata(F.getContext(), Inner->getLoopID(), {"llvm.loop.align"}, {}));
  std::optional<Nest> Found = analyseNest(Outer, FAM);
  if (!Found)
    return false;
  std::string Name = Jam ? "jam" + utostr(Jam) : Tile == WholeLoop ? "interchange" : "tile" + utostr(Tile);
  FAM.getResult<OptimizationRemarkEmitterAnalysis>(F).emit([&] {
    return OptimizationRemark("forkwise-nest", "Reordered", Outer.getStartLoc(), &Header)
           << "applied " << ore::NV("Action", Name) << " under "
           << ore::NV("Conditions", static_cast<unsigned>(Found->Conditions.size())) << " conditions at run time";
  });
  Metadata *Alignment[] = {MDString::get(F.getContext(), "llvm.loop.align"),
                           ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(F.getContext()), CacheLine))};
  Strip How{Jam ? Strip::Unrolled : Tile <= MaxRegisterTile ? Strip::Exactly : Strip::AtMost, std::max(Jam, Tile)};
  reorderNest(*Found, How, {findOptionMDForLoop(&Outer, ActionTag), MDNode::get(F.getContext(), Alignment)}, FAM);
  return true;
}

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

static void rewriteAsRequested(BasicBlock &Header, FunctionAnalysisManager &FAM) {
  Function &F = *Header.getParent();
  canonicaliseLoops(F, FAM);
  Loop &L = loopAt(Header, FAM);
  unsigned Distance = getIntLoopAttribute(&L, PrefetchRequest), Guard = getIntLoopAttribute(&L, GuardRequest);
  unsigned Usual = getIntLoopAttribute(&L, UsualValue);
  for (const char *Request : {PrefetchRequest, GuardRequest})
    addStringMetadataToLoop(&L, Request, 0);
  auto Report = [&](const Twine &Name) {
    FAM.getResult<OptimizationRemarkEmitterAnalysis>(F).emit([&] {
      return OptimizationRemark("forkwise-loop", "Rewritten", L.getStartLoc(), &Header)
             << "applied " << ore::NV("Action", Name.str());
    });
  };
  SmallVector<Value *> Values = guardableValues(L, FAM);
  if (Distance && prefetch(L, Distance, FAM))
    Report("prefetch" + Twine(Distance));
  if (Guard && Guard <= Values.size()) {
    Report("guard" + Twine(Guard) + "+is" + Twine(Usual));
    guard(Header, Values[Guard - 1], Usual, FAM);
  }
  FAM.invalidate(F, PreservedAnalyses::none());
}

void runRequestedPasses(Function &F, FunctionAnalysisManager &FAM) {
  canonicaliseLoops(F, FAM);
  bool Peeled = false, Reordered = false;
  SmallVector<BasicBlock *> Nests, Rewritten;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!findOptionMDForLoop(L, ActionTag))
      continue;
    if (getIntLoopAttribute(L, JamRequest) || getIntLoopAttribute(L, TileRequest))
      Nests.push_back(L->getHeader());
    if (getIntLoopAttribute(L, PrefetchRequest) || getIntLoopAttribute(L, GuardRequest))
      Rewritten.push_back(L->getHeader());
    if (int Count = getIntLoopAttribute(L, PeelRequest); Count && L->isLoopSimplifyForm() && canPeel(L)) {
      peel(*L, Count, FAM);
      Peeled = true;
    }
  }
  if (Peeled)
    FAM.invalidate(F, PreservedAnalyses::none());
  for (BasicBlock *Header : Rewritten)
    rewriteAsRequested(*Header, FAM);
  for (BasicBlock *Header : Nests)
    Reordered |= reorderAsRequested(*Header, FAM);
  if (Reordered)
    tidyNests(F, FAM);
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
                                                   {"llvm.loop.unroll.count", "llvm.loop.interleave.",
                                                    "llvm.loop.vectorize.", "llvm.loop.distribute.", "forkwise."},
                                                   {});
    BB.getTerminator()->setMetadata(LLVMContext::MD_loop, Replacement);
  }
  return PreservedAnalyses::all();
}

} // namespace forkwise
