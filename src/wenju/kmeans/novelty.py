"""Groups of new rows that the old clusters don't account for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import topics
from wenju.kmeans.points import Points
from wenju.kmeans.solver import KMeansOptions

# A new row is doubtful if it fits worse than all but this share of the old examples. About 60% of a new
# subject's rows do.
DOUBTFUL_SHARE = 0.12
LEAST_EVIDENCE = 6.0  # a log likelihood ratio; groups of rows like the old ones stay below it 99% of the time
_NOTHING = 1e-6  # the score of a row that shares no column with a centre; above 0, so that it can divide
_FREE_ROWS = 2  # any two alike rows make a group, so a group's first two rows are no evidence
_LEAST_ROWS = 3  # the smallest new subject
_ROWS_PER_START, _MOST_STARTS = 8, 30  # groups start small, since joining them later is easier than dividing
_ROUNDS = 7  # the most times that the rows choose their groups again
_NEARLY_DOUBTFUL = 2  # a group's member is doubtful too if its lead is below this many times the usual limit
# Two groups are one subject if one's rows score this share as well at the other's centre as at the old ones.
_AKIN = 0.7
_CLOSER = 1.2  # a group joins an earlier discovery if it is this many times nearer to it than to any fitted
_SMALL_CENTRE = 12  # a centre of n rows has a gain of at most 1 + this / n
_MOST_GAIN = 2.0  # more would let a centre of two or three rows take whatever shares a word with them
_LEAST_POINTS = 5  # in a table, fewer far rows are more likely outliers than a group
_POINTS_TRIED = 500  # only this many of a table's far rows are tried as the middle of a group, to bound time


class Known(NamedTuple):
    """The old clusters. The first `fitted` centres came from the fit, and the others since."""

    sums: csr_array  # (centres, columns): the sum of each centre's rows
    centres: Floats  # (centres, columns), at unit length
    gains: Floats  # each centre's factor from `gains_of`, or 0 if it takes no rows
    fitted: int
    may_grow: NDArray[np.bool_]  # centres that were discovered, and may have caught only part of a subject
    examples: csr_array  # some of the rows that made the sums
    example_centres: Indexes  # the centre that each example went into


class Survey(NamedTuple):
    """What the search for new subjects found, with a value for each new row."""

    centres: Indexes  # its new subject's centre (new ones are numbered after the old), or -1
    doubtful: NDArray[np.bool_]  # whether it fits poorly, and so may be the first sign of a subject


def gains_of(centres: Floats, sizes: NDArray, average: Floats, usual: float) -> Floats:
    """The factor for each centre's cosines. A centre of few rows lacks most of its subject's columns.

    `average` and `usual` come from `background`.
    """
    return np.sqrt(usual / np.maximum(centres @ average, 1e-9)).clip(
        1, np.minimum(1 + _SMALL_CENTRE / np.maximum(sizes, 1), _MOST_GAIN)
    )


def background(sums: csr_array, fitted_centres: Floats) -> tuple[Floats, float]:
    """The old rows' total scaled to sum to 1, and its median product with the fitted centres."""
    average = (sparse.column_sums(sums)[0] / max(sums.sum(), 1e-9)).astype(np.float32)
    return average, float(np.median(fitted_centres @ average))


def survey(rows: csr_array, known: Known, arrived: int, options: KMeansOptions) -> Survey:
    """Find new subjects among `rows`, which are some or all of the `arrived` new rows.

    Doubtful rows are grouped, and each group draws the rows that prefer it to every old centre. Any set of
    rows has such groups, so one is a new subject only if it draws far more new rows than old examples.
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
    labels[starters] = topics.learn(rows[starters], starts, options)
    # The old examples choose groups too. As many of them as there are new rows also help to make the groups'
    # centres, which would otherwise be tailored to the new rows.
    new = len(labels)
    both, both_best = vstack([rows, known.examples], format="csr"), np.append(best, old_best)
    everyone = np.append(labels, np.full(len(old_best), -1, np.int32))
    everyone, scores, _ = _settled(both, everyone, both_best, scale, np.arange(len(everyone)) < 2 * new)
    novel, hosts = [], cosines[:, : known.fitted].argmax(axis=1)
    old_hosts = old_scores[:, : known.fitted].argmax(axis=1)
    fair = np.median(old_leads)  # Rows that fit this well show which old subjects are in the news.
    low_lead: float | np.floating
    if options.rows_overlap:  # Leads then vary so little that a multiple of the limit would take most rows.
        low_lead = np.quantile(old_leads, _NEARLY_DOUBTFUL * DOUBTFUL_SHARE)
    else:
        low_lead = _NEARLY_DOUBTFUL * least_lead
    # For each old cluster, how many new rows are expected for each of its examples.
    odds = arrived / len(old_best) * _surges(hosts[leads > fair], old_hosts[old_leads > fair], known.fitted)
    for group in range(everyone.max() + 1):
        drawn = np.flatnonzero(everyone == group)
        drawn = drawn[np.argsort(-scores[drawn] / both_best[drawn], kind="stable")]
        members = drawn[drawn < new]
        if len(members) >= _LEAST_ROWS:
            doubtful[members] |= leads[members] < low_lead
            if _evidence(drawn < new, odds[hosts[members]].mean()) > LEAST_EVIDENCE:
                novel.append(members)
    labels[:] = -1
    for number, members in enumerate(_merged(rows, novel, best, scale)):
        labels[members] = number
    labels, _, centres = _settled(rows, labels, best, scale, np.ones(new, np.bool_))
    # The appended -1 is what a label of -1 picks.
    return Survey(np.append(_centre_numbers(centres, known), -1).astype(np.int32)[labels], doubtful)


def _best_and_lead(cosines: Floats, known: Known) -> tuple[Floats, Floats]:
    """Each row's best score, and its lead over its mean score. Common words and length affect a lead less."""
    best = np.maximum((cosines * known.gains).max(axis=1), _NOTHING)
    return best, best - (cosines[:, : known.fitted].mean(axis=1) if known.fitted > 1 else 0)


