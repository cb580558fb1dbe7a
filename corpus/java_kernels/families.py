"""The loops. A kernel reads the arrays `a` and `b`, and may write `c` and change `acc`; `i` runs from `lo` to `hi`."""

import random
from collections.abc import Callable
from dataclasses import dataclass

INTEGERS = ("int", "int", "long", "short", "byte", "char")
REALS = ("float", "double")


@dataclass(frozen=True)
class Loop:
    """`source` is the type of `a` and `b`, and `target` that of `c`."""

    source: str
    body: str
    target: str = "int"
    accumulator: str = "long"
    header: str = "int i = lo; i < hi; i++"


def _wide(kind: str) -> str:
    return kind if kind in ("long", *REALS) else "int"


def _expression(chance: random.Random, kind: str, leaves: list[str], operations: int | None = None) -> str:
    if operations is None:
        operations = chance.choice((0, 1, 1, 2, 2, 3, 4, 6, 9, 14))
    if operations == 0:
        return chance.choice(leaves)
    left = _expression(chance, kind, leaves, count := chance.randrange(operations))
    if kind in REALS:
        constant = f"{chance.uniform(0.5, 1.5):.3f}{'f' if kind == 'float' else ''}"
        operator = chance.choices("+-*/", (5, 2, 5, 0.4))[0]
    else:
        constant = str(chance.randrange(1, 30))
        operator = chance.choice(("+", "+", "-", "*", "^", "&", "|", "<<", ">>>"))
    if operator in ("/", "<<", ">>>") or (count == operations - 1 and chance.random() < 0.4):
        return f"({left} {operator} {constant})"
    return f"({left} {operator} {_expression(chance, kind, leaves, operations - 1 - count)})"


def _store(chance: random.Random, kind: str, leaves: list[str], index: str = "i", **rest: str) -> Loop:
    target = rest.pop("target", kind)
    return Loop(kind, f"c[{index}] = ({target}) {_expression(chance, kind, leaves)};", target, **rest)


def _reduction(chance: random.Random) -> Loop:
    kind = chance.choice(INTEGERS)
    value = _expression(chance, kind, ["a[i]", "a[i]", "b[i]"])
    body = chance.choice((f"acc += {value};", f"acc ^= {value};", f"acc = Math.max(acc, {value});"))
    return Loop(kind, body, accumulator=chance.choice(("long", _wide(kind))))


def _product(chance: random.Random) -> Loop:
    kind = chance.choice(REALS)
    return Loop(kind, f"acc += b[i] * {_expression(chance, kind, ['a[i]', 'b[i]'])};", accumulator=kind)


def _elementwise(chance: random.Random) -> Loop:
    return _store(chance, chance.choice(INTEGERS + REALS * 2), ["a[i]", "b[i]"])


def _stencil(chance: random.Random) -> Loop:
    kind = chance.choice(INTEGERS + REALS * 3)
    taps = " + ".join(f"a[i + {tap}]" for tap in range(chance.choice((2, 3, 3, 5, 7))))
    return _store(chance, kind, [f"({taps})", f"({taps})", "b[i]", "b[i + 1]"])


def _recurrence(chance: random.Random) -> Loop:
    kind = chance.choice(INTEGERS + REALS)
    value = _expression(chance, kind, ["a[i]", "b[i]"])
    steps = ("acc / 2",) if kind in REALS else ("31 * acc", "(acc ^ acc >>> 7)", "(acc << 5) - acc", "acc")
    kept = chance.choice(("", " c[i] = acc;"))
    return Loop(kind, f"acc = {chance.choice(steps)} + {value};{kept}", _wide(kind), _wide(kind))


def _conversion(chance: random.Random) -> Loop:
    source, target = chance.sample(sorted({*INTEGERS, *REALS}), 2)
    return _store(chance, source, ["a[i]", "a[i]", "b[i]"], target=target)


def _strided(chance: random.Random) -> Loop:
    kind, step = chance.choice(INTEGERS + REALS), chance.choice((2, 3, 4))
    if chance.random() < 0.5:
        return _store(chance, kind, ["a[i]", "b[i]"], header="int i = hi - 1; i >= lo; i--")
    return _store(chance, kind, [f"a[{step} * i]", f"a[{step} * i + 1]", "b[i]"])


def _lookup(chance: random.Random) -> Loop:
    kind = chance.choice(("int", "short", "byte", "char"))
    table, value = chance.choice(("TABLE", "box.table")), _expression(chance, kind, ["a[i]", "b[i]"])
    uses = (
        "acc += {}[{} & 255];",
        "{}[{} & 255]++;",
        "acc = {}[(acc ^ {}) & 255] ^ acc >>> 8;",
        "c[i] = {}[{} & 255];",
    )
    return Loop(kind, chance.choice(uses).format(table, value), accumulator="int")


def _conditional(chance: random.Random) -> Loop:
    kind = chance.choice(INTEGERS + REALS)
    value = f"({kind}) {_expression(chance, kind, ['a[i]', 'b[i]'])}"
    test = chance.choice(("a[i] > b[i]", "a[i] > b[i] + b[i + 1]", "a[i] != b[i]"))
    uses = ("if ({}) c[i] = {};", "c[i] = {} ? {} : a[i];", "if ({}) acc += {};", "if (!({})) break; c[i] = {};")
    return Loop(kind, chance.choice(uses).format(test, value), kind, _wide(kind))


def _fields(chance: random.Random) -> Loop:
    """Loads and checks that do not change, which peeling takes out of the loop."""
    kind = chance.choice(INTEGERS + REALS)
    leaves = ["a[i]", "a[i + box.offset]", "b[i + box.next.offset]", "box.next.next.scale", "((Box) box.any).scale"]
    loop = _store(chance, kind, leaves, chance.choice(("i", "i + box.offset")))
    return Loop(kind, loop.body + chance.choice(("", "", " box.count++;")), kind)


FAMILIES: dict[str, Callable[[random.Random], Loop]] = {
    family.__name__.lstrip("_"): family
    for family in (
        _reduction,
        _elementwise,
        _recurrence,
        _fields,
        _product,
        _stencil,
        _conversion,
        _strided,
        _lookup,
        _conditional,
    )
}
