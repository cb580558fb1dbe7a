// What the programmer's words give away. Those of variables and blocks need -fno-discard-value-names.
#pragma once

#include "llvm/IR/Function.h"

namespace forkwise {

/// What a function's name suggests, roughly from rare to routine work. The values are features: only append.
enum class Purpose {
  NoCall,
  Fail,
  Print,
  Grow,
  Free,
  SetUp,
  Allocate,
  Other,
  Indirect,
  Compare,
  Search,
  Test,
  Read,
  Write,
  Copy,
  Compute
};

Purpose purposeOf(const llvm::Function &F);
Purpose purposeOfText(llvm::StringRef Text);

/// The kind of variable or field that `V` is, or was read from; 0 if it has no name.
unsigned roleOf(const llvm::Value &V);

/// 0 for a block without a name, 1 to `LastLabel` for the programmer's labels, and more for clang's own names.
unsigned constructOf(const llvm::BasicBlock &BB);
constexpr unsigned LastLabel = 4;

} // namespace forkwise
