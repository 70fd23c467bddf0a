"""Maximum matching, step by step, for students. The words shown are those that the tokenizer really takes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np

from wenju.runtime.errors import UsageError
from wenju.tokens import characters
from wenju.tokens.jieba_tables import tables
from wenju.tokens.tokenizer import Tokenizer, atoms

_TRIES_SHOWN = 4  # of the failed tries in one step, the ellipsis included, so that a step fits on a line
_DIRECTIONS = {"fmm": "from the start", "bmm": "from the end"}


class Tracer:
    """Explains how a tokenizer that uses maximum matching cuts a text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        if tokenizer.method == "jieba":
            raise UsageError("--trace shows maximum matching: add --tokenizer fmm, bmm or bimm")
        self._method = tokenizer.method
        methods = ("fmm", "bmm", "bimm") if self._method == "bimm" else (self._method,)
        self._tokenizers = {method: replace(tokenizer, method=method) for method in methods}
        # As in the textbook, each step starts from a stretch as long as the dictionary's longest word.
        lengths = [len(word) for word, _ in tokenizer.dictionary + tokenizer.user_words]
        if not tokenizer.dictionary:  # jieba's is used, in which each word is followed by a separator.
            lengths.append(int(np.diff(tables().words.starts).max()) - 1)
        self._window = max(lengths)

    def steps(self, text: str) -> Iterator[str]:
        """Yield a line for each word that is taken and, for bimm, a comparison of the two directions."""
        if not text.strip():
            return
        line = _Line(text)
        cuts = {method: own.cut([text]).bounds.tolist()[:-1] for method, own in self._tokenizers.items()}
        for method in [method for method in _DIRECTIONS if method in cuts]:
            yield f"{method}: the longest word {_DIRECTIONS[method]}, of up to {self._window} characters"
            spans = [span for span in pairwise(cuts[method]) if line.spelled(*span).strip()]
            for number, (start, end) in enumerate(spans if method == "fmm" else spans[::-1], 1):
                yield f"{number:>4}. {self._step(line, start, end, method == 'fmm')}"
        if self._method == "bimm":
            yield from _comparison(line, cuts)

    def _step(self, line: "_Line", start: int, end: int, is_forward: bool) -> str:
        """Say which longer stretches failed before the word from `start` to `end` was taken."""
        if is_forward:
            ends = takewhile(lambda stop: line.is_letter(stop - 1), range(end + 1, start + self._window + 1))
            longer = [line.spelled(start, stop) for stop in ends if stop in line.cuts]
        else:
            starts = takewhile(line.is_letter, range(start - 1, end - self._window - 1, -1))
            longer = [line.spelled(first, end) for first in starts if first in line.cuts]
        tried = longer[::-1] if line.is_letter(start) else []
        if len(tried) > _TRIES_SHOWN:
            last_tries = tried[-(_TRIES_SHOWN - 2) :]
            tried = [tried[0], "…", *last_tries]
        could_be_cut = any(place in line.cuts for place in range(start + 1, end))
        reason = "in the dictionary" if could_be_cut else "cannot be cut"
        taken = f"take {line.spelled(start, end)} ({reason})"
        return f"not {', '.join(tried)}; {taken}" if tried else taken


class _Line:
    """The text that is traced. Places count characters of the folded text, as the tokenizer's do."""

    def __init__(self, text: str) -> None:
        self._folded, self._atom_end = atoms([text])
        self._raw = characters.text_of(self._folded.raw)

    @cached_property
    def cuts(self) -> set[int]:
        """Where a word may start or end: not inside a Latin word or a number."""
        return set(np.flatnonzero(self._atom_end).tolist())

    def is_letter(self, place: int) -> bool:
        return place >= 0 and self._folded.classes[place] >= characters.DIGIT

    def spelled(self, start: int, end: int) -> str:
        return self._raw[self._folded.origin[start] : self._folded.origin[end]]


def _comparison(line: _Line, cuts: dict[str, list[int]]) -> Iterator[str]:
    """Yield lines on each stretch where the two directions disagree, and on why one of them wins it."""
    if cuts["fmm"] == cuts["bmm"]:
        yield "bimm: both directions agree"
        return
    places = {method: {bound: place for place, bound in enumerate(bounds)} for method, bounds in cuts.items()}
    for start, end in pairwise(sorted(places["fmm"].keys() & places["bmm"].keys())):
        spans = {m: [*pairwise(cuts[m][places[m][start] : places[m][end] + 1])] for m in cuts}
        if spans["fmm"] == spans["bmm"]:
            continue
        yield f"bimm: they disagree on {line.spelled(start, end)}"
        singles = {method: sum(last - first == 1 for first, last in spans[method]) for method in _DIRECTIONS}
        for method in _DIRECTIONS:
            words = " ".join(line.spelled(*span) for span in spans[method])
            sizes = f"words: {len(spans[method])}, single characters: {singles[method]}"
            yield f"      {method}: {words} ({sizes})"
        if len(spans["fmm"]) != len(spans["bmm"]):
            reason = "it has fewer words"
        elif singles["fmm"] != singles["bmm"]:
            reason = "it has fewer single characters"
        else:
            reason = "it is a tie"
        winner = "fmm" if spans["bimm"] == spans["fmm"] else "bmm"
        yield f"      {winner} wins, as {reason}"
