// What the features of all branches share, gathered once so that describing a module takes linear time.
#pragma once

#include "Names.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/PassManager.h"

namespace forkwise {

/// What some blocks contain.
struct Tally {
  float Instructions = 0, Phis = 0, Calls = 0, Loads = 0, Stores = 0, Branches = 0, Loops = 0, Floats = 0, Bitwise = 0,
        Failures = 0, CalleeInstructions = 0;

  void operator+=(const Tally &Other);
};

struct FunctionFacts {
  Purpose Name = Purpose::Other;
  float Instructions = 0, Uses = 0, Callers = 0, CallDepth = 0, Nesting = 0, Frequency = 0;
  /// The values that it returns, looking through phi nodes.
  llvm::SmallVector<llvm::Value *, 4> Results;
};

struct FieldFacts {
  float Loads = 0, Stores = 0;
  /// The first few values that are stored.
  llvm::SmallVector<llvm::Value *, 2> Stored;
};

struct ModuleSurvey {
  llvm::DenseMap<const llvm::Function *, FunctionFacts> Functions;
  llvm::DenseMap<std::pair<llvm::Type *, llvm::Value *>, FieldFacts> Fields;

  ModuleSurvey(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);
  /// Null for an indirect call.
  const FunctionFacts *callee(const llvm::CallBase &Call) const;
  /// Null unless it reads a field of a struct.
  const FieldFacts *field(llvm::LoadInst &Load) const;
};

struct BlockFacts {
  /// `Dominated` covers the block and all that it dominates.
  Tally Own, Dominated;
  float Position = 0, Reach = 0;
};

struct LoopFacts {
  Tally Content;
  float Exits = 0;
};

struct FunctionSurvey {
  const ModuleSurvey &Module;
  const FunctionFacts &Facts;
  llvm::DominatorTree &DT;
  llvm::PostDominatorTree &PDT;
  llvm::LoopInfo &LI;
  llvm::BranchProbabilityInfo &BPI;
  llvm::BlockFrequencyInfo &BFI;
  llvm::DenseMap<const llvm::BasicBlock *, BlockFacts> Blocks;
  llvm::DenseMap<const llvm::Loop *, LoopFacts> Loops;

  FunctionSurvey(llvm::Function &F, const ModuleSurvey &Module, llvm::FunctionAnalysisManager &FAM);
  const BlockFacts &at(const llvm::BasicBlock *BB) const { return Blocks.at(BB); }
  /// What only the edge reaches.
  Tally region(const llvm::BasicBlock *From, const llvm::BasicBlock *To) const;
};

/// Walks that start from one branch stop after so many users, inputs or blocks.
constexpr unsigned MaxWalk = 32;

/// Appends the values that `V` may take, looking through phi nodes.
void collectInputs(llvm::Value *V, llvm::SmallVectorImpl<llvm::Value *> &Inputs);

/// A call of a function, as opposed to one of an intrinsic.
const llvm::CallBase *asRealCall(const llvm::Value *V);

} // namespace forkwise
