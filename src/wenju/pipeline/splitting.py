"""Splitting a cluster: a clustering of its own for its documents."""

from numpy.typing import NDArray

from wenju.pipeline import fitting, tabular
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.model import Model, Step, TableCentres
from wenju.pipeline.request import Request
from wenju.pipeline.sample import choose_rows, vectorise


def split(corpus: Corpus, model: Model, members: NDArray, cluster: int, request: Request) -> Step:
    if isinstance(model.first, TableCentres):
        step, _ = tabular.learn(model.first, corpus.values(members), [], request)
    else:
        rows, _ = choose_rows(corpus, request, members)
        step, _ = fitting.learn(
            corpus, vectorise(rows, corpus.counts(rows), model.first.space.rules, request), request
        )
    return step._replace(
        kind="split", clusters=(cluster, *range(model.width, model.width + len(step.clusters) - 1))
    )
