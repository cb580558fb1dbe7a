#include "Passes.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopAccessAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

#include <cmath>
#include <map>

using namespace llvm;

namespace forkwise {

static bool allocates(const Function &Callee) {
  StringRef Name = Callee.getName();
  return is_contained({"malloc", "calloc", "realloc"}, Name) || Name.starts_with("_Znw") || Name.starts_with("_Zna");
}

/// Every kind is always there, so that all programs have the same features.
static std::map<std::string, double> kindsOf(const Instruction &I, const LoopInfo &Loops,
                                             const BranchProbabilityInfo &Chances) {
  const BasicBlock *BB = I.getParent();
  const Loop *L = Loops.getLoopFor(BB);
  auto *Call = isa<IntrinsicInst>(I) ? nullptr : dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  const Value *Address = getLoadStorePointerOperand(&I);
  Type *Moved = isa<StoreInst>(I) ? I.getOperand(0)->getType() : I.getType();
  bool IsBranch = isa<BranchInst>(I) && I.getNumSuccessors() == 2;
  double Chance = IsBranch ? Chances.getEdgeProbability(BB, 0u).scale(1000) / 1000.0 : 0;
  return {{"instructions", 1},
          {"loads", isa<LoadInst>(I)},
          {"stores", isa<StoreInst>(I)},
          {"byte_accesses", Address && Moved->isIntegerTy(8)},
          {"global_accesses", Address && isa<GlobalVariable>(getUnderlyingObject(Address))},
          {"branches", IsBranch},
          {"unlikely_ways", std::min(Chance, 1 - Chance)},
          {"switches", isa<SwitchInst, IndirectBrInst>(I)},
          {"selects", isa<SelectInst>(I)},
          {"calls", Call != nullptr},
          {"indirect_calls", Call && Call->isIndirectCall()},
          {"calls_to_other_files", Callee && Callee->isDeclaration()},
          {"allocations", Callee && allocates(*Callee)},
          {"float_operations", !Address && I.getType()->isFPOrFPVectorTy()},
          {"multiplications", I.getOpcode() == Instruction::Mul},
          {"divisions", I.isIntDivRem() || I.getOpcode() == Instruction::FDiv},
          {"bit_operations", I.isShift() || I.isBitwiseLogicOp()},
          {"in_innermost_loops", L && L->isInnermost()},
          {"in_straight_loops", L && L->getNumBlocks() == 1},
          {"iterations", L && I.isTerminator() && L->getHeader() == BB}};
}

json::Object describeModule(Module &M, FunctionAnalysisManager &FAM) {
  std::map<std::string, double> Written, Ran;
  // By the binary logarithm of how often an instruction ran.
  std::vector<int64_t> Heat(64);
  for (Function &F : M) {
    if (F.isDeclaration() || F.hasAvailableExternallyLinkage())
      continue;
    auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(F);
    auto &Chances = FAM.getResult<BranchProbabilityAnalysis>(F);
    auto &Loops = FAM.getResult<LoopAnalysis>(F);
    for (const BasicBlock &BB : F) {
      double Count = Frequencies.getBlockProfileCount(&BB).value_or(0);
      Loop *L = Count ? Loops.getLoopFor(&BB) : nullptr;
      bool CanVectorise = L && L->isInnermost() &&
                          FAM.getResult<LoopAccessAnalysis>(F).getInfo(*L).canVectorizeMemory();
      for (const Instruction &I : BB) {
        if (I.isDebugOrPseudoInst() || isa<PHINode>(I))
          continue;
        for (auto &[Kind, Amount] : kindsOf(I, Loops, Chances)) {
          Written[Kind] += Amount;
          Ran[Kind] += Amount * Count;
        }
        Ran["in_vectorisable_loops"] += CanVectorise * Count;
        if (Count)
          ++Heat[std::min(63, std::ilogb(Count))];
      }
    }
  }
  json::Object Static, Dynamic;
  for (auto &[Kind, Amount] : Written)
    Static[Kind] = Amount;
  for (auto &[Kind, Amount] : Ran)
    Dynamic[Kind] = Amount;
  return json::Object{{"static", std::move(Static)}, {"dynamic", std::move(Dynamic)}, {"heat", Heat}};
}

} // namespace forkwise
