"""Kernels: inner loops that numba compiles to machine code, which is then kept in the user's cache.

A run that finds its kernels in the cache loads them with llvmlite and never imports numba. numba's own cache
needs its whole compiler loaded, which takes longer than clustering a few hundred documents does.
"""

import ctypes
import os
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache as once
from functools import update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
from llvmlite import binding as llvm

from wenju.runtime import cache
from wenju.runtime.entries import ENTRY, FAILED, Entry, Form, flattened
from wenju.runtime.notices import notice

Function = TypeVar("Function", bound=Callable[..., Any])

# A kernel may take helpers and constants from its own package's kernel files, and from these.
_SHARED_SOURCES = ("arrays/kernels.py", "tokens/characters.py", "runtime/compiler.py")
_CHECKSUM_BYTES = 4


def kernel(function: Function) -> Function:
    """Run the function as machine code, without the GIL. Kernels live in files named `*kernels.py`.

    A kernel takes arrays, numbers and tuples of them. It cannot allocate, and returns an int or nothing.
    """
    return cast(Function, _Kernel(function, reorders_sums=False))


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered into vector instructions. The order is the same in every run."""
    return cast(Function, _Kernel(function, reorders_sums=True))


def helper(function: Function) -> Function:
    """Mark a function that only kernels call. It is compiled into each of them."""
    function.is_kernel_helper = True  # type: ignore[attr-defined]
    return function


def prefetch(array: Any, index: Any) -> None:
    """In a kernel, start loading the array's item at this index, counted row by row."""


class _Kernel:
    """Holds one version of the machine code for each combination of argument types that it has met."""

    def __init__(self, function: Callable[..., Any], reorders_sums: bool) -> None:
        update_wrapper(self, function)
        self._function, self._reorders_sums = function, reorders_sums
        self._versions: dict[Form, Any] = {}

    def __call__(self, *arguments: Any) -> int:
        numbers: list[Any] = []
        form = flattened(arguments, numbers)
        result = (self._versions.get(form) or self._load(form))(*numbers)
        if result == FAILED:  # Kernels raise nothing else, and this only under NUMBA_BOUNDSCHECK=1.
            raise IndexError(f"an index is out of bounds in the kernel {self._function.__name__}")
        return int(result)

    def _load(self, form: Form) -> Any:
        with cache.building:
            if form not in self._versions:
                entry = Entry.of(form)
                self._versions[form] = _callable(self._machine_code(entry), entry)
            return self._versions[form]

    def _machine_code(self, entry: Entry) -> bytes:
        name = self._file_name(entry)
        with suppress(OSError):
            stored = (cache.folder() / name).read_bytes()
            code = stored[_CHECKSUM_BYTES:]
            if code and stored[:_CHECKSUM_BYTES] == _checksum(code):  # Damaged code would crash the process.
                return code
        _announce_compiling()
        from wenju.runtime import compiler

        module = compiler.compiled(self._function, entry, self._reorders_sums)
        code = _this_machine().emit_object(module)
        if compiler.is_self_contained(module):
            cache.store(name, [_checksum(code), code])
        else:  # The run still works. The tests take this warning for an error.
            warnings.warn(f"{self._function.__name__} calls into numba, and cannot be cached", stacklevel=1)
        return code

    def _file_name(self, entry: Entry) -> str:
        """A name that changes whenever the machine code would."""
        function = self._function
        sources = _fingerprint_of_sources(Path(function.__code__.co_filename).parent)
        bounds_checks = os.environ.get("NUMBA_BOUNDSCHECK", "")
        parts = (
            function.__module__,
            sources,
            entry.source,
            bounds_checks,
            llvmlite.__version__,
            *_processor(),
        )
        return f"{function.__name__}-{cache.fingerprint(part.encode() for part in parts)}.kernel"


def _callable(code: bytes, entry: Entry) -> Any:
    """Load the machine code. ctypes releases the GIL during each call."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _this_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(ENTRY)
    engine.detach()  # The engine owns the code, which a thread may still be running when Python exits.
    return ctypes.CFUNCTYPE(ctypes.c_int64, *entry.parameter_types)(address)


def _this_machine() -> Any:
    triple, model, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(model, features, opt=3, jit=True)


@once
def _processor() -> tuple[str, str, str]:
    """LLVM's names for this platform, its processor and the instructions that it has."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every platform.
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code).to_bytes(_CHECKSUM_BYTES)


@once
def _fingerprint_of_sources(package: Path) -> str:
    files = [*sorted(package.glob("*kernels.py")), *(package.parent / name for name in _SHARED_SOURCES)]
    return cache.fingerprint(file.read_bytes() for file in files)


@once
def _announce_compiling() -> None:
    later = (
        "it is kept for later runs"
        if cache.is_writable()
        else "set WENJU_CACHE to a writable folder to keep it"
    )
    notice(f"Compiling for this machine the code that no earlier run has needed; {later}.")
