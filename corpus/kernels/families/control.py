"""Loops with branches in their bodies."""

from corpus.kernels import operands
from corpus.kernels.elements import U32, U64, Data, Pattern
from corpus.kernels.expressions import Expressions, Value
from corpus.kernels.kernel import Kernel
from corpus.kernels.loops import rows, sweep, trip_count
from corpus.kernels.statements import accumulate, body_size, condition, store, variable, write


def _expressions(k: Kernel) -> Expressions:
    element = k.element(floats=0.55)
    return Expressions(k, element, operands.streams(k, element))


def _work(e: Expressions) -> str:
    return write(e) if e.k.chance(0.65) else accumulate(e)


def conditional(k: Kernel) -> None:
    """Thresholds, masks, selections and guarded updates."""
    e = _expressions(k)
    for _ in range(min(3, body_size(k))):
        form = k.rng.choice(["select", "guard", "guard", "either", "chain"])
        test = condition(k, e.element if k.chance(0.7) else k.element(floats=0.2), branches=form != "select")
        if form == "select":
            k.body.append(store(e, operands.output(k, e.element), Value(f"({test} ? {e.tree(1)} : {e.tree(0)})")))
        elif form == "guard":
            k.body.append(f"if ({test}) {{ {' '.join(_work(e) for _ in range(min(3, body_size(k))))} }}")
        elif form == "either":
            k.body.append(f"if ({test}) {{ {_work(e)} }} else {{ {_work(e)} }}")
        else:
            target = operands.output(k, e.element)
            arms = [store(e, target, e.tree(1)) for _ in range(3)]
            k.body.append(f"if ({test}) {arms[0]} else if ({condition(k, e.element)}) {arms[1]} else {arms[2]}")
    sweep(k)


def compaction(k: Kernel) -> None:
    """Filters, partitions and selection vectors: the output advances only for some inputs."""
    e = _expressions(k)
    form = k.rng.choice(["filter", "filter", "branchless", "positions", "partition"])
    test = condition(k, e.element, branches=form != "branchless")
    k.cost.serial()

    def append(value: Value | str, advance: str = "++") -> tuple[str, str]:
        count = variable(k, "kept", k.rng.choice([U32, U64]), "0")
        target = k.array("out", U32 if form == "positions" else e.element, written=True)
        k.cost.operations += 2
        return f"{target}[{count}{advance}] = {value};", count

    if form == "branchless":
        statement, count = append(e.tree(), advance="")
        k.body += [statement, f"{count} += {test};"]
    elif form == "partition":
        k.body.append(f"if ({test}) {append(e.tree(1))[0]} else {append(e.tree(0))[0]}")
    else:
        k.body.append(f"if ({test}) {append('i' if form == 'positions' else e.tree())[0]}")
    k.body += [_work(e) for _ in range(min(3, body_size(k) - (form != "positions")))]
    sweep(k)


def search(k: Kernel) -> None:
    """Finding, comparing and validating, with an exit in the second half of each row."""
    e = _expressions(k)
    k.counts_down = False
    trips = trip_count(k, 4, 2048)
    data = Data(128, 384, Pattern.MARKED, trips) if e.type.is_float else Data(32, 90, Pattern.MARKED, trips)
    key = f"{k.array('key', e.element, data)}[@]"
    form = k.rng.choice(["equal", "below", "pair", "either"])
    if form == "equal":
        test = f"{key} == {k.parameter('wanted', e.element, 0)}"
    elif form == "pair":
        floor = Data(1, 30)
        test = f"{key} < {k.array('floor', e.element, floor)}[@]"
    else:
        test = f"{key} < {e.type.literal(k.rng.uniform(0.1, 0.4) if e.type.is_float else k.rng.randint(2, 31))}"
        if form == "either":
            test += f" || {key} > {k.parameter('ceiling', e.element, 125)}"
    k.body.append(f"if ({test}) {{ {variable(k, 'found', U64, '0')} = i; break; }}")
    k.body += [_work(e) for _ in range(min(4, body_size(k) - k.chance(0.6)))]
    k.rng.shuffle(k.body)
    k.cost.serial()
    k.cost.operations += 3
    rows(k, trips, completed=0.75)


def boundary(k: Kernel) -> None:
    """Loops whose first iterations differ from the rest, which peeling could remove."""
    e = _expressions(k)
    k.counts_down = False
    form = k.rng.choice(["index", "flag", "previous", "clamped", "weight"])
    target = operands.output(k, e.element)
    if form == "index":
        test = k.rng.choice(["i == 0", "i == 0", "i < 2", "i < 3"])
        k.body.append(f"if ({test}) {store(e, target, e.tree(0))} else {store(e, target)}")
    elif form == "flag":
        k.before.append("int first = 1;")
        k.body += [f"if (!first) {{ {_work(e)} }}", store(e, target), "first = 0;"]
    elif form == "previous":
        previous, now = variable(k, "previous", e.type, e.type.literal(1)), e.tree(k.rng.randint(0, 1))
        delta = e.combine(Value("now", now.magnitude), Value(previous, now.magnitude))
        k.body += [f"{e.type} now = {now};", write(e, target, delta), f"{previous} = now;"]
    elif form == "clamped":
        signal = k.array("in", e.element)
        edge = e.weighted_sum([f"{signal}[@]", f"(i > 0 ? {signal}[@ - 1] : {signal}[@])"])
        k.body.append(write(e, target, e.combine(edge, e.tree(1))))
    else:
        k.before.append(f"{e.type} weight = {e.coefficient()};")
        k.body += [write(e, target, e.combine(e.tree(), Value("weight", 60))), f"weight = {e.coefficient()};"]
    k.body += [_work(e) for _ in range(min(3, body_size(k) - 1))]
    sweep(k, from_zero=True)
