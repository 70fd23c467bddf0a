"""Describe each cluster from an excerpt of its documents, chosen by content."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.hashing import number
from wenju.arrays.kernels import Floats
from wenju.describe.keywords import find_keywords
from wenju.describe.names import name_of
from wenju.describe.profiles import traits
from wenju.kmeans.points import Points
from wenju.neighbors.duplicate_kernels import Shingled
from wenju.neighbors.duplicates import find_duplicates
from wenju.pipeline.batch import Batch
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.model import Centres, Placement, TableCentres
from wenju.runtime.notices import progress
from wenju.terms.counts import sequences
from wenju.terms.rules import Rules
from wenju.tokens.tokenizer import Tokenizer

TYPICAL = 5
_EXCERPT_CHARACTERS = 1_000_000
_OPENING = 500
_LEAST_PER_CLUSTER, _MOST_PER_CLUSTER = 40, 1_000
_BEST_PER_CLUSTER = 15
_SAME_STORY = 0.6


@dataclass(frozen=True)
class Cluster:
    id: int
    name: str
    size: int
    keywords: list[str]
    typical: list[str]  # ids, best first
    cohesion: float  # the members' mean score
    centre: dict[str, float] | None = None  # of a table's rows, in the original units

    def described_as(self, other: "Cluster") -> "Cluster":
        return replace(self, keywords=other.keywords, centre=other.centre)


class Description(NamedTuple):
    clusters: list[Cluster]
    similarity: Floats  # between the clusters, in their order


class _Traits(NamedTuple):
    keywords: list[list[str]]
    typical: list[NDArray]
    centres: list[dict[str, float] | None]
    similarity: Floats


def describe(
    corpus: Corpus,
    placement: Placement,
    ids: list[int],
    names: dict[int, str],
    centres: Centres,
    tokenizer: Tokenizer,
) -> Description:
    """Describe the clusters `ids`. Those in `names` keep that name."""
    progress("Naming the clusters")
    members = members_of(corpus, placement, ids)
    if isinstance(centres, TableCentres):
        found = _of_table(corpus, placement, members, centres)
    else:
        found = _of_texts(corpus, placement, members, centres.space.rules, tokenizer)
    clusters, taken = [], set(names.values())
    for cluster, rows, keywords, typical, centre in zip(ids, members, *found[:3], strict=True):
        name = names.get(cluster) or name_of(keywords, cluster, taken)
        taken.add(name)
        cohesion = float(shown(placement.scores[rows], centres).mean(dtype=np.float64)) if len(rows) else 0.0
        typical_ids = [corpus.ids[row] for row in typical]
        clusters.append(Cluster(cluster, name, len(rows), keywords, typical_ids, round(cohesion, 6), centre))
    return Description(clusters, found.similarity.astype(np.float32))


def shown(scores: Floats, centres: Centres) -> Floats:
    """Scores as users see them: cosines, or distances."""
    return np.abs(scores) if is_distance(centres) else scores


def is_distance(centres: Centres) -> bool:
    return isinstance(centres, TableCentres) and centres.metric == "euclidean"


def members_of(corpus: Corpus, placement: Placement, ids: list[int]) -> list[NDArray]:
    """Each cluster's documents, ordered by content."""
    order = np.lexsort((corpus.keys, placement.labels))
    starts, ends = (np.searchsorted(placement.labels[order], np.add(ids, past)) for past in (0, 1))
    return [order[start:end] for start, end in zip(starts, ends, strict=True)]


def ranked(rows: NDArray, placement: Placement) -> NDArray:
    return rows[np.argsort(-placement.scores[rows], kind="stable")]


def _of_texts(
    corpus: Corpus, placement: Placement, members: list[NDArray], rules: Rules, tokenizer: Tokenizer
) -> _Traits:
    k, length = len(members), min(_OPENING, 4 * corpus.sizes.mean() + 1)
    each = int(np.clip(_EXCERPT_CHARACTERS / (k * length), _LEAST_PER_CLUSTER, _MOST_PER_CLUSTER))
    excerpts = [_excerpt(corpus, placement, rows, each) for rows in members]
    rows = np.concatenate(excerpts)
    labels = np.repeat(np.arange(k, dtype=np.int32), [len(excerpt) for excerpt in excerpts])
    opening = max(_OPENING, _EXCERPT_CHARACTERS // max(len(rows), 1))
    tokens = tokenizer.cut(corpus.pick(partial(Batch.texts, characters=opening), rows))
    words = sequences(tokens)
    # Each story counts once in a cluster, through its best-placed copy.
    folded = words.words.folded.hashes().astype(np.uint32).take(words.ids)
    stories = find_duplicates(Shingled(folded, words.firsts.astype(np.int64), 2), _SAME_STORY).kept
    once, kept = np.full_like(labels, -1), number(stories.astype(np.int64) * k + labels)[1]
    once[kept] = labels[kept]
    voices = np.concatenate([_voices(corpus, *pair) for pair in zip(members, excerpts, strict=True)])
    keywords, profiles = find_keywords(tokens, words, once, voices, k, rules)
    typical = [part[:TYPICAL] for part in np.split(rows[kept], np.searchsorted(labels[kept], range(1, k)))]
    return _Traits(keywords, typical, [None] * k, (profiles @ profiles.T).toarray())


def _excerpt(corpus: Corpus, placement: Placement, members: NDArray, size: int) -> NDArray:
    """Some distinct members and the best ones, best first."""
    rows = corpus.distinct(members)
    best = ranked(rows, placement)[:_BEST_PER_CLUSTER]
    return ranked(corpus.distinct(np.append(rows[:size], best)), placement)


def _voices(corpus: Corpus, members: NDArray, excerpt: NDArray) -> NDArray:
    """One each, but a text whose exact copies are most of the cluster counts as much as all the others."""
    if not len(members):
        return np.ones(0)
    middle = corpus.keys[members[len(members) // 2]]
    is_most = 2 * np.count_nonzero(corpus.keys[members] == middle) > len(members)
    return np.where(is_most & (corpus.keys[excerpt] == middle), max(len(excerpt) - 1, 1), 1)


def _of_table(corpus: Corpus, placement: Placement, members: list[NDArray], scaling: TableCentres) -> _Traits:
    values = corpus.values(np.arange(len(corpus)))
    means = np.array(
        [values[rows].mean(axis=0, dtype=np.float64) if len(rows) else values[0] * 0 for rows in members]
    )
    keywords = [
        traits(profile, scaling.columns) if len(rows) else []
        for profile, rows in zip(standardised(means, values), members, strict=True)
    ]
    typical = [ranked(corpus.distinct(rows), placement)[:TYPICAL] for rows in members]
    centres = [dict(zip(scaling.columns, mean, strict=True)) for mean in means.tolist()]
    costs = Points(scaling.scaled(means), scaling.metric).costs(scaling.scaled(means))
    return _Traits(keywords, typical, [*centres], -np.sqrt(costs) if is_distance(scaling) else 1 - costs)


def standardised(centres: Floats, values: NDArray) -> Floats:
    spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, dtype=np.float64), 0)
    return (centres - values.mean(axis=0, dtype=np.float64)) * sparse.reciprocal(spread)
