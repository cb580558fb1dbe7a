"""bitarray_work.py KIND"""

import math
import random
import sys
from collections import Counter

from bitarray import bitarray, util

chance = random.Random(1)


def sieve() -> int:
    primes = util.ones(limit := 60_000_000)
    for factor in range(2, math.isqrt(limit) + 1):
        if primes[factor]:
            primes[factor * factor :: factor] = 0
    return int(primes.count() + util.count_n(primes, 1_000_000) + primes[1::4].count())


def search() -> int:
    (bits := bitarray()).frombytes(chance.randbytes(3_000_000))
    found = sum(sum(bits.search(util.int2ba(chance.getrandbits(14), 14))) for _ in range(4))
    return int(found + sum(util.count_xor(bits, bits >> shift) for shift in range(1, 200)))


def huffman() -> int:
    text = bytes(min(255, int(chance.expovariate(0.08))) for _ in range(100_000)) * 60
    (bits := bitarray()).encode(code := util.huffman_code(Counter(text[:100_000])), text)
    return len(bits) + (bytes(bits.decode(code)) == text)


def sparse() -> int:
    bits, total = util.zeros(1 << 24), 0
    bits[[chance.randrange(len(bits)) for _ in range(60_000)]] = 1
    for _ in range(8):
        total += util.sc_decode(packed := util.sc_encode(bits)).count() + len(packed)
        total += len(util.hex2ba(util.ba2hex(bits))) + len(util.vl_encode(bits[: 1 << 21]))
        bits.reverse()
    return int(total)


print({work.__name__: work for work in (sieve, search, huffman, sparse)}[sys.argv[1]]())
