"""All that a clustering consists of."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wenju.describe.tree import Join, cluster_tree
from wenju.kmeans.choice import Choice
from wenju.pipeline.batch import Counter
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.describing import Description, describe, is_distance, members_of, ranked, shown
from wenju.pipeline.fitting import Fitted
from wenju.pipeline.model import Model, Placement, TableCentres
from wenju.terms.counts import Counts


@dataclass
class State:
    corpus: Corpus
    counter: Counter
    model: Model
    placement: Placement
    description: Description
    settings: dict[
        str, Any
    ]  # how it was made: title, method, weighting, random_state, by; and `named`, the user-named clusters
    choice: Choice | None = None
    edits: tuple[str, ...] = ()  # the user's, which must not be overwritten unasked
    known: tuple[Counts, NDArray] | None = None  # after `assign`: labelled documents that made the clusters

    @classmethod
    def of(cls, corpus: Corpus, counter: Counter, fitted: Fitted, settings: dict[str, Any]) -> "State":
        model, placement, names, choice = fitted
        description = describe(
            corpus, placement, list(range(model.width)), names, model.first, counter.tokenizer
        )
        return cls(
            corpus, counter, model, placement, description, {**settings, "named": sorted(names)}, choice
        )

    @property
    def cluster_ids(self) -> list[int]:
        return [cluster.id for cluster in self.description.clusters]

    @property
    def is_table(self) -> bool:
        return isinstance(self.model.first, TableCentres)

    @property
    def inertia(self) -> float | None:
        """For a table, the sum of squared distances to the centres after scaling, or of 1 - cosine."""
        scores = self.placement.scores[self.placement.labels >= 0].astype(np.float64)
        return (
            float((scores**2 if is_distance(self.model.first) else 1 - scores).sum())
            if self.is_table
            else None
        )

    def tree(self) -> list[Join]:
        joins = cluster_tree(self.description.similarity)
        return [
            (left, right, round(float(shown(np.array(s), self.model.first)), 6)) for left, right, s in joins
        ]

    def members(self, cluster: int) -> NDArray:
        """Best first."""
        return ranked(members_of(self.corpus, self.placement, [cluster])[0], self.placement)

    def spread_sample(self, size: int, least: int) -> NDArray:
        """About `size` documents, chosen by content: each cluster's share, and at least `least` of each."""
        groups = members_of(self.corpus, self.placement, [-1, *self.cluster_ids])
        return np.concatenate(
            [rows[: max(least, -(-size * len(rows) // len(self.corpus)))] for rows in groups]
        )
