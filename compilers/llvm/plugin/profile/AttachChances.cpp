#include "Passes.h"

#include "branches/BranchSites.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfileSummary.h"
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
  // EXPERIMENT
  if (const char *Hot = getenv("X_HOT")) {
    uint64_t H = atoll(Hot), C = getenv("X_COLD") ? atoll(getenv("X_COLD")) : 0;
    ProfileSummary S(ProfileSummary::PSK_Instr, {{990000, H, 100}, {999999, C, 1000}}, H * 1000, H * 10, H * 10, H * 10, 1000, 100);
    M.setProfileSummary(S.getMD(M.getContext()), ProfileSummary::PSK_Instr);
  }
  for (Function &F : make_filter_range(M, hasBranchSites))
    forEachChoice(findBranchSites(F), [&](ArrayRef<BranchSite> Choice, size_t) {
      SmallVector<float> Chances;
      for (const BranchSite &Site : Choice)
        if (auto Found = Counted.find(Site.Id); Found != Counted.end())
          Chances.push_back(Found->second);
      if (Choice.front().What == BranchSite::Entry) {
        if (Chances.size() && Chances[0] >= 0) F.setEntryCount(Chances[0]);
        if (Chances.size() && Chances[0] == -1 && !F.hasFnAttribute(Attribute::AlwaysInline)) F.addFnAttr(Attribute::OptimizeForSize);
        if (Chances.size() && Chances[0] == -2) F.addFnAttr(Attribute::InlineHint);
        if (Chances.size() && Chances[0] == -3) F.addFnAttr(Attribute::Cold);
        return;
      }
      if (Chances.size() == 1 && Chances[0] >= 2) {
        Choice.front().At->setMetadata(LLVMContext::MD_unpredictable, MDNode::get(M.getContext(), {}));
        Chances[0] -= 2;
        if (Chances[0] > 1.5) return;
      }
      if (Chances.size() == Choice.size() && !Choice.front().At->hasMetadata(LLVMContext::MD_prof))
        setChances(Choice, Chances);
    });
  return Error::success();
}

} // namespace forkwise
