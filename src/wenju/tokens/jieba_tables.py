"""jieba's dictionary and HMM, read from the installed package and cached as one memory-mapped file."""

import ast
import unicodedata
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import bundle
from wenju.runtime import cache
from wenju.tokens import characters
from wenju.tokens.folding import fold
from wenju.tokens.lexicon import Words, compile_trie
from wenju.tokens.match_kernels import FIRST_HAN, Hmm

_STATES = "BEMS"  # a character begins a word, ends it, is in its middle, or is a word by itself
_IMPOSSIBLE = -3.14e100  # jieba's stand-in for the log of 0
_END_HAN = 0xA000  # just past Unicode's main block of Chinese characters
# The first letters of jieba's tags for conjunctions, adverbs, interjections, directions, numerals,
# onomatopoeia, prepositions, measure words, pronouns, time words and particles.
_FUNCTION_TAGS = frozenset("cdefmopqrtuy")


class Tables(NamedTuple):
    """The arrays that are cached. They are flat, since the file holds nothing but named arrays."""

    folding: NDArray[np.uint32]  # see `characters.folding_table`
    scripts: NDArray[np.uint32]  # see `characters.script_pairs`
    # The fields of `Words`, and a flag for each word.
    word_codes: NDArray[np.uint32]
    word_starts: NDArray[np.int64]
    word_counts: NDArray[np.float64]
    is_function_word: NDArray[np.bool_]
    nodes: NDArray[np.int64]  # see `compile_trie`
    # The fields of `Hmm`.
    start: NDArray[np.float64]
    transition: NDArray[np.float64]
    emission: NDArray[np.float64]

    @property
    def script_pairs(self) -> tuple[str, str]:
        """Two strings of equal length: the traditional characters, and the simplified form of each."""
        return characters.text_of(self.scripts[0]), characters.text_of(self.scripts[1])

    @property
    def words(self) -> Words:
        return Words(self.word_codes, self.word_starts, self.word_counts)

    @property
    def hmm(self) -> Hmm:
        return Hmm(self.start, self.transition, self.emission)


@cache.once
def tables() -> Tables:
    """Map the cached tables, or build and cache them. Any change to this package's code rebuilds them."""
    sources = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
    name = f"lexicon-{cache.fingerprint([*sources, unicodedata.unidata_version.encode()])}.bin"
    with suppress(OSError, ValueError):
        return Tables(**bundle.mapped(cache.folder() / name))
    built = _build()
    cache.store(name, bundle.pieces(built._asdict()))
    return built


def _build() -> Tables:
    # Importing jieba would print warnings and write to a shared temporary folder.
    spec = find_spec("jieba")
    assert spec and spec.origin
    package = Path(spec.origin).parent
    entries = map(str.split, (package / "dict.txt").read_text("utf-8").splitlines())
    # The commonest words go into the trie first, and so are found at the first try.
    spelled, counts, tags = zip(*sorted(entries, key=lambda entry: -int(entry[1])), strict=True)
    folding = characters.folding_table()
    # Simplifying jieba's few traditional entries would add words that jieba doesn't have.
    folded = fold(spelled, folding, simplify=False)
    words = Words(folded.codes, folded.starts, np.array(counts, np.float64))
    is_function_word = np.array([tag[0] in _FUNCTION_TAGS for tag in tags])
    scripts, hmm = characters.script_pairs(folding), _hmm(package / "finalseg")
    return Tables(folding, scripts, *words, is_function_word, compile_trie(words), *hmm)


def _hmm(folder: Path) -> Hmm:
    def probabilities(name: str) -> Any:
        """Each of these modules of jieba's only assigns a dict to `P`."""
        return ast.literal_eval((folder / f"prob_{name}.py").read_text("utf-8").partition("P=")[2])

    start, transition, emitted = map(probabilities, ("start", "trans", "emit"))
    han = [chr(code) for code in range(FIRST_HAN, _END_HAN)]
    return Hmm(
        np.array([start[state] for state in _STATES]),
        np.array([[transition[source].get(state, _IMPOSSIBLE) for state in _STATES] for source in _STATES]),
        np.array([[emitted[state].get(character, _IMPOSSIBLE) for state in _STATES] for character in han]),
    )
