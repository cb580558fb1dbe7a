"""Nests over matrices and images. The innermost counter is always `i`; `r` and `p` are further out."""

import math

from corpus.kernels import operands
from corpus.kernels.elements import Element
from corpus.kernels.expressions import Expressions, Value
from corpus.kernels.kernel import Kernel
from corpus.kernels.loops import ENTRY_NS, block, call_budget_ns, header, innermost, trip_count
from corpus.kernels.statements import accumulator, add_to, blend, body_size, store, write

# A nest needs room for some strips of its outer loop.
_LONGER_CALLS = 10


class _Nest:
    """Arrays are indexed by counters whose ranges are only chosen once the cost of the body is known."""

    def __init__(self, k: Kernel, element: Element, counters: str, square: bool = False) -> None:
        self.k = k
        self.element = element
        self.counters = counters
        self.square = square
        self.axes: dict[str, str] = {}
        self.margin = 0
        # Bodies of further inner loops.
        self.passes: list[list[str]] = []

    def array(self, axes: str, written: bool = False) -> str:
        name = self.k.array("out" if written else "in", self.element, written=written).name
        self.axes[name] = axes
        if "i" in axes[:-1]:
            self.k.cost.serial()
            self.k.cost.stall_ns += 0.25
        return name

    def at(self, array: str, down: int = 0, right: int = 0) -> str:
        major, minor = self.axes[array][:-1], self.axes[array][-1]
        column = f"{minor} + {right}" if right else minor
        if not major:
            return f"{array}[{column}]"
        self.margin = max(self.margin, down, right)
        return f"{array}[{f'({major} + {down})' if down else major} * ${minor} + {column}]"

    def cell(self, axes: str, written: bool = False) -> str:
        return self.at(self.array(axes, written))

    def _sizes(self) -> dict[str, int]:
        k = self.k
        # Not yet sized, each array counts one element an index, which is what an iteration moves at most.
        iterations = call_budget_ns(k) * k.scale(1, _LONGER_CALLS) / k.iteration_ns(64) * (2 if self.square else 1)
        side = max(8, round(iterations ** (1 / len(self.counters))))
        if self.square:
            return dict.fromkeys(self.counters, side)
        trips = trip_count(k, 3, side) if k.chance(0.3) else trip_count(k, side, 8 * side)
        entries = iterations * k.iteration_ns(64) / (trips * k.iteration_ns(trips) + ENTRY_NS)
        outer = max(3, round(entries ** (1 / (len(self.counters) - 1))))
        return {counter: trips if counter == "i" else outer for counter in self.counters}

    def close(self) -> None:
        k, sizes = self.k, self._sizes()
        trips = sizes["i"] // 2 if self.square else sizes["i"]
        entries = math.prod(sizes.values()) // sizes["i"]
        k.call_ns = entries * (trips * k.iteration_ns(trips) + ENTRY_NS)
        for array in k.arrays:
            # The window moves by whole matrices, so each is one index long.
            array.per_index = math.prod(sizes[axis] + self.margin for axis in self.axes[array.name])
        k.extent = 1
        if self.square:
            bounds = dict.fromkeys(self.counters, k.bound(sizes["i"]))
            start, end = k.rng.choice([("0", "r"), ("0", "r + 1"), ("r", bounds["i"]), ("r + 1", bounds["i"])])
        else:
            bounds = {c: k.bound(size, innermost=c == "i") for c, size in sizes.items()}
            start, end = "0", bounds["i"]
        head = header(k, "i", end, start, k.counts_down)
        lines = innermost(k, head) + [line for body in self.passes for line in block(head, body)]
        for counter in reversed(self.counters[:-1]):
            lines = block(header(k, counter, bounds[counter]), lines)
        for counter, bound in bounds.items():
            pitch = f"({bound} + {self.margin})" if self.margin else bound
            lines = [line.replace(f"${counter}", pitch) for line in lines]
        k.lines = lines


def _sum(e: Expressions) -> str:
    """Most sums of a nest end only in memory, and some in its result too."""
    total = accumulator(e)
    if e.k.chance(0.85):
        e.k.after.pop()
    return total


def _contract(nest: _Nest, e: Expressions, target_axes: str, value: Value) -> None:
    """Add into the target, through a scalar or directly when the innermost loop does not move it."""
    k, target = nest.k, nest.cell(target_axes, written=True)
    if "i" in target_axes:
        k.body.append(add_to(e, target, value))
    elif k.chance(0.6):
        total = _sum(e)
        k.body.append(f"{total} += {value};")
        k.after.append(f"{target} = {total};")
    else:
        k.body.append(add_to(e, target, value))
        if k.storage == "plain" or e.type.is_float:
            k.cost.serial(1.0)


