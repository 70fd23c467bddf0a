"""Texts without their boilerplate."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import HashTable
from wenju.arrays.kernels import Hashes
from wenju.boilerplate.clauses import Clauses
from wenju.boilerplate.marks import GAP, without_marks

LEAST_PASSAGE = 36  # in weight: 12 Chinese characters or about 8 words. Shorter ones recur by chance
_LEAST_LOSS = 0.03  # of a text; a smaller loss hardly moves its vector, so it isn't counted again


@dataclass(frozen=True, eq=False)
class Boilerplate:
    """The clauses that were found to be boilerplate."""

    keys: Hashes = field(default_factory=lambda: np.zeros(0, np.int64))  # of its clauses, sorted

    @cached_property
    def _table(self) -> HashTable:
        return HashTable(self.keys)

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
        is_known = self._table.holds(clauses.keys)
        # Most texts have no known clause, and need no closer look.
        has_known = np.bincount(clauses.texts[is_known], minlength=len(texts)) > 0
        clauses, is_known = clauses.take(has_known[clauses.texts]), is_known[has_known[clauses.texts]]
        goes = removable(clauses, is_known)
        lost = np.bincount(clauses.texts, clauses.weights * goes, len(texts))
        whole = np.bincount(clauses.texts, clauses.weights, len(texts))
        matters = lost >= _LEAST_LOSS * whole
        matters[clauses.texts[goes & clauses.opens_text]] = True  # However short, it would be the title.
        return without(texts, clauses, goes & (matters & (lost < whole))[clauses.texts])


def removable(clauses: Clauses, is_known: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which clauses go: known ones that make up a line or a passage, and the lines of known bylines.

    A short known clause inside a sentence stays.
    """
    opens_run = (np.diff(is_known, prepend=False) != 0) | clauses.opens_text
    runs = np.cumsum(opens_run)
    in_passage = is_known & (np.bincount(runs, clauses.weights)[runs] >= LEAST_PASSAGE)
    in_byline = clauses.line_weights(is_known & clauses.byline_labels()) > 0
    return in_passage | in_byline | (clauses.line_weights(~is_known) == 0)


def without(texts: Sequence[str], clauses: Clauses, goes: NDArray[np.bool_]) -> dict[int, str]:
    """What is left of each text that loses clauses, by its place. A clause's punctuation goes with it."""
    is_first = clauses.opens_text
    # A turn is a clause at which its text starts or stops being removed.
    turns = np.flatnonzero(np.where(is_first, goes, np.diff(goes, prepend=False)))
    cuts: dict[int, list[int]] = {}  # for each text, the start and end of each stretch that stays
    starts = np.where(is_first, 0, clauses.starts)[turns].tolist()
    for place, start in zip(clauses.texts[turns].tolist(), starts, strict=True):
        cuts.setdefault(place, [0]).append(start)
    return {
        place: f"\n{GAP}".join(
            texts[place][start:end] for start, end in zip(bounds[::2], [*bounds[1::2], None], strict=False)
        )
        for place, bounds in cuts.items()
    }
