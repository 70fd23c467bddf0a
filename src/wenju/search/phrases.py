"""Which documents hold some words and phrases. The page's matching.js matches in the same way.

It scans the folded texts. The index of terms cannot serve: it lacks stop words, and a Chinese name may be
cut into words differently in each sentence.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from wenju.collection.batch import Arrays, Batch
from wenju.collection.corpus import Corpus
from wenju.collection.shelf import Built, LocalShelf
from wenju.search import phrase_kernels
from wenju.search.phrase_kernels import Units
from wenju.sources.items import plain_spaces
from wenju.tokens.characters import CLASS_MASK, CLASS_SHIFT, DIGIT, LETTER, TABLE_SIZE, code_points
from wenju.tokens.folding import fold
from wenju.tokens.jieba_tables import tables

_QUOTES = '"＂“”「」『』'
_QUERY_PART = re.compile(f"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]?|([^\\s{_QUOTES}]+)")


class PhraseFinder:
    """Searches titles and texts or, in a table, the rows' ids."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._folded = corpus, LocalShelf()
        held, ids = corpus.shelf.local().held, replace(corpus, shown=None).id_bytes

        def folded(number: int) -> Built:
            stored = held[number]
            batch = Batch(stored if isinstance(stored, dict) else stored.open(), corpus.counter)
            if batch.is_table:
                return _folded(ids.take(self._span(number)).texts()), None
            return _folded([*map(_searched, batch.titles(), batch.texts())]), None

        list(self._folded.keep(folded, range(len(held))))

    def holding(self, query: str) -> NDArray[np.bool_]:
        """For each document, whether it has all of the query's words and quoted phrases."""
        parts = _folded([quoted or word for quoted, word in _QUERY_PART.findall(query)])
        # Each part ends with a blank, which is not to be matched.
        phrases = [part[:-1] for part in np.split(parts["units"], parts["starts"][1:-1]) if len(part)]
        kept = np.ones(self._corpus.starts[-1], np.bool_)
        spans = {number: (phrases, kept[self._span(number)]) for number in range(len(self._folded.held))}
        list(self._folded.each(_keep_holders, spans))
        return kept[self._corpus.stored_rows]

    def _span(self, batch: int) -> slice:
        """The batch's rows among all that are stored, hidden ones included."""
        return slice(*self._corpus.starts[batch : batch + 2])


def _searched(title: str, text: str) -> str:
    """The title and text as one. A title taken from the text is left out, as it may end in mid-word."""
    text = plain_spaces(text)
    return text if title in text else f"{title} ¶ {text}"


def _folded(texts: Sequence[str]) -> dict[str, NDArray]:
    """Fold the texts for searching. Text i is units[starts[i]:starts[i + 1]]."""
    folded = fold(texts, tables().folding, simplify=False)
    units, starts = np.empty(2 * len(folded.codes), np.uint16), np.empty(len(texts) + 1, np.int64)
    phrase_kernels.squeeze(folded, _simplified(), units, starts)
    return {"units": units[: starts[-1]].copy(), "starts": starts}


def _keep_holders(folded: Arrays, phrases: list[Units], kept: NDArray[np.bool_]) -> None:
    for phrase in phrases:
        phrase_kernels.keep_holders(folded["units"], folded["starts"], phrase, _in_word(), kept)


@cache
def _simplified() -> NDArray[np.uint32]:
    """A table from each code point to that of its simplified form."""
    table, (traditional, simplified) = np.arange(TABLE_SIZE, dtype=np.uint32), tables().script_pairs
    table[code_points(traditional)] = code_points(simplified)
    return table


@cache
def _in_word() -> NDArray[np.bool_]:
    """For each UTF-16 unit, whether it is a letter or digit of a script that puts spaces between words."""
    codes = np.arange(1 << 16)
    classes = (tables().folding[codes] >> CLASS_SHIFT) & CLASS_MASK
    is_before_thai, is_extended_latin_or_greek = codes < 0x0E00, (codes >= 0x1E00) & (codes < 0x2000)
    return np.isin(classes, (DIGIT, LETTER)) & (is_before_thai | is_extended_latin_or_greek)
