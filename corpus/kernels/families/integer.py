"""Hashing, text and bit manipulation."""

from corpus.kernels import operands
from corpus.kernels.elements import U8, U16, U32, U64, Data, Element, Pattern
from corpus.kernels.expressions import Expressions
from corpus.kernels.kernel import Kernel
from corpus.kernels.loops import rows, sweep, trip_count
from corpus.kernels.statements import accumulate, body_size, variable, write


def _odd(k: Kernel, word: Element) -> str:
    return f"{k.rng.getrandbits(8 * word.size - 1) | 1:#x}u"


def _scramble(k: Kernel, word: Element, state: str) -> str:
    shift = k.rng.randint(3, 8 * word.size - 3)
    k.cost.operations += 2
    return k.rng.choice(
        [
            f"{state} *= {_odd(k, word)};",
            f"{state} ^= {state} >> {shift};",
            f"{state} += {state} << {shift};",
            f"{state} = {state} << {shift} | {state} >> {8 * word.size - shift};",
        ]
    )


def _absorb(k: Kernel, word: Element, state: str, item: str) -> list[str]:
    form = k.rng.choices(["multiply", "xor", "table", "sums"], [4, 4, 2, 2])[0]
    k.cost.operations += 3
    if form == "multiply":
        return [f"{state} = {state} * {k.rng.randrange(31, 1000, 2)} + {item};"]
    if form == "xor":
        return [f"{state} = ({state} ^ {item}) * {_odd(k, word)};"]
    if form == "table":
        k.cost.serial(2.5)
        return [f"{state} = {k.table('table', word, 256)}[({state} ^ {item}) & 255] ^ {state} >> 8;"]
    return [f"{state} += {item};", f"{variable(k, 'total', word, '0')} += {state};"]


