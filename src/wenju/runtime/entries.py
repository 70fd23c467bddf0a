"""How a kernel's arguments reach its machine code, which can be called with plain numbers only.

`flattened` takes the arguments apart into numbers. An `Entry` is a small function, compiled with the kernel,
that puts them together again.
"""

import ctypes
from dataclasses import dataclass, field
from typing import Any

import numpy as np

ENTRY = "entry"  # the function's name, in its source and in the machine code
FAILED = -(2**63)  # what it returns if the kernel raised an exception

# The type of a value, in a form that is quick to make and to compare. For a number it is int, float or bool.
# For an array it is (np.ndarray, dtype, dimensions, whether it is C-contiguous).
# For a tuple it is its class, followed by the forms of its items.
Form = Any

_C_TYPES = {int: ctypes.c_int64, bool: ctypes.c_int64, float: ctypes.c_double}
# `compiler` supplies `kernel`, `as_integer`, and the `array` that the arguments are made with.
_SOURCE = """
def {name}({parameters}):
    arguments = {arguments}
    try:
        result = kernel(*arguments)
    except Exception:
        return {failed}
    return as_integer(result)
"""


def flattened(value: Any, numbers: list[Any]) -> Form:
    """Append the numbers that stand for the value, and return its form."""
    if isinstance(value, np.ndarray):
        numbers += value.ctypes.data, *value.shape, *value.strides
        return np.ndarray, value.dtype, value.ndim, value.flags.c_contiguous
    if isinstance(value, tuple):
        return type(value), *[flattened(item, numbers) for item in value]
    number = value.item() if isinstance(value, np.generic) else value
    numbers.append(number)
    return type(number)


@dataclass
class Entry:
    """The function that takes the numbers of `flattened`, and calls the kernel with what they stand for."""

    source: str = ""
    parameter_types: list[Any] = field(default_factory=list)  # from ctypes
    tuple_classes: list[type] = field(default_factory=list)  # the source calls them Tuple0, Tuple1 and so on

    @classmethod
    def of(cls, form: Form) -> "Entry":
        """The entry for a tuple of arguments that has this form."""
        entry = cls()
        arguments = entry._expression(form)
        parameters = ", ".join(f"p{number}" for number in range(len(entry.parameter_types)))
        entry.source = _SOURCE.format(name=ENTRY, parameters=parameters, arguments=arguments, failed=FAILED)
        return entry

    def _expression(self, form: Form) -> str:
        """Source code that makes a value of this form from the next parameters."""
        if not isinstance(form, tuple):
            return f"{form.__name__}({self._parameter(_C_TYPES[form])})"
        kind, *details = form
        if kind is np.ndarray:
            return self._array(*details)
        items = [self._expression(item) for item in details]
        if kind is tuple:
            return f"({', '.join(items)},)"
        self.tuple_classes.append(kind)
        named = (f"{name}={item}" for name, item in zip(kind._fields, items, strict=True))
        return f"Tuple{len(self.tuple_classes) - 1}({', '.join(named)})"

    def _array(self, dtype: np.dtype, dimensions: int, is_contiguous: bool) -> str:
        layout = "C" if is_contiguous else "A"  # numba's names; "A" stands for any strides
        address = self._parameter(ctypes.c_void_p)
        shape, strides = self._integers(dimensions), self._integers(dimensions)
        return f"array({dtype.str!r}, {layout!r}, {address}, {shape}, {strides})"

    def _integers(self, count: int) -> str:
        return f"({', '.join(self._parameter(ctypes.c_int64) for _ in range(count))},)"

    def _parameter(self, c_type: Any) -> str:
        self.parameter_types.append(c_type)
        return f"p{len(self.parameter_types) - 1}"
