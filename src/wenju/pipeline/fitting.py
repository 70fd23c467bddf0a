"""From a corpus of texts to a model: learn on a sample, then pass over everything."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Indexes
from wenju.kmeans import topics
from wenju.kmeans.choice import Choice, choose_for_text
from wenju.kmeans.lloyd import Loop, iterate
from wenju.kmeans.points import Points
from wenju.kmeans.solver import Search, solve
from wenju.kmeans.topics import Seeds
from wenju.pipeline.batch import Batch
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.model import UNKNOWN_TERMS, Model, Placement, Step, TextCentres
from wenju.pipeline.request import Request
from wenju.pipeline.sample import Sample, choose_rows, rules_for, vectorise
from wenju.pipeline.seeds import SeedDocument, seed_documents, text_seeds
from wenju.pipeline.tracing import tracer, with_copies
from wenju.pipeline.vectorizing import plain_matrix
from wenju.runtime.notices import counted, notice, progress
from wenju.terms.space import TermCounts
from wenju.tokens.tokenizer import Tokenizer

POOR_SHARE = 0.05  # of the documents that made the centres, this many would count as poor fits
_HELD_OUT_ROWS = 1_000
_FIXED_POINT = 2.0**24


class Fitted(NamedTuple):
    model: Model
    placement: Placement
    names: dict[int, str]  # the user's
    choice: Choice | None


def fit(corpus: Corpus, request: Request, tokenizer: Tokenizer) -> Fitted:
    progress("Choosing terms")
    documents = seed_documents(corpus, request)
    rows, is_whole = choose_rows(corpus, request)
    rows = corpus.distinct(np.concatenate([rows, [seed.row for seed in documents]]).astype(np.intp))
    if not is_whole:
        notice(f"Learning from a sample of {counted(len(rows), 'document')}, then passing over all.")
    rules = rules_for(corpus, request, tokenizer.own_words)
    sample = vectorise(rows, corpus.counts(rows), rules, request)
    seeds = text_seeds(corpus, sample, documents, request, tokenizer) if request.seeds else None
    step, choice = learn(corpus, sample, request, seeds)
    if not is_whole:
        step = _passed_over_all(corpus, step, request)
    progress("Placing the documents")
    model = Model((step,), request.min_score)
    placement = _placed(corpus, sample, model) if is_whole else place(corpus, model)
    model, placement = held_to_seeds(corpus, model, placement, documents, request)
    return Fitted(
        *numbered_by_size(corpus, model, placement, request), seed_names(request, documents), choice
    )


def learn(
    corpus: Corpus, sample: Sample, request: Request, seeds: Seeds | None = None
) -> tuple[Step, Choice | None]:
    """Centres for the sample, as a `start` step."""
    classic, state = request.search.method == "classic", request.search.random_state
    rows = sample.distinct if classic else sample.without_reprints(request.bounds[0])
    if seeds is not None:
        rows = np.union1d(rows, seeds.rows[seeds.rows >= 0])
        seeds = seeds._replace(rows=np.where(seeds.rows < 0, -1, np.searchsorted(rows, seeds.rows)))
    matrix = sample.vectors[rows]
    progress("Choosing k" if request.bounds[0] != request.bounds[1] else "Clustering")
    k, choice = request.settle_k(
        len(rows), "document", lambda low, high: choose_for_text(matrix, low, high, state)
    )
    progress("Clustering")
    search = request.search
    if request.trace:
        names = with_copies([corpus.ids[row] for row in sample.rows[rows]], sample.copies(corpus)[rows])
        metric, columns = (
            ("cosine", sample.terms.spellings(sample.space.keys)) if classic else ("euclidean", [])
        )
        trace = tracer(request.trace, names, np.argsort(sample.rows[rows]), metric, columns)
        search = replace(search, trace=trace)
    if classic:
        return _classic(corpus, sample, k, search, seeds), choice
    return frozen(sample, rows, topics.learn(matrix, k, search, seeds), k), choice


def frozen(sample: Sample, rows: NDArray, labels: Indexes, k: int) -> Step:
    """The `auto` method's term weights and centres, for these labels of the sample's rows."""
    by_term = topics.column_weights(sample.vectors[rows], labels, k)
    unknown_weight = float(sample.space.unknown_weight * np.median(by_term))
    space = replace(
        sample.space,
        weights=(sample.space.weights * by_term).astype(np.float32),
        unknown_weight=unknown_weight,
    )
    sample.vectors = sample.terms.vectors(space)
    matrix = sample.vectors[rows]
    sums = sparse.group_sums(matrix, labels, k)
    centres = iterate(Points(matrix, "cosine"), topics.freeze(sums), Loop(max_iter=0)).centres
    held_out = topics.held_out_scores(matrix[:_HELD_OUT_ROWS], labels[:_HELD_OUT_ROWS], sums)
    return _start(TextCentres(space, centres), held_out)


def place(corpus: Corpus, model: Model) -> Placement:
    return Placement.join(list(corpus.each(model.place)))


def seed_names(request: Request, documents: list[SeedDocument]) -> dict[int, str]:
    names = [*request.seed_words, *(seed.name for seed in documents)]
    return {cluster: name for cluster, name in enumerate(names) if name}


def held_to_seeds(
    corpus: Corpus, model: Model, placement: Placement, documents: list[SeedDocument], request: Request
) -> tuple[Model, Placement]:
    """Under `auto`, a seed document stays in its cluster even if another centre ends up nearer."""
    seeded = enumerate(documents, len(request.seed_words))
    moves = [
        Step("move", (c,), key=int(corpus.keys[seed.row]))
        for c, seed in seeded
        if placement.labels[seed.row] != c
    ]
    if not moves or request.search.method == "classic":
        return model, placement
    model = replace(model, steps=(*model.steps, *moves))
    return model, place(corpus, model)


def numbered_by_size(
    corpus: Corpus, model: Model, placement: Placement, request: Request
) -> tuple[Model, Placement]:
    seeded, sizes = request.seeds, np.bincount(placement.labels + 1, minlength=model.width + 1)[1:]
    first_keys = np.full(model.width + 1, np.iinfo(np.int64).max)  # break ties by content, not by chance
    np.minimum.at(first_keys, placement.labels, corpus.keys)
    order = np.concatenate([np.arange(seeded), seeded + np.lexsort((first_keys[seeded:-1], -sizes[seeded:]))])
    ids = np.append(np.argsort(order), -1).astype(np.int32)
    if request.trace and (ids[:-1] != np.arange(model.width)).any():
        request.trace(
            "Numbered by size: " + ", ".join(f"{old} becomes {new}" for old, new in enumerate(ids[:-1]))
        )
    model = replace(
        model, steps=(model.steps[0]._replace(clusters=tuple(ids[:-1].tolist())), *model.steps[1:])
    )
    return model, placement._replace(labels=ids[placement.labels], runners_up=ids[placement.runners_up])


def _start(centres: TextCentres, scores: Floats) -> Step:
    return Step(
        "start",
        tuple(range(len(centres.centres))),
        centres,
        max(float(np.quantile(scores, POOR_SHARE)), 1e-6),
    )


def _classic(corpus: Corpus, sample: Sample, k: int, search: Search, seeds: Seeds | None) -> Step:
    space = replace(sample.space, unknown_weight=0.0)
    matrix = plain_matrix(sample.terms, space)[sample.distinct]
    points = Points(matrix, "cosine", sample.copies(corpus)[sample.distinct].astype(np.float64))
    found = solve(points, k, search, None if seeds is None else seeds.vectors.toarray().astype(np.float64))
    centres = np.asfortranarray(sparse.unit_rows(found.centres), np.float32)
    return _start(TextCentres(space, centres), 1 - found.nearest.costs)


def _placed(corpus: Corpus, sample: Sample, model: Model) -> Placement:
    """As `place`, but from the sample's vectors, which saves making them again."""
    placement = model.place_vectors([sample.vectors], sample.counts.keys)
    placement = placement.take(np.searchsorted(sample.counts.keys, corpus.keys))
    if len(lost := np.flatnonzero(placement.notes == UNKNOWN_TERMS)):
        placement.notes[lost] = corpus.pick(model.why_unplaced, lost)
    return placement


