#include "LoopFeatures.h"

#include "LoopSites.h"
#include "nests/Nest.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace forkwise {
using namespace feature;

static bool isRealCall(const Instruction &I) { return isa<CallBase>(I) && !isa<IntrinsicInst>(I); }

static bool isDecision(const Instruction &I) {
  return I.isTerminator() && !isa<InvokeInst>(I) && I.getNumSuccessors() > 1;
}

static Name intrinsicKind(const IntrinsicInst &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::fmuladd:
  case Intrinsic::fma:
    return num_fused_ops;
  case Intrinsic::sqrt:
    return num_float_divs;
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return num_shifts;
  case Intrinsic::abs:
  case Intrinsic::fabs:
  case Intrinsic::minnum:
  case Intrinsic::maxnum:
    return num_min_max;
  default:
    return isa<MinMaxIntrinsic>(Call) ? num_min_max : num_other_intrinsics;
  }
}

static std::optional<Name> kindOf(const Instruction &I) {
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return intrinsicKind(*Call);
  if (isRealCall(I))
    return num_calls;
  if (I.isIntDivRem())
    return num_int_divs;
  if (I.isShift())
    return num_shifts;
  if (I.isBitwiseLogicOp())
    return num_logic_ops;
  if (I.isCast())
    return I.getType()->isFPOrFPVectorTy() || I.getOperand(0)->getType()->isFPOrFPVectorTy() ? num_float_casts
                                                                                             : num_int_casts;
  static constexpr std::pair<unsigned, Name> Kinds[] = {
      {Instruction::PHI, num_phis},          {Instruction::Load, num_loads},
      {Instruction::Store, num_stores},      {Instruction::GetElementPtr, num_geps},
      {Instruction::Add, num_int_adds},      {Instruction::Sub, num_int_adds},
      {Instruction::Mul, num_int_muls},      {Instruction::FAdd, num_float_adds},
      {Instruction::FSub, num_float_adds},   {Instruction::FNeg, num_float_adds},
      {Instruction::FMul, num_float_muls},   {Instruction::FDiv, num_float_divs},
      {Instruction::ICmp, num_int_compares}, {Instruction::FCmp, num_float_compares},
      {Instruction::Select, num_selects},    {Instruction::Switch, num_switches}};
  for (auto [Opcode, Kind] : Kinds)
    if (I.getOpcode() == Opcode)
      return Kind;
  return std::nullopt;
}

static void countInstructions(const Loop &L, LoopFeatures &X) {
  SmallSet<unsigned, 8> Predicates;
  SmallPtrSet<const Value *, 16> Inputs;
  for (const BasicBlock *BB : L.blocks())
    for (const Instruction &I : *BB) {
      if (I.isDebugOrPseudoInst())
        continue;
      ++X[num_instr];
      if (std::optional<Name> Kind = kindOf(I))
        ++X[*Kind];
      if (auto *Compare = dyn_cast<CmpInst>(&I))
        Predicates.insert(Compare->getPredicate());
      ++X[I.isTerminator() || I.mayReadOrWriteMemory() || isa<PHINode>(I) ? num_fixed_nodes : num_floating_nodes];
      X[num_memory_ops] += I.mayReadOrWriteMemory();
      X[num_volatile_accesses] += I.isVolatile() || I.isAtomic();
      Intrinsic::ID Called = isa<IntrinsicInst>(I) ? cast<IntrinsicInst>(I).getIntrinsicID() : Intrinsic::not_intrinsic;
      X[num_roundings] += is_contained<std::initializer_list<Intrinsic::ID>>(
          {Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc, Intrinsic::rint, Intrinsic::nearbyint}, Called);
      X[num_bit_counts] += Called == Intrinsic::ctpop || Called == Intrinsic::ctlz || Called == Intrinsic::cttz;
      X[num_variable_shifts] += I.isShift() && !isa<Constant>(I.getOperand(1));
      X[num_operands] += I.getNumOperands();
      X[num_uses] += I.getNumUses();
      X[num_pointer_values] += I.getType()->isPointerTy();
      X[num_int_values] += I.getType()->isIntegerTy();
      X[num_float_values] += I.getType()->isFloatingPointTy();
      X[num_vector_values] += I.getType()->isVectorTy();
      X[edges_out_of_loop] += any_of(I.users(), [&](const User *U) { return !L.contains(cast<Instruction>(U)); });
      for (const Value *Operand : I.operands()) {
        auto *Definition = dyn_cast<Instruction>(Operand);
        if (Definition && L.contains(Definition))
          ++X[edges_in_loop];
        else if (Definition || isa<Argument>(Operand))
          Inputs.insert(Operand);
      }
    }
  X[num_float_ops] = X[num_float_adds] + X[num_float_muls] + X[num_float_divs] + X[num_fused_ops];
  X[num_unique_predicates] = Predicates.size();
  X[edges_into_loop] = Inputs.size();
}

static void describeControlFlow(const Loop &L, LoopFeatures &X) {
  for (const BasicBlock *BB : L.blocks()) {
    X[num_preds] += pred_size(BB);
    X[num_succ] += succ_size(BB);
    if (auto *Branch = dyn_cast<BranchInst>(BB->getTerminator()))
      ++X[Branch->isConditional() ? ends_with_cond_branch : ends_with_branch];
    if (L.isLoopExiting(BB))
      ++X[num_exits];
    else
      X[num_branches] += isDecision(*BB->getTerminator());
  }
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  for (const BasicBlock *Exit : Exits) {
    // Canonical form puts an empty block on each exit edge.
    const BasicBlock *Next = Exit->getSingleSuccessor();
    const Instruction *End = (Next ? Next : Exit)->getTerminator();
    X[ends_with_unreachable] += isa<UnreachableInst>(End);
    X[ends_with_return] += isa<ReturnInst>(End);
  }
  X[num_blocks_in_lp] = L.getNumBlocks();
  X[num_backedges] = L.getLoopLatch() == L.getHeader() ? 1 : pred_size(L.getLoopLatch());
  X[loop_depth] = L.getLoopDepth();
}

