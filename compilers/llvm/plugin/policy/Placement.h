#pragma once

#include "llvm/IR/PassManager.h"

namespace forkwise {

/// Keeps each short loop within one cache line. Any change of the code before it could otherwise halve its speed.
struct PlaceLoopsPass : llvm::PassInfoMixin<PlaceLoopsPass> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
};

} // namespace forkwise