def _passed_over_all(corpus: Corpus, step: Step, request: Request) -> Step:
    """Centres from all documents. `classic` goes on until they rest; `auto` gains little from that."""
    classic = request.search.method == "classic"
    counted_once = np.full(len(corpus), classic)
    counted_once[corpus.distinct()] = True
    for number in range(request.search.max_iter if classic else 1):
        progress(f"Pass {number + 1} over all documents")
        old = step.centres
        assert isinstance(old, TextCentres)
        sums = corpus.total(partial(_sums, old, classic), counted_once)
        centres = (
            sparse.unit_rows(sums).astype(np.float32).toarray(order="F") if classic else topics.freeze(sums)
        )
        empty = np.diff(sums.indptr) == 0
        centres[empty] = old.centres[empty]
        step = step._replace(centres=replace(old, centres=centres))
        if np.array_equal(centres, old.centres):
            break
    return step


def _sums(centres: TextCentres, classic: bool, batch: Batch, counted_once: NDArray[np.bool_]) -> csr_array:
    """Each cluster's sum of rows in whole numbers, which add up exactly in any order."""
    terms = TermCounts(batch.counts(), centres.space.rules)
    vectors = plain_matrix(terms, centres.space) if classic else terms.vectors(centres.space)
    labels = centres.scores(sparse.unit_rows(vectors) if classic else vectors, 0, len(batch)).argmax(axis=1)
    whole = sparse.matrix_of(
        sparse.rows_of(vectors)._replace(data=np.rint(vectors.data * _FIXED_POINT, dtype=np.float64)),
        vectors.shape[1],
    )
    return sparse.group_sums(whole, np.where(counted_once, labels, -1), len(centres.centres))
