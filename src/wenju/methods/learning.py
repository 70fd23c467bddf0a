"""How centres learn: from the documents that join them, and from the user's corrections."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from wenju.arrays import sparse
from wenju.arrays.kernels import Indexes
from wenju.arrays.sparse import Matrix
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.methods.model import NO_CENTRE, Layer, Model
from wenju.represent import Representation
from wenju.settings import Settings

FIXED_POINT = 2.0**24  # vectors are multiplied by this and rounded; it matches the precision of float32
EXAMPLES = 2_000  # the vectors a model keeps; enough to notice a subject of one new document in a hundred
_RESIDUE = 1e-4  # a sum below this is only rounding error, left when its documents were taken away again
_LEAST_TO_TEACH = 3  # one or two moves are exceptions, and a centre made of them would take much else


def whole_sums(vectors: Matrix, labels: NDArray, groups: int) -> csr_array:
    """Each group's sum of rows times FIXED_POINT, in whole numbers, which add up exactly in any order."""
    rows = csr_array(vectors)
    whole = csr_array(
        (np.rint(rows.data * FIXED_POINT, dtype=np.float64), rows.indices, rows.indptr), rows.shape
    )
    return sparse.group_sums(whole, labels, groups)


def with_new_terms(model: Model, corpus: Corpus, rows: NDArray, settings: Settings) -> Model:
    """Give the model columns for these documents' new terms. It still scores documents as before."""
    if not len(rows):
        return model
    layers = (
        _widened(layer, layer.representation.extended(corpus, rows, settings)) for layer in model.layers
    )
    return replace(model, layers=tuple(layers))


def with_members(model: Model, corpus: Corpus, rows: NDArray) -> Model:
    """Add these documents to the sums of the centres that they choose, in every layer."""
    if not len(rows):
        return model
    total = csr_array(corpus.only(rows).total(partial(_sums_by_layer, model)))
    layers, start = [], 0
    for layer in model.layers:
        part = total[start : start + len(layer.sizes)]
        gained = part[:, 1 : 1 + layer.representation.width] / FIXED_POINT
        layers.append(_changed(layer, gained, part[:, [0]].toarray().ravel() / FIXED_POINT))
        start += len(layer.sizes)
    return replace(model, layers=tuple(layers))


def with_examples(model: Model, corpus: Corpus, rows: NDArray) -> Model:
    """Add these distinct documents, already in the sums, to the first layer's examples, up to EXAMPLES."""
    first = model.layers[0]
    if first.examples is None or first.example_places is None:
        return model
    rows = rows[: EXAMPLES - len(first.example_places)]
    if not len(rows):
        return model
    vectors = vstack(list(corpus.only(rows).each(first.representation.vectors)), format="csr")
    places = first.choose(first.representation.scores(vectors, first.centres)).astype(np.int32)
    examples = vstack([sparse.widened(first.examples, vectors.shape[1]), vectors], format="csr")
    layer = replace(first, examples=examples, example_places=np.append(first.example_places, places))
    return replace(model, layers=(layer, *model.layers[1:]))


def with_centre(model: Model, owner: int) -> Model:
    """A model with one more centre, still without members, at the end of its first layer."""
    first = model.layers[0]
    layer = replace(
        first,
        sums=vstack([first.sums, csr_array((1, first.sums.shape[1]), dtype=first.sums.dtype)], format="csr"),
        sizes=np.append(first.sizes, 0.0),
        offsets=np.append(first.offsets, 0.0),
        floors=np.append(first.floors, -np.inf),
        poor_below=np.append(first.poor_below, first.poor_below[0]),
        numbers=np.append(first.numbers, np.int32(len(model.owners))),
        added=first.added + 1,
    )
    owners, next_id = np.append(model.owners, np.int32(owner)), max(model.next_id, owner + 1)
    return replace(model, layers=(layer, *model.layers[1:]), owners=owners, next_id=next_id)