def _settled(
    rows: csr_array,
    labels: Indexes,
    best: Floats,
    scale: tuple[Floats, float],
    makes_centres: NDArray[np.bool_],
) -> tuple[Indexes, Floats, Floats]:
    """Let each row choose a group that beats its `best` old score, and repeat until none moves.

    Centres are made of the rows that `makes_centres` marks, and a row's own is scored without it. Returns
    each row's group or -1, its score there, and the groups' centres.
    """
    scores: Floats = np.zeros((len(labels), 1))
    centres: Floats = np.zeros((0, rows.shape[1]), np.float32)
    for rounds_left in range(_ROUNDS, -1, -1):
        sizes = np.bincount(labels + 1, makes_centres)[1:]
        least_size = 2 if rounds_left else _LEAST_ROWS  # A pair may still grow, until the last round.
        kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= least_size)]
        renumbered = np.full(len(sizes) + 1, -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        labels = renumbered[labels]
        if not len(kept):
            return labels, scores[:, 0], centres[:0]
        members = np.flatnonzero((labels >= 0) & makes_centres)
        sums = sparse.group_sums(rows, np.where(makes_centres, labels, -1), len(kept))
        centres = topics.freeze(sums)
        scores = sparse.multiply(rows, centres.T)
        scores[members, labels[members]] = topics.held_out_scores(rows[members], labels[members], sums)
        scores = scores * gains_of(centres, sizes[kept], *scale)
        chosen = np.where(scores.max(axis=1) > best, scores.argmax(axis=1), -1).astype(np.int32)
        if not rounds_left or (np.array_equal(chosen, labels) and sizes[kept].min() >= _LEAST_ROWS):
            break
        labels = chosen
    return labels, scores[np.arange(len(labels)), labels], centres


def _surges(new: NDArray, old: NDArray, k: int) -> Floats:
    """How many times its usual share each old cluster has of the new rows, where that is beyond chance."""
    counts = np.bincount(new, minlength=k)
    usual = (np.bincount(old, minlength=k) + 1) / (len(old) + k)
    return np.maximum((counts - np.sqrt(counts)) / (len(new) + 1) / usual, 1)


def _evidence(is_new: NDArray[np.bool_], odds: float) -> float:
    """The binomial log likelihood ratio that a group has more new rows than `odds` for each old one.

    `is_new` marks the members, best first. The result is the greatest ratio over all leading parts of that
    list.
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


def _centre_numbers(centres: Floats, known: Known) -> NDArray:
    """For each group, the number of an earlier discovery that it belongs to, or else a new number."""
    likeness = centres @ known.centres.T * known.gains
    nearest = likeness.argmax(axis=1)
    joins = known.may_grow[nearest] & (
        likeness.max(axis=1) > _CLOSER * likeness[:, : known.fitted].max(axis=1)
    )
    return np.where(joins, nearest, len(known.centres) + np.cumsum(~joins) - 1)


def tight_groups(points: Floats, reach: float) -> Indexes:
    """Find crowds among dense rows: enough rows within `reach` of one. Returns each row's group, or -1."""
    rows, groups = Points(points, "euclidean"), np.full(len(points), -1, np.int32)
    tried = points[:_POINTS_TRIED]
    near = rows.costs(tried) <= reach**2
    while True:
        free = groups < 0
        crowds = (near & free).sum(axis=1)
        if crowds.max() < _LEAST_POINTS:
            return groups
        centre = points[near[crowds.argmax()] & free].mean(axis=0, keepdims=True)
        # Take rows up to twice the reach, or the group's outskirts would start another group beside it.
        groups[free & (rows.costs(centre)[0] <= (2 * reach) ** 2)] = groups.max() + 1
