#include "CallSites.h"

#include "common/Log.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace forkwise {

SmallVector<CallBase *> definedCalls(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
      if (!Call->getCalledFunction()->isDeclaration())
        Calls.push_back(Call);
  return Calls;
}

SmallVector<std::string> shapesOf(ArrayRef<CallBase *> Calls) {
  SmallVector<std::string> Shapes;
  DenseMap<const Function *, unsigned> Seen;
  for (const CallBase *Call : Calls) {
    const Function *Callee = Call->getCalledFunction();
    Shapes.push_back((CallShapeStart + Twine(++Seen[Callee]) + " of " + asText(Callee->getName())).str());
  }
  return Shapes;
}

} // namespace forkwise
