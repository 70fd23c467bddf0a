"""A batch of documents to vectors. Words, meaning and numeric columns share one small interface."""

from typing import Any, Protocol

from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays.kernels import Floats
from wenju.arrays.sparse import Matrix
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.represent.columns import Columns
from wenju.represent.mixed import Mixed
from wenju.represent.words import Words
from wenju.settings import Settings


class Representation(Protocol):
    """How documents become vectors, and how those are compared with centres."""

    @property
    def unrelated(self) -> float:
        """The score of a document that has nothing to do with a centre."""

    @property
    def width(self) -> int:
        """The length of a vector."""

    def vectors(self, batch: Batch) -> Matrix:
        """A row for each document."""

    def centres(self, sums: csr_array, sizes: NDArray) -> Floats:
        """The centres of groups whose vectors have these sums, as (groups, width)."""

    def scores(self, vectors: Matrix, centres: Floats) -> Floats:
        """How well each vector fits each centre, as (vectors, centres). Higher is better."""

    def gains(self, centres: Floats, sums: csr_array, sizes: NDArray, added: int) -> Floats:
        """What to multiply each centre's scores by, so that the last `added` ones, if small, can compete."""

    def least_score(self, vectors: Matrix) -> float:
        """The score that a document needs to join a centre made of these vectors."""

    def why_unrelated(self, batch: Batch) -> list[int]:
        """For documents that are related to no centre, the reason for each, as a `Why`."""

    def extended(self, corpus: Corpus, rows: NDArray, settings: Settings) -> "Representation":
        """A copy with further columns, at the end, for what is new in these documents."""

    def plain(self) -> dict[str, Any]:
        """The representation as a value that can be saved. Its `kind` says which class reads it back."""


def from_plain(plain: dict[str, Any]) -> Representation:
    """Read back what `Representation.plain` returned."""
    kinds: dict[str, Any] = {"words": Words, "columns": Columns, "mixed": Mixed}
    return kinds[plain["kind"]].from_plain(plain)
