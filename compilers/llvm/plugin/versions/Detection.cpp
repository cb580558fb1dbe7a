// A constructor asks the processor what it has. Every object brings its own, and the linker keeps one.
#include "Versions.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <array>

using namespace llvm;

namespace forkwise {

// Objects of different releases may meet in one link, so a change of meaning needs a new name.
constexpr char KindName[] = "forkwise.processor.1";
// The earliest that is not reserved.
constexpr int Priority = 101;

enum Register { A, B, C, D };

static std::array<Value *, 4> cpuid(IRBuilder<> &Build, uint32_t Leaf) {
  Type *Int = Build.getInt32Ty();
  auto *Signature = FunctionType::get(StructType::get(Int, Int, Int, Int), {Int, Int}, false);
  Value *Answer = Build.CreateCall(InlineAsm::get(Signature, "cpuid", "={ax},={bx},={cx},={dx},0,2", true),
                                   {Build.getInt32(Leaf), Build.getInt32(0)});
  std::array<Value *, 4> Registers;
  for (unsigned Index : {A, B, C, D})
    Registers[Index] = Build.CreateExtractValue(Answer, Index);
  return Registers;
}

static void writeDetection(Function &F, GlobalVariable &Kind) {
  auto Block = [&] { return BasicBlock::Create(F.getContext(), "", &F); };
  BasicBlock *Entry = Block(), *Ask = Block(), *Done = Block();
  IRBuilder<> Build(Entry);
  auto Has = [&](Value *Found, std::initializer_list<unsigned> Bits) {
    uint32_t Mask = 0;
    for (unsigned Bit : Bits)
      Mask |= 1u << Bit;
    return Build.CreateICmpEQ(Build.CreateAnd(Found, Mask), Build.getInt32(Mask));
  };
  enum { Sse3 = 0, Ssse3 = 9, Fma = 12, Sse41 = 19, Sse42 = 20, Movbe = 22, Popcnt = 23, Saves = 27, Avx = 28, F16c };
  enum { Bmi = 3, Avx2 = 5, Bmi2 = 8, Avx512F = 16, Avx512Dq, Avx512Cd = 28, Avx512Bw = 30, Avx512Vl };
  enum { Lzcnt = 5, Vbmi2 = 6 };
  // The registers that the kernel saves.
  enum { Xmm = 1, Ymm, Masks = 5, ZmmHigh, MoreZmm };

  // A processor with AVX has all the leaves that follow.
  Value *Basic = cpuid(Build, 1)[C];
  Build.CreateCondBr(Has(Basic, {Sse3, Ssse3, Sse41, Sse42, Movbe, Popcnt, Saves, Avx}), Ask, Done);
  Build.SetInsertPoint(Ask);
  std::array<Value *, 4> Newer = cpuid(Build, 7), Extended = cpuid(Build, 0x80000001);
  auto *Signature = FunctionType::get(Build.getInt32Ty(), Build.getInt32Ty(), false);
  Value *Saved = Build.CreateCall(InlineAsm::get(Signature, "xgetbv", "={ax},{cx},~{dx}", true), Build.getInt32(0));
  Value *Steps[] = {
      Build.CreateAnd({Has(Saved, {Xmm, Ymm}), Has(Newer[B], {Bmi, Avx2, Bmi2}), Has(Extended[C], {Lzcnt})}),
      Build.CreateAnd({Has(Saved, {Masks, ZmmHigh, MoreZmm}), Has(Basic, {Fma, F16c}),
                       Has(Newer[B], {Avx512F, Avx512Dq, Avx512Cd, Avx512Bw, Avx512Vl})}),
      Has(Newer[C], {Vbmi2})};
  Value *Found = Build.getInt8(0), *SoFar = Build.getTrue();
  for (Value *Step : Steps) {
    SoFar = Build.CreateAnd(Step, SoFar);
    Found = Build.CreateAdd(Build.CreateZExt(SoFar, Build.getInt8Ty()), Found);
  }
  Build.CreateStore(Found, &Kind);
  Build.CreateBr(Done);
  Build.SetInsertPoint(Done);
  Build.CreateRetVoid();
}

static GlobalVariable &kindIn(Module &M) {
  if (GlobalVariable *Known = M.getNamedGlobal(KindName))
    return *Known;
  Type *Byte = Type::getInt8Ty(M.getContext());
  auto *Kind = new GlobalVariable(M, Byte, false, GlobalValue::LinkOnceAnyLinkage, ConstantInt::get(Byte, 0), KindName);
  Kind->setVisibility(GlobalValue::HiddenVisibility);
  Kind->setComdat(M.getOrInsertComdat(KindName));
  Function *Detect = Function::createWithDefaultAttr(FunctionType::get(Type::getVoidTy(M.getContext()), false),
                                                     GlobalValue::InternalLinkage, 0, "forkwise.detect", &M);
  Detect->setComdat(Kind->getComdat());
  Detect->setDoesNotThrow();
  Detect->addFnAttr(Attribute::OptimizeForSize);
  writeDetection(*Detect, *Kind);
  appendToGlobalCtors(M, Detect, Priority, Kind);
  return *Kind;
}

Value *runsOn(Processor Kind, IRBuilder<> &Build) {
  Value *Found = Build.CreateLoad(Build.getInt8Ty(), &kindIn(*Build.GetInsertBlock()->getModule()));
  return Build.CreateICmpUGE(Found, Build.getInt8(static_cast<uint8_t>(Kind)));
}

} // namespace forkwise
