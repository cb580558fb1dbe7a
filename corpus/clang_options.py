"""Groups the words of a compile command into options, so that a value is never taken for an option."""

from collections.abc import Iterable
from dataclasses import dataclass

FRONT_END = "-Xclang"
_PREPROCESSOR = "-Xpreprocessor"
# Their value may be the next word. The same holds for every option that starts with -X.
_SEPARATE = frozenset(
    {
        *("-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "-dependency-file", "-gen-cdb-fragment-path"),
        *("--serialize-diagnostics", "-serialize-diagnostics", "-object-file-name", "-main-file-name", "-dumpdir"),
        *("-D", "-U", "-A", "-I", "-F", "-include", "--include", "-include-pch", "-imacros", "-ivfsoverlay"),
        *("-iquote", "-isystem", "-idirafter", "-isysroot", "-iprefix", "-iwithprefix", "-iwithprefixbefore"),
        *("-iframework", "-cxx-isystem", "--sysroot", "-resource-dir", "-working-directory", "--config", "-B"),
        *("-x", "-target", "-arch", "-mllvm", "-mmlir", "--param", "-L", "-l", "-T", "-u", "-z", "-e", "-framework"),
    }
)


@dataclass(frozen=True)
class Option:
    """`passed_by` is -Xclang or -Xpreprocessor if that stands before each of its words. An input is just a name."""

    name: str
    value: str | None = None
    passed_by: str | None = None

    @property
    def words(self) -> tuple[str, ...]:
        before = [self.passed_by] if self.passed_by else []
        own = (self.name,) if self.value is None else (self.name, self.value)
        return tuple(part for word in own for part in (*before, word))


def options_of(command: Iterable[str]) -> list[Option]:
    options: list[Option] = []
    for word in (words := iter(command)):
        value = next(words, None) if word in _SEPARATE or (word.startswith("-X") and "=" not in word) else None
        if word not in (FRONT_END, _PREPROCESSOR) or value is None:
            options.append(Option(word, value))
        elif options and options[-1].passed_by == word and _lacks_value(options[-1]):
            options[-1] = Option(options[-1].name, value, word)
        else:
            options.append(Option(value, passed_by=word))
    return options


def _lacks_value(option: Option) -> bool:
    # Unlike the driver's -MD, the preprocessor's names a file.
    names_file = option.passed_by == _PREPROCESSOR and option.name in ("-MD", "-MMD")
    return option.value is None and (option.name in _SEPARATE or names_file)
