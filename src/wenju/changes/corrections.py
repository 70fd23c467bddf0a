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

_VERSIONS_TRIED = 50  # how far back an export is looked for in the history
_NO_CLUSTER = ("", "-1", "unassigned")

Destination = (
    int | tuple[str, str]
)  # a cluster that exists, or a new one: the user's word for it and its name


class _Sheet(NamedTuple):
    """The file's rows."""

    ids: list[str]
    clusters: list[str]
    names: list[str] | None  # None if the user took the column out


def apply(current: Collection, path: Path) -> Collection:
    """Only the cells that differ from the export count, so edits made since the export are kept."""
    book = _sheets_of(path)
    sheet = _read(_records(path, book), path, current.corpus)
    exported = _exported_from(current, sheet)
    rows, known = current.corpus.find(sheet.ids), {c.id: c.name for c in exported.clusters}
    renames, moves = _wishes(sheet, _labels(exported, sheet), known, path)
    renames = {c: name for c, name in _summary_names(book).items() if known.get(c, name) != name} | renames
    names, new = edits.names_of(current), current
    if gone := ({*renames, *(d for d in moves if isinstance(d, int))} - names.keys() - {UNASSIGNED}):
        raise InputError(f"{path}: cluster {min(gone)} is gone since the export; export again, or undo that")
    renames = {cluster: name for cluster, name in renames.items() if names[cluster] != name}
    names |= renames
    named, labels = set(renames), current.assignments.labels
    for destination, places in moves.items():
        target = destination
        if not isinstance(target, int):  # The same file applied again finds its new cluster by name.
            name = target[1] or None
            target = next((c for c, own in names.items() if name and own == name), new.model.next_id)
            names[target], named = name, named | {target} if name else named
        if len(strays := np.unique(rows[places][labels[rows[places]] != target])):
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
    """The records on a workbook's summary sheet, and on those of its documents. A header has `cluster`."""
    if kinds.kind_by_name(path.name) != "workbook" or not path.is_file():
        return {}
    from python_calamine import CalamineError, CalamineWorkbook

    found: dict[str, list[dict[str, str]]] = defaultdict(list)
    with suppress(CalamineError), CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            if match := re.fullmatch(rf"({SUMMARY}|{DOCUMENTS})( \(\d+\))?", name):
                rows = (
                    [*map(_cell, row)]
                    for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                )
                header = next((row for row in rows if "cluster" in map(str.lower, row)), [])
                found[match[1]] += [dict(zip(header, row, strict=True)) for row in rows if any(row)]
    return found


def _records(path: Path, book: dict[str, list[dict[str, str]]]) -> list[dict[str, Any]]:
    """Any other sheet may be longer than the documents'. If that was renamed, the longest is read."""
    if book.get(DOCUMENTS):
        return book[DOCUMENTS]
    chunks = reading.stream(path, ReadOptions(usual_text_columns=("cluster",)))
    return [document.fields for chunk in chunks for document in chunk.documents]


def _read(records: list[dict[str, Any]], path: Path, corpus: Corpus) -> _Sheet:
    columns = list(dict.fromkeys(column for record in records[:100] for column in record))

    def cells(column: str) -> list[str]:
        return [_cell(record.get(column)) for record in records]

    def ours(name: str) -> list[str]:
        """An export's columns come after the user's own, with a number if those had the name."""
        return [c for c in reversed(columns) if re.fullmatch(rf"{name}( \(\d+\))?", c.strip(), re.IGNORECASE)]

    if not ours("cluster"):
        raise InputError(f"{path} has no column named cluster: give a file that wenju export wrote")
    ids = max(map(cells, ours("id") or columns), key=lambda ids: np.count_nonzero(corpus.find(ids) >= 0))
    clusters, ids = cells(ours("cluster")[0]), _as_known(ids, corpus)
    names = (
        cells(ours("name")[0])
        if ours("name") and columns.index(ours("name")[0]) > columns.index(ours("cluster")[0])
        else None
    )
    if len(unknown := np.flatnonzero(corpus.find(ids) < 0)):
        raise InputError(
            f"{path}: no document has the id {ids[unknown[0]]!r}; keep the export's id column as it is"
        )
    return _Sheet(ids, clusters, names)


