"""Saved batches kept decompressed: an edit reads thousands of scattered texts, to describe the clusters."""

from functools import cached_property

from numpy.typing import NDArray

from wenju.collection.batch import to_save
from wenju.collection.corpus import Corpus
from wenju.collection.files import Saved

_MOST_PACKED_BYTES = 100 << 20  # on disk; in memory they take two to three times as much


class _Unpacked(Saved):
    @cached_property
    def _arrays(self) -> dict[str, NDArray]:
        return to_save(super().open())

    def open(self) -> dict[str, NDArray]:  # type: ignore[override]
        return self._arrays


def keep_unpacked(corpus: Corpus) -> None:
    """From now on, the corpus's first batches are decompressed only once."""
    held, size = corpus.shelf.local().held, 0
    for number, batch in enumerate(held):
        if isinstance(batch, Saved):
            if (size := size + batch.path.stat().st_size) > _MOST_PACKED_BYTES:
                return
            held[number] = _Unpacked(batch.path)
