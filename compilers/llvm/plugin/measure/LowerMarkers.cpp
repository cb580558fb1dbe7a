#include "Passes.h"

#include "common/Copies.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace forkwise {

static CallInst *asMarker(Instruction &I, StringRef Name) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledOperand()->getName() == Name ? Call : nullptr;
}

static SmallVector<CallInst *> markersIn(Function &F, StringRef Name) {
  SmallVector<CallInst *> Markers;
  for (Instruction &I : instructions(F))
    if (CallInst *Marker = asMarker(I, Name))
      Markers.push_back(Marker);
  return Markers;
}

static unsigned tagOf(const CallInst &Marker) { return cast<ConstantInt>(Marker.getArgOperand(0))->getZExtValue(); }

/// The blocks from a begin marker up to its end markers.
static SmallSetVector<BasicBlock *, 16> regionOf(CallInst &Begin, const DominatorTree &DT) {
  SmallSetVector<BasicBlock *, 16> Region;
  Region.insert(Begin.getParent());
  for (size_t Next = 0; Next < Region.size(); ++Next) {
    BasicBlock *BB = Region[Next];
    if (any_of(*BB, [](Instruction &I) { return asMarker(I, EndMarker); }))
      continue;
    for (BasicBlock *Successor : successors(BB))
      if (DT.dominates(Begin.getParent(), Successor))
        Region.insert(Successor);
  }
  return Region;
}

/// Forks that share a function also share its registers, and identical ones then get different code.
static void outlineLoopForks(Function &F) {
  SmallVector<CallInst *> Begins = markersIn(F, BeginMarker);
  for (CallInst *Begin : Begins)
    SplitBlock(Begin->getParent(), Begin);
  for (CallInst *End : markersIn(F, EndMarker))
    SplitBlock(End->getParent(), End->getNextNode());
  DominatorTree DT(F);
  // A result is stored where it is defined. LCSSA moves that out of the loop.
  LoopInfo LI(DT);
  for (Loop *L : LI)
    formLCSSARecursively(*L, DT, &LI, nullptr);
  SmallVector<SmallSetVector<BasicBlock *, 16>, 0> Regions;
  for (CallInst *Begin : Begins)
    Regions.push_back(regionOf(*Begin, DT));
  CodeExtractorAnalysisCache Cache(F);
  // A fork that may unwind into the function's handlers cannot be moved, and is timed where it is.
  for (const auto &Region : Regions)
    outline(Region.getArrayRef(), Cache);
}

static void placeFork(CallInst &Begin, unsigned Shift) {
  Triple Target(Begin.getModule()->getTargetTriple());
  std::string Padding = Target.isX86() ? ".nops " + utostr(Shift) : ".rept " + utostr(Shift / 4) + "\nnop\n.endr";
  auto *Signature = FunctionType::get(Type::getVoidTy(Begin.getContext()), false);
  IRBuilder<>(&Begin).CreateCall(
      InlineAsm::get(Signature, ".p2align 6\n" + (Shift ? Padding : ""), "", /*hasSideEffects=*/true));
}

static bool leavesFork(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm() &&
         !Call->getCalledOperand()->getName().starts_with("forkwise_");
}

/// Sums the self time in the fork's own frame, which is what makes recursion, threads and longjmp harmless.
/// Forks that differ in what they inline are timed `WithCallees`.
static void timeFork(CallInst &Begin, ArrayRef<BasicBlock *> Region, unsigned Fork, bool WithCallees,
                     SmallVectorImpl<AllocaInst *> &Slots) {
  IRBuilder<> Build(&*Begin.getFunction()->getEntryBlock().begin());
  Type *Int = Build.getInt64Ty();
  AllocaInst *Ticks = Slots.emplace_back(Build.CreateAlloca(Int));
  AllocaInst *Segments = Slots.emplace_back(Build.CreateAlloca(Int));
  auto Resume = [&](Instruction *Before) {
    Value *Now = callRuntime(Before, "forkwise_now", Int, {});
    Build.SetInsertPoint(Before);
    Build.CreateStore(Build.CreateSub(Build.CreateLoad(Int, Ticks), Now), Ticks);
  };
  auto Pause = [&](Instruction *Before) {
    Value *Now = callRuntime(Before, "forkwise_now", Int, {});
    Build.SetInsertPoint(Before);
    Build.CreateStore(Build.CreateAdd(Build.CreateLoad(Int, Ticks), Now), Ticks);
    Build.CreateStore(Build.CreateAdd(Build.CreateLoad(Int, Segments), Build.getInt64(1)), Segments);
  };

  SmallVector<Instruction *> Original;
  for (BasicBlock *BB : Region)
    for (Instruction &I : *BB)
      if (BB != Begin.getParent() || Begin.comesBefore(&I))
        Original.push_back(&I);
  Build.SetInsertPoint(&Begin);
  Build.CreateStore(Build.getInt64(0), Ticks);
  Build.CreateStore(Build.getInt64(0), Segments);
  Resume(&Begin);
  for (Instruction *I : Original) {
    if (CallInst *End = asMarker(*I, EndMarker)) {
      Pause(End);
      callRuntime(End, "forkwise_record", Build.getVoidTy(),
                  {End->getArgOperand(1), Build.getInt32(Fork), Build.CreateLoad(Int, Ticks), End->getArgOperand(2),
                   Build.CreateLoad(Int, Segments)});
    } else if (WithCallees) {
      continue;
    } else if (isa<LandingPadInst>(I)) {
      Resume(I->getNextNode());
    } else if (leavesFork(*I)) {
      Pause(I);
      auto *Invoke = dyn_cast<InvokeInst>(I);
      Resume(Invoke ? SplitBlockPredecessors(Invoke->getNormalDest(), I->getParent(), ".resume")->getTerminator()
                    : I->getNextNode());
    }
  }
}

static void lowerMarkersIn(Function &F, const Plan &P, const Ledger &Forks) {
  SmallVector<CallInst *> Begins = markersIn(F, BeginMarker);
  if (Begins.empty())
    return;
  DominatorTree DT(F);
  SmallVector<SmallSetVector<BasicBlock *, 16>, 0> Regions;
  for (CallInst *Begin : Begins)
    Regions.push_back(regionOf(*Begin, DT));
  SmallVector<AllocaInst *> Slots;
  for (auto [Begin, Region] : zip(Begins, Regions)) {
    const ForkRecord &Record = Forks.at(tagOf(*Begin));
    // The symbol's name lets Python read the size of the fork's machine code.
    if (Begins.size() == 1 && F.hasLocalLinkage()) {
      F.setName("forkwise." + hexId(Record.Site) + "." + Twine(Record.Fork));
      F.setAlignment(Align(64));
    }
    placeFork(*Begin, P.Sites.at(Record.Site)[Record.Fork].Action.Shift.value_or(0));
    timeFork(*Begin, Region.getArrayRef(), Record.Fork, P.Mode == Plan::ForkCalls, Slots);
    Begin->eraseFromParent();
  }
  for (CallInst *End : markersIn(F, EndMarker))
    End->eraseFromParent();
  DT.recalculate(F);
  PromoteMemToReg(Slots, DT);
}

void lowerMarkers(Module &M, const Plan &P, const Ledger &Forks) {
  if (P.Mode == Plan::ForkLoops || P.Mode == Plan::ForkNests)
    for (Function *F : SmallVector<Function *>(make_pointer_range(M)))
      if (!markersIn(*F, BeginMarker).empty())
        outlineLoopForks(*F);
  for (Function &F : M)
    lowerMarkersIn(F, P, Forks);
}

} // namespace forkwise
