"""The words and phrases that set each cluster apart, from an excerpt of its documents."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.hashing import number
from wenju.arrays.kernels import Hashes, Indexes
from wenju.terms.counts import Sequences, tallied
from wenju.terms.rules import Rules
from wenju.terms.strings import Strings
from wenju.tokens import characters
from wenju.tokens.tokenizer import Tokens

KEYWORDS = 10
_CANDIDATES = 50
_PHRASE_DOCUMENTS = 3
_PHRASE_SHARE = 0.5  # of the documents with its rarer word, those that must hold the phrase
_PHRASE_BONUS = 1.5  # so that a phrase comes before a word that is mostly a fragment of it
DATE_OR_AMOUNT = re.compile(
    r"[\d.,〇零一二三四五六七八九十两]+(?:年|月|日|号|时|点|分|st|nd|rd|th|s|am|pm)[份初底末度]?|[\d.,]+[^\x00-\x7f]*",
    re.I,
)


class Keywords(NamedTuple):
    words: list[list[str]]  # for each cluster, best first
    profiles: csr_array  # (clusters, terms), unit rows: how much more each cluster uses each term


class _Units(NamedTuple):
    """Uses of candidate words and phrases, in the order of the text."""

    keys: Hashes
    spellings: Hashes
    first: Indexes  # each one's first and last token
    last: Indexes
    firsts: NDArray[np.intp]  # where each document's uses start


def find_keywords(
    tokens: Tokens, words: Sequences, labels: Indexes, voices: NDArray, k: int, rules: Rules
) -> Keywords:
    """Each text counts as `voices` documents of the cluster that `labels` gives, or of none for -1."""
    units = _units(tokens, words, rules)
    _, example, ids = number(units.keys)
    documents = tallied(ids, units.firsts.astype(np.int32), len(example))
    documents.data[:] = np.repeat(voices, np.diff(documents.indptr))
    uses = sparse.group_sums(documents, labels, k)
    scores = distinctiveness(uses, np.bincount(labels + 1, voices, minlength=k + 1)[1:])
    profiles = sparse.unit_rows(
        csr_array((np.sqrt(np.maximum(scores, 0)), uses.indices, uses.indptr), uses.shape)
    )
    _judge_phrases(scores, uses, units, example, ids)
    scores[
        (units.last == units.first)[example][uses.indices] & _is_short(tokens, units, example)[uses.indices]
    ] *= 0.01
    ranked = [
        _best(scores[a:b], uses.indices[a:b]) for a, b in zip(uses.indptr[:-1], uses.indptr[1:], strict=True)
    ]
    forms = _forms(tokens, units, ids, np.unique(np.concatenate(ranked)))
    return Keywords([_distinct(forms[term] for term in terms.tolist()) for terms in ranked], profiles)


def strict(rules: Rules) -> Rules:
    """The rules for words that can stand by themselves."""
    return Rules(rules.stop_words + _weak_words(), rules.kept_words, drop_function_words=True, stems=True)


def _units(tokens: Tokens, words: Sequences, rules: Rules) -> _Units:
    text, bounds = tokens
    keys, passes = strict(rules).own_keys(words.words.folded)
    uses = np.flatnonzero(passes[words.ids])
    ids, places = words.ids[uses], words.tokens[uses]
    # A phrase is two Chinese words side by side, or two other words with one space between them.
    gap, is_han = np.diff(places), text.classes[bounds[places]] >= characters.RARE_HAN
    spaced = (gap == 2) & ~is_han[:-1] & ~is_han[1:] & (text.codes[bounds[places[:-1] + 1]] == ord(" "))
    is_long = words.words.folded.lengths[ids] > 1
    opens = np.flatnonzero(
        (((gap == 1) & is_long[:-1] & is_long[1:]) | (spaced & is_long[:-1])) & (ids[:-1] != ids[1:])
    )

    def with_phrases(of_words: NDArray, of_phrases: NDArray) -> NDArray:
        return np.insert(of_words, opens + 1, of_phrases)

    def paired(hashes: Hashes) -> Hashes:
        return with_phrases(hashes, hashes[opens] * 1_000_003 + hashes[opens + 1])

    firsts = np.searchsorted(with_phrases(uses, uses[opens]), words.firsts)
    first, last = with_phrases(places, places[opens]), with_phrases(places, places[opens + 1])
    return _Units(paired(keys[ids]), paired(words.words.hashes[ids]), first, last, firsts)


def distinctiveness(uses: csr_array, sizes: NDArray) -> NDArray[np.float64]:
    """Each entry's share of its cluster's documents, times its log lift over the other clusters."""
    size = np.repeat(sizes, np.diff(uses.indptr))
    others = np.maximum(sizes.sum() - size, 1)
    inside = (uses.data - 0.9) / size  # one use says little
    outside = (sparse.column_sums(uses)[0][uses.indices] - uses.data) / others
    smoothing = 0.02 + 0.5 / size
    lift = np.log((uses.data / size + smoothing) / (outside + smoothing))
    return inside * (lift - np.log(1.5))


def _judge_phrases(scores: NDArray, uses: csr_array, units: _Units, example: Indexes, ids: Indexes) -> None:
    """Favour the pairs that hold together within a cluster, and drop the rest."""
    entries = np.flatnonzero((units.last != units.first)[example][uses.indices])
    frequent = entries[uses.data[entries] >= _PHRASE_DOCUMENTS]
    kept = scores[frequent] * _PHRASE_BONUS
    scores[entries] = 0
    if len(frequent):
        clusters = np.searchsorted(uses.indptr, frequent, side="right") - 1
        use = example[uses.indices[frequent]]
        by_column = uses.sorted_indices()
        rarer = np.minimum(by_column[clusters, ids[use - 1]], by_column[clusters, ids[use + 1]])
        scores[frequent] = np.where(uses.data[frequent] >= _PHRASE_SHARE * rarer, kept, 0)


def _is_short(tokens: Tokens, units: _Units, uses: Indexes) -> NDArray[np.bool_]:
    return tokens.bounds[units.last[uses] + 1] - tokens.bounds[units.first[uses]] == 1


def _best(scores: NDArray, terms: Indexes) -> Indexes:
    order = np.lexsort((terms, -scores))[:_CANDIDATES]
    return terms[order[scores[order] > 0]]


def _forms(
    tokens: Tokens, units: _Units, ids: Indexes, wanted: Indexes
) -> dict[int, tuple[str, str, set[int]]]:
    """Each wanted term's commonest spelling, its folded form, and the keys of its words."""
    text, bounds = tokens
    uses = np.flatnonzero(np.isin(ids, wanted, kind="table"))
    _, first_seen, spellings = number(units.spellings[uses] ^ units.keys[uses] << 1)
    rarest_first = uses[first_seen[np.argsort(np.bincount(spellings), kind="stable")]]
    chosen = np.array(
        list(dict(zip(ids[rarest_first].tolist(), rarest_first.tolist(), strict=True)).values()), np.intp
    )
    start, end = bounds[units.first[chosen]], bounds[units.last[chosen] + 1]
    written = Strings.cut(text.raw, text.origin[start], text.origin[end])
    folded = Strings.cut(text.codes, start, end)
    reach = (units.last != units.first)[chosen].astype(np.intp)
    parts = map(
        set, zip(units.keys[chosen - reach].tolist(), units.keys[chosen + reach].tolist(), strict=True)
    )
    shown = (characters.visible(" ".join(word.split(" "))) for word in written.texts())
    return dict(zip(ids[chosen].tolist(), zip(shown, folded.texts(), parts, strict=True), strict=True))


def _distinct(candidates: Iterable[tuple[str, str, set[int]]]) -> list[str]:
    """The best ones, without dates, and without two that share a word or of which one holds the other."""
    chosen: dict[str, str] = {}
    taken: set[int] = set()
    for written, folded, parts in candidates:
        if len(chosen) == KEYWORDS or (len(folded) == 1 and len(chosen) >= 3):
            break
        if not (
            parts & taken
            or DATE_OR_AMOUNT.fullmatch(folded)
            or any(overlap(folded, other) for other in chosen)
        ):
            chosen[folded] = written
            taken |= parts
    return list(chosen.values())


def overlap(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return len(short) > 3 and long.startswith(short) if short.isascii() else short in long


@cache
def _weak_words() -> tuple[str, ...]:
    """Words that help to group documents but tell a reader nothing."""
    return tuple(Path(__file__).with_name("weak_words.txt").read_text("utf-8").split())
