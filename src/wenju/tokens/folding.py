"""Texts in the form in which they are matched: width, case, accents and script folded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.tokens import characters, scan_kernels
from wenju.tokens.scan_kernels import Classes, Codes, Positions


class Folded(NamedTuple):
    """Several texts in one array, each followed by a separator."""

    raw: Codes  # as written
    codes: Codes  # folded
    classes: Classes
    origin: Positions  # for each folded character, and the end, its place in raw
    starts: NDArray[np.int64]  # for each text, and the end, its place in codes


def fold(texts: Sequence[str], table: Codes, *, simplify: bool = True) -> Folded:
    """Join and fold the texts. `table` is that of `characters.folding_table`."""
    raw, starts = characters.join(texts)
    traditional = np.empty(len(texts), np.bool_)
    room = scan_kernels.survey(raw, starts, table, traditional)
    matched = raw
    if simplify and traditional.any():
        matched = raw.copy()
        for place in np.flatnonzero(traditional).tolist():
            simplified = characters.code_points(characters.simplified(texts[place]))
            matched[starts[place] : starts[place] + len(simplified)] = simplified
    codes, classes, origin = np.empty(room, np.uint32), np.empty(room, np.uint8), np.empty(room + 1, np.int32)
    size = scan_kernels.fold(matched, table, codes, classes, origin)
    origin = origin[: size + 1]
    return Folded(raw, codes[:size], classes[:size], origin, np.searchsorted(origin, starts.astype(np.int32)))
