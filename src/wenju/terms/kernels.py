"""Counting words, and turning word counts into term weights."""

import math

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import HASH_SEED, Hashes, Indexes, Rows, hash_span, mix
from wenju.runtime.compiled import helper, kernel
from wenju.tokens.characters import DIGIT, LETTER
from wenju.tokens.folding import Folded

LONGEST_TERM = 100  # characters; a longer token is encoded data or a run-on sentence


@kernel
def hash_tokens(
    text: Folded, bounds: Indexes, tokens: Indexes, hashes: Hashes, firsts: Indexes, keys: Hashes
) -> int:
    """List in `tokens` those that are words or numbers, and return how many there are.

    `hashes` gets a hash of each one's folded and written form together, `firsts` where each text's tokens
    start in the list, and `keys` a hash of each text's folded words.
    """
    codes, classes, origin, raw = text.codes, text.classes, text.origin, text.raw
    count = token = 0
    for row in range(len(keys)):
        firsts[row], key = count, HASH_SEED
        text_end = text.starts[row + 1]
        while bounds[np.uint64(token)] < text_end:
            start, end = np.uint32(bounds[np.uint64(token)]), np.uint32(bounds[np.uint64(token + 1)])
            strongest = classes[start]
            if strongest < LETTER:
                for i in range(start, end):
                    strongest = max(strongest, classes[i])
            if strongest >= DIGIT and end - start <= LONGEST_TERM:
                folded = hash_span(HASH_SEED, codes, start, end)
                key = mix(key, folded)
                place = np.uint64(count)
                tokens[place], hashes[place] = token, hash_span(folded, raw, origin[start], origin[end])
                count += 1
            token += 1
        keys[row] = key
    firsts[len(keys)] = count
    return count


@kernel
def hash_words(text: Folded, starts: NDArray[np.intp], ends: NDArray[np.intp], hashes: Hashes) -> None:
    """The hash that `hash_tokens` would give each of these spans."""
    for i in range(len(starts)):
        folded = hash_span(HASH_SEED, text.codes, starts[i], ends[i])
        hashes[i] = hash_span(folded, text.raw, text.origin[starts[i]], text.origin[ends[i]])


@helper
def _add(counts: Rows, place: Indexes, row_start: int, size: int, column: int, amount: float) -> int:
    """Add to a column of the row that is being written, and return the new number of entries.

    place[column] is the column's latest entry. Whether that is in this row is hard for the processor to
    predict, so there is no branch on it.
    """
    known = np.int64(place[np.uint32(column)])
    is_new = known < row_start
    entry = np.uint64(known + (size - known) * is_new)
    counts.data[np.uint64(size)] = 0
    place[np.uint32(column)], counts.indices[entry] = entry, column
    counts.data[entry] += amount
    return size + int(is_new)


@kernel
def tally(ids: Indexes, firsts: Indexes, place: Indexes, counts: Rows) -> int:
    """Make row i of `counts` count ids[firsts[i]:firsts[i + 1]], and return the entries written.

    `place` is room for each id, filled with -1. `counts` has room for as many entries as there are ids.
    """
    size = 0
    for row in range(len(firsts) - 1):
        counts.indptr[row] = row_start = size
        for i in range(np.uint32(firsts[row]), np.uint32(firsts[row + 1])):
            size = _add(counts, place, row_start, size, ids[i], np.float32(1))  # type: ignore[arg-type]
    counts.indptr[len(firsts) - 1] = size
    return size


@kernel
def count_terms(counts: Rows, term_starts: Indexes) -> int:
    """The most entries that `project` can write. Word i has the terms from term_starts[i] on."""
    total = 0
    for i in range(np.uint32(counts.indptr[0]), np.uint32(counts.indptr[len(counts.indptr) - 1])):
        word = np.uint32(counts.indices[i])
        total += term_starts[word + np.uint32(1)] - term_starts[word]
    return total


@kernel
def project(counts: Rows, terms_of_word: Rows, place: Indexes, terms: Rows) -> int:
    """Add each word's count to each of its terms. `place` and the result are as in `tally`."""
    size = 0
    for row in range(len(counts.indptr) - 1):
        terms.indptr[row] = row_start = size
        for i in range(np.uint32(counts.indptr[row]), np.uint32(counts.indptr[row + 1])):
            word = np.uint32(counts.indices[i])
            for j in range(np.uint32(terms_of_word.indptr[word]), np.uint32(terms_of_word.indptr[word + 1])):
                size = _add(terms, place, row_start, size, terms_of_word.indices[j], counts.data[i])
    terms.indptr[len(counts.indptr) - 1] = size
    return size


@kernel
def weigh(
    terms: Rows,
    columns: Indexes,
    weights: NDArray[np.float32],
    logs: NDArray[np.float32],
    unit: bool,
    into: Rows,
) -> int:
    """Weigh the counts, move each term to its column, and make rows unit. Returns the entries written.

    A term without a column (-1) only adds to its row's length. `logs` holds 1 + log(count) for small
    counts; when it is empty, counts stay as they are. `into` has room for as many entries as `terms`.
    """
    size = 0
    for row in range(len(terms.indptr) - 1):
        into.indptr[row], square = size, 0.0
        for i in range(np.uint32(terms.indptr[row]), np.uint32(terms.indptr[row + 1])):
            term, value = np.uint32(terms.indices[i]), terms.data[i]
            if len(logs):
                value = logs[np.uint32(value)] if value < len(logs) else np.float32(1 + math.log(value))
            value *= weights[term]
            square += value * value
            into.indices[np.uint64(size)], into.data[np.uint64(size)] = columns[term], value
            size += columns[term] >= 0
        if unit and square:
            for i in range(np.uint32(into.indptr[row]), np.uint32(size)):
                into.data[i] *= np.float32(1 / math.sqrt(square))
    into.indptr[len(terms.indptr) - 1] = size
    return size
