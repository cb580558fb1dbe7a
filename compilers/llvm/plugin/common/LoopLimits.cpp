// The features that say what limits a loop.
#include "Compat.h"
#include "LoopFeatures.h"

#include "Target.h"
#include "versions/Versions.h"
#include "llvm/Analysis/IVDescriptors.h"
#include "llvm/Analysis/LoopAccessAnalysis.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace forkwise {
using namespace feature;
namespace {

constexpr auto Throughput = TargetTransformInfo::TCK_RecipThroughput;

// LLVM's latency costs give almost every operation 1, which hides the chains that matter.
float latency(const Instruction &I) {
  if (isa<PHINode>(I) || isa<GetElementPtrInst>(I) || isa<TruncInst>(I) || isa<ZExtInst>(I) || I.isTerminator())
    return 0;
  if (I.isIntDivRem())
    return isa<Constant>(I.getOperand(1)) ? 5 : 14;
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->getIntrinsicID() == Intrinsic::sqrt ? 15 : Call->getIntrinsicID() == Intrinsic::fmuladd ? 5 : 2;
  if (I.getOpcode() == Instruction::FDiv || isa<CallBase>(I))
    return 12;
  if (isa<LoadInst>(I))
    return 4;
  return I.getOpcode() == Instruction::Mul || I.getType()->isFPOrFPVectorTy() ? 3 : 1;
}

class Limits {
public:
  Limits(Loop &L, LoopFeatures &X, Function &F, FunctionAnalysisManager &FAM)
      : L(L), X(X), DL(F.getParent()->getDataLayout()), SE(FAM.getResult<ScalarEvolutionAnalysis>(F)),
        DT(FAM.getResult<DominatorTreeAnalysis>(F)), TTI(FAM.getResult<TargetIRAnalysis>(F)) {
    LoopBlocksRPO Blocks(&L);
    Blocks.perform(&FAM.getResult<LoopAnalysis>(F));
    for (BasicBlock *BB : Blocks)
      for (Instruction &I : *BB)
        if (!I.isDebugOrPseudoInst()) {
          Position[&I] = Body.size();
          Body.push_back(&I);
        }
  }

