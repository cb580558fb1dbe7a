// The steps of an instrumented build.
#pragma once

#include "Plan.h"
#include "common/Instrument.h"

namespace forkwise {

/// Logs every site with its features, and counts how often it is entered and iterated.
void countLoops(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, const Plan &P);

/// The same for the calls that are left after inlining.
void countCalls(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, const Plan &P);

/// In a site's id, this ordinal stands for all calls of a function, and the next ones for each of them.
inline constexpr unsigned CallOrdinals = 1 << 20;
/// Added to the ordinal of a nest's first site, it stands for the nest.
inline constexpr unsigned NestOrdinals = 1 << 19;
/// From here on they stand for the values that each site could guard.
inline constexpr unsigned GuardOrdinals = 1 << 18;

llvm::GlobalVariable *createCounter(llvm::Module &M, uint64_t Site);
void increase(llvm::GlobalVariable *Counter, size_t Offset, llvm::Value *Amount, llvm::Instruction *Before);

/// What LLVM's passes did to one fork.
struct ForkRecord {
  uint64_t Site;
  unsigned Fork;
  unsigned Width = 1, Interleave = 1, VectorUnroll = 1, ScalarUnroll = 1, Peel = 0;
  bool Distributed = false;
  std::string Rewriting{};
};

/// Indexed by the tag of the fork's loop.
using Ledger = std::vector<ForkRecord>;

/// Copies each planned site once per action, between markers, behind a dispatch.
void forkSites(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, const Plan &P, Ledger &Forks);

/// Copies each planned function once per action. `Simplify` then does what follows inlining.
void forkCalls(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, const Plan &P, Ledger &Forks,
               llvm::FunctionPassManager &Simplify);

/// Keeps the ledger up to date from LLVM's optimisation remarks.
void watchAppliedActions(llvm::LLVMContext &Context, std::shared_ptr<Ledger> Forks);
void logAppliedActions(llvm::Module &M, const Plan &P, const Ledger &Forks);

/// After optimisation: gives each fork a function of its own, and turns its markers into timer calls.
void lowerMarkers(llvm::Module &M, const Plan &P, const Ledger &Forks);

// Opaque calls that fence a fork while it is optimised: begin(tag) and end(tag, unit, iterations).
inline constexpr char BeginMarker[] = "forkwise_begin", EndMarker[] = "forkwise_end";

} // namespace forkwise
