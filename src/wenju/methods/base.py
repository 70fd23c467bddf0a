"""The interface of a method, and the code shared by the methods that use centres."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import lookup
from wenju.arrays.kernels import Hashes, Indexes
from wenju.collection.assignments import UNASSIGNED, UNDECIDED, Assignments, Why
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.collection.state import Collection
from wenju.kmeans.choice import Choice
from wenju.kmeans.novelty import Survey
from wenju.methods import learning
from wenju.methods.model import Layer, Model
from wenju.runtime.notices import progress
from wenju.settings import Settings

Trace = Callable[[str], None] | None

# A waiting document joins its nearest cluster once this many additions and documents have followed it.
_WAIT_ADDITIONS, _WAIT_DOCUMENTS = 20, 600
_MOST_WAITING = 5_000  # every addition examines all the waiting documents again, so their number is bounded
_MOST_TO_SEARCH = 10_000  # new clusters are sought among at most this many documents; the rest are placed


class Fitted(NamedTuple):
    """The result of fitting a corpus."""

    model: Model
    assignments: Assignments
    names: dict[int, str]  # the names that the user gave to seeded clusters, by cluster id
    choice: Choice | None  # how k was chosen, or None if the user set it


class Method(ABC):
    """A way of clustering: topics, stories, or the rows of a table.

    A method that changes a collection returns one with a new model and assignments. The caller must then
    describe the changed clusters again.
    """

    @abstractmethod
    def fit(self, corpus: Corpus, settings: Settings, trace: Trace = None) -> Fitted:
        """Cluster a new corpus."""

    @abstractmethod
    def placer(self, collection: Collection) -> Callable[[Batch], Assignments]:
        """Return a function that places a batch of new documents. It can be sent to a Dask worker."""

    @abstractmethod
    def recalled(self, collection: Collection, keys: Hashes, found: Assignments) -> Assignments:
        """Correct `found`, the assignments of new documents with these keys, for copies of known ones."""

    @abstractmethod
    def split(self, collection: Collection, cluster: int, settings: Settings) -> Collection:
        """Divide a cluster. One part keeps its id."""

    @abstractmethod
    def grow(self, collection: Collection, rows: NDArray) -> Collection:
        """Take in the new documents at `rows`, which are the last rows of the corpus."""

    @abstractmethod
    def discover(self, collection: Collection, rows: NDArray, arrived: int) -> tuple[Collection, NDArray]:
        """Form new clusters among the placed documents at `rows`, which are among `arrived` new ones.

        Returns the collection, and the rows that are in no new cluster and fit the old ones poorly.
        """

    def place(self, collection: Collection, corpus: Corpus) -> Assignments:
        """Assign another corpus's documents to the collection's clusters, without changing those."""
        found = Assignments.join(list(corpus.each(self.placer(collection))))
        return self.recalled(collection, corpus.keys, found)

    # An edit calls the next three. Methods with centres override the first two, and stories the last.

    def rate(self, collection: Collection, rows: NDArray) -> Collection:
        """Score the documents at the ascending `rows` again, in the clusters that they are in."""
        return collection

    def teach(self, collection: Collection, rows: NDArray, sources: Indexes, target: int) -> Collection:
        """Learn from the move of the documents at the ascending `rows` from `sources` to `target`."""
        return collection

    def after_edit(self, collection: Collection, changed: Set[int]) -> Collection:
        """Bring the clusters whose members have changed up to date."""
        return collection


class CentreMethod(Method):
    """A method in which each document goes to its nearest centre."""

    @abstractmethod
    def parts(self, collection: Collection, members: NDArray, settings: Settings) -> Layer:
        """Fit a layer of centres that divides the documents at the rows `members`."""

    @abstractmethod
    def survey(self, collection: Collection, rows: NDArray, arrived: int) -> Survey:
        """Look for new subjects among the distinct documents at `rows`, which are among `arrived` in all."""

    def placer(self, collection: Collection) -> Callable[[Batch], Assignments]:
        return partial(collection.model.place, min_score=collection.settings.min_score)

    def recalled(self, collection: Collection, keys: Hashes, found: Assignments) -> Assignments:
        """A copy of a known document goes to that one's cluster, even if the centres have moved since."""
        if not collection.history:
            return found
        held, min_score = collection.assignments, collection.settings.min_score
        rows = collection.corpus.rows_with(keys)
        differ = (rows >= 0) & (held.labels[rows] != UNASSIGNED) & (held.labels[rows] != found.labels)
        if min_score is not None:
            differ &= found.notes != Why.BELOW_MINIMUM
        return found.updated(np.flatnonzero(differ), held.take(rows[differ]))

    def rate(self, collection: Collection, rows: NDArray) -> Collection:
        held = collection.assignments
        rated = Assignments.join(
            list(collection.corpus.gathered(rows).each(collection.model.rate, held.labels[rows]))
        )
        return replace(collection, assignments=held.updated(rows, rated._replace(notes=held.notes[rows])))

    def teach(self, collection: Collection, rows: NDArray, sources: Indexes, target: int) -> Collection:
        corpus, model = collection.corpus, collection.model
        is_first = np.isin(rows, corpus.distinct(rows))
        model = learning.with_new_terms(model, corpus, rows, collection.settings)
        return replace(
            collection, model=learning.taught(model, corpus, rows[is_first], sources[is_first], target)
        )

    def split(self, collection: Collection, cluster: int, settings: Settings) -> Collection:
        """Only the cluster's own documents change, and each ends in one of its parts."""
        held, corpus = collection.assignments, collection.corpus
        members = np.flatnonzero(held.labels == cluster)
        layer = self.parts(collection, members, settings)
        model = collection.model.with_split(cluster, layer)
        chosen = np.concatenate(list(corpus.only(members).each(partial(_nearest, layer))))
        labels = held.labels.copy()
        labels[members] = model.owners[model.layers[-1].numbers[chosen]]
        divided = replace(collection, model=model, assignments=held._replace(labels=labels))
        return self.rate(divided, np.flatnonzero((held.labels == cluster) | (held.runners_up == cluster)))

    def grow(self, collection: Collection, rows: NDArray) -> Collection:
        """Place the new and the waiting documents, look for new clusters, and let the centres learn.

        A document that fits poorly waits without a cluster, since it may be the first of a new subject.
        """
        corpus, settings, held = collection.corpus, collection.settings, collection.assignments
        progress("Placing the documents")
        waiting = np.flatnonzero(held.notes == Why.WAITING)
        rows = np.append(waiting, rows)
        model = learning.with_new_terms(collection.model, corpus, rows, settings)
        collection = replace(collection, model=model)
        found = self.place(collection, corpus.only(rows))
        collection = replace(collection, assignments=held.updated(rows, found))
        is_copy = held.labels[corpus.rows_with(corpus.keys[rows])] != UNASSIGNED
        is_open = ~is_copy & np.isin(found.notes, UNDECIDED)
        collection, waits = self.discover(collection, rows[is_open], len(corpus) - rows[0])
        waits = _still_waiting(corpus, waits)
        held = collection.assignments
        labels, runners_up, notes = held.labels.copy(), held.runners_up.copy(), held.notes.copy()
        runners_up[waits] = np.where(labels < 0, runners_up, labels)[waits]
        labels[waits], notes[waits] = UNASSIGNED, Why.WAITING
        # Documents that went to a new cluster are in its sums already, so they are not added again.
        is_learned = is_open & (labels[rows] != UNASSIGNED) & (labels[rows] == found.labels)
        joined = corpus.distinct(rows[is_learned])
        model = learning.with_members(collection.model, corpus, joined)
        model = learning.with_examples(model, corpus, joined)
        return replace(
            collection, model=model, assignments=Assignments(labels, held.scores, runners_up, notes)
        )

    def discover(self, collection: Collection, rows: NDArray, arrived: int) -> tuple[Collection, NDArray]:
        if collection.model.has_discovery_layers:
            # `survey` sees only the first layer, so it would discover those layers' clusters again.
            rows = rows[collection.assignments.notes[rows] != Why.FINE]
        if not len(rows):
            return collection, rows
        progress("Looking for new clusters")
        corpus, held, distinct = collection.corpus, collection.assignments, collection.corpus.distinct(rows)
        searched = distinct[:_MOST_TO_SEARCH]
        places, doubtful = self.survey(collection, searched, arrived * len(searched) // len(distinct))
        # For each row, the place in `searched` of the same text, or -1 if that text was not searched.
        twins = lookup(corpus.keys[searched], corpus.keys[rows])
        is_doubtful = np.where(twins >= 0, doubtful[twins], False) | (held.labels[rows] == UNASSIGNED)
        places_of_rows = np.where(twins >= 0, places[twins], -1)
        if not (places >= 0).any():
            return collection, rows[is_doubtful]
        model, labels, notes = collection.model, held.labels.copy(), held.notes.copy()
        while len(model.layers[0].sizes) <= places.max():
            model = learning.with_centre(model, model.next_id)
        numbers, founders = model.layers[0].numbers, np.flatnonzero(places >= 0)
        founders = founders[np.argsort(searched[founders])]
        model = learning.given_to(model, corpus, searched[founders], numbers[places[founders]])
        taken = rows[places_of_rows >= 0]
        labels[taken], notes[taken] = model.owners[numbers[places_of_rows[places_of_rows >= 0]]], Why.FINE
        collection = replace(collection, model=model, assignments=held._replace(labels=labels, notes=notes))
        rest = rows[twins < 0]
        if len(rest):  # These were not searched, but may belong to a new cluster too.
            found = Assignments.join(list(corpus.only(rest).each(self.placer(collection))))
            collection = replace(collection, assignments=collection.assignments.updated(rest, found))
        is_outside = collection.assignments.labels[rows] == UNASSIGNED
        is_still_doubtful = is_doubtful & (places_of_rows < 0) & (twins >= 0)
        return self.rate(collection, taken), rows[is_outside | is_still_doubtful]


def _still_waiting(corpus: Corpus, rows: NDArray) -> NDArray:
    """Those of the ascending rows that may go on waiting for a new subject: the more recent ones."""
    times = np.unique([listing.added for listing in corpus.listings])
    additions_since = len(times) - 1 - np.searchsorted(times, corpus.added()[rows])
    has_waited = (additions_since >= _WAIT_ADDITIONS) & (len(corpus) - rows > _WAIT_DOCUMENTS)
    return rows[~has_waited][-_MOST_WAITING:]


def _nearest(layer: Layer, batch: Batch) -> NDArray:
    """For each document, the place in the layer of the centre that it chooses."""
    scores = layer.representation.scores(layer.representation.vectors(batch), layer.centres)
    return layer.choose(scores)
