"""The dictionary as a trie, and the four ways to choose words from it.

Each way sets word_end[i] for every place i where one of its words starts.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.compiled import helper, kernel, prefetch
from wenju.tokens.characters import HAN
from wenju.tokens.scan_kernels import Classes, Codes, Positions

NO_WORD = 1.0  # the score of a prefix that is no word; a word's score is its log probability
FIRST_HAN = 0x4E00
BEGIN, END, MIDDLE, SINGLE = range(4)  # the HMM's states, in the order in which jieba breaks ties
DIRECT = 1 << 16  # so many slots hold first characters, by code; the hashed slots follow, a power of two
_CODE_BITS = 21
_KEY_BITS = 47  # of a key, those that name the parent and the character
_KEY_MASK = (1 << _KEY_BITS) - 1
_OVERFLOWED = -(1 << 63)  # a key's top bit: a node that belongs in this slot had to take a later one
_LOOKAHEAD = 12  # characters; a node fetched this early has arrived from memory when it is needed
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # unsigned, since numba leaves signed overflow undefined
RING = 256  # places whose path scores are remembered; no word is longer
# Added to a score, by whether its word exists. A lookup is quicker than a branch that is hard to predict.
_PENALTIES = np.array([-np.inf, 0.0])


class Trie(NamedTuple):
    """A trie in a hash table, where each node is known by the number of its slot.

    A node's key packs its parent, its character, and 16 bits that hint at its children's characters.
    The hints spare most searches for a child that isn't there. An empty slot has the key 0.
    """

    keys: NDArray[np.int64]
    scores: NDArray[np.float64]
    unknown: float  # the score of an atom that is in no word of the dictionary


class Hmm(NamedTuple):
    """The log probabilities of jieba's hidden Markov model, which finds words that the dictionary lacks."""

    start: NDArray[np.float64]
    transition: NDArray[np.float64]  # (from, to)
    emission: NDArray[np.float64]  # (character - FIRST_HAN, state)


@helper
def _home(keys: NDArray[np.int64], node: int, code: int) -> int:
    """The first slot to try for the node's child with this character."""
    spread = np.int64(np.uint64(node << _CODE_BITS | code) * _SPREAD >> np.uint64(36))
    return DIRECT + int(spread & (len(keys) - DIRECT - 1))


@helper
def _key(node: int, code: int) -> int:
    return (node + 1) << _CODE_BITS | code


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
    """The node's child for this character. If there is none, the result is 0 or an empty slot."""
    return _slot(keys, node, code) if keys[node] & _hint(code) else 0


@helper
def _pair_home(keys: NDArray[np.int64], codes: Codes, start: int) -> int:
    return _home(keys, int(np.int64(codes[np.uint64(start)])), codes[np.uint64(start + 1)])


@helper
def _prefetch_before(keys: NDArray[np.int64], codes: Codes, start: int) -> None:
    """Start fetching the nodes that a search from some way before `start` will wait longest for.

    The node of its first two characters is fetched first. Once that has come, it tells where the third is.
    """
    if start >= 2 * _LOOKAHEAD:
        prefetch(keys, _pair_home(keys, codes, start - 2 * _LOOKAHEAD))
        pair, third = _pair_home(keys, codes, start - _LOOKAHEAD), codes[np.uint64(start - _LOOKAHEAD + 2)]
        may_go_on = keys[np.uint64(pair)] & _hint(third) != 0
        prefetch(keys, _home(keys, pair, third) * may_go_on)


@kernel
def insert_words(trie: Trie, codes: Codes, starts: NDArray[np.int64], counts: NDArray[np.float64]) -> None:
    """Fill an empty trie. Word i is codes[starts[i]:starts[i + 1]], without the separator at its end.

    A later entry for a word replaces an earlier one, and a count of 0 removes the word.
    """
    keys, scores = trie.keys, trie.scores
    for node in range(DIRECT):
        keys[node], scores[node] = _KEY_MASK, NO_WORD
    for word in range(len(counts)):
        node = 0
        for i in range(starts[word], starts[word + 1] - 1):
            parent, node = node, _slot(keys, node, codes[i]) if node else _first(keys, codes[i])
            if keys[node] == 0:
                keys[node], scores[node] = _key(parent, codes[i]), NO_WORD
                if node != _home(keys, parent, codes[i]):
                    keys[_home(keys, parent, codes[i])] |= _OVERFLOWED
            if parent:
                keys[parent] |= _hint(codes[i])
        if node:
            scores[node] = math.log(counts[word]) + trie.unknown if counts[word] else NO_WORD


@helper
def _path_score(ring: NDArray[np.float64], start: int, bank: float) -> float:
    """The score of the best path from `start` to the end, less the `bank`."""
    place = np.uint64(start & (RING - 1))
    return ring[0, place] + (ring[1, place] - bank)


