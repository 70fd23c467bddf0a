"""The library's calls. Each reads as the list of its stages."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from wenju.pipeline import fitting, tabular
from wenju.pipeline.batch import Counter
from wenju.pipeline.corpus import Corpus, read
from wenju.pipeline.options import (
    Method,
    Names,
    Reading,
    Text,
    TextAndMethod,
    as_tuple,
    read_options,
    require_known,
    search_of,
    seed_words_of,
    tokenizer_of,
    word_list,
)
from wenju.pipeline.reprints import Copy
from wenju.pipeline.request import K, Request
from wenju.pipeline.searching import Index, Match
from wenju.pipeline.vectorizing import Vectors, vectors_of
from wenju.result import deduplicating, folder
from wenju.result.clustering import Clustering, PathLike
from wenju.result.rows import require_fields
from wenju.result.search import Question
from wenju.result.state import State
from wenju.runtime import threads
from wenju.runtime.errors import UsageError
from wenju.sources.files.names import readable
from wenju.terms.rules import Rules
from wenju.tokens.tokenizer import Tokenizer

load = Clustering.load


def cluster(
    inputs: Any,
    k: K = None,
    *,
    seed_words: Mapping[str, Names] | None = None,
    seed_docs: Names = (),
    min_df: int | None = None,
    max_df: float = 1.0,
    min_score: float | None = None,
    sample_size: int | None = None,
    by: Names = (),
    trace: Callable[[str], None] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    **options: Unpack[TextAndMethod],
) -> Clustering:
    """Cluster a path, a list of path objects, or texts, records or a DataFrame. Without k, choose it."""
    reading, weighting = (
        replace(read_options(options, TextAndMethod), needs_many=True),
        options.get("weighting", "tfidf"),
    )
    seeds = seed_words_of(seed_words or {})
    stop_words = word_list(options.get("stop_words"))
    request = Request(
        k,
        search_of(options),
        seeds,
        as_tuple(seed_docs),
        weighting=weighting,
        stop_words=stop_words,
        min_df=min_df,
        max_df=max_df,
        min_score=min_score,
        sample_size=sample_size,
        trace=trace,
    )
    tokenizer = tokenizer_of(options).knowing([word for words in seeds.values() for word in words])
    with threads.use(jobs):
        corpus, counter = read(inputs, reading, Counter(tokenizer), scheduler)
        settings = _settings(inputs, corpus, request, by) | {"tokenizer_fingerprint": tokenizer.fingerprint()}
        return Clustering(State.of(corpus, counter, fitting.fit(corpus, request, tokenizer), settings), jobs)


def table(
    source: Any,
    k: K = None,
    *,
    columns: Names = (),
    metric: str = "euclidean",
    scale: str | None = None,
    seed_docs: Names = (),
    seed_centres: Sequence[Sequence[float]] = (),
    encoding: str | None = None,
    id_column: str | None = None,
    by: Names = (),
    trace: Callable[[str], None] | None = None,
    jobs: int | None = None,
    **options: Unpack[Method],
) -> Clustering:
    """Cluster the rows of a file of numbers, an array or a DataFrame."""
    from wenju.sources.tables.numbers import read_table

    require_known(options, Method)
    request = Request(k, search_of(options), {}, as_tuple(seed_docs), seed_centres, trace=trace)
    with threads.use(jobs):
        numbers = read_table(source, as_tuple(columns), encoding, id_column)
        corpus = tabular.corpus_of(numbers)
        settings = _settings(source, corpus, request, by)
        fitted = tabular.fit(corpus, numbers, request, metric, scale)
        return Clustering(State.of(corpus, Counter(Tokenizer()), fitted, settings), jobs)


def similar(
    inputs: Any,
    *,
    to: str | None = None,
    text: str | None = None,
    file: PathLike | None = None,
    all: bool = False,
    n: int = 10,
    jobs: int | None = None,
    **options: Unpack[Text],
) -> list[Match]:
    """The n documents most like a document, a text or a file, or like each. Also takes a saved result."""
    question = Question(to, text, file, all, n)
    if saved := _saved(inputs, jobs):
        if (
            options.get("weighting", "tfidf") != "tfidf"
            or options.get("tokenizer", "jieba") != "jieba"
            or any(map(options.get, ("dictionary", "user_dict", "stop_words")))
        ):
            raise UsageError("a saved result keeps its own settings for words: leave those options out")
        return saved.similar(to=to, text=text, file=file, all=all, n=n)
    with threads.use(jobs):
        corpus, counter = read(
            inputs, replace(read_options(options, Text), needs_many=True), Counter(tokenizer_of(options))
        )
        index = Index(corpus, _rules(options, counter.tokenizer), options.get("weighting", "tfidf"))
        return list(question.answer(index, counter, options.get("encoding")))


def dupes(
    inputs: Any,
    threshold: float = 0.8,
    *,
    keep_list: PathLike | None = None,
    jobs: int | None = None,
    **options: Unpack[Reading],
) -> list[Copy]:
    """Groups of exact copies and reprints. `keep_list` is a new CSV file for the de-duplicated list."""
    deduplicating.check(threshold, keep_list)
    if saved := _saved(inputs, jobs):
        return saved.dupes(threshold, keep_list=keep_list)
    with threads.use(jobs):
        corpus, _ = read(
            inputs, replace(read_options(options), needs_many=True), Counter(Tokenizer(), counts_words=False)
        )
        return deduplicating.deduplicate(corpus, threshold, keep_list)


def vectorize(
    inputs: Any, *, min_df: int = 1, max_df: float = 1.0, jobs: int | None = None, **options: Unpack[Text]
) -> Vectors:
    """The documents' matrix, with its vocabulary and ids."""
    with threads.use(jobs):
        corpus, counter = read(
            inputs, replace(read_options(options, Text), needs_many=True), Counter(tokenizer_of(options))
        )
        return vectors_of(
            corpus, _rules(options, counter.tokenizer), options.get("weighting", "tfidf"), min_df, max_df
        )


def _rules(options: Text, tokenizer: Tokenizer) -> Rules:
    return Rules(word_list(options.get("stop_words")), tokenizer.own_words)


def _saved(inputs: Any, jobs: int | None) -> Clustering | None:
    path = (
        inputs[0]
        if isinstance(inputs, list) and len(inputs) == 1 and isinstance(inputs[0], os.PathLike)
        else inputs
    )
    return load(path, jobs=jobs) if folder.is_result(path) else None


def _settings(inputs: Any, corpus: Corpus, request: Request, by: Names) -> dict[str, Any]:
    paths = (
        [inputs] if isinstance(inputs, str | os.PathLike) else inputs[:3] if isinstance(inputs, list) else []
    )
    names = [Path(path).resolve().name for path in paths if isinstance(path, os.PathLike) or path is inputs]
    return {
        "title": readable(", ".join(name for name in names if name != "-")) or "wenju",
        "method": request.search.method,
        "weighting": request.weighting,
        "random_state": request.search.random_state,
        "by": require_fields(corpus, by, "--by"),
    }
