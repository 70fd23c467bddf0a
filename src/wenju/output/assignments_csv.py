"""Every document's assignment as CSV. Each edit writes it anew, so it is made by a kernel."""

import codecs
from collections.abc import Iterator
from functools import partial

import numpy as np

from wenju.arrays.utf8 import Utf8
from wenju.collection.assignments import NOTES
from wenju.collection.batch import Batch
from wenju.collection.state import Collection
from wenju.output import kernels
from wenju.output.kernels import Cells, Figures
from wenju.output.rows import Assignment, rounded_scores
from wenju.output.tables import is_formula

_BYTES_BESIDE_TEXTS = 96  # three numbers, and a row's commas, quotes and apostrophes
# The first byte of every sign, space and mark that a formula can open with.
_MAY_OPEN_FORMULA = np.isin(np.arange(256), [*range(33), *b"=+-@\xc2\xe1\xe2\xe3\xef"])


def csv_pieces(collection: Collection, *, for_excel: bool) -> Iterator[bytes | memoryview]:
    """For Excel it has a byte-order mark, CRLF and no live formula; otherwise every value is exact."""
    held, corpus = collection.assignments, collection.corpus
    header = ",".join(Assignment._fields).encode()
    yield codecs.BOM_UTF8 + header + b"\r\n" if for_excel else header + b"\n"
    names = [""] * (collection.model.next_id + 1)  # The last is for the label -1.
    for cluster in collection.clusters:
        names[cluster.id] = cluster.name
    write = partial(
        _rows, _cells(Utf8.of(names), for_excel), _cells(Utf8.of([*NOTES.values()]), False), for_excel
    )
    scores, ids = rounded_scores(collection, held), corpus.id_bytes
    columns = _Sliced(ids), held.labels, scores, held.runners_up, held.notes
    yield from (rows.data for rows in corpus.each(write, *columns))


class _Sliced:
    """Hands each batch only its own ids, so that no Dask worker is sent all of them."""

    def __init__(self, texts: Utf8) -> None:
        self._texts = texts

    def __getitem__(self, span: slice) -> Utf8:
        data, starts, ends = self._texts.take(span)
        return Utf8(data[starts[0] : ends[-1]], starts - starts[0], ends - starts[0])


def _rows(
    names: Cells, notes: Cells, for_excel: bool, batch: Batch, ids: Utf8, *columns: np.ndarray
) -> np.ndarray:
    """One batch's lines. `columns` are its labels, scores, runners-up and notes."""
    labels, scores, runners_up, why = columns
    texts = (
        _cells(ids, for_excel),
        _taken(names, labels),
        _taken(notes, why),
        _cells(batch.title_bytes(), for_excel),
    )
    out = np.empty(
        2 * sum(int(c.texts.lengths.sum()) for c in texts) + _BYTES_BESIDE_TEXTS * len(batch), np.uint8
    )
    return out[: kernels.write_rows(*texts, Figures(labels, scores, runners_up), for_excel, out)]


def _cells(texts: Utf8, for_excel: bool) -> Cells:
    """The texts, with those marked that a spreadsheet would run as formulas."""
    guarded, rows = np.zeros(len(texts.starts), np.bool_), np.flatnonzero(texts.lengths)
    if for_excel:
        rows = rows[_MAY_OPEN_FORMULA[texts.data[texts.starts[rows]]]]
        guarded[rows] = [*map(is_formula, texts.take(rows).texts())]
    return Cells(texts, guarded)


def _taken(cells: Cells, rows: np.ndarray) -> Cells:
    return Cells(cells.texts.take(rows), cells.guarded[rows])
