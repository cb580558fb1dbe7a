// Whether all iterations of a loop take the same way through its inner loops, and what memory they touch.
#include "Nest.h"

#include "common/LoopSites.h"
#include "versions/Rounding.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace forkwise {

// Pairs of accesses cost quadratic time.
constexpr unsigned MaxAccesses = 64;

static const SCEV *repeatsOf(const Loop &L, const Loop &Outer, ScalarEvolution &SE) {
  if (!L.isLoopSimplifyForm() || L.getExitingBlock() != L.getLoopLatch() || !L.getExitBlock() || hasUserHints(L) ||
      findOptionMDForLoop(&L, StripMark))
    return nullptr;
  const SCEV *Taken = SE.getBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Taken) || !Taken->getType()->isIntegerTy() ||
      Taken->getType()->getIntegerBitWidth() > 64 || !SE.isLoopInvariant(Taken, &Outer))
    return nullptr;
  return SE.getNoopOrZeroExtend(Taken, Type::getInt64Ty(L.getHeader()->getContext()));
}

/// Whether it does the same if it runs earlier or later, as long as the memory that it reads is the same.
static bool canMove(const Instruction &I, const TargetLibraryInfo &Library) {
  if (I.getType()->isTokenTy() || isa<AllocaInst>(I) || I.isEHPad() || leavesResultOpen(I, Library))
    return false;
  if (I.isTerminator())
    return isa<BranchInst, SwitchInst>(I) && !I.getParent()->hasAddressTaken();
  if (isa<LoadInst, StoreInst>(I))
    return !I.isVolatile() && !I.isAtomic();
  return !I.mayReadOrWriteMemory() && !I.mayHaveSideEffects() && (!isa<CallBase>(I) || isa<IntrinsicInst>(I));
}

static bool branchesAlike(const BasicBlock &BB, const Loop &Outer) {
  auto *Branch = dyn_cast<BranchInst>(BB.getTerminator());
  return &BB == Outer.getLoopLatch() ||
         (Branch && (Branch->isUnconditional() || Outer.isLoopInvariant(Branch->getCondition())));
}

/// The last block of the piece between inner loops that starts at `First`, or null if it never closes.
static BasicBlock *endOfPiece(BasicBlock *First, const Loop &Outer, const LoopInfo &LI, const PostDominatorTree &PDT) {
  for (BasicBlock *Last = First;;) {
    BasicBlock *Next = Last->getSingleSuccessor();
    if (!branchesAlike(*Last, Outer)) {
      auto *Join = PDT.getNode(Last)->getIDom();
      Next = Join ? Join->getBlock() : nullptr;
      if (!Next || LI.getLoopFor(Next) != &Outer || Next == Outer.getHeader())
        return nullptr;
    } else if (!Next || !Next->getSinglePredecessor()) {
      return Last;
    }
    Last = Next;
  }
}

static bool cutIntoPieces(Nest &N, Function &F, FunctionAnalysisManager &FAM) {
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  LoopBlocksRPO Order(N.Outer);
  Order.perform(&LI);
  DenseMap<const BasicBlock *, unsigned> Position;
  for (BasicBlock *BB : Order)
    Position.try_emplace(BB, Position.size());
  // A cycle that is not one of the loops would have no place in the new order.
  for (BasicBlock *BB : Order)
    for (BasicBlock *Next : successors(BB))
      if (N.Outer->contains(Next) && Position[Next] <= Position[BB] && Next != LI.getLoopFor(BB)->getHeader())
        return false;

  for (BasicBlock *First : Order) {
    if (N.PieceOf.count(First))
      continue;
    Piece Next;
    Loop *L = LI.getLoopFor(First);
    BasicBlock *Last = L->getLoopLatch();
    if (L == N.Outer) {
      Last = endOfPiece(First, *N.Outer, LI, FAM.getResult<PostDominatorTreeAnalysis>(F));
    } else {
      Next.Inner = L;
      Next.Repeats = repeatsOf(*L, *N.Outer, FAM.getResult<ScalarEvolutionAnalysis>(F));
    }
    if (!Last || (Next.Inner && !Next.Repeats))
      return false;
    SmallPtrSet<BasicBlock *, 8> Reached{First};
    for (BasicBlock *BB : Order) {
      if (!Reached.contains(BB))
        continue;
      if (LI.getLoopFor(BB) != L || !N.PieceOf.try_emplace(BB, N.Pieces.size()).second ||
          (BB != First && !all_of(predecessors(BB), [&](BasicBlock *From) { return Reached.contains(From); })))
        return false;
      Next.Blocks.push_back(BB);
      if (BB != Last)
        Reached.insert(succ_begin(BB), succ_end(BB));
    }
    if (Next.Blocks.back() != Last)
      return false;
    N.Pieces.push_back(std::move(Next));
  }
  return true;
}

