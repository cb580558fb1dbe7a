// LLVM may refuse a request or do more than was asked, so labels rest on its remarks.
#include "Passes.h"

#include "common/ActionDiagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace forkwise {

static unsigned argument(const DiagnosticInfoIROptimization &Remark, StringRef Key) {
  unsigned Value = 1;
  for (const auto &Argument : Remark.getArgs())
    if (Argument.Key == Key)
      to_integer(Argument.Val, Value);
  return Value;
}

static void note(ForkRecord &Fork, const DiagnosticInfoIROptimization &Remark) {
  StringRef Pass = Remark.getPassName();
  if (Pass == "loop-vectorize") {
    Fork.Width = std::max(Fork.Width, argument(Remark, "VectorizationFactor"));
    Fork.Interleave = std::max(Fork.Interleave, argument(Remark, "InterleaveCount"));
  } else if (Remark.getRemarkName() == "Peeled") {
    Fork.Peel += argument(Remark, "PeelCount");
  } else if (Pass == "loop-unroll") {
    bool IsVector = any_of(*cast<BasicBlock>(Remark.getCodeRegion()),
                           [](const Instruction &I) { return I.getType()->isVectorTy(); });
    unsigned &Factor = IsVector && Fork.Width > 1 ? Fork.VectorUnroll : Fork.ScalarUnroll;
    Factor = std::max(Factor, argument(Remark, "UnrollCount"));
  } else if (Pass == "forkwise-nest" || Pass == "forkwise-loop") {
    Fork.Rewriting = find_if(Remark.getArgs(), [](const auto &Argument) { return Argument.Key == "Action"; })->Val;
  }
  Fork.Distributed |= Pass == "loop-distribute";
}

void watchAppliedActions(LLVMContext &Context, std::shared_ptr<Ledger> Forks) {
  filterActionDiagnostics(Context, [Forks](unsigned Tag, const auto &Remark) { note(Forks->at(Tag), Remark); });
}

static std::string appliedName(const ForkRecord &Fork, const NamedAction &Asked) {
  SmallVector<std::string> Parts;
  auto Add = [&](bool Happened, const Twine &Name) {
    if (Happened)
      Parts.push_back(Name.str());
  };
  Add(!Fork.Rewriting.empty(), Fork.Rewriting);
  Add(Asked.Version.has_value(), StringRef(Asked.Name).substr(Asked.Name.rfind('+') + 1));
  Add(Fork.Distributed, "distribute");
  Add(Fork.Peel, "peel" + Twine(Fork.Peel));
  Add(Fork.Width > 1, "width" + Twine(Fork.Width));
  Add(Fork.Interleave > 1, "interleave" + Twine(Fork.Interleave));
  Add(true, "unroll" + Twine(Fork.Width > 1 ? Fork.VectorUnroll : Fork.ScalarUnroll));
  return join(Parts, "+");
}

void logAppliedActions(Module &M, const Plan &P, const Ledger &Forks) {
  json::Array Records;
  for (const ForkRecord &Fork : Forks)
    Records.push_back(json::Object{{"site", hexId(Fork.Site)},
                                   {"fork", Fork.Fork},
                                   {"applied", appliedName(Fork, P.Sites.at(Fork.Site)[Fork.Fork])}});
  P.log(M, std::move(Records));
}

} // namespace forkwise
