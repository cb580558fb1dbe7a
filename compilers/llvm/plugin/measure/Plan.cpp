#include "Plan.h"

#include "common/Log.h"
#include "timer/forkwise_timer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace forkwise {

static bool fromJSON(const json::Value &Value, NamedAction &Out, json::Path Path) {
  std::optional<StringRef> Name = Value.getAsString();
  std::optional<LoopAction> Action = Name ? LoopAction::parse(*Name) : std::nullopt;
  const FunctionAction *OfFunction = Name ? FunctionAction::named(*Name) : nullptr;
  std::optional<unsigned> Call;
  if (unsigned Ordinal = 0; Name && Name->starts_with("call") && to_integer(Name->drop_front(4), Ordinal, 10))
    Call = Ordinal;
  if (!Action && !OfFunction && !Call) {
    Path.report("unknown action");
    return false;
  }
  Out = {Name->str(), Action.value_or(LoopAction()), OfFunction, Call, versionNamed(*Name)};
  return true;
}

static bool fromJSON(const json::Value &Value, Plan &Out, json::Path Path) {
  json::ObjectMapper Read(Value, Path);
  std::string Mode;
  std::map<std::string, std::vector<NamedAction>> Sites;
  if (!Read || !Read.map("mode", Mode) || !Read.map("root", Out.Root) || !Read.map("log", Out.LogFolder) ||
      !Read.mapOptional("actions", Out.Actions) || !Read.mapOptional("sites", Sites))
    return false;
  static constexpr StringRef Modes[] = {"count", "loop", "nest", "function", "count calls", "calls"};
  if (!is_contained(Modes, Mode)) {
    Path.report("unknown mode");
    return false;
  }
  Out.Mode = static_cast<Plan::Kind>(find(Modes, Mode) - Modes);
  for (auto &[Name, Forks] : Sites) {
    uint64_t Id = 0;
    if (StringRef(Name).getAsInteger(16, Id) || Forks.empty() || Forks.size() > FORKWISE_MAX_FORKS) {
      Path.report("a site has a malformed id, no forks or too many");
      return false;
    }
    Out.Sites[Id] = std::move(Forks);
  }
  return true;
}

Expected<Plan> Plan::load() {
  const char *Path = std::getenv("FORKWISE_PLAN");
  if (!Path)
    return createStringError("the measuring plugin needs FORKWISE_PLAN to name a plan");
  auto Text = MemoryBuffer::getFile(Path);
  if (!Text)
    return createFileError(Path, Text.getError());
  return json::parse<Plan>((*Text)->getBuffer(), Path);
}

std::string Plan::relative(StringRef Path) const {
  SmallString<128> Full(Path);
  if (sys::fs::make_absolute(Full))
    return json::fixUTF8(Path);
  sys::path::remove_dots(Full, /*remove_dot_dot=*/true);
  StringRef Name = Full;
  Name.consume_front(Root + "/");
  return asText(Name);
}

uint64_t Plan::siteId(const Function &F, unsigned Ordinal) const {
  return xxh3_64bits((relative(F.getParent()->getSourceFileName()) + ":" + F.getName() + ":" + Twine(Ordinal)).str());
}

void Plan::log(Module &M, json::Array Records) const {
  if (Error Failure = Records.empty() ? Error::success() : writeLog(LogFolder, std::move(Records)))
    M.getContext().emitError("forkwise: cannot write into " + toString(std::move(Failure)));
}

std::string hexId(uint64_t Site) { return utohexstr(Site, /*LowerCase=*/true, /*Width=*/16); }

} // namespace forkwise
