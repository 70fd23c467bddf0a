"""Adding embeddings to a corpus. They are stored in its batches.

An embedding has unit length. A document without one has zeros, and is clustered by its words alone.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import hash_rows, lookup
from wenju.arrays.kernels import Hashes
from wenju.arrays.utf8 import Utf8
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus, Listing
from wenju.collection.reading import own_arrays
from wenju.collection.shelf import Built, LocalShelf
from wenju.collection.state import Collection
from wenju.represent import given
from wenju.represent.encoder import Encoder
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted, notice
from wenju.settings import Settings

# Embedding is nearly all of a run's time. Past this many documents, topics gain little from embedding more.
TOPIC_SAMPLE = 7_000


class Source(NamedTuple):
    """The saved documents that a corpus was read from."""

    collection: Collection
    rows: NDArray

    def vectors(self) -> NDArray:
        return self.collection.corpus.embeddings(self.rows)


def embedded(
    corpus: Corpus, settings: Settings, most: int | None = None, source: Source | None = None
) -> tuple[Corpus, Settings]:
    """Embed a new corpus as the settings ask. Returns it, and the settings to save with it.

    If they ask for no embeddings, those of the `source` are used. A model embeds up to `most` distinct texts.
    """
    saved = source.collection.settings if source and settings.method == "auto" else Settings()
    if settings.vectors is not None:
        column = given.column_of(settings.vectors) or ""
        return _with_given(corpus, settings.vectors), replace(settings, vectors=column)
    if source and saved.vectors is not None and settings.model is None:
        return _with_given(corpus, source.vectors()), replace(settings, vectors=saved.vectors)
    if source and saved.model is not None and settings.model in (None, saved.model):
        settings = replace(settings, model=saved.model, model_mark=saved.model_mark)
        return completed(embedded_like(corpus, source.collection, Settings()), settings, most), settings
    if settings.model is None:
        return corpus, settings
    encoder = Encoder(settings.model)
    settings = replace(settings, model=encoder.name, model_mark=encoder.mark())
    keys = np.concatenate(list(corpus.each(_text_keys)))
    wanted = np.unique(keys, return_index=True)[1]
    if most is not None and most < len(wanted):
        notice(
            f"Embedding {most:,} of {counted(len(wanted), 'text')}; the rest go by their words. "
            f"--sample-size {len(wanted)} embeds all."
        )
    return _with_encoded(corpus, keys, wanted[:most], encoder), settings


def embedded_like(
    corpus: Corpus, collection: Collection, asked: Settings, source: Source | None = None
) -> Corpus:
    """Embed more documents for a collection as its own were. `asked` holds this call's options."""
    old, saved = collection.corpus, with_model_of(collection.settings, asked)
    if not saved.has_meaning or not len(corpus):
        return corpus
    if saved.vectors is not None:
        if asked.vectors is None and source and source.collection.settings.vectors is not None:
            return _with_given(corpus, source.vectors(), _width(old))
        if asked.vectors is None and not saved.vectors:
            raise UsageError(
                "this result was made with your own vectors: give the new documents' as --vectors"
            )
        return _with_given(corpus, saved.vectors if asked.vectors is None else asked.vectors, _width(old))
    keys = np.concatenate(list(corpus.each(_text_keys)))
    distinct = np.unique(keys, return_index=True)[1]
    return _with_encoded(corpus, keys, distinct[old.rows_with(keys[distinct]) < 0], encoder_for(saved), old)


def completed(corpus: Corpus, settings: Settings, most: int | None = None) -> Corpus:
    """Embed those of a result's first `most` distinct documents that sampling left without an embedding."""
    if settings.model is None:
        return corpus
    wanted = corpus.distinct()[:most]
    lacks = np.concatenate(list(corpus.each(_lacks_embedding)))
    lacking = wanted[lacks[wanted]]
    if not len(lacking):
        return corpus
    return _with_encoded(corpus, corpus.keys, lacking, encoder_for(settings), corpus)


def with_model_of(saved: Settings, asked: Settings) -> Settings:
    """The saved settings, after checking that `asked` does not name another source of embeddings.

    It may give the same model under a new name, as when its folder has moved.
    """
    adds_model = saved.model is None and asked.model is not None
    adds_vectors = saved.vectors is None and asked.vectors is not None
    if adds_model or adds_vectors:
        made = (saved.model or "your own vectors") if saved.has_meaning else "words alone"
        raise UsageError(f"this result was made with {made}: leave that option out, or cluster anew with it")
    if asked.model is None or asked.model == saved.model:
        return saved
    encoder = Encoder(asked.model, saved.model_mark, str(saved.model))
    encoder.mark()  # This raises an error if it is another model.
    return replace(saved, model=encoder.name)


