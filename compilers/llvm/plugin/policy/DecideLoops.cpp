#include "DecideLoops.h"

#include "common/ActionDiagnostics.h"
#include "common/LoopAction.h"
#include "common/LoopSites.h"
#include "common/Target.h"
#include "forkwise_model.h"
#include "nests/Nest.h"
#include "versions/Rounding.h"
#include "versions/Versions.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace forkwise {
namespace {

constexpr char PassName[] = "forkwise", DecidedMark[] = "forkwise.decided";
// These two decide for several loops at once, and every other model for one.
constexpr StringRef NestModel = "nest", VersionModel = "version";
// What LLVM itself assumes of a loop.
constexpr float UsualTrips = 32;
// As in learning/labels.py.
constexpr float BytesPerInstruction = 4;

struct Described {
  Loop *L;
  LoopFeatures X;

  float work() const {
    return X[feature::frequency] * X[feature::num_instr] *
           (X[feature::trip_count] ? X[feature::trip_count] : UsualTrips);
  }
};

/// AVX2 would mask such a store, which is slow on AMD's processors. Whether that beats a branch depends on the data.
bool wouldMaskStores(const Described &Site) {
  return Site.X[feature::conditional_stores] && Site.X[feature::is_vectorizable];
}

struct Choice {
  const forkwise_model *Model;
  StringRef Name;
  float Score;
};

using Scores = SmallVector<float, 32>;

/// Adds the model's scores for one loop.
void addScores(Scores &Sums, const forkwise_model &Model, const LoopFeatures &X, float Weight = 1) {
  Scores Own(Model.action_count);
  Model.predict(X.data(), Own.data());
  Sums.resize(Own.size());
  for (auto [Sum, Score] : zip(Sums, Own))
    Sum += Weight * Score;
}

std::optional<Choice> best(const forkwise_model &Model, const Scores &All, function_ref<bool(StringRef)> IsPossible) {
  std::optional<Choice> Best;
  for (auto [Index, Score] : enumerate(All))
    if (Score > (Best ? Best->Score : Model.threshold) && IsPossible(Model.actions[Index]))
      Best = Choice{&Model, Model.actions[Index], Score};
  return Best;
}

const Described &hottest(ArrayRef<const Described *> Loops) {
  return **max_element(Loops, [](const Described *One, const Described *Other) { return One->work() < Other->work(); });
}

/// A nest's label belongs to its hottest loop, so each loop's scores count by its chance of being that one.
Scores scoresOf(const forkwise_model &Model, ArrayRef<const Described *> Loops) {
  float Work = 0;
  for (const Described *Each : Loops)
    Work += Each->work();
  Scores Sums;
  for (const Described *Each : Loops)
    addScores(Sums, Model, Each->X, Work > 0 ? Each->work() / Work : 1.0f / Loops.size());
  return Sums;
}

std::optional<Choice> bestFor(const Described &Site, const forkwise_model &Model, const Scores &All,
                              bool MayAddVersion = false) {
  return best(Model, All, [&](StringRef Name) {
    std::optional<LoopAction> Action = LoopAction::parse(Name);
    return Action && Action->sizeAfter(*Site.L, Site.X) && (MayAddVersion || !versionNamed(Name));
  });
}

/// Whether it is part of a reordered nest, or of the old one behind that. The nest's label covers all of those.
bool isDecided(const Loop &L) {
  return findOptionMDForLoop(&L, StripMark) || (L.getParentLoop() && findOptionMDForLoop(L.getParentLoop(), ActionTag));
}

bool roundsByUnrolling(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *BB) { return any_of(*BB, mayBeFoldedFused); });
}

const forkwise_model *modelNamed(StringRef Name) {
  for (const forkwise_model *Model = forkwise_models; Model->heuristic; ++Model)
    if (Model->heuristic == Name)
      return Model;
  return nullptr;
}

class Decider {
public:
  Decider(Function &F, FunctionAnalysisManager &FAM) : F(F), FAM(FAM) { describe(); }

