"""Stories: tight groups of rows, of any size, at a threshold that comes from the data.

A pass finds each group's neighbours by their mean rows, links the groups, and then lets each row move to the
story that suits it best. The threshold is called the cut. A trial at a low cut shows how alike unrelated
groups are by chance in this input, and the real cut is set above that.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.neighbors import near_kernels
from wenju.neighbors.linking import Graph, Groups, link, required
from wenju.neighbors.match_kernels import Matches
from wenju.neighbors.near import Dated, heaviest, heaviest_means, near_matches, pair_products

ROW_ENTRIES = 64  # a row keeps its heaviest entries; more than these find no better stories
LEAST_KEPT = 0.6  # a shortened row is scaled to keep this share of its squared length, as an article does
MEAN_ENTRIES = 256  # a story's mean needs more, as its members differ
NEIGHBOURS = 10  # a story has few relatives, so its tenth neighbour is there by chance
RIVALS = 6  # the stories that a row chooses between
MOST_PASSES = 8  # two are the rule; a story of thousands needs more, as a pass sees only a few neighbours
LEAST_GROWTH = 1.2  # passes end once the pairs of rows within stories grow by less than this factor

# The next seven were fitted together, on news labelled by event and on parts and mixtures of it.
TRIAL_CUT = 0.24  # the cut of the trial that measures chance
LEAST_CUT = 0.22  # the cosine that two lone rows need where nothing is alike by chance
CHANCE_MARGIN = 2.0  # the cut rises by this many times the likeness of chance
SLACK = 0.44  # how much a varied group's threshold falls, since its parts are less like each other
LENGTH_POWER = 0.4  # a row's threshold rises with its entries to this power, as short rows share less
SIZE_PULL = 0.3  # between stories, a row leans to the larger by its size to this power
SIZE_WELCOME = 0.15  # a story's threshold for a row falls by the story's size to this power

FULL_ENTRIES = 24  # a row with this many entries or more must reach the full cut
SHORT_ENTRIES = 6  # the entries of a headline; a story's size counts less for rows with more
FEWEST_ENTRIES = 3  # shorter rows count as this long, so that their threshold falls no further
HIGHEST_CUT = 0.9  # so that near-copies always belong together
_ROWS_PER_STEP = 20_000
_CHANCE_SAMPLE = 3_000  # the groups on which chance is measured; enough for a median


class Stories(NamedTuple):
    labels: Indexes  # -1 for a row that stands alone
    cut: float  # the threshold that was used


class _Pile(NamedTuple):
    """The rows, and what each pass needs to know of them."""

    dated: Dated
    squares: Floats  # each row's squared length, below 1 where `shortened` dropped entries
    entries: Floats  # each row's number of entries, clipped to FEWEST_ENTRIES and FULL_ENTRIES
    settled: NDArray[np.bool_]  # whether each row is in an existing story, and must stay there


class _Summary(NamedTuple):
    """Each group's mean row and mean day, and what linking needs to know of it."""

    means: Dated
    groups: Groups


def shortened(rows: csr_array) -> csr_array:
    """Rows of positive entries and at most unit length, cut down to what `find_stories` needs.

    Where the cut takes most of a very long row, the rest is scaled up, or it would not even match its copy.
    """
    short = heaviest(rows, ROW_ENTRIES)
    lack = LEAST_KEPT * sparse.squared_lengths(rows) * sparse.reciprocal(sparse.squared_lengths(short))
    return sparse.scaled(short, np.sqrt(np.maximum(lack, 1)))


def find_stories(
    rows: csr_array, days: Floats | None = None, tightness: float = 1.0, known: NDArray | None = None
) -> Stories:
    """Label the rows, which come from `shortened` and are ordered by content.

    `days` are day numbers, NaN where unknown. `tightness` multiplies the cut. Rows with a `known` label from
    0 up keep it, and new stories are numbered after those, largest first.
    """
    known = np.full(rows.shape[0], -1) if known is None else known
    if not len(known):
        return Stories(known.astype(np.int32), LEAST_CUT)
    pile, start = _pile(rows, days, known >= 0), _groups_of(known)
    graph = _whole_graph(pile, start)
    cut = _cut(pile, _grow(pile, start, graph, TRIAL_CUT), tightness)
    return Stories(_story_numbers(_grow(pile, start, graph, cut), known), cut)


def centre_scores(rows: csr_array, labels: NDArray) -> Floats:
    """Each row's cosine with the mean of its story, or 0 if it is in none."""
    members, scores = np.flatnonzero(labels >= 0), np.zeros(len(labels), np.float32)
    stories = np.full(len(labels), -1, np.int32)
    stories[members] = _renumbered(labels[members])
    means = heaviest_means(rows, stories, MEAN_ENTRIES)[0]
    scores[members] = _cosines(rows, members, means, stories[members])
    return scores


