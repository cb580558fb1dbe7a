#pragma once

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

namespace forkwise {

/// Writes a file of its own into the folder, so that parallel compilations do not meet.
inline llvm::Error writeLog(llvm::StringRef Folder, llvm::json::Array Records) {
  int Descriptor = -1;
  llvm::SmallString<128> Path;
  std::error_code Failure = llvm::sys::fs::createUniqueFile(Folder + "/%%%%%%%%%%%%.json", Descriptor, Path);
  if (!Failure) {
    llvm::raw_fd_ostream Out(Descriptor, /*shouldClose=*/true);
    Out << llvm::json::Value(std::move(Records));
    Out.close();
    Failure = Out.error();
    Out.clear_error();
  }
  return Failure ? llvm::createFileError(Folder, Failure) : llvm::Error::success();
}

inline std::string asText(llvm::StringRef Bytes) {
  return llvm::json::isUTF8(Bytes) ? Bytes.str() : llvm::json::fixUTF8(Bytes);
}

} // namespace forkwise
