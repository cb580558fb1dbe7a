#pragma once

#include "llvm/IR/PassManager.h"

namespace forkwise {

/// Asks the linked models about every loop site, and requests what they choose.
struct DecideLoopsPass : llvm::PassInfoMixin<DecideLoopsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &MAM);
};

} // namespace forkwise