@kernel
def best_path(
    trie: Trie,
    codes: Codes,
    classes: Classes,
    atom_end: Positions,
    word_end: Positions,
    ring: NDArray[np.float64],
) -> None:
    """Find the likeliest sequence of words, working back from the end of the text.

    jieba scores each run of Han characters alone. So that sums round as they do there, a path's score is kept
    in two parts: that of the current run, and the `bank` of all that follows it. `ring`, (2, RING), is room
    for both parts at the latest places.
    """
    keys, scores = trie.keys, trie.scores
    last = len(codes) - 1
    if last < 0:
        return
    # The closing separator is in no word, so it ends every search.
    bank, following = trie.unknown, 0.0
    word_end[last], ring[0, last % RING], ring[1, last % RING] = last + 1, following, bank
    for start in range(last - 1, -1, -1):
        here = np.uint64(start)
        if atom_end[here] == 0:
            continue
        _prefetch_before(keys, codes, start)
        # Most words have one or two characters. Scoring those without branches saves a fifth of the time.
        first, second = _first(keys, codes[here]), codes[np.uint64(start + 1)]
        pair = np.uint64(_home(keys, first, second))
        difference = (keys[pair] & _KEY_MASK) ^ _key(first, second)
        if difference & (keys[pair] >> 63):  # Another node is in this slot, and the slot has _OVERFLOWED.
            pair = np.uint64(_slot(keys, first, second))
        has_pair = keys[pair] & _KEY_MASK == _key(first, second)
        alone = scores[np.uint64(first)]
        one_is_word = (
            (keys[np.uint64(first)] != 0) & (alone != NO_WORD) & (atom_end[np.uint64(start + 1)] != 0)
        )
        two_are_word = has_pair & (scores[pair] != NO_WORD) & (atom_end[np.uint64(start + 2)] != 0)
        by_one = alone + _path_score(ring, start + 1, bank) + _PENALTIES[np.uint64(one_is_word)]
        by_two = scores[pair] + _path_score(ring, start + 2, bank) + _PENALTIES[np.uint64(two_are_word)]
        best, best_end = max(by_one, by_two), start + 1 + (by_two >= by_one)

        third = codes[np.uint64(min(start + 2, last))]
        if keys[pair] & (_hint(third) * has_pair):  # A longer word may start here.
            node, end = _slot(keys, int(np.int64(pair)), third), start + 3
            while node and keys[node]:
                if scores[node] != NO_WORD and atom_end[end]:
                    score = scores[node] + _path_score(ring, end, bank)
                    if score >= best:
                        best, best_end = score, end
                node, end = _child(keys, node, codes[end]), end + 1
        if best == -np.inf:
            best, best_end = trie.unknown + following, atom_end[here]
        banked = best * (classes[here] != HAN)  # Any other character ends a run.
        bank, best = bank + banked, best - banked
        place = np.uint64(start & (RING - 1))
        word_end[here], ring[0, place], ring[1, place], following = best_end, best, bank, best


@helper
def _is_word(trie: Trie, codes: Codes, start: int, end: int) -> bool:
    node = _first(trie.keys, codes[start])
    while node and start + 1 < end:
        start += 1
        node = _child(trie.keys, node, codes[start])
    return trie.keys[node] != 0 and trie.scores[node] != NO_WORD


@helper
def _better(hmm: Hmm, low: float, high: float, sources: tuple[int, int], state: int, emitted: float) -> tuple:
    """The better of the two ways into `state`: its score, and the state that it comes from."""
    by_low = low + hmm.transition[sources[0], state] + emitted
    by_high = high + hmm.transition[sources[1], state] + emitted
    return (by_high, sources[1]) if by_high >= by_low else (by_low, sources[0])


@helper
def _viterbi(hmm: Hmm, codes: Codes, start: int, end: int, word_end: Positions) -> None:
    """Cut codes[start:end] into the HMM's likeliest words.

    b, e, m and s are the scores of the best paths that end in each state. Until the walk back, word_end holds
    for each character the state before each of the four, in two bits each.
    """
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
    """Find the longest word that starts at each place, and the longest that ends there."""
    keys, scores = trie.keys, trie.scores
    for start in range(len(codes) - 1, -1, -1):
        _prefetch_before(keys, codes, start)
        longest = atom_end[start]
        if longest == 0:
            continue
        word_start[longest] = start
        node, end = _child(keys, _first(keys, codes[start]), codes[min(start + 1, len(codes) - 1)]), start + 2
        while node and keys[node]:
            is_word = (scores[node] != NO_WORD) & (atom_end[end] != 0)
            found_end = end * is_word  # Without a word this is 0, whose entry is never read.
            longest, word_start[found_end] = max(longest, found_end), start
            node, end = _child(keys, node, codes[end]), end + 1
        word_end[start] = longest


@kernel
def walk_backward(word_start: Positions, word_end: Positions) -> None:
    """Take the longest word that ends the text, then the longest that ends before it, and so on."""
    end = len(word_end)
    while end > 0:
        word_end[word_start[end]] = end
        end = word_start[end]


@kernel
def prefer_fewer(forward: Positions, backward: Positions) -> None:
    """Wherever the two cuts differ, copy the forward one into `backward` if it is better.

    It is better if it has fewer words, or as many but fewer single characters.
    """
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
    bound, count = 0, 1
    bounds[0] = 0
    while bound < len(word_end):
        bound = word_end[np.uint64(bound)]
        bounds[np.uint64(count)] = bound
        count += 1
    return count