def given_to(model: Model, corpus: Corpus, rows: NDArray, centres: Indexes, sign: int = 1) -> Model:
    """Add each of the ascending `rows` to its centre in the first layer; with a `sign` of -1, remove it.

    `centres` holds a centre's number for each row.
    """
    first = model.layers[0]
    places = np.where(np.isin(centres, first.numbers), np.searchsorted(first.numbers, centres), -1)
    sums = corpus.only(rows).total(partial(_sums_at, first.representation, len(first.sizes)), places)
    sizes = np.bincount(places[places >= 0], minlength=len(first.sizes))
    return replace(
        model, layers=(_changed(first, sign * sums / FIXED_POINT, sign * sizes), *model.layers[1:])
    )


def taught(model: Model, corpus: Corpus, rows: NDArray, sources: Indexes, target: int) -> Model:
    """Learn that the distinct documents at the ascending `rows` were moved from `sources` to `target`.

    Added to the target's centre they would hardly shift it, so the moves from each cluster make a centre of
    their own.
    """
    keys, lessons = corpus.keys[rows], model.lessons
    pins = model.pins(keys)
    was_taught = np.isin(pins, list(lessons.values()))
    if was_taught.any():  # A document that is moved again leaves the centre of its earlier move.
        model = given_to(model, corpus, rows[was_taught], pins[was_taught], -1)
    if target >= model.next_id:  # A new cluster gets one centre, wherever its documents came from.
        sources = np.full_like(sources, target)
    centres = np.empty(len(rows), np.int32)
    for source in np.unique(sources).tolist():
        lesson = f"{source} to {target}"
        if lesson not in lessons:
            model, lessons = with_centre(model, target), lessons | {lesson: len(model.owners)}
        centres[sources == source] = lessons[lesson]
    model = given_to(model, corpus, rows, centres).with_pins(keys, centres)
    first, floors = model.layers[0], model.layers[0].floors.copy()
    for number in {*centres.tolist(), *pins[was_taught].tolist()}:
        floors[np.searchsorted(first.numbers, number)] = _floor(model, corpus, number)
    return replace(model, layers=(replace(first, floors=floors), *model.layers[1:]), lessons=lessons)


def _floor(model: Model, corpus: Corpus, number: int) -> float:
    """The score that a document needs at a taught centre; infinite if too few moves have taught it."""
    owner, first = model.owners[number], model.layers[0]
    is_founding = owner >= 0 and np.argmax(model.owners == owner) == number
    rows = corpus.rows_with(np.sort(model.pinned_keys[model.pinned_centres == number])[:EXAMPLES])
    if np.count_nonzero(rows >= 0) < (1 if is_founding else _LEAST_TO_TEACH):
        return np.inf
    parts = list(corpus.only(rows[rows >= 0]).each(first.representation.vectors))
    vectors = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else vstack(parts, format="csr")
    return max(first.representation.least_score(vectors), float(first.poor_below[0]))


def _sums_at(representation: Representation, k: int, batch: Batch, places: NDArray) -> csr_array:
    return whole_sums(representation.vectors(batch), places, k)


def _sums_by_layer(model: Model, batch: Batch) -> csr_array:
    """A row for each centre of each layer: first its number of documents, then the sum of their vectors."""
    vectors, ones = model.vectors(batch), csr_array(np.ones((len(batch), 1)))
    route = model.route(vectors, np.full(len(batch), NO_CENTRE, np.int32))
    width = 1 + max(layer.representation.width for layer in model.layers)
    blocks = []
    for layer, rows, places in zip(model.layers, vectors, route.places, strict=True):
        blocks.append(whole_sums(hstack([ones, csr_array(rows)], format="csr"), places, len(layer.sizes)))
        blocks[-1].resize(len(layer.sizes), width)
    return vstack(blocks, format="csr")


def _widened(layer: Layer, representation: Representation) -> Layer:
    sums = sparse.widened(layer.sums, representation.width)
    return replace(layer, representation=representation, sums=sums)


def _changed(layer: Layer, sums: csr_array, sizes: NDArray) -> Layer:
    """The layer with these sums and sizes added to its own. They are negative for documents that leave."""
    total = csr_array(layer.sums + sums.astype(layer.sums.dtype))
    if (sizes < 0).any():
        total.data[np.abs(total.data) < _RESIDUE] = 0
        total.eliminate_zeros()
    return replace(layer, sums=total, sizes=layer.sizes + sizes)
