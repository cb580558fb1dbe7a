// LLVM takes our requests for the user's pragmas, and warns when it refuses one, which would fail -Werror.
#pragma once

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LLVMContext.h"

#include <functional>

namespace forkwise {

/// Hears what LLVM did to the loop with this tag.
using RemarkListener = std::function<void(unsigned Tag, const llvm::DiagnosticInfoIROptimization &)>;

/// Drops the complaints about tagged loops, and passes every other diagnostic on.
void filterActionDiagnostics(llvm::LLVMContext &Context, RemarkListener Listener = nullptr);

} // namespace forkwise
