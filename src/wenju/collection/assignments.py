"""Which cluster each document is in, and why."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats, Indexes

UNASSIGNED = -1


class Why(IntEnum):
    """The note on a document's assignment; NOTES has the words for each. The numbers are saved in results."""

    FINE = 0
    BLANK = 1
    NO_TERMS = 2
    UNKNOWN_TERMS = 3
    BELOW_MINIMUM = 4
    POOR_FIT = 5
    MOVED = 6
    ALL_ZEROS = 7
    WAITING = 8
    LEFT_OUT = 9
    LIKE_LEFT_OUT = 10
    ALONE = 11


# A document with one of these notes has terms, and the user has not decided on it.
UNDECIDED = (Why.FINE, Why.POOR_FIT, Why.BELOW_MINIMUM, Why.UNKNOWN_TERMS, Why.ALONE)

NOTES = {
    Why.FINE: "",
    Why.BLANK: "no text",
    Why.NO_TERMS: "only stop words, numbers or punctuation",
    Why.UNKNOWN_TERMS: "no word in common with the clusters",
    Why.BELOW_MINIMUM: "score below the minimum",
    Why.POOR_FIT: "fits no cluster well",
    Why.MOVED: "placed by the user",
    Why.ALL_ZEROS: "all zeros, so no direction",
    Why.WAITING: "waiting for others like it",
    Why.LEFT_OUT: "left out by the user",
    Why.LIKE_LEFT_OUT: "like documents that the user left out",
    Why.ALONE: "in no story",
}


class Assignments(NamedTuple):
    """Where the documents are placed. Each array has an entry for every document."""

    labels: Indexes  # a cluster's id, or UNASSIGNED
    scores: Floats  # higher is better, so a distance is stored negated
    runners_up: Indexes  # the id of the next best cluster, or UNASSIGNED
    notes: NDArray[np.int8]  # a Why

    @classmethod
    def empty(cls, size: int, why: Why = Why.FINE) -> "Assignments":
        """Assignments for `size` documents that are all unassigned, with this note."""
        labels, runners_up = np.full((2, size), UNASSIGNED, np.int32)
        return cls(labels, np.zeros(size, np.float32), runners_up, np.full(size, why, np.int8))

    @classmethod
    def join(cls, parts: list["Assignments"]) -> "Assignments":
        return cls(*map(np.concatenate, zip(cls.empty(0), *parts, strict=True)))

    def take(self, rows: NDArray | slice) -> "Assignments":
        return Assignments._make(array[rows] for array in self)

    def updated(self, rows: NDArray, new: "Assignments") -> "Assignments":
        """A copy in which these rows have the values of `new`."""
        copy = Assignments._make(array.copy() for array in self)
        for field, array in enumerate(copy):
            array[rows] = new[field]
        return copy
