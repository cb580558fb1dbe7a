#include "Decisions.h"

#include "calls/CallSites.h"
#include "common/Beside.h"
#include "runtime/forkwise_adapt.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace forkwise {

constexpr int Format = 1;

static bool require(bool Holds, json::Path Path, StringLiteral Problem) {
  if (!Holds)
    Path.report(Problem);
  return Holds;
}

static bool fromJSON(const json::Value &Value, Local &Out, json::Path Path) {
  json::ObjectMapper Read(Value, Path);
  if (!Read || !Read.map("name", Out.Name) || !Read.map("unit", Out.Unit) || !Read.map("symbol", Out.Symbol) ||
      !Read.map("shape", Out.Shape) || !Read.map("actions", Out.Actions))
    return false;
  auto IsKnown = [&](StringRef Name) {
    if (StringRef(Out.Shape).starts_with(CallShapeStart))
      return Name == "inline";
    return Out.Shape.empty() ? FunctionAction::named(Name) != nullptr : LoopAction::parse(Name).has_value();
  };
  return require(all_of(Out.Actions, IsKnown), Path, "unknown action") &&
         require(!Out.Actions.empty() && Out.Actions.size() <= FORKWISE_ADAPT_FORKS, Path, "no actions or too many");
}

static bool fromJSON(const json::Value &Value, Decisions &Out, json::Path Path) {
  json::ObjectMapper Read(Value, Path);
  int Version = 0;
  return Read && Read.map("format", Version) && require(Version == Format, Path, "another format") &&
         Read.map("program", Out.Program) && Read.map("versions", Out.Versions) && Read.map("passes", Out.Passes) &&
         Read.map("everywhere", Out.Everywhere) && Read.map("locals", Out.Locals) &&
         require(all_of(Out.Everywhere, FunctionAction::named), Path, "unknown action") &&
         require(is_contained({"", "avx2", "avx512"}, Out.Versions), Path, "unknown versions");
}

Expected<Decisions> Decisions::load() {
  std::string Path = besidePlugin("json");
  auto Text = MemoryBuffer::getFile(Path);
  if (!Text)
    return createFileError(Path, Text.getError());
  Expected<Decisions> Parsed = json::parse<Decisions>((*Text)->getBuffer(), "decisions");
  if (!Parsed)
    return createFileError(Path, Parsed.takeError());
  return Parsed;
}

} // namespace forkwise
