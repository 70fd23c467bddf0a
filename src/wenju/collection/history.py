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

    line: str  # what was done, in words that also tell this event from a different one
    name: str  # random, and the name of its undo record's file
    undo: bytes | Saved | None  # None if the event was inherited from another result, and cannot be undone


def undo_record(new: Any, old: Any) -> bytes:
    """The packed record with which `undone` turns the plain value `new` back into `old`."""
    return pack(_difference(new, old))


def undone(new: Any, record: bytes | Saved) -> Any:
    opened = Pack(record) if isinstance(record, bytes) else record.open()
    return _restored(new, opened.filled(opened.outline))


def _difference(new: Any, old: Any) -> dict[str, Any]:
    """What turns `new` back into `old`. It is empty if they are equal, and its keys say what kind it is."""
    if new is old:
        return {}
    if isinstance(new, dict) and isinstance(old, dict):
        return _dict_difference(new, old)
    if isinstance(new, csr_array) and isinstance(old, csr_array):
        return _matrix_difference(new, old)
    if isinstance(new, np.ndarray) and isinstance(old, np.ndarray):
        return _array_difference(new, old)
    has_array = any(isinstance(value, np.ndarray | csr_array) for value in (new, old))
    return {"whole": old} if has_array or new != old else {}


def _dict_difference(new: dict[str, Any], old: dict[str, Any]) -> dict[str, Any]:
    """`changed` has the difference of each old entry, and `extra` the names that only `new` has."""
    # A missing entry is given as an ellipsis, which differs from every plain value, even None.
    inner = {name: _difference(new.get(name, ...), value) for name, value in old.items()}
    changed = {name: difference for name, difference in inner.items() if difference}
    extra = [name for name in new if name not in old]
    return {"changed": changed, "extra": extra} if changed or extra else {}


def _matrix_difference(new: csr_array, old: csr_array) -> dict[str, Any]:
    """`places` marks the entries that differ, in the old shape, and `entries` has their old values."""
    places = csr_array(_resized(new, old.shape) != old)
    is_same = new.shape == old.shape and not places.nnz
    return {} if is_same else {"places": places, "entries": csr_array(old.multiply(places))}


def _array_difference(new: np.ndarray, old: np.ndarray) -> dict[str, Any]:
    """`values` has the old entries that differ, and `steps` the gaps between them, which compress well."""
    if new.ndim != 1 or len(new) < len(old) or new.dtype != old.dtype:
        return {} if new.dtype == old.dtype and np.array_equal(new, old) else {"whole": old}
    rows = np.flatnonzero(new[: len(old)] != old)
    is_same = len(new) == len(old) and not len(rows)
    return {} if is_same else {"length": len(old), "steps": np.diff(rows, prepend=0), "values": old[rows]}


def _restored(new: Any, difference: dict[str, Any]) -> Any:
    """Apply what `_difference` gave, and return the old value."""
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
