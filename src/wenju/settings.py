"""What the user asked for: checked before any reading, saved with the result, and used by later commands."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypedDict

from wenju.kmeans.points import METRICS
from wenju.kmeans.solver import KMeansOptions
from wenju.runtime.errors import UsageError, require_choice
from wenju.sources import ReadOptions, conditions
from wenju.terms.space import WEIGHTINGS
from wenju.tokens.dictionary import Entry, word_list
from wenju.tokens.tokenizer import Tokenizer, WordSource

MOST_CLUSTERS = 10_000  # a larger k is refused, since time and memory grow with k
LOOSEST, TIGHTEST = 0.25, 4  # the range of --tightness; beyond it, stories are whole topics, or only copies
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SCALES = ("zscore", "mean", "minmax", "none")
_NAME_LISTS = {"by", "text_column", "include", "exclude", "where", "columns", "seed_docs"}  # one or several

K = int | str | tuple[int, int] | None
Names = str | Sequence[str]


# The TypedDicts below list the keywords that each call of the library accepts. See `Settings.with_options`.


class ReadingOptions(TypedDict, total=False):
    encoding: str | None
    text_column: Names
    id_column: str | None
    lines: bool
    include: Names
    exclude: Names
    where: Names


class MeaningOptions(TypedDict, total=False):
    semantic: bool
    model: str | os.PathLike[str] | None
    vectors: Any  # an array, a .npy file or a column's name


class AddOptions(ReadingOptions, MeaningOptions, total=False):
    pass


class TextOptions(ReadingOptions, total=False):
    """How documents are read and cut into terms."""

    tokenizer: str
    dictionary: WordSource
    user_dict: WordSource
    stop_words: WordSource
    weighting: str


class SimilarOptions(TextOptions, MeaningOptions, total=False):
    pass


class VectorOptions(TextOptions, total=False):
    min_df: int | None
    max_df: float


class StreamOptions(ReadingOptions, MeaningOptions, total=False):
    min_score: float | None


class AssignOptions(StreamOptions, total=False):
    by: Names


class MethodOptions(TypedDict, total=False):
    method: str
    init: str
    max_iter: int
    restarts: int | None
    random_state: int
    seed_docs: Names
    by: Names


class ClusterOptions(VectorOptions, MethodOptions, MeaningOptions, total=False):
    seed_words: Mapping[str, Names] | None
    min_score: float | None
    sample_size: int | None


class StoryOptions(ReadingOptions, MeaningOptions, total=False):
    tightness: float
    date_column: str | None
    tokenizer: str
    dictionary: WordSource
    user_dict: WordSource
    stop_words: WordSource
    by: Names


class TableOptions(MethodOptions, total=False):
    columns: Names
    metric: str
    scale: str | None
    seed_centres: Sequence[Sequence[float]]
    encoding: str | None
    id_column: str | None
    where: Names


@dataclass(frozen=True)
class Settings:
    """Each field is named after its keyword in the library. Word lists are held whole, not as file names."""

    kind: str = "topics"  # the kind of result: "topics", "stories" or "table"
    title: str = "wenju"
    by: tuple[str, ...] = ()

    encoding: str | None = None
    text_column: tuple[str, ...] = ()
    id_column: str | None = None
    lines: bool = False
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    is_of_result: bool = False  # whether the input was a saved result

    tokenizer: str = "jieba"
    dictionary: tuple[Entry, ...] = ()
    user_dict: tuple[Entry, ...] = ()
    stop_words: tuple[str, ...] = ()
    weighting: str = "tfidf"
    min_df: int | None = None
    max_df: float = 1.0

    model: str | None = None
    model_mark: tuple[float, ...] = ()  # tells the model from any other, whatever its name
    # At first, what the user gave. Once the vectors are read: their column's name, or "" for a file or array.
    vectors: Any = field(default=None, compare=False)

    columns: tuple[str, ...] = ()
    metric: str = "cosine"
    scale: str | None = None

    tightness: float = 1.0
    date_column: str | None = None

    k: K = None
    method: str = "auto"
    init: str = "kmeans++"
    max_iter: int = 300
    restarts: int | None = None
    random_state: int = 0
    sample_size: int | None = None
    min_score: float | None = None
    seed_words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    seed_docs: tuple[str, ...] = ()  # each an id, or NAME=ID
    seed_centres: tuple[tuple[float, ...], ...] = ()

    def __post_init__(self) -> None:
        require_choice("weighting", self.weighting, WEIGHTINGS)
        require_choice("metric", self.metric, METRICS)
        require_choice("scale", self.scale or SCALES[0], SCALES)
        # Making these objects checks the options that belong to them.
        _ = self.reading, self.cutter, self.kmeans_options
        conditions.parse(self.where)
        if not (isinstance(self.tightness, Real) and LOOSEST <= self.tightness <= TIGHTEST):
            raise UsageError(f"--tightness must be from {LOOSEST} to {TIGHTEST}, not {self.tightness!r}")
        if self.model is not None and self.vectors is not None:
            raise UsageError("--vectors takes the place of a model: leave out --semantic and --model")
        if self.has_meaning and self.method == "classic":
            raise UsageError("--method classic goes by words alone: leave it out to cluster by meaning")
        low, high = self.bounds
        if not 1 <= low <= (high or low) <= MOST_CLUSTERS:
            raise UsageError(f"-k must be from 1 to {MOST_CLUSTERS:,}, and a range must rise, as in 5..20")
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise UsageError(f"--min-score is a cosine, from 0 to 1, not {self.min_score}")
        if self.min_score is not None and self.metric != "cosine":
            raise UsageError(
                "--min-score is a cosine, but this table was clustered by distance: leave it out"
            )
        if self.sample_size is not None and self.sample_size < max(high or low, 3):
            raise UsageError("--sample-size must be at least k, and at least 3")

    def with_options(self, options: Mapping[str, Any], allowed: Any) -> "Settings":
        """These settings, changed by a call's keywords. `allowed` is the TypedDict that lists them."""
        if unknown := options.keys() - allowed.__annotations__.keys():
            raise UsageError(f"there is no option {min(unknown)!r} here: see the library reference")
        given = dict(options)
        for name in given.keys() & _NAME_LISTS:
            given[name] = as_tuple(given[name])
        if given.pop("semantic", False) or given.get("model") is not None:
            given["model"] = str(given.get("model") or DEFAULT_MODEL)
        if "stop_words" in given:
            given["stop_words"] = word_list(given["stop_words"])
        if "seed_centres" in given:
            given["seed_centres"] = tuple(map(tuple, given["seed_centres"]))
        if given.keys() & {"dictionary", "user_dict", "seed_words"}:
            given["seed_words"] = _seed_words(given.get("seed_words") or {})
            loaded = Tokenizer.load(self.tokenizer, given.get("dictionary"), given.get("user_dict"))
            loaded = loaded.knowing([word for words in given["seed_words"].values() for word in words])
            given |= {"dictionary": loaded.dictionary, "user_dict": loaded.user_words}
        return replace(self, **given)

    def plain(self) -> dict[str, Any]:
        """The settings as a value that can be saved."""
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Settings":
        return cls(**{name: _with_tuples(value) for name, value in plain.items()})

    @property
    def has_meaning(self) -> bool:
        """Whether the documents have embeddings, from a model or from the user."""
        return self.model is not None or self.vectors is not None

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            self.encoding,
            self.text_column,
            self.id_column,
            self.lines,
            self.include,
            self.exclude,
            self.where,
        )

    @cached_property
    def cutter(self) -> Tokenizer:
        """The tokenizer, with its dictionaries."""
        return Tokenizer(self.tokenizer, self.dictionary, self.user_dict)

    @property
    def kmeans_options(self) -> KMeansOptions:
        return KMeansOptions(
            self.method,
            self.init,
            self.max_iter,
            self.restarts,
            self.random_state,
            rows_overlap=self.has_meaning,
        )

    @property
    def seeds(self) -> int:
        """The number of seeded clusters."""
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
        if low > 0:
            low = max(low, self.seeds)
        return low, high or -1  # A greatest k of 0 would read as no limit, and -1 is refused.


def as_tuple(names: Any) -> tuple[str, ...]:
    """One name, several names or None, as a tuple of strings."""
    if isinstance(names, str | Integral):
        return (str(names),)
    return () if names is None else tuple(map(str, names))


def _with_tuples(value: Any) -> Any:
    """Turn lists, at any depth, back into the tuples that they were before saving."""
    return tuple(map(_with_tuples, value)) if isinstance(value, list | tuple) else value


def _seed_words(seeds: Mapping[str, Names]) -> dict[str, list[str]]:
    """Each seed's list of words. A string is cut at commas and semicolons, Chinese ones included."""
    if not isinstance(seeds, Mapping):
        raise UsageError("seed_words maps each cluster's name to its words")
    named = {}
    for name, words in seeds.items():
        listed = re.split("[,，、;；]", words) if isinstance(words, str) else words
        named[str(name)] = [word.strip() for word in listed if word.strip()]
        if not named[str(name)]:
            raise UsageError(f"the seed {name} has no words: write NAME=WORD,WORD")
    return named
