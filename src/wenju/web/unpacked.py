"""Keep saved batches in memory, unpacked and counted. An edit looks at thousands of scattered documents."""

import psutil
from numpy.typing import NDArray

from wenju.collection.batch import Batch, to_save
from wenju.collection.corpus import Corpus
from wenju.collection.files import Saved
from wenju.runtime import threads

# The batches may take this share of the machine's memory, up to a limit. Any others are read when needed.
_MEMORY_SHARE, _MOST_BYTES = 0.125, 2 << 30
_GROWTH = 5  # how many times as large a batch is in memory, with its word counts, as on disk


class _Unpacked(Saved):
    arrays: dict[str, NDArray] | None = None

    def open(self) -> dict[str, NDArray]:  # type: ignore[override]
        if self.arrays is None:
            self.arrays = to_save(super().open())
        return self.arrays


def keep_unpacked(corpus: Corpus) -> None:
    """Make the corpus decompress each batch only once, for as many batches as fit the limit."""
    held, room = corpus.shelf.local().held, min(_MEMORY_SHARE * psutil.virtual_memory().total, _MOST_BYTES)
    for number, batch in enumerate(held):
        if isinstance(batch, Saved):
            room -= _GROWTH * batch.path.stat().st_size
            if room < 0:
                return
            held[number] = _Unpacked(batch.path)


def count_unpacked(corpus: Corpus) -> None:
    """Count the words of the batches that are kept, which a saved result does not hold."""

    def count(batch: _Unpacked) -> None:
        batch.arrays = Batch(batch.open(), corpus.counter).counted_arrays()

    list(threads.each(count, [batch for batch in corpus.shelf.local().held if isinstance(batch, _Unpacked)]))
