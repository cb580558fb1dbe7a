"""Loops whose iterations are independent."""

from corpus.kernels import operands
from corpus.kernels.expressions import Expressions
from corpus.kernels.kernel import Kernel
from corpus.kernels.loops import sweep
from corpus.kernels.statements import accumulate, body_size, staged, write


def _compute(e: Expressions) -> None:
    """Spend a body's statements on temporaries and on up to three outputs."""
    size = body_size(e.k)
    outputs = e.k.rng.randint(1, min(size, 3))
    for _ in range(outputs):
        e.k.body.append(write(e, value=staged(e, size // outputs - 1)))


def elementwise(k: Kernel) -> None:
    """Vector arithmetic, mixing and blending."""
    element = k.element()
    _compute(Expressions(k, element, operands.streams(k, element)))
    sweep(k)


def conversion(k: Kernel) -> None:
    """Changes of sample format: widening, narrowing, quantising."""
    element = k.element(floats=0.5)
    _compute(Expressions(k, element, operands.pooled(k, lambda: operands.converted(k, element))))
    sweep(k)


def division(k: Kernel) -> None:
    """Normalisation, distances and remainders, where the divider is the limit."""
    element = k.element(floats=0.7)
    e = Expressions(k, element, operands.assorted(k, element), divisions=0.15)
    value = e.divide(staged(e, min(3, body_size(k) - 1)), e.tree(1))
    k.body.append(accumulate(e, value) if k.chance(0.3) else write(e, value=value))
    sweep(k)


def strided(k: Kernel) -> None:
    """Interleaved channels, columns, reversals and arrays of structures."""
    element = k.element()
    if k.chance(0.5):
        e = Expressions(k, element, operands.pooled(k, lambda: operands.strided(k, element)))
        for _ in range(min(4, body_size(k))):
            k.body.append(write(e, operands.strided(k, element, written=True) if k.chance(0.5) else None))
    else:
        count = k.rng.choice([2, 2, 3, 3, 4, 4, 6, 8])
        inputs = [field for _ in range(k.rng.randint(1, 2)) for field in operands.fields(k, element, count)]
        e = Expressions(k, element, operands.one_of(k, inputs))
        # One field of each array, so that none is an unused parameter.
        first = e.weighted_sum([inputs[0], inputs[-1]])
        if k.chance(0.55):
            targets = operands.fields(k, element, count, written=True)[: k.rng.choice([count, count, 1, 2])]
            k.body += [write(e, targets[0], first), *(write(e, target, e.tree(1)) for target in targets[1:])]
        else:
            value = e.combine(first, e.tree())
            k.body.append(accumulate(e, value) if k.chance(0.4) else write(e, value=value))
    sweep(k)


def stencil(k: Kernel) -> None:
    """Filters and finite differences in one dimension."""
    element = k.element(floats=0.65)
    taps = k.rng.choice([2, 3, 3, 3, 4, 5, 5, 7, 9])
    spacing = k.rng.choice([1, 1, 1, 1, 2, 3, 4])
    signal = k.array("in", element, extra=taps * spacing)
    neighbours = [f"{signal}[@ + {tap * spacing}]" for tap in range(taps)]
    e = Expressions(k, element, operands.one_of(k, neighbours) if k.chance(0.5) else operands.streams(k, element))
    value = e.weighted_sum(neighbours)
    if k.chance(0.6):
        value = e.combine(value, staged(e, min(3, body_size(k) - 1)))
    k.body.append(accumulate(e, value) if k.chance(0.15) else write(e, value=value))
    sweep(k)
