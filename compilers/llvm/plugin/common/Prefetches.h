// Prefetches for accesses such as table[hash(keys[i])], whose addresses the processor cannot foresee.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PassManager.h"

namespace forkwise {

bool canPrefetch(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM);

/// Fetches what the loop will access so many iterations later. Returns whether it found anything to fetch.
bool prefetch(llvm::Loop &L, unsigned Distance, llvm::FunctionAnalysisManager &FAM);

} // namespace forkwise
