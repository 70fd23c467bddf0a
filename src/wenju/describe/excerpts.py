"""The documents that clusters of texts are described from: some of each cluster's, chosen by content."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import number
from wenju.arrays.kernels import Indexes
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.state import Collection
from wenju.describe.wording import readable
from wenju.neighbors.duplicate_kernels import Shingled
from wenju.neighbors.duplicates import find_duplicates
from wenju.terms.counts import Sequences, sequences
from wenju.tokens.tokenizer import Tokens

_CHARACTERS = 1_100_000  # that all the clusters share; it bounds the time, whatever the corpus's size
_CHARACTERS_PER_WORD = 4  # a text's length is estimated from its number of distinct words
# A cluster gives one of these numbers of texts. The steps are wide, so that most merges keep the same one.
_TEXTS_PER_CLUSTER = (40, 60, 90, 135, 200, 300, 500)
_BEST_PER_CLUSTER = 15  # its best-placed texts are read as well, since the typical ones come from these
# Only the opening of each text is read: at least so many characters, and for names at least so many words.
_LEAST_CHARACTERS, _LEAST_WORDS = 500, 80
_CHARACTERS_IF_FEW, _WORDS_IF_FEW = 300_000, 40_000  # a few texts share these, and so are read further
_SAME_STORY = 0.6  # of their pairs of words; texts that share this much count once in a cluster


class Excerpt(NamedTuple):
    """What is read of one cluster."""

    cluster: int
    rows: NDArray  # best-placed first
    voices: NDArray  # how many documents each counts as
    characters: int  # of each text
    words: int  # of each text, for names and quotes


class Reading(NamedTuple):
    """The texts of some excerpts, cut into words. Each array has an entry for each text."""

    tokens: Tokens
    words: Sequences
    rows: NDArray
    labels: Indexes  # the place of its excerpt, or -1 if it only repeats a better-placed text of that one
    voices: NDArray


def excerpts_of(collection: Collection, clusters: Sequence[int]) -> list[Excerpt]:
    corpus, size = collection.corpus, _texts_per_cluster(collection.corpus, len(clusters))
    members = [collection.members(cluster) for cluster in clusters]
    chosen = [_chosen(collection, rows, size) for rows in members]
    texts = max(sum(map(len, chosen)), 1)
    characters = max(_LEAST_CHARACTERS, _CHARACTERS_IF_FEW // texts)
    words = max(_LEAST_WORDS, _WORDS_IF_FEW // texts)
    return [
        Excerpt(cluster, rows, _voices(corpus, all_rows, rows), characters, words)
        for cluster, all_rows, rows in zip(clusters, members, chosen, strict=True)
    ]


def is_read_alike(cluster: int, old: Collection, new: Collection) -> bool:
    """Whether an edit left the cluster's excerpt as it was, as moving a few of many documents often does."""
    size = _texts_per_cluster(old.corpus, len(old.clusters))
    return np.array_equal(_chosen(old, old.members(cluster), size), _chosen(new, new.members(cluster), size))


def read(collection: Collection, excerpts: Sequence[Excerpt]) -> Reading:
    """The excerpts come from one call of `excerpts_of`, and not all of them are empty."""
    rows, sizes = np.concatenate([each.rows for each in excerpts]), [len(each.rows) for each in excerpts]
    ascending, readable_openings = np.sort(rows), partial(_readable, excerpts[0].characters)
    texts = collection.corpus.gathered(ascending).pick(readable_openings, np.searchsorted(ascending, rows))
    tokens = collection.settings.cutter.cut(texts)
    words = sequences(tokens)
    # With its cluster's id mixed into each word, a text can repeat only one of the same cluster.
    clusters = np.repeat([each.cluster for each in excerpts], sizes).astype(np.uint32)
    symbols = words.words.folded.hashes().astype(np.uint32)[words.ids]
    symbols += np.repeat(clusters, np.diff(words.firsts))
    stories = find_duplicates(Shingled(symbols, words.firsts.astype(np.int64), 2), _SAME_STORY).kept
    labels, best_of_story = np.full(len(rows), -1, np.int32), number(stories.astype(np.int64))[1]
    labels[best_of_story] = np.repeat(np.arange(len(excerpts)), sizes)[best_of_story]
    return Reading(tokens, words, rows, labels, np.concatenate([each.voices for each in excerpts]))


def _texts_per_cluster(corpus: Corpus, clusters: int) -> int:
    length = min(_LEAST_CHARACTERS, _CHARACTERS_PER_WORD * corpus.sizes.mean() + 1)
    affordable = _CHARACTERS / (clusters * length)
    return max((step for step in _TEXTS_PER_CLUSTER if step <= affordable), default=_TEXTS_PER_CLUSTER[0])


def _readable(characters: int, batch: Batch) -> list[str]:
    return [*map(readable, batch.subjects(characters))]


def _chosen(collection: Collection, members: NDArray, size: int) -> NDArray:
    """So many distinct members and the best-placed ones, best first. `members` are ordered by content."""
    corpus = collection.corpus
    rows = corpus.distinct(members)
    best = collection.ranked(rows, _BEST_PER_CLUSTER)
    return collection.ranked(corpus.distinct(np.append(rows[:size], best)))


def _voices(corpus: Corpus, members: NDArray, chosen: NDArray) -> NDArray:
    """One for each chosen text. But one whose exact copies are most of the cluster equals all the others."""
    if not len(members):
        return np.ones(0)
    middle = corpus.keys[members[len(members) // 2]]  # A key that most members have must be the middle one.
    is_most = 2 * np.count_nonzero(corpus.keys[members] == middle) > len(members)
    return np.where(is_most & (corpus.keys[chosen] == middle), max(len(chosen) - 1, 1), 1)
