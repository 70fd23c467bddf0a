"""Learn the boilerplate: clauses that recur in texts with words of their own, whatever their subject.

A reprint recurs too, but it makes up most of its text. A quotation recurs, but in texts on one subject. To
tell these apart, a few of the texts that hold a clause are examined: its witnesses. The clauses that most of
them share are its passage.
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

# A clause recurs if it is in this many texts, and in this share of them. A rarer one shapes no cluster.
_LEAST_TEXTS, _LEAST_SHARE = 4, 0.002
_WITNESSES = 8  # for each clause; more would cost time in proportion

# These sizes are weights, in which a letter counts 1 and a Chinese character 3.
_LEAST_OWN = 24  # a witness with less than this besides the passage has only a source or a date of its own
_LEAST_OWN_SHARE = 0.25  # of the passage; witnesses with less of their own are reprints of it
_ARTICLE = 600  # a longer passage is a reprinted article, unless it is widespread
_WIDESPREAD = 0.1  # of the texts
_LEAST_LINE = 24  # a passage on a line of its own need only be this long, which is less than LEAST_PASSAGE
_LONG_TEXT = 300  # in such a text any recurring line counts; in a shorter one, it may well be the subject

# A passage is no boilerplate if its witnesses share a subject. That is when their mean cosine is at least
# _SAME_SUBJECT times that of any two texts, plus _MARGIN.
_SAME_SUBJECT, _MARGIN = 1.5, 0.05
_BACKGROUND = 100  # texts that are compared to learn how alike any two are
_OPENING = 300  # characters of a text, which are enough to show its subject


def learn(texts: Sequence[str], tokenizer: Tokenizer) -> Hashes:
    """Return the keys of the boilerplate's clauses. The texts must be distinct, and ordered by content."""
    texts = [*map(without_marks, texts)]
    clauses = Clauses.of(texts)
    keys, firsts, ids = number(clauses.keys)
    least = max(_LEAST_TEXTS, _LEAST_SHARE * len(texts))
    # A byline's label, such as 来源, is boilerplate if it recurs. The rest of its line is not examined.
    is_label = clauses.byline_labels()
    found = np.bincount(ids[is_label], minlength=len(keys)) >= least
    in_body = clauses.line_weights(is_label) == 0
    bounds = np.searchsorted(clauses.texts[in_body], np.arange(len(texts) + 1)).astype(np.int32)
    holds = tallied(ids[in_body], bounds, len(keys))  # (texts, distinct clauses)
    holds.data[:] = 1
    holders = sparse.column_sums(holds)[1]
    recurring = np.flatnonzero(holders >= least)
    if not len(recurring):
        return keys[found]

    weights = clauses.weights[firsts].astype(np.float32)
    witnesses = _first_entries(csr_array(holds[:, recurring].T), _WITNESSES)
    shared, own = _shared_and_own(witnesses, holds[:, recurring], weights[recurring], holds @ weights)
    on_recurring_line = clauses.line_weights(holders[ids] < least) == 0
    is_usually_line = (2 * np.bincount(ids, on_recurring_line) > np.bincount(ids))[recurring]
    is_banner = is_usually_line & ((shared >= _LEAST_LINE) | (own >= _LONG_TEXT))
    is_candidate = (own >= _LEAST_OWN) & ((shared >= LEAST_PASSAGE) | is_banner)
    is_article = (shared > _ARTICLE) & (holders[recurring] < _WIDESPREAD * len(texts))
    is_reprint = is_article | (own < _LEAST_OWN_SHARE * shared)
    is_disclaimer = np.zeros(len(recurring), np.bool_)
    for place in np.flatnonzero(is_candidate).tolist():
        first = firsts[recurring[place]]
        is_disclaimer[place] = in_disclaimer(texts[clauses.texts[first]], int(clauses.starts[first]))
    found[recurring[is_disclaimer]] = True

    # The other candidates are boilerplate if their witnesses, with all candidates removed, differ in subject.
    doubtful = np.flatnonzero(is_candidate & ~is_reprint & ~is_disclaimer)
    if len(doubtful):
        found[recurring[doubtful]] = True
        shortened = without(texts, clauses, removable(clauses, found[ids]))
        rests = [shortened.get(place, text) for place, text in enumerate(texts)]
        background = csr_array(np.arange(len(texts))[None] < _BACKGROUND, dtype=np.float32)
        likeness = _likeness(vstack([background, witnesses[doubtful]], format="csr"), rests, tokenizer)
        found[recurring[doubtful]] = likeness[1:] < _SAME_SUBJECT * likeness[0] + _MARGIN
    return keys[found]


def _first_entries(matrix: csr_array, most: int) -> csr_array:
    """Keep only the first `most` entries of each row. The matrix is changed in place."""
    ranks = np.arange(matrix.nnz) - np.repeat(matrix.indptr[:-1], np.diff(matrix.indptr))
    matrix.data[ranks >= most] = 0
    matrix.eliminate_zeros()
    return matrix


def _shared_and_own(
    witnesses: csr_array, holds: csr_array, weights: NDArray, totals: NDArray
) -> tuple[NDArray, NDArray]:
    """For each clause, the weight of its passage, and the weight that its median witness has besides.

    `witnesses` is (clauses, texts) and `holds` is (texts, clauses). `weights` are those of the clauses, and
    `totals` those of the texts.
    """
    sizes = np.diff(witnesses.indptr)
    common = witnesses @ holds
    common.data[:] = 2 * common.data > np.repeat(sizes, np.diff(common.indptr))
    shared = common @ weights
    lengths = totals[witnesses.indices]
    ascending = lengths[np.lexsort((lengths, np.repeat(np.arange(len(sizes)), sizes)))]
    return shared, ascending[witnesses.indptr[:-1] + sizes // 2] - shared


def _likeness(witnesses: csr_array, texts: list[str], tokenizer: Tokenizer) -> NDArray:
    """The mean cosine between two different texts of each group. `witnesses` is (groups, texts)."""
    used = np.unique(witnesses.indices)
    counts = count([texts[place][:_OPENING] for place in used.tolist()], tokenizer)
    terms = TermCounts(counts, Rules(drop_function_words=True, short_words=False, stems=True))
    vectors, witnesses = terms.vectors(terms.space()), witnesses[:, used]
    sizes = np.diff(witnesses.indptr)
    with_themselves = witnesses @ sparse.squared_lengths(vectors)
    return (sparse.squared_lengths(witnesses @ vectors) - with_themselves) / (sizes * (sizes - 1))
