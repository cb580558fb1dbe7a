"""Seeded C programs of loop nests, which run on arrays that lie apart, overlap or are the same."""

import random

_DRIVER = """
static T memory[3 * ROOM];

int main(void) {
  static const int sizes[][3] = {{37, 21, 40}, {16, 16, 16}, {70, 9, 9},  {9, 33, 3},  {17, 17, 16},
                                 {33, 0, 40},  {19, 19, 1},  {18, 18, 0}, {18, 9, -20}, {1, 9, 9}};
  static const int places[][2] = {{ROOM, 2 * ROOM}, {0, 0}, {1, ROOM}, {ROOM, 41}, {-40, -ROOM / 4}, {ROOM, ROOM + 3}};
  for (unsigned kernel = 0; kernel < sizeof kernels / sizeof *kernels; kernel++) {
    unsigned long long sum = 0;
    for (unsigned size = 0; size < sizeof sizes / sizeof *sizes; size++)
      for (unsigned place = 0; place < sizeof places / sizeof *places; place++) {
        for (unsigned at = 0; at < 3 * ROOM; at++)
          memory[at] = (T)(at * 2654435761u >> 27) / UNIT;
        T *a = memory + ROOM / 2;
        T last = kernels[kernel](a, a + places[place][0], a + places[place][1], sizes[size][0], sizes[size][1],
                                 sizes[size][2]);
        for (unsigned at = 0; at < 3 * ROOM; at++)
          sum = (sum << 7 | sum >> 57) + bits(memory[at]);
        sum += bits(last);
      }
    __builtin_printf("kernel%u %llx\\n", kernel, sum);
  }
}
"""
_PRELUDE = """
typedef {element} T;
enum {{ ROOM = 16384, UNIT = {unit} }};
/* A NaN's sign and payload may differ between two correct builds. */
static unsigned long long bits(T x) {{
  unsigned long long n = 0;
  __builtin_memcpy(&n, &x, sizeof x);
  return x != x ? 1 : n;
}}
"""
_INNER = (
    *["j * ld + k", "k * ld + j"] * 3,
    *("j", "k", "j * 40 + k", "k * 40 + j", "j + k", "2 * j + k * ld", "k - j * ld", "j - k * ld", "j * ld - k"),
)
_OUTER = ("j", "j", "j * ld", "j * ld + j", "-j", "0")
_ENDINGS = ("last = s;", "last = last / 2 + s;", "if (s > last) last = s;", "c[j] = last, last = s;")
_SHIFTS = (*[""] * 8, " + 1", " - 1", " + ld", " - ld", " + ld - 1", " - ld + 1", " + ld + 1", " + 2", " + m")


class _Kernel:
    """Each array keeps mostly to one index, so that many nests are legal, and many only just not."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._usual = {array: chance.choice(_INNER) for array in "abc"}
        self._counter = chance.choice(["int", "long"])

    def text(self, name: str) -> str:
        chance, body = self._chance, ["T s = 1;"]
        for _ in range(chance.choice([1, 1, 1, 2])):
            body += self._statements(_OUTER, 0, 1)
            body += [self._header("k", "m"), *self._statements(_INNER, 1, 2), "}"]
        body += [f"{self._cell(_OUTER)} += s;"] * (chance.random() < 0.6)
        body += [chance.choice(_ENDINGS)] * (chance.random() < 0.4)
        sizes = ", ".join(f"{self._counter} {size}" for size in ("n", "m", "ld"))
        head = f"__attribute__((noinline)) T {name}(T *a, T *b, T *c, {sizes}) {{"
        return "\n".join([head, "T last = 0;", self._header("j", "n"), *body, "}", "return last;", "}"])

    def _header(self, index: str, bound: str) -> str:
        if self._chance.random() < 0.2:
            return f"for ({self._counter} {index} = {bound} - 1; {index} >= 0; {index}--) {{"
        return f"for ({self._counter} {index} = {self._chance.choice('001')}; {index} < {bound}; {index}++) {{"

    def _cell(self, indices: tuple[str, ...], arrays: str = "abc") -> str:
        array = self._chance.choice(arrays)
        is_usual = indices is _INNER and self._chance.random() < 0.85
        index = self._usual[array] if is_usual else self._chance.choice(indices)
        return f"{array}[{index}{self._chance.choice(_SHIFTS)}]"

    def _statements(self, indices: tuple[str, ...], least: int, most: int) -> list[str]:
        def statement() -> str:
            target, one, other = self._cell(indices, "aab"), self._cell(indices), self._cell(indices)
            return self._chance.choice(
                [
                    f"{target} = {one} / 2 + {other} / 4;",
                    f"{target} += {one} / 8 + j;",
                    f"s += {one} * {other};",
                    f"{target} = s = s / 2 + {one};",
                    f"if ({one} > {other}) {target} = s;",
                    f"s = {one} / 4 - s;",
                ]
            )

        return [statement() for _ in range(self._chance.randint(least, most))]


def program(seed: int, kernels: int) -> str:
    """It prints a checksum for each kernel."""
    chance, names = random.Random(seed), [f"kernel{number}" for number in range(kernels)]
    element, unit = [("double", 31), ("float", 31), ("unsigned", 1)][seed % 3]
    parts = [_PRELUDE.format(element=element, unit=unit)]
    for name in names:
        parts += [_Kernel(chance).text(name), f"static T call_{name}(T *a, T *b, T *c, int n, int m, int ld)"]
        parts.append(f"{{ return {name}(a, b, c, n, m, ld); }}")
    table = ", ".join(f"call_{name}" for name in names)
    return "\n".join([*parts, f"static T (*const kernels[])(T *, T *, T *, int, int, int) = {{{table}}};", _DRIVER])
