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

_LEAST_ROW_NUMBERS = 3  # fewer ids that count up from 0 or 1 may well be real ids
_REPEAT_STRIDE = 0x1F3D5B79A1C3E5F7  # any large odd number; it is added to a hash once for each repeat


class Arrivals(NamedTuple):
    corpus: Corpus  # the new documents, under ids that are free, and the changed ones, under their old ids
    replaced: NDArray[np.intp]  # for each of them, the row of the old document that it replaces, or -1
    unchanged: int  # how many of the documents read were already there


def sort_out(old: Corpus, read: Read) -> Arrivals:
    """Compare the documents just read with those of `old`.

    A file is recognised by its path, a record by its id, and a record without an id by its content.
    """
    new = read.corpus
    if not len(new):
        return Arrivals(new, np.zeros(0, np.intp), 0)
    contents, is_record = map(np.concatenate, zip(*new.each(_contents), strict=True))
    # Only an old document with the same words as a new one can be unchanged, so only those are read.
    alike = np.flatnonzero(lookup(new.keys, old.keys) >= 0)
    old_contents = np.zeros(len(old), np.int64)
    if len(alike):
        old_contents[alike] = np.concatenate([found for found, _ in old.only(alike).each(_contents)])
    pairs, everyone, sources = _Pairs(old, new), np.arange(len(new)), _sources(new.ids)

    # An unchanged document has its old content. The sum of two hashes is a hash of both.
    pairs.match(old.addresses + old_contents, new.addresses + contents, everyone, alike)
    pairs.match(old.id_hashes + old_contents, new.id_hashes + contents, everyone, alike)
    may_replace = _pair_numbered(pairs, read, sources, old_contents, contents, alike)
    fresh = np.flatnonzero(pairs.old_rows < 0)

    # Of the others, a changed document has an old one's address or id. The rest are new.
    pairs.match(old.addresses, new.addresses, np.flatnonzero(may_replace))
    pairs.match(old.id_hashes, new.id_hashes, np.flatnonzero(may_replace & is_record))
    ids = _free_ids(old, read, pairs.old_rows, sources)
    arrived = compacted(new.only(fresh), [ids[row] for row in fresh])
    return Arrivals(arrived, pairs.old_rows[fresh], unchanged=len(new) - len(fresh))


class _Pairs:
    """Pairs new documents with old ones, each at most once."""

    def __init__(self, old: Corpus, new: Corpus) -> None:
        self.old = old
        self.old_rows = np.full(len(new), -1, np.intp)  # for each new document, its partner's row, or -1
        self._is_free = np.ones(len(old), np.bool_)

    def free(self, old_rows: NDArray) -> NDArray:
        """Those of the old rows that have no partner yet."""
        return old_rows[self._is_free[old_rows]]

    def match(self, old: Hashes, new: Hashes, rows: NDArray, among: NDArray | None = None) -> None:
        """Pair each unpaired new document at `rows` with a free old one that has the same hash.

        `old` and `new` have a hash for every document. `among` limits the old rows that are tried.
        """
        rows = rows[self.old_rows[rows] < 0]
        if not len(rows):
            return
        free = self.free(np.arange(len(old)) if among is None else among)
        free = free[lookup(new[rows], old[free]) >= 0]
        found = lookup(_repeats_apart(old[free]), _repeats_apart(new[rows]))
        partners = free[found[found >= 0]]
        self.old_rows[rows[found >= 0]] = partners
        self._is_free[partners] = False

    def release(self, rows: NDArray) -> None:
        """Undo the pairs of these new documents."""
        partners = self.old_rows[rows]
        self._is_free[partners[partners >= 0]] = True
        self.old_rows[rows] = -1


