"""What was done to a collection, with what it takes to go back.

An undo record is the difference between two plain values, so it needs no code for each kind of edit, and
its size follows the change.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wenju.arrays.packs import Pack, pack
from wenju.collection.files import Saved


class Event(NamedTuple):
    """One edit, discovery or addition."""

    line: str  # says what was done, and tells it from any other
    name: str  # random, and the name of its undo record's file
    undo: bytes | Saved | None  # None if it was done to another result, from which this one inherits


def undo_record(new: Any, old: Any) -> bytes:
    return pack(_difference(new, old))


def undone(new: Any, record: bytes | Saved) -> Any:
    opened = Pack(record) if isinstance(record, bytes) else record.open()
    return _restored(new, opened.filled(opened.outline))


def _difference(new: Any, old: Any) -> dict[str, Any]:
    """What turns `new` back into `old`. It is empty if they are equal."""
    if new is old:
        return {}
    if isinstance(new, dict) and isinstance(old, dict):
        inner = {name: _difference(new.get(name, ...), value) for name, value in old.items()}
        changed, extra = (
            {name: d for name, d in inner.items() if d},
            [name for name in new if name not in old],
        )
        return {"changed": changed, "extra": extra} if changed or extra else {}
    if isinstance(new, csr_array) and isinstance(old, csr_array):
        places = csr_array(_resized(new, old.shape) != old)
        is_same = new.shape == old.shape and not places.nnz
        return {} if is_same else {"places": places, "entries": csr_array(old.multiply(places))}
    if isinstance(new, np.ndarray) and isinstance(old, np.ndarray):
        if new.ndim != 1 or len(new) < len(old) or new.dtype != old.dtype:
            return {} if new.dtype == old.dtype and np.array_equal(new, old) else {"whole": old}
        rows = np.flatnonzero(new[: len(old)] != old)
        is_same = len(new) == len(old) and not len(rows)
        return {} if is_same else {"length": len(old), "steps": np.diff(rows, prepend=0), "values": old[rows]}
    is_comparable = not isinstance(new, np.ndarray | csr_array) and not isinstance(
        old, np.ndarray | csr_array
    )
    return {} if is_comparable and new == old else {"whole": old}


def _restored(new: Any, difference: dict[str, Any]) -> Any:
    if "changed" in difference:
        extra = set(difference["extra"])
        kept = {name: value for name, value in new.items() if name not in extra}
        return kept | {name: _restored(new.get(name), d) for name, d in difference["changed"].items()}
    if "places" in difference:
        within = _resized(new, difference["places"].shape)
        return csr_array(within - within.multiply(difference["places"]) + difference["entries"])
    if "steps" in difference:
        old = new[: difference["length"]].copy()
        old[np.cumsum(difference["steps"])] = difference["values"]
        return old
    return difference.get("whole", new)


def _resized(matrix: csr_array, shape: tuple[int, int]) -> csr_array:
    copy = matrix.copy()
    copy.resize(shape)
    return copy
