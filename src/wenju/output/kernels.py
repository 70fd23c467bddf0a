"""The rows of assignments.csv, written without a Python object for each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.utf8 import Utf8
from wenju.runtime.compiled import helper, kernel

Bytes = NDArray[np.uint8]

COMMA, QUOTE, APOSTROPHE, RETURN, NEWLINE, MINUS, POINT, ZERO = map(ord, ",\"'\r\n-.0")
PLACES = 6


class Cells(NamedTuple):
    """A column of texts."""

    texts: Utf8
    guarded: NDArray[np.bool_]  # those that get an apostrophe, so that a spreadsheet reads no formula


class Figures(NamedTuple):
    labels: NDArray[np.int32]
    scores: NDArray[np.float64]
    runners_up: NDArray[np.int32]


@helper
def _text(out: Bytes, place: int, cells: Cells, row: int) -> int:
    """Write a cell of text and its comma at `place`, and return the place after them."""
    data, start, end = cells.texts.data, np.uint64(cells.texts.starts[row]), np.uint64(cells.texts.ends[row])
    is_quoted = False
    for i in range(start, end):
        is_quoted |= (data[i] == COMMA) | (data[i] == QUOTE) | (data[i] == RETURN) | (data[i] == NEWLINE)
    # A sign that is not wanted is written all the same, and then overwritten. That saves a branch.
    out[place] = QUOTE
    place += is_quoted
    out[place] = APOSTROPHE
    place += cells.guarded[row]
    if is_quoted:
        for i in range(start, end):
            out[place] = out[place + 1] = data[i]
            place += 1 + (data[i] == QUOTE)
        out[place] = QUOTE
        place += 1
    else:
        for i in range(end - start):
            out[np.uint64(place) + i] = data[start + i]
        place += np.int64(end - start)
    out[place] = COMMA
    return place + 1


@helper
def _digits(out: Bytes, place: int, number: int, least: int) -> int:
    """Write a whole number with at least so many digits, and return the place after it."""
    length, rest = 1, number // 10
    while rest or length < least:
        length, rest = length + 1, rest // 10
    for i in range(length):
        out[place + length - 1 - i], number = ZERO + number % 10, number // 10
    return place + length


@helper
def _number(out: Bytes, place: int, value: float, has_point: bool) -> int:
    """Write a cell with a number, without needless zeros at its end, and return the place after its comma."""
    whole = int(abs(value))
    fraction = round((abs(value) - whole) * 10**PLACES)
    out[place] = MINUS
    place = _digits(out, place + (value < 0), whole, 1)
    if has_point:
        out[place] = POINT
        place = _digits(out, place + 1, fraction, PLACES)
        while out[place - 1] == ZERO and out[place - 2] != POINT:
            place -= 1
    out[place] = COMMA
    return place + 1


@kernel
def write_rows(
    ids: Cells, names: Cells, notes: Cells, titles: Cells, figures: Figures, crlf: bool, out: Bytes
) -> int:
    """Write the lines into `out`, and return their length. The scores must be rounded to PLACES."""
    place = 0
    for row in range(len(figures.labels)):
        place = _text(out, place, ids, row)
        place = _number(out, place, float(figures.labels[row]), False)
        place = _text(out, place, names, row)
        place = _number(out, place, figures.scores[row], True)
        place = _number(out, place, float(figures.runners_up[row]), False)
        place = _text(out, place, notes, row)
        place = _text(out, place, titles, row) - 1  # The line's end takes the place of the comma.
        out[place] = RETURN
        place += crlf
        out[place] = NEWLINE
        place += 1
    return place
