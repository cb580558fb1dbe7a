// Builds the reordered nest in front of the old one, which stays for the last iterations and for failed conditions.
#include "Nest.h"

#include "common/LoopSites.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/DeadStoreElimination.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopDeletion.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;

namespace forkwise {
namespace {

// For the values that lanes keep from one piece to the next.
constexpr uint64_t MaxStackBytes = 4096, CacheLine = 64;
// A smaller nest is over before its conditions are tested.
constexpr unsigned LeastLanes = 8, LeastInnerIterations = 4;
// A longer chain is cheaper to keep than to compute again.
constexpr unsigned MaxRecomputedDepth = 4;

class Builder {
public:
  Builder(const Nest &N, Strip How, ArrayRef<Metadata *> Options, ScalarEvolution &SE)
      : N(N), How(How), Options(Options), SE(SE), Outer(*N.Outer), F(*Outer.getHeader()->getParent()),
        Before(Outer.getLoopPreheader()), Build(Before->getTerminator()) {}

  void run() {
    computeInvariants();
    findKeptValues();
    // A value that is used after the nest comes from the last iteration, which the old nest then runs.
    bool LeavesLast = isa<PHINode>(Outer.getExitBlock()->front());
    Value *Total = Build.CreateAdd(Known.lookup(N.Repeats), Build.getInt64(1));
    Value *Count = LeavesLast ? Known.lookup(N.Repeats) : Total;
    Value *Fits = conditionsHold(Count);
    Value *Done = How.Form == Strip::AtMost ? Count : Build.CreateAnd(Count, -uint64_t(How.Lanes));
    for (auto [Phi, Place] : Carried)
      Build.CreateStore(cast<PHINode>(Phi)->getIncomingValueForBlock(Before), Place);
    BasicBlock *Start = block("strips"), *After = block("strips.end"), *Rest = block("strips.rest");
    Before->getTerminator()->eraseFromParent();
    Build.SetInsertPoint(Before);
    Build.CreateCondBr(Fits, Start, Rest, MDBuilder(F.getContext()).createBranchWeights(15, 1));

    Build.SetInsertPoint(Start);
    Value *Stack = allocate();
    declareScopes();
    emitStrips(Done, After);
    Build.SetInsertPoint(After);
    if (Stack)
      Build.CreateStackRestore(Stack);
    if (LeavesLast)
      Build.CreateBr(Rest);
    else
      Build.CreateCondBr(Build.CreateICmpEQ(Done, Total), Outer.getExitBlock(), Rest);

    Build.SetInsertPoint(Rest);
    PHINode *Skipped = Build.CreatePHI(Build.getInt64Ty(), 2);
    Skipped->addIncoming(Build.getInt64(0), Before);
    Skipped->addIncoming(Done, After);
    for (PHINode &Phi : Outer.getHeader()->phis()) {
      int Entry = Phi.getBasicBlockIndex(Before);
      Phi.setIncomingValue(Entry, Carried.count(&Phi) ? Build.CreateLoad(Phi.getType(), placeOf(Phi))
                                                      : advanced(Phi, Phi.getIncomingValue(Entry), Skipped));
      Phi.setIncomingBlock(Entry, Rest);
    }
    Build.CreateBr(Outer.getHeader());
  }

private:
  /// All of it comes before the first change, while the analyses still hold.
  void computeInvariants() {
    auto Compute = [&](const SCEV *S) {
      if (S && !Known.count(S))
        Known[S] = computeAt(S, Before->getTerminator(), SE);
    };
    Compute(N.Repeats);
    for (const Piece &P : N.Pieces) {
      Compute(P.Repeats);
      if (P.Inner || &P == &N.Pieces.front())
        for (PHINode &Phi : P.Blocks.front()->phis())
          if (isCounter(Phi, N, SE))
            Compute(Steps[&Phi] = cast<SCEVAddRecExpr>(SE.getSCEV(&Phi))->getStepRecurrence(SE));
    }
    for (const Access &A : N.Accesses) {
      AccessOf[A.I] = &A;
      for (const SCEV *S : {A.Offset, A.Across, A.Along})
        Compute(S);
    }
    for (const Condition &Ways : N.Conditions)
      for (const auto &Way : Ways)
        for (const Test &T : Way)
          for (const SCEV *S : {T.Least, T.Most, T.Value, T.Modulus})
            Compute(S);
  }

