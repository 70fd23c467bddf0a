"""The model places new documents. It is made of centres, each owned by a cluster.

A cluster can own several centres: those of clusters merged into it, and those that corrections taught it. The
first layer of centres takes every document. A split adds a layer with its own term weights, which divides the
documents of the centres that it replaces.

A centre's place is its index within its layer. Its number is its index within the whole model.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju import represent
from wenju.arrays.hashing import lookup
from wenju.arrays.kernels import Floats, Hashes, Indexes
from wenju.arrays.sparse import Matrix
from wenju.collection.assignments import UNASSIGNED, Assignments, Why
from wenju.collection.batch import Batch
from wenju.represent import Representation

NO_CENTRE = -1
_CELLS_PER_STEP = 1 << 21  # bounds the memory of a table of documents by centres


@dataclass(frozen=True)
class Layer:
    """Centres in one representation. Each array has a value for each centre."""

    representation: Representation
    sums: csr_array  # (centres, width): the sum of each centre's members' vectors
    sizes: Floats  # how many members made each sum
    offsets: Floats  # added to a centre's scores when documents choose
    floors: Floats  # a centre takes only documents that score above this; inf means that it takes none
    poor_below: Floats  # a document that scores below this is a poor fit, as few of the centre's members are
    numbers: Indexes  # each centre's number; a document that chooses a NO_CENTRE stays where it was
    takes: Indexes | None = None  # the numbers of the centres whose documents this layer takes; None for all
    sets_minimum: bool = True  # whether --min-score is compared with this layer's scores
    added: int = 0  # how many of the last centres were discovered or taught after the fit
    # The vectors of some members, and the place of each one's centre. Discovery compares new ones with them.
    examples: csr_array | None = None
    example_places: Indexes | None = None

    @classmethod
    def of(
        cls, representation: Representation, sums: csr_array, sizes: NDArray, poor_below: float
    ) -> "Layer":
        k = len(sizes)
        return cls(
            representation,
            sums,
            sizes=sizes.astype(np.float64),
            offsets=np.zeros(k),
            floors=np.full(k, -np.inf),
            poor_below=np.full(k, poor_below),
            numbers=np.arange(k, dtype=np.int32),
        )

    @cached_property
    def centres(self) -> Floats:
        return self.representation.centres(self.sums, self.sizes)

    @cached_property
    def gains(self) -> Floats:
        """What each centre's scores are multiplied by when documents choose."""
        if not self.added:
            return np.ones(len(self.sizes))
        return self.representation.gains(self.centres, self.sums, self.sizes, self.added)

    def choose(self, scores: Floats) -> NDArray[np.intp]:
        """The place of each document's best centre, among those whose floor it passes if there are any."""
        if not self.added and not self.offsets.any():
            return scores.argmax(axis=1)
        is_eligible = scores > np.maximum(self.floors, self.representation.unrelated)
        return np.where(is_eligible, scores * self.gains + self.offsets, -np.inf).argmax(axis=1)

    @property
    def is_split(self) -> bool:
        """Whether this layer divides a cluster."""
        return self.takes is not None and NO_CENTRE not in self.numbers


class Route(NamedTuple):
    """How some documents passed through the layers."""

    ends: Indexes  # the number of the centre that each one ended at, or NO_CENTRE
    scores: Floats  # (documents, centres), by centre number
    decisive: Floats  # each one's score that is compared with --min-score
    places: list[Indexes]  # for each layer, the place of the centre that each document chose there, or -1


