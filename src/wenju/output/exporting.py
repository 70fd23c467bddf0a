"""The user's own rows or files, handed back with their clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.collection import fields, reading
from wenju.collection.assignments import UNASSIGNED
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.state import Collection
from wenju.output import row_files, rows
from wenju.output.folders import write_folders
from wenju.output.handout import opening_sheets
from wenju.output.names import UniqueNames
from wenju.output.row_files import Records
from wenju.runtime.errors import InputError, UsageError, require_whole
from wenju.runtime.notices import counted, notice
from wenju.sources import Document, ReadOptions
from wenju.sources.values import as_text

_CLOCK_SECONDS = 2  # Some file systems keep a file's times no more exactly than this.


def to_file(
    collection: Collection, path: Path, by: Sequence[str], per_cluster: int | None, force: bool
) -> None:
    """Export the rows. A workbook's summary counts all documents, even if only a sample is exported."""
    row_files.check(path, force)
    suffix = path.suffix.lower()
    if by and suffix != ".xlsx":
        raise UsageError("--by adds sheets to a workbook: export to .xlsx, or see wenju show --by")
    by = [*dict.fromkeys(collection.settings.by + rows.require_fields(collection.corpus, by, "--by"))]
    opening = opening_sheets(collection, by) if suffix == ".xlsx" else []
    row_files.write(path, _exported(sampled(collection, per_cluster), suffix), opening)


def sampled(collection: Collection, per_cluster: int | None) -> Collection:
    """Keep `per_cluster` documents of each cluster, chosen by content. Copies are taken last."""
    if per_cluster is None:
        return collection
    require_whole("--per-cluster", per_cluster, 1)
    corpus, drawn = collection.corpus, [np.zeros(0, np.intp)]
    for members in map(collection.members, collection.cluster_ids):
        is_copy = ~np.isin(members, corpus.distinct(members))
        drawn.append(members[np.argsort(is_copy, kind="stable")[:per_cluster]])
    chosen, short = np.sort(np.concatenate(drawn)), sum(len(part) < per_cluster for part in drawn[1:])
    fewer = f"; {short:,} of them had fewer than {per_cluster:,}" if short else ""
    notice(f"Drew {counted(len(chosen), 'document')} from {counted(len(drawn) - 1, 'cluster')}{fewer}.")
    return replace(collection, corpus=corpus.only(chosen), assignments=collection.assignments.take(chosen))


def to_folders(collection: Collection, destination: Path) -> None:
    if collection.is_table:
        raise UsageError("a table's rows are not files: export them with --to FILE")
    folders = {UNASSIGNED: "unassigned", **{c.id: f"{c.id} {c.name}" for c in collection.clusters}}
    corpus, changed = collection.corpus, []

    def entries() -> Iterator[tuple[str, str, str, str]]:
        labels = collection.assignments.labels.tolist()
        for document, label, added in zip(corpus.documents(), labels, corpus.added().tolist(), strict=True):
            if has_changed := _has_changed(collection, document, added):
                changed.append(document.id)
            yield folders[label], document.id, "" if has_changed else document.path, document.text

    write_folders(destination, entries())
    if changed:
        notice(
            f"{len(changed):,} of the original files, such as {changed[0]}, changed after they were read; "
            "the text that was clustered was written instead. `wenju add` takes the changes in."
        )


def _has_changed(collection: Collection, document: Document, added: float) -> bool:
    """Whether the document's file now holds another text. It is read only if touched since it was added."""
    try:
        status = Path(document.path).stat() if document.path else None
    except OSError:
        return False
    if not status or max(status.st_mtime, status.st_ctime) < added - _CLOCK_SECONDS:
        return False
    counter = collection.corpus.counter
    for encoding in dict.fromkeys([collection.settings.encoding, None]):
        try:
            found = reading.documents_in(Path(document.path), ReadOptions(encoding))
        except InputError:
            continue
        if [counter.cleaned(read).text for read in found] == [document.text]:
            return False
    return True


