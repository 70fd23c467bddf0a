"""The decorator of every numba kernel, and the one place that knows how compiled code is cached."""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache as once
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler import CompileResult
from numba.extending import intrinsic

from wenju.runtime import cache
from wenju.runtime.notices import notice

Function = TypeVar("Function", bound=Callable[..., Any])

# Besides its own package's kernels, all that a kernel may take helpers and constants from.
_SHARED = ("arrays/kernels.py", "tokens/characters.py")
# Without numba's runtime a kernel cannot allocate, but it also counts no references: in a loop that
# hands arrays to a helper, that counting took most of the time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL. Kernels live in files named `*kernels.py`."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered into vector instructions; the order is the same in every run."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def helper(function: Function) -> Function:
    """A function that only kernels call. It is compiled into them, and needs no wrapper or cache."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """In a kernel, prefetch(array, index) starts loading that item, counted row by row."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        step = builder.extract_value(view.strides, array.ndim - 1)
        address = cgutils.pointer_add(builder, view.data, builder.mul(arguments[1], step))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(
            instruction, [builder.bitcast(address, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))]
        )

    return numba.void(array, numba.intp), emit


prefetch: Any = intrinsic(_prefetch)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


class _KernelCache:
    """Stands in for numba's `cache=True`, which fails without a writable folder, fails on a damaged file,
    misses edits to callees in other files, and loads the whole compiler before reading its cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.cache_path = str(cache.folder() / "kernels")

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        with suppress(Exception):
            stored = pickle.loads((cache.folder() / self._name(signature, context.codegen())).read_bytes())
            return CompileResult._rebuild(context, *stored)
        _announce()
        return None

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        cache.store(self._name(signature, compiled.codegen), [numba.core.serialize.dumps(compiled._reduce())])

    def _name(self, signature: Any, codegen: Any) -> str:
        package = Path(self.function.__code__.co_filename).parent
        layout = [getattr(argument, "fields", None) for argument in signature]
        checked = bool(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
        made_for = (signature, layout, codegen.magic_tuple(), checked, numba.__version__, sys.version)
        key = cache.fingerprint(
            [repr(made_for).encode(), _sources(package), self.function.__module__.encode()]
        )
        return f"{self.function.__name__}-{key}.kernel"


@once
def _sources(package: Path) -> bytes:
    files = [
        Path(__file__),
        *sorted(package.glob("*kernels.py")),
        *(package.parent / name for name in _SHARED),
    ]
    return cache.fingerprint(file.read_bytes() for file in files).encode()


@once
def _announce() -> None:
    later = (
        "later runs skip this step"
        if cache.is_writable()
        else "set WENJU_CACHE to a writable folder to keep it"
    )
    notice(f"Compiling for this machine; {later}.")
