"""Describe clusters of texts. After an edit only those that changed are read, beside counts of the others."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Floats
from wenju.collection.shelf import Shelf
from wenju.collection.state import Collection
from wenju.describe.excerpts import Excerpt, excerpts_of, read
from wenju.describe.keywords import find_keywords
from wenju.describe.unspaced import with_short_keywords
from wenju.describe.usage import NO_USAGE, Usage, similarity
from wenju.describe.wording import Wording
from wenju.terms.rules import Rules

TYPICAL = 5  # documents for each cluster
_REMEMBERED_PER_CLUSTER = 4  # so that the clusters are still known after a few edits are undone


class Topics(NamedTuple):
    """What was found of some clusters, each list in their order."""

    keywords: list[list[str]]
    typical: list[NDArray]  # rows, best first
    wording: Wording | None  # for their names and quotes; None if they have no documents


class _Counts(NamedTuple):
    """All that describing another cluster needs to know of this one."""

    for_keywords: Usage
    for_names: Usage


# It only saves time: an excerpt gives the same counts whenever it is read. They go when their documents do.
_remembered: WeakKeyDictionary[Shelf, dict[Hashable, _Counts]] = WeakKeyDictionary()


def topics_of(
    collection: Collection, clusters: Sequence[int], wanted: Sequence[int]
) -> tuple[Topics, Floats]:
    """Describe the `wanted` ones of these clusters. Also returns the similarity between all of them."""
    excerpts = dict(zip(clusters, excerpts_of(collection, clusters), strict=True))
    identities = _identities(collection, excerpts.values())
    known = _remembered.get(collection.corpus.shelf, {})
    others = sorted(set(clusters) - set(wanted))
    counts = {cluster: known[identities[cluster]] for cluster in others if identities[cluster] in known}
    unknown = [cluster for cluster in others if cluster not in counts]
    counts |= zip(unknown, _examined(collection, [excerpts[c] for c in unknown], [])[1], strict=True)

    topics, own = _examined(collection, [excerpts[c] for c in wanted], [counts[c] for c in others])
    counts |= zip(wanted, own, strict=True)
    latest = {identities[cluster]: counts[cluster] for cluster in clusters}
    earlier = [item for item in known.items() if item[0] not in latest]
    kept = [*latest.items(), *earlier][: _REMEMBERED_PER_CLUSTER * len(clusters)]
    _remembered[collection.corpus.shelf] = dict(kept)
    return topics, similarity([counts[cluster].for_keywords for cluster in clusters])


def _examined(
    collection: Collection, excerpts: list[Excerpt], others: list[_Counts]
) -> tuple[Topics, list[_Counts]]:
    """Read the excerpts, and find what sets each apart from the rest of them and from the `others`."""
    settings, k = collection.settings, len(excerpts)
    if not any(len(excerpt.rows) for excerpt in excerpts):
        nothing = Topics([[] for _ in excerpts], [excerpt.rows for excerpt in excerpts], None)
        return nothing, [_Counts(NO_USAGE, NO_USAGE)] * k
    tokens, words, rows, labels, voices = read(collection, excerpts)
    rules = Rules(settings.stop_words, settings.cutter.own_words)
    keywords, usages = find_keywords(
        tokens, words, labels, voices, k, rules, [c.for_keywords for c in others]
    )
    wording = Wording.of(
        tokens, words, excerpts[0].words, labels, voices, k, settings, [c.for_names for c in others]
    )
    counted = np.flatnonzero(labels >= 0)
    by_cluster = np.split(rows[counted], np.searchsorted(labels[counted], range(1, k)))
    typical = [best_first[:TYPICAL] for best_first in by_cluster]
    topics = Topics(with_short_keywords(keywords, tokens, labels), typical, wording)
    return topics, [*map(_Counts, usages, wording.usages)]


def _identities(collection: Collection, excerpts: Iterable[Excerpt]) -> dict[int, Hashable]:
    """For each excerpt's cluster, all that its counts depend on, among the documents of one shelf."""
    corpus, settings = collection.corpus, collection.settings
    # This is hashed only once, since the user's dictionary can be large.
    rules = hash((corpus.counter.stamp, settings.stop_words, settings.cutter))
    return {
        cluster: (cluster, corpus.stored_rows[rows].tobytes(), voices.tobytes(), characters, words, rules)
        for cluster, rows, voices, characters, words in excerpts
    }
