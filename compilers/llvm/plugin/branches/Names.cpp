#include "Names.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace forkwise {

// The first line that matches wins.
static const struct {
  Purpose Meaning;
  std::initializer_list<StringRef> List;
} Words[] = {
    {Purpose::Fail,
     {"error", "err_", "_err", "fail", "fatal", "abort", "panic", "assert", "throw", "exception", "corrupt", "invalid",
      "overflow", "oom", "nomem", "bad", "raise", "warn", "usage", "exit", "syntax"}},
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
  std::string Name = ownName(F.getName()).lower();
  for (auto &[Meaning, List] : Words)
    if (any_of(List, [&](StringRef Word) { return StringRef(Name).contains(Word); }))
      return Meaning;
  return Purpose::Other;
}

} // namespace forkwise
