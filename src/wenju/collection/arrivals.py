"""Which of the documents just read are new to a corpus, which have changed, and which it has already."""

from collections import defaultdict
from itertools import count
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from wenju.arrays.hashing import lookup
from wenju.arrays.kernels import Hashes
from wenju.arrays.utf8 import Utf8
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.reading import Read, compacted
from wenju.sources import UniqueIds
from wenju.sources.files.names import readable

_LEAST_ROW_NUMBERS = 3  # fewer ids that count up from 1 may well be real ones
_STRIDE = 0x1F3D5B79A1C3E5F7  # sets the repeats of a hash apart


class Arrivals(NamedTuple):
    corpus: Corpus  # the new and the changed documents, under ids that are free or their own
    replaced: NDArray[np.intp]  # for each of them, the row of its old self, or -1
    unchanged: int


def sort_out(old: Corpus, read: Read) -> Arrivals:
    """A file is known by its path, a record by its id, and a record without one by its content."""
    new = read.corpus
    if not len(new):
        return Arrivals(new, np.zeros(0, np.intp), 0)
    contents, is_record = map(np.concatenate, zip(*new.each(_contents), strict=True))
    old_contents = np.zeros(len(old), np.int64)
    if len(alike := np.flatnonzero(lookup(new.keys, old.keys) >= 0)):
        old_contents[alike] = np.concatenate([found for found, _ in old.only(alike).each(_contents)])
    pairs, everyone, sources = _Pairs(old, new), np.arange(len(new)), _sources(new.ids)
    pairs.match(old.addresses + old_contents, new.addresses + contents, everyone, alike)
    pairs.match(old.id_hashes + old_contents, new.id_hashes + contents, everyone, alike)
    may_replace = _pair_numbered(pairs, read, sources, old_contents, contents, alike)
    fresh = np.flatnonzero(pairs.selves < 0)
    pairs.match(old.addresses, new.addresses, np.flatnonzero(may_replace))
    pairs.match(old.id_hashes, new.id_hashes, np.flatnonzero(may_replace & is_record))
    ids = _free_ids(old, read, pairs.selves, sources)
    return Arrivals(
        compacted(new.only(fresh), [ids[row] for row in fresh]), pairs.selves[fresh], len(new) - len(fresh)
    )


class _Pairs:
    """Pairs new documents with old ones, each at most once."""

    def __init__(self, old: Corpus, new: Corpus) -> None:
        self.old = old
        self.selves = np.full(len(new), -1, np.intp)
        self._is_free = np.ones(len(old), np.bool_)

    def free(self, old_rows: NDArray) -> NDArray:
        return old_rows[self._is_free[old_rows]]

    def match(self, old: Hashes, new: Hashes, rows: NDArray, among: NDArray | None = None) -> None:
        """Pair those of the `rows` that are still single with free old documents that have their hash."""
        if not len(rows := rows[self.selves[rows] < 0]):
            return
        free = self.free(np.arange(len(old)) if among is None else among)
        free = free[lookup(new[rows], old[free]) >= 0]
        found = lookup(_apart(old[free]), _apart(new[rows]))
        self.selves[rows[found >= 0]] = free[found[found >= 0]]
        self._is_free[free[found[found >= 0]]] = False

    def release(self, rows: NDArray) -> None:
        self._is_free[self.selves[rows][self.selves[rows] >= 0]] = True
        self.selves[rows] = -1


