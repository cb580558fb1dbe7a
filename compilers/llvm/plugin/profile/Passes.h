#pragma once

#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

namespace forkwise {

/// Logs every site's features into a new file in `LogFolder`, and makes the program count how each one goes.
llvm::Error countBranches(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, llvm::StringRef LogFolder);

/// Gives each site the chance that the file has for it, in lines of a hexadecimal id and a number.
llvm::Error attachChances(llvm::Module &M, llvm::StringRef Path);

} // namespace forkwise
