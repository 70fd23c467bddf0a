"""Opens a result of format 1, which wenju 0.1 wrote, as a collection. The folder is left as it is."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from wenju.arrays import bundle
from wenju.arrays.utf8 import Utf8
from wenju.collection.assignments import Assignments
from wenju.collection.batch import Batch, Counter, text_arrays
from wenju.collection.corpus import Corpus, Listing, new_name
from wenju.collection.database import DamagedError
from wenju.collection.files import Saved, checksum
from wenju.collection.history import Event
from wenju.collection.reading import with_text_column
from wenju.collection.shelf import LocalShelf
from wenju.collection.state import Cluster, Collection
from wenju.kmeans.choice import Choice
from wenju.methods import numbers
from wenju.methods.learning import EXAMPLES
from wenju.methods.model import NO_CENTRE, Layer, Model
from wenju.represent.columns import Columns
from wenju.represent.words import Words
from wenju.runtime import threads
from wenju.settings import Settings
from wenju.sources import Skipped
from wenju.sources.values import as_text

# Format 1 kept centres, but not the sums of vectors that they learn by. These are estimated, as if a cluster
# had at least this many members, each at this cosine from the centre.
_LEAST_MEMBERS = 20
_USUAL_COSINE = 0.3


class _OldBatch(NamedTuple):
    """A batch's file in format 1, which opens as the arrays of today's batches."""

    path: Path

    def open(self) -> dict[str, NDArray]:
        try:
            arrays = bundle.mapped(self.path)
        except FileNotFoundError:
            raise Saved(self.path).gone() from None
        if "values" in arrays:
            return arrays | {"records": arrays["fields"]}
        texts = Utf8.end_to_end(arrays["text"], np.diff(arrays["text_starts"])).texts()
        return arrays | text_arrays(orjson.loads(arrays["titles"].data), texts)


def read(folder: Path, marker: dict[str, Any]) -> Collection:
    """Check the files against the checksums in `marker`, the folder's marker file, and convert them."""
    try:
        files = dict(marker["model"])
        for name, found in zip(files, threads.each(checksum, map(folder.joinpath, files)), strict=True):
            if found != files[name]:
                raise DamagedError(folder, name)
        return _collection(folder.absolute() / "model", tuple(marker["edits"]))
    except DamagedError:
        raise
    except (OSError, ValueError, KeyError, TypeError):
        raise DamagedError(folder, "model") from None


def _collection(model: Path, edits: tuple[str, ...]) -> Collection:
    state, placement = orjson.loads((model / "state.json").read_bytes()), _arrays(model / "placement.arrays")
    made, first = state["settings"], state["steps"][0]["centres"]
    given = {name: made[name] for name in ("title", "by", "method", "weighting", "random_state")}
    given |= dict(zip(("tokenizer", "dictionary", "user_dict"), state["tokenizer"], strict=True))
    if "columns" in first:
        given |= {"kind": "table", **first}
    else:
        given["stop_words"] = first["rules"]["stop_words"]
    settings = Settings.from_plain(given | {"min_score": state["min_score"]})
    corpus = _corpus(model, placement, Counter(settings.cutter, frozenset(state["boilerplate"])))
    return Collection(
        settings if settings.kind == "table" else _with_columns(settings, corpus),
        replace(corpus, skipped=tuple(map(Skipped._make, state["skipped"]))),
        Assignments(*(placement[name] for name in Assignments._fields)),
        _with_examples(_model(model, state["steps"], settings, corpus), model / "known.arrays", corpus),
        tuple(Cluster(**cluster) for cluster in state["clusters"]),
        placement["similarity"],
        frozenset(made["named"]),
        state["choice"] and Choice(*state["choice"]),
        state["marks_poor_fits"],
        made.get("tokenizer_fingerprint", ""),
        tuple(Event(line, new_name(), None) for line in edits),
    )


def _with_columns(settings: Settings, corpus: Corpus) -> Settings:
    """Recover the text and id columns, which format 1 did not save, from the first document."""
    first = corpus.first()
    holders = [name for name, value in first.fields.items() if as_text(value) == first.id]
    # A file's id is its path, and the id 1 may be only a row number that some cell happens to equal.
    has_id_column = holders and not first.path and first.id != "1"
    return replace(with_text_column(settings, corpus), id_column=holders[0] if has_id_column else None)


