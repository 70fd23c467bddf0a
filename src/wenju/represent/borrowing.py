"""Meaning for stories: a text borrows the terms of the few texts that mean nearly the same.

A text that has no such neighbours keeps its own terms, so stories are found as they are by words alone, and
also where a retelling or a translation shares no word with its original.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats
from wenju.neighbors.dense import nearest
from wenju.neighbors.match_kernels import Matches
from wenju.neighbors.stories import shortened
from wenju.represent.landmarks import centred, middle_of

LENDERS = 5  # the most texts that one text borrows from
# A lender's cosine must be MARGIN above that of chance, but the limit is kept between the next two values.
MARGIN = 0.1
LEAST_COSINE = 0.7  # chosen on headlines labelled by event: with less, events of one kind run together
HIGHEST_COSINE = 0.85  # so that retellings still lend where a whole corpus is about one thing
_FAR_RANK = 20  # a typical text's neighbour of this rank is there by chance
_CHANCE_SAMPLE = 500  # the texts on which chance is measured; enough for a median


class Lenders(NamedTuple):
    """The texts whose terms can be borrowed."""

    rows: csr_array  # their rows of terms
    points: Floats  # their embeddings, centred
    middle: Floats  # the mean embedding that was subtracted
    least_cosine: float  # a text lends only to those that are closer than this

    @classmethod
    def of(cls, rows: csr_array, embeddings: NDArray) -> "Lenders":
        """The texts must be distinct and ordered by content, so that the first ones are a fair sample."""
        middle = middle_of(embeddings)
        points = centred(embeddings, middle)
        chance = np.median(nearest(points[:_CHANCE_SAMPLE], points, _FAR_RANK + 1).scores[:, -1])
        return cls(rows, points, middle, float(np.clip(chance + MARGIN, LEAST_COSINE, HIGHEST_COSINE)))

    def own_rows(self) -> csr_array:
        """The lenders' rows, with what they borrow from each other."""
        matches = nearest(self.points, self.points, LENDERS + 1)
        matches.scores[matches.rows == np.arange(len(self.points))[:, None]] = 0
        return self._with_loans(self.rows, matches)

    def enriched(self, rows: csr_array, embeddings: NDArray) -> csr_array:
        """The rows of other texts, with what they borrow."""
        return self._with_loans(rows, nearest(centred(embeddings, self.middle), self.points, LENDERS))

    def _with_loans(self, rows: csr_array, matches: Matches) -> csr_array:
        """Add to each row its close matches' rows, the closer the more, and keep the row's length."""
        borrowers, ranks = np.nonzero(matches.scores > self.least_cosine)
        shares = (matches.scores[borrowers, ranks] - self.least_cosine) / (1 - self.least_cosine)
        loans = csr_array(
            (shares, (borrowers, matches.rows[borrowers, ranks])), (rows.shape[0], len(self.points))
        )
        richer = csr_array(rows + loans @ self.rows, dtype=np.float32)
        lengths = np.where(np.diff(rows.indptr) > 0, np.sqrt(sparse.squared_lengths(rows)), 1)
        return shortened(sparse.scaled(sparse.unit_rows(richer), lengths))
