"""An inverted index of a corpus's terms. A saved result keeps it, so that only the first query builds it.

It has a segment for each run of batches. Segments hold plain counts, so they never go out of date. One
more file holds what depends on all documents: each term's frequency and each vector's length.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import bundle, sparse
from wenju.collection.corpus import Corpus
from wenju.collection.files import checksum
from wenju.runtime import cache, threads
from wenju.runtime.atomic import new_file
from wenju.runtime.errors import InputError
from wenju.runtime.notices import progress
from wenju.search import kernels
from wenju.search.kernels import Postings, Tally
from wenju.terms.counts import count
from wenju.terms.rules import Rules
from wenju.terms.space import Space, TermCounts, weights_of

_WORDS_PER_SEGMENT = 4_000_000  # This bounds the memory that building a segment takes.
_BYTES_PER_POSTING = 10  # A posting is at most two 32-bit numbers, of five bytes each.

Arrays = dict[str, NDArray]


class Index:
    def __init__(self, corpus: Corpus, rules: Rules, weighting: str, folder: Path | None = None) -> None:
        """Open the index in `folder`, and build what it lacks. Without a folder, it lives in memory."""
        self._corpus, self._rules, self._weighting, self._folder = corpus, rules, weighting, folder
        self._shown = np.zeros(corpus.starts[-1], np.bool_)
        self._shown[corpus.stored_rows] = True
        spans = list(self._spans())
        kept = list(threads.each(self._found, map(self._name, spans)))
        self._segments = [self._segment(*pair) for pair in zip(spans, kept, strict=True)]
        names = [listing.name.encode() for listing in corpus.listings]
        made_for = cache.fingerprint([*names, self._shown.tobytes(), self._variant.encode()])
        name = f"{corpus.listings[-1].name}-whole-{made_for}"
        self._whole = self._found(name) or self._keep(name, self._weighed())
        self.space = Space(rules, self._whole["keys"], self._whole["weights"], weighting)

    def scores(self, query: csr_array) -> NDArray[np.float64]:
        """The cosine of each document with `query`, a matrix of one unit row in this index's `space`."""
        keys, factors = self.space.keys[query.indices], query.data * self.space.weights[query.indices]

        def dot_products(segment: Arrays) -> NDArray:
            is_used = np.isin(keys, segment["keys"][_places(segment, keys)])
            return self._walk(segment, _places(segment, keys[is_used]), factors[is_used], False).sums

        products = np.concatenate(list(threads.each(dot_products, self._segments)))
        return (products * sparse.reciprocal(self._whole["lengths"]))[self._shown]

    @cached_property
    def _variant(self) -> str:
        """A hash that differs if an index was made under other rules or another dictionary."""
        made_with = (self._rules, self._weighting, self._corpus.counter.tokenizer.fingerprint())
        return cache.fingerprint([repr(made_with).encode()])[:8]

    def _spans(self) -> Iterator[range]:
        """Yield each segment's batches: those of a segment on disk, or else as many as fit a new one."""
        listings, start = self._corpus.listings, 0
        numbers = {listing.name: number for number, listing in enumerate(listings)}
        kept = [path.name.split("-")[:2] for path in self._folder.glob("*")] if self._folder else []
        ends = {numbers[first]: numbers[last] + 1 for last, first in kept if {first, last} <= numbers.keys()}
        words = np.cumsum([0, *(listing.sizes.sum() for listing in listings)])
        while start < len(listings):
            fitting = int(np.searchsorted(words, words[start] + _WORDS_PER_SEGMENT))
            end = ends.get(start, min(fitting, len(listings)))
            yield range(start, end)
            start = end

    def _name(self, batches: range) -> str:
        listings = self._corpus.listings
        return f"{listings[batches[-1]].name}-{listings[batches[0]].name}-{self._variant}"

    def _segment(self, batches: range, kept: Arrays | None) -> Arrays:
        """The segment's arrays, built unless `kept` has them, with a mask of the documents not hidden."""
        corpus = self._corpus
        rows = np.arange(corpus.starts[batches.start], corpus.starts[batches.stop])
        if kept is None:
            progress("Indexing the documents")
            with_hidden = replace(corpus, shown=None)
            counts = with_hidden.counts(rows) if len(rows) else count([], corpus.counter.tokenizer)
            kept = self._keep(self._name(batches), _encoded(TermCounts(counts, self._rules)))
        return kept | {"shown": self._shown[rows]}

    def _weighed(self) -> Arrays:
        """Work out what depends on all documents: the terms' keys and weights, and each vector's length."""

        def everything(segment: Arrays, factors: NDArray) -> Tally:
            return self._walk(segment, np.arange(len(segment["keys"])), factors, True)

        segments = self._segments
        counted = threads.each(lambda segment: everything(segment, np.zeros(len(segment["keys"]))), segments)
        keys, places = np.unique(
            np.concatenate([segment["keys"] for segment in segments]), return_inverse=True
        )
        frequencies = np.bincount(places, np.concatenate([tally.frequencies for tally in counted]))
        weights = weights_of(keys, frequencies, len(self._corpus), self._weighting)
        squares = threads.each(
            lambda segment: everything(segment, weights[np.searchsorted(keys, segment["keys"])] ** 2).sums,
            segments,
        )
        lengths = np.sqrt(np.concatenate(list(squares))).astype(np.float32)
        for stale in self._folder.glob("*-whole-*") if self._folder else ():
            with suppress(OSError):
                stale.unlink()
        return {"keys": keys[frequencies > 0], "weights": weights[frequencies > 0], "lengths": lengths}

    def _walk(self, segment: Arrays, terms: NDArray, factors: NDArray, squared: bool) -> Tally:
        """Run `kernels.walk` over these terms, which are given as places among the segment's keys."""
        tally = Tally(np.zeros(len(segment["shown"])), np.zeros(len(terms), np.int64))
        postings, form = Postings(segment["data"], segment["starts"]), (self._weighting == "tfidf", squared)
        kernels.walk(
            postings, terms.astype(np.int32), factors.astype(np.float64), segment["shown"], form, tally
        )
        return tally

    def _found(self, name: str) -> Arrays | None:
        """The arrays in this file, or None. A file that fails the checksum in its name is removed."""
        for path in self._folder.glob(f"{name}-*") if self._folder else ():
            with suppress(OSError):
                if path.name == f"{name}-{checksum(path)}":
                    return bundle.mapped(path)
                path.unlink()
        return None

    def _keep(self, name: str, arrays: Arrays) -> Arrays:
        """Save the arrays and return them mapped from the file, or as they are if it cannot be written."""
        if self._folder is None:
            return arrays
        total = 0
        for piece in bundle.pieces(arrays):
            total = zlib.crc32(piece, total)
        with suppress(InputError, OSError):
            self._folder.mkdir(exist_ok=True)  # No `parents`: a deleted result must not be made again.
            with new_file(self._folder / f"{name}-{total}") as draft, draft.open("wb") as file:
                file.writelines(bundle.pieces(arrays))
            return bundle.mapped(self._folder / f"{name}-{total}")
        return arrays


def _places(segment: Arrays, keys: NDArray) -> NDArray:
    """Where each key is among the segment's. For a key that it lacks, the place holds another key."""
    return np.searchsorted(segment["keys"], keys).clip(max=len(segment["keys"]) - 1)


def _encoded(terms: TermCounts) -> Arrays:
    """A segment's arrays: the sorted keys of its terms, and their posting lists."""
    # One unused key is added, so that no segment is empty.
    keys = np.sort(np.append(terms.keys, np.iinfo(np.int64).max))
    counts = terms.vectors(Space(terms.rules, keys, np.ones(len(keys), np.float32), "tf"), unit=False)
    postings = Postings(
        np.empty(_BYTES_PER_POSTING * counts.nnz, np.uint8), np.empty(len(keys) + 1, np.int64)
    )
    kernels.encode(sparse.rows_of(counts.T.tocsr()), postings)
    return {"keys": keys, "data": postings.data[: postings.starts[-1]].copy(), "starts": postings.starts}
