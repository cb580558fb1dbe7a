#include "Survey.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace forkwise {

// Estimates multiply along a chain of calls, and would overflow.
constexpr float MaxFrequency = 1e15;

void Tally::operator+=(const Tally &Other) {
  for (float Tally::*Field :
       {&Tally::Instructions, &Tally::Phis, &Tally::Calls, &Tally::Loads, &Tally::Stores, &Tally::Branches,
        &Tally::Loops, &Tally::Floats, &Tally::Bitwise, &Tally::Failures, &Tally::CalleeInstructions})
    this->*Field += Other.*Field;
}

void collectInputs(Value *V, SmallVectorImpl<Value *> &Inputs) {
  SmallSetVector<Value *, 8> Seen;
  Seen.insert(V);
  for (size_t Next = 0; Next < Seen.size() && Next < MaxWalk; ++Next) {
    auto *Phi = dyn_cast<PHINode>(Seen[Next]);
    if (!Phi) {
      Inputs.push_back(Seen[Next]);
      continue;
    }
    for (unsigned Index = 0; Index < Phi->getNumIncomingValues() && Index < MaxWalk; ++Index) {
      Value *Input = Phi->getIncomingValue(Index);
      // A constant counts as often as it appears.
      if (!isa<Constant>(Input))
        Seen.insert(Input);
      else if (!isa<UndefValue>(Input))
        Inputs.push_back(Input);
    }
  }
}

const CallBase *asRealCall(const Value *V) { return isa<IntrinsicInst>(V) ? nullptr : dyn_cast<CallBase>(V); }

static std::pair<Type *, Value *> fieldAt(Value *Address) {
  auto *Field = dyn_cast_or_null<GetElementPtrInst>(Address);
  if (!Field || !Field->getSourceElementType()->isStructTy() || Field->getNumIndices() != 2)
    return {};
  return {Field->getSourceElementType(), Field->getOperand(2)};
}

const FieldFacts *ModuleSurvey::field(LoadInst &Load) const {
  auto Found = Fields.find(fieldAt(Load.getPointerOperand()));
  return Found == Fields.end() ? nullptr : &Found->second;
}

ModuleSurvey::ModuleSurvey(llvm::Module &M, FunctionAnalysisManager &FAM) {
  for (Function &F : M) {
    FunctionFacts &Facts = Functions[&F];
    Facts.Name = purposeOf(F);
    Facts.Instructions = F.getInstructionCount();
    Facts.Uses = F.getNumUses();
    for (Instruction &I : instructions(F)) {
      if (auto *Return = dyn_cast<ReturnInst>(&I); Return && Return->getReturnValue())
        collectInputs(Return->getReturnValue(), Facts.Results);
      if (auto Key = fieldAt(getLoadStorePointerOperand(&I)); Key.first) {
        FieldFacts &Field = Fields[Key];
        if (auto *Store = dyn_cast<StoreInst>(&I); !Store)
          ++Field.Loads;
        else if (++Field.Stores <= MaxWalk)
          Field.Stored.push_back(Store->getValueOperand());
      }
    }
    Facts.Results.truncate(std::min<size_t>(Facts.Results.size(), 4 * MaxWalk));
  }
  CallGraph Calls(M);
  SmallVector<Function *> CalleesFirst;
  for (auto Component = scc_begin(&Calls); !Component.isAtEnd(); ++Component)
    for (CallGraphNode *Node : *Component)
      if (Function *F = Node->getFunction(); F && !F->isDeclaration())
        CalleesFirst.push_back(F);
  for (Function *F : reverse(CalleesFirst)) {
    FunctionFacts &Caller = Functions[F];
    if (!Caller.Callers || !F->hasLocalLinkage())
      Caller.Frequency += 1;
    float Frequency = Caller.Frequency, Nesting = Caller.Nesting;
    for (auto &[Call, Node] : *Calls[F]) {
      if (!Call || !Node->getFunction() || Node->getFunction()->isDeclaration())
        continue;
      BasicBlock *BB = cast<Instruction>(*Call)->getParent();
      BlockFrequencyInfo &BFI = FAM.getResult<BlockFrequencyAnalysis>(*F);
      float Depth = FAM.getResult<LoopAnalysis>(*F).getLoopDepth(BB);
      float PerCall = float(BFI.getBlockFreq(BB).getFrequency()) / BFI.getEntryFreq().getFrequency();
      FunctionFacts &Callee = Functions[Node->getFunction()];
      ++Callee.Callers;
      Callee.CallDepth = std::max(Callee.CallDepth, Depth);
      Callee.Nesting = std::max(Callee.Nesting, Nesting + Depth);
      Callee.Frequency = std::min(MaxFrequency, Callee.Frequency + Frequency * PerCall);
    }
  }
}

