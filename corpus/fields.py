"""The types of a manifest's values, with the spellings that each accepts."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

# The metric for what Rust's Criterion prints.
CRITERION = "criterion"


def _split_words(value: object) -> object:
    if isinstance(value, str):
        try:
            return shlex.split(value)
        except ValueError as error:
            raise ValueError(f"cannot be split into words ({error}); write it as a list") from error
    if isinstance(value, list):
        # `["{exe}", 200]` is unambiguous; a float is not, since TOML has already lost its spelling.
        return [str(word) if type(word) is int else word for word in value]
    return value


def one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _without_nul(value: str) -> str:
    if "\0" in value:
        raise ValueError("must not hold a NUL character")
    return value


def _inside(value: str) -> str:
    path = PurePosixPath(value)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise ValueError(f"must be a relative path without '..', not {value!r}")
    return value


def _relative(value: str) -> str:
    if PurePosixPath(value).is_absolute():
        raise ValueError(f"must be relative to the manifest, since the program is built in a copy, not {value!r}")
    return value


def _name(value: str) -> str:
    # Dagster reserves "..." for ranges of partitions.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}", value) or ".." in value:
        raise ValueError(f"must be 1 to 64 ASCII letters, digits or _ . + -, a letter or digit first, not {value!r}")
    return value


def _class_name(value: str) -> str:
    if not re.fullmatch(r"[\w$]+(\.[\w$]+)*", value) or value.endswith((".java", ".class", ".jar")):
        raise ValueError(f'must name a class, such as "com.example.App", not {value!r}')
    return value


def _sha256(value: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", value):
        raise ValueError("must be 64 hexadecimal digits, as sha256sum prints them")
    return value.lower()


def _pin(value: str) -> str:
    pin = value.replace(" ", "")
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*==[\w.!+-]+", pin):
        raise ValueError(f'must pin one version, such as "lz4==4.4.5", not {value!r}')
    return pin


def _pool_path(value: str) -> str:
    if not re.fullmatch(r"[\w.+~/-]+", value):
        raise ValueError(f'must be a path in the pool, such as "main/b/bzip2/bzip2_1.0.8.orig.tar.gz", not {value!r}')
    return _inside(value).removeprefix("pool/")


def _coordinates(value: str) -> str:
    if not re.fullmatch(r"\w[\w-]*(\.[\w-]+)*(:\w[\w.+-]*){2}", value, re.ASCII):
        raise ValueError(f'must be group:artifact:version, such as "org.jsoup:jsoup:1.15.3", not {value!r}')
    return value


def _pattern(value: str) -> str:
    try:
        re.compile(value.encode())
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is no regular expression: {error}") from error
    if "\b" in value:
        raise ValueError("holds a backspace, which TOML makes of \\b in double quotes; use single quotes")
    return value


def _metric(value: str) -> str:
    if value == CRITERION:
        return value
    if is_report(value):
        return _inside(value)
    if not re.compile(_pattern(value).encode()).groups:
        raise ValueError(r"""needs a group around the time, as in 'took ([\d.]+) ms', or else "json" or "criterion\"""")
    if _RATE.search(value):
        raise ValueError("takes a rate, where more is faster, but must take a time")
    return value


def is_report(metric: str) -> bool:
    """Whether it stands for a benchmark library's JSON: "json" on standard output, or in the file that it names."""
    return metric == "json" or (metric.endswith(".json") and "(" not in metric)


_RATE = re.compile(r"\)( |\\s|[*+])*(\w*/s(ec(ond)?)?|\w* per s\w*|[kmg]?(fps|ops|flops))\b(?!/op)", re.IGNORECASE)

Word = Annotated[str, AfterValidator(_without_nul)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_split_words)]
Text = Annotated[str, Field(min_length=1), AfterValidator(_without_nul)]
Globs = Annotated[tuple[Text, ...], BeforeValidator(one_or_many)]
RelativePath = Annotated[Text, AfterValidator(_relative)]
RelativeGlobs = Annotated[tuple[RelativePath, ...], BeforeValidator(one_or_many)]
InsidePath = Annotated[Text, AfterValidator(_inside)]
InsidePaths = Annotated[tuple[InsidePath, ...], BeforeValidator(one_or_many)]
Name = Annotated[str, AfterValidator(_name)]
ClassName = Annotated[str, AfterValidator(_class_name)]
Sha256 = Annotated[str, AfterValidator(_sha256)]
Pin = Annotated[str, AfterValidator(_pin)]
PoolPath = Annotated[str, AfterValidator(_pool_path)]
Coordinates = Annotated[str, AfterValidator(_coordinates)]
Patterns = Annotated[tuple[Annotated[Text, AfterValidator(_pattern)], ...], BeforeValidator(one_or_many)]
Metric = Annotated[Text, AfterValidator(_metric)]