@dataclass(frozen=True)
class Model:
    """The layers of centres, the cluster that owns each centre, and what corrections have taught."""

    layers: tuple[Layer, ...]
    owners: Indexes  # the cluster of each centre; UNASSIGNED for one whose documents the user left out
    next_id: int  # no cluster has had this id, or a higher one
    # Documents that the user moved, by their content's key, and the centre that each was given to.
    pinned_keys: Hashes = field(default_factory=lambda: np.zeros(0, np.int64))
    pinned_centres: Indexes = field(default_factory=lambda: np.zeros(0, np.int32))
    # For each kind of move, such as "3 to 5", the number of the centre that the moved documents make.
    lessons: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, layer: Layer) -> "Model":
        return cls((layer,), layer.numbers.copy(), len(layer.numbers))

    @property
    def representation(self) -> Representation:
        return self.layers[0].representation

    @property
    def has_discovery_layers(self) -> bool:
        """Whether some clusters were discovered by wenju 0.1, which gave them layers of their own."""
        return not all(layer.is_split for layer in self.layers[1:])

    def place(
        self, batch: Batch, min_score: float | None = None, marks_poor_fits: bool = True
    ) -> Assignments:
        """Assign each document to a cluster, with a note on why if it gets none or fits poorly."""
        found = self.place_vectors(self.vectors(batch), batch.keys(), min_score, marks_poor_fits)
        lost = np.flatnonzero(found.notes == Why.UNKNOWN_TERMS)
        if len(lost):
            found.notes[lost] = self.representation.why_unrelated(batch.only(lost))
        return found

    def vectors(self, batch: Batch) -> list[Matrix]:
        """The documents' vectors for each layer."""
        return [layer.representation.vectors(batch) for layer in self.layers]

    def place_vectors(
        self, vectors: list[Matrix], keys: Hashes, min_score: float | None, marks_poor_fits: bool
    ) -> Assignments:
        """Like `place`, given the documents' vectors and keys. It does not find out why one is unrelated."""
        step, parts = max(_CELLS_PER_STEP // len(self.owners), 1), []
        for start in range(0, len(keys), step):
            span = slice(start, start + step)
            pins = self.pins(keys[span])
            route = self.route(vectors if step >= len(keys) else [rows[span] for rows in vectors], pins)
            parts.append(self._assignments(route, pins != NO_CENTRE, min_score, marks_poor_fits))
        return Assignments.join(parts)

    def pins(self, keys: Hashes) -> Indexes:
        """For each key, the number of the centre that the user pinned that document to, or NO_CENTRE."""
        return np.append(self.pinned_centres, np.int32(NO_CENTRE))[lookup(self.pinned_keys, keys)]

    def route(self, vectors: list[Matrix], pins: Indexes) -> Route:
        """Pass documents through the layers in order. A pinned one starts at its centre."""
        everyone, ends, places = np.arange(len(pins)), pins.copy(), []
        scores, decisive = np.full((len(pins), len(self.owners)), -np.inf, np.float32), np.zeros(len(pins))
        for layer, rows in zip(self.layers, vectors, strict=True):
            found = layer.representation.scores(rows, layer.centres)
            unrelated = layer.representation.unrelated
            best = layer.choose(found)
            top = found[everyone, best]
            related = top > np.maximum(layer.floors[best], unrelated)
            taken = np.ones(len(pins), np.bool_) if layer.takes is None else np.isin(ends, layer.takes)
            if layer.is_split:
                # For a document of another cluster, shift the parts' scores so that the best equals its score
                # at the undivided cluster. Scores under different term weights would not be comparable.
                whole = scores[:, layer.takes].max(axis=1)
                shifts = np.subtract(whole, top, out=np.zeros(len(top)), where=related & ~taken)
                found = found + shifts[:, None]
                scores[:, layer.takes] = -np.inf
            else:
                taken &= related & (pins == NO_CENTRE)
            owned = np.flatnonzero((layer.numbers != NO_CENTRE) & (layer.floors < np.inf))
            scores[:, layer.numbers[owned]] = found[:, owned]
            places.append(np.where(taken, best, -1).astype(np.int32))
            taken &= layer.numbers[best] != NO_CENTRE
            ends[taken] = layer.numbers[best[taken]]
            if layer.sets_minimum:
                decisive[taken] = top[taken]
        return Route(ends, scores, decisive, places)

    def rated(self, scores: Floats, labels: Indexes) -> Assignments:
        """The assignments of documents in the clusters `labels`, given their `scores` at every centre."""
        is_own = self.owners == labels[:, None]
        own = np.where(is_own, scores, -np.inf).max(axis=1)
        others = np.where(is_own | (self.owners == UNASSIGNED), -np.inf, scores)
        best = others.argmax(axis=1)
        has_rival = others[np.arange(len(best)), best] > self.representation.unrelated
        return Assignments(
            labels.astype(np.int32),
            np.where(np.isfinite(own) & (labels != UNASSIGNED), own, 0).astype(np.float32),
            np.where(has_rival, self.owners[best], UNASSIGNED).astype(np.int32),
            np.zeros(len(labels), np.int8),
        )

    def rate(self, batch: Batch, labels: Indexes) -> Assignments:
        """The scores and runners-up of documents whose clusters, `labels`, are already decided."""
        step, parts = max(_CELLS_PER_STEP // len(self.owners), 1), []
        for start in range(0, len(batch), step):
            stop = min(start + step, len(batch))
            part = batch if step >= len(batch) else batch.only(np.arange(start, stop))
            scores = self.route(self.vectors(part), self.pins(part.keys())).scores
            parts.append(self.rated(scores, labels[start:stop]))
        return Assignments.join(parts)

    def _assignments(
        self, route: Route, pinned: NDArray[np.bool_], min_score: float | None, marks_poor_fits: bool
    ) -> Assignments:
        reached = route.ends != NO_CENTRE
        found = self.rated(route.scores, np.where(reached, self.owners[route.ends], UNASSIGNED))
        labels, scores, runners_up, notes = found
        placed = labels != UNASSIGNED
        notes[~placed] = np.where(reached, Why.LIKE_LEFT_OUT, Why.UNKNOWN_TERMS)[~placed]
        if marks_poor_fits:
            notes[placed & (scores < self._poor_below[route.ends])] = Why.POOR_FIT
        if min_score is not None:
            low = placed & ~pinned & (route.decisive < min_score)
            runners_up[low], labels[low], notes[low] = labels[low], UNASSIGNED, Why.BELOW_MINIMUM
        notes[pinned] = np.where(placed, Why.MOVED, Why.LEFT_OUT)[pinned]
        return found

    @cached_property
    def _poor_below(self) -> Floats:
        """The limit of a poor fit, by centre number. The extra last entry is the one that NO_CENTRE picks."""
        by_number = np.zeros(len(self.owners) + 1)
        for layer in self.layers:
            by_number[layer.numbers] = layer.poor_below / layer.gains
        return by_number

    def plain(self) -> dict[str, Any]:
        layers = {
            str(number): _fields(layer) | {"representation": layer.representation.plain()}
            for number, layer in enumerate(self.layers)
        }
        return _fields(self) | {"layers": layers}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Model":
        saved = [plain["layers"][str(number)] for number in range(len(plain["layers"]))]
        layers = (
            replace(Layer(**s), representation=represent.from_plain(s["representation"])) for s in saved
        )
        return replace(cls(**plain), layers=tuple(layers))

    def centres_of(self, *clusters: int) -> Indexes:
        """The numbers of these clusters' centres, without those that a split has replaced."""
        is_own = np.isin(self.owners, clusters)
        for layer in self.layers:
            if layer.is_split:
                is_own[layer.takes] = False
        return np.flatnonzero(is_own).astype(np.int32)

    def with_owners_changed(self, old: list[int], new: int) -> "Model":
        """Give the centres of the clusters `old` to the cluster `new`."""
        return replace(self, owners=np.where(np.isin(self.owners, old), np.int32(new), self.owners))

    def with_split(self, cluster: int, layer: Layer) -> "Model":
        """Add a layer that divides a cluster. Its first centre keeps the cluster's id; others get new ids."""
        parts = len(layer.sizes)
        takes = self.centres_of(cluster)
        layer = replace(layer, numbers=layer.numbers + len(self.owners), takes=takes, sets_minimum=False)
        layer = replace(layer, examples=None, example_places=None)
        new_ids = np.arange(parts - 1) + self.next_id
        owners = np.concatenate([self.owners, [cluster], new_ids]).astype(np.int32)
        # Later moves into the cluster must not be divided again, so they start lessons of their own.
        lessons = {name: number for name, number in self.lessons.items() if number not in takes}
        return replace(
            self,
            layers=(*self.layers, layer),
            owners=owners,
            next_id=self.next_id + parts - 1,
            lessons=lessons,
        )

    def with_pins(self, keys: Hashes, centres: Indexes) -> "Model":
        """Pin the documents with these keys to these centres, in place of any earlier pins."""
        kept = ~np.isin(self.pinned_keys, keys)
        return replace(
            self,
            pinned_keys=np.concatenate([self.pinned_keys[kept], keys]),
            pinned_centres=np.concatenate([self.pinned_centres[kept], centres]).astype(np.int32),
        )


def _fields(value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in value.__dataclass_fields__}
