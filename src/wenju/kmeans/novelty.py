"""Groups of new rows that the old clusters don't account for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import topics
from wenju.kmeans.points import Points
from wenju.kmeans.solver import Search

DOUBTFUL_SHARE = 0.12  # of rows like the old ones; about 60% of a new subject's rows fit as poorly
LEAST_EVIDENCE = 6.0  # a log likelihood ratio; groups of rows like the old ones stay below it 99% of the time
_NOTHING = 1e-6  # the score of a row that shares no column with a centre, so that it can be divided by
_FREE_ROWS = 2  # any two alike rows make a group, so they are no evidence
_LEAST_ROWS = 3
_ROWS_PER_START, _MOST_STARTS = 8, 30  # groups start small, since joining them later is easier than dividing
_ROUNDS = 7
_NEARLY_DOUBTFUL = 2  # times the lead of a doubtful row
_AKIN = 0.7  # of their fit with the old centres; the parts of one subject mostly fit each other better
_CLOSER = 1.2  # a group joins an earlier discovery if it is this many times nearer to it than to the fitted
_SMALL_CENTRE = 12  # rows; the gain of a larger centre falls towards 1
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


def gains_of(centres: Floats, sizes: NDArray, average: Floats, usual: float) -> Floats:
    """What to multiply a small centre's cosines by: made of few rows, it lacks most of its subject's columns.

    `average` is the mean old row, and `usual` its product with a typical centre.
    """
    return np.sqrt(usual / np.maximum(centres @ average, 1e-9)).clip(
        1, np.minimum(1 + _SMALL_CENTRE / np.maximum(sizes, 1), _MOST_GAIN)
    )


def background(sums: csr_array, fitted_centres: Floats) -> tuple[Floats, float]:
    """The `average` and `usual` of `gains_of`."""
    average = (sparse.column_sums(sums)[0] / max(sums.sum(), 1e-9)).astype(np.float32)
    return average, float(np.median(fitted_centres @ average))


def survey(rows: csr_array, known: Known, arrived: int, search: Search) -> Survey:
    """`rows` are among `arrived` that came in all.

    Doubtful rows are grouped, and each group draws the rows that prefer it to every old centre. Any pile
    has such groups, so one is a new subject only if it draws far more of the new rows than of the old.
    """
    cosines = sparse.multiply(rows, known.centres.T)
    best, leads = _best_and_lead(cosines, known)
    old_scores = sparse.multiply(known.examples, known.centres.T)
    own = np.arange(len(old_scores)), known.example_centres
    old_scores[own] = topics.held_out_scores(known.examples, known.example_centres, known.sums)
    old_best, old_leads = _best_and_lead(old_scores, known)
    least_lead = max(float(np.quantile(old_leads, DOUBTFUL_SHARE)), 2 * _NOTHING)
    doubtful, labels = leads < least_lead, np.full(len(best), -1, np.int32)
    starters = np.flatnonzero(doubtful & (np.diff(rows.indptr) > 0))
    if len(starters) < _LEAST_ROWS:
        return Survey(labels, doubtful)

    scale = background(known.sums, known.centres[: known.fitted])
    starts = int(np.clip(len(starters) // _ROWS_PER_START, 1, _MOST_STARTS))
    labels[starters] = topics.learn(rows[starters], starts, search)
    # The examples choose too. As many as there are rows also shape the groups, which would otherwise be
    # tailored to the new rows.
    both, both_best, new = (
        vstack([rows, known.examples], format="csr"),
        np.append(best, old_best),
        len(labels),
    )
    everyone = np.append(labels, np.full(len(old_best), -1, np.int32))
    everyone, scores, _ = _settled(both, everyone, both_best, scale, np.arange(len(everyone)) < 2 * new)
    novel, hosts = [], cosines[:, : known.fitted].argmax(axis=1)
    old_hosts = old_scores[:, : known.fitted].argmax(axis=1)
    fair = np.median(old_leads)  # Rows that fit this well show which old subjects are in the news.
    # Rows that overlap all lead by much the same, so twice a doubtful lead would take in most of them.
    low_lead = (
        np.quantile(old_leads, 2 * DOUBTFUL_SHARE) if search.rows_overlap else _NEARLY_DOUBTFUL * least_lead
    )
    odds = arrived / len(old_best) * _surges(hosts[leads > fair], old_hosts[old_leads > fair], known.fitted)
    for group in range(everyone.max() + 1):
        drawn = np.flatnonzero(everyone == group)
        drawn = drawn[np.argsort(-scores[drawn] / both_best[drawn], kind="stable")]
        if len(members := drawn[drawn < new]) >= _LEAST_ROWS:
            doubtful[members] |= leads[members] < low_lead
            if _evidence(drawn < new, odds[hosts[members]].mean()) > LEAST_EVIDENCE:
                novel.append(members)
    labels[:] = -1
    for number, members in enumerate(_merged(rows, novel, best, scale)):
        labels[members] = number
    labels, _, centres = _settled(rows, labels, best, scale, np.ones(new, np.bool_))
    return Survey(np.append(_places(centres, known), -1).astype(np.int32)[labels], doubtful)


def _best_and_lead(cosines: Floats, known: Known) -> tuple[Floats, Floats]:
    """Each row's best score, and its lead over the mean, which common words and length affect less."""
    best = np.maximum((cosines * known.gains).max(axis=1), _NOTHING)
    return best, best - (cosines[:, : known.fitted].mean(axis=1) if known.fitted > 1 else 0)


