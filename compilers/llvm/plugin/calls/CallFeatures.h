// Describes a call. Evolution, forks and the shipped policies all use this code.
#pragma once

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/PassManager.h"

#include <array>
#include <vector>

namespace forkwise {

namespace call {
enum Name {
#define FEATURE(Name, Meaning) Name,
#include "CallFeatures.def"
  Count
};
} // namespace call

struct CallSite {
  std::array<float, call::Count> Features = {};
  bool LLVMInlines = false;
  /// Past a guard, a policy may inline only what LLVM would.
  bool IsGuarded = false;
  /// The callee's code may stay in another file or a library, which a network cannot see and a search can measure.
  bool RisksSize = false;
};

class CallSurvey {
public:
  CallSurvey(llvm::FunctionAnalysisManager &FAM, llvm::InlineParams Params) : FAM(FAM), Params(Params) {}

  /// Nothing if it is not a policy's to decide: an attribute or legality has done so.
  std::optional<CallSite> describe(llvm::CallBase &Call);
  /// To be called before the call is inlined.
  void noteInlining(llvm::CallBase &Call);
  /// To be called when other passes may have changed functions.
  void forget() { Bodies.clear(); }

private:
  struct Body {
    unsigned Size = 0, Calls = 0, Loops = 0, Accesses = 0, Bytes = 0;
    uint64_t StackBytes = 0;
    bool CanBeCopied = true;
  };
  Body &bodyOf(llvm::Function &F);

  llvm::FunctionAnalysisManager &FAM;
  llvm::InlineParams Params;
  llvm::DenseMap<const llvm::Function *, Body> Bodies;
};

/// The call's neighbours merged with the start of the callee, as forkwise_network.h takes it.
std::vector<int> callGraph(const llvm::CallBase &Call);

} // namespace forkwise
