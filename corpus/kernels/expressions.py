"""Random expressions that cannot overflow a signed type, divide by zero or leave the normal floating-point range."""

from dataclasses import dataclass

from corpus.kernels.elements import Element
from corpus.kernels.kernel import Kernel
from corpus.kernels.operands import Load

# Leaves room for a statement to scale a value or add a few of them within 32 bits.
SIGNED_LIMIT = 1 << 25


@dataclass(frozen=True)
class Value:
    """C text, with a bound on its magnitude that matters only in signed integer arithmetic."""

    text: str
    magnitude: int = 0

    def __str__(self) -> str:
        return self.text


class Expressions:
    """Makes expressions over loads of one element type. Floating-point ones are positive unless they say otherwise."""

    def __init__(self, k: Kernel, element: Element, load: Load, divisions: float = 0.02) -> None:
        self.k = k
        self.element = element
        self.type = element.promoted
        self.load = load
        self.divisions = divisions

    def leaf(self) -> Value:
        return Value(self.load(), self.element.magnitude)

    def coefficient(self) -> Value:
        value = self.k.rng.uniform(0.5, 2) if self.type.is_float else self.k.rng.randint(2, 60)
        literal = self.type.literal(value)
        as_parameter = len(self.k.parameters) < 4 and self.k.chance(0.4)
        return Value(self.k.parameter("c", self.type, literal) if as_parameter else literal, 60)

    def decay(self) -> str:
        """A factor below one, which keeps a value that feeds on itself bounded."""
        return self.type.literal(self.k.rng.uniform(0.2, 0.9))

    def tree(self, depth: int | None = None) -> Value:
        if depth is None:
            depth = self.k.rng.choice([1, 1, 1, 2, 2, 3])
        if depth == 0:
            return self.leaf()
        left = self.tree(depth - 1)
        right = self.coefficient() if self.k.chance(0.3) else self.tree(self.k.rng.randrange(depth))
        return self.combine(left, right)

    def signed(self) -> Value:
        """A tree that may be negative or zero, and so must not be divided by or fed back."""
        if self.type.is_float and self.k.chance(0.2):
            self.k.cost.operations += 2
            return Value(f"({self.tree(1)} - {self.leaf()} * {self.coefficient()})")
        return self.tree()

    def combine(self, left: Value, right: Value) -> Value:
        if left == right:
            # Most operators would fold away on equal operands.
            right = self.coefficient()
        self.k.cost.operations += 1
        if self.k.chance(self.divisions):
            return self.divide(left, right)
        return self._float(left, right) if self.type.is_float else self._integer(left, right)

    def divide(self, left: Value, right: Value) -> Value:
        rng = self.k.rng
        if self.type.is_float:
            self.k.cost.stall_ns += 0.2 * self.type.size
            root = f"sqrt_{self.type}"
            return Value(
                rng.choice([f"({left} / {right})", f"({left} / {root}({right}))", f"{root}({left} + {right})"])
            )
        operator = rng.choice("/%")
        if self.k.chance(0.5):
            self.k.cost.operations += 5
            quotient = f"{left} {operator} {rng.choice([3, 7, 10, 24, 60, 100])}"
            return self._bounded(f"({quotient} + {right})", left.magnitude + right.magnitude)
        self.k.cost.serial()
        self.k.cost.stall_ns += 2.5
        return Value(f"({left} {operator} (({right} & 63) + 1))", left.magnitude)

    def _float(self, left: Value, right: Value) -> Value:
        forms = {
            f"({left} + {right})": 10,
            f"({left} * {right})": 10,
            f"(abs_{self.type}({left} - {right}) + {self.decay()})": 1,
            f"min_{self.type}({left}, {right})": 1,
            f"max_{self.type}({left}, {right})": 1,
        }
        return Value(self.k.rng.choices(list(forms), list(forms.values()))[0])

    def _integer(self, left: Value, right: Value) -> Value:
        total, product = left.magnitude + right.magnitude, left.magnitude * right.magnitude
        forms = [
            (f"({left} + {right})", total, 8),
            (f"({left} - {right})", total, 4),
            (f"({left} * {right})", product, 6 if self.type.wraps or product <= SIGNED_LIMIT else 0),
            (f"({left} {self.k.rng.choice('^^&|')} {right})", 2 * total, 4),
            (f"(({left} + {right}) >> {self.k.rng.randint(1, 4)})", total, 3),
            (f"{self.k.rng.choice(['min', 'max'])}_{self.type}({left}, {right})", total, 2),
            (f"abs_{self.type}({left} - {right})", total, 0 if self.type.wraps else 2),
        ]
        text, magnitude, _ = self.k.rng.choices(forms, [weight for *_, weight in forms])[0]
        return self._bounded(text, magnitude)

    def _bounded(self, text: str, magnitude: int) -> Value:
        if self.type.wraps or magnitude <= SIGNED_LIMIT:
            return Value(text, min(magnitude, SIGNED_LIMIT))
        return Value(f"({text} >> 8)", (magnitude >> 8) + 1)

    def weighted_sum(self, terms: list[str]) -> Value:
        """A linear filter over at most 25 loads."""
        weighted = self.k.chance(0.65)
        products = [f"{self.coefficient()} * {term}" if weighted else term for term in terms]
        self.k.cost.operations += len(terms) * (3 if weighted else 2)
        scaling = f"* {self.decay()}" if self.type.is_float else f">> {self.k.rng.randint(1, 6)}"
        return Value(f"(({' + '.join(products)}) {scaling})", 30 * len(terms) * self.element.magnitude)
