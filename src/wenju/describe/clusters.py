"""Give a collection its clusters: each one's name, keywords, typical documents and quotes."""

from collections.abc import Set
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats
from wenju.collection.state import Cluster, Collection
from wenju.describe.excerpts import is_read_alike
from wenju.describe.names import name_of
from wenju.describe.phrases import Phrase, find_phrases
from wenju.describe.profiles import traits
from wenju.describe.quotes import find_quotes
from wenju.describe.stories import described_stories
from wenju.describe.topics import TYPICAL, Topics, topics_of
from wenju.describe.tree import Join, cluster_tree
from wenju.kmeans.points import Points
from wenju.represent.columns import Columns
from wenju.runtime.notices import progress

Centre = dict[str, float]  # of a table's cluster: its mean in each column


def described(
    collection: Collection, names: dict[int, str | None], changed: Set[int] | None = None
) -> Collection:
    """The collection with the clusters that `names` lists. One whose name is None is named by its texts.

    With `changed`, a named cluster that is not in it keeps its description.
    """
    if collection.is_stories:
        return described_stories(collection, names, changed)
    progress("Naming the clusters")
    ids, old = sorted(names), {cluster.id: cluster for cluster in collection.clusters}
    clusters = {
        cluster: replace(old[cluster], name=name)
        for cluster, name in names.items()
        if name and cluster in old and changed is not None and cluster not in changed
    }
    wanted = [cluster for cluster in ids if cluster not in clusters]
    representation = collection.model.representation
    centres: dict[int, Centre] = {}
    similarity: Floats
    if not ids:
        found, similarity = Topics([], [], None), np.zeros((0, 0))
    elif isinstance(representation, Columns):
        found, similarity, centres = _of_table(collection, ids, wanted, representation)
    else:
        found, similarity = topics_of(collection, ids, wanted)
    new_names = _names(wanted, names, found)
    quotes = find_quotes(found.wording, new_names) if found.wording else [[] for _ in wanted]
    for place, cluster in enumerate(wanted):
        before, keywords, centre = old.get(cluster), found.keywords[place], centres.get(cluster)
        if (
            before and collection.is_assigned and names[cluster]
        ):  # A day's documents don't redefine a cluster.
            keywords, centre = before.keywords, before.centre
        size, cohesion = _size_and_cohesion(collection, cluster)
        clusters[cluster] = Cluster(
            cluster,
            new_names[place],
            size=size,
            keywords=keywords,
            typical=collection.corpus.ids_of(found.typical[place]),
            cohesion=cohesion,
            centre=centre,
            new=bool(before and before.new),
            quotes=quotes[place],
        )
    similarity = similarity.astype(np.float32)
    # Nor do a day's documents change how the clusters relate.
    if collection.is_assigned and collection.similarity is not None:
        here, there = np.isin(ids, list(old)), np.isin(list(old), ids)
        similarity[np.ix_(here, here)] = collection.similarity[np.ix_(there, there)]
    return replace(collection, clusters=tuple(clusters[cluster] for cluster in ids), similarity=similarity)


def described_after_edit(
    old: Collection, new: Collection, names: dict[int, str | None], changed: Set[int]
) -> Collection:
    """As `described`, but a cluster of texts whose excerpt is as before gets only a new size and cohesion."""
    if new.is_stories or new.is_table:
        return described(new, names, changed)
    alike = {cluster for cluster in changed & set(old.cluster_ids) if is_read_alike(cluster, old, new)}
    new = described(new, names, changed - alike)
    clusters = list(new.clusters)
    for place, cluster in enumerate(clusters):
        if cluster.id in alike:
            size, cohesion = _size_and_cohesion(new, cluster.id)
            clusters[place] = replace(cluster, size=size, cohesion=cohesion)
    return replace(new, clusters=tuple(clusters))


def changed_clusters(before: NDArray, after: NDArray) -> set[int]:
    """The clusters that gain or lose a document between these labels."""
    differ = before != after
    return {*np.unique(before[differ]).tolist(), *np.unique(after[differ]).tolist()}


def with_new_marked(collection: Collection, new_ids: range) -> Collection:
    """Mark these clusters as new, and no others."""
    return replace(collection, clusters=tuple(replace(c, new=c.id in new_ids) for c in collection.clusters))


def tree_of(collection: Collection) -> list[Join]:
    """The clusters' tree, with each join's similarity as users see it."""
    if collection.similarity is None or not collection.clusters:
        return []
    joins = cluster_tree(collection.similarity)
    return [(left, right, round(float(collection.shown(np.array(s))), 6)) for left, right, s in joins]


def _size_and_cohesion(collection: Collection, cluster: int) -> tuple[int, float]:
    scores = collection.shown(collection.assignments.scores[collection.members(cluster)])
    return len(scores), round(float(scores.mean(dtype=np.float64)), 6) if len(scores) else 0.0


def _names(wanted: list[int], given: dict[int, str | None], found: Topics) -> list[str]:
    """The name of each wanted cluster: the given one, or else one that no other cluster has."""
    names, taken = [], set(filter(None, given.values()))
    phrases: list[list[Phrase]] = [[] for _ in wanted]
    if found.wording and not all(given.values()):
        phrases = find_phrases(found.wording, found.keywords)
    for cluster, own, keywords in zip(wanted, phrases, found.keywords, strict=True):
        names.append(given[cluster] or name_of(own, keywords, cluster, taken))
        taken.add(names[-1])
    return names


def _of_table(
    collection: Collection, ids: list[int], wanted: list[int], scaling: Columns
) -> tuple[Topics, Floats, dict[int, Centre]]:
    """As `topics_of`, for rows of numbers, whose keywords are the columns in which they stand out."""
    corpus = collection.corpus
    values = corpus.values(np.arange(len(corpus)))
    members = {cluster: collection.members(cluster) for cluster in ids}
    means = np.zeros((len(ids), values.shape[1]))
    for place, rows in enumerate(members.values()):
        if len(rows):
            means[place] = values[rows].mean(axis=0, dtype=np.float64)
    profiles = dict(zip(ids, standardised(means, values), strict=True))
    keywords = [
        traits(profiles[cluster], scaling.names) if len(members[cluster]) else [] for cluster in wanted
    ]
    typical = [collection.ranked(corpus.distinct(members[cluster]), TYPICAL) for cluster in wanted]
    centres = [dict(zip(scaling.names, mean, strict=True)) for mean in means.tolist()]
    costs = Points(scaling.scaled(means), scaling.metric).costs(scaling.scaled(means))
    similarity = -np.sqrt(costs) if scaling.metric == "euclidean" else 1 - costs
    return Topics(keywords, typical, None), similarity, dict(zip(ids, centres, strict=True))


def standardised(centres: Floats, values: NDArray) -> Floats:
    """Each centre's distance from each column's mean, in standard deviations; 0 in a constant column."""
    spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, dtype=np.float64), 0)
    return (centres - values.mean(axis=0, dtype=np.float64)) * sparse.reciprocal(spread)
