"""Describe each cluster from an excerpt of its documents, chosen by content."""

from collections.abc import Set
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.hashing import number
from wenju.arrays.kernels import Floats
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.state import Cluster, Collection
from wenju.describe.keywords import find_keywords
from wenju.describe.names import name_of
from wenju.describe.phrases import find_phrases
from wenju.describe.profiles import traits
from wenju.describe.quotes import find_quotes
from wenju.describe.stories import described_stories
from wenju.describe.tree import Join, cluster_tree
from wenju.describe.unspaced import with_short_keywords
from wenju.describe.wording import Wording, readable
from wenju.kmeans.points import Points
from wenju.neighbors.duplicate_kernels import Shingled
from wenju.neighbors.duplicates import find_duplicates
from wenju.represent.columns import Columns
from wenju.runtime.notices import progress
from wenju.terms.counts import sequences
from wenju.terms.rules import Rules

TYPICAL = 5
_EXCERPT_CHARACTERS = 1_000_000
_SMALL_EXCERPT = 300_000  # characters; a smaller one takes more than the opening of each text
_OPENING = 500
_LEAST_PER_CLUSTER, _MOST_PER_CLUSTER = 40, 500
_BEST_PER_CLUSTER = 15
_SAME_STORY = 0.6


class _Traits(NamedTuple):
    keywords: list[list[str]]
    typical: list[NDArray]
    centres: list[dict[str, float] | None]
    similarity: Floats
    wording: Wording | None = None


def described(
    collection: Collection, names: dict[int, str | None], changed: Set[int] | None = None
) -> Collection:
    """The collection with the clusters that `names` lists. One whose name is None is named by its texts.

    Only those in `changed` are described anew; by default, all.
    """
    if collection.is_stories:
        return described_stories(collection, names, changed)
    progress("Naming the clusters")
    ids, old = sorted(names), {cluster.id: cluster for cluster in collection.clusters}
    members, representation = (
        [collection.members(cluster) for cluster in ids],
        collection.model.representation,
    )
    if isinstance(representation, Columns):
        found = _of_table(collection, members, representation)
    else:
        found = _of_texts(collection, members)
    clusters, captions = [], _captions({id: names[id] for id in ids}, found)
    for cluster, rows, keywords, typical, centre, (name, quotes) in zip(
        ids, members, *found[:3], captions, strict=True
    ):
        before = old.get(cluster)
        if before and changed is not None and cluster not in changed:
            clusters.append(replace(before, name=name))
            continue
        if (
            before and collection.is_assigned and names[cluster]
        ):  # A day's documents don't redefine a cluster.
            keywords, centre = before.keywords, before.centre
        scores = collection.shown(collection.assignments.scores[rows])
        cohesion = round(float(scores.mean(dtype=np.float64)), 6) if len(rows) else 0.0
        typical_ids, is_new = collection.corpus.ids_of(typical), bool(before and before.new)
        clusters.append(
            Cluster(cluster, name, len(rows), keywords, typical_ids, cohesion, centre, is_new, quotes)
        )
    similarity = found.similarity.astype(np.float32)
    if collection.is_assigned and collection.similarity is not None:
        here, there = np.isin(ids, list(old)), np.isin(list(old), ids)
        similarity[np.ix_(here, here)] = collection.similarity[np.ix_(there, there)]
    return replace(collection, clusters=tuple(clusters), similarity=similarity)


def changed_clusters(before: NDArray, after: NDArray) -> set[int]:
    """The clusters that gain or lose a document between these labels."""
    differ = before != after
    return {*np.unique(before[differ]).tolist(), *np.unique(after[differ]).tolist()}


def with_new_marked(collection: Collection, new_ids: range) -> Collection:
    return replace(collection, clusters=tuple(replace(c, new=c.id in new_ids) for c in collection.clusters))


def tree_of(collection: Collection) -> list[Join]:
    if collection.similarity is None or not collection.clusters:
        return []
    joins = cluster_tree(collection.similarity)
    return [(left, right, round(float(collection.shown(np.array(s))), 6)) for left, right, s in joins]


