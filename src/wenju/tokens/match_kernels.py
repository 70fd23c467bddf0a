"""The trie, and the four ways to choose words from it. Each sets word_end[i] wherever a word starts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.compiled import helper, kernel, prefetch
from wenju.tokens.characters import HAN
from wenju.tokens.scan_kernels import Classes, Codes, Positions

NO_WORD = 1.0  # the score of a prefix that is no word; a word's is a log probability
FIRST_HAN = 0x4E00
BEGIN, END, MIDDLE, SINGLE = range(4)  # in the order in which jieba breaks ties
DIRECT = 1 << 16  # slots that come before the hashed ones, whose number is a power of two
_KEY_BITS = 47
_KEY_MASK = (1 << _KEY_BITS) - 1
_LOOKAHEAD = 12
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # unsigned: numba leaves signed overflow undefined


class Trie(NamedTuple):
    """An open-addressed table. A node is its slot; its key packs its parent, its character and 16 bits
    that hint at its children's characters, which spare most searches for a child that isn't there."""

    keys: NDArray[np.int64]
    scores: NDArray[np.float64]
    unknown: float  # the score of an atom that is no word


class Hmm(NamedTuple):
    """jieba's log probabilities, by state."""

    start: NDArray[np.float64]
    transition: NDArray[np.float64]  # (from, to)
    emission: NDArray[np.float64]  # (character - FIRST_HAN, state)


@helper
def _home(keys: NDArray[np.int64], node: int, code: int) -> int:
    spread = np.int64(np.uint64(node << 21 | code) * _SPREAD >> np.uint64(36))
    return DIRECT + int(spread & (len(keys) - DIRECT - 1))


@helper
def _key(node: int, code: int) -> int:
    return (node + 1) << 21 | code


@helper
def _slot(keys: NDArray[np.int64], node: int, code: int) -> int:
    """Where this child of the node is, or the empty slot where it would go."""
    slot, key = _home(keys, node, code), _key(node, code)
    while keys[slot] & _KEY_MASK != key and keys[slot] != 0:
        slot = slot + 1 if slot + 1 < len(keys) else DIRECT
    return slot


@helper
def _hint(code: int) -> int:
    return 1 << _KEY_BITS + (code & 15)


@helper
def _first(keys: NDArray[np.int64], code: int) -> int:
    """The node of a word's first character: for most characters, the slot of the same number."""
    return int(np.int64(code)) if code < DIRECT else _slot(keys, 0, code)


@helper
def _child(keys: NDArray[np.int64], node: int, code: int) -> int:
    """The node's child for this character. If it has none: 0, or a slot whose key is 0."""
    return _slot(keys, node, code) if keys[node] & _hint(code) else 0


@helper
def _expect(keys: NDArray[np.int64], codes: Codes, start: int) -> None:
    """Start fetching the node of the two characters at `start`: that wait is a search's longest."""
    prefetch(keys, _home(keys, int(np.int64(codes[start])), codes[min(start + 1, len(codes) - 1)]))


@kernel
def insert_words(trie: Trie, codes: Codes, starts: NDArray[np.int64], counts: NDArray[np.float64]) -> None:
    """Each word ends in a separator. A later entry replaces an earlier one; a count of 0 removes the word."""
    keys, scores = trie.keys, trie.scores
    for node in range(DIRECT):
        keys[node], scores[node] = _KEY_MASK, NO_WORD
    for word in range(len(counts)):
        node = 0
        for i in range(starts[word], starts[word + 1] - 1):
            parent, node = node, _slot(keys, node, codes[i]) if node else _first(keys, codes[i])
            if keys[node] == 0:
                keys[node], scores[node] = _key(parent, codes[i]), NO_WORD
            if parent:
                keys[parent] |= _hint(codes[i])
        if node:
            scores[node] = math.log(counts[word]) + trie.unknown if counts[word] else NO_WORD


@kernel
def best_path(
    trie: Trie,
    codes: Codes,
    classes: Classes,
    atom_end: Positions,
    word_end: Positions,
    ring: NDArray[np.float64],
) -> None:
    """The likeliest sequence of words, found from the end.

    A path's score is held as `banked + recent`, and `recent` restarts after each run of Han characters,
    so that sums round as in jieba, which scores each run alone. `ring`, (2, 256), holds the latest of both.
    """
    keys, scores = trie.keys, trie.scores
    recent, banked = ring[0], ring[1]
    last = len(codes) - 1
    if last < 0:
        return
    # The closing separator is in no word: it ends every search, and none starts from it.
    bank, following = trie.unknown, 0.0
    word_end[last], recent[last & 255], banked[last & 255] = last + 1, following, bank
    for start in range(last - 1, -1, -1):
        _expect(keys, codes, max(start - _LOOKAHEAD, 0))
        best_end = atom_end[start]
        if best_end == 0:
            continue
        best, found = trie.unknown + following, False
        node, end = _first(keys, codes[start]), start + 1
        while node and keys[node]:
            if scores[node] != NO_WORD and atom_end[end]:
                score = scores[node] + (recent[end & 255] + (banked[end & 255] - bank))
                if score >= best or not found:
                    best, best_end, found = score, end, True
            node, end = _child(keys, node, codes[end]), end + 1
        if classes[start] != HAN:
            bank, best = bank + best, 0.0
        word_end[start] = best_end
        recent[start & 255], banked[start & 255], following = best, bank, best


