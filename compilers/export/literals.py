"""Numbers and arrays as C."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

_PER_LINE = 12


def float_literal(value: float) -> str:
    """In hexadecimal, which leaves the compiler nothing to round."""
    mantissa, exponent = value.hex().split("p")
    return f"{mantissa.rstrip('0')}p{exponent}f"


def float_array(name: str, values: ArrayLike) -> str:
    return _array("float", name, [float_literal(value) for value in np.asarray(values, dtype=np.float32).tolist()])


def index_array(name: str, values: ArrayLike) -> str:
    """In the narrowest unsigned type that holds the values."""
    indices = np.asarray(values, dtype=np.int64)
    element = f"{np.min_scalar_type(indices.max(initial=0)).name}_t"
    return _array(element, name, [str(index) for index in indices.tolist()])


def _array(element: str, name: str, literals: Sequence[str]) -> str:
    # ISO C has no empty arrays.
    literals = literals or ["0"]
    lines = (",".join(literals[start : start + _PER_LINE]) for start in range(0, len(literals), _PER_LINE))
    body = ",\n  ".join(lines)
    return f"static const {element} {name}[{len(literals)}] = {{\n  {body}\n}};\n"
