"""Ways to reach memory. Each gives a function that returns the C text of one more load.

Subscripts are written before the loops are chosen: `@` stands for the current index and `$last` for the highest.
"""

from collections.abc import Callable

from corpus.kernels.elements import F32, F64, I16, I32, U8, U16, U32, Data, Element
from corpus.kernels.kernel import Array, Kernel

Load = Callable[[], str]
FIELD_NAMES = "xyzwuvst"


def pooled(k: Kernel, fresh: Load, limit: int | None = None) -> Load:
    """New operands up to a limit, then the same ones again, as a real body has few inputs."""
    most = limit or k.rng.choice([1, 2, 2, 3, 3, 4, 6])
    pool: list[str] = []

    def load() -> str:
        if len(pool) == most:
            return k.rng.choice(pool)
        pool.append(fresh())
        k.cost.operations += 1
        return pool[-1]

    return load


def streams(k: Kernel, element: Element) -> Load:
    return pooled(k, lambda: f"{k.array('in', element)}[@]")


def output(k: Kernel, element: Element) -> str:
    return f"{k.array('out', element, written=True)}[@]"


def strided(k: Kernel, element: Element, written: bool = False) -> str:
    stem = "out" if written else "in"
    kind = k.rng.choice(["constant", "constant", "run-time", "reversed"])
    if kind == "reversed":
        k.cost.operations += 1
        return f"{k.array(stem, element, written=written)}[$last - (@)]"
    step = k.rng.choice([2, 2, 3, 4, 4, 5, 8, 16] + ([1, 1, 1] if kind == "run-time" else []))
    array = k.array(stem, element, per_index=step, written=written)
    k.cost.serial()
    if kind == "run-time":
        return f"{array}[(@) * {k.parameter('step', k.counter, step)}]"
    return f"{array}[{step} * (@) + {k.rng.randrange(step)}]"


def fields(k: Kernel, element: Element, count: int, written: bool = False) -> list[str]:
    array = k.array("out" if written else "in", element, fields=count, written=written)
    k.cost.serial()
    return [f"{array}[@].{name}" for name in FIELD_NAMES[:count]]


def one_of(k: Kernel, choices: list[str]) -> Load:
    """Every choice once, in random order, before any comes again."""
    remaining = k.rng.sample(choices, len(choices))
    return pooled(k, remaining.pop, len(choices))


def indirect(k: Kernel, element: Element, written: bool = False) -> tuple[Array, str]:
    """A table and a subscript into it that comes from memory."""
    length = k.scale(64, 1 << 20 if k.chance(0.15) else 1 << 14)
    table = k.table("table", element, length, written=written)
    index = k.rng.choice([I32, U32, U16] if length <= 1 << 16 else [I32, U32])
    k.random_access(table)
    return table, f"{k.array('index', index, Data(0, length))}[@]"


def gathered(k: Kernel, element: Element) -> str:
    table, index = indirect(k, element)
    return f"{table}[{index}]"


def converted(k: Kernel, element: Element) -> str:
    """A load of another type, brought into the range that `element`'s own data has."""
    source = k.rng.choice([other for other in (U8, U8, I16, U16, I32, F32, F64) if other != element])
    load = f"{k.array('in', source)}[@]"
    k.cost.operations += 2
    if element.is_float and source.is_float:
        return f"({element}){load}"
    if element.is_float:
        return f"(({element}){load} * {element.literal(0.5 / source.magnitude)} + {element.literal(1)})"
    if source.is_float:
        return f"({element})({load} * {source.literal(k.rng.randint(8, 60))})"
    return f"({element}){load}"


def assorted(k: Kernel, element: Element) -> Load:
    """Mostly unit strides, with the other kinds about as rare as in real code."""
    if k.chance(0.75):
        return streams(k, element)
    other: Callable[[Kernel, Element], str] = k.rng.choice([strided, converted, converted, gathered])
    return pooled(k, lambda: other(k, element) if k.chance(0.6) else f"{k.array('in', element)}[@]")