  Value *conditionsHold(Value *Count) {
    Value *Fits = Build.CreateICmpSGE(Count, Build.getInt64(How.Form == Strip::AtMost ? LeastLanes : How.Lanes));
    Value *IsLong = Build.getFalse();
    // The bounds of a loop that does not run may be poison. Any answer about such a loop is right.
    for (const Piece &P : N.Pieces)
      if (P.Inner)
        IsLong = Build.CreateOr(IsLong, Build.CreateICmpUGE(Build.CreateFreeze(Known.lookup(P.Repeats)),
                                                            Build.getInt64(LeastInnerIterations - 1)));
    Fits = Build.CreateAnd(Fits, IsLong);
    for (const Condition &Ways : N.Conditions) {
      Value *Any = Build.getFalse();
      for (const auto &Way : Ways) {
        Value *All = Build.getTrue();
        for (const Test &T : Way)
          All = Build.CreateAnd(Build.CreateFreeze(holds(T)), All);
        Any = Build.CreateOr(All, Any);
      }
      Fits = Build.CreateAnd(Fits, Any);
    }
    return Fits;
  }

  Value *holds(const Test &T) {
    Value *Least = Known.lookup(T.Least), *Most = Known.lookup(T.Most);
    if (!T.Modulus)
      return Build.CreateICmpSLE(Least, Most);
    Value *Modulus =
        Build.CreateBinaryIntrinsic(Intrinsic::smax, Build.CreateFreeze(Known.lookup(T.Modulus)), Build.getInt64(1));
    Value *Rest = Build.CreateSRem(Build.CreateFreeze(Known.lookup(T.Value)), Modulus);
    Rest = Build.CreateAdd(Rest, Build.CreateAnd(Build.CreateAShr(Rest, 63), Modulus));
    Value *Above = Build.CreateICmpSLE(Least, Rest);
    return Build.CreateAnd(Above, Build.CreateICmpSLE(Rest, Most));
  }

  bool isRecomputed(const Value *V, unsigned Depth = 0) const {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Outer.contains(I) || Steps.count(I))
      return true;
    bool IsCheap = isa<GetElementPtrInst>(I) || (I->getType()->isIntegerTy() && !I->isIntDivRem() &&
                                                 isa<BinaryOperator, ZExtInst, SExtInst, TruncInst>(I));
    return IsCheap && Depth < MaxRecomputedDepth &&
           all_of(I->operands(), [&](const Value *Operand) { return isRecomputed(Operand, Depth + 1); });
  }

  /// Each phi at the start of a piece, and each value that another piece uses, needs a place for every lane.
  void findKeptValues() {
    for (auto [Index, P] : enumerate(N.Pieces))
      for (BasicBlock *BB : P.Blocks)
        for (Instruction &I : *BB) {
          auto IsElsewhere = [&, Own = Index](const Use &U) {
            auto *User = cast<Instruction>(U.getUser());
            return Outer.contains(User) && N.PieceOf.lookup(Steps.count(User) ? User->getParent() : blockOf(U)) != Own;
          };
          if (startsPiece(I) ? Steps.count(&I) : isRecomputed(&I) || none_of(I.uses(), IsElsewhere))
            continue;
          if (BB == Outer.getHeader() && isa<PHINode>(I))
            Carried[&I] = IRBuilder<>(&*F.getEntryBlock().begin()).CreateAlloca(I.getType());
          else if (PHINode *Sum = carrierOf(I))
            Sharing[&I] = Sum;
          else
            Kept[&I] = nullptr;
        }
  }

  bool startsPiece(const Instruction &I) const {
    return isa<PHINode>(I) && I.getParent() == N.Pieces[N.PieceOf.lookup(I.getParent())].Blocks.front();
  }

  /// If `I` is what leaves an inner loop, the phi that would have carried the same value into its next iteration.
  PHINode *carrierOf(Instruction &I) const {
    BasicBlock *Latch = I.getParent()->getSinglePredecessor();
    if (Loop *Inner = Latch && startsPiece(I) ? N.Pieces[N.PieceOf.lookup(Latch)].Inner : nullptr)
      for (PHINode &Phi : Inner->getHeader()->phis())
        if (Kept.count(&Phi) && Phi.getIncomingValueForBlock(Latch) == I.getOperand(0))
          return &Phi;
    return nullptr;
  }

