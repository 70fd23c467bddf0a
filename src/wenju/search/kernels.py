"""Posting lists as bytes.

A posting is one number: twice the step from the previous document, plus 1 if the term is used more than
once, in which case its count follows. A number takes seven bits a byte; the eighth says that more follow.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Indexes, Rows
from wenju.runtime.compiled import helper, kernel


class Postings(NamedTuple):
    """Term i's list is data[starts[i]:starts[i + 1]]."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int64]


class Tally(NamedTuple):
    """What a walk over some terms adds up."""

    sums: NDArray[np.float64]  # for each document
    frequencies: NDArray[np.int64]  # for each term walked, the shown documents that use it


@helper
def _put(data: NDArray[np.uint8], place: int, number: int) -> int:
    """Write a number at `place`, and return the place after it."""
    while number >= 128:
        data[place] = number & 127 | 128
        place, number = place + 1, number >> 7
    data[place] = number
    return place + 1


@helper
def _get(data: NDArray[np.uint8], place: int) -> tuple[int, int]:
    """Return the number at `place`, and the place after it."""
    number = shift = 0
    while data[place] >= 128:
        number |= int(np.int64(data[place] & 127)) << shift
        place, shift = place + 1, shift + 7
    return number | int(np.int64(data[place])) << shift, place + 1


@kernel
def encode(by_term: Rows, postings: Postings) -> None:
    """Fill `postings` from `by_term`, which has a row of counts for each term, by rising document."""
    place = 0
    for term in range(len(by_term.indptr) - 1):
        postings.starts[term], previous = place, 0
        for j in range(by_term.indptr[term], by_term.indptr[term + 1]):
            document, uses = int(np.int64(by_term.indices[j])), int(by_term.data[j])
            place = _put(postings.data, place, 2 * (document - previous) + (uses > 1))
            if uses > 1:
                place = _put(postings.data, place, uses)
            previous = document
    postings.starts[len(by_term.indptr) - 1] = place


@kernel
def walk(
    postings: Postings,
    terms: Indexes,
    factors: NDArray[np.float64],
    shown: NDArray[np.bool_],
    form: tuple[bool, bool],
    tally: Tally,
) -> None:
    """Add each term's factor times its count to the sum of each document that uses it.

    `form` says whether the count becomes 1 + log count, and whether it is then squared.
    """
    is_damped, is_squared = form
    for i in range(len(terms)):
        place, end, document, frequency = postings.starts[terms[i]], postings.starts[terms[i] + 1], 0, 0
        while place < end:
            number, place = _get(postings.data, place)
            document, value = document + (number >> 1), 1.0
            if number & 1:
                uses, place = _get(postings.data, place)
                value = 1 + math.log(uses) if is_damped else float(uses)
            tally.sums[document] += factors[i] * (value * value if is_squared else value)
            frequency += shown[document]
        tally.frequencies[i] = frequency
