"""Writes a seeded input to standard output: generate.py KIND SEED SIZE"""

import itertools
import math
import random
import sys
from collections.abc import Callable, Iterator

_SYLLABLES = [
    a + b for a in ("", "b", "d", "k", "l", "m", "n", "r", "s", "t", "st", "th") for b in ("a", "e", "i", "on")
]
_AMINO_ACIDS, _BASES = "ACDEFGHIKLMNPQRSTVWY", "ACGT"


def _vocabulary(chance: random.Random) -> Callable[[int], list[str]]:
    """Draws words by Zipf's law."""
    words = ["".join(chance.choices(_SYLLABLES, k=1 + rank.bit_length() // 4)) for rank in range(20_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return lambda count: chance.choices(words, cum_weights=weights, k=count)


def prose(chance: random.Random, lines: int) -> Iterator[str]:
    words = _vocabulary(chance)
    for _ in range(lines):
        yield " ".join(words(chance.randint(4, 16))).capitalize() + chance.choice(".,.?;")


def log(chance: random.Random, lines: int) -> Iterator[str]:
    words = _vocabulary(chance)
    for second in range(lines):
        client = f"10.{chance.randrange(4)}.{chance.randrange(30)}.{chance.randrange(250)}"
        time = f"{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}"
        request = f"{chance.choice(['GET', 'GET', 'POST'])} /{'/'.join(words(chance.randint(1, 4)))}"
        status, size = chance.choice([200, 200, 200, 304, 404]), int(chance.paretovariate(1) * 90)
        yield f'{client} [{time}] "{request}" {status} {size}'


def table(chance: random.Random, rows: int) -> Iterator[str]:
    words = _vocabulary(chance)
    for row in range(rows):
        yield ",".join([str(row), *words(2), *(f"{chance.gauss(50, 20):.3f}" for _ in range(4))])


def html(chance: random.Random, blocks: int) -> Iterator[str]:
    """With the mistakes of pages written by hand."""
    words = _vocabulary(chance)
    forms = "<p>{} <b>{}</p> {}", "<ul><li>{}<li><i>{}</i><li>{}</ul>", "<table><tr><td>{}<td>{}<tr><td>{}</table>"
    yield "<title>A page</title>"
    for _ in range(blocks):
        form = chance.choice([*forms, '<h2>{}</h2><a href="/a b">{} &amp {}</a>', "<font color=red>{}<br>{}</font>{}"])
        yield form.format(*(" ".join(words(chance.randint(1, 12))) for _ in range(3)))


def genome(chance: random.Random, genes: int) -> Iterator[str]:
    """Open reading frames with a bias in their codons, between random bases."""
    codons = [c for c in map("".join, itertools.product(_BASES, repeat=3)) if c not in ("TAA", "TAG", "TGA")]
    bias = [chance.paretovariate(2) for _ in codons]
    yield ">genome"
    for _ in range(genes):
        body = "".join(chance.choices(codons, bias, k=chance.randint(60, 600)))
        gene = "".join(chance.choices(_BASES, k=chance.randint(20, 200))) + f"AGGAGGTCACCATG{body}TAA"
        strand = gene if chance.random() < 0.5 else gene[::-1].translate(str.maketrans(_BASES, _BASES[::-1]))
        yield from (strand[start : start + 70] for start in range(0, len(strand), 70))


def _family(chance: random.Random, count: int, letters: str, length: int) -> Iterator[str]:
    members = ["".join(chance.choices(letters, k=length))]
    for number in range(count):
        changed = (
            c if chance.random() < 0.9 else "".join(chance.choices(letters, k=chance.choice([0, 1, 1, 1, 2])))
            for c in chance.choice(members)
        )
        members.append("".join(changed))
        yield f">s{number}\n{members[-1]}"


def proteins(chance: random.Random, count: int) -> Iterator[str]:
    return _family(chance, count, _AMINO_ACIDS, 300)


def genes(chance: random.Random, count: int) -> Iterator[str]:
    return _family(chance, count, _BASES, 1200)


def points(chance: random.Random, count: int) -> Iterator[str]:
    for number in range(count):
        yield f"{number} {chance.random():.6f} {chance.random():.6f} {chance.random():.6f}"


def spheres(chance: random.Random, count: int) -> Iterator[str]:
    """In clusters, and with radii."""
    centres = [[chance.random() for _ in range(3)] for _ in range(12)]
    for number in range(count):
        place = " ".join(f"{chance.gauss(centre, 0.15) % 1:.6f}" for centre in chance.choice(centres))
        yield f"{number} {place} {chance.uniform(0.001, 0.006):.5f}"


def waves(chance: random.Random, side: int) -> Iterator[str]:
    """A grey picture with smooth shapes."""
    yield f"P2 {side} {side} 255"
    parts = [(chance.uniform(-0.15, 0.15), chance.uniform(-0.15, 0.15)) for _ in range(3)]
    for y in range(side):
        yield " ".join(str(int(128 + 40 * sum(math.sin(a * x + b * y) for a, b in parts))) for x in range(side))


def speckles(chance: random.Random, side: int) -> Iterator[str]:
    """A black and white picture like a noisy scan."""
    yield f"P1 {side} {side}"
    for _ in range(side // 3):
        yield from ["".join(chance.choice(["000", "000", "111"]) for _ in range(side // 3))] * 3


def _graph(chance: random.Random, vertices: int, density: float, weights: int) -> Iterator[str]:
    edges = [pair for pair in itertools.combinations(range(1, vertices + 1), 2) if chance.random() < density]
    yield f"p edge {vertices} {len(edges)}"
    yield from (f"n {vertex} {chance.randint(1, weights)}" for vertex in range(1, vertices + 1) if weights > 1)
    yield from (f"e {first} {second}" for first, second in edges)


def dense(chance: random.Random, vertices: int) -> Iterator[str]:
    return _graph(chance, vertices, 0.8, 1)


def sparse(chance: random.Random, vertices: int) -> Iterator[str]:
    return _graph(chance, vertices, 0.3, 1)


def weighted(chance: random.Random, vertices: int) -> Iterator[str]:
    return _graph(chance, vertices, 0.6, 50)


KINDS = (prose, log, table, html, genome, proteins, genes, points, spheres, waves, speckles, dense, sparse, weighted)

if __name__ == "__main__":
    kind, seed, size = sys.argv[1:]
    make: Callable[[random.Random, int], Iterator[str]] = next(each for each in KINDS if each.__name__ == kind)
    sys.stdout.writelines(f"{line}\n" for line in make(random.Random(int(seed)), int(size)))
