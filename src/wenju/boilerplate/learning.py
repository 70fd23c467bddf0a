"""Boilerplate is what recurs in texts that have words of their own, and tells nothing of their subject.

A reprint recurs too, but it is most of its text. So does a quotation, but in texts about one subject.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from wenju.arrays import sparse
from wenju.arrays.hashing import number
from wenju.arrays.kernels import Hashes
from wenju.boilerplate.clauses import Clauses
from wenju.boilerplate.disclaimers import in_disclaimer
from wenju.boilerplate.marks import without_marks
from wenju.boilerplate.removal import LEAST_PASSAGE, removable, without
from wenju.terms.counts import count, tallied
from wenju.terms.rules import Rules
from wenju.terms.space import TermCounts
from wenju.tokens.tokenizer import Tokenizer

_LEAST_TEXTS = 4
_LEAST_SHARE = 0.002  # of the texts; anything rarer neither forms nor names a cluster
_WITNESSES = 8  # texts that are examined for each clause
# Sizes are weights: a letter counts 1, and a Chinese character 3.
_LEAST_OWN = 24  # less is a source or a date, and no text of its own
_LEAST_OWN_SHARE = 0.25  # of the passage that the texts share
_ARTICLE = 600  # a longer passage is a reprint, unless it is widespread
_WIDESPREAD = 0.1  # of the texts
_LEAST_LINE = 24  # a line of its own may be shorter than a passage
_LONG_TEXT = 300  # in a shorter one, a short line that recurs may well be its subject
# A passage stays if its witnesses' mean cosine is this many times that of any two texts, plus the margin.
_SAME_SUBJECT, _MARGIN = 1.5, 0.05
_BACKGROUND = 100  # texts that show how alike any two are
_OPENING = 300  # characters that show a witness's subject


def learn(texts: Sequence[str], tokenizer: Tokenizer) -> Hashes:
    """The keys of the boilerplate's clauses. The texts are distinct, and ordered by content."""
    texts = [*map(without_marks, texts)]
    clauses = Clauses.of(texts)
    keys, firsts, ids = number(clauses.keys)
    least = max(_LEAST_TEXTS, _LEAST_SHARE * len(texts))
    is_label = clauses.byline_labels()
    labels = np.bincount(ids[is_label], minlength=len(keys)) >= least
    in_body = clauses.line_weights(is_label) == 0
    bounds = np.searchsorted(clauses.texts[in_body], np.arange(len(texts) + 1)).astype(np.int32)
    holds = tallied(ids[in_body], bounds, len(keys))
    holds.data[:] = 1
    holders = sparse.column_sums(holds)[1]
    recurring = np.flatnonzero(holders >= least)
    if not len(recurring):
        return keys[labels]

    weights = clauses.weights[firsts].astype(np.float32)
    witnesses = _first_entries(csr_array(holds[:, recurring].T), _WITNESSES)
    shared, own = _shared_and_own(witnesses, holds[:, recurring], weights[recurring], holds @ weights)
    on_own_line = clauses.line_weights(holders[ids] < least) == 0
    is_line = (2 * np.bincount(ids, on_own_line) > np.bincount(ids))[recurring]
    is_reprint = (own < _LEAST_OWN_SHARE * shared) | (
        (shared > _ARTICLE) & (holders[recurring] < _WIDESPREAD * len(texts))
    )
    is_banner = is_line & ((shared >= _LEAST_LINE) | (own >= _LONG_TEXT))
    is_candidate = (own >= _LEAST_OWN) & ((shared >= LEAST_PASSAGE) | is_banner)
    is_disclaimer = np.zeros(len(recurring), np.bool_)
    for place in np.flatnonzero(is_candidate).tolist():
        first = firsts[recurring[place]]
        is_disclaimer[place] = in_disclaimer(texts[clauses.texts[first]], int(clauses.starts[first]))
    doubtful = np.flatnonzero(is_candidate & ~is_reprint & ~is_disclaimer)

    found = labels.copy()
    found[recurring[is_disclaimer]] = found[recurring[doubtful]] = True
    if len(doubtful):
        rests = without(texts, clauses, removable(clauses, found[ids]))
        anyone = csr_array(np.arange(len(texts))[None] < _BACKGROUND, dtype=np.float32)
        groups = vstack([anyone, witnesses[doubtful]], format="csr")
        likeness = _likeness(groups, [*map(rests.get, range(len(texts)), texts)], tokenizer)
        found[recurring[doubtful]] = likeness[1:] < _SAME_SUBJECT * likeness[0] + _MARGIN
    return keys[found]


def _first_entries(matrix: csr_array, most: int) -> csr_array:
    """Of each row. The matrix is changed."""
    ranks = np.arange(matrix.nnz) - np.repeat(matrix.indptr[:-1], np.diff(matrix.indptr))
    matrix.data[ranks >= most] = 0
    matrix.eliminate_zeros()
    return matrix


def _shared_and_own(
    witnesses: csr_array, holds: csr_array, weights: NDArray, totals: NDArray
) -> tuple[NDArray, NDArray]:
    """For each clause: the weight of what most of its witnesses share, and what a middling one has besides.

    `witnesses` is (clauses, texts), `holds` is (texts, clauses), and `totals` are the texts' weights.
    """
    sizes = np.diff(witnesses.indptr)
    common = witnesses @ holds
    common.data[:] = 2 * common.data > np.repeat(sizes, np.diff(common.indptr))
    shared = common @ weights
    lengths = totals[witnesses.indices]
    ascending = lengths[np.lexsort((lengths, np.repeat(np.arange(len(sizes)), sizes)))]
    return shared, ascending[witnesses.indptr[:-1] + sizes // 2] - shared


def _likeness(witnesses: csr_array, texts: list[str], tokenizer: Tokenizer) -> NDArray:
    """For each row of witnesses, the mean cosine between two of them."""
    used = np.unique(witnesses.indices)
    counts = count([texts[place][:_OPENING] for place in used.tolist()], tokenizer)
    terms = TermCounts(counts, Rules(drop_function_words=True, short_words=False, stems=True))
    vectors, witnesses = terms.vectors(terms.space()), witnesses[:, used]
    sizes = np.diff(witnesses.indptr)
    with_themselves = witnesses @ sparse.squared_lengths(vectors)
    return (sparse.squared_lengths(witnesses @ vectors) - with_themselves) / (sizes * (sizes - 1))
