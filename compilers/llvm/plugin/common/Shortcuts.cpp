#include "Shortcuts.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace forkwise {
namespace {

enum class Kind { None, Compare, Get, Put };

// The places of these pointers in glibc's FILE are part of its ABI, since getc_unlocked and putc_unlocked are inline.
// The end of the buffer follows each.
constexpr unsigned ReadPointer = 1, WritePointer = 5;
constexpr char ShortenedMark[] = "forkwise-shortened";

Kind kindOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || !Callee->isDeclaration() || Call->isNoBuiltin() || Call->isMustTailCall() ||
      Call->hasFnAttr(ShortenedMark))
    return Kind::None;
  const Module &M = *I.getModule();
  if (I.getFunction()->hasFnAttribute("no-builtins") ||
      I.getFunction()->hasFnAttribute(("no-builtin-" + Callee->getName()).str()))
    return Kind::None;
  LLVMContext &Context = I.getContext();
  Type *Int = Type::getInt32Ty(Context), *Pointer = PointerType::getUnqual(Context);
  auto Takes = [&](ArrayRef<Type *> Types) { return Call->getFunctionType() == FunctionType::get(Int, Types, false); };
  auto If = [](bool Holds, Kind Found) { return Holds ? Found : Kind::None; };
  bool HasLength = Takes({Pointer, Pointer, M.getDataLayout().getIntPtrType(Context)});
  bool HasGlibc = Triple(M.getTargetTriple()).isOSGlibc();
  return StringSwitch<Kind>(Callee->getName())
      .Case("strcmp", If(Takes({Pointer, Pointer}), Kind::Compare))
      .Case("strncmp", If(HasLength, Kind::Compare))
      // The code generator has better code for a known length.
      .Case("memcmp", If(HasLength && !isa<Constant>(Call->getArgOperand(2)), Kind::Compare))
      .Case("bcmp", If(HasLength && !isa<Constant>(Call->getArgOperand(2)), Kind::Compare))
      .Case("getc", If(HasGlibc && Takes({Pointer}), Kind::Get))
      .Case("fgetc", If(HasGlibc && Takes({Pointer}), Kind::Get))
      .Case("putc", If(HasGlibc && Takes({Int, Pointer}), Kind::Put))
      .Case("fputc", If(HasGlibc && Takes({Int, Pointer}), Kind::Put))
      .Default(Kind::None);
}

/// Builds the code before a call, which is made only if one of the conditions fails.
class Shortcut : public IRBuilder<> {
  CallInst &Call;
  BasicBlock *Slow, *After;

public:
  explicit Shortcut(CallInst &Call) : IRBuilder<>(&Call), Call(Call) {
    BasicBlock *Before = Call.getParent();
    Slow = Before->splitBasicBlock(&Call);
    After = Slow->splitBasicBlock(Call.getNextNode());
    Before->getTerminator()->eraseFromParent();
    SetInsertPoint(Before);
  }

  void require(Value *Condition, bool IsLikely = true) {
    BasicBlock *Next = BasicBlock::Create(Context, "", Slow->getParent(), Slow);
    CreateCondBr(Condition, Next, Slow, IsLikely ? MDBuilder(Context).createBranchWeights(99, 1) : nullptr);
    SetInsertPoint(Next);
  }

  void give(Value *Result) {
    CreateBr(After);
    BasicBlock *Fast = GetInsertBlock();
    SetInsertPoint(After, After->begin());
    PHINode *Either = CreatePHI(Call.getType(), 2);
    Call.replaceAllUsesWith(Either);
    Either->addIncoming(&Call, Slow);
    Either->addIncoming(Result, Fast);
  }

  Value *byteAt(Value *Address) { return CreateZExt(CreateFreeze(CreateLoad(getInt8Ty(), Address)), getInt32Ty()); }

  /// The place in the stream's buffer that this pointer names. The pointer moves on.
  Value *take(Value *Stream, unsigned Field) {
    // The reference is weak, since only glibc from 2.32 on has the variable.
    Module &M = *Call.getModule();
    constexpr StringLiteral Name = "__libc_single_threaded";
    GlobalVariable *Single = M.getNamedGlobal(Name);
    if (!Single)
      Single = new GlobalVariable(M, getInt8Ty(), false, GlobalValue::ExternalWeakLinkage, nullptr, Name);
    require(CreateIsNotNull(Single));
    require(CreateIsNotNull(CreateLoad(getInt8Ty(), Single)));
    // Volatile, since LLVM takes what fopen returns for private memory, though exit and fflush(NULL) reach it.
    Value *Place = CreateConstGEP1_32(getPtrTy(), Stream, Field), *Now = CreateLoad(getPtrTy(), Place, true);
    require(CreateICmpULT(Now, CreateLoad(getPtrTy(), CreateConstGEP1_32(getPtrTy(), Place, 1), true)));
    CreateStore(CreateConstGEP1_32(getInt8Ty(), Now, 1), Place, true);
    return Now;
  }
};

void shorten(CallInst &Call, Kind Found) {
  Call.addFnAttr(Attribute::get(Call.getContext(), ShortenedMark));
  Shortcut Build(Call);
  if (Found == Kind::Compare) {
    if (Call.arg_size() == 3)
      Build.require(Build.CreateIsNotNull(Call.getArgOperand(2)));
    Value *Left = Build.byteAt(Call.getArgOperand(0)), *Right = Build.byteAt(Call.getArgOperand(1));
    Build.require(Build.CreateICmpNE(Left, Right), false);
    Build.give(Build.CreateSub(Left, Right));
  } else if (Found == Kind::Get) {
    Build.give(Build.byteAt(Build.take(Call.getArgOperand(0), ReadPointer)));
  } else {
    Value *Byte = Build.CreateTrunc(Call.getArgOperand(0), Build.getInt8Ty());
    Build.CreateStore(Byte, Build.take(Call.getArgOperand(1), WritePointer));
    Build.give(Build.CreateZExt(Byte, Call.getType()));
  }
}

} // namespace

bool hasShortcuts(const Function &F) {
  auto Entries = F.getEntryCount();
  // A sanitizer checks the whole range in the library's function.
  auto Sanitizers = {Attribute::SanitizeAddress, Attribute::SanitizeHWAddress, Attribute::SanitizeMemory,
                     Attribute::SanitizeThread};
  return none_of(Sanitizers, [&](Attribute::AttrKind Kind) { return F.hasFnAttribute(Kind); }) && !F.hasOptSize() &&
         !(Entries && !Entries->getCount()) &&
         any_of(instructions(F), [](const Instruction &I) { return kindOf(I) != Kind::None; });
}

void addShortcuts(Function &F) {
  SmallVector<std::pair<CallInst *, Kind>> Calls;
  for (Instruction &I : instructions(F))
    if (Kind Found = kindOf(I); Found != Kind::None)
      Calls.emplace_back(cast<CallInst>(&I), Found);
  for (auto [Call, Found] : Calls)
    shorten(*Call, Found);
}

} // namespace forkwise
