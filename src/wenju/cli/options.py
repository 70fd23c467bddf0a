"""The options that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wenju.cli.messages import listening, quiet_about_closed_pipes


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _option(
    name: str, kind: Any, default: Any, panel: str | None, text: str, *flags: str, **more: Any
) -> inspect.Parameter:
    """A parameter for `shared`. `panel` is its heading in --help, and its flag follows from `name`."""
    flags = flags or ("--" + name.replace("_", "-"),)
    option = Option(*flags, help=text, rich_help_panel=panel, **more)
    return _parameter(name, Annotated[kind, option], default)


ENCODING = [
    _option(
        "encoding", str | None, None, "Reading", "The files' encoding, such as gbk. Detected if left out."
    )
]
ID_COLUMN = [_option("id_column", str | None, None, "Reading", "The column with each record's id.")]
WHERE = [
    _option(
        "where",
        list[str] | None,
        None,
        "Reading",
        "Keep only the rows that meet a condition, such as 'stars<=2'. "
        "The signs are = != < <= > >= and ~ (contains). Repeatable.",
        metavar="COLUMN=VALUE",
    )
]
READING = [
    *ENCODING,
    _option(
        "text_column",
        list[str] | None,
        None,
        "Reading",
        "The column with the text; repeat it to join several.",
    ),
    *ID_COLUMN,
    _option("lines", bool, False, "Reading", "Read each line of a text file as a document."),
    _option(
        "include",
        list[str] | None,
        None,
        "Reading",
        "Read only files that match, such as '*.txt'.",
        metavar="GLOB",
    ),
    _option(
        "exclude",
        list[str] | None,
        None,
        "Reading",
        "Leave out files and folders that match.",
        metavar="GLOB",
    ),
    *WHERE,
]
TOKENS = [
    _option(
        "tokenizer",
        Literal["jieba", "fmm", "bmm", "bimm"],
        "jieba",
        "Words",
        "How Chinese is cut into words: as jieba does, or by forward, backward or two-way maximum matching.",
    ),
    _option("dictionary", Path | None, None, "Words", "A dictionary to use in place of jieba's.", "--dict"),
    _option(
        "user_dict",
        Path | None,
        None,
        "Words",
        "A file of words to add, one a line, each with an optional count.",
    ),
]
STOP_WORDS = [
    _option("stop_words", Path | None, None, "Words", "A file of more words to ignore, one a line.")
]
TERMS = [
    *TOKENS,
    *STOP_WORDS,
    _option(
        "weighting",
        Literal["tfidf", "tf"],
        "tfidf",
        "Words",
        "tfidf gives rare words more weight; tf only counts.",
    ),
]
MAX_DF = [
    _option("max_df", float, 1.0, "Words", "Ignore words that are in more than this share of the documents.")
]
METHOD = [
    _option(
        "k",
        str | None,
        None,
        None,
        "The number of clusters, or a range such as 5..20. Chosen if left out.",
        "-k",
        metavar="N",
    ),
    _option(
        "method",
        Literal["auto", "classic"],
        "auto",
        "Method",
        "auto gives better clusters; classic is textbook K-Means.",
    ),
    _option("init", Literal["kmeans++", "random"], "kmeans++", "Method", "How starting centres are picked."),
    _option(
        "seed_docs",
        list[str] | None,
        None,
        "Method",
        "Start a cluster from the document with this id. Give it once for each cluster.",
        "--seed-doc",
        metavar="[NAME=]ID",
    ),
    _option("max_iter", int, 300, "Method", "Stop refining the clusters after this many passes."),
    _option(
        "restarts", int | None, None, "Method", "Keep the best of this many tries (auto: 2, classic: 1)."
    ),
    _option("random_state", int, 0, "Method", "The random seed: the same one gives the same result."),
]
MEANING = [
    _option("semantic", bool, False, "Meaning", "Compare meaning as well as words. Downloads a model once."),
    _option(
        "model",
        str | None,
        None,
        "Meaning",
        "Compare meaning with this sentence model.",
        metavar="NAME|FOLDER",
    ),
    _option(
        "vectors",
        str | None,
        None,
        "Meaning",
        "Compare meaning with your own embeddings.",
        metavar="FILE.npy|COLUMN",
    ),
]
JOBS = [_option("jobs", int | None, None, None, "Threads to use; every core by default.")]
_QUIET = _option("quiet", bool, False, None, "Print no notices or progress.", "--quiet", "-q")

Inputs = Annotated[
    list[Path],
    Argument(help="Folders, files, archives or saved results; - is standard input.", metavar="INPUT..."),
]
Saved = Annotated[Path, Argument(help="A saved result: the folder that -o wrote.", metavar="DIR")]
Format = Annotated[
    Literal["table", "csv", "json", "jsonl"], Option("--format", help="How to print the results.")
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", help="Save the result and its report in this folder.", metavar="DIR"),
]
NoReport = Annotated[bool, Option("--no-report", help="Do not write report.html.")]
Force = Annotated[bool, Option("--force", help="Overwrite existing files, even if they hold your edits.")]
By = Annotated[
    list[str] | None,
    Option("--by", help="Break the report down by this column; dates give a trend.", metavar="COLUMN"),
]
Truth = Annotated[
    str | None,
    Option(
        "--truth",
        help="Score the clusters against known classes: a column, or `folders` for the files' folders.",
        metavar="COLUMN",
    ),
]
MinScore = Annotated[
    float | None,
    Option(
        "--min-score", help="Leave a document unassigned if its similarity to its cluster (0 to 1) is lower."
    ),
]
MinDf = Annotated[
    int | None,
    Option("--min-df", help="Ignore words that are in fewer documents than this.", rich_help_panel="Words"),
]
Trace = Annotated[
    bool, Option("--trace", help="Show each pass's distances, members and centres.", rich_help_panel="Method")
]
All = Annotated[bool, Option("--all", help="List every story, not only the 20 largest.")]
Tree = Annotated[bool, Option("--tree", help="Also show which clusters are related.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", help="Run on the Dask cluster at this address.", metavar="ADDRESS")
]

# The options of every command that makes a result. `Delivery` takes all of them but --by.
RESULT = [
    _parameter("output", Output, None),
    _parameter("format", Format, "table"),
    _parameter("by", By, None),
    _parameter("truth", Truth, None),
    _parameter("no_report", NoReport, False),
    _parameter("force", Force, False),
]
SCHEDULER = [_parameter("scheduler", Scheduler, None)]
_LISTED_FIRST = ("k", "output")  # --help opens with the options that most runs need.


def shared(*groups: list[inspect.Parameter]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add these groups of options, and --quiet, to a command. It receives the groups in its `**options`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(quiet: bool, **arguments: Any) -> None:
            with quiet_about_closed_pipes(), listening(quiet):
                command(**arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in chain(own, *groups, [_QUIET])]
        parameters.sort(key=lambda parameter: parameter.name not in _LISTED_FIRST)
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
