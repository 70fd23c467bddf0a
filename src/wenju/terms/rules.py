"""Which terms a word gives: itself or its stem, and its Chinese characters."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays.hashing import HashTable
from wenju.arrays.kernels import Hashes, Indexes
from wenju.arrays.sparse import offsets
from wenju.terms.stems import stem_keys, stems_of
from wenju.terms.strings import Strings
from wenju.tokens.characters import CLASS_MASK, CLASS_SHIFT, DIGIT, RARE_HAN
from wenju.tokens.folding import fold
from wenju.tokens.jieba_tables import tables

_SHORTEST_STEMMED = 4  # letters; shorter words are mostly abbreviations, such as gps and ios
_CODE_POINTS = 0x110000


class Terms(NamedTuple):
    """Word i gives keys[starts[i]:starts[i + 1]]: first its own, if it has one, then its characters'."""

    starts: Indexes
    keys: Hashes

    @property
    def words(self) -> NDArray[np.int64]:
        """The word that gives each key."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def is_character(keys: Hashes) -> NDArray[np.bool_]:
    """A character's key is its code point; a word's is a hash."""
    return (keys >= 0) & (keys < _CODE_POINTS)


@dataclass(frozen=True)
class Rules:
    """Which words count, and which terms each of them gives."""

    stop_words: tuple[str, ...] = ()  # the user's
    kept_words: tuple[str, ...] = ()  # the user's dictionary, which the built-in lists don't touch
    drop_common_words: bool = True  # the built-in lists
    drop_function_words: bool = False  # by their part of speech in jieba's dictionary
    numbers: bool = False  # keep words that are only digits
    short_words: bool = True  # keep words of one character
    stems: bool = False  # an English word's term is its stem
    characters: bool = False  # each Chinese character of a word is a term too
    function_characters: bool = False  # a dropped function word gives its characters; 不好 gives itself too

    def own_keys(self, words: Strings) -> tuple[Hashes, NDArray[np.bool_]]:
        """Each folded word's key, and whether it passes the stop lists and the rule on numbers."""
        return self._own_keys(words, words.hashes(), _classes(words))

    def terms(self, words: Strings) -> Terms:
        """The terms of these folded words."""
        hashes, classes, is_long = words.hashes(), _classes(words), words.lengths > 1
        own, passes = self._own_keys(words, hashes, classes)
        has_own = passes
        if not self.short_words:
            has_own = passes & (is_long | _table_of(self.kept_words).holds(own))
        if not self.characters:
            return Terms(offsets(has_own).astype(np.int32), own[has_own])
        if self.function_characters:
            passes = passes | ~_dropped_by(replace(self, drop_function_words=False)).holds(hashes)
            has_own = has_own | (passes & is_long & (words.codes[words.starts[:-1]] == ord("不")))
        counted = (classes >= RARE_HAN) & np.repeat(passes, words.lengths)
        characters_before = offsets(counted)[words.starts]
        starts = characters_before + offsets(has_own)
        keys, is_own = np.empty(starts[-1], np.int64), np.zeros(starts[-1], np.bool_)
        is_own[starts[:-1][has_own]] = True
        keys[is_own], keys[~is_own] = own[has_own], words.codes[counted]
        return Terms(starts.astype(np.int32), keys)

    def _own_keys(self, words: Strings, hashes: Hashes, classes: NDArray) -> tuple[Hashes, NDArray[np.bool_]]:
        highest_class = np.maximum.reduceat(classes, words.starts[:-1]) if len(hashes) else np.zeros(0)
        is_number = highest_class <= DIGIT
        keys, passes = hashes.copy(), ~_dropped_by(self).holds(hashes) & (self.numbers | ~is_number)
        if self.stems:
            is_latin = ~is_number & (highest_class < RARE_HAN)
            stemmed = np.flatnonzero(passes & is_latin & (words.lengths >= _SHORTEST_STEMMED))
            keys[stemmed] = stem_keys(words, hashes, stemmed)
            passes[stemmed] = ~_table_of_stems(self.stop_words).holds(keys[stemmed])
        return keys, passes


# Every batch asks for these tables, and a run has only a few sets of rules.
@lru_cache(maxsize=16)
def _dropped_by(rules: Rules) -> HashTable:
    """The words that the rules' stop lists hold."""
    lists = [np.zeros(0, np.int64)]
    if rules.drop_common_words:
        lists.append(_common_words())
    if rules.drop_function_words:
        lists.append(_function_words())
    built_in = np.concatenate(lists)
    return HashTable(
        np.append(built_in[~_table_of(rules.kept_words).holds(built_in)], _keys(rules.stop_words))
    )


@lru_cache(maxsize=16)
def _table_of_stems(words: tuple[str, ...]) -> HashTable:
    return HashTable(_keys(tuple(stems_of([word.lower() for word in words]))))


@lru_cache(maxsize=16)
def _table_of(words: tuple[str, ...]) -> HashTable:
    return HashTable(_keys(words))


def _classes(words: Strings) -> NDArray[np.integer]:
    """The class of every character of every word."""
    return (tables().folding.take(words.codes, mode="clip") >> CLASS_SHIFT) & CLASS_MASK


def _keys(words: tuple[str, ...]) -> Hashes:
    folded = fold(words, tables().folding)
    return Strings.cut(folded.codes, folded.starts[:-1], folded.starts[1:] - 1).hashes()


@cache
def _common_words() -> Hashes:
    lists = sorted(Path(__file__).with_name("data").glob("stop_words_*.txt"))
    return _keys(tuple(word for path in lists for word in path.read_text("utf-8").split()))


@cache
def _function_words() -> Hashes:
    jieba = tables()
    chosen = np.flatnonzero(jieba.is_function_word)
    return Strings.cut(
        jieba.word_codes, jieba.word_starts[chosen], jieba.word_starts[chosen + 1] - 1
    ).hashes()
