// What counting, forking and choosing at run time all insert into a program.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

namespace forkwise {

/// The loop's iterations as an i64, if they can be computed before it, or before a loop around it.
llvm::Value *tripCountBefore(llvm::Loop &L, llvm::Loop &Around, llvm::FunctionAnalysisManager &FAM);

/// An i64 that holds, in every exit block, how many iterations the loop ran.
llvm::Value *tripCountAtExits(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM);

/// Calls a function of one of our runtimes, or a marker.
llvm::CallInst *callRuntime(llvm::Instruction *Before, llvm::StringRef Name, llvm::Type *Result,
                            llvm::ArrayRef<llvm::Value *> Arguments);

} // namespace forkwise
