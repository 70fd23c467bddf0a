"""From a table of numbers to a model."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats
from wenju.kmeans.choice import Choice
from wenju.kmeans.number_choice import choose_for_numbers
from wenju.kmeans.points import METRICS
from wenju.kmeans.rows import Distinct
from wenju.kmeans.solver import solve
from wenju.pipeline import fitting
from wenju.pipeline.batch import Batch
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.fitting import POOR_SHARE, Fitted
from wenju.pipeline.model import Model, Step, TableCentres
from wenju.pipeline.request import Request
from wenju.pipeline.seeds import require_different, seed_documents
from wenju.pipeline.shelf import LocalShelf
from wenju.pipeline.tracing import tracer, with_copies
from wenju.runtime.errors import InputError, UsageError, require_choice
from wenju.runtime.notices import counted, notice, progress
from wenju.sources.tables.numbers import NumberTable

SCALES = ("zscore", "mean", "minmax", "none")
_ROWS_PER_BATCH = 20_000
_LARGEST = 1e17  # its square must fit in a float32
_CELLS_IN_FLOAT64 = 5_000_000


def corpus_of(table: NumberTable) -> Corpus:
    for note in table.notes:
        notice(note)
    notice(f"Read {counted(len(table.names), 'row')}.")
    if (largest := max(table.values.max(), -table.values.min())) > _LARGEST:
        raise InputError(f"a value as large as {largest:.3g} cannot be clustered: change its unit")
    starts = np.append(np.arange(0, len(table.names), _ROWS_PER_BATCH), len(table.names))
    spans = [slice(start, start + _ROWS_PER_BATCH) for start in starts[:-1]]
    batches = [
        Batch.of_numbers(table.values[s], {name: cells[s] for name, cells in table.fields.items()})
        for s in spans
    ]
    keys = np.concatenate([batch.arrays["keys"] for batch in batches])
    return Corpus(LocalShelf(batches), starts, table.names, keys, np.zeros(len(keys), np.int32))


def fit(corpus: Corpus, table: NumberTable, request: Request, metric: str, scale: str | None) -> Fitted:
    require_choice("metric", metric, METRICS)
    scale = scale or ("none" if metric == "cosine" else "zscore")
    require_choice("scale", scale, SCALES)
    shift, factor = _scaling(table.values[np.argsort(corpus.keys)], table.columns, scale, metric)
    scaling = TableCentres(tuple(table.columns), shift, factor, metric, np.zeros((0, len(shift))))
    documents = seed_documents(corpus, request)
    given = [table.values[seed.row].tolist() for seed in documents] + [
        list(centre) for centre in request.seed_centres
    ]
    if any(len(centre) != len(table.columns) or not np.isfinite(centre).all() for centre in given):
        raise UsageError(
            f"a seed centre needs {len(table.columns)} numbers, for {', '.join(table.columns[:20])}"
        )
    require_different(given, [*(corpus.ids[seed.row] for seed in documents), *map(str, request.seed_centres)])
    seeds = scaling.scaled(np.array(given, np.float64)) if given else None
    if seeds is not None and metric == "cosine" and not seeds.any(axis=1).all():
        raise UsageError("under cosine, a seed of zeros has no direction: choose another")
    step, choice = learn(scaling, table.values, corpus.ids, request, seeds, [seed.row for seed in documents])
    model = Model((step,))
    model, placement = fitting.held_to_seeds(corpus, model, fitting.place(corpus, model), documents, request)
    model, placement = fitting.numbered_by_size(corpus, model, placement, request)
    return Fitted(model, placement, fitting.seed_names(request, documents), choice)


def learn(
    scaling: TableCentres,
    values: NDArray,
    names: list[str],
    request: Request,
    seeds: Floats | None = None,
    seed_rows: list[int] | None = None,
) -> tuple[Step, Choice | None]:
    search = request.search
    matrix = scaling.scaled(values.astype(np.float64) if values.size <= _CELLS_IN_FLOAT64 else values)
    rows = distinct = Distinct.of(matrix, scaling.metric, search.method)
    if (scaling.metric, search.method) == ("cosine", "classic"):  # rows that point the same way are as one
        distinct = Distinct.of(matrix, "cosine", "auto")
    progress("Clustering")
    k, choice = request.settle_k(
        len(distinct.points),
        "row",
        lambda low, high: choose_for_numbers(rows.points, low, high, search.random_state),
    )
    if request.trace:
        trace = tracer(
            request.trace,
            with_copies([names[row] for row in rows.firsts], rows.points.weights),
            np.argsort(rows.firsts),
            scaling.metric,
        )
        search = replace(
            search, trace=lambda state: trace(state._replace(centres=_unscaled(scaling, state.centres)))
        )
    pins = None
    if seed_rows and search.method == "auto":
        pins = np.full(len(rows.points), -1, np.int32)
        pins[np.searchsorted(rows.keys, rows.key_of_row[seed_rows])] = np.arange(len(seed_rows))
    found = solve(rows.points, k, search, seeds, pins)
    worst = float(np.quantile(found.nearest.costs, 1 - POOR_SHARE / 5))
    poor_below = 1 - worst if scaling.metric == "cosine" else -(worst**0.5)
    return Step("start", tuple(range(k)), replace(scaling, centres=found.centres), poor_below), choice


def _unscaled(scaling: TableCentres, centres: Floats | None) -> Floats | None:
    return None if centres is None else centres * sparse.reciprocal(scaling.factor) + scaling.shift


def _scaling(values: NDArray, columns: list[str], scale: str, metric: str) -> tuple[Floats, Floats]:
    """scaled = (value - shift) * factor"""
    means, lows, highs = values.mean(axis=0, dtype=np.float64), values.min(axis=0), values.max(axis=0)
    if constant := [column for column, same in zip(columns, lows == highs, strict=True) if same]:
        notice(f"The same in every row, and so of no help: {', '.join(constant[:20])}.")
    if scale == "zscore":
        return means, sparse.reciprocal(np.where(lows == highs, 0, values.std(axis=0, dtype=np.float64)))
    if scale == "minmax":
        return lows.astype(np.float64), sparse.reciprocal((highs - lows).astype(np.float64))
    factor: Floats = np.ones(len(columns))
    if scale == "mean":
        if (balanced := (lows < highs) & (np.abs(means) <= 1e-9 * (highs - lows))).any():
            raise InputError(
                f"the mean of {columns[np.argmax(balanced)]} is 0, so --scale mean cannot work: use zscore"
            )
        factor = 10 * sparse.reciprocal(means)
    # Distances don't change when the rows are centred, but they are computed far more exactly.
    return np.median(values[:1001], axis=0).astype(np.float64) if metric == "euclidean" else np.zeros(
        len(columns)
    ), factor
