"""Replaces the precompiled headers of a compile command by their text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus.clang_options import FRONT_END, Option

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".H")
_SEARCH_OPTIONS = ("-I", "-iquote", "-isystem", "-idirafter")


@dataclass(frozen=True)
class Precompiled:
    """The command that made a precompiled header."""

    directory: Path
    file: str
    options: Sequence[Option]

    def headers(self) -> list[str]:
        forced = [_located(name, self.directory) for name in _values(self.options, "-include")]
        return [*forced, str((self.directory / self.file).resolve())]

    def macros(self) -> list[Option]:
        """They stay defined wherever the header is used."""
        return [Option(f"-D{macro}") for macro in _values(self.options, "-D")]

    def search_paths(self) -> list[Option]:
        found = ((name, folder) for name in _SEARCH_OPTIONS for folder in _values(self.options, name))
        return [Option(name, str(self.directory / folder)) for name, folder in found]


def is_precompiling(file: str, options: Sequence[Option]) -> bool:
    languages = [language for language in _values(options, "-x") if language != "none"]
    is_header = languages[-1].endswith("-header") if languages else file.endswith(_HEADER_SUFFIXES)
    return is_header or any(option.name == "-emit-pch" for option in options)


def headers_as_text(options: Sequence[Option], directory: Path, made: Mapping[Path, Precompiled]) -> tuple[str, ...]:
    """The command's words. A precompiled header stays only if its text cannot be found."""
    forced = [_located(name, directory) for name in _values(options, "-include")]
    # The driver takes x.h.pch or x.h.gch for `-include x.h`.
    is_implied = any((directory / f"{name}{suffix}").exists() for name in forced for suffix in (".pch", ".gch"))
    named = [(directory / name).resolve() for name in _values(options, "-include-pch")]
    maker = made.get(named[-1]) if named else None
    if maker is None and named and (header := named[-1].with_suffix("")).is_file():
        maker = Precompiled(directory, str(header), ())
    if maker or (is_implied and not named):
        own = [option for option in options if option.name != "-include-pch" and _value(option, "-include") is None]
        if maker:
            defined = {macro.partition("=")[0] for macro in _values(own, "-D")}
            lacking = [macro for macro in maker.macros() if macro.name[2:].partition("=")[0] not in defined]
            own, forced = [*lacking, *own, *maker.search_paths()], [*maker.headers(), *forced]
        # Each comes once, since CMake's has no guard. The front end, unlike the driver, looks for nothing beside it.
        options = [*own, *(Option(f"-include{name}", passed_by=FRONT_END) for name in dict.fromkeys(forced))]
    return tuple(word for option in options for word in option.words)


def _located(name: str, directory: Path) -> str:
    """A header that is not in the command's folder is left to the include paths."""
    return str(path.resolve()) if (path := directory / name).is_file() else name


def _values(options: Sequence[Option], name: str) -> Iterator[str]:
    return (value for option in options if (value := _value(option, name)) is not None)


def _value(option: Option, name: str) -> str | None:
    """Whether it is joined to the option or follows it."""
    if option.name in (name, f"-{name}"):
        return option.value
    for start in (f"-{name}=", name):
        if option.name.startswith(start) and option.value is None:
            return option.name.removeprefix(start)
    return None
