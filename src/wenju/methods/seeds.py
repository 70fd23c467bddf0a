"""The user's own categories: the vectors to start from, and the clusters that grow from them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from wenju.arrays import sparse
from wenju.collection.corpus import Corpus
from wenju.kmeans import seeded, topics
from wenju.kmeans.choice import choose_for_text
from wenju.kmeans.seeded import Seeded
from wenju.kmeans.solver import KMeansOptions
from wenju.kmeans.topics import Seeds
from wenju.represent.sample import Sample
from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.notices import counted, notice
from wenju.settings import Settings
from wenju.terms.counts import count
from wenju.terms.rules import is_character
from wenju.tokens.tokenizer import Tokenizer


class SeedDocument(NamedTuple):
    name: str  # "" if the cluster is to be named from its keywords
    row: int


def seed_documents(corpus: Corpus, settings: Settings) -> list[SeedDocument]:
    """Find the document of each seed, given as ID or NAME=ID. An id may itself contain "="."""
    seeds = []
    for given in map(str, settings.seed_docs):
        name, document = "", given
        if "=" in given and corpus.find([given])[0] < 0:
            name, document = given.split("=", 1)
        seeds.append(SeedDocument(name.strip(), int(corpus.rows_of([document])[0])))
    names = [*settings.seed_words, *(seed.name for seed in seeds if seed.name)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"two seeds are named {repeated[0]!r}: give each its own name")
    return seeds


def seed_names(settings: Settings, documents: list[SeedDocument]) -> dict[int, str]:
    """The names that the user gave, by cluster id."""
    names = [*settings.seed_words, *(seed.name for seed in documents)]
    return {cluster: name for cluster, name in enumerate(names) if name}


def require_different(identities: list, labels: list[str]) -> None:
    """Refuse two seeds with equal `identities`. The error calls them by their `labels`."""
    for place, identity in enumerate(identities):
        if (first := identities.index(identity)) < place:
            raise InputError(
                f"the seeds {labels[first]} and {labels[place]} are identical: choose different ones"
            )


def text_seeds(corpus: Corpus, sample: Sample, documents: list[SeedDocument], settings: Settings) -> Seeds:
    """The word seeds and then the document seeds, as vectors. A document's row is its row in the sample."""
    vectors = [
        _from_words(name, list(words), sample, settings.cutter) for name, words in settings.seed_words.items()
    ]
    rows = [int(sample.same_as[np.argmax(sample.counts.keys == corpus.keys[seed.row])]) for seed in documents]
    for seed, row in zip(documents, rows, strict=True):
        if row not in sample.distinct:
            raise InputError(f"the seed {corpus.ids[seed.row]} has no usable words: choose another document")
    vectors += [sample.vectors[[row]] for row in rows]
    labels = [*settings.seed_words, *(corpus.ids[seed.row] for seed in documents)]
    require_different([sorted(zip(v.indices, v.data, strict=True)) for v in vectors], labels)
    return Seeds(vstack(vectors, format="csr"), np.array([-1] * len(settings.seed_words) + rows, np.int32))


def seeded_clusters(
    matrix: csr_array, k: int, seeds: Seeds, options: KMeansOptions, settings: Settings
) -> Seeded:
    """Make exactly k clusters if the user set k. Otherwise, one for each seed and free ones as needed."""
    count = settings.seeds
    if k > count:
        return seeded.learn(matrix, k, (k, k), seeds, options)
    too_few_for_a_free_cluster = matrix.shape[0] < 2 * (count + 1)
    if settings.k is not None or too_few_for_a_free_cluster:
        return Seeded(topics.learn(matrix, k, options, seeds))
    unseeded_k = choose_for_text(matrix, 2, None, settings.random_state).k
    found = seeded.learn(matrix, unseeded_k, (count, None), seeds, options)
    if free := int(found.labels.max()) + 1 - count:
        notice(
            f"Added {counted(free, 'free cluster')} for the documents that belong to no seed. "
            f"To put every document with a seed, give -k {count}."
        )
    return found


def _from_words(name: str, words: list[str], sample: Sample, tokenizer: Tokenizer) -> csr_array:
    """A seed's unit vector, in which each of its known words counts equally."""
    vectors = sample.space.vectors(count(words, tokenizer))
    # A longer word must match as a word, not by the characters in it.
    longer = np.repeat([len(word) > 1 for word in words], np.diff(vectors.indptr))
    vectors.data[longer & is_character(sample.space.keys)[vectors.indices]] = 0
    vectors.eliminate_zeros()
    unknown = ", ".join(word for word, size in zip(words, np.diff(vectors.indptr), strict=True) if not size)
    if not vectors.nnz:
        raise InputError(
            f"no seed word of {name} is among the documents' terms ({unknown}): choose commoner words"
        )
    if unknown:
        notice(f"Seed words of {name} that are not among the documents' terms, and so unused: {unknown}.")
    return sparse.unit_rows(sparse.group_sums(sparse.unit_rows(vectors), np.zeros(len(words), np.int32), 1))
