// Proves that running a nest's pieces lane by lane reverses no dependence, or says under which conditions.
//
// An access by a later lane comes to run before one by an earlier lane just if it lies in an earlier piece, or in an
// earlier iteration of the same inner loop. LLVM's own dependence analysis gives up on pointers that may overlap and on
// rows whose length is a variable, so the tests here are on the strides, and are left to run time where need be.
#include "Nest.h"

#include "common/LoopSites.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

#include <set>

using namespace llvm;

namespace forkwise {
namespace {

using Tests = SmallVector<Test, 2>;

// More tests would cost a short nest more than it could gain.
constexpr unsigned MaxTests = 64;
// How many iterations apart two accesses of one loop are looked for.
constexpr int MaxDistance = 3;
// A constant stride up to this many bytes steps between elements, and any other between rows.
constexpr int64_t MaxElement = 64;

struct Range {
  const SCEV *Start, *End;
};

std::optional<int64_t> constant(const SCEV *S) {
  auto *Number = dyn_cast<SCEVConstant>(S);
  return Number && Number->getAPInt().isSignedIntN(48) ? std::optional(Number->getAPInt().getSExtValue())
                                                       : std::nullopt;
}

class Prover {
public:
  Prover(Nest &N, ScalarEvolution &SE, AAResults &Aliases) : N(N), SE(SE), Aliases(Aliases) {}

  bool prove() {
    for (auto [Index, A] : enumerate(N.Accesses))
      for (const Access &B : drop_begin(N.Accesses, Index))
        if ((A.writes() || B.writes()) && mayAlias(A, B) && !keepsOrder(A, B))
          return false;
    for (auto &[Bases, Ranges] : Overlaps)
      for (Range One : Ranges.first)
        for (Range Other : Ranges.second)
          if (!require(apart(at(Bases.first, One), at(Bases.second, Other))))
            return false;
    return all_of(Assumed, [&](auto Pair) { return require({{{Pair.first, Pair.second}}}); }) && Count <= MaxTests;
  }

private:
  /// It asks about whole objects, since an answer about two addresses would hold only within one iteration.
  bool mayAlias(const Access &A, const Access &B) {
    auto Whole = [](const Access &Of) { return MemoryLocation::getBeforeOrAfter(Of.Base, Of.I->getAAMetadata()); };
    return A.Base == B.Base || !Aliases.isNoAlias(Whole(A), Whole(B));
  }

  /// `A` does not come after `B` in the body.
  bool keepsOrder(const Access &A, const Access &B) {
    if (A.Base == B.Base && A.Piece == B.Piece && !N.Pieces[A.Piece].Inner)
      return true;
    if (!A.Offset || !B.Offset)
      return false;
    assumeNoOverflow(A);
    assumeNoOverflow(B);
    if (A.Base != B.Base) {
      bool IsSwapped = Overlaps.count({B.Base, A.Base});
      const Access &First = IsSwapped ? B : A, &Second = IsSwapped ? A : B;
      auto &Ranges = Overlaps[{First.Base, Second.Base}];
      include(Ranges.first, whole(First));
      include(Ranges.second, whole(Second));
      return true;
    }
    size_t Before = N.Conditions.size();
    bool IsPossible = require(withinArray(A, B));
    N.OwnConditions += N.Conditions.size() - Before;
    return IsPossible;
  }

  Condition withinArray(const Access &A, const Access &B) {
    bool MoveAlike = A.Across == B.Across, InOneLoop = A.Piece == B.Piece;
    if (MoveAlike && InOneLoop && A.Along == B.Along)
      if (std::optional<Condition> Found = atFixedDistance(A, B))
        return *Found;
    // Between two pieces, only the later lanes of the first and the earlier lanes of the second change places.
    const SCEV *Lanes = InOneLoop ? N.Repeats : SE.getMinusSCEV(N.Repeats, number(1));
    const SCEV *StartOfA = InOneLoop ? A.Offset : SE.getAddExpr(A.Offset, A.Across);
    Condition Ways = apart(span(A, StartOfA, Lanes), span(B, B.Offset, Lanes));
    if (MoveAlike && constant(SE.getMinusSCEV(A.Offset, B.Offset)))
      erase_if(Ways, [&](const Tests &Way) { return !isKnown(Way.front()).value_or(false); });
    if (MoveAlike && !A.Across->isZero())
      Ways.push_back(inOwnRows(A, B));
    const SCEV *Row = nullptr;
    for (const SCEV *Stride : {A.Along, B.Along, A.Across, B.Across})
      Row = Row || isElement(Stride) ? Row : size(Stride);
    if (!Row)
      return Ways;
    if (MoveAlike && isElement(A.Across) && isOnlyStep(A.Along, Row) && isOnlyStep(B.Along, Row)) {
      // The rows are then shorter than what a lane touches.
      if (!A.Across->isZero())
        Ways.pop_back();
      Ways.push_back(inOwnColumns(A, B, Row));
    }
    if (!MoveAlike || !constant(SE.getMinusSCEV(A.Offset, B.Offset)))
      Ways.push_back(inOtherColumns(span(A, StartOfA, Lanes, Row), span(B, B.Offset, Lanes, Row), Row));
    return Ways;
  }

