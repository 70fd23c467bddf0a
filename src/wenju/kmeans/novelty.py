"""Groups of new rows that the old clusters don't account for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import topics
from wenju.kmeans.points import Points
from wenju.kmeans.solver import Search

DOUBTFUL_SHARE = 0.12  # of rows like the old ones; about 60% of a new subject's rows fit as poorly
LEAST_EVIDENCE = 6.0  # a log likelihood ratio; groups of rows like the old ones stay below it 99% of the time
_FREE_ROWS = 2  # any two alike rows make a group, so they are no evidence
_LEAST_ROWS = 3
_ROWS_PER_START, _MOST_STARTS = 8, 30  # groups start small, since joining them later is easier than dividing
_ROUNDS = 7
_NEARLY_DOUBTFUL = 2  # times the lead of a doubtful row
_CLOSER = 1.2  # two groups are one subject if they are this many times as alike as either is to an old centre
_MOST_GAIN = 2.0  # more would let a centre of two or three rows take whatever shares a word with them
_LEAST_POINTS = 5  # fewer far rows of numbers are likelier outliers than a group
_POINTS_TRIED = 500  # as the middle of a group


class Known(NamedTuple):
    """The old clusters. The first `fitted` centres came from the fit, and the others since."""

    sums: csr_array
    centres: Floats
    gains: Floats  # 0 for a centre that takes no rows
    fitted: int
    may_grow: NDArray[np.bool_]  # centres that were discovered, and may have caught only part of a subject
    examples: csr_array  # some of the rows that made the sums
    example_centres: Indexes


class Survey(NamedTuple):
    """A value for each new row."""

    centres: Indexes  # the centre of its new subject, numbered on from the old ones, or -1
    doubtful: NDArray[np.bool_]  # it fits poorly, and may be the first sign of a subject


def gains_of(centres: Floats, average: Floats, usual: float) -> Floats:
    """What to multiply a small centre's cosines by: made of few rows, it lacks most of its subject's columns.

    `average` is the mean old row, and `usual` its product with a typical centre.
    """
    return np.sqrt(usual / np.maximum(centres @ average, 1e-9)).clip(1, _MOST_GAIN)


def background(sums: csr_array, fitted_centres: Floats) -> tuple[Floats, float]:
    """The last two arguments of `gains_of`, up to a common factor."""
    average = (sparse.column_sums(sums)[0] / max(sums.sum(), 1e-9)).astype(np.float32)
    return average, float(np.median(fitted_centres @ average))


def survey(rows: csr_array, known: Known, arrived: int, search: Search) -> Survey:
    """`rows` are among `arrived` that came in all.

    Doubtful rows are grouped, and each group draws the rows that prefer it to every old centre. Any pile
    has such groups, so one is a new subject only if it draws far more of the new rows than of the old.
    """
    best, leads = _best_and_lead(sparse.multiply(rows, known.centres.T), known)
    old_scores = sparse.multiply(known.examples, known.centres.T)
    own = np.arange(len(old_scores)), known.example_centres
    old_scores[own] = topics.held_out_scores(known.examples, known.example_centres, known.sums)
    old_best, old_leads = _best_and_lead(old_scores, known)
    least_lead = max(float(np.quantile(old_leads, DOUBTFUL_SHARE)), 1e-6)
    doubtful, labels = leads < least_lead, np.full(len(best), -1, np.int32)
    starters = np.flatnonzero(doubtful & (np.diff(rows.indptr) > 0))
    if len(starters) < _LEAST_ROWS:
        return Survey(labels, doubtful)

    scale = background(known.sums, known.centres[: known.fitted])
    starts = int(np.clip(len(starters) // _ROWS_PER_START, 1, _MOST_STARTS))
    labels[starters] = topics.learn(rows[starters], starts, search)
    labels, scores, centres = _settled(rows, labels, best, scale)
    doubtful |= (
        (labels >= 0)
        & (np.bincount(labels + 1)[labels + 1] >= _LEAST_ROWS)
        & (leads < _NEARLY_DOUBTFUL * least_lead)
    )
    old_pulls = sparse.multiply(known.examples, centres.T) * gains_of(centres, *scale) / old_best[:, None]
    groups = [np.flatnonzero(labels == group) for group in range(len(centres))]
    novel = [
        members
        for members, pulls in zip(groups, old_pulls.T, strict=True)
        if len(members) >= _LEAST_ROWS
        and _evidence(scores[members] / best[members], pulls, arrived) > LEAST_EVIDENCE
    ]
    labels[:] = -1
    for number, members in enumerate(_merged(rows, novel, known.centres[: known.fitted])):
        labels[members] = number
    labels, _, centres = _settled(rows, labels, best, scale)
    return Survey(np.append(_places(centres, known), -1).astype(np.int32)[labels], doubtful)


def _best_and_lead(cosines: Floats, known: Known) -> tuple[Floats, Floats]:
    """Each row's best score, and its lead over the mean, which common words and length affect less."""
    best = np.maximum((cosines * known.gains).max(axis=1), 1e-6)
    return best, best - (cosines[:, : known.fitted].mean(axis=1) if known.fitted > 1 else 0)


