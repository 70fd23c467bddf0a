"""What an addition, an edit or an undo did, for telling the user."""

import re
from typing import NamedTuple

import numpy as np

from wenju.collection.assignments import UNASSIGNED, Why
from wenju.collection.state import Cluster, Collection


class Change(NamedTuple):
    # Each cluster that changed, before and after. It is None where it did not exist.
    clusters: list[tuple[Cluster | None, Cluster | None]]
    unassigned: tuple[int, int]  # documents in no cluster before and after, apart from those that wait
    waiting: tuple[int, int]  # documents that wait for others like them, before and after
    moved: int = 0  # documents whose cluster changed
    added: int = 0
    replaced: int = 0  # changed documents that took the place of their old selves
    unchanged: int = 0  # documents that were read and were there already


def change_between(old: Collection, new: Collection) -> Change:
    before = {cluster.id: cluster for cluster in old.clusters}
    after = {cluster.id: cluster for cluster in new.clusters}
    pairs = [(before.get(cluster), after.get(cluster)) for cluster in sorted(before | after)]
    changed = [(was, now) for was, now in pairs if _outline(was) != _outline(now)]
    (unassigned, waiting), (now_unassigned, now_waiting) = _outside(old), _outside(new)
    is_same_corpus = old.corpus.listings[-1].name == new.corpus.listings[-1].name
    moved = np.count_nonzero(old.assignments.labels != new.assignments.labels) if is_same_corpus else 0
    return Change(changed, (unassigned, now_unassigned), (waiting, now_waiting), int(moved))


def without_fingerprint(line: str) -> str:
    """A line of the history for people to read. Some end in a hash of their documents, in brackets."""
    return re.sub(r" [(][-0-9a-f]+[)]$", "", line)


def _outline(cluster: Cluster | None) -> object:
    """The parts of a cluster in which a user would notice a change."""
    return cluster and (cluster.name, cluster.size, cluster.typical)


def _outside(collection: Collection) -> tuple[int, int]:
    """Count the documents in no cluster: those that do not wait for others, and those that do."""
    waiting = int(np.count_nonzero(collection.assignments.notes == Why.WAITING))
    return int(np.count_nonzero(collection.assignments.labels == UNASSIGNED)) - waiting, waiting
