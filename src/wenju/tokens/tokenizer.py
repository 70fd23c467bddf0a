"""The tokenizer: a method and its dictionaries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.errors import UsageError, require_choice
from wenju.tokens import characters, match_kernels, scan_kernels
from wenju.tokens.dictionary import LONGEST_WORD, Entry, read_dictionary
from wenju.tokens.folding import Folded, fold
from wenju.tokens.jieba_tables import tables
from wenju.tokens.lexicon import Words, compile_trie, trie_of
from wenju.tokens.match_kernels import Trie
from wenju.tokens.scan_kernels import Codes, Positions

METHODS = ("jieba", "fmm", "bmm", "bimm")
_LEAST_LOG_PROBABILITY = -100  # the HMM marks what it has never seen with a far lower number

WordSource = str | PathLike[str] | Sequence[str] | None


class Tokens(NamedTuple):
    """Token i is text.codes[bounds[i]:bounds[i + 1]]. Spaces and punctuation are tokens too."""

    text: Folded
    bounds: Positions


@dataclass(frozen=True)
class Tokenizer:
    method: str = "jieba"
    dictionary: tuple[Entry, ...] = ()  # replaces jieba's
    user_words: tuple[Entry, ...] = ()

    def __post_init__(self) -> None:
        require_choice("tokenizer", self.method, METHODS)

    @classmethod
    def load(
        cls, method: str = "jieba", dictionary: WordSource = None, user_dict: WordSource = None
    ) -> "Tokenizer":
        """Each of the two dictionaries is a file or a list of words."""
        return cls(method, _entries(dictionary), _entries(user_dict))

    @property
    def own_words(self) -> tuple[str, ...]:
        """The words that the user added, without those that a count of 0 removed."""
        return tuple(word for word, count in self.user_words if count != 0)

    def knowing(self, words: Sequence[str]) -> "Tokenizer":
        """A tokenizer that keeps these words whole too."""
        return replace(self, user_words=self.user_words + _entries(words))

    def fingerprint(self) -> str:
        """Identifies the installed dictionary and HMM, which a saved result relies on but does not hold."""
        jieba = tables()
        known_emissions = np.count_nonzero(jieba.emission > _LEAST_LOG_PROBABILITY)
        totals = (jieba.word_codes.sum(), jieba.word_counts.sum(), known_emissions)
        return "-".join(str(int(total)) for total in totals)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self.method, self.dictionary, self.user_words)

    @cached_property
    def trie(self) -> Trie:
        jieba = tables()
        words = Words.of(self.dictionary, jieba.folding) if self.dictionary else jieba.words
        if self.user_words:
            words = words.plus(self.user_words, jieba.folding)
        return trie_of(compile_trie(words) if self.dictionary or self.user_words else jieba.nodes, words)

    def cut(self, texts: Sequence[str]) -> Tokens:
        """Fold the texts, join them and cut them into tokens."""
        text, atom_end = atoms(texts)
        size = len(text.codes)
        word_end = np.empty(size, np.int32)
        if self.method == "jieba":
            ring = np.zeros((2, match_kernels.RING))
            match_kernels.best_path(self.trie, text.codes, text.classes, atom_end, word_end, ring)
            match_kernels.join_unknown(self.trie, tables().hmm, text.codes, text.classes, word_end)
        else:
            word_start = np.empty(size + 1, np.int32)
            match_kernels.longest_words(self.trie, text.codes, atom_end, word_end, word_start)
            if self.method != "fmm":
                forward, word_end = word_end, np.empty(size, np.int32)
                match_kernels.walk_backward(word_start, word_end)
                if self.method == "bimm":
                    match_kernels.prefer_fewer(forward, word_end)
        bounds = atom_end  # Its memory is free by now, and large enough.
        return Tokens(text, bounds[: match_kernels.follow(word_end, bounds)])

    def segment(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's tokens as the writer spelled them, without the spaces between them."""
        text, bounds = self.cut(texts)
        kept = np.flatnonzero(text.classes[bounds[:-1]] != characters.SPACE)
        starts, ends = text.origin[bounds[kept]].tolist(), text.origin[bounds[kept + 1]].tolist()
        raw = characters.text_of(text.raw)
        words = [raw[start:end] for start, end in zip(starts, ends, strict=True)]
        if any(line_break in raw for line_break in "\r\n"):
            words = [word.replace("\n", "").replace("\r", "") for word in words]
        firsts = np.searchsorted(bounds[kept], text.starts).tolist()
        return [words[first:last] for first, last in pairwise(firsts)]


def segment(
    text: str, tokenizer: str = "jieba", *, dictionary: WordSource = None, user_dict: WordSource = None
) -> list[str]:
    """The text's tokens as the writer spelled them, without the spaces between them."""
    if not isinstance(text, str):
        raise UsageError(f"segment takes one str, not {type(text).__name__}")
    return _remembered(tokenizer, _identity(dictionary), _identity(user_dict)).segment([text])[0]


def _identity(source: WordSource) -> tuple[Any, ...]:
    """A hashable form of a word list, which changes when its file does."""
    if isinstance(source, str | PathLike):
        path = Path(source)
        return source, path.exists() and (path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
    return tuple(source or ()), None


@lru_cache(maxsize=4)
def _remembered(method: str, dictionary: tuple[Any, ...], user_dict: tuple[Any, ...]) -> Tokenizer:
    """The tokenizer for these identities. It is remembered, so that a loop over `segment` builds it once."""
    return Tokenizer.load(method, dictionary[0], user_dict[0])


def letters_and_digits(texts: Sequence[str]) -> tuple[Codes, NDArray[np.int64]]:
    """The texts folded and joined, without spaces, punctuation or addresses, and how long each then is."""
    text, atom_end = atoms(texts)
    kept = text.classes >= characters.DIGIT
    # The four signs lie in this range of codes, which is quicker to look for than each of them.
    marks = np.flatnonzero((text.codes <= ord(".")) & (text.codes >= ord("#")))
    signs = marks[np.isin(text.codes[marks], [*map(ord, "#+-.")])]
    in_word = (atom_end[signs] == 0) & (kept[signs - 1] | kept[signs - 2])
    kept[signs] = in_word | (text.classes[signs + 1] == characters.DIGIT)  # -3.5 and C++ keep their signs
    return text.codes[kept], np.add.reduceat(kept, text.starts[:-1], dtype=np.int64)


def atoms(texts: Sequence[str]) -> tuple[Folded, Positions]:
    """The texts folded and joined, and at each place where an atom starts, its end. Other places hold 0."""
    text = fold(texts, tables().folding)
    atom_end = np.zeros(len(text.codes) + 1, np.int32)
    scan_kernels.split_atoms(text.codes, text.classes, atom_end)
    return text, atom_end


def _entries(source: WordSource) -> tuple[Entry, ...]:
    if isinstance(source, str | PathLike):
        return read_dictionary(source)
    if any(len(word) > LONGEST_WORD for word in source or ()):
        raise UsageError(f"a dictionary word has at most {LONGEST_WORD} characters")
    return tuple((" ".join(word.split()), None) for word in source or ())
