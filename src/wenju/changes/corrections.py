"""Taking back an export whose `cluster` or `name` cells the user has changed."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.changes import edits
from wenju.collection import reading
from wenju.collection.assignments import UNASSIGNED
from wenju.collection.corpus import Corpus
from wenju.collection.state import Collection
from wenju.output.handout import DOCUMENTS, SUMMARY
from wenju.runtime.errors import InputError
from wenju.sources import ReadOptions
from wenju.sources.files import kinds
from wenju.sources.values import as_text, plain

_VERSIONS_TRIED = 50  # The version that was exported is looked for this many edits back; each costs an undo.
_RECORDS_FOR_COLUMNS = 100  # The columns are those that occur in this many first records.
_NO_CLUSTER = ("", "-1", "unassigned")
_ABSENT = -2  # The label of a document in a version from before it was added.


class _NewCluster(NamedTuple):
    word: str  # what the user typed for it: a new number or a name
    name: str  # "" if it is to be named after its keywords


Destination = int | _NewCluster


class _Sheet(NamedTuple):
    """The file's cells, column by column."""

    ids: list[str]
    clusters: list[str]
    names: list[str] | None  # None if the user took the column out


def apply(current: Collection, path: Path) -> Collection:
    """Make the file's changes as one edit.

    Only the cells that differ from the export count, so edits made since the export are kept.
    """
    book = _sheets_of(path)
    sheet = _read(_records(path, book), path, current.corpus)
    exported = _exported_from(current, sheet)
    rows, known = current.corpus.find(sheet.ids), {c.id: c.name for c in exported.clusters}
    renames, moves = _renames_and_moves(sheet, _labels(exported, sheet), known, path)
    renames = {c: name for c, name in _summary_names(book).items() if known.get(c, name) != name} | renames
    names, new = edits.names_of(current), current
    mentioned = {*renames, *(destination for destination in moves if isinstance(destination, int))}
    if gone := mentioned - names.keys() - {UNASSIGNED}:
        raise InputError(f"{path}: cluster {min(gone)} is gone since the export; export again, or undo that")
    renames = {cluster: name for cluster, name in renames.items() if names[cluster] != name}
    names |= renames
    named, labels = set(renames), current.assignments.labels
    for target, places in moves.items():
        if isinstance(target, _NewCluster):  # The same file applied again finds its new cluster by name.
            name = target.name or None
            target = next((c for c, own in names.items() if name and own == name), new.model.next_id)
            names[target] = name
            if name:
                named.add(target)
        listed = np.unique(rows[places])
        if len(strays := listed[labels[listed] != target]):
            new = edits.moved(new, strays, target)
    if repeated := [name for name in renames.values() if list(names.values()).count(name) > 1]:
        raise InputError(f"{path}: two clusters would be named {repeated[0]!r}; rename one, or merge them")
    if new is current and not renames:
        return current
    mark = current.corpus.fingerprint(np.flatnonzero(new.assignments.labels != labels))
    return edits.finished(
        current, replace(new, named=new.named | named), names, f"apply {path.name} ({mark})"
    )


def _sheets_of(path: Path) -> dict[str, list[dict[str, str]]]:
    """The records of a workbook's summary and documents sheets, under those names; empty for other files."""
    if kinds.kind_by_name(path.name) != "workbook" or not path.is_file():
        return {}
    from python_calamine import CalamineError, CalamineWorkbook

    found: dict[str, list[dict[str, str]]] = defaultdict(list)
    with suppress(CalamineError), CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            if match := re.fullmatch(rf"({SUMMARY}|{DOCUMENTS})( \(\d+\))?", name):
                grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                rows = ([*map(_cell, row)] for row in grid)
                # The header is the first row with a cell `cluster`; the user may have put a title above it.
                header = next((row for row in rows if "cluster" in map(str.lower, row)), [])
                found[match[1]] += [dict(zip(header, row, strict=True)) for row in rows if any(row)]
    return found


def _records(path: Path, book: dict[str, list[dict[str, str]]]) -> list[dict[str, Any]]:
    """The documents' records. If their sheet was renamed, or this is no workbook, it is read as any input."""
    if book.get(DOCUMENTS):
        return book[DOCUMENTS]
    documents = reading.documents_in(path, ReadOptions(usual_text_columns=("cluster",)))
    return [document.fields for document in documents]


def _read(records: list[dict[str, Any]], path: Path, corpus: Corpus) -> _Sheet:
    columns = list(dict.fromkeys(column for record in records[:_RECORDS_FOR_COLUMNS] for column in record))

    def cells(column: str) -> list[str]:
        return [_cell(record.get(column)) for record in records]

    def ours(name: str) -> list[str]:
        """The columns so named, last first: an export's follow the user's, as `name (2)` if need be."""
        return [c for c in reversed(columns) if re.fullmatch(rf"{name}( \(\d+\))?", c.strip(), re.IGNORECASE)]

    if not ours("cluster"):
        raise InputError(f"{path} has no column named cluster: give a file that wenju export wrote")
    # The id column is the one in which most cells are known ids.
    ids = max(map(cells, ours("id") or columns), key=lambda ids: np.count_nonzero(corpus.find(ids) >= 0))
    clusters, ids = cells(ours("cluster")[0]), _as_known(ids, corpus)
    # A `name` before the `cluster` column is the user's own.
    has_names = ours("name") and columns.index(ours("name")[0]) > columns.index(ours("cluster")[0])
    names = cells(ours("name")[0]) if has_names else None
    if len(unknown := np.flatnonzero(corpus.find(ids) < 0)):
        raise InputError(
            f"{path}: no document has the id {ids[unknown[0]]!r}; keep the export's id column as it is"
        )
    return _Sheet(ids, clusters, names)


