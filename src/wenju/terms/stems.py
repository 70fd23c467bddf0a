"""English stems. Stemming needs a Python string for each word, so the stems' keys are remembered."""

import numpy as np
import Stemmer
from numpy.typing import NDArray

from wenju.arrays.hashing import HashTable, number
from wenju.arrays.kernels import Hashes
from wenju.terms.strings import Strings

_MOST_REMEMBERED = 200_000  # words; the common ones come early, and later ones are mostly used once
_LEAST_GROWTH = 0.1  # of the words remembered; fewer new ones are not worth making the table again


class _Remembered:
    """Some words' hashes and their stems' keys. It is replaced and never changed, so threads can share it."""

    def __init__(self, words: Hashes, stems: Hashes) -> None:
        self.words, self.stems, self.table = words, stems, HashTable(words)


_remembered: _Remembered | None = None


def stems_of(words: list[str]) -> list[str]:
    return Stemmer.Stemmer("english", 0).stemWords(words)


def stem_keys(words: Strings, hashes: Hashes, chosen: NDArray[np.intp]) -> Hashes:
    """The key of each chosen word's stem. `hashes` are those of all the words."""
    global _remembered
    known = _remembered or _Remembered(hashes[:0], hashes[:0])
    places = known.table.find(hashes[chosen])
    unknown = chosen[places < 0]
    new_words, first_seen, ids = number(hashes[unknown])
    new_stems = Strings.of(stems_of(words.take(unknown[first_seen]).texts())).hashes()
    keys = np.empty(len(chosen), np.int64)
    keys[places >= 0], keys[places < 0] = known.stems[places[places >= 0]], new_stems[ids]
    if len(new_words) > _LEAST_GROWTH * len(known.words) and len(known.words) < _MOST_REMEMBERED:
        kept = slice(_MOST_REMEMBERED)
        _remembered = _Remembered(
            np.append(known.words, new_words)[kept], np.append(known.stems, new_stems)[kept]
        )
    return keys
