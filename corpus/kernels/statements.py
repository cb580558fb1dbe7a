"""Statements from which the families compose their loop bodies. Each stays finite however often it is repeated."""

from dataclasses import replace

from corpus.kernels.elements import I64, U32, U64, Element, Pattern
from corpus.kernels.expressions import Expressions, Value
from corpus.kernels.kernel import MISPREDICTION_NS, Kernel
from corpus.kernels.operands import output


def body_size(k: Kernel) -> int:
    return k.rng.choices([1, 2, 3, 4, 6, 9], [50, 22, 12, 8, 5, 3])[0]


def variable(k: Kernel, stem: str, element: Element, initial: str) -> str:
    """A scalar that is set before the innermost loop and is part of the result after it."""
    name = k.name(stem)
    k.before.append(f"{element} {name} = {initial};")
    k.after.append(f"result += {f'bits_{element}' if element.is_float else '(u64)'}({name});")
    return name


def staged(e: Expressions, steps: int) -> Value:
    """A value computed through a chain of temporaries."""
    value = e.tree()
    for _ in range(steps):
        name = e.k.name("t")
        e.k.body.append(f"{e.type} {name} = {value};")
        value = e.combine(Value(name, value.magnitude), e.tree(e.k.rng.randint(0, 1)))
    return value


def store(e: Expressions, target: str, value: Value | None = None) -> str:
    e.k.cost.operations += 1
    text = str(value or e.signed())
    if e.element.size < 4 and e.k.chance(0.25):
        low = e.element.data.low
        text = f"min_i32(max_i32({text}, {low}), {low + e.element.data.span - 1})"
        e.k.cost.operations += 2
    return f"{target} = {text};"


def blend(e: Expressions, old: str, value: Value) -> str:
    """The next value of something that feeds on itself: it neither overflows nor decays to nothing."""
    e.k.cost.operations += 2
    if e.type.is_float:
        return e.k.rng.choice([f"{old} * {e.decay()} + {value}", f"{old} + ({value} - {old}) * {e.decay()}"])
    if e.type.wraps:
        if e.k.chance(0.3):
            return f"{old} * {e.coefficient()} + {value}"
        return e.k.rng.choice([f"{old} + {value}", f"({old} >> 1) ^ {value}"])
    return e.k.rng.choice([f"({old} + {value}) >> 1", f"{old} + (({value} - {old}) >> {e.k.rng.randint(1, 4)})"])


def add_to(e: Expressions, target: str, value: Value) -> str:
    e.k.cost.operations += 3
    if e.type.is_float or e.type.wraps or e.element.size != 4:
        return f"{target} {e.k.rng.choice('+++-')}= {value};"
    return f"{target} = (u32){target} + (u32){value};"


def update(e: Expressions, target: str, value: Value | None = None) -> str:
    value = value or e.tree()
    if e.k.chance(0.6):
        return add_to(e, target, value)
    return f"{target} = {blend(e, target, value)};"


def write(e: Expressions, target: str | None = None, value: Value | None = None) -> str:
    """A plain store or an update in place."""
    return (store if e.k.chance(0.65) else update)(e, target or output(e.k, e.element), value)


def accumulator(e: Expressions) -> str:
    e.k.cost.operations += 1
    if e.type.is_float:
        e.k.cost.serial(0.9)
        return variable(e.k, "sum", e.type, "0")
    return variable(e.k, "sum", e.k.rng.choice([U64] if e.type.size == 8 else [U32, U32, I64]), "0")


def accumulate(e: Expressions, value: Value | None = None) -> str:
    operator = "+" if e.type.is_float else e.k.rng.choice("+++++^")
    return f"{accumulator(e)} {operator}= {value or e.signed()};"


def extreme(e: Expressions, with_position: bool) -> str:
    k = e.k
    name, relation = k.rng.choice([("min", "<"), ("max", ">")])
    best = variable(k, "best", e.type, e.type.literal(1e9 if name == "min" else 0))
    value = e.tree(k.rng.randint(0, 2))
    k.cost.operations += 2
    if e.type.is_float or with_position:
        k.cost.serial(0.9 if e.type.is_float else 0.6)
    if not with_position:
        return f"{best} = {name}_{e.type}({value}, {best});"
    candidate, where = k.name("t"), variable(k, "where", k.rng.choice([U32, I64]), "0")
    return (
        f"{e.type} {candidate} = {value}; if ({candidate} {relation} {best}) {{ {best} = {candidate}; {where} = i; }}"
    )


def scalar_recurrence(e: Expressions) -> str:
    k = e.k
    state = variable(k, "state", e.type, e.type.literal(1))
    running_total = (e.type.is_float or e.type.wraps) and k.chance(0.5)
    value = e.tree(k.rng.randint(0, 2))
    k.cost.serial((1.0 if running_total else 2.6) * (1 if e.type.is_float else 0.35))
    step = f"{state} += {value};" if running_total else f"{state} = {blend(e, state, value)};"
    emit = store(e, output(k, e.element), Value(state))
    return f"{step} {emit}" if k.chance(0.7) else f"{emit} {step}"


def memory_recurrence(e: Expressions) -> str:
    k = e.k
    distance = k.rng.choice([1, 1, 1, 2, 2, 3, 4, 8, 16, 40])
    array = k.array("out", e.element, extra=distance, written=True)
    offset = k.parameter("lag", k.counter, distance) if k.chance(0.2) else distance
    old, new = f"{array}[@]", f"{array}[@ + {offset}]"
    # A few read ahead of the store instead, as a shift in place does, which carries no value.
    reads_ahead = k.chance(0.15)
    if k.counts_down != reads_ahead:
        old, new = new, old
    if distance < 8 and not reads_ahead:
        k.cost.serial((3.5 if e.type.is_float else 1.5) / distance)
    k.cost.operations += 2
    return f"{new} = {blend(e, old, e.tree(k.rng.randint(0, 2)))};"


def condition(k: Kernel, element: Element, branches: bool = True) -> str:
    """A test of fresh data that holds rarely, often or nearly always, in long runs or at random."""
    taken = k.rng.choice([0.01, 0.1, 0.3, 0.5, 0.5, 0.9, 0.99])
    data = element.data
    if k.chance(0.4):
        data = replace(data, pattern=Pattern.RUNS, period=k.scale(30, 500))
    elif branches:
        k.keep_unpredictable()
        k.cost.stall_ns += MISPREDICTION_NS * min(taken, 1 - taken)
    if branches:
        k.cost.serial()
    k.cost.operations += 2
    threshold = data.low + taken * data.span
    limit = element.literal(threshold / 256 if element.is_float else threshold)
    if k.chance(0.5):
        limit = k.parameter("limit", element, limit)
    return f"{k.array('key', element, data)}[@] < {limit}"
