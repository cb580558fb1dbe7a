"""Wraps a body in loops, choosing trip counts so that a call is long enough to time and short enough to repeat."""

from corpus.kernels.elements import I32, U32, Data, Pattern
from corpus.kernels.kernel import KIB, MIB, Kernel

ENTRY_NS = 2.0
_HUGE_SHARE = 0.012


def call_budget_ns(k: Kernel) -> int:
    return k.scale(2_000, 24_000)


def header(k: Kernel, index: str, bound: str, start: str = "0", down: bool = False) -> str:
    if not down:
        return f"for ({k.counter} {index} = {start}; {index} < {bound}; {index}++)"
    if k.counter == "int":
        return f"for (int {index} = {bound} - 1; {index} >= {start}; {index}--)"
    return f"for ({k.counter} {index} = {bound}; {index}-- > {start};)"


def block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"]


def innermost(k: Kernel, head: str) -> list[str]:
    return [*k.before, *block(head, k.body), *k.after]


def trip_count(k: Kernel, low: int, high: int) -> int:
    """Half are round numbers, as sizes in programs are."""
    trips = k.scale(low, max(low, high))
    return max(low, 1 << (trips.bit_length() - 1)) if k.chance(0.5) else trips


def sweep(k: Kernel, ragged: float = 0.15, from_zero: bool = False) -> None:
    """Run the body over one long range, over rows of equal length or over ragged rows.

    With `from_zero`, the counter `i` starts at zero in every row.
    """
    # Only the cheapest bodies can afford a million iterations in each of 250 calls.
    if k.iteration_ns(1 << 20, 16 * MIB) < 1.0 and k.chance(_HUGE_SHARE):
        _flat(k, k.scale(1_000_000, 2_000_000))
    elif k.chance(ragged):
        _ragged(k, from_zero)
    elif k.chance(0.35):
        budget_ns = call_budget_ns(k) * (3 if k.chance(0.1) else 1)
        most = round(budget_ns / k.iteration_ns(1024, 64 * KIB))
        _flat(k, trip_count(k, most * 2 // 3 + 2, most + 2))
    else:
        most = round(call_budget_ns(k) / k.iteration_ns(1024) / 2)
        least = 40 if k.bounds == "constant" and k.chance(0.75) else 2
        rows(k, trip_count(k, least, min(most, 4096 if least > 2 else 400)))


def _flat(k: Kernel, trips: int) -> None:
    k.call_ns = trips * k.iteration_ns(trips, trips * k.bytes_per_index())
    _finish(k, innermost(k, header(k, "i", k.bound(trips, innermost=True), down=k.counts_down)), "i", trips)


def rows(k: Kernel, trips: int, head: str | None = None, completed: float = 1.0) -> None:
    """Re-enter the loop for each row. `head` replaces the counted header; `completed` allows for early exits."""
    row_ns = completed * trips * k.iteration_ns(trips) + ENTRY_NS
    count = max(2, round(call_budget_ns(k) / row_ns))
    # Going round a ring of rows is how a call of several microseconds stays within L1.
    fitting = max(1, 24 * KIB // (trips * max(1, k.bytes_per_index())))
    ring = 1 << (fitting.bit_length() - 1)
    if not k.bytes_per_index():
        ring = 1
    elif k.footprint or ring >= count or k.chance(0.3):
        ring = count
    k.call_ns = count * (completed * trips * k.iteration_ns(trips, ring * trips * k.bytes_per_index()) + ENTRY_NS)
    width = k.bound(trips, innermost=True) if head is None or ring > 1 else ""
    inner = innermost(k, head or header(k, "i", width, down=k.counts_down))
    if ring > 1:
        inner.insert(0, f"{k.counter} row = {'r' if ring == count else f'(r & {ring - 1})'} * {width};")
    _finish(k, block(header(k, "r", k.bound(count)), inner), "row + i" if ring > 1 else "i", ring * trips)


def _ragged(k: Kernel, from_zero: bool) -> None:
    mean = k.scale(3, 120)
    shortest = k.rng.choice([0, 1, mean // 2, mean - 1])
    longest = 2 * mean - shortest
    row_ns = mean * k.iteration_ns(mean, 64 * KIB) + 2 * ENTRY_NS
    count = max(8, round(call_budget_ns(k) / row_ns))
    k.call_ns = count * row_ns
    lengths = Data(shortest, longest - shortest + 1, Pattern.RISING)
    start = k.table("start", I32 if k.counter == "int" else U32, count + 1, lengths)
    if from_zero or k.chance(0.4):
        setup = [f"{k.counter} row = {start}[r], length = {start}[r + 1] - row;"]
        head, index = header(k, "i", "length", down=k.counts_down), "row + i"
    else:
        setup = []
        head, index = header(k, "i", f"{start}[r + 1]", f"{start}[r]", k.counts_down), "i"
    _finish(k, block(header(k, "r", k.bound(count)), setup + innermost(k, head)), index, count * longest)


def _finish(k: Kernel, lines: list[str], index: str, extent: int) -> None:
    last = k.bound(extent - 1) if any("$last" in line for line in lines) else ""
    grouped = index if index == "i" else f"({index})"
    k.lines = [line.replace("(@)", grouped).replace("@", index).replace("$last", last) for line in lines]
    k.extent = extent