  void phis() {
    for (PHINode &Phi : L.getHeader()->phis()) {
      RecurrenceDescriptor Reduction;
      InductionDescriptor Induction;
      if (InductionDescriptor::isInductionPHI(&Phi, &L, &SE, Induction)) {
        ++X[num_inductions];
        auto *Steps = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi));
        if (!Steps || !(Steps->hasNoSignedWrap() || Steps->hasNoUnsignedWrap()))
          X[can_overflow] = 1;
        continue;
      }
      if (RecurrenceDescriptor::isReductionPHI(&Phi, &L, Reduction, nullptr, nullptr, &DT, &SE)) {
        ++X[Phi.getType()->isFPOrFPVectorTy() ? num_float_reductions : num_int_reductions];
        HasOrderedReduction |= Reduction.hasExactFPMath();
        noteElement(Phi.getType());
      } else if (RecurrenceDescriptor::isFixedOrderRecurrence(&Phi, &L, &DT)) {
        ++X[num_carried_values];
      } else {
        ++X[num_other_recurrences];
      }
      int Next = indexOf(Phi.getIncomingValueForBlock(L.getLoopLatch()));
      if (Next < 0)
        continue;
      auto IsPhi = [&](const Instruction &I) { return &I == &Phi; };
      raise(recurrence_latency, longestPaths(IsPhi, latency)[Next]);
      raise(recurrence_loads,
            longestPaths(IsPhi, [](const Instruction &I) -> float { return isa<LoadInst>(I); })[Next]);
    }
  }

  void chains() {
    for (float Length : longestPaths([](const Instruction &) { return true; }, latency))
      raise(critical_path, Length);
    SmallVector<float> FromLoad = longestPaths([](const Instruction &I) { return isa<LoadInst>(I); }, latency);
    for (BasicBlock *BB : L.blocks())
      if (FromLoad[Position[BB->getTerminator()]] >= 0)
        ++X[L.isLoopExiting(BB) ? exit_depends_on_load : branch_depends_on_load];
  }

  void strides() {
    SmallDenseMap<const SCEV *, float> Streams;
    SmallVector<std::pair<const SCEV *, int64_t>> Loads, Stores;
    for (Instruction *I : Body) {
      Value *Pointer = getLoadStorePointerOperand(I);
      if (!Pointer)
        continue;
      bool IsLoad = isa<LoadInst>(I);
      int64_t Size = DL.getTypeStoreSize(getLoadStoreType(I)).getKnownMinValue();
      const SCEV *Address = SE.getSCEV(Pointer), *Base = SE.getPointerBase(Address);
      noteElement(getLoadStoreType(I));
      if (auto *Object = dyn_cast<SCEVUnknown>(Base))
        X[num_global_accesses] += isa<GlobalVariable>(Object->getValue());
      if (!DT.dominates(I->getParent(), L.getLoopLatch()))
        ++X[IsLoad ? conditional_loads : conditional_stores];
      float &Advance = Streams[Base];
      auto *Steps = dyn_cast<SCEVAddRecExpr>(Address);
      if (SE.isLoopInvariant(Address, &L)) {
        ++X[invariant_accesses];
        Regular.insert(I);
        continue;
      }
      if (!Steps || Steps->getLoop() != &L || !Steps->isAffine()) {
        ++X[IsLoad ? gathers : scatters];
        continue;
      }
      alongParent(Steps->getStart(), Size);
      std::optional<int64_t> Stride = constant(Steps->getStepRecurrence(SE));
      if (!Stride || !*Stride) {
        ++X[variable_stride_accesses];
        continue;
      }
      (IsLoad ? Loads : Stores).push_back({Address, *Stride});
      Advance = std::max<float>(Advance, std::min<int64_t>(std::abs(*Stride), 64));
      raise(max_stride_bytes, std::abs(*Stride));
      if (std::abs(*Stride) == Size) {
        Regular.insert(I);
        ++X[*Stride < 0 ? reverse_accesses : IsLoad ? unit_loads : unit_stores];
      } else {
        ++X[IsLoad ? strided_loads : strided_stores];
      }
    }
    X[num_streams] = Streams.size();
    for (auto &Stream : Streams)
      X[bytes_per_iteration] += Stream.second;
    X[footprint_bytes] = X[bytes_per_iteration] * X[trip_count];
    forwarding(Loads, Stores);
  }

  void dependences(function_ref<const LoopAccessInfo &()> Analyse) {
    X[memory_is_safe] = -1;
    // The analysis is dear, so it is asked only where its answer decides.
    if (!X[has_exact_trip_count] || X[num_calls] || X[num_exits] != 1 || X[num_volatile_accesses] ||
        X[num_vector_values] || X[num_other_recurrences] || HasOrderedReduction)
      return;
    const LoopAccessInfo &Accesses = Analyse();
    X[is_vectorizable] = X[memory_is_safe] = Accesses.canVectorizeMemory();
    if (!Accesses.canVectorizeMemory())
      return;
    X[num_runtime_checks] = Accesses.getNumRuntimePointerChecks();
    X[safe_vector_bits] = std::min<uint64_t>(Accesses.getDepChecker().getMaxSafeVectorWidthInBits(), 4096);
  }

  void pressure() {
    // Element i of each: how many more values are alive after instruction i than before it.
    SmallVector<int> Change[2] = {SmallVector<int>(Body.size() + 1), SmallVector<int>(Body.size() + 1)};
    auto File = [](const Value *V) { return V->getType()->isFloatingPointTy() || V->getType()->isVectorTy(); };
    SmallPtrSet<const Value *, 16> Invariants;
    for (auto [Index, I] : enumerate(Body)) {
      for (Value *Operand : I->operands())
        if (!isa<PHINode>(I) && indexOf(Operand) < 0 && isa<Instruction, Argument, ConstantFP>(Operand) &&
            Invariants.insert(Operand).second)
          ++Change[File(Operand)][0];
      size_t LastUse = Index;
      for (User *U : I->users()) {
        int At = indexOf(U);
        LastUse = std::max(LastUse, At <= static_cast<int>(Index) ? Body.size() : static_cast<size_t>(At));
      }
      ++Change[File(I)][Index];
      --Change[File(I)][LastUse];
    }
    for (int IsFloat : {0, 1}) {
      int Alive = 0;
      for (int Step : Change[IsFloat])
        raise(IsFloat ? float_pressure : int_pressure, Alive += Step);
    }
  }

  void costs() {
    for (Instruction *I : Body) {
      X[throughput_cost] += costValue(TTI.getInstructionCost(I, Throughput));
      X[size_cost] += costValue(TTI.getInstructionCost(I, TargetTransformInfo::TCK_CodeSize));
    }
    X[natural_width] = X[widest_bits] ? std::floor(std::max(1.0f, X[vector_register_bits] / X[widest_bits])) : 1;
    X[vector_gain] = X[is_vectorizable] ? vectorGain(TTI, X[natural_width], /*MaskedBits=*/UINT_MAX) : 0;
    X[latency_bound] = X[recurrence_latency] / std::max(1.0f, X[throughput_cost]);
  }

  /// `Target` has the costs of that processor.
  void costsWith(Processor Kind, const TargetTransformInfo &Target) {
    bool IsAvx2 = Kind == Processor::Avx2;
    float Bits = std::min(IsAvx2 ? 256.0f : 512.0f, X[safe_vector_bits]);
    float Gain = vectorGain(Target, std::max(1.0f, Bits / X[widest_bits]), IsAvx2 ? 32 : 8);
    X[IsAvx2 ? vector_gain_avx2 : vector_gain_avx512] = Gain;
    float Own = X[vector_register_bits] > 128 ? X[vector_gain_avx2] : X[vector_gain];
    X[IsAvx2 ? avx2_over_own : avx512_over_own] = std::max(1.0f, Gain) / std::max(1.0f, Own);
  }

