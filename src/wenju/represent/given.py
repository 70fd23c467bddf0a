"""The user's own embeddings: an array, a .npy file, or a column of the records."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.notices import counted
from wenju.sources.tables.columns import find_column, listed

_SEPARATORS = str.maketrans(dict.fromkeys("[](){},;", " "))


def column_of(given: Any) -> str | None:
    """The column that `given` names, or None if it is a file or an array."""
    return str(given) if isinstance(given, str | os.PathLike) and not _is_file(given) else None


def rows_for(given: Any, corpus: Corpus) -> NDArray:
    """A vector for each document, from an array or a file. It may also hold rows that --where left out."""
    try:
        rows = np.load(given, mmap_mode="r") if _is_file(given) else np.asarray(given)
    except OSError as error:
        raise InputError(f"cannot read {given}: {error.strerror}") from None
    except (ValueError, EOFError):
        rows = None
    if not isinstance(rows, np.ndarray) or rows.dtype.kind not in "fiub" or rows.ndim != 2 or not rows.size:
        raise InputError(
            "--vectors takes a table of numbers with a row for each document, as numpy.save writes"
        )
    if len(rows) == len(corpus):
        return rows
    documents = len(corpus if corpus.passed is None else corpus.passed)
    if len(rows) != documents:
        raise InputError(
            f"--vectors has {counted(len(rows), 'row')} for {counted(documents, 'document')}: "
            "give one for each document that is read, in order"
        )
    return rows[corpus.passed]


def in_column(batch: Batch, column: str, ids: list[str]) -> NDArray:
    """Read each document's vector from a column. A cell holds a list of numbers, or such a list as text."""
    rows = []
    for document, name in zip(batch.documents(), ids, strict=True):
        if (found := find_column(column, document.fields)) is None:
            raise UsageError(
                f"{column} is no .npy file, and document {name} has no such column: "
                f"give --vectors a file, or one of {listed(list(document.fields))}"
            )
        cell = document.fields[found]
        try:
            row = np.array(cell.translate(_SEPARATORS).split() if isinstance(cell, str) else cell, np.float64)
        except (ValueError, TypeError):
            row = np.zeros(0)
        if row.ndim != 1 or not row.size:
            raise InputError(f"{found} of document {name} is no list of numbers, such as [0.1, -0.2]")
        rows.append(row)
        require_width(len(row), len(rows[0]), name)
    return np.array(rows)


def units(rows: NDArray, ids: list[str]) -> NDArray[np.float16]:
    """The rows at unit length, in float16. Such rows, as from a result, are not rounded again."""
    if len(faulty := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
        raise InputError(
            f"the vector of document {ids[faulty[0]]} holds a NaN or an infinity: embed it again"
        )
    wide = rows.astype(np.float64)
    if rows.dtype == np.float16 and np.isin(sparse.squared_lengths(wide).round(2), (0, 1)).all():
        return np.asarray(rows)
    # Dividing by the largest value first keeps the squares from overflowing.
    bounded = wide * sparse.reciprocal(np.abs(wide).max(axis=1, keepdims=True))
    return sparse.unit_rows(bounded).astype(np.float16)


def require_width(width: int, usual: int, name: str) -> None:
    if width != usual:
        raise InputError(
            f"the vector of document {name} has {width} numbers, but the earlier ones have {usual}: "
            "embed all with one model"
        )


def _is_file(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".npy"
