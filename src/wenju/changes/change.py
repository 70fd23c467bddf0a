"""What an addition, an edit or an undo did, for telling the user."""

from typing import NamedTuple

import numpy as np

from wenju.collection.assignments import UNASSIGNED, Why
from wenju.collection.state import Cluster, Collection


class Change(NamedTuple):
    clusters: list[
        tuple[Cluster | None, Cluster | None]
    ]  # each that changed, before and after; None for none
    unassigned: tuple[int, int]  # before and after, without those that wait
    waiting: tuple[int, int]
    moved: int = 0  # documents whose cluster changed
    added: int = 0
    replaced: int = 0  # changed documents that took the place of their old selves
    unchanged: int = 0  # documents that were read and were there already


def change_between(old: Collection, new: Collection) -> Change:
    before, after = ({cluster.id: cluster for cluster in side.clusters} for side in (old, new))
    pairs = [(before.get(cluster), after.get(cluster)) for cluster in sorted(before | after)]
    (unassigned, waiting), (now_unassigned, now_waiting) = _outside(old), _outside(new)
    is_same_corpus = old.corpus.listings[-1].name == new.corpus.listings[-1].name
    return Change(
        [
            (a, b)
            for a, b in pairs
            if not (a and b and (a.name, a.size, a.typical) == (b.name, b.size, b.typical))
        ],
        (unassigned, now_unassigned),
        (waiting, now_waiting),
        int(np.count_nonzero(old.assignments.labels != new.assignments.labels)) if is_same_corpus else 0,
    )


def _outside(collection: Collection) -> tuple[int, int]:
    waiting = int(np.count_nonzero(collection.assignments.notes == Why.WAITING))
    return int(np.count_nonzero(collection.assignments.labels == UNASSIGNED)) - waiting, waiting
