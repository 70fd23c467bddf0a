"""The per-user cache of compiled code and dictionaries. A run works without it, only slower."""

import functools
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import platformdirs

Value = TypeVar("Value")

# Held while something is loaded or built, so that the threads of a first run don't all build the same thing.
building = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child must not inherit the lock from a thread that it doesn't have.
    os.register_at_fork(
        before=building.acquire, after_in_parent=building.release, after_in_child=building.release
    )


def once(build: Callable[[], Value]) -> Callable[[], Value]:
    """Like `functools.cache`, but a second thread waits for the first one's result."""
    remembered = functools.cache(build)

    @functools.cache
    @functools.wraps(build)
    def built() -> Value:
        with building:
            return remembered()

    return built


def folder() -> Path:
    return Path(os.environ.get("WENJU_CACHE") or platformdirs.user_cache_dir("wenju", appauthor=False))


def is_writable() -> bool:
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
    return os.access(folder(), os.W_OK)


def fingerprint(parts: Iterable[bytes]) -> str:
    """A short hash, for the name of a file that depends on these parts."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8, "little"))
        digest.update(part)
    return digest.hexdigest()[:20]


def store(name: str, parts: Iterable[bytes | memoryview]) -> None:
    """Write a cache file whole or not at all. A folder that cannot be written to is no error."""
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder()) as scratch:
            draft = Path(scratch, name)
            with draft.open("wb") as file:
                file.writelines(parts)
            draft.replace(folder() / name)
