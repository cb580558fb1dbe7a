// Keeps a function's floating-point results from depending on the instructions that it is compiled for.
#pragma once

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/PassManager.h"

namespace forkwise {

llvm::StringRef featuresOf(const llvm::Function &F);

/// LLVM folds a multiply-add of constants with one rounding, even for a processor that rounds it twice. Unrolling makes
/// constants of a loop's counters, so how far a loop is unrolled can change such a result.
bool mayBeFoldedFused(const llvm::Instruction &I);

/// For AArch64, LLVM vectorises a sum of products in order. The vector loop rounds each product, and a scalar one fuses
/// it.
bool isFusedOnlyAsScalar(const llvm::Instruction &I);

/// Whether other instructions, other neighbours or another vector width could change the result.
bool leavesResultOpen(const llvm::Instruction &I, const llvm::TargetLibraryInfo &Library);

/// The same for any floating-point result of a function.
bool roundsByProcessor(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Whether a pragma or a flag lets the optimiser reorder the function's floating-point sums.
bool allowsReordering(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Has a function without fused multiplications round twice also where they exist.
void forbidFusing(llvm::Function &F);

/// With -ffp-contract=fast, clang's code generator fuses even what no flag allows, and a pass cannot see that option.
/// Fences stop it in versions. They also stop the vectoriser, so this runs last.
struct FenceProductsPass : llvm::PassInfoMixin<FenceProductsPass> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
};

/// The attribute of a function that has fused multiplications only because it is a version.
inline constexpr char UnfusedMark[] = "forkwise-unfused";

} // namespace forkwise
