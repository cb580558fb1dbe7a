// The features of where each side of a branch leads.
#include "BranchFeatures.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Operator.h"

#include <cmath>

using namespace llvm;

namespace forkwise {
namespace {

constexpr unsigned MaxPathBlocks = 8, MaxPathInstructions = 64, MaxPhiInputs = 1024;

const ConstantDataArray *asString(const Value *V) {
  auto *Global = dyn_cast<GlobalVariable>(V);
  auto *Text = Global && Global->hasPrivateLinkage() ? dyn_cast<ConstantDataArray>(Global->getInitializer()) : nullptr;
  return Text && Text->isString() ? Text : nullptr;
}

bool isSamePlace(const Value *A, const Value *B) {
  auto *First = dyn_cast<GetElementPtrInst>(A), *Second = dyn_cast<GetElementPtrInst>(B);
  return A == B || (First && Second && First->isIdenticalTo(Second));
}

float inputKind(Value *Input, const Comparison &Test) {
  if (auto *Known = dyn_cast<Constant>(Input))
    return Known->isNullValue() ? 1 : 2;
  Input = withoutCasts(Input);
  return Input == withoutCasts(Test.First) ? 3 : Input == withoutCasts(Test.Second) ? 4 : 5;
}

float resultKind(Value *Result, const Comparison &Test) {
  if (!Result)
    return 1;
  if (auto *Number = dyn_cast<ConstantInt>(Result))
    return Number->isZero() ? 3 : Number->isOne() ? 4 : Number->isNegative() ? 5 : 6;
  if (isa<Constant>(Result))
    return isa<ConstantPointerNull>(Result) ? 2 : 6;
  Result = withoutCasts(Result);
  return Result == withoutCasts(Test.First) ? 7 : isa<CallBase>(Result) ? 8 : 9;
}

/// Follows one side for as long as its way is certain.
class Path {
public:
  Path(const Comparison &Test, const FunctionSurvey &In, SideFeatures &X) : Test(Test), In(In), X(X) {}

  void follow(BasicBlock *From, BasicBlock *BB) {
    const Loop *Around = In.LI.getLoopFor(From);
    for (unsigned Step = 0; BB && Step < MaxPathBlocks; ++Step) {
      enter(*From, *BB);
      if (In.LI.isLoopHeader(BB)) {
        (In.LI.getLoopFor(BB)->contains(Around) ? X.continues : X.enters_loop) = 1;
        return;
      }
      for (auto I = BB->begin(); I != BB->end() && X.path_instr < MaxPathInstructions; ++I)
        if (!I->isDebugOrPseudoInst() && !I->isLifetimeStartOrEnd())
          note(*I);
      From = BB;
      BB = leave(*BB->getTerminator());
    }
  }

private:
  const Comparison &Test;
  const FunctionSurvey &In;
  SideFeatures &X;
  SmallDenseMap<Value *, Value *, 16> Chosen;

  Value *resolved(Value *V) const { return Chosen.lookup(V) ? Chosen.lookup(V) : V; }

  void enter(BasicBlock &From, BasicBlock &BB) {
    if (unsigned Construct = X.path_label ? 0 : constructOf(BB); Construct && Construct <= LastLabel)
      X.path_label = Construct;
    for (auto [Index, Phi] : enumerate(BB.phis())) {
      if (Index == MaxWalk || Phi.getNumIncomingValues() > MaxPhiInputs)
        break;
      Value *Input = resolved(Phi.getIncomingValueForBlock(&From));
      Chosen[&Phi] = Input;
      if (!X.phi_input)
        X.phi_input = inputKind(Input, Test);
    }
  }

  void note(Instruction &I) {
    ++X.path_instr;
    if (isa<CallBase, StoreInst>(I))
      for (Value *Operand : I.operands())
        if (const ConstantDataArray *Text = asString(Operand); Text && !X.path_strings++)
          X.path_message = float(purposeOfText(Text->getAsString()));
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      if (!X.path_stored_name)
        X.path_stored_name = roleOf(*Store->getPointerOperand());
      X.path_constant_stores += isa<Constant>(Store->getValueOperand());
      if (auto *Load = dyn_cast<LoadInst>(withoutCasts(Test.First)))
        X.path_overwrites = X.path_overwrites || isSamePlace(Load->getPointerOperand(), Store->getPointerOperand());
    }
    if (const CallBase *Call = asRealCall(&I); Call && !X.path_call) {
      const FunctionFacts *Callee = In.Module.callee(*Call);
      X.path_call = float(Callee ? Callee->Name : Purpose::Indirect);
      X.path_callee_uses = Callee ? Callee->Uses : 0;
      X.path_callee_size = Callee ? Callee->Instructions : 0;
    }
  }

