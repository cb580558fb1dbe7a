// One decision about a loop. A fork and a model's choice are applied by the same code.
#pragma once

#include "LoopFeatures.h"

#include <optional>

namespace forkwise {

/// Every loop that was given an action carries this option, with a number of the caller's choice.
inline constexpr char ActionTag[] = "forkwise.action";

/// Zero leaves that part of the decision to LLVM.
struct LoopAction {
  unsigned Unroll = 0, Interleave = 0, Width = 0, Peel = 0, Jam = 0, Tile = 0, Distribute = 0, Interchange = 0;
  /// How many iterations ahead, and which of the loop's guardable values, from 1, gets a copy for when it is `Usual`.
  unsigned Prefetch = 0, Guard = 0, Usual = 0;
  /// Without it the loop is aligned to a cache line. With it the loop keeps LLVM's alignment, this many bytes on.
  std::optional<unsigned> Shift;

  /// Reads names such as "unroll4" and "width1+unroll8".
  static std::optional<LoopAction> parse(llvm::StringRef Name);

  bool changesNest() const { return Jam || Tile || Interchange; }

  /// Roughly how many instructions the loop will have, or nothing if the action is unsafe, pointless or over the cap.
  std::optional<unsigned> sizeAfter(const llvm::Loop &L, const LoopFeatures &X) const;

  /// Whether the loop has the access to prefetch, or the value to guard.
  bool findsItsObject(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM) const;
};

/// Writes the action into the loop's metadata, for LLVM's own passes to carry out where that is legal.
void requestAction(llvm::Loop &L, const LoopAction &Action, unsigned Tag);

/// Carries out the requests for which the -O3 pipeline has no pass: peeling, prefetches, guards and nests.
void runRequestedPasses(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Removes the requests that LLVM refused, so that a later link-time pipeline does not warn about them.
struct ClearRequestsPass : llvm::PassInfoMixin<ClearRequestsPass> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &);
};

} // namespace forkwise
