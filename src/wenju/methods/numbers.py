"""Clusters of the rows of a table of numbers."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats
from wenju.collection.corpus import Corpus
from wenju.collection.state import Collection
from wenju.kmeans import novelty
from wenju.kmeans.choice import Choice
from wenju.kmeans.lloyd import Pass
from wenju.kmeans.novelty import Survey
from wenju.kmeans.number_choice import choose_for_numbers
from wenju.kmeans.rows import Distinct
from wenju.kmeans.solver import solve
from wenju.methods import fitting
from wenju.methods.base import CentreMethod, Fitted, Trace
from wenju.methods.model import Layer, Model
from wenju.methods.seeds import require_different, seed_documents
from wenju.methods.tracing import tracer, with_copies
from wenju.represent.columns import Columns
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import progress
from wenju.settings import Settings

_POOR_SHARE = 0.01  # a poor fit is farther from its centre than all but this share of the fitted rows
_FAR = 1.5  # a row this many times as far as a poor fit may start a cluster; a known one seldom reaches it
_CELLS_IN_FLOAT64 = 5_000_000  # a float32 table with more cells is not widened, to save memory


class Numbers(CentreMethod):
    def fit(self, corpus: Corpus, settings: Settings, trace: Trace = None) -> Fitted:
        values = corpus.values(np.arange(len(corpus)))
        columns = Columns.of(values[corpus.by_content], settings)
        documents = seed_documents(corpus, settings)
        rows = [seed.row for seed in documents]
        given = [*values[rows].tolist(), *map(list, settings.seed_centres)]
        if any(len(centre) != columns.width or not np.isfinite(centre).all() for centre in given):
            raise UsageError(
                f"a seed centre needs {columns.width} numbers, for {', '.join(columns.names[:20])}"
            )
        require_different(
            given, [*corpus.ids_of(np.array(rows)), *map(str, map(list, settings.seed_centres))]
        )
        seeds = columns.scaled(np.array(given, np.float64)) if given else None
        if seeds is not None and settings.metric == "cosine" and not seeds.any(axis=1).all():
            raise UsageError("under cosine, a seed of zeros has no direction: choose another")
        layer, choice = _learn(columns, values, settings, seeds, rows, trace, corpus.ids if trace else [])
        model = Model.of(layer)
        fitted = Fitted(model, fitting.placed(corpus, model, settings), {}, choice)
        return fitting.finished(corpus, fitted, documents, settings, trace)

    def parts(self, collection: Collection, members: NDArray, settings: Settings) -> Layer:
        return _learn(_columns(collection), collection.corpus.values(members), settings)[0]

    def survey(self, collection: Collection, rows: NDArray, arrived: int) -> Survey:
        layer, columns = collection.model.layers[0], _columns(collection)
        reach = float(_distance(layer.poor_below[0], columns.metric))
        is_far = _distance(collection.assignments.scores[rows], columns.metric) > _FAR * reach
        places = np.full(len(rows), -1, np.int32)
        if is_far.any():
            points = columns.scaled(collection.corpus.values(rows[is_far]).astype(np.float64))
            groups = novelty.tight_groups(
                sparse.unit_rows(points) if columns.metric == "cosine" else points, reach
            )
            places[is_far] = np.where(groups < 0, -1, len(layer.sizes) + groups)
        return Survey(places, is_far)


METHOD = Numbers()


def _learn(
    columns: Columns,
    values: NDArray,
    settings: Settings,
    seeds: Floats | None = None,
    seed_rows: list[int] | None = None,
    trace: Trace = None,
    names: list[str] | None = None,
) -> tuple[Layer, Choice | None]:
    """Fit a layer of centres to these rows. Also returns how k was chosen, if it was.

    `seeds` are scaled starting centres, of which the first come from the `seed_rows`. `names` are for the
    trace.
    """
    options, metric = settings.kmeans_options, columns.metric
    matrix = columns.scaled(values.astype(np.float64) if values.size <= _CELLS_IN_FLOAT64 else values)
    rows = distinct = Distinct.of(matrix, metric, options.method)
    if (metric, options.method) == ("cosine", "classic"):  # Parallel rows cannot fill different clusters.
        distinct = Distinct.of(matrix, "cosine", "auto")
    progress("Clustering")
    choose = partial(choose_for_numbers, rows.points, random_state=options.random_state)
    k, choice = fitting.settle_k(settings, len(distinct.points), "row", choose)
    if trace and names:
        labelled = with_copies([names[row] for row in rows.firsts], rows.points.weights)
        show = tracer(trace, labelled, np.argsort(rows.firsts), metric)

        def in_own_units(state: Pass) -> None:
            show(state if state.centres is None else state._replace(centres=columns.unscaled(state.centres)))

        options = replace(options, trace=in_own_units)
    pins = None
    if seed_rows and options.method == "auto":
        pins = np.full(len(rows.points), -1, np.int32)
        pins[np.searchsorted(rows.keys, rows.key_of_row[seed_rows])] = np.arange(len(seed_rows))
    found = solve(rows.points, k, options, seeds, pins)
    worst = float(np.quantile(found.nearest.costs, 1 - _POOR_SHARE))
    sizes = np.bincount(found.nearest.labels, rows.points.weights, k)
    return layer_of(columns, found.centres, sizes, 1 - worst if metric == "cosine" else -(worst**0.5)), choice


def layer_of(columns: Columns, centres: Floats, sizes: NDArray, poor_below: float) -> Layer:
    """A layer with these centres, made of so many rows each."""
    centres = sparse.unit_rows(centres) if columns.metric == "cosine" else centres
    return Layer.of(columns, csr_array(centres * sizes[:, None]), sizes, poor_below)


def _distance(scores: Floats, metric: str) -> Floats:
    """Turn scores back into distances. Under cosine, that is the distance between unit rows."""
    return np.sqrt(np.maximum(2 - 2 * scores, 0)) if metric == "cosine" else -scores


def _columns(collection: Collection) -> Columns:
    assert isinstance(collection.model.representation, Columns)
    return collection.model.representation