  /// For two accesses that move alike through one loop. Nothing if they do not meet within a few iterations.
  std::optional<Condition> atFixedDistance(const Access &A, const Access &B) {
    std::optional<std::tuple<int64_t, int, int, int>> Best;
    const SCEV *Gap = SE.getMinusSCEV(A.Offset, B.Offset);
    for (int Lanes = -MaxDistance; Lanes <= MaxDistance; ++Lanes)
      for (int Steps = -MaxDistance; Steps <= MaxDistance; ++Steps) {
        const SCEV *Moved = SE.getAddExpr(times(A.Across, number(Lanes)), times(A.Along, number(Steps)));
        if (std::optional<int64_t> Rest = constant(SE.getMinusSCEV(Gap, Moved))) {
          std::tuple Found(std::abs(*Rest), std::abs(Lanes) + std::abs(Steps), Lanes, Steps);
          Best = Best ? std::min(*Best, Found) : Found;
        }
      }
    if (!Best || std::get<0>(*Best) >= MaxElement)
      return std::nullopt;
    auto [Rest, Distance, Lanes, Steps] = *Best;
    if (Lanes * Steps < 0 || (A.Across->isZero() && Steps) || (A.Along->isZero() && Lanes))
      return Condition();
    // Fields of one element count as the same place. They must meet at this distance and at no other.
    const SCEV *Width = number(Rest + std::max(A.Size, B.Size)), *Across = size(A.Across), *Along = size(A.Along);
    if (A.Across->isZero() || A.Along->isZero())
      return Condition{{{Width, SE.getAddExpr(Across, Along)}}};
    auto Separates = [&](const SCEV *Row, const SCEV *Element, const SCEV *Repeats, int More) {
      const SCEV *Length = times(Element, SE.getAddExpr(Repeats, number(std::abs(More))));
      return Tests{{Width, Element}, {SE.getAddExpr(Length, Width), Row}};
    };
    Condition Ways;
    if (!isElement(Across) || isElement(Along))
      Ways.push_back(Separates(Across, Along, N.Pieces[A.Piece].Repeats, Steps));
    if (!isElement(Along) || isElement(Across))
      Ways.push_back(Separates(Along, Across, N.Repeats, Lanes));
    return Ways;
  }

  /// All that one lane touches lies within the distance to the next lane.
  Tests inOwnRows(const Access &A, const Access &B) {
    Range One = span(A, A.Offset, number(0)), Other = span(B, B.Offset, number(0));
    return {{SE.getMinusSCEV(One.End, Other.Start), size(A.Across)},
            {SE.getMinusSCEV(Other.End, One.Start), size(A.Across)}};
  }

  /// A lane stays in one column of rows of this length, and no two lanes have the same column.
  Tests inOwnColumns(const Access &A, const Access &B, const SCEV *Row) {
    const SCEV *Width = number(std::max(A.Size, B.Size));
    return {{Width, size(A.Across)},
            {SE.getAddExpr(times(size(A.Across), N.Repeats), Width), Row},
            {number(0), number(0), SE.getMinusSCEV(A.Offset, B.Offset), Row}};
  }

  /// Each range repeats in every row, and the second lies between two repetitions of the first.
  Tests inOtherColumns(Range One, Range Other, const SCEV *Row) {
    return {{SE.getMinusSCEV(One.End, One.Start), SE.getMinusSCEV(Row, SE.getMinusSCEV(Other.End, Other.Start)),
             SE.getMinusSCEV(Other.Start, One.Start), Row}};
  }

  static Condition apart(Range One, Range Other) { return {{{One.End, Other.Start}}, {{Other.End, One.Start}}}; }

  /// The bytes that it touches in `Repeats` + 1 lanes, leaving out its steps by whole rows.
  Range span(const Access &A, const SCEV *Start, const SCEV *Repeats, const SCEV *Row = nullptr) {
    Range Found{Start, SE.getAddExpr(Start, number(A.Size))};
    for (auto [Stride, Steps] : {std::pair(A.Across, Repeats), std::pair(A.Along, N.Pieces[A.Piece].Repeats)})
      if (!Stride->isZero() && size(Stride) != Row) {
        const SCEV *&Edge = size(Stride) == Stride ? Found.End : Found.Start;
        Edge = SE.getAddExpr(Edge, times(Stride, Steps));
      }
    return Found;
  }

  Range whole(const Access &A) { return span(A, A.Offset, N.Repeats); }

  Range at(Value *Base, Range Offsets) {
    const SCEV *Address = SE.getPtrToIntExpr(SE.getUnknown(Base), Offsets.Start->getType());
    return {SE.getAddExpr(Address, Offsets.Start), SE.getAddExpr(Address, Offsets.End)};
  }

