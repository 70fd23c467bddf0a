"""Texts as short rows for finding stories. A news text says what happened in its headline and first lines."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.hashing import number
from wenju.arrays.kernels import Hashes, Rows
from wenju.arrays.utf8 import Utf8
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.neighbors.stories import shortened
from wenju.represent.sample import is_short
from wenju.settings import Settings
from wenju.sources.items import TITLE_LENGTH, first_line
from wenju.terms.counts import Counts, count, merge
from wenju.terms.rules import Rules
from wenju.terms.space import Space, TermCounts, weights_of

# A text's first term counts 1 + LEAD_BONUS times, and the bonus is halved by term number LEAD_TERMS.
# Both were chosen on news labelled by event.
LEAD_BONUS = 3
LEAD_TERMS = 20
# Terms are weighed as if this many more documents lacked them. Otherwise the words of a small corpus's main
# story would pass for common ones.
UNSEEN_DOCUMENTS = 1_000
# No term counts as being in more than this share of the documents. Otherwise a story that fills a large
# corpus would have no weighty words.
MOST_COMMON = 0.1
# Where less than this share of a text's words are terms, as in Chinese with a space after each character,
# those few say little, and its vector is scaled down.
LEAST_TERMS = 0.25
_KEYS_PER_TALLY = 2_000_000  # bounds the memory of counting terms


class Leads(NamedTuple):
    """A corpus's terms and their frequencies, from which the vectors for stories are made.

    Rare words and numbers are kept, since names and figures are what tells one event from the next.
    """

    rules: Rules
    keys: Hashes  # the terms' keys, sorted
    frequencies: NDArray[np.int32]  # the number of documents that use each term
    documents: int

    @classmethod
    def of(cls, corpus: Corpus, settings: Settings) -> "Leads":
        rules = Rules(
            settings.stop_words,
            settings.cutter.own_words,
            numbers=True,
            short_words=False,  # Datelines and page numbers would give unrelated texts the same opening.
            stems=True,
            characters=is_short(corpus),
        )
        tallies = [(np.zeros(0, np.int64), np.zeros(0, np.int32))]
        for tally in corpus.each(partial(_frequencies, rules)):
            tallies.append(tally)
            if sum(len(keys) for keys, _ in tallies[1:]) > max(_KEYS_PER_TALLY, len(tallies[0][0])):
                tallies = [_added_up(tallies)]
        keys, frequencies = _added_up(tallies)
        order = np.argsort(keys)
        return cls(rules, keys[order], frequencies[order], len(corpus))

    def vectors(self, batch: Batch) -> csr_array:
        """A short row for each document. A term that is not among the keys only adds to its row's length."""
        counts = counts_with_titles(batch)
        terms = TermCounts(counts, self.rules)
        columns = np.searchsorted(self.keys, terms.keys).astype(np.int32)
        is_known = columns < len(self.keys)
        is_known[is_known] = self.keys[columns[is_known]] == terms.keys[is_known]
        frequencies = np.ones(len(columns), np.int32)
        frequencies[is_known] = self.frequencies[columns[is_known]]
        documents = self.documents + UNSEEN_DOCUMENTS
        weights = weights_of(terms.keys, np.minimum(frequencies, MOST_COMMON * documents), documents, "tfidf")
        rows = terms.vectors(Space(self.rules, terms.keys, weights), unit=False)
        share_of_terms = np.diff(rows.indptr) / np.maximum(np.diff(counts.matrix.indptr), 1)
        trust = np.minimum(share_of_terms / LEAST_TERMS, 1)
        rows = shortened(sparse.scaled(sparse.unit_rows(favouring_leads(rows)), trust))
        rows.data[~is_known[rows.indices]] = 0
        rows.eliminate_zeros()
        return sparse.matrix_of(Rows(rows.indptr, columns[rows.indices], rows.data), len(self.keys))

    def matrix(self, corpus: Corpus, order: NDArray) -> csr_array:
        """The vectors of all the corpus's documents, in this order."""
        return sparse.stack([*map(sparse.rows_of, corpus.each(self.vectors))], len(self.keys), order=order)


def favouring_leads(rows: csr_array) -> csr_array:
    """Weigh each row's early entries more, in place. Entries must be in order of first use in the text."""
    lengths = np.diff(rows.indptr)
    bonus = 1 + LEAD_BONUS / (1 + (np.arange(lengths.max(initial=0), dtype=np.float32) / LEAD_TERMS) ** 2)
    rows.data *= bonus[np.arange(rows.nnz, dtype=np.int32) - np.repeat(rows.indptr[:-1], lengths)]
    return rows


def counts_with_titles(batch: Batch) -> Counts:
    """Each document's counts, preceded by those of its title if that is not part of the text.

    A row can then list a word twice; `TermCounts` adds those up.
    """
    counts, titles = batch.counts(), _separate_titles(batch)
    if not any(titles):
        return counts
    by_turns = np.arange(2 * len(batch)).reshape(2, -1).T.ravel()
    words, both, _ = merge([count(titles, batch.counter.tokenizer), counts], by_turns)
    joined = Rows(both.indptr[::2].copy(), both.indices, both.data)
    return Counts(words, sparse.matrix_of(joined, both.shape[1]), counts.keys)


def identities(batch: Batch) -> Hashes:
    """A hash of each document's words and title. Documents with equal hashes have equal vectors."""
    return batch.keys() ^ Utf8.of(_separate_titles(batch)).hashes()


def _separate_titles(batch: Batch) -> list[str]:
    """Each title that is not the text's own first line, and "" for the others."""
    pairs = zip(batch.headlines(), batch.texts(5 * TITLE_LENGTH), strict=True)
    return [
        "" if opening.startswith(title) or first_line(opening) == title else title for title, opening in pairs
    ]


def _frequencies(rules: Rules, batch: Batch) -> tuple[Hashes, NDArray]:
    terms = TermCounts(counts_with_titles(batch), rules)
    return terms.keys, terms.frequencies


def _added_up(tallies: list[tuple[Hashes, NDArray]]) -> tuple[Hashes, NDArray[np.int32]]:
    """Merge several (keys, frequencies) pairs into one."""
    keys, frequencies = map(np.concatenate, zip(*tallies, strict=True))
    distinct, _, ids = number(keys)
    totals = np.bincount(ids, frequencies, len(distinct)).astype(np.int32)
    return distinct[totals > 0], totals[totals > 0]
