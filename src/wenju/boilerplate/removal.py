"""Texts without their boilerplate."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import lookup
from wenju.arrays.kernels import Hashes
from wenju.boilerplate.clauses import Clauses
from wenju.boilerplate.marks import GAP, without_marks

LEAST_PASSAGE = 36  # in weight: 12 Chinese characters or about 8 words. People repeat less by chance
_LEAST_LOSS = 0.03  # of a text; less doesn't move its vector, and isn't worth counting it again


@dataclass(frozen=True, eq=False)
class Boilerplate:
    keys: Hashes = field(default_factory=lambda: np.zeros(0, np.int64))  # of its clauses, sorted

    def plus(self, keys: Hashes) -> "Boilerplate":
        return Boilerplate(np.union1d(self.keys, keys))

    def removed(self, texts: Sequence[str]) -> list[str]:
        """The texts without marks and boilerplate."""
        unmarked = [*map(without_marks, texts)]
        shortened = self.shortened(unmarked)
        return [shortened.get(place, text) for place, text in enumerate(unmarked)]

    def shortened(self, texts: Sequence[str]) -> dict[int, str]:
        """What is left of the texts that hold both boilerplate and something else, by their places."""
        if not len(self.keys):
            return {}
        clauses = Clauses.of(texts)
        goes = removable(clauses, lookup(self.keys, clauses.keys) >= 0)
        lost, whole = (np.bincount(clauses.texts, clauses.weights * part, len(texts)) for part in (goes, 1))
        matters = lost >= _LEAST_LOSS * whole
        matters[clauses.texts[goes & (np.diff(clauses.texts, prepend=-1) > 0)]] = True  # for the title
        return without(texts, clauses, goes & (matters & (lost < whole))[clauses.texts])


def removable(clauses: Clauses, is_known: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Known clauses that make up a line or a passage, and bylines. A short one in a sentence stays."""
    opens_run = (np.diff(is_known, prepend=False) != 0) | (np.diff(clauses.texts, prepend=-1) > 0)
    runs = np.cumsum(opens_run)
    in_passage = is_known & (np.bincount(runs, clauses.weights)[runs] >= LEAST_PASSAGE)
    in_byline = clauses.line_weights(is_known & clauses.byline_labels()) > 0
    return in_passage | in_byline | (clauses.line_weights(~is_known) == 0)


def without(texts: Sequence[str], clauses: Clauses, goes: NDArray[np.bool_]) -> dict[int, str]:
    """Each text that loses clauses, by its place. A clause takes the punctuation after it along."""
    is_first = np.diff(clauses.texts, prepend=-1) > 0
    turns = np.flatnonzero(np.where(is_first, goes, np.diff(goes, prepend=False)))
    cuts: dict[int, list[int]] = {}
    starts = np.where(is_first, 0, clauses.starts)[turns].tolist()
    for place, start in zip(clauses.texts[turns].tolist(), starts, strict=True):
        cuts.setdefault(place, [0]).append(start)
    return {
        place: f"\n{GAP}".join(
            texts[place][start:end] for start, end in zip(bounds[::2], [*bounds[1::2], None], strict=False)
        )
        for place, bounds in cuts.items()
    }
