// The plugin that advises the inliner. If no networks are linked into it, it serves evolution: it reads one from the
// file $FORKWISE_INLINE_WEIGHTS, and logs into the folder $FORKWISE_INLINE_LOG. Each line of the file
// $FORKWISE_INLINE_FORCED, or else of the .txt file beside the plugin, is + to inline or - to keep, and then a callee,
// or a caller and a callee.
#include "Advisor.h"

#include "common/Beside.h"
#include "common/PluginApi.h"
#include "common/Target.h"
#include "export/forkwise_network.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

#define LINKED_NETWORK(Level)                                                                                          \
  extern "C" __attribute__((weak, visibility("hidden"))) const float forkwise_inline_##Level##_weights[];              \
  extern "C" __attribute__((weak, visibility("hidden"))) float forkwise_inline_##Level(const float *, const int *);
LINKED_NETWORK(O3)
LINKED_NETWORK(Os)
LINKED_NETWORK(Oz)

namespace forkwise {
namespace {

// LLVM takes a plain function as the advisor's factory, so it cannot capture these.
Network Linked;
std::vector<float> Loaded;
// ThinLTO runs several inliners at once.
thread_local StringMap<bool> Forced;

Network linkedFor(OptimizationLevel Level) {
  if (Level == OptimizationLevel::Oz)
    return {forkwise_inline_Oz_weights, forkwise_inline_Oz};
  if (Level == OptimizationLevel::Os)
    return {forkwise_inline_Os_weights, forkwise_inline_Os};
  if (Level == OptimizationLevel::O2 || Level == OptimizationLevel::O3)
    return {forkwise_inline_O3_weights, forkwise_inline_O3};
  return {};
}

Network load(const char *Path, LLVMContext &Context) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File || (*File)->getBufferSize() < sizeof(float)) {
    Context.emitError(Twine("forkwise: cannot read the weights in ") + Path);
    return {};
  }
  Loaded.resize((*File)->getBufferSize() / sizeof(float));
  std::memcpy(Loaded.data(), (*File)->getBufferStart(), Loaded.size() * sizeof(float));
  return {Loaded.data(), [](const float *X, const int *Graph) { return forkwise_evaluate(Loaded.data(), X, Graph); }};
}

const StringMap<bool> *loadForced(const char *Path, LLVMContext &Context) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File) {
    Context.emitError(Twine("forkwise: cannot read the answers in ") + Path);
    return nullptr;
  }
  for (line_iterator Line(**File); !Line.is_at_end(); ++Line)
    Forced[Line->drop_front()] = Line->front() == '+';
  return &Forced;
}

InlineAdvisor *create(Module &M, FunctionAnalysisManager &FAM, InlineParams Params, InlineContext Context) {
  if (forkwise_inline_O3 || forkwise_inline_Os || forkwise_inline_Oz)
    return createAdvisor(M, FAM, Params, Context, isForModels(M) ? Linked : Network(), nullptr);
  const char *Weights = std::getenv("FORKWISE_INLINE_WEIGHTS");
  Network Policy = Weights ? load(Weights, M.getContext()) : Network();
  if (const char *Path = std::getenv("FORKWISE_INLINE_FORCED"))
    Policy.Forced = loadForced(Path, M.getContext());
  else if (std::string Beside = besidePlugin("txt"); sys::fs::exists(Beside))
    Policy.Forced = loadForced(Beside.c_str(), M.getContext());
  return createAdvisor(M, FAM, Params, Context, Policy, std::getenv("FORKWISE_INLINE_LOG"));
}

void registerPasses(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback([](ModulePassManager &, OptimizationLevel Level) { Linked = linkedFor(Level); });
  PB.registerAnalysisRegistrationCallback(
      [](ModuleAnalysisManager &MAM) { MAM.registerPass([] { return PluginInlineAdvisorAnalysis(create); }); });
}

} // namespace
} // namespace forkwise

FORKWISE_PLUGIN("forkwise-inline", forkwise::registerPasses)
