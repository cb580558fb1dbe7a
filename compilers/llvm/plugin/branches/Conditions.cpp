// The features of a condition, and of where its operands come from.
#include "BranchFeatures.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace forkwise {

Value *withoutCasts(Value *V) {
  // Unreachable code may define a value by itself.
  for (unsigned Step = 0; Step < MaxWalk && isa<ZExtInst, SExtInst, TruncInst, FPExtInst, FreezeInst>(V); ++Step)
    V = cast<Instruction>(V)->getOperand(0);
  return V;
}

Comparison Comparison::of(Value *Condition) {
  Comparison Test{CmpInst::ICMP_NE, Condition, Constant::getNullValue(Condition->getType())};
  // C turns a truth value into an int and back.
  for (unsigned Step = 0; Step < MaxWalk && ICmpInst::isEquality(Test.Predicate) && match(Test.Second, m_Zero());
       ++Step) {
    Value *Inner = withoutCasts(Test.First), *Negated = nullptr;
    bool Inverts = Test.Predicate == CmpInst::ICMP_EQ;
    if (auto *Compare = dyn_cast<CmpInst>(Inner)) {
      Test = {Inverts ? Compare->getInversePredicate() : Compare->getPredicate(), Compare->getOperand(0),
              Compare->getOperand(1)};
      if (isa<Constant>(Test.First))
        Test = {CmpInst::getSwappedPredicate(Test.Predicate), Test.Second, Test.First};
    } else if (Inner->getType()->isIntegerTy(1) && match(Inner, m_Not(m_Value(Negated)))) {
      Test = {CmpInst::getInversePredicate(Test.Predicate), Negated, Constant::getNullValue(Negated->getType())};
    } else {
      break;
    }
  }
  return Test;
}

Comparison Comparison::of(const BranchSite &Site) {
  auto *Switch = dyn_cast<SwitchInst>(Site.At);
  if (!Switch)
    return of(conditionOf(*Site.At));
  BasicBlock *Arm = Site.Arm ? Site.Left : Site.Right;
  auto Case = find_if(Switch->cases(), [&](auto &Case) { return Case.getCaseSuccessor() == Arm; });
  return {Site.Arm ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE, Switch->getCondition(), Case->getCaseValue()};
}

static float originOf(const Value *V) {
  if (isa<Constant>(V))
    return isa<ConstantData>(V) ? 1 : 2;
  if (isa<Argument>(V))
    return 3;
  switch (Operator::getOpcode(V)) {
  case Instruction::Load:
    return 4;
  case Instruction::Call:
  case Instruction::Invoke:
    return isa<IntrinsicInst>(V) ? 6 : 5;
  case Instruction::PHI:
    return 7;
  case Instruction::Select:
    return 8;
  case Instruction::And:
    return 9;
  case Instruction::Or:
  case Instruction::Xor:
    return 10;
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    return 11;
  case Instruction::Add:
  case Instruction::FAdd:
    return 12;
  case Instruction::GetElementPtr:
    return 13;
  case Instruction::Sub:
  case Instruction::FSub:
    return 14;
  case Instruction::URem:
  case Instruction::SRem:
    return 15;
  default:
    return isa<BinaryOperator>(V) ? 16 : 17;
  }
}

/// The load that a value was read by, or computed from with one operation.
static LoadInst *loadBehind(Value *V) {
  if (auto *Operation = dyn_cast<BinaryOperator>(V))
    V = withoutCasts(Operation->getOperand(0));
  return dyn_cast<LoadInst>(V);
}

static Value *baseOf(LoadInst &Load) { return Load.getPointerOperand()->stripInBoundsOffsets(); }

