// Which loops are sites, and how they are named.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/PassManager.h"

namespace forkwise {

struct LoopSite {
  llvm::Loop *L;
  /// Position among the function's innermost loops, which is the same in every build with the same flags.
  unsigned Ordinal;
};

/// Brings the function's loops into canonical form, and returns the innermost ones that are ours to decide.
llvm::SmallVector<LoopSite> findLoopSites(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// The loop around a site, if it has only innermost loops in it and can be copied with them.
llvm::Loop *nestAround(const llvm::Loop &L);

/// For each of a function's sites, a name that lasts as long as the loop has the same operations, wherever it moves.
llvm::SmallVector<std::string> shapesOf(llvm::ArrayRef<LoopSite> Sites);

/// Makes LoopInfo current, with preheaders, dedicated exits and LCSSA.
void canonicaliseLoops(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Whether a pragma, an attribute or a flag has already said how to transform the loop.
bool hasUserHints(const llvm::Loop &L);

bool canComputeBefore(const llvm::SCEV *S, const llvm::Loop &L, llvm::ScalarEvolution &SE);

llvm::Value *computeAt(const llvm::SCEV *S, llvm::Instruction *Before, llvm::ScalarEvolution &SE);

unsigned loopSize(const llvm::Loop &L);

} // namespace forkwise
