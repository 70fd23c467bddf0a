"""What places a document in a cluster: centres, and the edits made since, replayed in order."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats, Hashes, Indexes
from wenju.kmeans.points import Points
from wenju.pipeline.batch import Batch
from wenju.terms.space import Space

NOTES = (
    "",
    "no text",
    "only stop words, numbers or punctuation",
    "no word in common with the clusters",
    "score below the minimum",
    "fits no cluster well",
    "placed by the user",
    "all zeros, so no direction",
)
FINE, BLANK, NO_TERMS, UNKNOWN_TERMS, BELOW_MINIMUM, POOR_FIT, MOVED, ALL_ZEROS = range(len(NOTES))
_CELLS_PER_STEP = 1 << 21


@dataclass(frozen=True)
class TextCentres:
    space: Space
    centres: Floats  # (k, terms), unit rows, term-major in memory

    unrelated = 0.0  # the score of a document that has nothing to do with a centre

    def vectors(self, batch: Batch) -> csr_array:
        return self.space.vectors(batch.counts())

    def scores(self, vectors: csr_array, start: int, stop: int) -> Floats:
        """Cosines, as (documents, k)."""
        return np.minimum(sparse.multiply(vectors, self.centres.T, start, stop), 1)


@dataclass(frozen=True)
class TableCentres:
    columns: tuple[str, ...]
    shift: Floats
    factor: Floats
    metric: str
    centres: Floats  # (k, columns), scaled

    unrelated = -np.inf

    def scaled(self, values: NDArray) -> NDArray:
        return (values - self.shift.astype(values.dtype)) * self.factor.astype(values.dtype)

    def vectors(self, batch: Batch) -> NDArray:
        return self.scaled(batch.values().astype(np.float64))

    def scores(self, vectors: NDArray, start: int, stop: int) -> Floats:
        """Cosines, or distances with their sign turned, so that more is always better."""
        costs = Points(vectors[start:stop], self.metric).costs(self.centres).T
        if self.metric == "cosine":
            return np.where(vectors[start:stop].any(axis=1, keepdims=True), 1 - costs, -np.inf)
        return -np.sqrt(costs)


Centres = TextCentres | TableCentres


class Step(NamedTuple):
    """
    start:    centre i is clusters[i].
    merge:    the other clusters join clusters[0].
    split:    the documents of clusters[0] are divided; centre i is clusters[i].
    discover: the last centres are the new `clusters`, and take the documents nearest to them.
    move:     documents whose content has this key go to clusters[0].
    """

    kind: str
    clusters: tuple[int, ...]
    centres: Centres | None = None
    poor_below: float = -1e30  # a score that few of the documents which made these centres would fall under
    key: int = 0

    def summary(self) -> str:
        """A line that tells this step from any other."""
        content = zlib.crc32(self.centres.centres.tobytes()) if self.centres else self.key
        return f"{self.kind} {' '.join(map(str, self.clusters))} ({content:x})"


class Placement(NamedTuple):
    labels: Indexes
    scores: Floats
    runners_up: Indexes
    notes: NDArray[np.int8]  # places in NOTES

    @classmethod
    def join(cls, parts: list["Placement"]) -> "Placement":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: NDArray) -> "Placement":
        return Placement(*(array[rows] for array in self))


@dataclass(frozen=True)
class Model:
    steps: tuple[Step, ...]
    min_score: float | None = None
    marks_poor_fits: bool = False  # for documents that had no part in making the centres

    @property
    def first(self) -> Centres:
        assert self.steps[0].centres
        return self.steps[0].centres

    @property
    def width(self) -> int:
        """One more than the highest cluster id ever used."""
        return 1 + max(max(step.clusters) for step in self.steps)

    def place(self, batch: Batch) -> Placement:
        vectors = [step.centres.vectors(batch) if step.centres else None for step in self.steps]
        placement = self.place_vectors(vectors, batch.arrays["keys"])
        if len(lost := np.flatnonzero(placement.notes == UNKNOWN_TERMS)):
            placement.notes[lost] = self.why_unplaced(batch, lost)
        return placement

    def why_unplaced(self, batch: Batch, rows: NDArray) -> list[int]:
        if isinstance(self.first, TableCentres):
            return [ALL_ZEROS] * len(rows)
        counts = batch.counts(rows)
        has_terms = counts.matrix @ (np.diff(self.first.space.rules.terms(counts.words.folded).starts) > 0)
        reasons = zip(has_terms, batch.texts(rows), strict=True)
        return [UNKNOWN_TERMS if terms else NO_TERMS if text.strip() else BLANK for terms, text in reasons]

    def place_vectors(self, vectors: list, keys: Hashes) -> Placement:
        """`vectors` holds the documents as each step's centres see them."""
        step = max(_CELLS_PER_STEP // self.width, 1)
        starts = range(0, max(len(keys), 1), step)
        return Placement.join([self._replay(vectors, keys, s, min(s + step, len(keys))) for s in starts])

    def _replay(self, vectors: list, keys: Hashes, start: int, stop: int) -> Placement:
        scores = np.full((stop - start, self.width), -np.inf, np.float32)
        labels, moved = np.full(len(scores), -1, np.int32), np.zeros(len(scores), np.bool_)
        poor_below = np.zeros(self.width)
        for step, rows in zip(self.steps, vectors, strict=True):
            clusters = np.array(step.clusters, np.int32)
            if step.kind == "merge":
                merged = scores[:, clusters].max(axis=1)
                scores[:, clusters] = -np.inf
                scores[:, clusters[0]], labels[np.isin(labels, clusters)] = merged, clusters[0]
            elif step.kind == "move":
                chosen = keys[start:stop] == step.key
                labels[chosen], moved[chosen] = clusters[0], True
            else:
                assert step.centres
                poor_below[clusters] = step.poor_below
                _claim(
                    step,
                    step.centres.scores(rows, start, stop),
                    step.centres.unrelated,
                    scores,
                    labels,
                    moved,
                )
        return self._placement(scores, labels, moved, poor_below)

    def _placement(
        self, scores: Floats, labels: Indexes, moved: NDArray[np.bool_], poor_below: Floats
    ) -> Placement:
        rows = np.arange(len(labels))
        own = np.where(labels >= 0, scores[rows, labels], np.float32(0))
        notes = np.where(labels < 0, UNKNOWN_TERMS, FINE).astype(np.int8)
        if self.marks_poor_fits:
            notes[(labels >= 0) & (own < poor_below[labels])] = POOR_FIT
        if self.min_score is not None:
            low = (labels >= 0) & (own < self.min_score) & ~moved
            labels[low], notes[low] = -1, BELOW_MINIMUM
        notes[moved] = MOVED
        scores[rows[labels >= 0], labels[labels >= 0]] = -np.inf
        runners_up = scores.argmax(axis=1).astype(np.int32)
        runners_up[scores[rows, runners_up] <= self.first.unrelated] = -1
        return Placement(labels, own, runners_up, notes)


def _claim(
    step: Step, found: Floats, unrelated: float, scores: Floats, labels: Indexes, moved: NDArray[np.bool_]
) -> None:
    """Give documents to a step's centres, and enter their scores."""
    clusters, best = np.array(step.clusters, np.int32), found.argmax(axis=1)
    top = found[np.arange(len(found)), best]
    related = top > unrelated
    if step.kind == "start":
        claimed, ceiling = related, top
    elif step.kind == "split":
        claimed, ceiling = labels == clusters[0], scores[:, clusters[0]]
    else:
        best -= found.shape[1] - len(clusters)
        claimed, found = (best >= 0) & related & ~moved, found[:, -len(clusters) :]
        ceiling = found.max(axis=1)
    # To a document of another cluster, the nearer half of a split is as near as the whole was.
    shift = np.subtract(ceiling, found.max(axis=1), out=np.zeros(len(found)), where=related & ~claimed)
    scores[:, clusters] = found + shift[:, None] if shift.any() else found
    labels[claimed] = clusters[best[claimed]]
