#pragma once

#include "llvm/IR/PassManager.h"

namespace forkwise {

/// Asks the linked models about every loop site, and requests what they choose.
struct DecideLoopsPass : llvm::PassInfoMixin<DecideLoopsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &MAM);
};

/// Removes the requests that LLVM refused, so that a later link-time pipeline does not warn about them.
struct ClearRequestsPass : llvm::PassInfoMixin<ClearRequestsPass> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &);
};

} // namespace forkwise
