// Inline code for the usual case of a call into the C library, which neither a profile nor LTO reaches.
#pragma once

#include "llvm/IR/Function.h"

namespace forkwise {

/// Whether it has such calls, and is not known to be cold.
bool hasShortcuts(const llvm::Function &F);

/// A comparison of strings or memory makes no call if the first bytes differ. Neither do getc and putc while the
/// process has one thread and the stream's buffer serves.
void addShortcuts(llvm::Function &F);

} // namespace forkwise
