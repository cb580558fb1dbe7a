// A copy of a loop for one value of a divisor, a bound or a stride, behind a test of that value.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PassManager.h"

namespace forkwise {

inline constexpr unsigned MaxGuardable = 4;

/// The integers that the loop does not change, and on which its time already depends, so that a test of one gives no
/// secret away. The action "guard2+is8" names the second.
llvm::SmallVector<llvm::Value *> guardableValues(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM);

/// Makes LoopInfo stale.
void guard(llvm::BasicBlock &Header, llvm::Value *Guarded, unsigned Usual, llvm::FunctionAnalysisManager &FAM);

} // namespace forkwise