class Placer(NamedTuple):
    """Assigns new rows to existing stories, without changing those stories."""

    summary: _Summary
    numbers: Indexes  # the label of each story in the summary
    cut: float

    @classmethod
    def of(cls, rows: csr_array, days: Floats, tightness: float, labels: NDArray) -> "Placer":
        pile, start = _pile(rows, days, labels >= 0), _groups_of(labels)
        cut = _cut(pile, _grow(pile, start, _whole_graph(pile, start), TRIAL_CUT), tightness)
        members = np.flatnonzero(labels >= 0)
        in_stories = _pile(rows[members], days[members], np.ones(len(members), np.bool_))
        return cls(_summarise(in_stories, start[members], cut), np.unique(labels[members]), cut)

    def place(self, rows: csr_array, days: Floats) -> tuple[Indexes, Floats]:
        """Each row's story or -1, and its cosine with that story's mean."""
        everyone, stories = np.arange(len(days)), np.arange(len(self.numbers))
        labels, scores = np.full(len(days), -1, np.int32), np.zeros(len(days), np.float32)
        if len(stories):
            pile = _pile(rows, days, np.zeros(len(days), np.bool_))
            rivals = near_matches(pile.dated, everyone, self.summary.means, stories, RIVALS)
            best = _best_story(pile, everyone, labels, rivals, self.summary, self.cut)
            placed = np.flatnonzero(best >= 0)
            labels[placed] = self.numbers[best[placed]]
            scores[placed] = _cosines(rows, placed, self.summary.means.rows, best[placed])
        return labels, scores


def _cosines(rows: csr_array, chosen: NDArray, means: csr_array, stories: NDArray) -> Floats:
    lengths = np.sqrt(sparse.squared_lengths(rows)[chosen] * sparse.squared_lengths(means)[stories])
    return np.minimum(pair_products(means, stories, rows, chosen) * sparse.reciprocal(lengths), 1)


def _groups_of(labels: NDArray) -> Indexes:
    """Label the stories from 0 in their order, and then give each row outside them a group of its own."""
    return _renumbered(np.where(labels >= 0, labels, labels.max() + 1 + np.arange(len(labels))))


def _pile(rows: csr_array, days: Floats | None, settled: NDArray[np.bool_]) -> _Pile:
    days = np.full(rows.shape[0], np.nan, np.float32) if days is None else days.astype(np.float32)
    entries = np.clip(np.diff(rows.indptr), FEWEST_ENTRIES, FULL_ENTRIES).astype(np.float32)
    return _Pile(Dated(rows, days), sparse.squared_lengths(rows), entries, settled)


def _grow(pile: _Pile, labels: Indexes, first_graph: Graph, cut: float) -> Indexes:
    """Merge groups and move rows, pass after pass, until the stories hardly grow. Returns the labels."""
    for number in range(MOST_PASSES):
        pairs = np.square(np.bincount(labels)).sum()
        labels = _merge(pile, labels, None if number else first_graph, cut)
        labels = _move(pile, labels, cut)
        if number and np.square(np.bincount(labels)).sum() < LEAST_GROWTH * pairs:
            break
    return labels


def _merge(pile: _Pile, labels: Indexes, graph: Graph | None, cut: float) -> Indexes:
    """Link the groups. Without a `graph`, their neighbours are searched for again."""
    means, groups = _summarise(pile, labels, cut)
    # The first graph has paired off the lone rows already, so only stories need to look again.
    graph = graph or _graph(means, np.flatnonzero(groups.sizes > 1))
    del means  # as large as the rows, and the linking needs room
    return _renumbered(link(graph, groups, SLACK)[labels])


def _move(pile: _Pile, labels: Indexes, cut: float) -> Indexes:
    """Each row that is not settled goes to the best story that would have it, or stays where it is."""
    summary, moved = _summarise(pile, labels, cut), labels.copy()
    free = np.flatnonzero(~pile.settled)
    rivals = near_matches(pile.dated, free, summary.means, np.flatnonzero(summary.groups.sizes > 1), RIVALS)
    for start in range(0, len(free), _ROWS_PER_STEP):
        part = slice(start, start + _ROWS_PER_STEP)
        rows = free[part]
        best = _best_story(
            pile, rows, labels[rows], Matches(rivals.rows[part], rivals.scores[part]), summary, cut
        )
        moved[rows] = np.where(best >= 0, best, labels[rows])
    return _renumbered(moved)