/// The phi node that steps through the loop, if `V` is it or its next value.
static PHINode *counterBehind(Value *V, const Loop &L, int64_t &Step) {
  if (isa<BinaryOperator, GetElementPtrInst>(V))
    V = withoutCasts(cast<Instruction>(V)->getOperand(0));
  auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi || Phi->getParent() != L.getHeader() || !L.getLoopLatch())
    return nullptr;
  auto *Next = dyn_cast<Instruction>(withoutCasts(Phi->getIncomingValueForBlock(L.getLoopLatch())));
  if (!Next || !isa<BinaryOperator, GetElementPtrInst>(Next) || withoutCasts(Next->getOperand(0)) != Phi)
    return nullptr;
  auto *Amount = dyn_cast<ConstantInt>(Next->getOperand(Next->getNumOperands() - 1));
  int64_t Size = Amount ? Amount->getValue().sextOrTrunc(32).getSExtValue() : 0;
  Step = Next->getOpcode() == Instruction::Sub                                   ? -Size
         : Next->getOpcode() == Instruction::Add || isa<GetElementPtrInst>(Next) ? Size
                                                                                 : 0;
  return Phi;
}

static float variationOf(Value *V, const Loop &L) {
  int64_t Step = 0;
  if (L.isLoopInvariant(V))
    return 1;
  if (counterBehind(V, L, Step))
    return 4;
  // Nothing has been hoisted yet, so a bound in memory is read again in each iteration.
  for (unsigned Depth = 0; Depth < 6 && !L.isLoopInvariant(V); ++Depth) {
    auto *I = cast<Instruction>(V);
    if (!isa<LoadInst, GetElementPtrInst, BinaryOperator, CastInst>(I) ||
        !all_of(drop_begin(I->operands()), [&](Value *Operand) { return L.isLoopInvariant(Operand); }))
      break;
    V = I->getOperand(0);
  }
  return L.isLoopInvariant(V) ? 2 : 3;
}

static void describeLoad(LoadInst &Load, const ModuleSurvey &Module, OperandFeatures &X) {
  if (const FieldFacts *Field = Module.field(Load)) {
    X.field_loads = Field->Loads;
    X.field_stores = Field->Stores;
  }
  Value *Address = Load.getPointerOperand(), *Base = baseOf(Load);
  auto *Element = dyn_cast<GEPOperator>(Address);
  bool IsIndexed = Element && !Element->hasAllConstantIndices();
  X.address = isa<GlobalVariable>(Base) ? (IsIndexed ? 2 : 1)
              : isa<AllocaInst>(Base)   ? 3
              : IsIndexed               ? 5
              : Element                 ? 4
                                        : 6;
  const DataLayout &DL = Load.getModule()->getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Address->getType()), 0);
  Address->stripAndAccumulateInBoundsConstantOffsets(DL, Offset);
  X.offset = Offset.signedRoundToDouble();
  X.inner_origin = originOf(Base);
  for (LoadInst *Step = &Load; Step && X.load_depth < 6; Step = dyn_cast<LoadInst>(baseOf(*Step)))
    ++X.load_depth;
}

static OperandFeatures describeOperand(Value *V, const Loop *L, const FunctionSurvey &In) {
  OperandFeatures X{};
  X.origin = originOf(V);
  if (isa<Constant>(V))
    return X;
  while (X.uses < 8 && V->hasNUsesOrMore(X.uses + 1))
    ++X.uses;
  X.name = roleOf(*V);
  X.varies = L ? variationOf(V, *L) : 0;
  if (LoadInst *Load = loadBehind(V))
    describeLoad(*Load, In.Module, X);
  if (isa<BinaryOperator, PHINode>(V) && cast<Instruction>(V)->getNumOperands())
    X.inner_origin = originOf(withoutCasts(cast<Instruction>(V)->getOperand(0)));
  if (auto *Parameter = dyn_cast<Argument>(V))
    X.argument_rank = Parameter->getParent()->arg_size() - Parameter->getArgNo();
  if (const CallBase *Call = asRealCall(V)) {
    const FunctionFacts *Callee = In.Module.callee(*Call);
    X.callee = float(Callee ? Callee->Name : Purpose::Indirect);
    X.callee_size = Callee ? Callee->Instructions : 0;
  }
  return X;
}

