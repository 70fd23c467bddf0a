"""The user's edits. Each changes the assignments that it names, and the model, so that later ones follow."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import lookup
from wenju.collection.assignments import UNASSIGNED, Why
from wenju.collection.state import ClusterKey, Collection
from wenju.describe.clusters import changed_clusters, described_after_edit
from wenju.methods import method_for
from wenju.runtime.errors import UsageError
from wenju.settings import K

Names = dict[int, str | None]  # the clusters after an edit; one whose name is None is named by its texts


def rename(old: Collection, key: ClusterKey, name: str) -> Collection:
    cluster = old.find(key)
    name = _free_name(old, name, cluster.id)
    clusters = tuple(replace(c, name=name) if c is cluster else c for c in old.clusters)
    return replace(old, clusters=clusters, named=old.named | {cluster.id}).following(
        old, f"rename {cluster.id} {name}"
    )


def merge(old: Collection, keys: Sequence[ClusterKey]) -> Collection:
    ids = list(dict.fromkeys(old.find(key).id for key in keys))
    if len(ids) < 2:
        raise UsageError("merging takes two or more different clusters")
    # A line of history ends in a fingerprint of the documents that were chosen; a merge chooses none.
    line = f"merge {' '.join(map(str, ids))} (0)"
    return finished(old, _absorbed(old, ids[1:], ids[0]), names_of(old, without=ids[1:]), line)


def drop(old: Collection, key: ClusterKey) -> Collection:
    cluster = old.find(key).id
    if len(old.clusters) == 1 and not old.is_stories:
        raise UsageError("the only cluster cannot be dropped")
    new = _absorbed(old, [cluster], UNASSIGNED)
    new.assignments.notes[old.assignments.labels == cluster] = Why.LEFT_OUT
    return finished(old, new, names_of(old, without=[cluster]), f"drop {cluster}")


def split(old: Collection, key: ClusterKey, k: K) -> Collection:
    cluster = old.find(key)
    settings = replace(old.settings, k=k, seed_words={}, seed_docs=(), seed_centres=(), sample_size=None)
    if not cluster.size:
        raise UsageError(f"cluster {cluster.id} has no documents here, so it cannot be split")
    if settings.bounds[0] < 2:
        raise UsageError("a cluster splits into at least 2")
    new = method_for(old.settings).split(old, cluster.id, settings)
    parts = [cluster.id, *range(old.model.next_id, new.model.next_id)]
    names = names_of(old) | dict.fromkeys(part for part in parts if part not in old.named)
    mark = old.corpus.fingerprint(old.members(cluster.id))
    return finished(old, new, names, f"split {' '.join(map(str, parts))} ({mark})")


def move(old: Collection, ids: Sequence[str], key: ClusterKey) -> Collection:
    rows, target = _with_copies(old, ids), old.label_of(key)
    return finished(
        old, moved(old, rows, target), names_of(old), f"move {target} ({old.corpus.fingerprint(rows)})"
    )


def new_cluster(old: Collection, name: str, ids: Sequence[str]) -> Collection:
    rows, name, target = _with_copies(old, ids), _free_name(old, name), old.model.next_id
    new = replace(moved(old, rows, target), named=old.named | {target})
    return finished(
        old, new, names_of(old) | {target: name}, f"new {target} {name} ({old.corpus.fingerprint(rows)})"
    )


def moved(old: Collection, rows: NDArray, target: int) -> Collection:
    """Put the documents at the ascending `rows` in the cluster `target`, which may be new or UNASSIGNED."""
    method, held = method_for(old.settings), old.assignments
    labels, notes = held.labels.copy(), held.notes.copy()
    labels[rows], notes[rows] = target, Why.LEFT_OUT if target == UNASSIGNED else Why.MOVED
    new = replace(old, assignments=held._replace(labels=labels, notes=notes))
    is_new = target >= old.model.next_id
    if not is_new:  # Score them first: once the model has learned them, they would seem the most typical.
        new = method.rate(new, rows)
    teaches = _has_words(old, rows) & ((held.labels[rows] != target) | (held.notes[rows] == Why.WAITING))
    if teaches.any():
        new = method.teach(new, rows[teaches], held.labels[rows[teaches]], target)
    new = replace(new, model=replace(new.model, next_id=max(new.model.next_id, target + 1)))
    return method.rate(new, rows) if is_new else new


def finished(old: Collection, new: Collection, names: Names, line: str) -> Collection:
    """Describe the clusters whose members changed, and record the edit."""
    changed = changed_clusters(old.assignments.labels, new.assignments.labels)
    new = method_for(old.settings).after_edit(new, changed)
    new = replace(new, named=new.named & names.keys())
    return described_after_edit(old, new, names, changed).following(old, line)


def names_of(collection: Collection, without: Iterable[int] = ()) -> Names:
    """The clusters' present names, for `finished`."""
    gone = set(without)
    return {cluster.id: cluster.name for cluster in collection.clusters if cluster.id not in gone}


def _absorbed(old: Collection, gone: list[int], into: int) -> Collection:
    """The documents and centres of the `gone` clusters go to the cluster `into`, which may be UNASSIGNED."""
    held = old.assignments
    was_member, was_runner_up = np.isin(held.labels, gone), np.isin(held.runners_up, gone)
    labels = np.where(was_member, np.int32(into), held.labels)
    runners_up = np.where(was_runner_up, np.int32(into), held.runners_up)
    assignments = held._replace(labels=labels, runners_up=runners_up, notes=held.notes.copy())
    new = replace(old, model=old.model.with_owners_changed(gone, into), assignments=assignments)
    # Only a document that has lost its runner-up needs to be looked at again.
    lost = np.flatnonzero(was_runner_up if into == UNASSIGNED else (labels == into) & (runners_up == into))
    return method_for(old.settings).rate(new, lost) if len(lost) else new


def _with_copies(collection: Collection, ids: Sequence[str]) -> NDArray:
    """The named documents and their exact copies. Documents without a word are no copies of each other."""
    if not len(ids):
        raise UsageError("name at least one document")
    rows, keys = collection.corpus.rows_of(ids), collection.corpus.keys
    return np.union1d(rows, np.flatnonzero(lookup(keys[rows[_has_words(collection, rows)]], keys) >= 0))


def _has_words(collection: Collection, rows: NDArray) -> NDArray[np.bool_]:
    if collection.is_table:
        return collection.assignments.notes[rows] != Why.ALL_ZEROS
    return collection.corpus.sizes[rows] > 0


def _free_name(collection: Collection, name: str, own: int | None = None) -> str:
    """The name without surrounding spaces, unless it is blank or a cluster other than `own` has it."""
    if not (name := str(name).strip()):
        raise UsageError("a cluster's name cannot be blank")
    if any(other.name == name and other.id != own for other in collection.clusters):
        raise UsageError(f"another cluster is named {name!r}: choose another name, or merge the two")
    return name
