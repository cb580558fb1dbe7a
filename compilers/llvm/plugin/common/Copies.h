// Puts copies of a loop or a function behind a switch. The caller gives the switch its condition.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace forkwise {

struct LoopCopy {
  llvm::BasicBlock *Entry, *Header;
  /// A block of this copy alone on each way out. An exception passes none.
  llvm::SmallVector<llvm::BasicBlock *> Ends;
  llvm::Value *Trips;
  /// The copy of the block that the caller asked about.
  llvm::BasicBlock *Tracked;
};

/// Replaces the loop with `Count` copies, which it appends to `Copies`.
llvm::SwitchInst *copyLoop(llvm::BasicBlock &Header, unsigned Count, llvm::SmallVectorImpl<LoopCopy> &Copies,
                           llvm::FunctionAnalysisManager &FAM, llvm::BasicBlock *Tracked = nullptr);

llvm::Loop &loopAt(llvm::BasicBlock &Header, llvm::FunctionAnalysisManager &FAM);

/// Moves blocks into a function of their own. Null if they may unwind into a handler that stays.
llvm::Function *outline(llvm::ArrayRef<llvm::BasicBlock *> Region, const llvm::CodeExtractorAnalysisCache &Cache);

/// Whether the whole function can be copied and called in its own place.
bool canForkFunction(const llvm::Function &F);

/// A copy that only this module can call.
llvm::Function *copyFunction(llvm::Function &F, llvm::ValueToValueMapTy &Copies);

/// A new block of the function, which calls the copy and returns.
llvm::BasicBlock *forwardTo(llvm::Function &F, llvm::Function &Copy);

/// Replaces the function's body with a call of one of its copies.
llvm::SwitchInst *forwardToCopies(llvm::Function &F, llvm::ArrayRef<llvm::Function *> Copies,
                                  llvm::FunctionAnalysisManager &FAM);

inline llvm::Value *copyOf(llvm::Value *Original, llvm::ValueToValueMapTy &Copies) {
  llvm::Value *Copy = Copies.lookup(Original);
  return Copy ? Copy : Original;
}

} // namespace forkwise