def _cell(value: Any) -> str:
    """Without the apostrophe that keeps a spreadsheet from reading a formula."""
    return re.sub(r"^'(?=\s*[=+\-@＝＋－＠])", "", as_text(plain(value))).strip()


def _as_known(ids: list[str], corpus: Corpus) -> list[str]:
    """Excel strips the zeros from 007 in a CSV file."""
    if (corpus.find(ids) >= 0).all():
        return ids
    spellings: dict[str, list[str]] = defaultdict(list)
    for known in corpus.ids:
        spellings[(known.lstrip("0") or "0") if known.isdecimal() else known.strip()].append(known)
    return [spellings[name][0] if len(spellings[name]) == 1 else name for name in ids]


def _labels(collection: Collection, sheet: _Sheet) -> NDArray:
    """Each row's cluster; a document that had not come yet gets -2."""
    rows = collection.corpus.find(sheet.ids)
    return np.where(rows >= 0, collection.assignments.labels[rows], -2)


def _exported_from(current: Collection, sheet: _Sheet) -> Collection:
    """The version of the collection that the file agrees with best. The latest wins a tie."""

    def differences(version: Collection) -> int:
        labels, names = _labels(version, sheet).tolist(), edits.names_of(version)
        if -2 in labels:
            return len(labels) * 3
        of_names = zip(sheet.names or (), labels, strict=False)
        return sum(cell != str(label) for cell, label in zip(sheet.clusters, labels, strict=True)) + sum(
            cell != names.get(label, "") for cell, label in of_names
        )

    version = best = current
    least = differences(current)
    for _ in range(_VERSIONS_TRIED):
        if not least or not version.history or version.history[-1].undo is None:
            break
        version = version.before()
        if (found := differences(version)) < least:
            best, least = version, found
    return best


def _wishes(
    sheet: _Sheet, labels: NDArray, known: dict[int, str], path: Path
) -> tuple[dict[int, str], dict[Destination, list[int]]]:
    """The new names, and the places of the rows that go to each destination."""
    by_key = {name: c for c, name in known.items()} | {str(c): c for c in known}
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
    by_name = {name: c for c, name in (known | renames).items()} | {name: c for c, name in known.items()}
    by_key, by_name = (
        dict.fromkeys(_NO_CLUSTER, UNASSIGNED) | table for table in (by_name | by_key, by_name)
    )
    moves: dict[Destination, list[int]] = defaultdict(list)
    went: dict[str, Destination] = {}
    for place, (document, label, cluster, name) in enumerate(rows):
        is_renamed = name not in (known.get(label, ""), renames.get(label))
        if by_key.get(cluster) == label:
            destination: Destination = by_name.get(name, (name, name)) if is_renamed else label
        elif cluster in by_key:
            destination = by_key[cluster]
            if is_renamed and name and by_name.get(name) != destination:
                raise InputError(
                    f"{path}: {document!r} has the cluster {cluster} but the name {name!r}; mend one"
                )
        else:
            new_name = name if is_renamed and name not in by_name else "" if cluster.isdecimal() else cluster
            destination = (cluster, new_name)
        if went.setdefault(document, destination) != destination:
            raise InputError(f"{path}: {document!r} stands twice, with different clusters; keep one row")
        if destination != label:
            moves[destination].append(place)
    return renames, _one_for_each_word(moves)


def _one_for_each_word(moves: dict[Destination, list[int]]) -> dict[Destination, list[int]]:
    """Rows with the same new number make one cluster, even if only one of them gives its name."""
    names = {d[0]: d[1] for d in moves if not isinstance(d, int) and d[1]}
    joined: dict[Destination, list[int]] = defaultdict(list)
    for destination, places in moves.items():
        joined[
            destination if isinstance(destination, int) else (destination[0], names.get(destination[0], ""))
        ] += places
    return joined


def _summary_names(book: dict[str, list[dict[str, str]]]) -> dict[int, str]:
    """The names on a workbook's summary sheet, where a cluster is easiest to rename."""
    pairs = ((record.get("cluster", ""), record.get("name")) for record in book.get(SUMMARY, ()))
    return {int(cluster): name for cluster, name in pairs if cluster.isdecimal() and name}
