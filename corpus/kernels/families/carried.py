"""Loops that carry a value from one iteration to a later one."""

from corpus.kernels import operands
from corpus.kernels.elements import U32
from corpus.kernels.expressions import Expressions, Value
from corpus.kernels.kernel import Kernel
from corpus.kernels.loops import sweep
from corpus.kernels.statements import (
    accumulate,
    body_size,
    condition,
    extreme,
    memory_recurrence,
    scalar_recurrence,
    store,
    variable,
    write,
)


def _expressions(k: Kernel, floats: float = 0.6) -> Expressions:
    element = k.element(floats)
    return Expressions(k, element, operands.assorted(k, element))


def reduction(k: Kernel) -> None:
    """Sums, dot products, moments, parities and counts."""
    e = _expressions(k, floats=0.5)
    for _ in range(min(6, body_size(k))):
        if k.chance(0.12):
            k.body.append(f"{variable(k, 'count', U32, '0')} += {condition(k, e.element, branches=False)};")
        else:
            k.body.append(accumulate(e))
    sweep(k)


def extrema(k: Kernel) -> None:
    """Peaks, bounding boxes and nearest neighbours."""
    e = _expressions(k)
    k.body.append(extreme(e, with_position=k.chance(0.45)))
    for _ in range(min(3, body_size(k) - 1)):
        if k.chance(0.6):
            k.body.append(extreme(e, with_position=False))
        else:
            k.body.append(accumulate(e) if k.chance(0.5) else write(e))
    sweep(k)


def _second_order(e: Expressions) -> str:
    """A recursive filter with two delays, whose feedback sums to less than one."""
    k = e.k
    near, far = (variable(k, "delay", e.type, e.type.literal(1)) for _ in range(2))
    if e.type.is_float:
        gains = [e.type.literal(k.rng.uniform(0.1, 0.45)) for _ in range(2)]
        feedback = f"{gains[0]} * {near} + {gains[1]} * {far}"
    else:
        feedback = f"({near} >> 1) - ({far} >> {k.rng.randint(2, 4)})"
    k.cost.serial(3.0 if e.type.is_float else 1.0)
    k.cost.operations += 4
    now = k.name("t")
    emit = store(e, operands.output(k, e.element), Value(now))
    return f"{e.type} {now} = {e.tree()} + {feedback}; {far} = {near}; {near} = {now}; {emit}"


def _carry(e: Expressions) -> str:
    return e.k.rng.choices([scalar_recurrence, memory_recurrence, _second_order], [4, 5, 1])[0](e)


def recurrence(k: Kernel) -> None:
    """Prefix sums, smoothing, recursive filters and delay lines."""
    e = _expressions(k)
    k.body += [_carry(e) for _ in range(min(3, body_size(k)))]
    sweep(k)


def mixed(k: Kernel) -> None:
    """A recurrence beside independent work, which distribution could set free."""
    e = _expressions(k)
    other = _expressions(k) if k.chance(0.3) else e
    k.body.append(_carry(e))
    k.body += [write(other) if k.chance(0.8) else accumulate(other) for _ in range(min(6, body_size(k)))]
    k.rng.shuffle(k.body)
    sweep(k)
