"""Exact top matches through an inverted index."""

from typing import NamedTuple

import numpy as np

from wenju.arrays.kernels import Floats, Indexes, Rows
from wenju.runtime.compiled import helper, kernel

STRIDE = 64  # sums are scanned in blocks of this many, so that a block without a match is skipped at once
_FEW_TOUCHED = 16  # if a query touches under one row in this many, visiting those beats scanning them all


class Matches(NamedTuple):
    """For each query, its best rows, best first. Unused places hold -1 and 0."""

    rows: Indexes
    scores: Floats


@helper
def offer(rows: Indexes, scores: Floats, query: int, row: int, score: float) -> None:
    """Insert a row into a query's sorted matches, if it scores well enough. The earlier row wins a tie."""
    place = rows.shape[1]
    while place and (
        score > scores[query, place - 1]
        or (score == scores[query, place - 1] and row < rows[query, place - 1])
    ):
        place -= 1
        if place + 1 < rows.shape[1]:
            rows[query, place + 1], scores[query, place + 1] = rows[query, place], scores[query, place]
        rows[query, place], scores[query, place] = row, score


@kernel
def best_rows(queries: Rows, postings: Rows, own: Indexes, sums: Floats, matches: Matches) -> None:
    """Fill `matches` with each query's best rows by dot product. Query i never matches row own[i].

    `postings` lists the rows that use each column. `sums` is zeroed scratch space, with a place for each row
    and a length that is a multiple of STRIDE.
    """
    rows, scores = matches
    starts, posted, values = postings
    last = rows.shape[1] - 1
    for query in range(len(own)):
        touched = 0
        for i in range(queries.indptr[query], queries.indptr[query + 1]):
            column, value = queries.indices[i], queries.data[i]
            touched += starts[column + 1] - starts[column]
            for j in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                sums[np.uint32(posted[j])] += value * values[j]
        if own[query] >= 0:
            sums[own[query]] = 0
        if _FEW_TOUCHED * touched < len(sums):
            for i in range(queries.indptr[query], queries.indptr[query + 1]):
                for j in range(starts[queries.indices[i]], starts[queries.indices[i] + 1]):
                    if sums[posted[j]] >= scores[query, last]:
                        offer(rows, scores, query, posted[j], sums[posted[j]])
                    sums[posted[j]] = 0
            continue
        for stride in range(len(sums) // STRIDE):
            start, floor, above = np.uint64(stride * STRIDE), scores[query, last], False
            for j in range(start, start + np.uint64(STRIDE)):
                above |= sums[j] > floor
            if above:
                for row in range(stride * STRIDE, (stride + 1) * STRIDE):
                    if sums[row] > scores[query, last]:
                        offer(rows, scores, query, row, sums[row])
        for row in range(len(sums)):
            sums[row] = 0


@kernel
def best_columns(
    queries: Rows, rows: Rows, pairs: Indexes, weights: Floats, held: Floats, best: Matches
) -> None:
    """For each (query, row) pair, fill `best` with the columns that have the greatest weighted products.

    `held` is zeroed scratch space with a place for each column.
    """
    for pair in range(len(pairs)):
        query, row = pairs[pair, 0], pairs[pair, 1]
        if pair == 0 or pairs[pair - 1, 0] != query:
            for i in range(queries.indptr[query], queries.indptr[query + 1]):
                held[queries.indices[i]] = queries.data[i] * weights[queries.indices[i]]
        for j in range(rows.indptr[row], rows.indptr[row + 1]):
            product = held[np.uint32(rows.indices[j])] * rows.data[j]
            if product > best.scores[pair, -1]:
                offer(best.rows, best.scores, pair, rows.indices[j], product)
        if pair + 1 == len(pairs) or pairs[pair + 1, 0] != query:
            for i in range(queries.indptr[query], queries.indptr[query + 1]):
                held[queries.indices[i]] = 0