private:
  void raise(Name Feature, float Value) { X[Feature] = std::max(X[Feature], Value); }

  int indexOf(const Value *V) const {
    auto Found = Position.find(V);
    return Found == Position.end() ? -1 : Found->second;
  }

  static std::optional<int64_t> constant(const SCEV *S) {
    auto *Number = dyn_cast<SCEVConstant>(S);
    if (!Number || !Number->getAPInt().isSignedIntN(48))
      return std::nullopt;
    return Number->getAPInt().getSExtValue();
  }

  void noteElement(Type *Element) {
    float Bits = DL.getTypeStoreSizeInBits(Element->getScalarType()).getKnownMinValue();
    raise(widest_bits, Bits);
    X[narrowest_bits] = X[narrowest_bits] ? std::min(X[narrowest_bits], Bits) : Bits;
  }

  /// For each instruction, the heaviest path within one iteration from any source to it; negative if there is none.
  SmallVector<float> longestPaths(function_ref<bool(const Instruction &)> IsSource,
                                  function_ref<float(const Instruction &)> Weight) const {
    SmallVector<float> Length(Body.size(), -1);
    for (auto [Index, I] : enumerate(Body)) {
      float Before = IsSource(*I) ? 0 : -1;
      if (!isa<PHINode>(I) || I->getParent() != L.getHeader())
        for (Value *Operand : I->operands())
          if (int At = indexOf(Operand); At >= 0)
            Before = std::max(Before, Length[At]);
      if (Before >= 0)
        Length[Index] = Before + Weight(*I);
    }
    return Length;
  }

  void alongParent(const SCEV *Start, int64_t Size) {
    const Loop *Parent = L.getParentLoop();
    if (!Parent)
      return;
    X[parent_invariant_accesses] += SE.isLoopInvariant(Start, Parent);
    if (auto *Steps = dyn_cast<SCEVAddRecExpr>(Start); Steps && Steps->getLoop() == Parent)
      X[parent_unit_accesses] += constant(Steps->getStepRecurrence(SE)) == Size;
  }

  void forwarding(ArrayRef<std::pair<const SCEV *, int64_t>> Loads, ArrayRef<std::pair<const SCEV *, int64_t>> Stores) {
    constexpr size_t MostPairs = 64;
    if (Loads.size() * Stores.size() > MostPairs)
      return;
    for (auto [Written, Stride] : Stores)
      for (auto [Read, ReadStride] : Loads) {
        if (Stride != ReadStride || SE.getPointerBase(Written) != SE.getPointerBase(Read))
          continue;
        int64_t Distance = constant(SE.getMinusSCEV(Written, Read)).value_or(0) / Stride;
        if (Distance > 0 && (!X[store_load_distance] || Distance < X[store_load_distance]))
          X[store_load_distance] = Distance;
      }
  }

  /// Stores of `MaskedBits` or more can be skipped by a mask.
  float vectorGain(const TargetTransformInfo &Target, unsigned Width, unsigned MaskedBits) {
    float Cost = 0;
    for (Instruction *I : Body)
      Cost += vectorCost(*I, Target, bit_floor(Width), MaskedBits);
    return Cost ? X[throughput_cost] * Width / Cost : 0;
  }

  float vectorCost(Instruction &I, const TargetTransformInfo &Target, unsigned Width, unsigned MaskedBits) {
    float ScalarCost = costValue(TTI.getInstructionCost(&I, Throughput));
    auto Widen = [&](Type *Element) { return FixedVectorType::get(Element, Width); };
    if (isa<LoadInst, StoreInst>(I)) {
      bool Masked = isa<StoreInst>(I) && !DT.dominates(I.getParent(), L.getLoopLatch());
      if (Masked && Regular.contains(&I) && getLoadStoreType(&I)->getScalarSizeInBits() >= MaskedBits)
        return 2;
      return Regular.contains(&I) && !Masked ? 1 : (Masked ? 4 : 2) * Width;
    }
    // Counters and addresses stay scalar.
    if (!VectorType::isValidElementType(I.getType()) ||
        (SE.isSCEVable(I.getType()) && isa<SCEVAddRecExpr>(SE.getSCEV(&I))))
      return ScalarCost;
    if (I.isBinaryOp())
      return costValue(Target.getArithmeticInstrCost(I.getOpcode(), Widen(I.getType()), Throughput,
                                                     TargetTransformInfo::getOperandInfo(I.getOperand(0)),
                                                     TargetTransformInfo::getOperandInfo(I.getOperand(1))));
    if (I.isCast() && VectorType::isValidElementType(I.getOperand(0)->getType()))
      return costValue(Target.getCastInstrCost(I.getOpcode(), Widen(I.getType()), Widen(I.getOperand(0)->getType()),
                                               TargetTransformInfo::CastContextHint::None, Throughput));
    return isa<SelectInst>(I) ? 2 : ScalarCost;
  }

  Loop &L;
  LoopFeatures &X;
  const DataLayout &DL;
  ScalarEvolution &SE;
  DominatorTree &DT;
  const TargetTransformInfo &TTI;
  SmallVector<Instruction *> Body;
  DenseMap<const Value *, int> Position;
  SmallPtrSet<const Instruction *, 16> Regular;
  bool HasOrderedReduction = false;
};

} // namespace

void describeLimits(Loop &L, LoopFeatures &X, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  Limits Describe(L, X, F, FAM);
  Describe.phis();
  Describe.chains();
  Describe.strides();
  Describe.dependences([&]() -> const LoopAccessInfo & { return FAM.getResult<LoopAccessAnalysis>(F).getInfo(L); });
  Describe.pressure();
  Describe.costs();
  if (!X[is_vectorizable] || !X[widest_bits] || architectureOf(*F.getParent()) != Triple::x86_64)
    return;
  // LLVM gives costs only for a function, so an empty one stands in for the version.
  for (Processor Kind : {Processor::Avx2, Processor::FastAvx512}) {
    Function *Version = Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage, "forkwise", F.getParent());
    Version->setAttributes(F.getAttributes());
    compileFor(*Version, Kind);
    Describe.costsWith(Kind, FAM.getResult<TargetIRAnalysis>(*Version));
    FAM.clear(*Version, Version->getName());
    Version->eraseFromParent();
  }
}

} // namespace forkwise
