"""The library's calls. Each reads as the list of its stages."""

from dataclasses import replace
from typing import Any, Unpack

from wenju.changes import saved_inputs
from wenju.clustering import Clustering, PathLike, unwrapped
from wenju.collection import folder, reading
from wenju.collection.batch import Counter
from wenju.collection.corpus import Corpus
from wenju.collection.frames import Rows
from wenju.collection.state import Collection
from wenju.describe.clusters import described
from wenju.methods import method_for
from wenju.methods.base import Trace
from wenju.output.deduplicating import Deduplication
from wenju.output.rows import require_fields
from wenju.represent import embedding
from wenju.represent.vectorizing import Vectors, vectors_of
from wenju.runtime import threads
from wenju.runtime.errors import UsageError
from wenju.search.copies import Copy
from wenju.search.meaning import finder_for
from wenju.search.similar import Match, Question
from wenju.settings import (
    ClusterOptions,
    K,
    ReadingOptions,
    Settings,
    SimilarOptions,
    StoryOptions,
    TableOptions,
    VectorOptions,
)

load, editing = Clustering.load, Clustering.editing


def cluster(
    inputs: Any,
    k: K = None,
    *,
    trace: Trace = None,
    jobs: int | None = None,
    scheduler: Any = None,
    **options: Unpack[ClusterOptions],
) -> Clustering:
    """Cluster a path, a list of path objects, or texts, records or a DataFrame. Without k, choose it."""
    settings = Settings(k=k, title=reading.title_of(inputs)).with_options(options, ClusterOptions)
    _check_trace(trace)
    with threads.use(jobs):
        most = settings.sample_size or embedding.TOPIC_SAMPLE
        corpus, settings = saved_inputs.read_with_meaning(unwrapped(inputs), settings, scheduler, most)
        return Clustering(_fitted(corpus, reading.with_text_column(settings, corpus), trace), jobs)


def stories(
    inputs: Any, *, jobs: int | None = None, scheduler: Any = None, **options: Unpack[StoryOptions]
) -> Clustering:
    """Find the tight groups of any size, largest first. The other documents get the label -1."""
    settings = Settings("stories", reading.title_of(inputs)).with_options(options, StoryOptions)
    with threads.use(jobs):
        corpus, settings = saved_inputs.read_with_meaning(unwrapped(inputs), settings, scheduler)
        return Clustering(_fitted(corpus, reading.with_text_column(settings, corpus), None), jobs)


def table(
    source: Any, k: K = None, *, trace: Trace = None, jobs: int | None = None, **options: Unpack[TableOptions]
) -> Clustering:
    """Cluster the rows of a file of numbers, an array or a DataFrame."""
    settings = Settings("table", reading.title_of(source), k=k, metric="euclidean").with_options(
        options, TableOptions
    )
    _check_trace(trace)
    with threads.use(jobs):
        numbers = saved_inputs.read_numbers(unwrapped(source), settings)
        settings = replace(settings, is_of_result=saved_inputs.holds_result(unwrapped(source)))
        corpus = reading.read_rows(numbers, source, Counter(settings.cutter)).corpus
        return Clustering(_fitted(corpus, replace(settings, columns=tuple(numbers.columns)), trace), jobs)


def similar(
    inputs: Any,
    *,
    to: str | None = None,
    text: str | None = None,
    file: PathLike | None = None,
    all: bool = False,
    n: int = 10,
    min_score: float = 0.0,
    jobs: int | None = None,
    **options: Unpack[SimilarOptions],
) -> Rows[Match]:
    """The n documents most like the one with the id `to`, a `text` or a `file`; with `all`, like each one.

    The inputs may be a saved result.
    """
    question = Question(to, text, file, all, n, min_score)
    settings = Settings().with_options(options, SimilarOptions)
    with threads.use(jobs):
        corpus, settings = _texts(inputs, settings)
        return finder_for(corpus, settings, folder.search_folder(corpus)).answer(question)


def dupes(
    inputs: Any,
    threshold: float = 0.8,
    *,
    against: Any = None,
    to: PathLike | None = None,
    keep_list: PathLike | None = None,
    jobs: int | None = None,
    **options: Unpack[ReadingOptions],
) -> Rows[Copy]:
    """Groups of exact copies and reprints, and of copies of the documents in `against`.

    `to` is a new file for the records that remain, and `keep_list` one for their ids.
    """
    settings, job = Settings().with_options(options, ReadingOptions), Deduplication(threshold, to, keep_list)
    with threads.use(jobs):
        corpus, settings = _texts(inputs, settings, counts_words=False)
        return job.run(corpus, saved_inputs.read_against(unwrapped(against), corpus, settings))


def vectorize(inputs: Any, *, jobs: int | None = None, **options: Unpack[VectorOptions]) -> Vectors:
    """The documents' matrix, with its vocabulary and ids."""
    settings = Settings().with_options(options, VectorOptions)
    with threads.use(jobs):
        return vectors_of(*saved_inputs.read_texts(unwrapped(inputs), settings, whole=True))


def _texts(inputs: Any, settings: Settings, counts_words: bool = True) -> tuple[Corpus, Settings]:
    """The documents of any input, and the settings for them. A saved result brings its own."""
    if (saved := saved_inputs.lone_result(unwrapped(inputs))) is None:
        if counts_words:
            return saved_inputs.read_with_meaning(inputs, settings)
        return saved_inputs.read_texts(inputs, settings, counts_words=False)
    # Only the options that choose documents, read a query or name a model may differ from the defaults.
    if replace(settings, encoding=None, include=(), exclude=(), where=(), model=None) != Settings():
        raise UsageError(
            "a saved result keeps its own settings for columns and words: leave those options out"
        )
    rows, corpus = saved_inputs.selected(saved.of_texts(), settings.reading), saved.corpus
    corpus = corpus if len(rows) == len(corpus) else corpus.only(rows)
    kept = replace(saved.settings, encoding=settings.encoding)
    if kept.has_meaning and settings.vectors is None:
        return corpus, embedding.with_model_of(kept, settings)
    return embedding.embedded(
        corpus, replace(kept, model=settings.model, vectors=settings.vectors, method="auto")
    )


def _fitted(corpus: Corpus, settings: Settings, trace: Trace) -> Collection:
    """Find the clusters by the settings' method, and describe them."""
    settings = replace(settings, by=require_fields(corpus, settings.by, "--by"))
    model, assignments, names, choice = method_for(settings).fit(corpus, settings, trace)
    fingerprint = "" if settings.kind == "table" else settings.cutter.fingerprint()
    collection = Collection(
        settings,
        corpus,
        assignments,
        model,
        named=frozenset(names),
        choice=choice,
        tokenizer_fingerprint=fingerprint,
    )
    unnamed = dict.fromkeys(range(model.next_id))
    return described(collection, unnamed | names)


def _check_trace(trace: Trace) -> None:
    if trace and not callable(trace):
        raise UsageError("trace takes a function of one line, such as print")