  /// Long strips take their stack only while they run, so that a recursive function needs no more than before.
  Value *allocate() {
    if (Kept.empty())
      return nullptr;
    uint64_t Bytes = 0;
    for (auto &Entry : Kept)
      Bytes += F.getParent()->getDataLayout().getTypeAllocSize(Entry.first->getType()).getKnownMinValue();
    bool IsLong = How.Form == Strip::AtMost;
    if (IsLong)
      How.Lanes = std::min<uint64_t>(How.Lanes, bit_floor(std::max<uint64_t>(1, MaxStackBytes / Bytes)));
    Value *Stack = IsLong ? Build.CreateStackSave() : nullptr;
    IRBuilder<> AtEntry(&*F.getEntryBlock().begin());
    for (auto &[I, Place] : Kept) {
      Type *Places = ArrayType::get(I->getType(), How.Lanes);
      if (!IsLong) {
        Place = AtEntry.CreateAlloca(Places);
        continue;
      }
      // Aligned by hand, since an aligned alloca would take another register from the whole function.
      Value *Padded = Build.CreateAlloca(StructType::get(Places, ArrayType::get(Build.getInt8Ty(), CacheLine)));
      Place = Build.CreateIntrinsic(
          Intrinsic::ptrmask, {Padded->getType(), Build.getInt64Ty()},
          {Build.CreateInBoundsPtrAdd(Padded, Build.getInt64(CacheLine - 1)), Build.getInt64(-CacheLine)});
    }
    return Stack;
  }

  /// The conditions have shown that no store through one pointer meets an access through another.
  void declareScopes() {
    MDBuilder Nodes(F.getContext());
    MDNode *Domain = Nodes.createAnonymousAliasScopeDomain("forkwise.nest");
    for (const Access &A : N.Accesses)
      if (MDNode *&Scope = Scopes[A.Base]; !Scope) {
        Scope = Nodes.createAnonymousAliasScope(Domain);
        Build.CreateNoAliasScopeDeclaration(MDNode::get(F.getContext(), Scope));
      }
  }

  void emitStrips(Value *Done, BasicBlock *After) {
    BasicBlock *Start = Build.GetInsertBlock(), *Header = block("strip"), *Latch = block("strip.next");
    Build.CreateBr(Header);
    Build.SetInsertPoint(Header);
    First = counter(Start);
    Width = Build.getInt64(How.Lanes);
    if (How.Form == Strip::AtMost)
      Width = Build.CreateBinaryIntrinsic(Intrinsic::umin, Width, Build.CreateNSWSub(Done, First));
    for (size_t Index = 0; Index < N.Pieces.size(); ++Index)
      Entries.push_back(block("piece"));
    Build.CreateBr(Entries.front());
    for (auto [P, Entry] : zip(N.Pieces, Entries)) {
      Build.SetInsertPoint(Entry);
      emitPiece(P, Latch);
    }
    Build.SetInsertPoint(Latch);
    repeat(First, Width, Done, After, {});
  }

  void emitPiece(const Piece &P, BasicBlock *NextStrip) {
    auto EntryOf = [&](const BasicBlock *BB) { return Entries[N.PieceOf.lookup(BB)]; };
    if (P.Inner) {
      BasicBlock *Entry = Build.GetInsertBlock(), *Header = block("inner");
      Value *Count = Build.CreateAdd(Known.lookup(P.Repeats), Build.getInt64(1));
      Build.CreateBr(Header);
      Build.SetInsertPoint(Header);
      Iteration = counter(Entry);
      emitLanes(P);
      repeat(Iteration, Build.getInt64(1), Count, EntryOf(P.Inner->getExitBlock()),
             How.Form == Strip::AtMost ? ArrayRef<Metadata *>() : Options);
      return;
    }
    emitLanes(P);
    auto *Branch = dyn_cast<BranchInst>(P.Blocks.back()->getTerminator());
    if (P.Blocks.back() == Outer.getLoopLatch())
      Build.CreateBr(NextStrip);
    else if (Branch->isUnconditional())
      Build.CreateBr(EntryOf(Branch->getSuccessor(0)));
    else
      Build.CreateCondBr(Branch->getCondition(), EntryOf(Branch->getSuccessor(0)), EntryOf(Branch->getSuccessor(1)));
  }