bool isCounter(PHINode &Phi, const Nest &N, ScalarEvolution &SE) {
  auto *Steps = SE.isSCEVable(Phi.getType()) ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi)) : nullptr;
  if (!Steps || Steps->getLoop()->getHeader() != Phi.getParent() || !Steps->isAffine())
    return false;
  const SCEV *Step = Steps->getStepRecurrence(SE);
  return SE.getTypeSizeInBits(Step->getType()) <= 64 && SE.isLoopInvariant(Step, N.Outer) &&
         canComputeBefore(Step, *N.Outer, SE);
}

/// The last piece runs the lanes in their old order, so a value may pass from one to the next within it.
static bool staysInLastPiece(const PHINode &Phi, const Nest &N) {
  return all_of(Phi.uses(), [&](const Use &U) { return N.PieceOf.lookup(blockOf(U)) == N.Pieces.size() - 1; });
}

/// Takes the loop's share out of the offset, and gives its step.
static const SCEV *takeStep(const SCEV *&Offset, const Loop *L, ScalarEvolution &SE) {
  auto *Steps = dyn_cast<SCEVAddRecExpr>(Offset);
  if (!Steps || Steps->getLoop() != L)
    return SE.getZero(Offset->getType());
  Offset = Steps->getStart();
  return Steps->getStepRecurrence(SE);
}

static bool listAccesses(Nest &N, Function &F, FunctionAnalysisManager &FAM) {
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  for (auto [Index, Each] : enumerate(N.Pieces))
    for (BasicBlock *BB : Each.Blocks)
      for (Instruction &I : *BB) {
        Value *Pointer = getLoadStorePointerOperand(&I);
        if (!Pointer)
          continue;
        const SCEV *Address = SE.getSCEV(Pointer);
        auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Address));
        TypeSize Size = F.getParent()->getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
        const SCEV *Offset = SE.removePointerBase(Address);
        if (!Base || !N.Outer->isLoopInvariant(Base->getValue()) || Size.isScalable() ||
            Pointer->getType()->getPointerAddressSpace() || !Offset->getType()->isIntegerTy(64))
          return false;
        Access &A = N.Accesses.emplace_back(Access{&I, static_cast<unsigned>(Index), Base->getValue(),
                                                   static_cast<int64_t>(Size.getFixedValue()),
                                                   !DT.dominates(BB, Each.Blocks.back())});
        const SCEV *Along = takeStep(Offset, Each.Inner, SE), *Across = takeStep(Offset, N.Outer, SE);
        auto IsKnown = [&](const SCEV *S) {
          return SE.isLoopInvariant(S, N.Outer) && canComputeBefore(S, *N.Outer, SE);
        };
        if (IsKnown(Offset) && IsKnown(Across) && IsKnown(Along))
          std::tie(A.Offset, A.Across, A.Along) = std::tuple(Offset, Across, Along);
      }
  return N.Accesses.size() <= MaxAccesses;
}

std::optional<Nest> analyseNest(Loop &Outer, FunctionAnalysisManager &FAM) {
  Function &F = *Outer.getHeader()->getParent();
  if (Outer.isInnermost() || !nestAround(**Outer.begin()))
    return std::nullopt;
  auto &Library = FAM.getResult<TargetLibraryAnalysis>(F);
  for (const BasicBlock *BB : Outer.blocks())
    if (!all_of(*BB, [&](const Instruction &I) { return canMove(I, Library); }))
      return std::nullopt;
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  Nest N{&Outer, repeatsOf(Outer, Outer, SE), {}, DenseMap<const BasicBlock *, unsigned>(), {}, {}};
  if (!N.Repeats || !canComputeBefore(N.Repeats, Outer, SE) || !cutIntoPieces(N, F, FAM) ||
      !all_of(Outer.getHeader()->phis(),
              [&](PHINode &Phi) { return isCounter(Phi, N, SE) || staysInLastPiece(Phi, N); }) ||
      any_of(N.Pieces, [&](const Piece &P) { return P.Inner && !canComputeBefore(P.Repeats, Outer, SE); }) ||
      !listAccesses(N, F, FAM) || !proveOrder(N, FAM))
    return std::nullopt;
  return N;
}

} // namespace forkwise
