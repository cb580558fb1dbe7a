"""Stale measurements must not be reused because someone forgot to raise a revision."""

import ast
import tomllib

import pytest

from compilers.native import digest
from forkwise import ROOT
from warehouse.revisions import REVISIONS

DECLARED = tomllib.loads(REVISIONS.read_text())


def fingerprint(*texts):
    """Of the code alone, without comments, docstrings, imports and layout, and alike in every version of Python."""
    nodes = [node for text in texts for node in code_nodes(ast.parse(text))]
    words = [[value for _, value in ast.iter_fields(node) if isinstance(value, str)] for node in nodes]
    kinds = [node.value if is_constant(node) else type(node).__name__ for node in nodes]
    return digest(repr((kinds, words)))


def is_constant(node):
    return isinstance(node, ast.Constant)


def code_nodes(node):
    if isinstance(node, ast.Import | ast.ImportFrom) or (isinstance(node, ast.Expr) and is_constant(node.value)):
        return
    if not (is_constant(node) and node.value == ""):
        yield node
    for child in ast.iter_child_nodes(node):
        yield from code_nodes(child)


@pytest.mark.parametrize("name", DECLARED)
def test_a_change_to_measuring_code_has_been_weighed(name):
    now = fingerprint(*((ROOT / file).read_text() for file in DECLARED[name]["files"]))
    assert DECLARED[name]["fingerprint"] == now, (
        f"The code of [{name}] in warehouse/revisions.toml has changed. Raise its revision if that alters what is"
        f' measured. Then set fingerprint = "{now}".'
    )


def test_only_code_counts_towards_a_fingerprint():
    assert fingerprint('def f():\n    """Says."""\n    return 7  # runs') == fingerprint("def f(): return 7")
    assert len({fingerprint(f"def f(): return {value}") for value in ("7", "8", "-7", "g(7)", "h(7)")}) == 5
