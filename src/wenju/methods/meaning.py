"""How much a fit relies on meaning, and how much on words.

In a small corpus, meaning makes up for the words that texts don't share. In a large one the words often
cluster better than a model does. Then the words lead: meaning only chooses among their fits, and settles
close cases.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.kernels import Indexes
from wenju.collection.corpus import Corpus
from wenju.kmeans import mixture, topics
from wenju.kmeans.lloyd import Loop
from wenju.kmeans.points import Points
from wenju.kmeans.solver import KMeansOptions, solve
from wenju.represent.mixed import MixedSample, Neighbourhood
from wenju.represent.sample import Sample
from wenju.runtime import threads
from wenju.settings import Settings

# Meaning's share of a row's squared length. These four were fitted on labelled sets of up to 2,000 texts.
LEAST_SHARE, MOST_SHARE = 0.08, 0.5
GAP_WEIGHT = 0.35  # the share rises by this times the share of close pairs that have no term in common
BREVITY_WEIGHT = 0.6  # and by this over the mean number of terms in a text

MANY_ROWS, MANY_PER_CLUSTER = 5_000, 300  # with fewer texts, in all or for each cluster, words never lead
# Words lead if their clusters keep texts of like meaning together this share as well as K-Means on the
# embeddings does. They reach about 0.8 in one language, and 0.1 in two.
ENOUGH_AGREEMENT = 0.75
TRIALS = 5  # the fits by words to choose among; on headlines, about one in four is clearly better
_USUAL_K = 8  # is assumed while k is still to be chosen
_QUICK = KMeansOptions("classic", max_iter=15)  # a rough fit is enough for the comparison


def with_meaning(sample: Sample, corpus: Corpus, settings: Settings) -> Sample:
    """The sample with its embeddings joined in, if it has any."""
    if not settings.has_meaning:
        return sample
    embeddings = corpus.embeddings(sample.rows)
    if not embeddings.any():
        return sample
    near, k = Neighbourhood.of(embeddings), int(np.clip(_USUAL_K, *settings.bounds))
    words_lead = _words_suffice(sample, near, k, settings.random_state)
    share = LEAST_SHARE if words_lead else _share(sample, near)
    return MixedSample.of(sample, embeddings, k, share, near if words_lead else None)


def labels_for(sample: Sample, rows: NDArray, k: int, options: KMeansOptions) -> Indexes:
    """Label these rows of the sample. If words lead, meaning picks the best of several fits by words."""
    if not isinstance(sample, MixedSample) or sample.judge is None or k == 1:
        return topics.learn(sample.vectors[rows], k, options)
    by_words, judge = sample.by_words[rows], sample.judge
    plain = replace(options, trace=None, rows_overlap=False)
    trials = [replace(plain, random_state=TRIALS * options.random_state + n) for n in range(TRIALS)]
    fits = threads.each(lambda each: topics.learn(by_words, k, each), trials)
    best = max(fits, key=lambda labels: judge.agreement(rows, labels))
    loop = Loop(options.max_iter, 0, None, options.trace)
    return mixture.refine(mixture.shares(sample.vectors[rows]), best, k, loop, False)


def _share(sample: Sample, near: Neighbourhood) -> float:
    """Meaning's share: more for short texts, and if close texts share no term, as across languages."""
    brevity = len(near.rows) / max(sample.vectors[near.rows].nnz, 1)
    return min(LEAST_SHARE + GAP_WEIGHT * near.gap(sample.vectors) + BREVITY_WEIGHT * brevity, MOST_SHARE)


def _words_suffice(sample: Sample, near: Neighbourhood, k: int, random_state: int) -> bool:
    """Whether the corpus is large, and clusters by words alone keep texts of like meaning together."""
    rows = sample.distinct
    if k == 1 or len(rows) < max(MANY_ROWS, MANY_PER_CLUSTER * k) or len(near.rows) <= k:
        return False
    by_words = topics.learn(sample.vectors[rows], k, KMeansOptions(restarts=1, random_state=random_state))
    by_meaning = solve(Points(near.points, "euclidean"), k, _QUICK).nearest.labels
    return near.agreement(rows, by_words) >= ENOUGH_AGREEMENT * near.agreement(near.rows, by_meaning)
