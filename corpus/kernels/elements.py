"""Element types, and the data that arrays of them start with."""

from dataclasses import dataclass
from enum import Enum, auto


class Pattern(Enum):
    """How the driver fills an array; driver.c describes each."""

    UNIFORM = auto()
    RUNS = auto()
    RISING = auto()
    MARKED = auto()
    CYCLE = auto()


@dataclass(frozen=True)
class Data:
    """Draws from `low` to `low + span - 1`. Floating-point elements are the draw divided by 256."""

    low: int
    span: int
    pattern: Pattern = Pattern.UNIFORM
    period: int = 0


@dataclass(frozen=True)
class Element:
    name: str
    size: int
    data: Data

    def __str__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.name.startswith("f")

    @property
    def promoted(self) -> "Element":
        """The type in which C does arithmetic on this one."""
        return I32 if self.size < 4 else self

    @property
    def wraps(self) -> bool:
        return self.promoted.name.startswith("u")

    @property
    def magnitude(self) -> int:
        return max(-self.data.low, self.data.low + self.data.span)

    def literal(self, value: float) -> str:
        if self.is_float:
            return f"{float(value):.5}" + ("f" if self.size == 4 else "")
        return f"{int(value)}" + ("u" if self.wraps else "")


I8 = Element("i8", 1, Data(-128, 256))
U8 = Element("u8", 1, Data(0, 256))
I16 = Element("i16", 2, Data(-2048, 4096))
U16 = Element("u16", 2, Data(0, 4096))
I32 = Element("i32", 4, Data(-1024, 2048))
U32 = Element("u32", 4, Data(0, 1 << 32))
I64 = Element("i64", 8, Data(-1024, 2048))
U64 = Element("u64", 8, Data(0, 1 << 32))
# From 0.5 to 2, so that products and quotients of a few inputs are far from overflow and from denormals.
F32 = Element("f32", 4, Data(128, 384))
F64 = Element("f64", 8, Data(128, 384))

FLOATS = (F32, F64)
INTEGERS = (I8, U8, U8, I16, U16, I32, I32, I32, U32, U32, I64, U64)
