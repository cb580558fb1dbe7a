// Describes a branch. Training and prediction both call this code.
#pragma once

#include "BranchSites.h"
#include "Survey.h"

#include <array>

namespace forkwise {

#define FEATURE(Name, Meaning)
#define OPERAND(Name, Meaning)
#define SIDE(Name, Meaning) float Name;
struct SideFeatures {
#include "BranchFeatures.def"
};
#undef SIDE
#undef OPERAND
#define SIDE(Name, Meaning)
#define OPERAND(Name, Meaning) float Name;
struct OperandFeatures {
#include "BranchFeatures.def"
};
#undef OPERAND
#undef FEATURE
#define OPERAND(Name, Meaning)
#define FEATURE(Name, Meaning) float Name;

/// Its members lie in the order of the feature vector.
struct BranchFeatures {
#include "BranchFeatures.def"
  SideFeatures Left, Right;
  OperandFeatures First, Second;
};
#undef FEATURE
#undef OPERAND
#undef SIDE

using BranchVector = std::array<float, sizeof(BranchFeatures) / sizeof(float)>;

inline BranchVector asVector(const BranchFeatures &X) { return llvm::bit_cast<BranchVector>(X); }

/// A condition as `First Predicate Second`. A flag is compared with zero, and a switch with the arm's first case.
struct Comparison {
  llvm::CmpInst::Predicate Predicate;
  llvm::Value *First, *Second;

  static Comparison of(llvm::Value *Condition);
  static Comparison of(const BranchSite &Site);
};

/// Without the casts that only change its width.
llvm::Value *withoutCasts(llvm::Value *V);

BranchFeatures describeBranch(const BranchSite &Site, const FunctionSurvey &In);

// The parts of describeBranch.
void describeCondition(const BranchSite &Site, const Comparison &Test, const FunctionSurvey &In, BranchFeatures &X);
void describeSides(const BranchSite &Site, const Comparison &Test, const FunctionSurvey &In, BranchFeatures &X);

} // namespace forkwise
