#pragma once

#include "llvm/IR/PassManager.h"

namespace forkwise {

/// Asks the branch model about everything that has no weights yet, and attaches those that it is sure of.
struct WeighBranchesPass : llvm::PassInfoMixin<WeighBranchesPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &MAM);
};

/// Our flags keep the names of values for the branch model. Once it has read them, making more would only cost time.
struct DiscardNamesPass : llvm::PassInfoMixin<DiscardNamesPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

} // namespace forkwise
