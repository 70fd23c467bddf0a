"""Keep saved batches decompressed, since each edit reads thousands of scattered texts to name clusters."""

from functools import cached_property

from numpy.typing import NDArray

from wenju.collection.batch import to_save
from wenju.collection.corpus import Corpus
from wenju.collection.files import Saved

_MOST_PACKED_BYTES = 100 << 20  # This is on disk; in memory they take two to three times as much.


class _Unpacked(Saved):
    @cached_property
    def _arrays(self) -> dict[str, NDArray]:
        return to_save(super().open())

    def open(self) -> dict[str, NDArray]:  # type: ignore[override]
        return self._arrays


def keep_unpacked(corpus: Corpus) -> None:
    """Make the corpus decompress each batch only once, for as many batches as fit the limit."""
    held, size = corpus.shelf.local().held, 0
    for number, batch in enumerate(held):
        if isinstance(batch, Saved):
            size += batch.path.stat().st_size
            if size > _MOST_PACKED_BYTES:
                return
            held[number] = _Unpacked(batch.path)
