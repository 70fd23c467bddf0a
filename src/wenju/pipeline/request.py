"""What the user asks of a clustering, checked before any reading starts."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

from wenju.kmeans.choice import Choice
from wenju.kmeans.solver import Search
from wenju.runtime.errors import InputError, UsageError, require_choice
from wenju.runtime.notices import counted, notice
from wenju.terms.space import WEIGHTINGS

MOST_CLUSTERS = 10_000

K = int | str | tuple[int, int] | None


@dataclass(frozen=True)
class Request:
    k: K = None
    search: Search = field(default_factory=Search)
    seed_words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    seed_docs: Sequence[str] = ()  # each an id, or NAME=ID
    seed_centres: Sequence[Sequence[float]] = ()
    weighting: str = "tfidf"
    stop_words: tuple[str, ...] = ()
    min_df: int | None = None
    max_df: float = 1.0
    min_score: float | None = None
    sample_size: int | None = None
    trace: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        require_choice("weighting", self.weighting, WEIGHTINGS)
        low, high = self.bounds
        if not 1 <= low <= (high or low) <= MOST_CLUSTERS:
            raise UsageError(f"-k must be from 1 to {MOST_CLUSTERS:,}, and a range must rise, as in 5..20")
        check_min_score(self.min_score)
        if self.trace and not callable(self.trace):
            raise UsageError("trace takes a function of one line, such as print")
        if self.sample_size is not None and self.sample_size < max(high or low, 3):
            raise UsageError("--sample-size must be at least k, and at least 3")

    @property
    def seeds(self) -> int:
        return len(self.seed_words) + len(self.seed_docs) + len(self.seed_centres)

    @property
    def bounds(self) -> tuple[int, int | None]:
        """The least k, and the greatest if the user set one."""
        if self.k is None:
            return (self.seeds, self.seeds) if self.seeds else (2, None)
        if isinstance(self.k, Integral):
            low = high = int(self.k)
        elif isinstance(self.k, tuple | list) and len(self.k) == 2:
            low, high = map(int, self.k)
        elif match := re.fullmatch(r"\s*(-?\d{1,9})(?:\s*(?:\.\.|-)\s*(\d{1,9}))?\s*", str(self.k)):
            low, high = int(match[1]), int(match[2] or match[1])
        else:
            raise UsageError(f"-k takes a whole number or a range such as 5..20, not {self.k!r}")
        if 0 < high < self.seeds:
            raise UsageError(f"there are {self.seeds} seeds but k is {high}: raise -k, or leave it out")
        return max(low, self.seeds) if low > 0 else low, high or -1

    def settle_k(
        self, distinct: int, noun: str, choose: Callable[[int, int | None], Choice]
    ) -> tuple[int, Choice | None]:
        """The k to use for so many distinct rows and, if it had to be chosen, the evidence."""
        low, high = self.bounds
        have = f"the input has only {counted(distinct, f'distinct {noun}')}"
        more = f"add {noun}s" + (
            " (--lines makes one of each line)" if (distinct, noun) == (1, "document") else ""
        )
        if high and distinct < low:
            raise InputError(f"{have}, too few for {low} clusters: lower -k or {more}")
        if low == high:
            return low, None
        if distinct < 3:
            raise InputError(f"{have}, too few to choose k from: give one number as -k, or {more}")
        choice = choose(max(low, 2), high)
        notice(_explained(choice))
        return choice.k, choice


def check_min_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise UsageError(f"--min-score is a cosine, from 0 to 1, not {min_score}")


def _explained(choice: Choice) -> str:
    if not choice.has_structure:
        return f"Found no clear structure: k={choice.k} scored best, but hardly better than on shuffled data."
    others = [f"{k} ({kind})" for kind in ("coarser", "finer") for k in getattr(choice, kind)]
    rest = f"Also good: {' and '.join(others)}." if others else "No much coarser or finer k came close."
    return f"Chose k={choice.k}. {rest}"