class _Layout(NamedTuple):
    """What an export must know of all the documents before it writes the first."""

    columns: list[str]
    text_columns: set[str]
    is_loose: bool  # whether some document's text is in none of its columns, as a plain file's is
    id_cells: list[str]  # the cells of the column named id


def own_records(corpus: Corpus, kept: NDArray[np.bool_] | None = None) -> Records:
    """The documents' own columns and rows. A document that is no row of a table brings its id and text."""
    return _records(corpus, _layout(corpus), kept)


def _records(corpus: Corpus, layout: _Layout, kept: NDArray[np.bool_] | None = None) -> Records:
    (own, texts, is_loose, _), unique = layout, UniqueNames()
    names = [*map(unique.claim, own)]
    before, after = ([unique.claim("id")], [unique.claim("text")]) if is_loose else ([], [])

    def records() -> Iterator[list[Any]]:
        for document in corpus.documents() if kept is None else compress(corpus.documents(), kept):
            cells = [*map(document.fields.get, own)]
            yield [document.id, *cells, document.text] if is_loose else cells

    return Records([*before, *names, *after], records, ["id", *before, *after, *texts])


def _exported(collection: Collection, suffix: str) -> Records:
    """The documents' own records, each followed by its cluster, for a file with this extension."""
    corpus, layout = collection.corpus, _layout(collection.corpus)
    own = _records(corpus, layout)
    # `edit apply` finds each row by its id, so that is added if no column of the user's holds it.
    needs_id = not (layout.is_loose or layout.id_cells == corpus.ids)
    ours = ["cluster", "name", "score", "note", fields.ADDED, *(["id"] if needs_id else [])]
    headings = dict(zip(ours, map(UniqueNames(taken=own.columns).claim, ours), strict=True))
    # Where cells have types, the columns that a table was clustered by are numbers, however spelled.
    numeric = collection.settings.columns if suffix in (".xlsx", ".parquet") else ()
    places = [own.columns.index(column) for column in numeric]
    is_workbook = suffix == ".xlsx"

    def records() -> Iterator[list[Any]]:
        values = (row.tolist() for part in corpus.each(Batch.values) for row in part)
        times = map(datetime.fromisoformat, fields.added(corpus)) if is_workbook else fields.added(corpus)
        for cells, placed, added in zip(own.rows(), rows.assignments(collection), times, strict=True):
            row = [*cells, placed.cluster, placed.name, placed.score, placed.note, added]
            if needs_id:
                row.append(placed.id)
            for place, value in zip(places, next(values), strict=True) if places else ():
                row[place] = value
            yield row

    # Our columns have their types already, which spares a workbook a pass over all rows to find them.
    kept = [heading for name, heading in headings.items() if is_workbook or name in ("name", "id")]
    return Records([*own.columns, *headings.values()], records, [*own.texts, *kept])


def _layout(corpus: Corpus) -> _Layout:
    parts = list(corpus.each(_layout_of_batch))
    return _Layout(
        list(dict.fromkeys(column for part in parts for column in part.columns)),
        {column for part in parts for column in part.text_columns},
        any(part.is_loose for part in parts),
        [cell for part in parts for cell in part.id_cells],
    )


def _layout_of_batch(batch: Batch) -> _Layout:
    documents = batch.documents()
    return _Layout(
        list(dict.fromkeys(chain.from_iterable(document.fields for document in documents))),
        set(chain.from_iterable(document.text_columns for document in documents)),
        any(map(_is_loose, documents)),
        [as_text(document.fields["id"]) for document in documents if "id" in document.fields],
    )


def _is_loose(document: Document) -> bool:
    """Whether the text is in none of the document's cells, where it may also be a number or a list."""
    if not document.text or document.text_columns:
        return False
    return document.text not in (as_text(c) for c in document.fields.values() if not isinstance(c, str))
