"""The system call that swaps two paths in one step, which Python does not wrap."""

import ctypes
import os
import sys
from pathlib import Path

_AT_FDCWD = -100  # tells Linux that a relative path starts at the current folder
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def exchange(first: Path, second: Path) -> bool:
    """Swap two existing paths atomically. Returns False, with nothing changed, if the system cannot."""
    if sys.platform not in ("linux", "darwin"):
        return False
    system = ctypes.CDLL(None)
    one, other = os.fsencode(first), os.fsencode(second)
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _SWAP) == 0)
    return hasattr(system, "renamex_np") and system.renamex_np(one, other, _SWAP) == 0
