// Which calls forks and tuned builds may inline, and how they are named.
#pragma once

#include "llvm/IR/InstrTypes.h"

namespace forkwise {

inline constexpr llvm::StringLiteral CallShapeStart = "call ";

/// A function's calls of functions in its module. The action "call3" inlines the fourth.
llvm::SmallVector<llvm::CallBase *> definedCalls(llvm::Function &F);

/// For each, a name such as "call 2 of lookup", which outlasts edits that leave the calls of that callee alone.
llvm::SmallVector<std::string> shapesOf(llvm::ArrayRef<llvm::CallBase *> Calls);

} // namespace forkwise
