"""Counting words, and turning word counts into term weights."""

import math

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import HASH_SEED, Hashes, Indexes, Rows, hash_span, mix
from wenju.runtime.compiled import kernel
from wenju.tokens.characters import DIGIT, LETTER
from wenju.tokens.folding import Folded

LONGEST_TERM = 100


@kernel
def hash_tokens(
    text: Folded, bounds: Indexes, tokens: Indexes, hashes: Hashes, firsts: Indexes, keys: Hashes
) -> int:
    """List the tokens that are words or numbers, with a hash of their folded and written forms.

    firsts gets where each text's tokens start in that list, and keys a hash of each text's folded words.
    """
    codes, classes, origin, raw = text.codes, text.classes, text.origin, text.raw
    count = token = 0
    for row in range(len(keys)):
        firsts[row], key = count, HASH_SEED
        while bounds[token] < text.starts[row + 1]:
            start, end = bounds[token], bounds[token + 1]
            strongest = classes[start]
            if strongest < LETTER:
                for i in range(start + 1, end):
                    strongest = max(strongest, classes[i])
            if strongest >= DIGIT and end - start <= LONGEST_TERM:
                folded = hash_span(HASH_SEED, codes, start, end)
                key = mix(key, folded)
                tokens[count], hashes[count] = token, hash_span(folded, raw, origin[start], origin[end])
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


@kernel
def tally(ids: Indexes, firsts: Indexes, place: Indexes, counts: Rows) -> int:
    """Count each row's ids as they first appear. `place` starts at -1. Returns the entries written."""
    size = 0
    for row in range(len(firsts) - 1):
        counts.indptr[row] = row_start = size
        for i in range(firsts[row], firsts[row + 1]):
            word = ids[i]
            if place[word] < row_start:
                place[word], counts.indices[size], counts.data[size] = size, word, 0
                size += 1
            counts.data[place[word]] += 1
    counts.indptr[len(firsts) - 1] = size
    return size


@kernel
def project(counts: Rows, terms_of_word: Rows, place: Indexes, terms: Rows) -> int:
    """counts @ terms_of_word, as `tally` does it."""
    size = 0
    for row in range(len(counts.indptr) - 1):
        terms.indptr[row] = row_start = size
        for i in range(np.uint32(counts.indptr[row]), np.uint32(counts.indptr[row + 1])):
            word = np.uint32(counts.indices[i])
            for j in range(np.uint32(terms_of_word.indptr[word]), np.uint32(terms_of_word.indptr[word + 1])):
                term = np.uint32(terms_of_word.indices[j])
                if place[term] < row_start:
                    place[term], terms.indices[size], terms.data[size] = size, term, counts.data[i]
                    size += 1
                else:
                    terms.data[place[term]] += counts.data[i]
    terms.indptr[len(counts.indptr) - 1] = size
    return size


@kernel
def weigh(
    terms: Rows, columns: Indexes, weights: NDArray[np.float32], logs: NDArray[np.float32], unit: bool
) -> int:
    """In place: weigh the counts, make rows unit, and move each term to its column. Returns the entries kept.

    A term without a column (-1) only adds to its row's length. `logs` holds 1 + log(count) for small
    counts; when it is empty, counts stay as they are.
    """
    size = 0
    for row in range(len(terms.indptr) - 1):
        start, square = terms.indptr[row], 0.0
        terms.indptr[row] = size
        for i in range(np.uint32(start), np.uint32(terms.indptr[row + 1])):
            term, value = np.uint32(terms.indices[i]), terms.data[i]
            if len(logs):
                value = logs[int(value)] if value < len(logs) else np.float32(1 + math.log(value))
            value *= weights[term]
            square += value * value
            terms.indices[size], terms.data[size] = columns[term], value
            size += columns[term] >= 0
        if unit and square:
            for i in range(np.uint32(terms.indptr[row]), np.uint32(size)):
                terms.data[i] *= np.float32(1 / math.sqrt(square))
    terms.indptr[len(terms.indptr) - 1] = size
    return size


@kernel
def copy_spans(
    codes: NDArray[np.uint32], firsts: NDArray[np.int64], starts: NDArray[np.int64], spans: NDArray[np.uint32]
) -> None:
    for span in range(len(firsts)):
        for i in range(starts[span + 1] - starts[span]):
            spans[starts[span] + i] = codes[firsts[span] + i]
