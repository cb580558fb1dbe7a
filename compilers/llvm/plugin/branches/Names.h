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

} // namespace forkwise