def _corpus(model: Path, placement: dict[str, NDArray], counter: Counter) -> Corpus:
    ids, starts = orjson.loads((model / "ids.json").read_bytes()), placement["starts"].tolist()
    held, listings, saved_at = [], [], (model / "ids.json").stat().st_mtime
    for number, span in enumerate(map(slice, starts, starts[1:])):
        held.append(_OldBatch(model / f"documents/{number:05}.arrays"))
        arrays, paths = bundle.mapped(held[-1].path), [""] * len(ids[span])
        if "records" in arrays:
            records = orjson.loads(arrays["records"].data)
            paths = [path if isinstance(path, str) else "" for _, _, path, _ in records]
        addresses = [path or f"/{name}" for path, name in zip(paths, ids[span], strict=True)]
        keys, sizes = placement["keys"][span], placement["sizes"][span]
        listings.append(Listing.of(saved_at, Utf8.of(ids[span]), keys, sizes, Utf8.of(addresses).hashes()))
    return Corpus(LocalShelf(held), tuple(listings), counter)


def _model(folder: Path, steps: list[dict[str, Any]], settings: Settings, corpus: Corpus) -> Model:
    """Replay the steps of a format 1 model in order: its start, and each merge, split, discover or move."""
    model = Model.of(_layer(folder, 0, steps[0], settings, corpus))
    model = replace(model, owners=np.array(steps[0]["clusters"], np.int32))
    poor_below = dict.fromkeys(steps[0]["clusters"], steps[0]["poor_below"])
    for number, step in enumerate(steps[1:], 1):
        kind, clusters = step["kind"], step["clusters"]
        if kind == "merge":
            model = model.with_owners_changed(clusters[1:], clusters[0])
        elif kind == "move":
            model = model.with_pins(np.array([step["key"]]), model.centres_of(clusters[0])[:1])
        else:
            layer = _layer(folder, number, step, settings, corpus)
            if kind == "split":
                model = model.with_split(clusters[0], layer)
            else:
                model = _with_discovery(model, layer, clusters)
            poor_below |= dict.fromkeys(clusters, step["poor_below"])
    # The last entry is the one that NO_CENTRE, as an index, picks.
    by_centre = np.array([*map(poor_below.get, model.owners.tolist()), 0])
    layers = (
        replace(layer, poor_below=by_centre[layer.numbers], sets_minimum=True) for layer in model.layers
    )
    return replace(model, layers=tuple(layers))


def _with_examples(model: Model, known: Path, corpus: Corpus) -> Model:
    """Give the model the example documents that it learns by.

    A result of `assign` kept the word counts of some training texts in `known`. Any other holds those
    texts.
    """
    first = model.layers[0]
    if not isinstance(first.representation, Words):
        return model
    if known.exists():
        counts = Batch(_arrays(known), corpus.counter).counts()
        counts = counts.take(np.argsort(counts.keys)[:EXAMPLES])
    else:
        counts = corpus.counts(corpus.distinct()[:EXAMPLES])
    examples = first.representation.space.vectors(counts)
    places = first.choose(first.representation.scores(examples, first.centres)).astype(np.int32)
    first = replace(first, examples=examples, example_places=places)
    return replace(model, layers=(first, *model.layers[1:]))


def _with_discovery(model: Model, layer: Layer, clusters: list[int]) -> Model:
    """Append a layer of discovered clusters.

    Its last centres are theirs. The others stand for the old clusters, and only keep documents from the
    new.
    """
    numbers = np.full(len(layer.sizes), NO_CENTRE, np.int32)
    numbers[-len(clusters) :] = len(model.owners) + np.arange(len(clusters))
    layer = replace(layer, numbers=numbers, takes=np.arange(NO_CENTRE, len(model.owners), dtype=np.int32))
    owners = np.append(model.owners, clusters).astype(np.int32)
    return replace(model, layers=(*model.layers, layer), owners=owners, next_id=clusters[-1] + 1)


def _layer(folder: Path, number: int, step: dict[str, Any], settings: Settings, corpus: Corpus) -> Layer:
    arrays, about = _arrays(folder / f"centres-{number}.arrays"), step["centres"]
    centres = arrays.pop("centres") if settings.kind == "table" else arrays.pop("centres").T
    sizes = np.full(len(centres), max(len(corpus) / len(centres), _LEAST_MEMBERS))
    if settings.kind == "table":
        columns = Columns(settings.columns, arrays["shift"], arrays["factor"], settings.metric)
        return numbers.layer_of(columns, centres, sizes, step["poor_below"])
    is_classic = settings.method == "classic" and step["kind"] != "discover"
    words = Words.from_plain(
        {"space": about | arrays, "is_classic": is_classic, "too_common": np.zeros(0, np.int64)}
    )
    # Estimate the length of each centre's sum. A unit vector with n equal weights adds up to the root of n.
    lengths = sizes * _USUAL_COSINE if is_classic else np.sqrt(sizes * np.sqrt(corpus.sizes.mean() + 1))
    return Layer.of(words, words.sums_for(centres, lengths), sizes, step["poor_below"])


def _arrays(path: Path) -> dict[str, NDArray]:
    """Load a file's arrays as copies, since Windows cannot remove a file while it is mapped."""
    return {name: array.copy() for name, array in bundle.mapped(path).items()}
