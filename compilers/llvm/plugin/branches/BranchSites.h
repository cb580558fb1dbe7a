// The places that get weights. Counting and prediction both find them here.
#pragma once

#include "llvm/IR/Instructions.h"

namespace forkwise {

/// One chance to be counted or predicted: a two-way choice, or one arm of a switch.
struct BranchSite {
  /// The values are those of the feature `kind`.
  enum Kind { Branch, Select, SwitchArm, Entry } What;
  llvm::Instruction *At;
  /// The same wherever the function is compiled, so copies of an inline function are counted together.
  uint64_t Id;
  /// Counts from 0 within a switch, whose arms follow each other in the list.
  unsigned Arm = 0;
  /// Null for a select and for the entry.
  llvm::BasicBlock *Left = nullptr, *Right = nullptr;
};

bool hasBranchSites(const llvm::Function &F);

/// The entry comes first.
llvm::SmallVector<BranchSite> findBranchSites(llvm::Function &F);

/// Whether a profile or the user has already said how it goes.
bool isHinted(const BranchSite &Site);

/// Null if the instruction makes no choice.
llvm::Value *conditionOf(llvm::Instruction &I);

/// Calls `Visit` with each run of sites that belong to one instruction.
void forEachChoice(llvm::ArrayRef<BranchSite> Sites, llvm::function_ref<void(llvm::ArrayRef<BranchSite>)> Visit);

/// Attaches weights in proportion to the sites' chances. None is zero, which LLVM would read as a proof.
void setChances(llvm::ArrayRef<BranchSite> Choice, llvm::ArrayRef<float> Chances);

} // namespace forkwise