  /// Gives the function that most processors will run, or null if its vectors are wider than any that were measured.
  Function *decideNestsAndVersions() {
    bool MayAddVersion = !Sites.empty() && modelNamed(VersionModel) && !losesInlining();
    NestPlan Plan = planNests(MayAddVersion);
    std::optional<Choice> Version = MayAddVersion ? chooseVersion(Plan) : std::nullopt;
    if (Version)
      explain(*hottest(SmallVector<const Described *>(make_pointer_range(Sites))).L, *Version);
    else if (MayAddVersion)
      Plan = planNests(/*MayAddVersion=*/false);
    bool IsReordered = request(Plan.Chosen);
    if (Version) {
      bool HasAvx2 = canHaveVersion(F, Processor::Avx2, FAM);
      if (SmallVector<Function *> Added = addVersionsUpTo(F, *versionNamed(Version->Name), FAM); !Added.empty())
        return HasAvx2 ? Added.back() : nullptr;
    }
    if (IsReordered || Version)
      describe();
    return &F;
  }

  /// The first model that wants more than alignment wins: two actions together were not what either one learned from.
  void decideLoops() {
    SmallVector<std::pair<Loop *, Choice>> Chosen;
    for (const Described &Site : Sites) {
      bool StaysScalar = F.hasFnAttribute(UnfusedMark) && wouldMaskStores(Site);
      if (StaysScalar)
        addStringMetadataToLoop(Site.L, "llvm.loop.vectorize.width", 1);
      if (StaysScalar || isDecided(*Site.L) || roundsByUnrolling(*Site.L))
        continue;
      std::optional<Choice> Best;
      for (const forkwise_model *Model = forkwise_models; Model->heuristic && (!Best || Best->Name == "align"); ++Model)
        if (Model->heuristic != NestModel && Model->heuristic != VersionModel)
          if (std::optional<Choice> Answer = bestFor(Site, *Model, scoresOf(*Model, &Site)))
            Best = Answer;
      if (Best)
        Chosen.push_back({Site.L, *Best});
      else
        FAM.getResult<OptimizationRemarkEmitterAnalysis>(F).emit([&] {
          return OptimizationRemarkMissed(PassName, "Abstained", Site.L->getStartLoc(), Site.L->getHeader())
                 << "no action scores above its model's threshold, so LLVM's own choice stands";
        });
    }
    request(Chosen);
  }

private:
  struct NestPlan {
    SmallVector<std::pair<Loop *, Choice>> Chosen;
    SmallPtrSet<const Loop *, 4> Reordered;
    float GainFromVersion = 0;
  };

  NestPlan planNests(bool MayAddVersion) {
    const forkwise_model *Model = modelNamed(NestModel);
    MapVector<Loop *, SmallVector<const Described *>> Nests;
    for (const Described &Site : Sites)
      if (Model && Site.X[feature::nest_can_reorder])
        Nests[Site.L->getParentLoop()].push_back(&Site);
    NestPlan Plan;
    MayAddVersion = MayAddVersion && !Nests.empty() && canHaveVersion(F, Processor::Avx2, FAM);
    for (auto &[Outer, Loops] : Nests) {
      const Described &Site = hottest(Loops);
      Scores All = scoresOf(*Model, Loops);
      // The forks with a version masked such stores, which a build does not.
      bool GainsByVersion =
          MayAddVersion && none_of(Loops, [](const Described *Each) { return Each->X[feature::conditional_stores]; });
      // A version alone may gain as much, with less code and less risk.
      float Rival = GainsByVersion ? scoresOf(*modelNamed(VersionModel), Loops).front() : 0;
      if (std::optional<Choice> Answer = bestFor(Site, *Model, All, GainsByVersion); Answer && Answer->Score >= Rival) {
        Plan.Chosen.push_back({Site.L, *Answer});
        Plan.Reordered.insert(Outer);
        std::optional<Choice> Plain = bestFor(Site, *Model, All);
        Plan.GainFromVersion += Answer->Score - (Plain ? Plain->Score : 0);
      }
    }
    return Plan;
  }