static void describeTripCounts(const Loop &L, LoopFeatures &X, ScalarEvolution &SE) {
  const SCEV *Taken = SE.getBackedgeTakenCount(&L);
  unsigned Bound = SE.getSmallConstantMaxTripCount(&L);
  X[has_exact_trip_count] = !isa<SCEVCouldNotCompute>(Taken);
  X[trip_count] = SE.getSmallConstantTripCount(&L);
  X[max_trip_count] = Bound < (1u << 20) ? Bound : 0;
  const Loop *Parent = L.getParentLoop();
  if (!Parent)
    return;
  X[is_nested] = 1;
  X[num_siblings] = Parent->getSubLoops().size() - 1;
  X[parent_size] = loopSize(*Parent) - X[num_instr];
  X[parent_trip_count] = SE.getSmallConstantTripCount(Parent);
  X[trip_count_varies] = !X[has_exact_trip_count] || !SE.isLoopInvariant(Taken, Parent);
}

static void describeNest(const Loop &L, LoopFeatures &X, FunctionAnalysisManager &FAM) {
  std::optional<Nest> N = X[is_nested] && !X[trip_count_varies] ? analyseNest(*L.getParentLoop(), FAM) : std::nullopt;
  if (!N)
    return;
  X[nest_can_reorder] = 1;
  X[nest_size] = loopSize(*N->Outer);
  X[nest_own_conditions] = N->OwnConditions;
  X[nest_overlap_conditions] = N->Conditions.size() - N->OwnConditions;
  auto Bytes = [](const SCEV *Stride) {
    auto *Number = dyn_cast_or_null<SCEVConstant>(Stride);
    return Number ? std::abs(static_cast<float>(Number->getAPInt().getSExtValue())) : -1;
  };
  for (const Access &A : N->Accesses) {
    if (!L.contains(A.I)) {
      ++X[lane_accesses_outside];
      continue;
    }
    float Across = Bytes(A.Across), Along = Bytes(A.Along);
    ++X[Across == A.Size ? lane_unit_accesses
        : Across == 0    ? (A.writes() ? lane_shared_stores : lane_shared_loads)
                         : (A.writes() ? lane_strided_stores : lane_strided_loads)];
    X[lane_stride_bytes] = std::max(X[lane_stride_bytes], Across);
    X[lane_straightened_accesses] += Across == A.Size && Along != A.Size && Along != 0;
    X[lane_broken_accesses] += Along == A.Size && Across != A.Size && Across != 0;
  }
}

LoopFeatures describeFunction(Function &F, FunctionAnalysisManager &FAM) {
  LoopFeatures X{};
  for (const Instruction &I : instructions(F)) {
    X[function_size] += !I.isDebugOrPseudoInst();
    X[function_branches] += isDecision(I);
    X[function_calls] += isRealCall(I);
    X[function_loads] += isa<LoadInst>(I);
    X[function_stores] += isa<StoreInst>(I);
  }
  for (const Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    ++X[function_loops];
    X[function_vector_loops] += L->isInnermost() &&
                                none_of(L->blocks(), [](const BasicBlock *BB) { return any_of(*BB, isRealCall); }) &&
                                FAM.getResult<ScalarEvolutionAnalysis>(F).hasLoopInvariantBackedgeTakenCount(L);
    X[function_max_depth] = std::max<float>(X[function_max_depth], L->getLoopDepth());
  }
  X[function_is_local] = F.hasLocalLinkage();
  X[function_callers] = F.getNumUses();
  X[function_is_cold] = F.hasFnAttribute(Attribute::Cold) || F.doesNotReturn();
  X[function_noalias_args] = count_if(F.args(), [](const Argument &A) { return A.hasNoAliasAttr(); });

  const TargetTransformInfo &TTI = FAM.getResult<TargetIRAnalysis>(F);
  X[vector_register_bits] = TTI.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).getFixedValue();
  X[num_vector_registers] = TTI.getNumberOfRegisters(TTI.getRegisterClassForType(/*Vector=*/true));
  X[max_interleave] = TTI.getMaxInterleaveFactor(ElementCount::getFixed(4));
  X[cache_line_bytes] = TTI.getCacheLineSize();
  StringRef Target = F.getFnAttribute("target-features").getValueAsString();
  X[has_fma] = Target.contains("+fma") || Target.contains("+neon");
  return X;
}

LoopFeatures describeLoop(Loop &L, LoopFeatures X, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  countInstructions(L, X);
  describeControlFlow(L, X);
  describeTripCounts(L, X, FAM.getResult<ScalarEvolutionAnalysis>(F));
  const BlockFrequencyInfo &BFI = FAM.getResult<BlockFrequencyAnalysis>(F);
  X[frequency] = static_cast<float>(BFI.getBlockFreq(L.getLoopPreheader()).getFrequency()) /
                 static_cast<float>(BFI.getEntryFreq().getFrequency());
  describeLimits(L, X, FAM);
  describeNest(L, X, FAM);
  return X;
}

} // namespace forkwise
