// What Python asks of one instrumented build, and the log that answers it.
#pragma once

#include "common/FunctionAction.h"
#include "common/LoopAction.h"
#include "versions/Versions.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace forkwise {

struct NamedAction {
  std::string Name;
  LoopAction Action;
  /// If there is one, it stands in place of the loop's action.
  const FunctionAction *OfFunction = nullptr;
  /// Likewise, the ordinal of a call to inline.
  std::optional<unsigned> Call;
  /// The processor for which the whole function is compiled.
  std::optional<Processor> Version;
};

struct Plan {
  enum Kind { Count, ForkLoops, ForkNests, ForkFunctions, CountCalls, ForkCalls } Mode = Count;
  /// Left out of file names, so that a site keeps its id wherever the program is built.
  std::string Root;
  std::string LogFolder;
  /// When counting: the actions whose availability is logged.
  std::vector<NamedAction> Actions;
  /// When forking: each site's forks.
  std::map<uint64_t, std::vector<NamedAction>> Sites;

  /// Reads the file that $FORKWISE_PLAN names.
  static llvm::Expected<Plan> load();

  std::string relative(llvm::StringRef Path) const;
  uint64_t siteId(const llvm::Function &F, unsigned Ordinal) const;
  void log(llvm::Module &M, llvm::json::Array Records) const;
};

std::string hexId(uint64_t Site);

} // namespace forkwise
