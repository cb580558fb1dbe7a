"""One kernel under construction: its storage, its parameters and what an iteration is thought to cost."""

import math
from collections import Counter
from dataclasses import dataclass
from random import Random

from corpus.kernels.elements import FLOATS, INTEGERS, Data, Element

KIB = 1024
MIB = 1024 * KIB
MISPREDICTION_NS = 5.0
_OPERATION_NS = 0.1
_VECTOR_BYTES = 20


@dataclass
class Array:
    """Holds `per_index` elements for each index that the loops reach, and `extra` more."""

    name: str
    element: Element
    data: Data
    per_index: int
    extra: int
    written: bool
    fields: int

    def __str__(self) -> str:
        return self.name

    def length(self, extent: int) -> int:
        return self.per_index * extent + self.extra


@dataclass
class Cost:
    """A static estimate for one iteration. It only has to be right within a small factor."""

    operations: float = 0
    chain_ns: float = 0
    stall_ns: float = 0
    vectorisable: bool = True

    def serial(self, chain_ns: float = 0) -> None:
        self.vectorisable = False
        self.chain_ns = max(self.chain_ns, chain_ns)

    def iteration_ns(self, element_size: int, trips: int) -> float:
        lanes = min(_VECTOR_BYTES / element_size, max(1, trips / 12)) if self.vectorisable else 1
        return max(self.chain_ns, ((self.operations + 1) * _OPERATION_NS + self.stall_ns) / lanes)


class Kernel:
    """A family adds arrays and statements, then wraps them in loops, which sets `lines`, `extent` and `call_ns`."""

    def __init__(self, number: int, rng: Random) -> None:
        self.number = number
        self.rng = rng
        self.counter = rng.choice(["int", "int", "int", "unsigned", "size_t", "size_t"])
        self.counts_down = self.chance(0.12)
        self.bounds = rng.choices(["constant", "parameter", "loaded"], [62, 30, 8])[0]
        # Above zero, the driver moves a window through this many bytes, one step a call.
        self.footprint = rng.choices([0, 512 * KIB, 6 * MIB, 48 * MIB], [80, 12, 6, 2])[0]
        self.storage = rng.choice(["restrict", "plain"] + ([] if self.footprint else ["global"]))
        self.arrays: list[Array] = []
        self.parameters: list[tuple[str, str]] = []
        self.shape: list[int] = []
        self.before: list[str] = []
        self.body: list[str] = []
        self.after: list[str] = []
        self.cost = Cost()
        self.lines: list[str] = []
        self.extent = 0
        self.call_ns = 0.0
        self._names: Counter[str] = Counter()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def scale(self, low: float, high: float) -> int:
        """A number of which every order of magnitude in the range is equally likely."""
        return round(math.exp(self.rng.uniform(math.log(low), math.log(high))))

    def element(self, floats: float = 0.6) -> Element:
        return self.rng.choice(FLOATS if self.chance(floats) else INTEGERS)

    def name(self, stem: str) -> str:
        self._names[stem] += 1
        return f"{stem}{self._names[stem]}"

    def array(
        self,
        stem: str,
        element: Element,
        data: Data | None = None,
        *,
        per_index: int = 1,
        extra: int = 0,
        written: bool = False,
        fields: int = 0,
    ) -> Array:
        name = (f"k{self.number}_" if self.storage == "global" else "") + self.name(stem)
        array = Array(name, element, data or element.data, fields or per_index, extra, written, fields)
        self.arrays.append(array)
        return array

    def table(self, stem: str, element: Element, length: int, data: Data | None = None, written: bool = False) -> Array:
        """An array whose length does not depend on the loops."""
        return self.array(stem, element, data, per_index=0, extra=length, written=written)

    def parameter(self, stem: str, c_type: Element | str, value: int | str) -> str:
        name = self.name(stem)
        self.parameters.append((f"{c_type} {name}", str(value)))
        return name

    def bound(self, value: int, innermost: bool = False) -> str:
        """A size, as a literal, a parameter or a load."""
        # LLVM flattens a short loop with a constant bound before any of the decisions that we study:
        # an inner loop would vanish, and an outer one would leave many copies of the inner.
        flattened = value * (self.cost.operations + (1 if innermost else 4)) < 400
        if self.bounds == "constant" and not flattened:
            return str(value)
        if self.bounds == "loaded":
            self.shape.append(value)
            return f"shape[{len(self.shape) - 1}]"
        return self.parameter("n", self.counter, value)

    def random_access(self, table: Array, overlap: float = 6) -> None:
        """Charge for one unpredictable access, of which `overlap` are in flight at a time."""
        size = table.extra * table.element.size
        latency_ns = 1.5 if size <= 32 * KIB else 5 if size <= 512 * KIB else 35
        self.cost.serial()
        self.cost.stall_ns += latency_ns / overlap

    def keep_unpredictable(self) -> None:
        """Vary the data between calls, since a branch predictor learns a few thousand outcomes by heart."""
        if self.storage != "global":
            self.footprint = max(self.footprint, 512 * KIB)

    def bytes_per_index(self) -> int:
        return sum(array.per_index * array.element.size for array in self.arrays)

    def iteration_ns(self, trips: int, touched_bytes: int = 0) -> float:
        working_set = max(self.footprint, touched_bytes)
        bytes_per_ns = 120 if working_set <= 32 * KIB else 45 if working_set <= MIB else 13
        widest = max(array.element.size for array in self.arrays)
        return max(self.cost.iteration_ns(widest, trips), self.bytes_per_index() / bytes_per_ns)
