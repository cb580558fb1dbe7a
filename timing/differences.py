"""Finds where two outputs of one workload differ, and a pattern for `ignore` that would allow it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

_NUMBER = r"[-+]?[\d.,:]*\d(?:e[-+]?\d+)?"
_TOKEN = re.compile(rf"0x[0-9a-fA-F]+|{_NUMBER}|[^\W\d]+|\s+|.")
_COST = re.compile(
    r"(?<![a-z])(\w*time|took|elapsed|duration|wall|cpu|speed|memory|[nµum]?s|sec(ond)?s?|[kmg]i?b|fps)\b", re.I
)
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Difference:
    """The first line that differs, in the output called `source`."""

    source: str
    line: int
    first: str | None
    second: str | None

    @property
    def pattern(self) -> str | None:
        """It covers the first part that differs, and as little else as tells it from the other lines."""
        if self.first is None or self.second is None or "\0" in self.first or "\ufffd" in self.first:
            return None
        tokens, others = _TOKEN.findall(self.first), _TOKEN.findall(self.second)
        # Padding changes with the width of a number.
        words = [index for index, token in enumerate(tokens) if not token.isspace()]
        pairs = zip(words, (token for token in others if not token.isspace()), strict=False)
        if (at := next((index for index, other in pairs if tokens[index] != other), None)) is None:
            return None
        start, end = _reach(tokens, at, -1), _reach(tokens, at, 1)
        before, after = "".join(tokens[start:at]), "".join(tokens[at + 1 : end + 1])
        anchors = "^" * (start == 0 and not before.strip()), "$" * (end == len(tokens) - 1 and not after)
        if not (before + after).strip() and not all(anchors):
            return None
        ending = r"\b" * (after[-1:].isalpha() and after.isascii()) + anchors[1]
        return f"{anchors[0]}{_literal(before)}{_varying(tokens[at])}{_literal(after)}{ending}"

    @property
    def is_a_cost(self) -> bool:
        """Whether it looks like a time, a speed or a size of memory, and so not like a result."""
        return bool((pattern := self.pattern) and r"[\d" in pattern and _COST.search(re.sub(r"\\\w", " ", pattern)))

    def shown(self) -> str:
        lines = (
            repr(text[:_SHOWN_CHARACTERS]) if text is not None else "nothing" for text in (self.first, self.second)
        )
        return f"\n  Line {self.line} of {self.source} was:" + "\n  and then:".join(f"\n    {line}" for line in lines)


def without(patterns: Sequence[str], data: bytes) -> bytes:
    for pattern in patterns:
        data = re.sub(pattern.encode(), b"", data, flags=re.MULTILINE)
    return data


def first_difference(first: Mapping[str, bytes], second: Mapping[str, bytes]) -> Difference | None:
    for source, data in first.items():
        lines = (each.decode(errors="replace").split("\n") for each in (data, second.get(source, b"")))
        for number, (one, other) in enumerate(zip_longest(*lines), 1):
            if one != other:
                return Difference(source, number, one, other)
    return None


def _reach(tokens: Sequence[str], at: int, step: int) -> int:
    """The nearest word in that direction, but never past another number, which may be a result."""
    index = at
    while 0 <= index + step < len(tokens) and not any(map(str.isdigit, tokens[index + step])):
        index += step
        is_unit_open = step > 0 and "/" in (*tokens[index + 1 : index + 2], tokens[index])
        if tokens[index][0].isalpha() and not is_unit_open:
            break
    return index


def _literal(text: str) -> str:
    return " *".join(re.escape(part).replace("'", r"\x27") for part in re.split(r" +", text))


def _varying(token: str) -> str:
    if token.startswith("0x"):
        return "0x[0-9a-fA-F]+"
    if not re.fullmatch(_NUMBER, token):
        return r"\w+" if token[0].isalpha() else r"\S"
    marks = "".join(mark for mark in ",:e+" if mark in token) + "-" * bool(set("-+e") & set(token))
    return rf"[\d.{marks}]+"