def _cell(value: Any) -> str:
    """The cell's text, without the apostrophe that an export puts before what looks like a formula."""
    return re.sub(r"^'(?=\s*[=+\-@＝＋－＠])", "", as_text(plain(value))).strip()


def _as_known(ids: list[str], corpus: Corpus) -> list[str]:
    """Restore the ids that a spreadsheet changed, as Excel turns 007 into 7, where only one id fits."""
    if (corpus.find(ids) >= 0).all():
        return ids
    spellings: dict[str, list[str]] = defaultdict(list)
    for known in corpus.ids:
        spellings[(known.lstrip("0") or "0") if known.isdecimal() else known.strip()].append(known)
    return [spellings[name][0] if len(spellings[name]) == 1 else name for name in ids]


def _labels(collection: Collection, sheet: _Sheet) -> NDArray:
    """The cluster that the collection has for each row of the sheet, or _ABSENT."""
    rows = collection.corpus.find(sheet.ids)
    return np.where(rows >= 0, collection.assignments.labels[rows], _ABSENT)


def _exported_from(current: Collection, sheet: _Sheet) -> Collection:
    """The version of the collection that the file agrees with best. The latest wins a tie."""

    def differences(version: Collection) -> int:
        labels, names = _labels(version, sheet).tolist(), edits.names_of(version)
        if _ABSENT in labels:  # This is worse than if both cells of every row differed.
            return len(labels) * 3
        count = sum(cell != str(label) for cell, label in zip(sheet.clusters, labels, strict=True))
        named = zip(sheet.names or (), labels, strict=False)
        return count + sum(cell != names.get(label, "") for cell, label in named)

    version = best = current
    least = differences(current)
    for _ in range(_VERSIONS_TRIED):
        if not least or not version.history or version.history[-1].undo is None:
            break
        version = version.before()
        if (found := differences(version)) < least:
            best, least = version, found
    return best


def _renames_and_moves(
    sheet: _Sheet, labels: NDArray, known: dict[int, str], path: Path
) -> tuple[dict[int, str], dict[Destination, list[int]]]:
    """Return each renamed cluster's new name, and the sheet's rows that go to each destination.

    `labels` are the rows' clusters and `known` the clusters' names, both as they were exported.
    """
    names = sheet.names or [known.get(label, "") for label in labels.tolist()]
    rows = list(zip(sheet.ids, labels.tolist(), sheet.clusters, names, strict=True))
    # A name that is new, and stands in every row that stays in a cluster, renames it.
    staying: dict[int, set[str]] = defaultdict(set)
    for _, label, cluster, name in rows:
        if label >= 0 and cluster == str(label):
            staying[label].add(name)
    renames = {
        c: min(own)
        for c, own in staying.items()
        if len(own) == 1 and min(own) not in (*known.values(), *_NO_CLUSTER)
    }
    # A `name` cell may hold a cluster's old or new name, and a `cluster` cell also its id.
    by_name = dict.fromkeys(_NO_CLUSTER, UNASSIGNED)
    by_name |= {name: c for c, name in [*renames.items(), *known.items()]}
    by_key = by_name | {str(c): c for c in known}
    moves: dict[Destination, list[int]] = defaultdict(list)
    went: dict[str, Destination] = {}
    for place, (document, label, cluster, name) in enumerate(rows):
        is_renamed = name not in (known.get(label, ""), renames.get(label))
        if by_key.get(cluster) == label:  # The `cluster` cell is as it was, so the name decides.
            destination: Destination = by_name.get(name, _NewCluster(name, name)) if is_renamed else label
        elif cluster in by_key:
            destination = by_key[cluster]
            if is_renamed and name and by_name.get(name) != destination:
                raise InputError(
                    f"{path}: {document!r} has the cluster {cluster} but the name {name!r}; mend one"
                )
        elif is_renamed and name not in by_name:
            destination = _NewCluster(cluster, name)
        else:
            destination = _NewCluster(cluster, "" if cluster.isdecimal() else cluster)
        if went.setdefault(document, destination) != destination:
            raise InputError(f"{path}: {document!r} stands twice, with different clusters; keep one row")
        if destination != label:
            moves[destination].append(place)
    return renames, _one_for_each_word(moves)


def _one_for_each_word(moves: dict[Destination, list[int]]) -> dict[Destination, list[int]]:
    """Rows with the same new number make one cluster, even if only one of them gives its name."""
    names = {new.word: new.name for new in moves if isinstance(new, _NewCluster) and new.name}
    joined: dict[Destination, list[int]] = defaultdict(list)
    for destination, places in moves.items():
        if isinstance(destination, _NewCluster):
            destination = destination._replace(name=names.get(destination.word, ""))
        joined[destination] += places
    return joined


def _summary_names(book: dict[str, list[dict[str, str]]]) -> dict[int, str]:
    """The names on a workbook's summary sheet, where a cluster is easiest to rename."""
    pairs = ((record.get("cluster", ""), record.get("name")) for record in book.get(SUMMARY, ()))
    return {int(cluster): name for cluster, name in pairs if cluster.isdecimal() and name}
