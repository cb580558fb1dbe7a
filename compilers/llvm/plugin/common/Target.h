// What a module is compiled for.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

namespace forkwise {

inline llvm::Triple::ArchType architectureOf(const llvm::Module &M) {
  return llvm::Triple(M.getTargetTriple()).getArch();
}

/// Models know only the architecture on which they were measured, so they stay out of a cross compilation.
inline bool isForModels(const llvm::Module &M) {
  return architectureOf(M) == llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

inline bool isForLto(const llvm::Module &M) { return M.getModuleFlag("EnableSplitLTOUnit"); }

} // namespace forkwise
