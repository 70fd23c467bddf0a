"""A small corpus's matrix as a table to read: a row for each document, and a column for each term."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wenju.output.names import UniqueNames
from wenju.represent.vectorizing import Vectors
from wenju.runtime.errors import UsageError

MOST_CELLS = 10_000_000  # That is some 20 MB of CSV, nearly all zeros.


def term_table(vectors: Vectors) -> tuple[list[str], Iterator[list[Any]]]:
    """Return the header and rows. The terms that most documents have come first; counts are integers."""
    matrix, terms, ids = vectors
    if len(ids) * len(terms) > MOST_CELLS:
        raise UsageError(
            f"{len(ids):,} documents by {len(terms):,} terms are too many to print: "
            "raise --min-df, or write the sparse matrix with -o DIR alone"
        )
    documents = np.bincount(matrix.indices, minlength=len(terms)).tolist()
    order = sorted(range(len(terms)), key=lambda term: (-documents[term], terms[term]))
    values = matrix[:, order].toarray().astype(np.float64).round(6)
    values = values.astype(np.int64) if (values == values.round()).all() else values
    columns = [*map(UniqueNames().claim, ["id", *(terms[term] for term in order)])]
    return columns, ([name, *row.tolist()] for name, row in zip(ids, values, strict=True))
