"""Topics of texts, by `auto` or `classic`: learn on a sample, then pass over all documents."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.collection.assignments import Assignments, Why
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.state import Collection
from wenju.kmeans import novelty, seeded, topics
from wenju.kmeans.choice import Choice, choose_for_text
from wenju.kmeans.lloyd import Loop, iterate
from wenju.kmeans.novelty import Survey
from wenju.kmeans.points import Points
from wenju.kmeans.seeded import Literal
from wenju.kmeans.sizes import size_offsets
from wenju.kmeans.solver import KMeansOptions, solve
from wenju.kmeans.topics import Seeds
from wenju.methods import fitting
from wenju.methods.base import CentreMethod, Fitted, Trace
from wenju.methods.learning import EXAMPLES, FIXED_POINT, whole_sums
from wenju.methods.meaning import labels_for, with_meaning
from wenju.methods.model import Layer, Model
from wenju.methods.seeds import seed_documents, seeded_clusters, text_seeds
from wenju.methods.story_hint import point_to_stories
from wenju.methods.tracing import tracer, with_copies
from wenju.represent.sample import Sample, choose_rows, rules_for, vectorise
from wenju.represent.vectorizing import plain_matrix
from wenju.represent.words import Words
from wenju.runtime.notices import counted, notice, progress
from wenju.settings import Settings
from wenju.terms.space import TermCounts

POOR_SHARE = 0.05  # a poor fit scores lower than all but this share of the documents that made the centres
_HELD_OUT_ROWS = 1_000  # enough rows to estimate that limit


class Topics(CentreMethod):
    def fit(self, corpus: Corpus, settings: Settings, trace: Trace = None) -> Fitted:
        progress("Choosing terms")
        documents = seed_documents(corpus, settings)
        rows, is_whole = choose_rows(corpus, settings)
        rows = corpus.distinct(np.concatenate([rows, [seed.row for seed in documents]]).astype(np.intp))
        if not is_whole:
            notice(f"Learning from a sample of {counted(len(rows), 'document')}, then passing over all.")
        sample = vectorise(rows, corpus.counts(rows), rules_for(corpus, settings), settings)
        if settings.kind == "topics":  # Splitting a story also comes here, and needs no hint.
            point_to_stories(sample)
        sample = with_meaning(sample, corpus, settings)
        seeds = text_seeds(corpus, sample, documents, settings) if settings.seeds else None
        layer, choice = learn(corpus, sample, settings, seeds, trace)
        model = Model.of(layer if is_whole else _passed_over_all(corpus, layer, settings))
        progress("Placing the documents")
        if is_whole:
            found = _placed(corpus, sample, model, settings)
        else:
            found = fitting.placed(corpus, model, settings)
        return fitting.finished(corpus, Fitted(model, found, {}, choice), documents, settings, trace)

    def parts(self, collection: Collection, members: NDArray, settings: Settings) -> Layer:
        corpus, rules = collection.corpus, _words(collection.model.layers[0]).space.rules
        rows, _ = choose_rows(corpus, settings, members)
        sample = vectorise(rows, corpus.counts(rows), rules, settings)
        return learn(corpus, with_meaning(sample, corpus, settings), settings)[0]

    def survey(self, collection: Collection, rows: NDArray, arrived: int) -> Survey:
        model, layer = collection.model, collection.model.layers[0]
        assert layer.examples is not None and layer.example_places is not None
        words, fitted = _words(layer), len(layer.sizes) - layer.added
        # Classic centres are plain means, but they are compared here as `auto` makes them.
        centres = topics.freeze(layer.sums) if words.is_classic else layer.centres
        is_taught = np.isin(layer.numbers, [*model.lessons.values()])
        is_discovered = (np.arange(len(centres)) >= fitted) & ~is_taught
        known = novelty.Known(
            sums=layer.sums,
            centres=centres,
            gains=layer.gains * (layer.floors < np.inf),
            fitted=fitted,
            may_grow=is_discovered & np.isin(layer.numbers, model.centres_of(*collection.cluster_ids)),
            examples=sparse.widened(layer.examples, words.width),
            example_centres=layer.example_places,
        )
        options = KMeansOptions(
            restarts=1,
            random_state=collection.settings.random_state,
            rows_overlap=collection.settings.has_meaning,
        )
        return novelty.survey(words.vectors_at(collection.corpus, rows), known, arrived, options)


METHOD = Topics()


def learn(
    corpus: Corpus, sample: Sample, settings: Settings, seeds: Seeds | None = None, trace: Trace = None
) -> tuple[Layer, Choice | None]:
    """Fit a layer of centres to the sample. Also returns how k was chosen, if it was."""
    classic, options = settings.method == "classic", settings.kmeans_options
    rows = sample.distinct if classic else sample.without_reprints(settings.bounds[0])
    if seeds is not None:
        rows = np.union1d(rows, seeds.rows[seeds.rows >= 0])
        seeds = seeds.among(rows)
    matrix = sample.vectors[rows]
    progress("Choosing k" if settings.bounds[0] != settings.bounds[1] else "Clustering")
    choose = partial(
        choose_for_text, matrix, random_state=options.random_state, rows_overlap=options.rows_overlap
    )
    k, choice = fitting.settle_k(settings, len(rows), "document", choose)
    progress("Clustering")
    if trace:
        names = with_copies(corpus.ids_of(sample.rows[rows]), sample.copies(corpus)[rows])
        metric = "cosine" if classic else "euclidean"
        columns = sample.terms.spellings(sample.space.keys) if classic else []
        options = replace(options, trace=tracer(trace, names, np.argsort(sample.rows[rows]), metric, columns))
    if classic:
        return _classic(corpus, sample, k, options, seeds, settings), choice
    if seeds is None:
        return _frozen(sample, rows, labels_for(sample, rows, k, options), settings), choice
    labels, literal = seeded_clusters(matrix, k, seeds, options, settings)
    return _frozen(sample, rows, labels, settings, literal), choice


def _frozen(
    sample: Sample, rows: NDArray, labels: Indexes, settings: Settings, literal: Literal | None = None
) -> Layer:
    """Make the `auto` method's term weights and centres from these labels of the sample's `rows`."""
    k = int(labels.max()) + 1
    by_term = topics.column_weights(sample.vectors[rows], labels, k)
    if literal:
        by_term[literal.columns] *= seeded.LITERAL_WEIGHT
    space = replace(
        sample.space,
        weights=(sample.space.weights * by_term).astype(np.float32),
        unknown_weight=float(sample.space.unknown_weight * np.median(by_term)),
    )
    words = sample.reweigh(Words(space, too_common=_too_common(sample, settings)))
    matrix = sample.vectors[rows]
    sums, sizes = sparse.group_sums(matrix, labels, k), np.bincount(labels, minlength=k)
    held_out = topics.held_out_scores(matrix[:_HELD_OUT_ROWS], labels[:_HELD_OUT_ROWS], sums)
    # A centre that no document would choose is replaced by the worst-placed document.
    frozen = topics.freeze(sums)
    centres = iterate(Points(matrix, "cosine"), frozen, Loop(max_iter=0)).centres
    replaced = (centres != frozen).any(axis=1)
    if replaced.any():
        sums = _where(replaced, words.sums_for(centres, np.ones(k)), sums)
        sizes = np.where(replaced, 1, sizes)
    layer = Layer.of(words, sums, sizes, _poor_below(held_out))
    layer = _with_offsets(layer, matrix, labels, size_offsets(layer.sizes, float(held_out.mean())), literal)
    return _with_examples(layer, matrix, labels)


def _with_offsets(
    layer: Layer, matrix: csr_array, labels: Indexes, offsets: Floats, literal: Literal | None
) -> Layer:
    """Give the layer these offsets, and those of literal seeds, unless that would empty a cluster.

    By cosines alone, a large cluster would lose documents and a literal seed would get too many.
    """
    if not offsets.any() and not literal:
        return layer
    scores = layer.representation.scores(matrix, layer.centres)
    for cluster in literal.clusters if literal else ():
        offsets[cluster] += seeded.literal_offset(scores + offsets, labels == cluster, cluster)
    tilted = replace(layer, offsets=offsets)
    leaves_one_empty = len(np.unique(tilted.choose(scores))) < len(offsets)
    return layer if leaves_one_empty else tilted


def _classic(
    corpus: Corpus, sample: Sample, k: int, options: KMeansOptions, seeds: Seeds | None, settings: Settings
) -> Layer:
    """Fit textbook K-Means to the plain vectors, counting every copy of a document."""
    words = Words(replace(sample.space, unknown_weight=0.0), True, _too_common(sample, settings))
    matrix = plain_matrix(sample.terms, words.space)[sample.distinct]
    points = Points(matrix, "cosine", sample.copies(corpus)[sample.distinct].astype(np.float64))
    found = solve(points, k, options, None if seeds is None else seeds.vectors.toarray().astype(np.float64))
    cosines, labels = 1 - found.nearest.costs, found.nearest.labels
    lengths = np.maximum(np.bincount(labels, cosines * points.weights, k), 1)
    sums = words.sums_for(sparse.unit_rows(found.centres), lengths)
    layer = Layer.of(words, sums, np.bincount(labels, points.weights, k), _poor_below(cosines))
    return _with_examples(layer, sparse.unit_rows(matrix), labels)


def _with_examples(layer: Layer, matrix: csr_array, labels: Indexes) -> Layer:
    return replace(layer, examples=matrix[:EXAMPLES], example_places=labels[:EXAMPLES].astype(np.int32))


def _too_common(sample: Sample, settings: Settings) -> NDArray:
    """The sorted keys of the terms that --max-df leaves out."""
    return np.sort(sample.terms.keys[sample.terms.frequencies > settings.max_df * sample.terms.documents])


def _poor_below(scores: Floats) -> float:
    return max(float(np.quantile(scores, POOR_SHARE)), 1e-6)


def _placed(corpus: Corpus, sample: Sample, model: Model, settings: Settings) -> Assignments:
    """Like `fitting.placed`, for a sample that holds every distinct document. It reuses their vectors."""
    found = model.place_vectors([sample.vectors], sample.counts.keys, settings.min_score, False)
    found = found.take(np.searchsorted(sample.counts.keys, corpus.keys))
    lost = np.flatnonzero(found.notes == Why.UNKNOWN_TERMS)
    if len(lost):
        found.notes[lost] = corpus.pick(model.representation.why_unrelated, lost)
    return found


def _passed_over_all(corpus: Corpus, layer: Layer, settings: Settings) -> Layer:
    """Make the sample's centres again from all documents.

    `classic` repeats that until the centres stop changing. `auto` gains little from repeating, and does it
    once.
    """
    classic = settings.method == "classic"
    is_counted = np.full(len(corpus), classic)
    is_counted[corpus.distinct()] = True
    for number in range(settings.max_iter if classic else 1):
        progress(f"Pass {number + 1} over all documents")
        total = csr_array(corpus.total(partial(_sums, layer), is_counted) / FIXED_POINT)
        sizes, old = total[:, [-1]].toarray().ravel(), layer
        sums = _where(sizes == 0, old.sums, total[:, :-1].astype(np.float32))
        layer = replace(old, sums=sums, sizes=np.where(sizes == 0, old.sizes, sizes))
        if np.array_equal(layer.centres, old.centres):
            break
    return layer


def _sums(layer: Layer, batch: Batch, is_counted: NDArray[np.bool_]) -> csr_array:
    """A row for each centre: the sum of its documents' vectors, then their count, all times FIXED_POINT."""
    words = _words(layer)
    if words.is_classic:
        vectors = plain_matrix(TermCounts(batch.counts(), words.space.rules), words.space)
    else:
        vectors = words.vectors(batch)
    scores = words.scores(sparse.unit_rows(vectors) if words.is_classic else vectors, layer.centres)
    labels = np.where(is_counted & (np.diff(vectors.indptr) > 0), layer.choose(scores), -1)
    k = len(layer.sizes)
    sizes = csr_array(np.bincount(labels + 1, minlength=k + 1)[1:, None] * FIXED_POINT)
    return hstack([whole_sums(vectors, labels, k), sizes], format="csr")


def _where(chosen: NDArray[np.bool_], these: csr_array, others: csr_array) -> csr_array:
    """Like `np.where` for sparse rows: the chosen rows come from `these`, and the rest from `others`."""
    both = vstack([others, these], format="csr")
    return both[np.arange(len(chosen)) + len(chosen) * chosen]


def _words(layer: Layer) -> Words:
    assert isinstance(layer.representation, Words)
    return layer.representation
