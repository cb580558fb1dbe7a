// Describes a loop. Training and prediction both call this code.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PassManager.h"

#include <array>

namespace forkwise {

namespace feature {
enum Name {
#define FEATURE(Name, Meaning) Name,
#include "LoopFeatures.def"
#undef FEATURE
  Count
};
} // namespace feature

using LoopFeatures = std::array<float, feature::Count>;

/// The features that all loops of a function share; the rest are zero.
LoopFeatures describeFunction(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Adds the loop's own features to those of its function.
LoopFeatures describeLoop(llvm::Loop &L, LoopFeatures OfFunction, llvm::FunctionAnalysisManager &FAM);

/// The part of describeLoop that says what limits a loop: chains, strides, registers and cost.
void describeLimits(llvm::Loop &L, LoopFeatures &X, llvm::FunctionAnalysisManager &FAM);

} // namespace forkwise
