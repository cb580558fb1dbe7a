// The places where the APIs of LLVM 19 to 22 differ.
#pragma once

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/InstructionCost.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace forkwise {

inline float costValue(llvm::InstructionCost Cost) {
  // An operation that the target cannot do at all counts as a very dear one.
  if (!Cost.isValid())
    return 100;
#if LLVM_VERSION_MAJOR >= 21
  return static_cast<float>(Cost.getValue());
#else
  return static_cast<float>(*Cost.getValue());
#endif
}

inline llvm::SCEVExpander expanderFor(llvm::ScalarEvolution &SE, [[maybe_unused]] const llvm::Function &F) {
#if LLVM_VERSION_MAJOR >= 22
  return llvm::SCEVExpander(SE, "forkwise");
#else
  return llvm::SCEVExpander(SE, F.getParent()->getDataLayout(), "forkwise");
#endif
}

} // namespace forkwise