/// What callers pass, a callee returns, a variable or field is set to, or a phi node merges.
static SmallVector<Value *> sourcesOf(Value *V, const FunctionSurvey &In) {
  SmallVector<Value *> Sources;
  auto *Load = dyn_cast<LoadInst>(V);
  Value *Variable = Load ? Load->getPointerOperand() : nullptr;
  if (auto *Parameter = dyn_cast<Argument>(V)) {
    for (auto [Index, Use] : enumerate(Parameter->getParent()->uses())) {
      if (Index == MaxWalk)
        break;
      auto *Call = dyn_cast<CallBase>(Use.getUser());
      if (Call && Call->isCallee(&Use) && Parameter->getArgNo() < Call->arg_size())
        Sources.push_back(Call->getArgOperand(Parameter->getArgNo()));
    }
  } else if (const CallBase *Call = asRealCall(V)) {
    if (const FunctionFacts *Callee = In.Module.callee(*Call))
      append_range(Sources, Callee->Results);
  } else if (isa_and_nonnull<GlobalVariable, AllocaInst>(Variable)) {
    if (auto *Global = dyn_cast<GlobalVariable>(Variable); Global && Global->hasInitializer())
      Sources.push_back(Global->getInitializer());
    for (auto [Index, User] : enumerate(Variable->users())) {
      if (Index == MaxWalk)
        break;
      if (auto *Store = dyn_cast<StoreInst>(User); Store && Store->getPointerOperand() == Variable)
        Sources.push_back(Store->getValueOperand());
    }
  } else if (const FieldFacts *Field = Load ? In.Module.field(*Load) : nullptr) {
    append_range(Sources, Field->Stored);
  } else if (isa<PHINode>(V)) {
    collectInputs(V, Sources);
  }
  return Sources;
}

static void countVotes(const Comparison &Test, const FunctionSurvey &In, const DataLayout &DL, BranchFeatures &X) {
  auto *Bound = dyn_cast<Constant>(Test.Second);
  if (!Bound)
    return;
  for (Value *Source : sourcesOf(withoutCasts(Test.First), In)) {
    auto *Known = dyn_cast<Constant>(Source);
    if (auto *Number = dyn_cast<ConstantInt>(Source); Number && Bound->getType()->isIntegerTy())
      Known =
          ConstantInt::get(Bound->getType(), Number->getValue().sextOrTrunc(Bound->getType()->getIntegerBitWidth()));
    Constant *Holds = nullptr;
    if (Known && Known->getType() == Bound->getType())
      Holds = ConstantFoldCompareInstOperands(Test.Predicate, Known, Bound, DL);
    else if (isa<AllocaInst, GetElementPtrInst>(Source) && isa<ConstantPointerNull>(Bound))
      Holds = ConstantInt::getBool(Bound->getContext(), Test.Predicate == CmpInst::ICMP_NE);
    ++(!isa_and_nonnull<ConstantInt>(Holds) ? X.votes_unknown : Holds->isNullValue() ? X.votes_against : X.votes_for);
  }
  X.vote = (X.votes_for - X.votes_against) / (X.votes_for + X.votes_against + X.votes_unknown + 0.5f);
}

static void describePredicate(CmpInst::Predicate Predicate, BranchFeatures &X) {
  X.condition_predicate = Predicate;
  X.predicate_is_eq = CmpInst::isEquality(Predicate);
  X.predicate_is_fp = CmpInst::isFPPredicate(Predicate);
  X.is_unsigned = CmpInst::isUnsigned(Predicate);
  auto holds = [&](int First) {
    return X.predicate_is_fp ? FCmpInst::compare(APFloat(double(First)), APFloat(1.0), Predicate)
                             : ICmpInst::compare(APInt(8, First), APInt(8, 1), Predicate);
  };
  X.holds_if_less = holds(0);
  X.holds_if_equal = holds(1);
  X.holds_if_greater = holds(2);
}