  /// Clang leaves a scope through a switch on a number that each way out sets, so those are followed too.
  BasicBlock *leave(Instruction &Last) {
    X.dies = isa<UnreachableInst, ResumeInst>(Last);
    if (auto *Return = dyn_cast<ReturnInst>(&Last)) {
      Value *Result = Return->getReturnValue() ? resolved(Return->getReturnValue()) : nullptr;
      X.returns = resultKind(Result, Test);
      if (isa_and_nonnull<Constant>(Result) && !In.Facts.Results.empty())
        X.same_returns = float(count(In.Facts.Results, Result)) / In.Facts.Results.size();
    }
    if (auto *Invoke = dyn_cast<InvokeInst>(&Last))
      return Invoke->getNormalDest();
    Value *Condition = conditionOf(Last);
    if (!Condition)
      return isa<BranchInst>(Last) ? Last.getSuccessor(0) : nullptr;
    auto *Known = dyn_cast<ConstantInt>(resolved(Condition));
    if (auto *Compare = dyn_cast<ICmpInst>(Condition)) {
      auto *First = dyn_cast<ConstantInt>(resolved(Compare->getOperand(0)));
      if (auto *Second = dyn_cast<ConstantInt>(Compare->getOperand(1)); First && Second)
        return Last.getSuccessor(!ICmpInst::compare(First->getValue(), Second->getValue(), Compare->getPredicate()));
    }
    if (!Known)
      return nullptr;
    auto *Switch = dyn_cast<SwitchInst>(&Last);
    return Switch ? Switch->findCaseValue(Known)->getCaseSuccessor() : Last.getSuccessor(Known->isZero());
  }
};

void describeFirstBlock(BasicBlock &To, const FunctionSurvey &In, SideFeatures &X) {
  const Tally &Own = In.at(&To).Own;
  X.construct = constructOf(To);
  X.num_instr = Own.Instructions;
  X.num_phis = Own.Phis;
  X.num_calls = Own.Calls;
  X.num_loads = Own.Loads;
  X.num_stores = Own.Stores;
  for (auto Before = pred_begin(&To); Before != pred_end(&To) && X.num_preds < MaxWalk; ++Before)
    ++X.num_preds;
  X.num_succ = succ_size(&To);
  X.ends_with_unreachable = isa<UnreachableInst>(To.getTerminator());
  X.ends_with_return = isa<ReturnInst>(To.getTerminator());
  X.ends_with_cond_branch = Own.Branches;
  X.ends_with_branch = isa<BranchInst>(To.getTerminator()) && !Own.Branches;
}

void describeRegion(BasicBlock &From, BasicBlock &To, Value *First, const FunctionSurvey &In, SideFeatures &X) {
  Tally Region = In.region(&From, &To);
  X.region_instr = Region.Instructions;
  X.region_calls = Region.Calls;
  X.region_stores = Region.Stores;
  X.region_branches = Region.Branches;
  X.region_loops = Region.Loops;
  X.region_float = Region.Floats;
  X.region_failures = Region.Failures;
  X.region_callee_instr = Region.CalleeInstructions;
  if (!Region.Instructions || isa<Constant>(First))
    return;
  for (auto [Index, User] : enumerate(First->users())) {
    if (Index == MaxWalk)
      break;
    X.region_uses_first += In.DT.dominates(&To, cast<Instruction>(User)->getParent());
  }
}

SideFeatures describeSide(BasicBlock &From, BasicBlock &To, BasicBlock &Other, const Comparison &Test,
                          const FunctionSurvey &In) {
  SideFeatures X{};
  const Loop *L = In.LI.getLoopFor(&From);
  Value *First = withoutCasts(Test.First);
  X.self_edge = &To == &From;
  X.is_backedge = L && L->getHeader() == &To;
  X.points_to_other = is_contained(successors(&To), &Other);
  X.is_exiting = L && !L->contains(&To);
  X.is_dominated = In.DT.dominates(&From, &To);
  X.dominates = In.DT.dominates(&To, &From);
  X.post_dominates = In.PDT.dominates(&To, &From);
  X.distance = In.at(&To).Position - In.at(&From).Position;
  X.reach = In.at(&To).Reach;
  describeFirstBlock(To, In, X);
  describeRegion(From, To, First, In, X);
  Path(Test, In, X).follow(&From, &To);
  if (auto *Next = dyn_cast<BranchInst>(To.getTerminator()); Next && Next->isConditional()) {
    Comparison Later = Comparison::of(Next->getCondition());
    X.next_shares_target = Next->getSuccessor(0) == &Other ? 1 : Next->getSuccessor(1) == &Other ? -1 : 0;
    X.next_same_value = withoutCasts(Later.First) == First;
    X.next_predicate = Later.Predicate;
  }
  return X;
}

} // namespace

void describeSides(const BranchSite &Site, const Comparison &Test, const FunctionSurvey &In, BranchFeatures &X) {
  if (auto *Select = dyn_cast<SelectInst>(Site.At)) {
    X.Left.phi_input = inputKind(Select->getTrueValue(), Test);
    X.Right.phi_input = inputKind(Select->getFalseValue(), Test);
    return;
  }
  BasicBlock &BB = *Site.At->getParent();
  X.Left = describeSide(BB, *Site.Left, *Site.Right, Test, In);
  X.Right = describeSide(BB, *Site.Right, *Site.Left, Test, In);
  X.leaves_loop = X.Left.is_exiting - X.Right.is_exiting;
  X.size_difference = std::log2((X.Left.region_instr + 1) / (X.Right.region_instr + 1));
  X.reach_difference = std::log2((X.Left.reach + 1) / (X.Right.reach + 1));
}

} // namespace forkwise
