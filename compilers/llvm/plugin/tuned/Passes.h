// The steps of a tuned build.
#pragma once

#include "Decisions.h"

#include "llvm/Support/JSON.h"

namespace forkwise {

/// How many instructions of each kind the module has and, if it has a profile, how many of them ran.
llvm::json::Object describeModule(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

/// Gives each function that is worth it a version with these instructions, which runs where the processor has them.
void addVersions(llvm::Module &M, llvm::StringRef Instructions, llvm::ModuleAnalysisManager &MAM);

/// Returns the names of the local decisions that found their site. The others of this file get a remark.
/// `Simplify` does what follows inlining.
std::vector<std::string> applyLocals(llvm::Module &M, const Decisions &D, llvm::FunctionPassManager &Simplify,
                                     llvm::FunctionAnalysisManager &FAM);

/// Marks the calls that the decisions name. It comes before loops are copied, which would number their calls anew.
void markCalls(llvm::Function &F, llvm::ArrayRef<const Local *> Wanted);

/// Inlines the marked calls and their copies, and returns whether there were any.
bool inlineCalls(llvm::Function &F, std::vector<std::string> &Applied, llvm::FunctionAnalysisManager &FAM);

/// Keeps a fork of the loop for each action, between which the program chooses as it runs.
void makeAdaptive(llvm::BasicBlock &Header, llvm::StringRef Label, llvm::ArrayRef<std::string> Actions,
                  llvm::FunctionAnalysisManager &FAM);

/// "default" leaves the loop to LLVM.
void requestNamed(llvm::Loop &L, llvm::StringRef Action);

} // namespace forkwise