@helper
def _is_word(trie: Trie, codes: Codes, start: int, end: int) -> bool:
    node = _first(trie.keys, codes[start])
    while node and start + 1 < end:
        start += 1
        node = _child(trie.keys, node, codes[start])
    return trie.keys[node] != 0 and trie.scores[node] != NO_WORD


@helper
def _better(hmm: Hmm, low: float, high: float, sources: tuple[int, int], state: int, emitted: float) -> tuple:
    by_low = low + hmm.transition[sources[0], state] + emitted
    by_high = high + hmm.transition[sources[1], state] + emitted
    return (by_high, sources[1]) if by_high >= by_low else (by_low, sources[0])


@helper
def _viterbi(hmm: Hmm, codes: Codes, start: int, end: int, word_end: Positions) -> None:
    """word_end first holds each character's four back pointers, two bits each."""
    emission, row = hmm.emission, codes[start] - FIRST_HAN
    b, e = hmm.start[BEGIN] + emission[row, BEGIN], hmm.start[END] + emission[row, END]
    m, s = hmm.start[MIDDLE] + emission[row, MIDDLE], hmm.start[SINGLE] + emission[row, SINGLE]
    for i in range(start + 1, end):
        row = codes[i] - FIRST_HAN
        next_b, to_b = _better(hmm, e, s, (END, SINGLE), BEGIN, emission[row, BEGIN])
        next_e, to_e = _better(hmm, b, m, (BEGIN, MIDDLE), END, emission[row, END])
        m, to_m = _better(hmm, b, m, (BEGIN, MIDDLE), MIDDLE, emission[row, MIDDLE])
        s, to_s = _better(hmm, e, s, (END, SINGLE), SINGLE, emission[row, SINGLE])
        b, e = next_b, next_e
        word_end[i] = to_b | to_e << 2 | to_m << 4 | to_s << 6
    state, stop = SINGLE if s >= e else END, end
    for i in range(end - 1, start - 1, -1):
        if state == END or state == SINGLE:  # noqa: SIM109
            stop = i + 1
        state = word_end[i] >> 2 * state & 3
        word_end[i] = stop


@kernel
def join_unknown(trie: Trie, hmm: Hmm, codes: Codes, classes: Classes, word_end: Positions) -> None:
    """Let the HMM find words in each stretch that the best path left as single characters."""
    start = 0
    while start < len(codes):
        end = start
        while classes[end] == HAN and word_end[end] == end + 1:
            end += 1
        if end - start > 1 and not _is_word(trie, codes, start, end):
            _viterbi(hmm, codes, start, end, word_end)
        start = word_end[end]


@kernel
def longest_words(
    trie: Trie, codes: Codes, atom_end: Positions, word_end: Positions, word_start: Positions
) -> None:
    """The longest word that starts at each place, and the longest that ends there."""
    keys, scores = trie.keys, trie.scores
    for start in range(len(codes) - 1, -1, -1):
        _expect(keys, codes, max(start - _LOOKAHEAD, 0))
        longest = atom_end[start]
        if longest == 0:
            continue
        word_start[longest] = start
        node, end = _child(keys, _first(keys, codes[start]), codes[min(start + 1, len(codes) - 1)]), start + 2
        while node and keys[node]:
            is_word = (scores[node] != NO_WORD) & (atom_end[end] != 0)
            longest, word_start[end * is_word] = max(longest, end * is_word), start
            node, end = _child(keys, node, codes[end]), end + 1
        word_end[start] = longest


@kernel
def walk_backward(word_start: Positions, word_end: Positions) -> None:
    end = len(word_end)
    while end > 0:
        word_end[word_start[end]] = end
        end = word_start[end]


@kernel
def prefer_fewer(forward: Positions, backward: Positions) -> None:
    """Where the paths part, `backward` takes the forward words if they, or their singles, are fewer."""
    start = 0
    while start < len(forward):
        ahead, behind = forward[start], backward[start]
        words, singles = 0, int(ahead - start == 1) - int(behind - start == 1)
        while ahead != behind:
            if ahead < behind:
                words, singles, ahead = words + 1, singles + (forward[ahead] - ahead == 1), forward[ahead]
            else:
                words = words - 1
                singles = singles - (backward[behind] - behind == 1)
                behind = backward[behind]
        if words < 0 or (words == 0 and singles < 0):
            for i in range(start, ahead):
                backward[i] = forward[i]
        start = ahead


@kernel
def follow(word_end: Positions, bounds: Positions) -> int:
    """List the chosen words' boundaries, the text's start and end included. Returns their number."""
    count = bounds[0] = 0
    while bounds[count] < len(word_end):
        bounds[count + 1] = word_end[bounds[count]]
        count += 1
    return count + 1