def _best_story(
    pile: _Pile, rows: NDArray, own: NDArray, rivals: Matches, summary: _Summary, cut: float
) -> Indexes:
    """For each row, the best of the rivals that it is close enough to, or -1.

    Its `own` story is judged as it would be without the row.
    """
    stories, groups = rivals.rows, summary.groups
    nearness = np.ones(stories.shape, np.float32)
    row_days = np.repeat(pile.dated.days[rows], stories.shape[1])
    near_kernels.fade(nearness.ravel(), row_days, summary.means.days[stories].ravel())
    # Take the row out of its own story's size, mean and cohesion.
    is_own, sizes, squares = stories == own[:, None], groups.sizes[stories], pile.squares[rows, None]
    others = np.maximum(sizes - is_own, 1)
    to_others = np.maximum(rivals.scores * sparse.reciprocal(nearness) * sizes - is_own * squares, 0)
    within = groups.cohesion[stories] * sizes**2 - is_own * (2 * to_others + 1)
    likeness, cohesion = nearness * to_others / others, np.maximum(within, others) / others**2

    # A short row says little, so the size of a story says more about where it belongs.
    weight_of_size = others ** np.sqrt(SHORT_ENTRIES / pile.entries[rows, None])
    needed = required(groups.demands[stories], cohesion, SLACK) * np.sqrt(_demands(pile, cut, rows))[:, None]
    is_close = is_own | (likeness * weight_of_size**SIZE_WELCOME >= needed)
    appeal = np.where((stories >= 0) & is_close, likeness / np.sqrt(cohesion) * weight_of_size**SIZE_PULL, 0)
    best = np.take_along_axis(stories, appeal.argmax(axis=1)[:, None], axis=1)[:, 0]
    return np.where(appeal.max(axis=1) > 0, best, -1)


def _demands(pile: _Pile, cut: float, rows: NDArray | slice = slice(None)) -> Floats:
    """The cosine that each row needs to pair with a lone row of its own length."""
    return cut * (pile.entries[rows] / FULL_ENTRIES) ** LENGTH_POWER


def _summarise(pile: _Pile, labels: Indexes, cut: float = 0.0) -> _Summary:
    sizes = np.bincount(labels).astype(np.float64)
    means, squares = heaviest_means(pile.dated.rows, labels, MEAN_ENTRIES)
    cohesion = squares + np.bincount(labels, 1 - pile.squares) / sizes**2
    has_day = ~np.isnan(pile.dated.days)
    with np.errstate(invalid="ignore"):  # 0 / 0 is the NaN of a group without a day
        days = np.bincount(labels, np.where(has_day, pile.dated.days, 0)) / np.bincount(labels, has_day)
    demands, settled = np.bincount(labels, _demands(pile, cut)) / sizes, np.bincount(labels, pile.settled) > 0
    return _Summary(Dated(means, days.astype(np.float32)), Groups(sizes, cohesion, demands, settled))


def _whole_graph(pile: _Pile, labels: Indexes) -> Graph:
    return _graph(_summarise(pile, labels).means, np.arange(labels.max() + 1))


def _graph(means: Dated, asked: NDArray) -> Graph:
    """Link each group in `asked` to its nearest groups."""
    others, scores = near_matches(means, asked, means, np.arange(len(means.days)), NEIGHBOURS)
    found = others >= 0
    return Graph(np.repeat(asked.astype(np.int32), found.sum(axis=1)), others[found], scores[found])


def _cut(pile: _Pile, trial: Indexes, tightness: float) -> float:
    """The cut for these rows. It rises with chance: the median likeness of a group to its last neighbour."""
    means = _summarise(pile, trial).means
    everyone = np.arange(len(means.days))
    asked = everyone[:: len(everyone) // _CHANCE_SAMPLE + 1]
    chance = float(np.median(near_matches(means, asked, means, everyone, NEIGHBOURS).scores[:, -1]))
    return min(tightness * (LEAST_CUT + CHANCE_MARGIN * chance), HIGHEST_CUT)


def _renumbered(labels: NDArray) -> Indexes:
    """The same labels in the same order, numbered from 0 without gaps."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def _story_numbers(groups: Indexes, known: NDArray) -> Indexes:
    """Each row's final label: a known story's own, then new ones by falling size, and -1 for a lone row."""
    sizes = np.bincount(groups)
    numbers = np.full(len(sizes), -1, np.int32)
    numbers[groups[known >= 0]] = known[known >= 0]
    new = np.flatnonzero((sizes > 1) & (numbers < 0))
    numbers[new[np.argsort(-sizes[new], kind="stable")]] = known.max() + 1 + np.arange(len(new))
    return numbers[groups]
