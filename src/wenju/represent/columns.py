"""Rows of numbers, with each column shifted and scaled."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats
from wenju.collection.assignments import Why
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.kmeans.points import Points
from wenju.runtime.errors import InputError
from wenju.runtime.notices import notice
from wenju.settings import Settings

_ROWS_FOR_MEDIAN = 1001  # centring needs only some point amid the rows, so the first rows' median will do
_REACH = 1.5  # a taught centre takes rows up to this many times as far away as its farthest member
_SCALED_MEAN = 10  # --scale mean gives every column this mean


@dataclass(frozen=True)
class Columns:
    """The `Representation` of a table's rows: scaled = (value - shift) * factor.

    A score is a cosine, or minus the Euclidean distance.
    """

    names: tuple[str, ...]
    shift: Floats
    factor: Floats
    metric: str

    unrelated = -np.inf

    @classmethod
    def of(cls, values: NDArray, settings: Settings) -> "Columns":
        """Choose each column's shift and factor from these rows, as --scale asks."""
        names, metric = settings.columns, settings.metric
        scale = settings.scale or ("none" if metric == "cosine" else "zscore")
        means, lows, highs = values.mean(axis=0, dtype=np.float64), values.min(axis=0), values.max(axis=0)
        if constant := [name for name, same in zip(names, lows == highs, strict=True) if same]:
            notice(f"The same in every row, and so of no help: {', '.join(constant[:20])}.")
        if scale == "zscore":
            spread = np.where(lows == highs, 0, values.std(axis=0, dtype=np.float64))
            return cls(names, means, sparse.reciprocal(spread), metric)
        if scale == "minmax":
            return cls(
                names, lows.astype(np.float64), sparse.reciprocal((highs - lows).astype(np.float64)), metric
            )
        factor: Floats = np.ones(len(names))
        if scale == "mean":
            has_zero_mean = (lows < highs) & (np.abs(means) <= 1e-9 * (highs - lows))
            if has_zero_mean.any():
                name = names[np.argmax(has_zero_mean)]
                raise InputError(f"the mean of {name} is 0, so --scale mean cannot work: use zscore")
            factor = _SCALED_MEAN * sparse.reciprocal(means)
        if metric == "cosine":
            return cls(names, np.zeros(len(names)), factor, metric)
        # Distances don't change when the rows are centred, but they are computed far more exactly.
        return cls(names, np.median(values[:_ROWS_FOR_MEDIAN], axis=0).astype(np.float64), factor, metric)

    @property
    def width(self) -> int:
        return len(self.names)

    def scaled(self, values: NDArray) -> NDArray:
        return (values - self.shift.astype(values.dtype)) * self.factor.astype(values.dtype)

    def unscaled(self, points: Floats) -> Floats:
        return points * sparse.reciprocal(self.factor) + self.shift

    def vectors(self, batch: Batch) -> NDArray:
        scaled = self.scaled(batch.values().astype(np.float64))
        return sparse.unit_rows(scaled) if self.metric == "cosine" else scaled

    def centres(self, sums: csr_array, sizes: NDArray) -> Floats:
        return sums.toarray() * sparse.reciprocal(sizes)[:, None]

    def scores(self, vectors: NDArray, centres: Floats) -> Floats:
        costs = Points(vectors, self.metric).costs(centres).T
        if self.metric == "cosine":
            return np.where(vectors.any(axis=1, keepdims=True), 1 - costs, -np.inf)
        return -np.sqrt(costs)

    def gains(self, centres: Floats, sums: csr_array, sizes: NDArray, added: int) -> Floats:
        return np.ones(len(sizes))

    def least_score(self, vectors: NDArray) -> float:
        farthest = float(self.scores(vectors, vectors.mean(axis=0, keepdims=True)).min())
        return 1 - _REACH**2 * (1 - farthest) if self.metric == "cosine" else _REACH * farthest

    def why_unrelated(self, batch: Batch) -> list[int]:
        return [Why.ALL_ZEROS] * len(batch)

    def extended(self, corpus: Corpus, rows: NDArray, settings: Settings) -> "Columns":
        return self

    def plain(self) -> dict[str, Any]:
        return {"kind": "columns", **vars(self)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Columns":
        return cls(tuple(plain["names"]), plain["shift"], plain["factor"], plain["metric"])