  /// Only ranges at a known distance are joined, because the range of a loop that does not run may be anything.
  void include(SmallVectorImpl<Range> &Ranges, Range New) {
    for (Range &Old : Ranges) {
      std::optional<int64_t> Earlier = constant(SE.getMinusSCEV(Old.Start, New.Start));
      std::optional<int64_t> Later = constant(SE.getMinusSCEV(New.End, Old.End));
      if (Earlier && Later) {
        Old = {*Earlier > 0 ? New.Start : Old.Start, *Later > 0 ? New.End : Old.End};
        return;
      }
    }
    Ranges.push_back(New);
  }

  /// The stride without its sign. The sign of a variable one is guessed, and the guess becomes a condition.
  const SCEV *size(const SCEV *Stride) {
    auto *Product = dyn_cast<SCEVMulExpr>(Stride);
    if (constant(Product ? Product->getOperand(0) : Stride).value_or(0) < 0)
      Stride = SE.getNegativeSCEV(Stride);
    Assumed.insert({number(0), Stride});
    return Stride;
  }

  /// An access that every iteration makes has valid addresses throughout, so its range cannot wrap around.
  void assumeNoOverflow(const Access &A) {
    if (!A.IsConditional)
      return;
    for (auto [Stride, Steps] : {std::pair(A.Across, N.Repeats), std::pair(A.Along, N.Pieces[A.Piece].Repeats)})
      if (!Stride->isZero())
        for (const SCEV *Factor : {size(Stride), Steps}) {
          Assumed.insert({number(0), Factor});
          Assumed.insert({Factor, number(1 << 30)});
        }
  }

  std::optional<bool> isKnown(const Test &T) {
    if (!T.Modulus) {
      if (std::optional<int64_t> Room = constant(SE.getMinusSCEV(T.Most, T.Least)))
        return *Room >= 0;
      // An expression's range holds wherever it is computed.
      if (SE.getSignedRangeMax(T.Least).sle(SE.getSignedRangeMin(T.Most)))
        return true;
      if (SE.getSignedRangeMin(T.Least).sgt(SE.getSignedRangeMax(T.Most)))
        return false;
      return std::nullopt;
    }
    std::optional<int64_t> Value = constant(T.Value), Modulus = constant(T.Modulus);
    if (!Value || !(Modulus.value_or(0) > 0 || !*Value))
      return std::nullopt;
    const SCEV *Rest = number(*Value ? (*Value % *Modulus + *Modulus) % *Modulus : 0);
    std::optional<bool> Above = isKnown({T.Least, Rest}), Below = isKnown({Rest, T.Most});
    return Above == false || Below == false ? false : Above && Below ? std::optional(true) : std::nullopt;
  }

  /// False if the condition can never hold.
  bool require(Condition Ways) {
    erase_if(Ways, [&](const Tests &Way) { return any_of(Way, [&](const Test &T) { return isKnown(T) == false; }); });
    std::vector<const SCEV *> Key;
    for (Tests &Way : Ways) {
      erase_if(Way, [&](const Test &T) { return isKnown(T).has_value(); });
      if (Way.empty())
        return true;
      for (const Test &T : Way)
        Key.insert(Key.end(), {T.Least, T.Most, T.Value, T.Modulus});
      Key.push_back(nullptr);
    }
    if (Ways.empty() || !all_of(Key, [&](const SCEV *S) { return !S || canComputeBefore(S, *N.Outer, SE); }))
      return false;
    if (Seen.insert(Key).second) {
      for (const Tests &Way : Ways)
        Count += Way.size();
      N.Conditions.push_back(std::move(Ways));
    }
    return Count <= MaxTests;
  }

  static bool isElement(const SCEV *Stride) { return std::abs(constant(Stride).value_or(INT32_MAX)) <= MaxElement; }
  bool isOnlyStep(const SCEV *Stride, const SCEV *Row) { return Stride->isZero() || size(Stride) == Row; }
  const SCEV *number(int64_t Value) { return SE.getConstant(N.Repeats->getType(), Value, /*isSigned=*/true); }
  const SCEV *times(const SCEV *One, const SCEV *Other) { return SE.getMulExpr(One, Other); }

  Nest &N;
  ScalarEvolution &SE;
  AAResults &Aliases;
  /// For two pointers that may point into one object, the offsets from each that must not meet.
  MapVector<std::pair<Value *, Value *>, std::pair<SmallVector<Range, 2>, SmallVector<Range, 2>>> Overlaps;
  /// Pairs of which the first must be at most the second.
  SetVector<std::pair<const SCEV *, const SCEV *>> Assumed;
  std::set<std::vector<const SCEV *>> Seen;
  unsigned Count = 0;
};

} // namespace

bool proveOrder(Nest &N, FunctionAnalysisManager &FAM) {
  Function &F = *N.Outer->getHeader()->getParent();
  return Prover(N, FAM.getResult<ScalarEvolutionAnalysis>(F), FAM.getResult<AAManager>(F)).prove();
}

} // namespace forkwise
