"""Compiling a kernel with numba. Only a run that misses a kernel in the cache imports this."""

import ctypes
from collections.abc import Callable
from functools import cache as once
from functools import reduce
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.extending import intrinsic

from wenju.runtime.entries import ENTRY, Entry

# Without numba's runtime a kernel cannot allocate, but its machine code needs nothing of numba's to run.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER_OPTIONS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
_REORDERED_SUMS = {"reassoc", "contract", "nsz"}
_NUMBA_TYPES = {
    ctypes.c_void_p: numba.types.voidptr,
    ctypes.c_int64: numba.int64,
    ctypes.c_double: numba.float64,
}


def compiled(kernel: Callable[..., Any], entry: Entry, reorders_sums: bool) -> Any:
    """An LLVM module whose function ENTRY runs the kernel."""
    options: dict[str, Any] = {"fastmath": _REORDERED_SUMS} if reorders_sums else {}
    names: dict[str, Any] = {
        "kernel": numba.njit(**_INNER_OPTIONS, **options)(_with_compiled_helpers(kernel)),
        "array": _array,
        "as_integer": _as_integer,
        **{f"Tuple{number}": kind for number, kind in enumerate(entry.tuple_classes)},
    }
    exec(entry.source, names)
    signature = numba.int64(*(_NUMBA_TYPES[c_type] for c_type in entry.parameter_types))
    # Inlined, the entry is seen never to raise, and so numba's code for reporting an exception is left out.
    function = numba.cfunc(signature, forceinline=True, **_OPTIONS)(names[ENTRY])
    module = llvm.parse_assembly(function.inspect_llvm())
    module.get_function(function.native_name).name = ENTRY
    return module


def is_self_contained(module: Any) -> bool:
    """Whether the code calls nothing of numba's, and so can run in a process that has not imported it."""
    called = (function.name for function in module.functions if function.is_declaration)
    return not any(name.startswith(("numba", "NRT")) for name in called)


def _with_compiled_helpers(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of the function, in which the names of helpers stand for their compiled forms."""
    names = dict(function.__globals__, prefetch=_prefetch)
    for name in function.__code__.co_names:
        if hasattr(names.get(name), "is_kernel_helper"):
            names[name] = _compiled_helper(names[name])
    return FunctionType(function.__code__, names, function.__name__)


@once
def _compiled_helper(helper: Callable[..., Any]) -> Any:
    return numba.njit(forceinline=True, **_INNER_OPTIONS)(_with_compiled_helpers(helper))


@intrinsic(prefer_literal=True)
def _array(typing: Any, dtype: Any, layout: Any, address: Any, shape: Any, strides: Any) -> Any:
    """An array over the memory at this address. It stands in for `numba.carray`, which needs the runtime."""
    kind = numba.types.Array(
        numba.from_dtype(np.dtype(dtype.literal_value)), len(shape), layout.literal_value
    )

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        pointer, array.shape, array.strides = arguments[2:]
        array.data = builder.bitcast(pointer, array.data.type)
        array.itemsize = context.get_constant(numba.intp, np.dtype(dtype.literal_value).itemsize)
        array.nitems = reduce(builder.mul, (builder.extract_value(array.shape, n) for n in range(kind.ndim)))
        return array._getvalue()

    return kind(dtype, layout, address, shape, strides), emit


@intrinsic
def _as_integer(typing: Any, result: Any) -> Any:
    """A kernel's result, or 0 if it returns nothing."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if result == numba.types.none:
            return context.get_constant(numba.int64, 0)
        return context.cast(builder, arguments[0], result, numba.int64)

    return numba.int64(result), emit


@intrinsic
def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """`compiled.prefetch`, as the LLVM instruction of that name."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, array.ndim - 1))
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.gep(builder.bitcast(view.data, pointer), [offset])
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        instruction = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for_reading, into_every_cache, as_data = flag(0), flag(3), flag(1)
        builder.call(instruction, [address, for_reading, into_every_cache, as_data])

    return numba.void(array, numba.intp), emit
