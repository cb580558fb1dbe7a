#include "CallFeatures.h"

#include "export/forkwise_network.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace forkwise {

constexpr unsigned MaxNeighbours = 24;

static int typeNamed(StringRef Name) {
  static const StringMap<int> Types = [] {
    StringMap<int> Found;
#define NODE(Name) Found.try_emplace(Name, Found.size());
#include "CallFeatures.def"
    return Found;
  }();
  return Types.lookup(Name);
}

static int typeOf(const Value *V) {
  if (auto *I = dyn_cast<Instruction>(V))
    return typeNamed(I->getOpcodeName());
  return typeNamed(isa<GlobalValue>(V) ? "global" : isa<Constant>(V) ? "constant" : "argument");
}

std::vector<int> callGraph(const CallBase &Call) {
  std::vector<int> Types{typeNamed("site")}, Ends;
  DenseMap<const Value *, int> Nodes;
  // Two layers see only two edges far, so every node also has an edge to the call.
  auto add = [&](const Value *V, size_t Limit) {
    if (V && Types.size() < Limit && Nodes.try_emplace(V, Types.size()).second) {
      Ends.insert(Ends.end(), {static_cast<int>(Types.size()), 0});
      Types.push_back(typeOf(V));
    }
  };
  auto link = [&](const Value *From, const Value *To) {
    if (Nodes.count(From) && Nodes.count(To))
      Ends.insert(Ends.end(), {Nodes.lookup(From), Nodes.lookup(To)});
  };
  add(Call.getPrevNode(), MaxNeighbours);
  add(Call.getNextNode(), MaxNeighbours);
  for (const Value *Argument : Call.args())
    add(Argument, MaxNeighbours);
  for (const User *Result : Call.users())
    add(Result, MaxNeighbours);

  SmallVector<const Instruction *> Inner;
  for (const Instruction &I : instructions(*Call.getCalledFunction())) {
    if (Types.size() == FORKWISE_MAX_NODES)
      break;
    if (!I.isDebugOrPseudoInst())
      add(Inner.emplace_back(&I), FORKWISE_MAX_NODES);
  }
  // A parameter is the call's argument, and what is returned goes to the call's users.
  for (const Instruction *I : Inner) {
    for (const Value *Operand : I->operands())
      link(isa<Argument>(Operand) ? Call.getArgOperand(cast<Argument>(Operand)->getArgNo()) : Operand, I);
    if (isa<ReturnInst>(I))
      for (const User *Result : Call.users())
        link(I, Result);
  }
  std::vector<int> Graph{static_cast<int>(Types.size()), static_cast<int>(Ends.size() / 2)};
  append_range(Graph, Types);
  append_range(Graph, Ends);
  return Graph;
}

} // namespace forkwise