def _settled(
    rows: csr_array, labels: Indexes, best: Floats, scale: tuple[Floats, float]
) -> tuple[Indexes, Floats, Floats]:
    """Each row, itself left out, chooses a group that beats its `best`. Returns labels, scores, centres."""
    scores: Floats = np.zeros((len(labels), 1))
    centres: Floats = np.zeros((0, rows.shape[1]), np.float32)
    for number in range(_ROUNDS, -1, -1):
        sizes = np.bincount(labels + 1)[1:]
        kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= (2 if number else _LEAST_ROWS))]
        renumbered = np.full(len(sizes) + 1, -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        labels = renumbered[labels]
        if not len(kept):
            return labels, scores[:, 0], centres[:0]
        sums, members = sparse.group_sums(rows, labels, len(kept)), np.flatnonzero(labels >= 0)
        centres = topics.freeze(sums)
        scores = sparse.multiply(rows, centres.T)
        scores[members, labels[members]] = topics.held_out_scores(rows[members], labels[members], sums)
        scores = scores * gains_of(centres, *scale)
        chosen = np.where(scores.max(axis=1) > best, scores.argmax(axis=1), -1).astype(np.int32)
        if not number or (np.array_equal(chosen, labels) and sizes[kept].min() >= _LEAST_ROWS):
            break
        labels = chosen
    return labels, scores[np.arange(len(labels)), labels], centres


def _evidence(pulls: Floats, old_pulls: Floats, arrived: int) -> float:
    """How unlikely it is that so many rows are drawn so strongly, if they come as the old rows did.

    It is the Poisson log likelihood ratio, at the strength where that is greatest.
    """
    stronger = len(old_pulls) - np.searchsorted(np.sort(old_pulls), np.sort(pulls)[::-1])
    expected = (stronger + 0.5) * arrived / len(old_pulls)
    seen = np.maximum(np.arange(1, len(pulls) + 1) - _FREE_ROWS, expected)
    return float((seen * np.log(seen / expected) - seen + expected).max())


def _merged(rows: csr_array, groups: list[NDArray], old_centres: Floats) -> list[NDArray]:
    """Join groups that are clearly closer to each other than to any old cluster: they are one new subject."""
    while len(groups) > 1:
        labels = np.repeat(np.arange(len(groups)), [len(members) for members in groups])
        centres = topics.freeze(sparse.group_sums(rows[np.concatenate(groups)], labels, len(groups)))
        to_old = (centres @ old_centres.T).max(axis=1)
        lead = np.triu(centres @ centres.T - _CLOSER * np.minimum.outer(to_old, to_old), 1)
        first, second = np.unravel_index(np.argmax(lead), lead.shape)
        if lead[first, second] <= 0:
            break
        groups[first] = np.concatenate([groups[first], groups.pop(second)])
    return groups


def _places(centres: Floats, known: Known) -> NDArray:
    """For each group a new place, or that of an earlier discovery which it belongs to."""
    likeness = centres @ known.centres.T * known.gains
    nearest = likeness.argmax(axis=1)
    joins = known.may_grow[nearest] & (
        likeness.max(axis=1) > _CLOSER * likeness[:, : known.fitted].max(axis=1)
    )
    return np.where(joins, nearest, len(known.centres) + np.cumsum(~joins) - 1)


def tight_groups(points: Floats, reach: float) -> Indexes:
    """For each dense row its group from 0 up, or -1. A group has enough rows within `reach` of its mean."""
    rows, groups = Points(points, "euclidean"), np.full(len(points), -1, np.int32)
    tried = points[:_POINTS_TRIED]
    near = rows.costs(tried) <= reach**2
    while True:
        free = groups < 0
        crowds = (near & free).sum(axis=1)
        if crowds.max() < _LEAST_POINTS:
            return groups
        centre = points[near[crowds.argmax()] & free].mean(axis=0, keepdims=True)
        # Rows just out of reach are the group's own tail, and must not found another beside it.
        groups[free & (rows.costs(centre)[0] <= (2 * reach) ** 2)] = groups.max() + 1
