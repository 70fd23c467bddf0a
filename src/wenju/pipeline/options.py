"""The keyword options that several library calls share."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from wenju.kmeans.solver import Search
from wenju.runtime.errors import UsageError
from wenju.sources import ReadOptions, read_text
from wenju.tokens.tokenizer import Tokenizer, WordSource

Names = str | Sequence[str]


class Reading(TypedDict, total=False):
    encoding: str | None
    text_column: Names
    id_column: str | None
    lines: bool
    include: Names
    exclude: Names


class Text(Reading, total=False):
    """How documents are read and cut into terms."""

    tokenizer: str
    dictionary: WordSource
    user_dict: WordSource
    stop_words: WordSource
    weighting: str


class Method(TypedDict, total=False):
    method: str
    init: str
    max_iter: int
    restarts: int | None
    random_state: int


class TextAndMethod(Text, Method, total=False):
    pass


def require_known(options: Mapping[str, Any], kind: Any) -> None:
    if unknown := options.keys() - kind.__annotations__.keys():
        raise UsageError(f"there is no option {min(unknown)!r} here: see the library reference")


def as_tuple(names: Names | None) -> tuple[str, ...]:
    return (str(names),) if isinstance(names, str | int) else tuple(names or ())


def read_options(options: Reading, kind: Any = Reading) -> ReadOptions:
    require_known(options, kind)
    return ReadOptions(
        options.get("encoding"),
        as_tuple(options.get("text_column")),
        options.get("id_column"),
        options.get("lines", False),
        as_tuple(options.get("include")),
        as_tuple(options.get("exclude")),
    )


def tokenizer_of(options: Text) -> Tokenizer:
    return Tokenizer.load(
        options.get("tokenizer", "jieba"), options.get("dictionary"), options.get("user_dict")
    )


def search_of(options: Mapping[str, Any]) -> Search:
    return Search(**{name: options[name] for name in Method.__annotations__ if name in options})


def word_list(source: WordSource) -> tuple[str, ...]:
    """A list of words, or a file with a word a line (or words between commas)."""
    if isinstance(source, str | os.PathLike):
        lines = read_text(source).replace("，", ",").replace(",", "\n").splitlines()
        source = [word for line in lines for word in dict.fromkeys([line.strip(), *line.split()]) if word]
    return tuple(source or ())


def seed_words_of(seeds: Mapping[str, Names]) -> dict[str, list[str]]:
    if not isinstance(seeds, Mapping):
        raise UsageError("seed_words maps each cluster's name to its words")
    named = {}
    for name, words in seeds.items():
        listed = re.split("[,，、;；]", words) if isinstance(words, str) else words
        named[str(name)] = [word.strip() for word in listed if word.strip()]
        if not named[str(name)]:
            raise UsageError(f"the seed {name} has no words: write NAME=WORD,WORD")
    return named
