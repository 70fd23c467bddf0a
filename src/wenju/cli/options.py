"""The options that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wenju.cli.messages import listening, quiet_about_closed_pipes


def _option(
    name: str, kind: Any, default: Any, panel: str | None, text: str, *flags: str, **more: Any
) -> inspect.Parameter:
    option = Option(*flags or ["--" + name.replace("_", "-")], help=text, rich_help_panel=panel, **more)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


ENCODING = [
    _option("encoding", str | None, None, "Reading", "Such as gbk; detected for each file by default.")
]
ID_COLUMN = [_option("id_column", str | None, None, "Reading", "The column that names each record.")]
WHERE = [
    _option(
        "where",
        list[str] | None,
        None,
        "Reading",
        "Keep only rows like 'stars<=2'. Also = != < > >= and ~ (contains); repeatable.",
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
    _option("lines", bool, False, "Reading", "Each line is a document."),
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
        "jieba's method, or maximum matching.",
    ),
    _option("dictionary", Path | None, None, "Words", "A dictionary to use in place of jieba's.", "--dict"),
    _option("user_dict", Path | None, None, "Words", "Words to add: one a line, with an optional count."),
]
STOP_WORDS = [_option("stop_words", Path | None, None, "Words", "More words to ignore, one a line.")]
TERMS = [
    *TOKENS,
    *STOP_WORDS,
    _option("weighting", Literal["tfidf", "tf"], "tfidf", "Words", "How terms are weighted."),
]
MAX_DF = [_option("max_df", float, 1.0, "Words", "Ignore terms in more than this share of the documents.")]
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
    _option("method", Literal["auto", "classic"], "auto", "Method", "classic is the textbook loop."),
    _option("init", Literal["kmeans++", "random"], "kmeans++", "Method", "How starting centres are picked."),
    _option(
        "seed_docs",
        list[str] | None,
        None,
        "Method",
        "Start a cluster from this id; once per cluster.",
        "--seed-doc",
        metavar="[NAME=]ID",
    ),
    _option("max_iter", int, 300, "Method", "The most passes of each step that iterates."),
    _option("restarts", int | None, None, "Method", "Starts to take the best of (auto: 2, classic: 1)."),
    _option("random_state", int, 0, "Method", "The same number gives the same result."),
]
MEANING = [
    _option("semantic", bool, False, "Meaning", "Go by meaning as well as by words; downloads a model once."),
    _option("model", str | None, None, "Meaning", "Use this sentence model.", metavar="NAME|FOLDER"),
    _option("vectors", str | None, None, "Meaning", "Use your own embeddings.", metavar="FILE.npy|COLUMN"),
]
JOBS = [_option("jobs", int | None, None, None, "Threads to use; every core by default.")]
_QUIET = _option("quiet", bool, False, None, "Print no notices or progress.", "--quiet", "-q")

Inputs = Annotated[
    list[Path],
    Argument(help="Folders, files, archives or saved results; - is standard input.", metavar="INPUT..."),
]
Saved = Annotated[Path, Argument(help="A folder that -o wrote.", metavar="DIR")]
Format = Annotated[Literal["table", "csv", "json", "jsonl"], Option("--format", help="Of standard output.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Save the result and its report here.", metavar="DIR")
]
NoReport = Annotated[bool, Option("--no-report", help="Leave report.html out.")]
Force = Annotated[bool, Option("--force", help="Replace what is there, even if it holds your edits.")]
By = Annotated[
    list[str] | None,
    Option("--by", help="Break the report down by this column; dates give a trend.", metavar="COLUMN"),
]
Truth = Annotated[
    str | None, Option("--truth", help="Score the clusters against a column, or `folders`.", metavar="COLUMN")
]
MinScore = Annotated[
    float | None, Option("--min-score", help="Leave documents with a lower cosine unassigned.")
]
MinDf = Annotated[
    int | None, Option("--min-df", help="Ignore terms in fewer documents than this.", rich_help_panel="Words")
]
Trace = Annotated[
    bool, Option("--trace", help="Show each pass's distances, members and centres.", rich_help_panel="Method")
]
All = Annotated[bool, Option("--all", help="List every story, not only the 20 largest.")]
Tree = Annotated[bool, Option("--tree", help="Also show which clusters are related.")]
Scheduler = Annotated[str | None, Option("--scheduler", help="Run on this Dask cluster.", metavar="ADDRESS")]


def shared(*groups: list[inspect.Parameter]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options, as the keywords that it passes to the library, and --quiet."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(quiet: bool, **arguments: Any) -> None:
            with quiet_about_closed_pipes(), listening(quiet):
                command(**arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        parameters = [*own, *(parameter for group in groups for parameter in group), _QUIET]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
