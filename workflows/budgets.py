"""Lengths of time, as people write them."""

import re

from corpus.errors import ProgramError

NUMBER = r"(\d+(?:\.\d+)?)"
_LONGEST_BUDGET = 30 * 86_400


def budget_seconds(text: str) -> float:
    words = text.strip().lower()
    found = re.fullmatch(rf"(?:{NUMBER} ?h ?)?(?:{NUMBER} ?m(?:in)? ?)?(?:{NUMBER} ?s?)?", words)
    if not words or not found:
        raise ProgramError(f"--budget is {text!r}. Give a time such as 90s, 5m or 1h30m.")
    seconds = sum(float(amount or 0) * unit for amount, unit in zip(found.groups(), (3600, 60, 1), strict=True))
    if seconds > _LONGEST_BUDGET:
        raise ProgramError(f"--budget is {text!r}, which is more than 30 days. A second call resumes, so give less.")
    return seconds
