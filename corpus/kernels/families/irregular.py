"""Loops whose addresses come from their data."""

from corpus.kernels import operands
from corpus.kernels.elements import U8, U16, U32, U64, Data, Pattern
from corpus.kernels.expressions import Expressions
from corpus.kernels.kernel import Kernel
from corpus.kernels.loops import sweep
from corpus.kernels.statements import accumulate, body_size, extreme, store, update, variable, write


def sparse(k: Kernel) -> None:
    """Sparse products, graph neighbourhoods and table look-ups."""
    element = k.element(floats=0.65)
    e = Expressions(k, element, operands.streams(k, element))
    gathers = Expressions(k, element, operands.pooled(k, lambda: operands.gathered(k, element), k.rng.randint(1, 2)))
    for _ in range(min(4, body_size(k))):
        if k.chance(0.12):
            k.body.append(extreme(gathers, with_position=k.chance(0.3)))
            continue
        value = gathers.tree(k.rng.randint(0, 1))
        if k.chance(0.8):
            value = e.combine(value, e.tree(k.rng.randint(0, 1)))
        k.body.append(accumulate(e, value) if k.chance(0.55) else write(e, value=value))
    sweep(k, ragged=0.5)


def _histogram(k: Kernel) -> str:
    sample = k.rng.choice([U8, U8, U16, U32])
    bits = k.rng.randint(4, 8 if sample is U8 else 12)
    bins = k.table("bins", k.rng.choice([U16, U32, U32, U64]), 1 << bits, written=True)
    # Runs of equal samples make each increment wait for the one before.
    in_runs = k.chance(0.3)
    data = Data(0, sample.data.span, Pattern.RUNS, k.scale(4, 64)) if in_runs else None
    k.cost.serial(1.2 if in_runs else 0)
    k.cost.operations += 5
    return f"{bins}[({k.array('in', sample, data)}[@] >> {k.rng.choice([0, 0, 1, 4])}) & {(1 << bits) - 1}]++;"


def scatter(k: Kernel) -> None:
    """Histograms, permutations, accumulation by key and edge relaxation."""
    element = k.element()
    e = Expressions(k, element, operands.streams(k, element))
    for _ in range(min(3, body_size(k))):
        if k.chance(0.25):
            k.body.append(_histogram(k))
            continue
        table, index = operands.indirect(k, element, written=True)
        target = f"{table}[{index}]"
        if k.chance(0.2):
            offer = k.name("t")
            k.body += [f"{element} {offer} = {e.tree()};", f"if ({offer} < {target}) {target} = {offer};"]
        else:
            k.body.append(k.rng.choice([store, update, update])(e, target))
    sweep(k, ragged=0.3)


def chase(k: Kernel) -> None:
    """Linked lists and descents through trees, where each address waits for the load before."""
    element = k.element(floats=0.4)
    nodes = 1 << k.rng.choice([6, 8, 9, 10, 11, 12, 13, 14, 16, 19])
    walkers: list[str] = []
    if k.chance(0.7):
        links = k.table("next", U32, nodes, Data(0, nodes, Pattern.CYCLE))
        steps = [f"{{0}} = {links}[{{0}}];"] * k.rng.choice([1, 1, 1, 2, 3])
    else:
        links = k.table("child", U32, 2 * nodes, Data(0, nodes))
        steps = [f"{{0}} = {links}[2 * {{0}} + ({k.array('path', U8)}[@] >> {k.rng.randint(0, 6)} & 1)];"]
    k.random_access(links, overlap=1)
    k.cost.operations += 2 * len(steps)
    # Entry points come from an array so that they differ between rows.
    entries = k.table("entry", U32, 64, Data(0, nodes))
    for step in steps:
        walkers.append(variable(k, "node", U32, f"{entries}[(result + {len(walkers)}) & 63]"))
        k.body.append(step.format(walkers[-1]))
    payload = operands.pooled(k, lambda: f"{k.table('value', element, nodes)}[{k.rng.choice(walkers)}]", 2)
    e = Expressions(k, element, payload)
    for _ in range(min(3, body_size(k))):
        k.body.append(write(e) if k.chance(0.3) else accumulate(e))
    sweep(k)
