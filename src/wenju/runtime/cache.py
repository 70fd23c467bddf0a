"""The per-user cache of compiled code and dictionaries. A run works without it, only slower."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs


def folder() -> Path:
    return Path(os.environ.get("WENJU_CACHE") or platformdirs.user_cache_dir("wenju", appauthor=False))


def is_writable() -> bool:
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
    return os.access(folder(), os.W_OK)


def fingerprint(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8, "little"))
        digest.update(part)
    return digest.hexdigest()[:20]


def store(name: str, parts: Iterable[bytes | memoryview]) -> None:
    """Write a cache file whole or not at all."""
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder()) as scratch:
            draft = Path(scratch, name)
            with draft.open("wb") as file:
                file.writelines(parts)
            draft.replace(folder() / name)
