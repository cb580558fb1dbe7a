// A loop around innermost loops, and the one transformation that reorders it.
//
// The outer loop is cut into strips, and the iterations of a strip are its lanes. Each piece of the body runs for all
// lanes before the next piece runs for any. With long strips that is distribution and interchange, with shorter ones
// tiling, and with a few unrolled lanes unroll-and-jam. No lane's own operations change their order, so sums keep
// their bits.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

#include <optional>

namespace forkwise {

/// Blocks that are entered at the first and left at the last: an inner loop's body, or what lies between such loops.
struct Piece {
  llvm::SmallVector<llvm::BasicBlock *> Blocks;
  llvm::Loop *Inner = nullptr;
  /// The inner loop's iterations less one, as an i64.
  const llvm::SCEV *Repeats = nullptr;
};

/// A load or a store of `Size` bytes at Base + Offset + Across * (outer iteration) + Along * (inner iteration).
struct Access {
  llvm::Instruction *I;
  unsigned Piece;
  llvm::Value *Base;
  int64_t Size;
  /// Whether some iterations of its piece skip it.
  bool IsConditional;
  /// All three are null if the address has no such form.
  const llvm::SCEV *Offset = nullptr, *Across = nullptr, *Along = nullptr;

  bool writes() const { return I->mayWriteToMemory(); }
};

/// Least <= Most, as signed numbers. With a modulus: Least <= Value mod Modulus <= Most.
struct Test {
  const llvm::SCEV *Least, *Most, *Value = nullptr, *Modulus = nullptr;
};

/// It holds if all tests of one of its alternatives do.
using Condition = llvm::SmallVector<llvm::SmallVector<Test, 2>, 2>;

struct Nest {
  llvm::Loop *Outer;
  /// The outer loop's iterations less one, as an i64.
  const llvm::SCEV *Repeats;
  /// The header's piece is the first, and the latch's the last.
  llvm::SmallVector<Piece> Pieces;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> PieceOf;
  llvm::SmallVector<Access> Accesses;
  /// What only the running program can tell. Where one fails, the nest runs as it was written.
  llvm::SmallVector<Condition> Conditions;
  /// How many of them are about two accesses to the same array.
  unsigned OwnConditions = 0;
};

/// Nothing unless the reordering is provably right whenever the conditions hold. The loops must be canonical.
std::optional<Nest> analyseNest(llvm::Loop &Outer, llvm::FunctionAnalysisManager &FAM);

/// The part of analyseNest that fills the conditions. False if a dependence may be reversed whatever they say.
bool proveOrder(Nest &N, llvm::FunctionAnalysisManager &FAM);

/// Whether a phi of a loop's header advances by a step that no iteration of the nest changes.
bool isCounter(llvm::PHINode &Phi, const Nest &N, llvm::ScalarEvolution &SE);

/// Where a value is needed. For a phi, that is at the end of the block that it comes from.
inline llvm::BasicBlock *blockOf(const llvm::Use &U) {
  auto *Phi = llvm::dyn_cast<llvm::PHINode>(U.getUser());
  return Phi ? Phi->getIncomingBlock(U) : llvm::cast<llvm::Instruction>(U.getUser())->getParent();
}

struct Strip {
  enum Kind {
    /// Up to so many lanes, as the iterations and the stack allow.
    AtMost,
    /// So many lanes, which lets the vectoriser keep their values in registers.
    Exactly,
    Unrolled
  } Form;
  unsigned Lanes;
};

/// The option of the loops that reorderNest makes.
inline constexpr char StripMark[] = "forkwise.strip";

/// Leaves all analyses of the function stale. The new innermost loops get `Options` as their metadata.
void reorderNest(const Nest &N, Strip How, llvm::ArrayRef<llvm::Metadata *> Options,
                 llvm::FunctionAnalysisManager &FAM);

/// Does for reordered nests what the pipeline has already done for all other code.
void tidyNests(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

} // namespace forkwise
