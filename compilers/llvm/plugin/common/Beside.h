#pragma once

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

namespace forkwise {

/// The plugin's own path with another extension. A plugin's options would be unknown to the assembler and the linker,
/// and compiler caches do not see the environment.
[[maybe_unused]] static std::string besidePlugin(llvm::StringRef Extension) {
  static const char Anchor = 0;
  Dl_info Plugin;
  llvm::SmallString<128> Path(dladdr(&Anchor, &Plugin) ? Plugin.dli_fname : "");
  llvm::sys::path::replace_extension(Path, Extension);
  return std::string(Path);
}

} // namespace forkwise
