#include "Rounding.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace forkwise {

StringRef featuresOf(const Function &F) { return F.getFnAttribute("target-features").getValueAsString(); }

static bool hasFusedMultiplyAdd(const Function &F) {
  return featuresOf(F).contains("+fma") || featuresOf(F).contains("+avx512f") || featuresOf(F).contains("+neon");
}

bool mayBeFoldedFused(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call || Call->getIntrinsicID() != Intrinsic::fmuladd || hasFusedMultiplyAdd(*I.getFunction()))
    return false;
  SmallPtrSet<const BasicBlock *, 2> Headers;
  SmallSetVector<const Value *, 16> Inputs;
  Inputs.insert(&I);
  for (size_t Next = 0; Next < Inputs.size(); ++Next) {
    if (isa<Constant>(Inputs[Next]))
      continue;
    auto *Input = dyn_cast<Instruction>(Inputs[Next]);
    if (!Input || isa<AllocaInst>(Input))
      return false;
    if (auto *Load = dyn_cast<LoadInst>(Input)) {
      auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Load->getPointerOperand()));
      if (!Table || !Table->isConstant())
        return false;
    } else if (Input->mayReadOrWriteMemory()) {
      return false;
    }
    // At this stage LLVM no longer unrolls both of two long loops.
    if (isa<PHINode>(Input) && Headers.insert(Input->getParent()).second && Headers.size() > 1)
      return false;
    Inputs.insert(Input->op_begin(), Input->op_end());
  }
  return true;
}

bool isFusedOnlyAsScalar(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getIntrinsicID() == Intrinsic::fmuladd && isa<PHINode>(Call->getArgOperand(2)) &&
         featuresOf(*I.getFunction()).contains("+neon");
}

bool leavesResultOpen(const Instruction &I, const TargetLibraryInfo &Library) {
  if (!isa<FPMathOperator>(I))
    return isa<ConstrainedFPIntrinsic>(I);
  FastMathFlags Flags = I.getFastMathFlags();
  // With no instruction to fuse with, forbidFusing takes this freedom away and changes nothing.
  if (!hasFusedMultiplyAdd(*I.getFunction()))
    Flags.setAllowContract(false);
  if (Flags.any() || isa<ConstrainedFPIntrinsic>(I) || mayBeFoldedFused(I) || isFusedOnlyAsScalar(I))
    return true;
  auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  // The first four may return either of two zeros. A vector math library rounds differently at each width.
  return Callee &&
         (is_contained<std::initializer_list<Intrinsic::ID>>(
              {Intrinsic::minnum, Intrinsic::maxnum, Intrinsic::vector_reduce_fmin, Intrinsic::vector_reduce_fmax},
              Callee->getIntrinsicID()) ||
          Library.isFunctionVectorizable(Callee->getName()));
}

/// A pragma that asks for vectors lets the vectoriser reorder sums, with no fast-math flag to show it.
static bool mayBeReordered(const Loop *L) {
  auto HasFloats = [](const BasicBlock *BB) {
    return any_of(*BB, [](const Instruction &I) { return I.getType()->isFPOrFPVectorTy(); });
  };
  return (getBooleanLoopAttribute(L, "llvm.loop.vectorize.enable") ||
          getIntLoopAttribute(L, "llvm.loop.vectorize.width") > 1) &&
         any_of(L->blocks(), HasFloats);
}

bool roundsByProcessor(Function &F, FunctionAnalysisManager &FAM) {
  const TargetLibraryInfo &Library = FAM.getResult<TargetLibraryAnalysis>(F);
  return any_of(instructions(F), [&](const Instruction &I) { return leavesResultOpen(I, Library); }) ||
         any_of(FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder(), mayBeReordered);
}

bool allowsReordering(Function &F, FunctionAnalysisManager &FAM) {
  auto HasSum = [](const Loop *L) {
    return mayBeReordered(L) &&
           any_of(L->getHeader()->phis(), [](const PHINode &Phi) { return Phi.getType()->isFPOrFPVectorTy(); });
  };
  return any_of(instructions(F), [](const Instruction &I) { return isa<FPMathOperator>(I) && I.hasAllowReassoc(); }) ||
         any_of(FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder(), HasSum);
}

void forbidFusing(Function &F) {
  if (hasFusedMultiplyAdd(F))
    return;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (isa<FPMathOperator>(I))
      I.setHasAllowContract(false);
    if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && Call->getIntrinsicID() == Intrinsic::fmuladd) {
      IRBuilder<> Build(Call);
      Value *Product = Build.CreateFMul(Call->getArgOperand(0), Call->getArgOperand(1));
      Call->replaceAllUsesWith(Build.CreateFAdd(Product, Call->getArgOperand(2)));
      Call->eraseFromParent();
    }
  }
}

PreservedAnalyses FenceProductsPass::run(Function &F, FunctionAnalysisManager &) {
  if (!F.hasFnAttribute(UnfusedMark) || !hasFusedMultiplyAdd(F))
    return PreservedAnalyses::all();
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (Type *Scalar = I.getType()->getScalarType();
        I.getOpcode() == Instruction::FMul && (Scalar->isFloatTy() || Scalar->isDoubleTy())) {
      Value *Fence = IRBuilder<>(I.getNextNode()).CreateArithmeticFence(&I, I.getType());
      I.replaceUsesWithIf(Fence, [&](Use &U) { return U.getUser() != Fence; });
    }
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}

} // namespace forkwise