  std::optional<Choice> chooseVersion(const NestPlan &Plan) {
    const forkwise_model &Model = *modelNamed(VersionModel);
    // The loops' scores have the price of their own code. Each further version copies the rest of the function too.
    Scores Sums(Model.action_count, Plan.GainFromVersion);
    float Rest = Sites.front().X[feature::function_size];
    for (const Described &Site : Sites) {
      bool IsReordered = Plan.Reordered.contains(Site.L->getParentLoop());
      if (!IsReordered && wouldMaskStores(Site))
        continue;
      if (!IsReordered)
        addScores(Sums, Model, Site.X);
      Rest -= Site.X[feature::num_instr];
    }
    for (auto [Index, Sum] : enumerate(Sums))
      Sum -= Model.price_of_byte * BytesPerInstruction * Rest * (Index + 1);
    return best(Model, Sums, [&](StringRef Name) {
      std::optional<Processor> Kind = versionNamed(Name);
      return Kind && canHaveVersion(F, *Kind, FAM);
    });
  }

  void describe() {
    Sites.clear();
    SmallVector<LoopSite> Found = findLoopSites(F, FAM);
    LoopFeatures OfFunction = Found.empty() ? LoopFeatures() : describeFunction(F, FAM);
    // All that the models know of AVX2 code is from targets that have both.
    if (F.hasFnAttribute(UnfusedMark))
      OfFunction[feature::has_fma] = 1;
    for (const LoopSite &Site : Found)
      Sites.push_back({Site.L, describeLoop(*Site.L, OfFunction, FAM)});
  }

  /// Nothing is inlined into a version, and under LTO a call in a loop might still have been.
  bool losesInlining() const {
    if (!isForLto(*F.getParent()))
      return false;
    auto &Library = FAM.getResult<TargetLibraryAnalysis>(F);
    auto MayBeInlined = [&](const Instruction &I) {
      auto *Call = dyn_cast<CallBase>(&I);
      const Function *Callee = Call && !isa<IntrinsicInst>(Call) ? Call->getCalledFunction() : nullptr;
      LibFunc Known;
      return Callee && Callee->isDeclaration() && !Library.getLibFunc(*Callee, Known);
    };
    const LoopInfo &Loops = FAM.getResult<LoopAnalysis>(F);
    return any_of(F, [&](const BasicBlock &BB) { return Loops.getLoopFor(&BB) && any_of(BB, MayBeInlined); });
  }

  void explain(const Loop &L, const Choice &Chosen) {
    FAM.getResult<OptimizationRemarkEmitterAnalysis>(F).emit([&] {
      return OptimizationRemark(PassName, "Decided", L.getStartLoc(), L.getHeader())
             << "the " << Chosen.Model->heuristic << " model chose " << ore::NV("Action", Chosen.Name)
             << formatv(" (score {0:f4}, threshold {1:f4})", Chosen.Score, Chosen.Model->threshold).str();
    });
  }

  bool request(ArrayRef<std::pair<Loop *, Choice>> Chosen) {
    if (Chosen.empty())
      return false;
    for (auto &[L, Answer] : Chosen) {
      explain(*L, Answer);
      requestAction(*L, *LoopAction::parse(Answer.Name), /*Tag=*/0);
    }
    // The results of dependence analysis rest on the hints that were there when it ran.
    FAM.invalidate(F, PreservedAnalyses::allInSet<CFGAnalyses>());
    runRequestedPasses(F, FAM);
    return true;
  }

  Function &F;
  FunctionAnalysisManager &FAM;
  SmallVector<Described, 0> Sites;
};

} // namespace

PreservedAnalyses DecideLoopsPass::run(Module &M, ModuleAnalysisManager &MAM) {
  if (!forkwise_models->heuristic || !isForModels(M) || M.getNamedMetadata(DecidedMark))
    return PreservedAnalyses::all();
  M.getOrInsertNamedMetadata(DecidedMark);
  FunctionAnalysisManager &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  filterActionDiagnostics(M.getContext());
  for (Function *F : SmallVector<Function *>(make_pointer_range(M))) {
    // A real profile gives LLVM trip counts, which the models never saw.
    if (F->hasProfileData())
      continue;
    Decider Own(*F, FAM);
    if (Function *Usual = Own.decideNestsAndVersions(); Usual == F)
      Own.decideLoops();
    else if (Usual)
      Decider(*Usual, FAM).decideLoops();
  }
  // Each function's analyses were invalidated as it changed.
  PreservedAnalyses Kept = PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
  Kept.preserve<FunctionAnalysisManagerModuleProxy>();
  return Kept;
}

} // namespace forkwise