def encoder_for(saved: Settings) -> Encoder:
    """The encoder of a saved result. It refuses to work if the model has changed since."""
    return Encoder(str(saved.model), saved.model_mark, str(saved.model))


def _width(corpus: Corpus) -> int:
    return corpus.embeddings(np.array([0])).shape[1]


def _with_given(corpus: Corpus, vectors: Any, width: int | None = None) -> Corpus:
    """The corpus with the user's own vectors, which must all have one length: `width`, if that is given."""
    corpus, column = replace(corpus, shelf=corpus.shelf.local()), given.column_of(vectors)
    rows = None if column else given.rows_for(vectors, corpus)

    def read(batch: Batch, places: NDArray) -> NDArray:
        ids = corpus.ids_of(places)
        return given.units(given.in_column(batch, str(column), ids) if rows is None else rows[places], ids)

    usual = width or next(corpus.only(np.array([0])).each(read, np.array([0]))).shape[1]

    def embeddings(batch: Batch, places: NDArray) -> tuple[NDArray, Hashes]:
        found = read(batch, places)
        given.require_width(found.shape[1], usual, corpus.ids_of(places[:1])[0])
        return found, _text_keys(batch) ^ hash_rows(found.astype(np.float32))

    return _carrying(corpus, embeddings)


def _with_encoded(
    corpus: Corpus, keys: Hashes, wanted: NDArray, encoder: Encoder, old: Corpus | None = None
) -> Corpus:
    """Embed the documents at `wanted`. Others take the embedding of their copy here or in `old`, if any."""
    corpus = replace(corpus, shelf=corpus.shelf.local())
    fresh = encoder.embed(corpus, wanted) if len(wanted) else np.zeros((0, _width(old or corpus)), np.float16)

    def embeddings(batch: Batch, places: NDArray) -> tuple[NDArray, Hashes]:
        own, found = keys[places], np.zeros((len(places), fresh.shape[1]), np.float16)
        if old is not None:
            twins = old.rows_with(own)
            is_known = twins >= 0
            if is_known.any():
                distinct, copies = np.unique(twins[is_known], return_inverse=True)
                found[is_known] = old.embeddings(distinct)[copies]
        sources = lookup(keys[wanted], own)
        found[sources >= 0] = fresh[sources[sources >= 0]]
        return found, own

    return _carrying(corpus, embeddings)


def _carrying(corpus: Corpus, embeddings: Callable[[Batch, NDArray], tuple[NDArray, Hashes]]) -> Corpus:
    """The same documents in new batches, with the embeddings and keys that the function gives."""

    def built(item: tuple[Batch, NDArray]) -> Built:
        batch, places = item
        vectors, keys = embeddings(batch, places)
        arrays = own_arrays(batch)
        names = arrays if isinstance(arrays, dict) else arrays.outline
        return {name: arrays[name] for name in names} | {"embeddings": vectors, "keys": keys}, (places, keys)

    shelf, listings, added = LocalShelf(), [], corpus.added()
    for places, keys in shelf.keep(built, corpus.each(lambda *item: item, np.arange(len(corpus)))):
        ids, sizes, addresses = corpus.ids_of(places), corpus.sizes[places], corpus.addresses[places]
        listings.append(Listing.of(added[places[0]], Utf8.of(ids), keys, sizes, addresses))
    return Corpus(shelf, tuple(listings), corpus.counter, None, corpus.skipped, corpus.index)


def _text_keys(batch: Batch) -> Hashes:
    """Hash each whole text, ignoring only spacing. A model tells apart texts that have the same words."""
    return Utf8.of([" ".join(text.split()) for text in batch.texts()]).hashes()


def _lacks_embedding(batch: Batch) -> NDArray[np.bool_]:
    """Mark the documents that could have an embedding but have none."""
    lacks: NDArray = ~np.asarray(batch.embeddings().any(axis=1))
    if lacks.any():  # A blank text never has one.
        lacks[lacks] = [bool(text.strip()) for text in batch.only(np.flatnonzero(lacks)).subjects()]
    return lacks