def hashing(k: Kernel) -> None:
    """Checksums, string hashes, stream ciphers and the hashing of many keys."""
    word = k.rng.choice([U32, U64])
    rounds = body_size(k) - 1
    if k.chance(0.3):
        k.body.append(f"{word} h = {k.array('in', k.rng.choice([U32, word]))}[@] + {_odd(k, word)};")
        k.body += [_scramble(k, word, "h") for _ in range(rounds + 2)]
        k.body.append(f"{operands.output(k, word)} = h;")
    else:
        lanes = k.rng.choice([1, 1, 1, 1, 2, 4])
        source = k.array("in", k.rng.choice([U8, U8, U16, U32, word]), per_index=lanes)
        for lane in range(lanes):
            state = variable(k, "h", word, _odd(k, word))
            k.body += _absorb(k, word, state, f"{source}[{lanes} * (@) + {lane}]" if lanes > 1 else f"{source}[@]")
            k.body += [_scramble(k, word, state) for _ in range(rounds // lanes)]
        k.cost.serial(1.2 + 0.7 * (rounds // lanes))
        if k.chance(0.25):
            k.body.append(f"{operands.output(k, U8)} ^= {state} >> {k.rng.randint(8, 24)};")
    sweep(k, ragged=0.3)


def _character_step(k: Kernel) -> str:
    """Something that a scanner does with the character `c`."""
    first = k.rng.randint(33, 95)
    in_class = k.rng.choice(
        [f"c == {first}", f"(u8)(c - {first}) < {k.rng.randint(5, 26)}", f"(c < {first} || c > 120)"]
    )
    form = k.rng.choice(["count", "fold", "translate", "number", "automaton", "words", "escape"])
    k.cost.operations += 4
    if form == "count":
        return f"{variable(k, 'count', k.rng.choice([U32, U64]), '0')} += {in_class};"
    if form == "fold":
        return f"{operands.output(k, k.rng.choice([U8, U8, U16]))} = {in_class} ? c ^ 32 : c;"
    k.cost.serial()
    if form == "translate":
        return f"{operands.output(k, U8)} = {k.table('map', U8, 256)}[c];"
    if form == "number":
        number = variable(k, "number", k.rng.choice([U32, U64]), "0")
        k.cost.serial(0.8)
        return f"{number} = {number} * {k.rng.choice([10, 36, 58, 85])} + (c - {first});"
    if form == "automaton":
        states, state = k.rng.randint(3, 60), variable(k, "state", U32, "0")
        k.cost.serial(2.5)
        return f"{state} = {k.table('moves', U8, 128 * states, Data(0, states))}[{state} * 128 + c];"
    if form == "words":
        inside, count = variable(k, "inside", U32, "0"), variable(k, "count", U32, "0")
        return f"{count} += !{inside} && {in_class}; {inside} = {in_class};"
    k.keep_unpredictable()
    k.cost.stall_ns += 1
    out, length = k.array("out", U8, per_index=2, written=True), variable(k, "written", U64, "0")
    return f"if ({in_class}) {{ {out}[{length}++] = 92; }} {out}[{length}++] = c;"


def text(k: Kernel) -> None:
    """Scanning, classifying and rewriting strings, either counted or ending in a zero."""
    k.counts_down = False
    terminated = k.chance(0.4)
    trips = trip_count(k, 4, 512)
    string = k.array("text", U8, Data(32, 95, Pattern.MARKED, trips) if terminated else Data(32, 95))
    k.body += [f"u8 c = {string}[@];", *(_character_step(k) for _ in range(min(4, body_size(k))))]
    if terminated:
        k.cost.serial()
        rows(k, trips, head=f"for ({k.counter} i = 0; {string}[@]; i++)", completed=0.75)
    else:
        sweep(k, ragged=0.35)


def _pack(e: Expressions, width: str) -> None:
    k = e.k
    buffer, held, length = variable(k, "buffer", U64, "0"), variable(k, "held", U32, "0"), variable(k, "at", U64, "0")
    unit = k.rng.choice([U16, U32])
    flush = f"{k.array('out', unit, written=True)}[{length}++] = {buffer};"
    k.body += [
        f"u32 width = {width};",
        f"{buffer} |= (u64)({e.tree(k.rng.randint(0, 2))} & ((1u << width) - 1)) << {held};",
        f"{held} += width;",
        f"if ({held} >= {8 * unit.size}) {{ {flush} {buffer} >>= {8 * unit.size}; {held} -= {8 * unit.size}; }}",
    ]


def _unpack(e: Expressions, width: str) -> None:
    k = e.k
    buffer, held, length = variable(k, "buffer", U64, "0"), variable(k, "held", U32, "0"), variable(k, "at", U64, "0")
    unit = k.rng.choice([U16, U32])
    refill = f"{buffer} |= (u64){k.array('in', unit)}[{length}++] << {held}; {held} += {8 * unit.size};"
    symbols = Expressions(k, U16, lambda: "symbol")
    k.body += [
        f"u32 width = {width};",
        f"if ({held} < width) {{ {refill} }}",
        f"int symbol = {buffer} & ((1u << width) - 1);",
        f"{buffer} >>= width; {held} -= width;",
        write(symbols),
    ]


def bits(k: Kernel) -> None:
    """Bit streams, and counts over bit sets."""
    element = k.rng.choice([U32, U64])
    e = Expressions(k, element, operands.streams(k, element))
    if k.chance(0.4):
        for _ in range(min(3, body_size(k))):
            builtin = k.rng.choice(["popcount", "popcount", "clz", "ctz", "parity"])
            value = e.tree(k.rng.randint(0, 2))
            # Counting the zeros of zero is undefined.
            guard = {"clz": " | 1", "ctz": " | 1u << 31"}.get(builtin, "")
            count = f"(u32)__builtin_{builtin}{'ll' if element is U64 else ''}({value}{guard})"
            counts = Expressions(k, U32, operands.one_of(k, [count]))
            k.cost.operations += 6
            k.body.append(accumulate(counts, counts.leaf()) if k.chance(0.5) else write(counts, value=counts.leaf()))
    else:
        fixed = k.rng.randint(1, 12)
        if k.chance(0.4):
            width = f"{k.array('widths', U8, Data(1, fixed))}[@]"
            k.cost.stall_ns += 1
        else:
            width = k.parameter("bits", U32, fixed) if k.chance(0.5) else str(fixed)
        k.cost.serial()
        k.cost.operations += 9
        k.rng.choice([_pack, _unpack])(e, width)
    sweep(k)
