"""The user's own rows or files, handed back with their clusters."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wenju.collection import fields, reading
from wenju.collection.assignments import UNASSIGNED
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.state import Collection
from wenju.output import rows
from wenju.output.folders import write_folders
from wenju.output.names import UniqueNames
from wenju.output.tables import write_csv, write_jsonl
from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.notices import notice
from wenju.search.copies import Copy, check_threshold, find_copies
from wenju.sources import Document, ReadOptions
from wenju.sources.values import as_text

_SUFFIXES = (".xlsx", ".csv", ".jsonl")


def to_file(collection: Collection, path: Path, force: bool) -> None:
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise UsageError(f"cannot export to {path.name}: the name must end in {', '.join(_SUFFIXES)}")
    if path.exists() and not force:
        raise UsageError(f"{path} exists: name a new file, or add --force")
    if suffix == ".xlsx":
        from wenju.output.workbook import Sheet, write_xlsx

        summary = Sheet("summary", rows.summary_columns(collection), rows.summary(collection))
        write_xlsx(path, [Sheet("documents", *_exported(collection, typed=True)), summary])
    else:
        (write_csv if suffix == ".csv" else write_jsonl)(path, *_exported(collection))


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


def check_copies(threshold: float, keep_list: str | os.PathLike[str] | None) -> None:
    check_threshold(threshold)
    if keep_list is not None and Path(keep_list).exists():
        raise UsageError(f"{keep_list} exists: name a new file")


def copies_in(corpus: Corpus, threshold: float, keep_list: str | os.PathLike[str] | None) -> list[Copy]:
    """The groups of copies. `keep_list` gets the ids that remain without them."""
    copies = find_copies(corpus, threshold)
    if keep_list is not None:
        dropped = {copy.id for copy in copies if copy.id != copy.kept}
        write_csv(Path(keep_list), ["id"], ([name] for name in corpus.ids if name not in dropped))
    return copies


def _has_changed(collection: Collection, document: Document, added: float) -> bool:
    """Whether the document's file now holds another text. Only one touched since then is read to see."""
    try:
        status = Path(document.path).stat() if document.path else None
    except OSError:
        return False
    # Some file systems keep times only to two seconds.
    if not status or max(status.st_mtime, status.st_ctime) < added - 2:
        return False
    counter = collection.corpus.counter
    for encoding in dict.fromkeys([collection.settings.encoding, None]):
        try:
            found = [
                d
                for chunk in reading.stream(Path(document.path), ReadOptions(encoding))
                for d in chunk.documents
            ]
        except InputError:
            continue
        if [counter.cleaned(d).text for d in found] == [document.text]:
            return False
    return True


def _exported(collection: Collection, typed: bool = False) -> tuple[list[str], Iterator[list[Any]]]:
    """The columns and rows of an export. A document that is no row of a table brings its id and text.

    With `typed`, the columns that a table was clustered by are numbers, however the file spelled them.
    """
    corpus, unique = collection.corpus, UniqueNames()
    own = fields.field_names(corpus)
    is_loose = any(corpus.each(_has_loose_text))
    # `edit apply` finds each row by its id, so that is added if no column of the user's holds it.
    has_id = is_loose or (
        "id" in own and [as_text(cell) for cell in fields.field(corpus, "id")] == corpus.ids
    )
    before = ["id"] if is_loose else []
    after = [*["text"] * is_loose, "cluster", "name", "score", "note", fields.ADDED, *["id"] * (not has_id)]
    own_names = [unique.claim(name) for name in own]
    columns = [*map(unique.claim, before), *own_names, *map(unique.claim, after)]

    def records() -> Iterator[list[Any]]:
        documents = corpus.documents()
        if typed and collection.is_table:
            values = (row.tolist() for part in corpus.each(Batch.values) for row in part)
            numbers = (dict(zip(collection.settings.columns, row, strict=True)) for row in values)
            documents = (d._replace(fields=d.fields | row) for d, row in zip(documents, numbers, strict=True))
        for document, placed, added in zip(
            documents, rows.assignments(collection), fields.added(corpus), strict=True
        ):
            ours = placed._asdict() | {"text": document.text, fields.ADDED: added}
            yield [*map(ours.get, before), *map(document.fields.get, own), *map(ours.get, after)]

    return columns, records()


def _has_loose_text(batch: Batch) -> bool:
    return any(document.text and not document.text_columns for document in batch.documents())
