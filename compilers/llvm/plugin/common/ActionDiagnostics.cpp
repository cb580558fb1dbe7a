#include "ActionDiagnostics.h"

#include "LoopAction.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace forkwise {
namespace {

std::optional<unsigned> tagOfHeader(const BasicBlock &Header) {
  for (const BasicBlock *Latch : predecessors(&Header)) {
    MDNode *ID = Latch->getTerminator()->getMetadata(LLVMContext::MD_loop);
    if (MDNode *Option = ID ? findOptionMDForLoopID(ID, ActionTag) : nullptr)
      return mdconst::extract<ConstantInt>(Option->getOperand(1))->getZExtValue();
  }
  return std::nullopt;
}

bool isInTaggedLoop(const BasicBlock &BB) {
  DominatorTree DT(const_cast<Function &>(*BB.getParent()));
  LoopInfo LI(DT);
  const Loop *L = LI.getLoopFor(&BB);
  return L && findOptionMDForLoop(L, ActionTag);
}

class Filter : public DiagnosticHandler {
public:
  Filter(std::unique_ptr<DiagnosticHandler> Next, RemarkListener Listener)
      : Next(std::move(Next)), Listener(std::move(Listener)) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    auto *Remark = dyn_cast<DiagnosticInfoIROptimization>(&Info);
    if (!Remark)
      return Next->handleDiagnostics(Info);
    auto *Region = dyn_cast_or_null<BasicBlock>(Remark->getCodeRegion());
    if (Listener && Region && Remark->isPassed())
      if (std::optional<unsigned> Tag = tagOfHeader(*Region))
        Listener(*Tag, *Remark);
    // An empty pass name marks the explanations that are printed without any -Rpass flag.
    if (Info.getKind() == DK_OptimizationFailure || Remark->getPassName().empty()) {
      // Loop distribution's warning names no loop, but follows an explanation that does.
      if (Region)
        LastWasOurs = isInTaggedLoop(*Region);
      if (LastWasOurs)
        return true;
    }
    return Next->handleDiagnostics(Info);
  }

  bool isAnalysisRemarkEnabled(StringRef Pass) const override { return Next->isAnalysisRemarkEnabled(Pass); }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override { return Next->isMissedOptRemarkEnabled(Pass); }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override { return Next->isPassedOptRemarkEnabled(Pass); }
  bool isAnyRemarkEnabled() const override { return Listener || Next->isAnyRemarkEnabled(); }

private:
  std::unique_ptr<DiagnosticHandler> Next;
  RemarkListener Listener;
  bool LastWasOurs = false;
};

} // namespace

void filterActionDiagnostics(LLVMContext &Context, RemarkListener Listener) {
  Context.setDiagnosticHandler(std::make_unique<Filter>(Context.getDiagnosticHandler(), std::move(Listener)));
}

} // namespace forkwise
