#include "CallFeatures.h"

#include "common/Compat.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

#include <cmath>

using namespace llvm;

namespace forkwise {
using namespace call;

// The inlining thesis's limit on a graph's nodes.
constexpr unsigned MaxSize = 4500;
// A large frame could overflow the stack of a recursive caller.
constexpr uint64_t MaxStackBytes = 1024;
// Inlining the last call of a C++ inline function saves nothing if another file keeps it, so we risk only small ones.
constexpr unsigned MaxSharedBytes = 128;
// LLVM stops counting at its threshold. Going on through a larger callee would cost quadratic time.
constexpr unsigned MaxCountedSize = 600;
// Counting further at each call would cost quadratic time too.
constexpr unsigned ManyUses = 64;
// Keeps the logarithms of small and negative costs finite.
constexpr float CostOffset = 64, LeastCost = -60;

/// Roughly, on x86-64. LLVM's cost counts instructions, and so takes a wide constant to be free.
static unsigned bytesOf(const Instruction &I) {
  if (I.isDebugOrPseudoInst() || I.isLifetimeStartOrEnd() || isa<AssumeInst, ReturnInst, AllocaInst, TruncInst>(I))
    return 0;
  if (auto *Address = dyn_cast<GetElementPtrInst>(&I))
    return Address->hasAllConstantIndices() ? 1 : 3;
  if (auto *Call = dyn_cast<CallBase>(&I))
    return 5 + 3 * Call->arg_size() + 2 * !Call->use_empty();
  unsigned Bytes = isa<BranchInst, PHINode>(I) ? 2 : I.isIntDivRem() ? 7 : I.getType()->isFPOrFPVectorTy() ? 4 : 3;
  for (const Value *Operand : I.operands())
    if (auto *Number = dyn_cast<ConstantInt>(Operand))
      Bytes += Number->getValue().isSignedIntN(8) ? 1 : Number->getValue().isSignedIntN(32) ? 4 : 10;
    else
      Bytes += 4 * isa<GlobalValue, ConstantExpr, ConstantFP>(Operand);
  return Bytes;
}

CallSurvey::Body &CallSurvey::bodyOf(Function &F) {
  auto [Entry, IsNew] = Bodies.try_emplace(&F);
  Body &Found = Entry->second;
  if (!IsNew)
    return Found;
  SmallPtrSet<const BasicBlock *, 32> Earlier;
  for (const BasicBlock &BB : F) {
    Earlier.insert(&BB);
    Found.Loops += any_of(successors(&BB), [&](const BasicBlock *Next) { return Earlier.contains(Next); });
    for (const Instruction &I : BB) {
      Found.Size += !I.isDebugOrPseudoInst();
      Found.Bytes += bytesOf(I);
      Found.Accesses += isa<LoadInst, StoreInst>(I);
      if (auto *Call = dyn_cast<CallBase>(&I)) {
        Found.Calls += !isa<IntrinsicInst>(Call);
        Found.CanBeCopied &= !Call->cannotDuplicate();
      } else if (auto *Slot = dyn_cast<AllocaInst>(&I)) {
        std::optional<TypeSize> Bytes = Slot->getAllocationSize(F.getParent()->getDataLayout());
        Found.StackBytes += Bytes ? Bytes->getKnownMinValue() : 0;
        Found.CanBeCopied &= Slot->isStaticAlloca();
      }
    }
  }
  Found.CanBeCopied &= isInlineViable(F).isSuccess();
  return Found;
}

void CallSurvey::noteInlining(CallBase &Call) {
  Body Added = bodyOf(*Call.getCalledFunction());
  Body &Caller = bodyOf(*Call.getCaller());
  Caller.Size += Added.Size;
  Caller.StackBytes += Added.StackBytes;
  // It may have become recursive, which only a new look would show.
  Caller.CanBeCopied = false;
}

static unsigned usesOf(const Function &F) { return F.hasNUsesOrMore(ManyUses) ? ManyUses : F.getNumUses(); }

static void describePlace(const CallBase &Call, CallSite &Site, const BlockFrequencyInfo &Frequencies) {
  auto &X = Site.Features;
  const BasicBlock *BB = Call.getParent();
  X[arguments] = Call.arg_size();
  for (const Value *Argument : Call.args()) {
    X[constant_arguments] += isa<Constant>(Argument);
    X[stack_arguments] += Argument->getType()->isPointerTy() && isa<AllocaInst>(getUnderlyingObject(Argument));
  }
  X[result_is_tested] = any_of(Call.users(), [](const User *U) { return isa<CmpInst, BranchInst, SwitchInst>(U); });
  X[is_in_tail_position] = isa_and_nonnull<ReturnInst>(Call.getNextNode());
  X[can_throw_here] = isa<InvokeInst>(Call);
  X[is_cold] = Call.hasFnAttr(Attribute::Cold) || isa<UnreachableInst>(BB->getTerminator());
  double Entry = Frequencies.getBlockFreq(&BB->getParent()->getEntryBlock()).getFrequency();
  X[frequency] = 8 * (Frequencies.getBlockFreq(BB).getFrequency() / std::max(1.0, Entry));
}

std::optional<CallSite> CallSurvey::describe(CallBase &Call) {
  Function *Callee = Call.getCalledFunction(), *Caller = Call.getCaller();
  if (!Callee || Callee->isDeclaration() || Callee == Caller)
    return std::nullopt;
  auto Assumptions = [&](Function &F) -> AssumptionCache & { return FAM.getResult<AssumptionAnalysis>(F); };
  auto Library = [&](Function &F) -> const TargetLibraryInfo & { return FAM.getResult<TargetLibraryAnalysis>(F); };
  auto Frequencies = [&](Function &F) -> BlockFrequencyInfo & { return FAM.getResult<BlockFrequencyAnalysis>(F); };
  TargetTransformInfo &Target = FAM.getResult<TargetIRAnalysis>(*Callee);
  const Body Inner = bodyOf(*Callee);
  InlineParams Counting = Params;
  Counting.ComputeFullInlineCost = Inner.Size <= MaxCountedSize;
  // Without the summary, even an empty one, LLVM would not treat cold callees as it usually does.
  auto *Summary = FAM.getResult<ModuleAnalysisManagerFunctionProxy>(*Caller).getCachedResult<ProfileSummaryAnalysis>(
      *Caller->getParent());
  InlineCost Own = getInlineCost(Call, Counting, Target, Assumptions, Library, Frequencies, Summary);
  if (!Own.isVariable())
    return std::nullopt;

  CallSite Site;
  auto &X = Site.Features;
  const unsigned CallerSize = bodyOf(*Caller).Size, Uses = usesOf(*Callee);
  const bool CanGo = Callee->isDiscardableIfUnused() && Uses < ManyUses && !Callee->hasAddressTaken();
  Site.LLVMInlines = bool(Own);
  Site.IsGuarded = CallerSize + Inner.Size >= MaxSize || Inner.StackBytes > MaxStackBytes || !Inner.CanBeCopied;
  Site.RisksSize = Caller->hasOptSize() && (Callee->hasAvailableExternallyLinkage() ||
                                            (Callee->hasLinkOnceLinkage() && Inner.Bytes > MaxSharedBytes));
  const float Whole = InlineConstants::getInstrCost() * Inner.Size;
  const float Cost = Own || Inner.Size <= MaxCountedSize ? Own.getCost() : std::max<float>(Own.getCost(), Whole);
  const float Lead = std::log(std::max<float>(Own.getThreshold(), LeastCost) + CostOffset) -
                     std::log(std::max(Cost, LeastCost) + CostOffset);
  X[advice] = (Own ? 1 : -1) * (std::abs(Lead) + 0.005f);
  X[cost] = Cost + Own.getStaticBonusApplied();
  X[threshold] = Own.getThreshold();
  X[growth_of_all_calls] = Uses * X[cost] - (CanGo ? Whole : 0);
  X[callee_bytes] = Inner.Bytes;
  X[bytes_of_one_call] = X[callee_bytes] - bytesOf(Call);
  X[bytes_of_all_calls] = Uses * X[bytes_of_one_call] - (CanGo ? Inner.Bytes + 1 : 0);
  X[estNodeSize] = costValue(Target.getInstructionCost(&Call, TargetTransformInfo::TCK_CodeSize));
  X[estNodeCycles] = getCallsiteCost(Target, Call, Caller->getParent()->getDataLayout());
  X[codeSize] = Inner.Size;
  X[maxStackSize] = Callee->arg_size() + Inner.StackBytes / 8;
  X[callee_blocks] = Callee->size();
  X[callee_calls] = Inner.Calls;
  X[callee_loops] = Inner.Loops;
  X[callee_uses] = Uses;
  X[callee_is_local] = Callee->hasLocalLinkage();
  X[callee_is_shared] = Callee->hasLinkOnceLinkage() || Callee->hasAvailableExternallyLinkage();
  X[callee_is_hinted] = Callee->hasFnAttribute(Attribute::InlineHint);
  X[callee_can_go] = CanGo;
  X[callee_accesses] = Inner.Accesses;
  X[is_last_call] = Uses == 1 && CanGo;
  X[caller_size] = CallerSize;
  X[caller_stack] = bodyOf(*Caller).StackBytes;
  X[caller_uses] = usesOf(*Caller);
  X[caller_is_local] = Caller->hasLocalLinkage();
  describePlace(Call, Site, Frequencies(*Caller));
  return Site;
}

} // namespace forkwise
