// The features of the branch's own block, its loop and its function.
#include "BranchFeatures.h"

#include <cmath>

using namespace llvm;

namespace forkwise {

static void describeFunction(const Function &F, const FunctionSurvey &In, BranchFeatures &X) {
  const Tally &All = In.at(&F.getEntryBlock()).Dominated;
  const Type *Result = F.getReturnType();
  X.num_blocks_in_fn = In.Blocks.size();
  X.function_instr = All.Instructions;
  X.function_loops = All.Loops;
  X.function_calls = All.Calls;
  X.function_failures = All.Failures;
  X.function_float = All.Floats / All.Instructions;
  X.function_bitwise = All.Bitwise / All.Instructions;
  X.function_arguments = F.arg_size();
  X.function_result = Result->isVoidTy()       ? 0
                      : Result->isPointerTy()  ? 1
                      : Result->isIntegerTy(1) ? 2
                      : Result->isIntegerTy()  ? 3
                                               : 4;
  X.function_linkage = F.hasLocalLinkage() ? 1 : F.hasExternalLinkage() ? 0 : 2;
  X.function_inline_hint = F.hasFnAttribute(Attribute::NoInline)       ? -1
                           : F.hasFnAttribute(Attribute::AlwaysInline) ? 2
                                                                       : F.hasFnAttribute(Attribute::InlineHint);
  X.function_name = float(In.Facts.Name);
  StringRef Name = F.getName();
  X.function_is_cxx = Name.starts_with("_Z") + (Name.starts_with("_Z") && Name.take_front(6).contains("St"));
  X.function_callers = In.Facts.Callers;
  X.function_address_taken = In.Facts.Uses > In.Facts.Callers;
  X.function_call_depth = In.Facts.CallDepth;
  X.function_nesting = In.Facts.Nesting;
  X.function_frequency = std::log2(In.Facts.Frequency + 1e-6f);
}

static void describeBlock(const BasicBlock &BB, const FunctionSurvey &In, BranchFeatures &X) {
  const Tally &Own = In.at(&BB).Own;
  X.is_entry_block = BB.isEntryBlock();
  X.construct = constructOf(BB);
  X.num_instr = Own.Instructions;
  X.num_phis = Own.Phis;
  X.num_calls = Own.Calls;
  X.num_loads = Own.Loads;
  X.num_stores = Own.Stores;
  X.num_preds = pred_size(&BB);
  X.num_succ = succ_size(&BB);
  X.position = In.at(&BB).Position / In.Blocks.size();
  if (const DomTreeNode *Node = In.DT.getNode(&BB))
    X.dominator_depth = Node->getLevel();
  X.always_reached = In.PDT.dominates(&BB, &BB.getParent()->getEntryBlock());
  X.llvm_frequency =
      std::log2(float(In.BFI.getBlockFreq(&BB).getFrequency()) / In.BFI.getEntryFreq().getFrequency() + 1e-6f);
}

static void describeLoop(const BasicBlock &BB, const Loop &L, const FunctionSurvey &In, BranchFeatures &X) {
  const LoopFacts &Facts = In.Loops.at(&L);
  X.loop_depth = L.getLoopDepth();
  X.is_loop_header = L.getHeader() == &BB;
  X.loop_blocks = L.getNumBlocks();
  X.loop_instr = Facts.Content.Instructions;
  X.loop_calls = Facts.Content.Calls;
  X.loop_stores = Facts.Content.Stores;
  X.loop_float = Facts.Content.Floats;
  X.loop_exits = Facts.Exits;
  X.loop_children = L.getSubLoops().size();
  X.is_latch = is_contained(successors(&BB), L.getHeader());
  X.in_every_iteration = all_of(predecessors(L.getHeader()), [&](const BasicBlock *Latch) {
    return !L.contains(Latch) || In.DT.dominates(&BB, Latch);
  });
}

static void describeArm(const BranchSite &Site, BranchFeatures &X) {
  SmallPtrSet<BasicBlock *, 16> Arms(succ_begin(Site.At), succ_end(Site.At));
  X.num_arms = Arms.size();
  X.arm_cases = count(successors(Site.At), Site.Left);
  X.arm_is_default = Site.Arm == 0;
  X.arm_rank = Site.Arm;
}

BranchFeatures describeBranch(const BranchSite &Site, const FunctionSurvey &In) {
  BranchFeatures X{};
  const BasicBlock &BB = *Site.At->getParent();
  X.kind = Site.What;
  describeFunction(*BB.getParent(), In, X);
  describeBlock(BB, In, X);
  if (Site.What == BranchSite::Entry)
    return X;
  if (const Loop *L = In.LI.getLoopFor(&BB))
    describeLoop(BB, *L, In, X);
  if (Site.What == BranchSite::SwitchArm)
    describeArm(Site, X);
  X.llvm_probability = 0.5;
  if (Site.Left)
    X.llvm_probability =
        float(In.BPI.getEdgeProbability(&BB, Site.Left).getNumerator()) / BranchProbability::getDenominator();
  Comparison Test = Comparison::of(Site);
  describeCondition(Site, Test, In, X);
  describeSides(Site, Test, In, X);
  return X;
}

} // namespace forkwise
