#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/InlineAdvisor.h"

namespace forkwise {

/// Without `Weights`, LLVM's heuristic decides.
struct Network {
  const float *Weights = nullptr;
  float (*Predict)(const float *Features, const int *Graph) = nullptr;
  /// Answers in place of the network's, by callee or by caller and callee. The log then names both ends of a call.
  const llvm::StringMap<bool> *Forced = nullptr;
};

/// Asks the network about each call. With a `LogFolder`, it writes there what it was asked and what it answered.
llvm::InlineAdvisor *createAdvisor(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, llvm::InlineParams Params,
                                   llvm::InlineContext Context, Network Policy, const char *LogFolder);

} // namespace forkwise
