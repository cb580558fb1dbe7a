#pragma once

#include "llvm/Passes/PassBuilder.h"
#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#define FORKWISE_PLUGIN(Name, Register)                                                                                \
  extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {              \
    return {LLVM_PLUGIN_API_VERSION, Name, LLVM_VERSION_STRING, Register};                                             \
  }
