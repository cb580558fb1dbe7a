#include "Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace forkwise {

// The first line that matches wins.
static const struct {
  Purpose Meaning;
  std::initializer_list<StringRef> List;
} Words[] = {
    {Purpose::Fail,
     {"error",   "err_",    "_err",     "fail",   "fatal",    "abort", "panic", "assert", "throw", "exception",
      "corrupt", "invalid", "overflow", "oom",    "nomem",    "bad",   "raise", "warn",   "usage", "exit",
      "syntax",  "cannot",  "can't",    "unable", "expected", "too ",  "not ",  "must ",  "out of"}},
    {Purpose::Print, {"print", "log_", "_log", "trace", "debug", "dump", "report", "message", "msg", "puts"}},
    {Purpose::Grow, {"realloc", "grow", "resize", "rehash", "enlarge", "reserve", "expand", "flush", "refill", "slow"}},
    {Purpose::Free, {"free", "delete", "destroy", "release", "close", "clean", "clear", "dispose", "final", "_zd"}},
    {Purpose::SetUp, {"init", "setup", "open", "config", "option", "param", "register", "reset", "start"}},
    {Purpose::Allocate, {"alloc", "new", "create", "dup", "make", "_zn"}},
    {Purpose::Compare, {"cmp", "compare", "equal", "match"}},
    {Purpose::Search, {"find", "search", "lookup", "chr", "strstr"}},
    {Purpose::Test, {"is_", "_is", "has", "check", "valid", "empty", "ctype"}},
    {Purpose::Read, {"read", "get", "next", "peek", "load", "pop", "scan", "parse", "decode", "len", "size"}},
    {Purpose::Write, {"write", "put", "push", "add", "append", "insert", "emit", "set", "store", "encode"}},
    {Purpose::Copy, {"cpy", "copy", "move", "swap"}},
    {Purpose::Compute, {"hash", "sum", "mul", "sort", "update", "calc", "compute", "filter", "transform", "step"}},
};

// Words that are matched whole end in a dot.
static const std::initializer_list<StringRef> Roles[] = {
    {"debug", "verbos", "trace", "log", "dump", "print", "hook", "quiet", "profil"},
    {"err", "fail", "fault", "abort", "oom", "interrupt", "excep", "invalid", "eof"},
    {"rc.", "ret", "res.", "rv.", "status", "stat.", "result", "r."},
    {"ok.", "success", "valid", "init", "found"},
    {"done", "stop", "first", "last", "final"},
    {"flag", "opt", "mode", "enable", "use", "is_", "has", "allow", "mask"},
    {"type", "kind", "tag", "op.", "state", "code", "token", "id."},
    {"cap", "alloc", "max", "limit", "avail", "end", "top"},
    {"len", "size", "count", "cnt", "num", "n.", "sz", "width", "height", "bytes", "used"},
    {"bit", "shift", "left", "remain", "depth", "level", "ref"},
    {"i.", "j.", "k.", "idx", "index", "pos", "off"},
    {"next", "prev", "parent", "child", "head", "tail", "node", "list", "link"},
    {"c.", "ch.", "char", "byte", "sym"},
    {"name", "str", "buf", "data", "ptr", "file", "path", "out"},
    {"ctx", "context", "this", "self", "handle"},
    {"func", "callback", "cb.", "fn."},
};

static const std::initializer_list<StringRef> Labels[LastLabel - 1] = {
    {"err", "fail", "bad", "abort", "mem", "invalid", "overflow", "corrupt", "exception"},
    {"out", "end", "done", "exit", "clean", "finish", "ret", "leave", "free"},
    {"again", "retry", "restart", "next", "loop", "redo", "repeat", "start"},
};

static const StringRef Constructs[] = {"return",     "cleanup", "if.then", "if.else",   "if.end",     "land.lhs",
                                       "lor.lhs",    "land.",   "lor.",    "cond.true", "cond.false", "cond.end",
                                       "for.body",   "for.inc", "for.end", "for.cond.", "for.cond",   "while.body",
                                       "while.end",  "while.",  "do.body", "do.cond",   "do.end",     "sw.bb",
                                       "sw.default", "sw.",     "entry",   "invoke.",   "delete.",    "init."};

template <size_t Size>
static unsigned firstMatch(StringRef Name, const std::initializer_list<StringRef> (&Lists)[Size]) {
  std::string Word = Name.split('.').first.rtrim("0123456789_").ltrim('_').lower() + ".";
  auto matches = [&](StringRef Part) { return Part.back() == '.' ? Word == Part : StringRef(Word).contains(Part); };
  return find_if(Lists, [&](auto &List) { return any_of(List, matches); }) - Lists + 1;
}

unsigned roleOf(const Value &V) {
  const Value *Named = &V;
  // An element is named after its array, and the result of an operation after its operand.
  for (unsigned Step = 0; Step < 4; ++Step) {
    auto *Address = dyn_cast<GEPOperator>(Named);
    bool IsField = Address && isa<Instruction>(Address) && Address->getSourceElementType()->isStructTy() &&
                   Address->getNumIndices() == 2;
    if (IsField || !(Address || isa<LoadInst, BinaryOperator, CastInst>(Named)))
      break;
    Named = cast<User>(Named)->getOperand(0);
  }
  return Named->hasName() && !isa<CallBase>(Named) ? firstMatch(Named->getName(), Roles) : 0;
}

unsigned constructOf(const BasicBlock &BB) {
  StringRef Name = BB.getName();
  auto *Known = find_if(Constructs, [&](StringRef Start) { return Name.starts_with(Start); });
  if (Known != std::end(Constructs) || Name.contains('.'))
    return Known - Constructs + LastLabel + 1;
  return Name.empty() ? 0 : firstMatch(Name, Labels);
}

/// The last identifier in the qualified name of a mangled function, which leaves out its class and its parameters.
static StringRef ownName(StringRef Name) {
  StringRef Rest = Name, Last = Name;
  if (!Rest.consume_front("_Z"))
    return Name;
  bool Nested = Rest.consume_front("N");
  Rest = Rest.ltrim("KL");
  Rest.consume_front("St");
  for (size_t Length = 0; !Rest.consumeInteger(10, Length) && Length <= Rest.size();) {
    Last = Rest.take_front(Length);
    Rest = Nested ? Rest.drop_front(Length) : "";
  }
  // Operators and the members of templates are not read further, but `new` and `delete` are told by their start.
  return Last != Name || Name.starts_with("_Zn") || Name.starts_with("_Zd") ? Last : "";
}

Purpose purposeOf(const Function &F) {
  if (F.doesNotReturn() || F.hasFnAttribute(Attribute::Cold))
    return Purpose::Fail;
  return purposeOfText(ownName(F.getName()));
}

Purpose purposeOfText(StringRef Text) {
  std::string Name = Text.take_front(80).lower();
  for (auto &[Meaning, List] : Words)
    if (any_of(List, [&](StringRef Word) { return StringRef(Name).contains(Word); }))
      return Meaning;
  return Purpose::Other;
}

} // namespace forkwise
