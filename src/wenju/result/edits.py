"""Renaming, merging, splitting and moving. Each adds a step to the model, so later assignments follow it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wenju.kmeans.solver import Search
from wenju.pipeline import fitting, splitting
from wenju.pipeline.describing import Cluster, describe
from wenju.pipeline.model import ALL_ZEROS, Step
from wenju.pipeline.request import K, Request
from wenju.result.state import State
from wenju.runtime.errors import UsageError

ClusterKey = int | str


def find(state: State, key: ClusterKey) -> Cluster:
    """The cluster with this id or, failing that, this name."""
    clusters = state.description.clusters
    for cluster in [c for c in clusters if str(c.id) == str(key)] + [c for c in clusters if c.name == key]:
        return cluster
    known = ", ".join(map(str, state.cluster_ids[:30])) + (", …" if len(clusters) > 30 else "")
    raise UsageError(f"there is no cluster {key!r}: give its name, or an id out of {known}")


def rename(state: State, key: ClusterKey, name: str) -> None:
    cluster, name = find(state, key), name.strip()
    if not name:
        raise UsageError("a cluster's name cannot be blank")
    if any(other.name == name and other is not cluster for other in state.description.clusters):
        raise UsageError(f"another cluster is named {name!r}: choose another name, or merge the two")
    clusters = [replace(c, name=name) if c is cluster else c for c in state.description.clusters]
    state.description = state.description._replace(clusters=clusters)
    state.edits += (f"rename {cluster.id} {name}",)
    state.settings["named"] = sorted({*state.settings["named"], cluster.id})


def merge(state: State, keys: Sequence[ClusterKey]) -> None:
    ids = tuple(dict.fromkeys(find(state, key).id for key in keys))
    if len(ids) < 2:
        raise UsageError("merging takes two or more different clusters")
    _apply(state, Step("merge", ids), [c for c in state.cluster_ids if c not in ids[1:]], set())


def split(state: State, key: ClusterKey, k: K) -> None:
    cluster, settings = find(state, key).id, state.settings
    request = Request(
        k, Search(settings["method"], random_state=settings["random_state"]), weighting=settings["weighting"]
    )
    members = np.flatnonzero(state.placement.labels == cluster)
    if not len(members):
        raise UsageError(f"cluster {cluster} has no documents here, so it cannot be split")
    if request.bounds[0] < 2:
        raise UsageError("a cluster splits into at least 2")
    step = splitting.split(state.corpus, state.model, members, cluster, request)
    _apply(state, step, [*state.cluster_ids, *step.clusters[1:]], {cluster} - {*settings["named"]})


def move(state: State, document: str, key: ClusterKey) -> None:
    row = state.corpus.row_of(document)
    if not state.is_table and not state.corpus.sizes[row]:
        raise UsageError(f"{document} has no words, and a move goes by a document's words")
    if state.placement.notes[row] == ALL_ZEROS:
        raise UsageError(f"{document} is all zeros, so it has no cosine with any centre")
    step = Step("move", (find(state, key).id,), key=int(state.corpus.keys[row]))
    _apply(state, step, state.cluster_ids, set())


def _apply(state: State, step: Step, ids: list[int], renamed: set[int]) -> None:
    """Clusters whose members stay the same keep their whole description."""
    model = replace(state.model, steps=(*state.model.steps, step))
    placement, before = fitting.place(state.corpus, model), state.placement.labels
    moved = placement.labels != before
    changed = {*before[moved].tolist(), *placement.labels[moved].tolist()}
    old = {cluster.id: cluster for cluster in state.description.clusters}
    names = {c: old[c].name for c in ids if c in old and c not in renamed}
    fresh = describe(state.corpus, placement, ids, names, model.first, state.counter.tokenizer)
    clusters = [c if c.id in changed else old.get(c.id, c) for c in fresh.clusters]
    if state.model.marks_poor_fits and step.kind != "split":  # a day's documents don't redefine a cluster
        clusters = [cluster.described_as(old[cluster.id]) for cluster in clusters]
    state.model, state.placement, state.description = model, placement, fresh._replace(clusters=clusters)
    state.edits += (step.summary(),)
