"""The documents that are worth showing beside another: real matches, with their copies folded."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.neighbors.match_kernels import Matches
from wenju.neighbors.matches import top_matches
from wenju.neighbors.near import Dated, heaviest, near_matches, pair_products
from wenju.search.meaning import MeaningFinder
from wenju.search.similar import Finder, Question

SHOWN = 5
NEIGHBOURS = 10  # enough to leave SHOWN when some are copies, and to shape the map
_LEAST_COSINE = 0.15  # unrelated articles reach 0.1 on common words alone
_COPY_COSINE = 0.9  # a reprint with another byline stays above this
_EXACT_ROWS = 4_000  # with more rows the search is approximate, as an exact one takes quadratic time
_SEARCHED_TERMS = 32  # the approximate search compares only this many of each row's heaviest terms
_POSTINGS_READ = 300  # for each row; half of what stories need, since a missed neighbour matters less here
_CANDIDATES = 60  # when one document is asked about; enough to leave SHOWN once reprints are folded

Alike = tuple[int, float, int]  # a row, its cosine, and how many copies of it are left out


def neighbours_among(matrix: csr_array) -> Matches:
    """Each row's nearest rows, of a matrix whose rows have length 1.

    Among many rows a neighbour may be missed, but each cosine is exact.
    """
    rows = np.arange(matrix.shape[0], dtype=np.int32)
    if len(rows) <= _EXACT_ROWS:
        return top_matches(matrix, matrix, NEIGHBOURS, rows)
    undated = Dated(heaviest(matrix, _SEARCHED_TERMS), np.full(len(rows), np.nan, np.float32))
    found = near_matches(undated, rows, undated, rows, NEIGHBOURS, _POSTINGS_READ)
    asked, ranks = np.nonzero(found.rows >= 0)
    found.scores[asked, ranks] = pair_products(matrix, asked, matrix, found.rows[asked, ranks]).clip(max=1)
    order = np.argsort(-found.scores, axis=1, kind="stable")
    return Matches(np.take_along_axis(found.rows, order, 1), np.take_along_axis(found.scores, order, 1))


def alike(neighbours: Matches, sizes: NDArray | None = None) -> list[list[Alike]]:
    """For each row, its best matches. Copies of each other are one match, and so are the row's own copies.

    `sizes` says how many documents each row stands for; by default, one.
    """
    groups = _copy_groups(neighbours)
    matched = groups[neighbours.rows]  # (rows, neighbours)
    is_repeat = np.zeros(matched.shape, np.bool_)  # of a better match
    for gap in range(1, matched.shape[1]):
        is_repeat[:, gap:] |= matched[:, gap:] == matched[:, :-gap]
    is_kept = (neighbours.scores >= _LEAST_COSINE) & ~is_repeat
    asked, ranks = np.nonzero(is_kept & (is_kept.cumsum(axis=1) <= SHOWN))
    # The copies are the rest of the match's group, without the row itself if it is in that group.
    group = matched[asked, ranks]
    copies = np.bincount(groups, sizes).astype(np.int64)[group] - np.where(group == groups[asked], 2, 1)
    cosines = neighbours.scores[asked, ranks].astype(np.float64).round(2)
    matches = list(
        zip(neighbours.rows[asked, ranks].tolist(), cosines.tolist(), copies.tolist(), strict=True)
    )
    bounds = np.searchsorted(asked, np.arange(len(groups) + 1)).tolist()
    return [matches[start:end] for start, end in pairwise(bounds)]


def alike_among(finder: Finder, row: int) -> list[Alike]:
    """The matches that `alike` would give one document, searched for in the whole corpus."""
    find_near = _near_in_meaning if isinstance(finder, MeaningFinder) else _near_in_words
    near, sizes = find_near(finder, row)
    rows = np.append(row, near)
    neighbours = finder.neighbours(finder.vectors(rows, finder.index.space), len(rows))
    matches = alike(neighbours, np.append(1, sizes))[0]
    return [(int(rows[place]), cosine, copies) for place, cosine, copies in matches]


def _near_in_words(finder: Finder, row: int) -> tuple[NDArray, NDArray]:
    """The rows nearest to this one, and how many documents each stands for.

    Exact copies are folded here already, since they could otherwise fill all the places.
    """
    corpus, index = finder.corpus, finder.index
    scores = index.scores(index.space.vectors(corpus.counts(np.array([row]))))
    scores[row] = 0
    near = np.flatnonzero(scores >= _LEAST_COSINE)
    _, firsts, sizes = np.unique(corpus.keys[near], return_index=True, return_counts=True)
    best = np.argsort(-scores[near[firsts]], kind="stable")[:_CANDIDATES]
    return near[firsts[best]], sizes[best]


def _near_in_meaning(finder: Finder, row: int) -> tuple[NDArray, NDArray]:
    matches = finder.answer(Question(to=finder.corpus.ids_of(np.array([row]))[0], n=_CANDIDATES))
    return finder.corpus.find([match.id for match in matches]), np.ones(len(matches), np.int64)


def _copy_groups(neighbours: Matches) -> NDArray[np.intp]:
    """Number the groups of copies: each row gets the lowest row that a chain of copies links it to."""
    asked, ranks = np.nonzero(neighbours.scores >= _COPY_COSINE)
    others, groups = neighbours.rows[asked, ranks], np.arange(len(neighbours.rows))
    while (groups[asked] != groups[others]).any():
        np.minimum.at(groups, asked, groups[others])
        np.minimum.at(groups, others, groups[asked])
        groups = groups[groups]
    return groups