  void emitLanes(const Piece &P) {
    BasicBlock *Entry = Build.GetInsertBlock(), *Last = P.Blocks.back();
    Copies.clear();
    for (BasicBlock *BB : P.Blocks)
      Copies[BB] = block("lanes");
    Build.CreateBr(cast<BasicBlock>(Copies[P.Blocks.front()]));
    Build.SetInsertPoint(Top = cast<BasicBlock>(Copies[P.Blocks.front()]));
    Lane = counter(Entry);
    // All that comes from outside the piece is fetched in a block of its own, where it is known throughout.
    Build.CreateBr(cast<BasicBlock>(Copies[P.Blocks.front()] = block("lanes")));
    for (BasicBlock *BB : P.Blocks) {
      Build.SetInsertPoint(cast<BasicBlock>(Copies[BB]));
      for (Instruction &I : *BB)
        if (!startsPiece(I) && !I.isDebugOrPseudoInst() && &I != Last->getTerminator())
          emitCopy(I, P);
    }
    for (BasicBlock *Next : successors(Last))
      for (PHINode &Phi : Next->phis())
        if (Kept.count(&Phi) || Carried.count(&Phi))
          Build.CreateStore(valueOf(Phi.getIncomingValueForBlock(Last)), placeOf(Phi));
    for (auto &[I, Place] : Kept)
      if (&N.Pieces[N.PieceOf.lookup(I->getParent())] == &P && !startsPiece(*I))
        Build.CreateStore(valueOf(I), placeOf(*I));
    BasicBlock *End = block("lanes.end");
    Metadata *Unroll = MDNode::get(F.getContext(), MDString::get(F.getContext(), "llvm.loop.unroll.full"));
    repeat(Lane, Build.getInt64(1), Width, End,
           How.Form == Strip::Unrolled ? ArrayRef(Unroll)
           : P.Inner                   ? Options
                                       : ArrayRef<Metadata *>());
    Build.SetInsertPoint(End);
  }

  void emitCopy(Instruction &I, const Piece &P) {
    Instruction *Copy = I.clone();
    const Access *A = AccessOf.lookup(&I);
    for (Use &Operand : Copy->operands()) {
      bool IsAddress = A && A->Offset && Operand.getOperandNo() == (A->writes() ? 1 : 0);
      Operand.set(IsAddress ? addressOf(*A, P) : valueOf(Operand));
    }
    if (auto *Phi = dyn_cast<PHINode>(Copy))
      for (unsigned Index = 0; Index < Phi->getNumIncomingValues(); ++Index)
        Phi->setIncomingBlock(Index, cast<BasicBlock>(Copies[Phi->getIncomingBlock(Index)]));
    Copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    if (A) {
      SmallVector<Metadata *> Others;
      for (auto [Base, Scope] : Scopes)
        if (Base != A->Base)
          Others.push_back(Scope);
      auto Add = [&](unsigned Kind, ArrayRef<Metadata *> List) {
        Copy->setMetadata(Kind, MDNode::concatenate(Copy->getMetadata(Kind), MDNode::get(F.getContext(), List)));
      };
      Add(LLVMContext::MD_alias_scope, {Scopes[A->Base]});
      Add(LLVMContext::MD_noalias, Others);
    }
    Build.SetCurrentDebugLocation(I.getDebugLoc());
    Copies[&I] = Build.Insert(Copy);
  }

  /// Written anew from its strides, so that the later passes see them as clearly as the analysis did.
  Value *addressOf(const Access &A, const Piece &P) {
    Value *Across = Known.lookup(A.Across), *Address = Build.CreatePtrAdd(A.Base, Known.lookup(A.Offset));
    auto Step = [&](Value *Stride, Value *Count) {
      Address = A.IsConditional ? Build.CreatePtrAdd(Address, Build.CreateMul(Count, Stride))
                                : Build.CreateInBoundsPtrAdd(Address, Build.CreateNSWMul(Count, Stride));
    };
    Step(Across, First);
    Step(Across, Lane);
    if (P.Inner)
      Step(Known.lookup(A.Along), Iteration);
    return Address;
  }

  /// What stands for `V` in this lane.
  Value *valueOf(Value *V) {
    if (Value *Copy = Copies.lookup(V))
      return Copy;
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Outer.contains(I))
      return V;
    IRBuilderBase::InsertPointGuard Guard(Build);
    Build.SetInsertPoint(Top->getTerminator());
    Value *Found = nullptr;
    if (auto *Phi = dyn_cast<PHINode>(I); Phi && Steps.count(Phi)) {
      Loop *Inner = N.Pieces[N.PieceOf.lookup(Phi->getParent())].Inner;
      Value *Start = valueOf(Phi->getIncomingValueForBlock(Inner ? Inner->getLoopPreheader() : Before));
      Found = advanced(*Phi, Start, Inner ? Iteration : Build.CreateAdd(First, Lane, "", true, true));
    } else if (Kept.count(I) || Sharing.count(I) || Carried.count(I)) {
      Found = Build.CreateLoad(I->getType(), placeOf(*I));
    } else {
      Instruction *Copy = I->clone();
      for (Use &Operand : Copy->operands())
        Operand.set(valueOf(Operand));
      Found = Build.Insert(Copy);
    }
    return Copies[V] = Found;
  }

