// What `forkwise tune` decided about a program, beyond what flags can say.
#pragma once

#include "common/FunctionAction.h"
#include "common/LoopAction.h"

#include <vector>

namespace forkwise {

/// A decision about one function or, if it has a shape, about one of its loops or calls.
struct Local {
  std::string Name, Unit, Symbol, Shape;
  /// A loop with several keeps a fork for each, and chooses as it runs.
  std::vector<std::string> Actions;
};

struct Decisions {
  std::string Program;
  /// "avx2" or "avx512" gives functions a second version, for processors that have those instructions.
  std::string Versions;
  /// Function passes, as opt names them.
  std::string Passes;
  /// Function actions for all functions.
  std::vector<std::string> Everywhere;
  std::vector<Local> Locals;

  /// Reads the file that is named like the plugin itself, but ends in .json.
  static llvm::Expected<Decisions> load();
};

} // namespace forkwise
