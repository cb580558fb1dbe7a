"""Says in C what an action says to the plugin."""

import re

_ALIGNED = "[[clang::code_align(64)]]"
_CLAUSES = {
    "unroll": "unroll_count({})",
    "interleave": "interleave_count({})",
    "width": "vectorize_width({})",
    "distribute": "distribute(enable)",
}


def pragma(action: str) -> str | None:
    """The lines to put in front of the loop. Peeling, reordering and versions have no pragma that -O3 honours."""
    if action == "align":
        return _ALIGNED
    clauses = []
    for word, amount in re.findall(r"([a-z]+)(\d*)", action):
        if word not in _CLAUSES:
            return None
        clauses.append(_CLAUSES[word].format(amount))
    # Forks are aligned, so the measured speedup includes that.
    return f"#pragma clang loop {' '.join(clauses)}\n{_ALIGNED}"