def _settled(
    rows: csr_array, labels: Indexes, best: Floats, scale: tuple[Floats, float], shapes: NDArray[np.bool_]
) -> tuple[Indexes, Floats, Floats]:
    """Each row, itself left out, chooses a group that beats its `best`. Returns labels, scores and centres.

    The centres are made of the rows that `shapes` marks.
    """
    scores: Floats = np.zeros((len(labels), 1))
    centres: Floats = np.zeros((0, rows.shape[1]), np.float32)
    for number in range(_ROUNDS, -1, -1):
        sizes = np.bincount(labels + 1, shapes)[1:]
        kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= (2 if number else _LEAST_ROWS))]
        renumbered = np.full(len(sizes) + 1, -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        labels = renumbered[labels]
        if not len(kept):
            return labels, scores[:, 0], centres[:0]
        members = np.flatnonzero((labels >= 0) & shapes)
        sums = sparse.group_sums(rows, np.where(shapes, labels, -1), len(kept))
        centres = topics.freeze(sums)
        scores = sparse.multiply(rows, centres.T)
        scores[members, labels[members]] = topics.held_out_scores(rows[members], labels[members], sums)
        scores = scores * gains_of(centres, sizes[kept], *scale)
        chosen = np.where(scores.max(axis=1) > best, scores.argmax(axis=1), -1).astype(np.int32)
        if not number or (np.array_equal(chosen, labels) and sizes[kept].min() >= _LEAST_ROWS):
            break
        labels = chosen
    return labels, scores[np.arange(len(labels)), labels], centres


def _surges(new: NDArray, old: NDArray, k: int) -> Floats:
    """How many times its usual share each old cluster has of the new rows, where that is beyond chance."""
    counts = np.bincount(new, minlength=k)
    usual = (np.bincount(old, minlength=k) + 1) / (len(old) + k)
    return np.maximum((counts - np.sqrt(counts)) / (len(new) + 1) / usual, 1)


def _evidence(is_new: NDArray[np.bool_], odds: float) -> float:
    """How unlikely it is that so many of a group's members, best first, are new, if `odds` were usual.

    It is the binomial log likelihood ratio, at the rank where that is greatest.
    """
    new, old = np.maximum(np.cumsum(is_new) - _FREE_ROWS, 0), np.cumsum(~is_new) + 0.5
    share, usual = np.maximum(new / (new + old), 1e-9), odds / (1 + odds)
    ratios = new * np.log(share / usual) + old * np.log((1 - share) / (1 - usual))
    return float(np.where(share > usual, ratios, 0).max())


def _merged(
    rows: csr_array, groups: list[NDArray], best: Floats, scale: tuple[Floats, float]
) -> list[NDArray]:
    """Join groups whose rows fit each other's centre nearly as well as any old one: they are one subject."""
    while len(groups) > 1:
        sizes, members = np.array([*map(len, groups)]), np.concatenate(groups)
        labels = np.repeat(np.arange(len(groups)), sizes)
        sums = sparse.group_sums(rows[members], labels, len(groups))
        centres = topics.freeze(sums)
        kinship = (
            sums @ centres.T * gains_of(centres, sizes, *scale) / np.bincount(labels, best[members])[:, None]
        )
        kinship = np.triu(np.maximum(kinship, kinship.T), 1)
        first, second = np.unravel_index(np.argmax(kinship), kinship.shape)
        if kinship[first, second] <= _AKIN:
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
