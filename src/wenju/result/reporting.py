"""A clustering as the records that the report shows."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from wenju.describe.layout import lay_out
from wenju.output.report import records
from wenju.output.report.breakdown import breakdown
from wenju.pipeline.batch import Batch
from wenju.pipeline.describing import is_distance, standardised
from wenju.pipeline.model import TextCentres
from wenju.pipeline.searching import Index
from wenju.result import rows as result_rows
from wenju.result.state import State
from wenju.sources.items import plain_spaces

DOCUMENTS = 3_000
_SIMILAR = 5
_TEXT_CHARACTERS = 100_001  # one more than the page keeps, so that it can say when it cut


def report_of(state: State) -> records.Report:
    clusters, placement = state.description.clusters, state.placement
    rows = _sample(state)
    ids, labels, _, scores, runners_up, notes, titles = zip(
        *result_rows.assignments(state, rows), strict=True
    )
    place = {name: number for number, name in enumerate(ids)}
    texts = [*map(plain_spaces, state.corpus.pick(partial(Batch.texts, characters=_TEXT_CHARACTERS), rows))]
    documents = records.Documents(ids, labels, scores, titles, texts, runners_up, notes, *_map(state, rows))
    openings = "".join(text[:50] for text in texts[:: len(texts) // 200 + 1]) or "".join(
        c.name for c in clusters
    )
    return records.Report(
        title=state.settings["title"],
        language="zh" if sum("\u4e00" <= c <= "\u9fff" for c in openings) > 0.1 * len(openings) else "en",
        total=len(state.corpus),
        unassigned=int((placement.labels < 0).sum()),
        clusters=[
            records.Cluster(c.id, c.name, c.size, c.keywords, c.cohesion, [place[t] for t in c.typical])
            for c in clusters
        ],
        documents=documents,
        tree=[records.Merge(*join) for join in state.tree()],
        evidence=records.Evidence(*state.choice) if state.choice else None,
        skipped=state.corpus.skipped,
        breakdowns=[
            breakdown(by, result_rows.field(state, by), placement.labels, state.model.width)
            for by in state.settings["by"]
        ],
        table=_table(state, rows) if state.is_table else None,
        lower_is_better=is_distance(state.model.first),
    )


def _sample(state: State) -> NDArray:
    typical = state.corpus.rows_of(name for cluster in state.description.clusters for name in cluster.typical)
    return np.union1d(typical, state.spread_sample(DOCUMENTS, 1))


def _map(state: State, rows: NDArray) -> tuple:
    """x, y and each document's similar ones."""
    if not isinstance(centres := state.model.first, TextCentres):
        return ()
    neighbours, scores = Index(state.corpus, centres.space.rules, rows=rows).all_matches(2 * _SIMILAR)
    labels = state.placement.labels[rows]
    positions = np.where(labels < 0, -1, np.searchsorted(state.cluster_ids, labels))
    points = lay_out(positions, state.description.similarity, neighbours)
    pairs = zip(neighbours[:, :_SIMILAR].tolist(), scores[:, :_SIMILAR].tolist(), strict=True)
    return (
        points.real.copy(),
        points.imag.copy(),
        [[p for p in zip(*pair, strict=True) if p[0] >= 0] for pair in pairs],
    )


def _table(state: State, rows: NDArray) -> records.Table:
    centres = [cluster.centre or {} for cluster in state.description.clusters]
    means = np.array([[*centre.values()] for centre in centres])
    values = state.corpus.values(np.arange(len(state.corpus)))
    return records.Table(list(centres[0]), means, standardised(means, values), values[rows])
