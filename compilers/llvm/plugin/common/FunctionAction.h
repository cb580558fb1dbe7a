// One decision about a whole function. A fork and a tuned build apply it by the same code.
#pragma once

#include "llvm/IR/Function.h"

namespace forkwise {

struct FunctionAction {
  llvm::StringRef Name;
  /// Whether it could change the function's code.
  bool (*Matters)(const llvm::Function &);
  /// Analyses of the function must be cleared afterwards, since some attributes select another subtarget.
  void (*Apply)(llvm::Function &);

  /// Null if there is none of that name.
  static const FunctionAction *named(llvm::StringRef Name);
};

} // namespace forkwise
