"""The heaviest entries of rows, and a search that reads only a part of each posting list."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats, Indexes, Rows
from wenju.neighbors.match_kernels import Matches, offer
from wenju.runtime.compiled import helper, kernel, prefetch

# News of one event comes within days. Beyond SAME_DAYS, likeness fades evenly, to nothing at APART_DAYS.
SAME_DAYS = 10
APART_DAYS = 50


class Queries(NamedTuple):
    rows: Rows  # heaviest entries first
    asked: Indexes  # the rows to search for
    places: Indexes  # for each one asked, where it would stand in the index's order
    own: Indexes  # for each one asked, the row that it must not match, or -1
    days: Floats  # for each one asked; NaN if unknown


class Index(NamedTuple):
    """An inverted index. A place is a row's position in the index's order."""

    rows: Rows
    order: Indexes  # the row at each place
    postings: Rows  # for each column, the places that have it among their heaviest, in order
    days: Floats  # the day of the row at each place


class Effort(NamedTuple):
    """The limits on the work for one query."""

    columns: int  # how many of its heaviest columns are looked up
    postings: int  # how many postings are read, over all those columns


class Room(NamedTuple):
    """Scratch space for `near_rows`, since kernels cannot allocate."""

    sums: Floats  # (places,), zeroed: the query's partial score at each place
    touched: Indexes  # (places + 1,): the places whose sum is not zero
    held: Floats  # (columns,), zeroed: the query as a dense row
    candidates: Matches  # (1, how many to score exactly)


@helper
def _nearness(day: float, other: float) -> float:
    """The factor for a score between two days: 1 if they are near or one is NaN, falling to 0."""
    gap = abs(day - other)
    return max(0.0, (APART_DAYS - gap) / (APART_DAYS - SAME_DAYS)) if gap > SAME_DAYS else 1.0


@kernel
def fade(scores: Floats, days: Floats, others: Floats) -> None:
    """Lower each score by how far apart its two days are. An unknown day (NaN) is near every other."""
    for i in range(len(scores)):
        scores[i] *= _nearness(days[i], others[i])


@kernel
def heaviest_means(
    rows: Rows,
    groups: Rows,
    width: int,
    room: tuple[Floats, Indexes],
    means: Rows,
    squares: NDArray[np.float64],
) -> int:
    """Fill `means` with each group's mean row, cut to its `width` heaviest entries, heaviest first.

    `groups` lists each group's rows, whose entries are positive. `squares` receives each uncut mean's squared
    length. `room` is scratch space: a zeroed sum for each column, and a list of columns. Returns the number
    of entries written.
    """
    sums, touched = room
    size = 0
    for group in range(len(squares)):
        first, last = groups.indptr[group], groups.indptr[group + 1]
        filled = 0
        for row in groups.indices[first:last]:
            for j in range(np.uint32(rows.indptr[row]), np.uint32(rows.indptr[row + 1])):
                column = np.uint32(rows.indices[j])
                touched[filled] = column
                filled += sums[column] == 0
                sums[column] += rows.data[j]
        start, square = size, 0.0
        for column in touched[:filled]:
            value = sums[column] / np.float32(last - first)
            sums[column] = 0
            square += value * value
            if size < start + width:
                size += 1
            elif value <= means.data[size - 1]:
                continue
            place = size - 1
            while place > start and value > means.data[place - 1]:
                means.indices[place], means.data[place] = means.indices[place - 1], means.data[place - 1]
                place -= 1
            means.indices[place], means.data[place] = column, value
        means.indptr[group + 1], squares[group] = size, square
    return size


@kernel
def post(rows: Rows, order: Indexes, width: int, postings: Rows) -> None:
    """List under each column the places of the rows that have it among their first `width` entries.

    postings.indptr is zeroed, with one slot more than it ends up using.
    """
    starts = postings.indptr
    for row in order:
        for j in range(rows.indptr[row], min(rows.indptr[row] + width, rows.indptr[row + 1])):
            starts[rows.indices[j] + 2] += 1
    for column in range(2, len(starts)):
        starts[column] += starts[column - 1]
    for place, row in enumerate(order):
        for j in range(rows.indptr[row], min(rows.indptr[row] + width, rows.indptr[row + 1])):
            slot = starts[rows.indices[j] + 1]
            postings.indices[slot], postings.data[slot] = place, rows.data[j]
            starts[rows.indices[j] + 1] += 1


@helper
def _window(postings: Rows, column: int, place: int, size: int) -> tuple[int, int]:
    """The start and end of the `size` postings of a column around `place`, or of all if it has no more."""
    start, end = np.int64(postings.indptr[column]), np.int64(postings.indptr[column + 1])
    if end - start <= size:
        return int(start), int(end)
    low, high = start, end
    while low < high:
        middle = (low + high) // 2
        if postings.indices[middle] < place:
            low = middle + 1
        else:
            high = middle
    first = min(max(low - size // 2, start), end - size)
    return int(first), int(first + size)


@helper
def _find_candidates(queries: Queries, query: int, index: Index, effort: Effort, room: Room) -> None:
    """Leave in room.candidates the places that score best on the query's heaviest columns."""
    sums, touched, (places, scores) = room.sums, room.touched, room.candidates
    rows, postings = queries.rows, index.postings
    start = rows.indptr[queries.asked[query]]
    end = min(start + effort.columns, rows.indptr[queries.asked[query] + 1])
    left, count = effort.postings, 0
    for i in range(start, end):
        first, last = _window(postings, rows.indices[i], queries.places[query], left // (end - i))
        left -= last - first
        value = rows.data[i]
        for j in range(np.uint64(first), np.uint64(last)):
            place = np.uint32(postings.indices[j])
            touched[count] = place
            count += sums[place] == 0
            sums[place] += value * postings.data[j]
    for slot in range(places.shape[1]):
        places[0, slot], scores[0, slot] = -1, 0
    for i in range(count):
        place = np.uint32(touched[i])
        score, sums[place] = sums[place], 0
        if score > scores[0, -1]:
            offer(places, scores, 0, touched[i], score * _nearness(queries.days[query], index.days[place]))


@helper
def _hold(rows: Rows, row: int, factor: int, held: Floats) -> None:
    """Write a sparse row into the dense `held` if `factor` is 1, or clear it again if `factor` is 0."""
    for i in range(np.uint32(rows.indptr[row]), np.uint32(rows.indptr[row + 1])):
        held[np.uint32(rows.indices[i])] = factor * rows.data[i]


@helper
def _product(rows: Rows, row: int, held: Floats) -> float:
    total = np.float32(0)
    for j in range(np.uint32(rows.indptr[row]), np.uint32(rows.indptr[row + 1])):
        total += held[np.uint32(rows.indices[j])] * rows.data[j]
    return float(total)


@kernel
def pair_products(first: Rows, second: Rows, pairs: Indexes, held: Floats, products: Floats) -> None:
    """Fill `products` for (first row, second row) pairs. `held` is a zeroed dense row of scratch space.

    It is fastest if pairs with the same first row are adjacent.
    """
    for pair in range(len(pairs)):
        if pair == 0 or pairs[pair - 1, 0] != pairs[pair, 0]:
            _hold(first, pairs[max(pair - 1, 0), 0], 0, held)
            _hold(first, pairs[pair, 0], 1, held)
        products[pair] = _product(second, pairs[pair, 1], held)


@kernel
def near_rows(queries: Queries, index: Index, effort: Effort, room: Room, matches: Matches) -> None:
    """Fill `matches` with each query's best candidates, scored exactly and lowered if days apart."""
    rows, candidates = index.rows, room.candidates.rows[0]
    for query, asked in enumerate(queries.asked):
        _find_candidates(queries, query, index, effort, room)
        for place in candidates:
            if place >= 0:
                prefetch(rows.indices, rows.indptr[index.order[place]])
                prefetch(rows.data, rows.indptr[index.order[place]])
        _hold(queries.rows, asked, 1, room.held)
        for place in candidates:
            row = index.order[place]
            if place >= 0 and row != queries.own[query]:
                score = _product(rows, row, room.held) * _nearness(queries.days[query], index.days[place])
                offer(matches.rows, matches.scores, query, row, float(np.float32(score)))
        _hold(queries.rows, asked, 0, room.held)