static float numberOf(const Value *V) {
  constexpr double Largest = 1e30;
  if (auto *Number = dyn_cast<ConstantInt>(V))
    return Number->getValue().sextOrTrunc(64).getSExtValue();
  if (auto *Real = dyn_cast<ConstantFP>(V); Real && !Real->isNaN()) {
    APFloat Value = Real->getValue();
    bool Inexact = false;
    Value.convert(APFloat::IEEEdouble(), APFloat::rmTowardZero, &Inexact);
    return std::clamp(Value.convertToDouble(), -Largest, Largest);
  }
  return isa<ConstantPointerNull>(V) ? 0 : NAN;
}

static void describeCounter(Value *First, const Loop &L, BranchFeatures &X) {
  int64_t Step = 0;
  PHINode *Counter = counterBehind(First, L, Step);
  if (!Counter || !L.getLoopPredecessor())
    return;
  X.counter_step = Step;
  X.counter_start = numberOf(Counter->getIncomingValueForBlock(L.getLoopPredecessor()));
  if (Step)
    X.counter_trips = (X.constant - X.counter_start) / Step - (First != Counter);
}

/// Chains such as `a && b` and `else if` are several branches, of which the later ones are conditioned on the earlier.
static void describeEarlierTests(const BranchSite &Site, Value *First, const FunctionSurvey &In, BranchFeatures &X) {
  const BasicBlock *BB = Site.At->getParent(), *Before = BB->getSinglePredecessor();
  if (auto *Branch = Before ? dyn_cast<BranchInst>(Before->getTerminator()) : nullptr;
      Branch && Branch->isConditional()) {
    Comparison Earlier = Comparison::of(Branch->getCondition());
    bool IsLeft = Branch->getSuccessor(0) == BB;
    X.earlier_side = IsLeft ? 1 : -1;
    X.earlier_predicate = Earlier.Predicate;
    X.earlier_same_value = withoutCasts(Earlier.First) == First;
    X.earlier_other_size = In.region(Before, Branch->getSuccessor(IsLeft)).Instructions;
  }
  for (; Before && X.chain_length < 8; Before = Before->getSinglePredecessor(), ++X.chain_length)
    if (!is_contained(successors(Before), Site.Left) && !is_contained(successors(Before), Site.Right))
      break;
}

void describeCondition(const BranchSite &Site, const Comparison &Test, const FunctionSurvey &In, BranchFeatures &X) {
  const BasicBlock &BB = *Site.At->getParent();
  const Loop *L = In.LI.getLoopFor(&BB);
  Value *Condition = conditionOf(*Site.At), *First = withoutCasts(Test.First), *Second = withoutCasts(Test.Second);
  X.condition_cmp = isa<CmpInst>(Condition);
  X.condition_in_block = isa<Instruction>(Condition) && cast<Instruction>(Condition)->getParent() == &BB;
  describePredicate(Test.Predicate, X);
  X.cmp_to_const = isa<Constant>(Second);
  X.operand_bits = First->getType()->getScalarSizeInBits();
  X.constant = numberOf(Second);
  if (auto *Number = dyn_cast<ConstantInt>(Second); Number && Number->getValue().ugt(2))
    X.constant_shape = Number->getValue().isPowerOf2() ? 1 : Number->getValue().isMask() ? 2 : 0;
  if (const APInt *Mask = nullptr; match(First, m_And(m_Value(), m_APInt(Mask))))
    X.mask_bits = Mask->popcount();
  X.First = describeOperand(First, L, In);
  X.Second = describeOperand(Second, L, In);
  LoadInst *FirstLoad = loadBehind(First), *SecondLoad = loadBehind(Second);
  X.same_source =
      (X.First.origin == X.Second.origin) + (FirstLoad && SecondLoad && baseOf(*FirstLoad) == baseOf(*SecondLoad));
  if (!isa<Constant>(Test.First))
    for (auto [Index, User] : enumerate(Test.First->users())) {
      if (Index == MaxWalk)
        break;
      X.same_value_tests += isa<CmpInst>(User);
    }
  countVotes(Test, In, BB.getModule()->getDataLayout(), X);
  describeEarlierTests(Site, First, In, X);
  X.counter_start = X.counter_trips = NAN;
  if (L)
    describeCounter(First, *L, X);
}

} // namespace forkwise
