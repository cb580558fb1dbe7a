// The steps of an instrumented build.
#pragma once

#include "Plan.h"
#include "common/Instrument.h"

namespace forkwise {

/// Logs every site with its features, and counts how often it is entered and iterated.
void countLoops(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, const Plan &P);

/// What LLVM's passes did to one fork.
struct ForkRecord {
  uint64_t Site;
  unsigned Fork;
  unsigned Width = 1, Interleave = 1, VectorUnroll = 1, ScalarUnroll = 1, Peel = 0, Jam = 0;
  bool Distributed = false, Interchanged = false;
};

/// Indexed by the tag of the fork's loop.
using Ledger = std::vector<ForkRecord>;

/// Copies each planned site once per action, between markers, behind a dispatch.
void forkSites(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, const Plan &P, Ledger &Forks);

/// Keeps the ledger up to date from LLVM's optimisation remarks.
void watchAppliedActions(llvm::LLVMContext &Context, std::shared_ptr<Ledger> Forks);
void logAppliedActions(llvm::Module &M, const Plan &P, const Ledger &Forks);

/// After optimisation: gives each fork a function of its own, and turns its markers into timer calls.
void lowerMarkers(llvm::Module &M, const Plan &P, const Ledger &Forks);

// Opaque calls that fence a fork while it is optimised: begin(tag) and end(tag, unit, iterations).
inline constexpr char BeginMarker[] = "forkwise_begin", EndMarker[] = "forkwise_end";

} // namespace forkwise