def _pair_numbered(
    pairs: _Pairs, read: Read, sources: list[NDArray], old_contents: Hashes, contents: Hashes, alike: NDArray
) -> NDArray[np.bool_]:
    """Pair by their content the records whose ids are only row numbers.

    Returns, for each new document, whether its id or address can be trusted to name an old one to replace.
    """
    old, new = pairs.old, read.corpus
    may_replace = ~read.numbered
    at_address, with_id = lookup(old.addresses, new.addresses), old.find(new.ids)
    spare = pairs.free(alike)
    every_id = [*new.ids, *read.left_out]  # Without those that --where left out, row numbers would have gaps.
    # The first id of each source whose id column holds only row numbers.
    counting = {every_id[rows[0]] for rows in _sources(every_id) if _count_up([every_id[r] for r in rows])}
    for rows in sources:
        has_real_ids = not read.numbered[rows].all() and new.ids[rows[0]] not in counting
        if has_real_ids:
            pairs.match(old_contents, contents, rows[read.numbered[rows]], spare)
            continue
        others = rows
        if read.roots.paths and (at_address[rows] >= 0).any():  # A record may have moved within its file.
            in_same_file = spare[lookup(new.addresses[rows], old.addresses[spare]) >= 0]
            pairs.match(old_contents, contents, rows, in_same_file)
            others = rows[pairs.old_rows[rows] < 0]
        # Two days' reviews share a few short texts by chance, but a file under a new name shares most.
        pairs.match(old_contents, contents, others, spare)
        if 2 * np.count_nonzero(pairs.old_rows[others] >= 0) < min(len(others), len(old)):
            pairs.release(others)
        # A row number says which record is meant only if most records have kept theirs.
        partners = pairs.old_rows[rows]
        had_number = (at_address[rows] >= 0) | (with_id[rows] >= 0)
        kept_number = (partners >= 0) & ((partners == at_address[rows]) | (partners == with_id[rows]))
        may_replace[rows] = 2 * kept_number.sum() > had_number.sum()
    return may_replace


def _repeats_apart(hashes: Hashes) -> Hashes:
    """Make equal hashes differ, so that the second copy in one list matches only the second in another."""
    order = np.argsort(hashes, kind="stable")
    repeats = np.empty(len(hashes), np.int64)
    repeats[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
    return hashes + repeats * _REPEAT_STRIDE


def _contents(batch: Batch) -> tuple[Hashes, NDArray[np.bool_]]:
    """For each document, a hash of its content, and whether it is a record rather than a whole file.

    A record's content includes its fields. A file's or a page's does not: they may change when it moves.
    """
    contents, is_record = [], []
    for document in batch.documents():
        is_file = "folder" in document.fields and not document.text_columns
        is_record.append(not is_file or (document.page and not document.path))
        content = document.text
        if not is_file and not document.page:
            content += orjson.dumps(document.fields, option=orjson.OPT_SORT_KEYS).decode()
        contents.append(content)
    hashes = Utf8.of(contents).hashes()
    if "embeddings" in batch.arrays:  # Equal texts may have come with different vectors.
        hashes += batch.keys()
    return hashes, np.array(is_record, np.bool_)


def _sources(ids: list[str]) -> list[NDArray]:
    """Group the rows by their source, which is a file of records or a folder: the id up to its last slash."""
    rows = defaultdict(list)
    for row, name in enumerate(ids):
        rows[name.rpartition("/")[0]].append(row)
    return [*map(np.array, rows.values())]


def _count_up(ids: list[str]) -> bool:
    """Whether an id column holds only row numbers, which start again in every export."""
    tails = {name.rpartition("/")[2] for name in ids}
    if len(ids) < _LEAST_ROW_NUMBERS:
        return False
    return any(all(str(first + row) in tails for row in range(len(ids))) for first in (0, 1))


def _free_ids(old: Corpus, read: Read, old_rows: NDArray, sources: list[NDArray]) -> list[str]:
    """An id for each document read: its partner's if `old_rows` gives it one, and else one that is free.

    If any id of a source is taken, all its new ids are prefixed with the input's name. If there is no
    such name, numeric ids count on from the size of the old corpus.
    """
    ids, numbers, paths = list(read.corpus.ids), count(len(old) + 1), read.roots.paths
    is_taken = (old.find(ids) >= 0) & (old_rows < 0)
    prefix = "" if read.roots.in_ids else next(iter(paths), "")
    if ids == [prefix]:  # The input is one file, whose id is its name already, so its folder's name is used.
        prefix = readable(PurePath(paths[prefix]).parent.name)
    for rows in sources:
        if not is_taken[rows].any():
            continue
        for row in rows[old_rows[rows] < 0].tolist():
            if prefix:
                ids[row] = f"{prefix}/{ids[row]}"
            elif ids[row].isdecimal():
                ids[row] = str(next(numbers))
    unpaired = np.flatnonzero(old_rows < 0)
    wanted = [ids[row] for row in unpaired]
    if (old.find(wanted) >= 0).any() or len(set(wanted)) < len(wanted):
        unique = UniqueIds()
        unique(old.ids)  # This marks the old ids as taken.
        wanted = unique(wanted)
    paired = np.flatnonzero(old_rows >= 0)
    for row, name in zip([*unpaired, *paired], wanted + old.ids_of(old_rows[paired]), strict=True):
        ids[row] = name
    return ids
