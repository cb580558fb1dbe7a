// Copies of a function for newer x86-64 processors. The program still runs on all, with the same results.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

#include <optional>

namespace forkwise {

/// Each has all of those before it.
enum class Processor {
  Plain,
  Avx2,
  Avx512,
  /// Ice Lake, Zen 4 and later. On those before them, vectors of 512 bits slow the whole core down.
  FastAvx512
};

/// Reads the actions "avx2" and "avx512", also as the last part of one such as "jam8+avx2".
std::optional<Processor> versionNamed(llvm::StringRef Action);

/// Whether the function lacks these instructions, and can have a copy with them that gives the same results.
bool canHaveVersion(llvm::Function &F, Processor Kind, llvm::FunctionAnalysisManager &FAM);

/// Gives a function the instructions and their vector width. Its analyses must be cleared afterwards.
void compileFor(llvm::Function &F, Processor Kind);

/// Link-time inlining could bring code into a version that would round differently there.
void forbidInliningInto(llvm::Function &Version);

/// Whether the program runs on such a processor. It is false until the constructors have run.
llvm::Value *runsOn(Processor Kind, llvm::IRBuilder<> &Build);

/// Has the function start by handing over to the best copy that the processor can run, and returns the copies.
/// Its own body stays, so that it is inlined much as before.
llvm::SmallVector<llvm::Function *> addVersionsUpTo(llvm::Function &F, Processor Best,
                                                    llvm::FunctionAnalysisManager &FAM);

} // namespace forkwise