const FunctionFacts *ModuleSurvey::callee(const CallBase &Call) const {
  return Call.getCalledFunction() ? &Functions.at(Call.getCalledFunction()) : nullptr;
}

static Tally tally(const BasicBlock &BB, const ModuleSurvey &Module) {
  Tally Sum;
  for (const Instruction &I : BB) {
    if (I.isDebugOrPseudoInst() || I.isLifetimeStartOrEnd())
      continue;
    ++Sum.Instructions;
    Sum.Phis += isa<PHINode>(I);
    Sum.Loads += isa<LoadInst>(I);
    Sum.Stores += isa<StoreInst, MemIntrinsic>(I);
    Sum.Floats += I.getType()->isFPOrFPVectorTy();
    Sum.Bitwise += I.isShift() || I.isBitwiseLogicOp();
    if (const CallBase *Call = asRealCall(&I)) {
      ++Sum.Calls;
      if (const FunctionFacts *Callee = Module.callee(*Call)) {
        Sum.Failures += Callee->Name == Purpose::Fail;
        Sum.CalleeInstructions += Callee->Instructions;
      }
    }
  }
  Sum.Branches = isa<BranchInst, SwitchInst>(BB.getTerminator()) && succ_size(&BB) > 1;
  return Sum;
}

FunctionSurvey::FunctionSurvey(Function &F, const ModuleSurvey &Module, FunctionAnalysisManager &FAM)
    : Module(Module), Facts(Module.Functions.at(&F)), DT(FAM.getResult<DominatorTreeAnalysis>(F)),
      PDT(FAM.getResult<PostDominatorTreeAnalysis>(F)), LI(FAM.getResult<LoopAnalysis>(F)),
      BPI(FAM.getResult<BranchProbabilityAnalysis>(F)), BFI(FAM.getResult<BlockFrequencyAnalysis>(F)) {
  for (auto [Position, BB] : enumerate(F)) {
    Tally Own = tally(BB, Module);
    Own.Loops = LI.isLoopHeader(&BB);
    Blocks[&BB] = {Own, Own, float(Position)};
    for (Loop *L = LI.getLoopFor(&BB); L; L = L->getParentLoop()) {
      Loops[L].Content += Own;
      Loops[L].Exits += L->isLoopExiting(&BB);
    }
  }
  for (DomTreeNode *Node : post_order(DT.getRootNode()))
    if (DomTreeNode *Parent = Node->getIDom())
      Blocks[Parent->getBlock()].Dominated += Blocks[Node->getBlock()].Dominated;
  for (BasicBlock *BB : post_order(&F)) {
    float Ahead = 0;
    for (BasicBlock *Next : successors(BB))
      Ahead = std::max(Ahead, Blocks[Next].Reach);
    Blocks[BB].Reach = Ahead + Blocks[BB].Own.Instructions;
  }
}

Tally FunctionSurvey::region(const BasicBlock *From, const BasicBlock *To) const {
  const DomTreeNode *Node = DT.getNode(To);
  bool IsOwn = To->getUniquePredecessor() == From ||
               (Node && LI.isLoopHeader(To) && LI.getLoopFor(To)->getLoopPredecessor() == From);
  return IsOwn ? at(To).Dominated : Tally();
}

} // namespace forkwise