def _captions(given: dict[int, str | None], found: _Traits) -> list[tuple[str, list[str]]]:
    """Each cluster's name and quotes."""
    wording, names, taken = found.wording, [], set(filter(None, given.values()))
    phrases = (
        find_phrases(wording, found.keywords) if wording and not all(given.values()) else [[] for _ in given]
    )
    for (cluster, name), own, keywords in zip(given.items(), phrases, found.keywords, strict=True):
        names.append(name or name_of(own, keywords, cluster, taken))
        taken.add(names[-1])
    quotes = find_quotes(wording, names) if wording else [[] for _ in names]
    return list(zip(names, quotes, strict=True))


def _of_texts(collection: Collection, members: list[NDArray]) -> _Traits:
    corpus, settings, k = collection.corpus, collection.settings, len(members)
    if not any(map(len, members)):
        return _Traits([[] for _ in members], members, [None] * k, np.zeros((k, k)))
    rules, length = (
        Rules(settings.stop_words, settings.cutter.own_words),
        min(_OPENING, 4 * corpus.sizes.mean() + 1),
    )
    each = int(np.clip(_EXCERPT_CHARACTERS / (k * length), _LEAST_PER_CLUSTER, _MOST_PER_CLUSTER))
    excerpts = [_excerpt(collection, rows, each) for rows in members]
    rows = np.concatenate(excerpts)
    labels = np.repeat(np.arange(k, dtype=np.int32), [len(excerpt) for excerpt in excerpts])
    opening = max(_OPENING, _SMALL_EXCERPT // max(len(rows), 1))
    texts = corpus.pick(partial(Batch.subjects, characters=opening), rows)
    tokens = settings.cutter.cut([*map(readable, texts)])
    words = sequences(tokens)
    # Each story counts once in a cluster, through its best-placed copy.
    folded = words.words.folded.hashes().astype(np.uint32).take(words.ids)
    stories = find_duplicates(Shingled(folded, words.firsts.astype(np.int64), 2), _SAME_STORY).kept
    once, kept = np.full_like(labels, -1), number(stories.astype(np.int64) * k + labels)[1]
    once[kept] = labels[kept]
    voices = np.concatenate([_voices(corpus, *pair) for pair in zip(members, excerpts, strict=True)])
    keywords, profiles = find_keywords(tokens, words, once, voices, k, rules)
    keywords = with_short_keywords(keywords, tokens, once)
    typical = [part[:TYPICAL] for part in np.split(rows[kept], np.searchsorted(labels[kept], range(1, k)))]
    wording = Wording.of(tokens, words, once, voices, k, settings)
    return _Traits(keywords, typical, [None] * k, (profiles @ profiles.T).toarray(), wording)


def _excerpt(collection: Collection, members: NDArray, size: int) -> NDArray:
    """Some distinct members and the best ones, best first."""
    rows = collection.corpus.distinct(members)
    best = collection.ranked(rows, _BEST_PER_CLUSTER)
    return collection.ranked(collection.corpus.distinct(np.append(rows[:size], best)))


def _voices(corpus: Corpus, members: NDArray, excerpt: NDArray) -> NDArray:
    """One each, but a text whose exact copies are most of the cluster counts as much as all the others."""
    if not len(members):
        return np.ones(0)
    middle = corpus.keys[members[len(members) // 2]]
    is_most = 2 * np.count_nonzero(corpus.keys[members] == middle) > len(members)
    return np.where(is_most & (corpus.keys[excerpt] == middle), max(len(excerpt) - 1, 1), 1)


def _of_table(collection: Collection, members: list[NDArray], scaling: Columns) -> _Traits:
    corpus = collection.corpus
    if not members:
        return _Traits([], [], [], np.zeros((0, 0)))
    values = corpus.values(np.arange(len(corpus)))
    means = np.array(
        [values[rows].mean(axis=0, dtype=np.float64) if len(rows) else values[0] * 0 for rows in members]
    )
    keywords = [
        traits(profile, scaling.names) if len(rows) else []
        for profile, rows in zip(standardised(means, values), members, strict=True)
    ]
    typical = [collection.ranked(corpus.distinct(rows), TYPICAL) for rows in members]
    centres = [dict(zip(scaling.names, mean, strict=True)) for mean in means.tolist()]
    costs = Points(scaling.scaled(means), scaling.metric).costs(scaling.scaled(means))
    return _Traits(
        keywords, typical, [*centres], -np.sqrt(costs) if scaling.metric == "euclidean" else 1 - costs
    )


def standardised(centres: Floats, values: NDArray) -> Floats:
    spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, dtype=np.float64), 0)
    return (centres - values.mean(axis=0, dtype=np.float64)) * sparse.reciprocal(spread)