def _algebra(k: Kernel, square: bool) -> None:
    element = k.element(floats=0.75)
    nest = _Nest(k, element, "pri" if k.chance(0.4) else "ri", square)
    if len(nest.counters) == 3:
        # The three roles of a matrix product, dealt to the loops in any order.
        row, shared, column = k.rng.sample("pri", 3)
        factors = [row + shared, column + shared if k.chance(0.25) else shared + column]
        targets = [row + column]
    else:
        layout = "ri" if k.chance(0.65) else "ir"
        factors = [layout, k.rng.choice(["i", "r", layout])]
        targets = ["r", "i", layout, layout, layout[::-1]]
    e = Expressions(k, element, operands.pooled(k, lambda: nest.cell(k.rng.choice(factors)), 2))
    for _ in range(min(3, body_size(k))):
        left, right = (Value(nest.cell(axes), element.magnitude) for axes in factors)
        k.cost.operations += 3
        value = Value(f"({left} * {right})", element.magnitude**2) if k.chance(0.5) else e.combine(left, right)
        if k.chance(0.55):
            value = e.combine(value, e.coefficient() if k.chance(0.5) else e.tree(1))
        axes = k.rng.choice(targets)
        if len(axes) == len(nest.counters):
            k.body.append(write(e, nest.cell(axes, written=True), value))
        else:
            _contract(nest, e, axes, value)
    nest.close()


def matrix(k: Kernel) -> None:
    """Products, transposes, and sums of rows or columns, in good and bad loop order."""
    _algebra(k, square=False)


def triangular(k: Kernel) -> None:
    """Half of a symmetric or triangular matrix, or all pairs, so that the trip count changes with every entry."""
    _algebra(k, square=True)


def window(k: Kernel) -> None:
    """Filters, correlations and distances, in which a window slides along a signal."""
    element = k.element(floats=0.7)
    nest = _Nest(k, element, "ri")

    def sliding() -> str:
        return f"{nest.array('ri')}[{k.rng.choice(['r + i', 'r + i', '2 * r + i'])}]"

    e = Expressions(k, element, operands.pooled(k, sliding, 1))
    for _ in range(min(2, body_size(k))):
        signal = e.tree(k.rng.choice([0, 0, 1]))
        taps = Value(nest.cell(k.rng.choice("iiir")), element.magnitude)
        product = Value(f"({signal} * {taps})", signal.magnitude * taps.magnitude)
        k.cost.operations += 3
        value = product if element.is_float and k.chance(0.7) else e.combine(signal, taps)
        _contract(nest, e, k.rng.choice("rrri"), value)
    nest.close()


def passes(k: Kernel) -> None:
    """Projections and normalisations, in which a sum over each row or column is then used in a second pass."""
    element = k.element(floats=1)
    nest = _Nest(k, element, "ri")
    layout = k.rng.choice(["ri", "ir"])
    e = Expressions(k, element, operands.pooled(k, lambda: nest.cell(k.rng.choice([layout, "i"])), 2))
    total, cell = _sum(e), nest.cell(layout)
    k.body.append(f"{total} += {cell} * {e.tree(k.rng.randint(0, 1))};")
    if k.chance(0.6):
        k.after.append(f"{nest.cell('r', written=True)} = {total};")
    target = nest.cell(k.rng.choice([layout, layout, "i"]), written=True)
    nest.passes.append([write(e, target, Value(f"({total} * {k.rng.choice([cell, e.tree(0)])})", element.magnitude))])
    nest.close()


def image(k: Kernel) -> None:
    """Two-dimensional filters, and tables in which a cell depends on its neighbours."""
    element = k.element(floats=0.5)
    nest = _Nest(k, element, "ri")
    layout = "ri" if k.chance(0.75) else "ir"
    e = Expressions(k, element, operands.pooled(k, lambda: nest.cell(layout), 2))
    if k.chance(0.25):
        table = nest.array(layout, written=True)
        down, right = k.rng.choice([(1, 0), (1, 0), (0, 1), (1, 1)])
        old = nest.at(table)
        if down and right:
            old = f"{k.rng.choice(['min', 'max'])}_{e.type}({nest.at(table, 0, 1)}, {nest.at(table, 1, 0)})"
        if right if layout == "ri" else down:
            k.cost.serial(3.0 if element.is_float else 1.2)
        k.body.append(f"{nest.at(table, down, right)} = {blend(e, old, e.tree())};")
    else:
        height, width = k.rng.choice([(2, 2), (3, 3), (3, 3), (3, 3), (3, 1), (5, 1), (1, 3), (5, 5)])
        offsets = [(down, right) for down in range(height) for right in range(width)]
        if len(offsets) > 9 or (height == width and k.chance(0.6)):
            offsets = [(down, right) for down, right in offsets if down == height // 2 or right == width // 2]
        source = nest.array(layout)
        value = e.weighted_sum([nest.at(source, *offset) for offset in offsets])
        if k.chance(0.6):
            value = e.combine(value, e.tree(k.rng.randint(0, 2)))
        k.body.append((store if k.chance(0.8) else write)(e, nest.cell(layout, written=True), value))
    nest.close()