  Value *placeOf(Instruction &I) {
    if (Value *Common = Carried.lookup(&I))
      return Common;
    Instruction *Owner = Sharing.count(&I) ? Sharing.lookup(&I) : &I;
    return Build.CreateInBoundsGEP(I.getType(), Kept.lookup(Owner), Lane);
  }

  Value *advanced(PHINode &Counter, Value *Start, Value *Count) {
    Value *Step = Known.lookup(Steps.lookup(&Counter));
    Value *Distance = Build.CreateMul(Build.CreateTrunc(Count, Step->getType()), Step);
    return Start->getType()->isPointerTy() ? Build.CreatePtrAdd(Start, Distance) : Build.CreateAdd(Start, Distance);
  }

  PHINode *counter(BasicBlock *Entry) {
    PHINode *Phi = Build.CreatePHI(Build.getInt64Ty(), 2);
    Phi->addIncoming(Build.getInt64(0), Entry);
    return Phi;
  }

  /// Ends the loop that `Counter` counts.
  void repeat(PHINode *Counter, Value *Step, Value *End, BasicBlock *Exit, ArrayRef<Metadata *> More) {
    Value *Next = Build.CreateAdd(Counter, Step, "", /*HasNUW=*/true, /*HasNSW=*/true);
    Counter->addIncoming(Next, Build.GetInsertBlock());
    BranchInst *Branch = Build.CreateCondBr(Build.CreateICmpEQ(Next, End), Exit, Counter->getParent());
    SmallVector<Metadata *> List{nullptr};
    for (const char *Name : {StripMark, "llvm.loop.mustprogress"})
      List.push_back(MDNode::get(F.getContext(), MDString::get(F.getContext(), Name)));
    append_range(List, More);
    MDNode *ID = MDNode::getDistinct(F.getContext(), List);
    ID->replaceOperandWith(0, ID);
    Branch->setMetadata(LLVMContext::MD_loop, ID);
  }

  BasicBlock *block(StringRef Name) { return BasicBlock::Create(F.getContext(), Name, &F, Outer.getHeader()); }

  const Nest &N;
  Strip How;
  ArrayRef<Metadata *> Options;
  ScalarEvolution &SE;
  Loop &Outer;
  Function &F;
  BasicBlock *Before;
  IRBuilder<> Build;
  DenseMap<const SCEV *, Value *> Known;
  DenseMap<const Value *, const SCEV *> Steps;
  DenseMap<const Instruction *, const Access *> AccessOf;
  MapVector<Instruction *, Value *> Kept;
  DenseMap<Instruction *, Instruction *> Sharing;
  /// What each lane hands to the next has one place for all.
  MapVector<Instruction *, Value *> Carried;
  MapVector<Value *, MDNode *> Scopes;
  SmallVector<BasicBlock *> Entries;
  // Of the strip, the inner loop and the piece in hand.
  PHINode *First = nullptr, *Iteration = nullptr, *Lane = nullptr;
  Value *Width = nullptr;
  BasicBlock *Top = nullptr;
  DenseMap<const Value *, Value *> Copies;
};

} // namespace

void reorderNest(const Nest &N, Strip How, ArrayRef<Metadata *> Options, FunctionAnalysisManager &FAM) {
  Function &F = *N.Outer->getHeader()->getParent();
  Builder(N, How, Options, FAM.getResult<ScalarEvolutionAnalysis>(F)).run();
  FAM.invalidate(F, PreservedAnalyses::none());
}

void tidyNests(Function &F, FunctionAnalysisManager &FAM) {
  FunctionPassManager Passes;
  Passes.addPass(createFunctionToLoopPassAdaptor(LoopFullUnrollPass(/*OptLevel=*/3, /*OnlyWhenForced=*/true)));
  Passes.addPass(SimplifyCFGPass());
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  Passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  Passes.addPass(InstCombinePass());
  Passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  Passes.addPass(DSEPass());
  Passes.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()), /*UseMemorySSA=*/true));
  Passes.addPass(ADCEPass());
  Passes.addPass(createFunctionToLoopPassAdaptor(LoopDeletionPass()));
  Passes.addPass(SimplifyCFGPass());
  Passes.run(F, FAM);
}

} // namespace forkwise