def _pair_numbered(
    pairs: _Pairs, read: Read, sources: list[NDArray], old_contents: Hashes, contents: Hashes, alike: NDArray
) -> NDArray[np.bool_]:
    """Pair the records that have no real id by their content. Returns which documents may replace others."""
    old, new, may_replace = pairs.old, read.corpus, ~read.numbered
    at_address, with_id, spare = lookup(old.addresses, new.addresses), old.find(new.ids), pairs.free(alike)
    every_id = [*new.ids, *read.left_out]  # --where leaves gaps in row numbers
    counting = {every_id[rows[0]] for rows in _sources(every_id) if _count_up([every_id[r] for r in rows])}
    for rows in sources:
        if not read.numbered[rows].all() and new.ids[rows[0]] not in counting:
            pairs.match(old_contents, contents, rows[read.numbered[rows]], spare)
            continue
        others = rows
        if read.roots.paths and (at_address[rows] >= 0).any():  # A record may have moved within its file.
            pairs.match(
                old_contents, contents, rows, spare[lookup(new.addresses[rows], old.addresses[spare]) >= 0]
            )
            others = rows[pairs.selves[rows] < 0]
        # Two days' reviews share a few short texts by chance, but a file under a new name shares most.
        pairs.match(old_contents, contents, others, spare)
        if 2 * np.count_nonzero(pairs.selves[others] >= 0) < min(len(others), len(old)):
            pairs.release(others)
        # A number says which record is meant only if most records have kept theirs.
        selves, had_number = pairs.selves[rows], (at_address[rows] >= 0) | (with_id[rows] >= 0)
        kept_number = (selves >= 0) & ((selves == at_address[rows]) | (selves == with_id[rows]))
        may_replace[rows] = 2 * kept_number.sum() > had_number.sum()
    return may_replace


def _apart(hashes: Hashes) -> Hashes:
    """The second of a hash then matches only a second, and so on."""
    order = np.argsort(hashes, kind="stable")
    repeats = np.empty(len(hashes), np.int64)
    repeats[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
    return hashes + repeats * _STRIDE


def _contents(batch: Batch) -> tuple[Hashes, NDArray[np.bool_]]:
    """A hash of all that each document holds, and whether it is a record. A file's fields follow its path."""
    documents = batch.documents()
    is_record = [
        bool(d.text_columns) or "folder" not in d.fields or (d.page and not d.path) for d in documents
    ]
    held = [
        d.text + orjson.dumps(d.fields, option=orjson.OPT_SORT_KEYS).decode()
        if record and not d.page
        else d.text
        for d, record in zip(documents, is_record, strict=True)
    ]
    hashes = Utf8.of(held).hashes()
    if "embeddings" in batch.arrays:  # Equal texts may have come with different vectors.
        hashes += batch.keys()
    return hashes, np.array(is_record, np.bool_)


def _sources(ids: list[str]) -> list[NDArray]:
    """The rows of each file of records, or of each folder."""
    rows = defaultdict(list)
    for row, name in enumerate(ids):
        rows[name.rpartition("/")[0]].append(row)
    return [*map(np.array, rows.values())]


def _count_up(ids: list[str]) -> bool:
    """Whether an id column holds only row numbers, which start again in every export."""
    tails = {name.rpartition("/")[2] for name in ids}
    return len(ids) >= _LEAST_ROW_NUMBERS and any(
        all(str(number) in tails for number in range(first, first + len(ids))) for first in (0, 1)
    )


def _free_ids(old: Corpus, read: Read, selves: NDArray, sources: list[NDArray]) -> list[str]:
    """Where ids are taken, a source's start with its input's name or, if it has none, count on."""
    ids, numbers = list(read.corpus.ids), count(len(old) + 1)
    is_taken, paths = (old.find(ids) >= 0) & (selves < 0), read.roots.paths
    prefix = "" if read.roots.in_ids else next(iter(paths), "")
    if ids == [prefix]:  # One file, whose id is its name already.
        prefix = readable(PurePath(paths[prefix]).parent.name)
    for rows in sources:
        for row in rows[selves[rows] < 0].tolist() if is_taken[rows].any() else ():
            ids[row] = (
                f"{prefix}/{ids[row]}" if prefix else str(next(numbers)) if ids[row].isdecimal() else ids[row]
            )
    single = np.flatnonzero(selves < 0)
    wanted = [ids[row] for row in single]
    if (old.find(wanted) >= 0).any() or len(set(wanted)) < len(wanted):
        unique = UniqueIds()
        unique(old.ids)
        wanted = unique(wanted)
    paired = np.flatnonzero(selves >= 0)
    for row, name in zip([*single, *paired], wanted + old.ids_of(selves[paired]), strict=True):
        ids[row] = name
    return ids
