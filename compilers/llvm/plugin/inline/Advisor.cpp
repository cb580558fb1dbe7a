#include "Advisor.h"

#include "calls/CallFeatures.h"
#include "common/Log.h"
#include "export/forkwise_network.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Base64.h"

#include <chrono>

using namespace llvm;

namespace forkwise {
namespace {

template <typename Values> std::string encoded(const Values &All) {
  return encodeBase64(StringRef(reinterpret_cast<const char *>(All.data()), All.size() * sizeof All[0]));
}

class Advisor : public InlineAdvisor {
public:
  Advisor(Module &M, FunctionAnalysisManager &FAM, InlineParams Params, InlineContext Context, Network Policy,
          const char *LogFolder)
      : InlineAdvisor(M, FAM, Context), Own(M, FAM, Params, Context), Survey(FAM, Params), Policy(Policy),
        LogFolder(LogFolder) {}

  ~Advisor() override {
    if (!LogFolder)
      return;
    SmallString<128> Source(M.getSourceFileName());
    Error Failure = errorCodeToError(sys::fs::make_absolute(Source));
    json::Object Record{{"source", asText(Source)},  {"features", encoded(Features)},
                        {"graphs", encoded(Graphs)}, {"answers", encoded(Answers)},
                        {"guarded", Guarded},        {"nanoseconds", Spent.count()}};
    Record["names"] = std::move(Names);
    if (Failure || (Failure = writeLog(LogFolder, json::Array{std::move(Record)})))
      M.getContext().emitError("forkwise: " + toString(std::move(Failure)));
  }

  void onPassEntry(LazyCallGraph::SCC *) override { Survey.forget(); }

private:
  std::unique_ptr<InlineAdvice> getAdviceImpl(CallBase &Call) override {
    auto Started = std::chrono::steady_clock::now();
    std::optional<CallSite> Site = Call.getCaller()->hasProfileData() ? std::nullopt : Survey.describe(Call);
    if (!Site)
      return Own.getAdvice(Call);
    bool NeedsGraph = Policy.Weights ? Policy.Weights[0] == float(FORKWISE_GRAPH) : LogFolder && !Policy.Forced;
    std::vector<int> Graph = NeedsGraph ? callGraph(Call) : std::vector<int>();
    bool Wanted = Policy.Weights ? Policy.Predict(Site->Features.data(), Graph.data()) > 0 : Site->LLVMInlines;
    bool IsGuarded = Site->IsGuarded || Site->RisksSize;
    if (Policy.Forced) {
      // A search starts from what the network alone would build, and may then take the risk.
      Wanted &= Site->LLVMInlines || !Site->RisksSize;
      IsGuarded = Site->IsGuarded;
      std::string Caller = asText(Call.getCaller()->getName()), Callee = asText(Call.getCalledFunction()->getName());
      for (const std::string &Key : {Callee, Caller + " " + Callee})
        if (auto Found = Policy.Forced->find(Key); Found != Policy.Forced->end())
          Wanted = Found->second;
      Names.push_back(json::Array{Caller, Callee});
    }
    bool Inlines = Wanted && (Site->LLVMInlines || !IsGuarded);
    Spent += std::chrono::steady_clock::now() - Started;
    if (LogFolder) {
      append_range(Features, Site->Features);
      append_range(Graphs, Graph);
      Answers.push_back(Wanted);
      Guarded += Wanted != Inlines;
    }
    if (Inlines)
      Survey.noteInlining(Call);
    OptimizationRemarkEmitter &Remarks = getCallerORE(Call);
    if (Inlines != Site->LLVMInlines)
      Remarks.emit([&] {
        return OptimizationRemark("forkwise", "Inlining", &Call)
               << "the inline model " << (Inlines ? "inlines " : "keeps the call of ")
               << ore::NV("Callee", Call.getCalledFunction()) << ", unlike LLVM";
      });
    return std::make_unique<InlineAdvice>(this, Call, Remarks, Inlines);
  }

  DefaultInlineAdvisor Own;
  CallSurvey Survey;
  Network Policy;
  const char *LogFolder;
  std::vector<float> Features;
  std::vector<int> Graphs;
  std::vector<char> Answers;
  json::Array Names;
  int64_t Guarded = 0;
  std::chrono::nanoseconds Spent{0};
};

} // namespace

InlineAdvisor *createAdvisor(Module &M, FunctionAnalysisManager &FAM, InlineParams Params, InlineContext Context,
                             Network Policy, const char *LogFolder) {
  // The inliner that runs before a profile is counted or read must do the same with and without us.
  if (Context.Pass != InlinePass::CGSCCInliner || !(Policy.Weights || Policy.Forced || LogFolder))
    return new DefaultInlineAdvisor(M, FAM, Params, Context);
  return new Advisor(M, FAM, Params, Context, Policy, LogFolder);
}

} // namespace forkwise
