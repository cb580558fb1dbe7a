#include "Passes.h"

#include "branches/BranchSites.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

#include <unordered_map>

using namespace llvm;

namespace forkwise {

Error attachChances(Module &M, StringRef Path) {
  auto Text = MemoryBuffer::getFile(Path);
  if (!Text)
    return createFileError(Path, Text.getError());
  std::unordered_map<uint64_t, float> Counted;
  for (line_iterator Line(**Text); !Line.is_at_end(); ++Line) {
    auto [Name, Number] = Line->split(' ');
    uint64_t Id = 0;
    double Chance = 0;
    if (Name.getAsInteger(16, Id) || Number.getAsDouble(Chance))
      return createFileError(Path, Line.line_number(), createStringError("expected an id and a chance"));
    Counted[Id] = Chance;
  }
  for (Function &F : make_filter_range(M, hasBranchSites))
    forEachChoice(findBranchSites(F), [&](ArrayRef<BranchSite> Choice) {
      SmallVector<float> Chances;
      for (const BranchSite &Site : Choice)
        if (auto Found = Counted.find(Site.Id); Found != Counted.end())
          Chances.push_back(Found->second);
      if (Chances.size() == Choice.size() && !isHinted(Choice.front()))
        setChances(Choice, Chances);
    });
  return Error::success();
}

} // namespace forkwise
