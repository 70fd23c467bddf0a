"""The commands that work on texts without clustering them."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import wenju
from wenju.cli import options as o
from wenju.cli.printing import aside, for_programs, print_rows, say
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted, notice
from wenju.runtime.terminal import printable

_CHARACTERS_AT_ONCE = 200_000  # `segment` hands a thread this much text at a time.


@o.shared(o.READING, o.TERMS, o.MEANING, o.JOBS)
def similar(
    inputs: o.Inputs,
    to: Annotated[str | None, Option(help="Find those like the document with this id.", metavar="ID")] = None,
    file: Annotated[Path | None, Option(help="Find those like this file.")] = None,
    text: Annotated[str | None, Option(help="Find those like this text.")] = None,
    each: Annotated[bool, Option("--all", help="Find matches for every document.")] = False,
    n: Annotated[int, Option("-n", help="How many matches to list for each query.")] = 10,
    min_score: Annotated[float, Option(help="Leave out matches with a lower similarity (0 to 1).")] = 0.0,
    format: o.Format = "table",
    **options: Any,
) -> None:
    """Find the documents most like a given one. INPUT may be a saved result.

    Example: wenju similar news --text 央行降息 -n 5
    """
    matches = wenju.similar(
        inputs, to=to, file=file, text=text, all=each, n=n, min_score=min_score, **options
    )
    columns = ("query", "id", "score", "shared_words", "title")
    if format == "csv":
        print_rows(format, columns[:4], ((*match[:3], " ".join(match.shared_words)) for match in matches))
    else:
        # A person who gave one query need not see it in every row.
        start = 1 if format == "table" and not each else 0
        print_rows(format, columns[start:], (match[start:] for match in matches))


@o.shared(o.READING, o.JOBS)
def dupes(
    inputs: o.Inputs,
    threshold: Annotated[
        float, Option(help="How much a copy must overlap with the one that is kept, from 0.1 to 1.")
    ] = 0.8,
    against: Annotated[
        list[Path] | None,
        Option(
            help="Also count as a copy whatever repeats a document of this second set. Repeatable.",
            metavar="INPUT",
        ),
    ] = None,
    to: Annotated[
        Path | None,
        Option(
            "--to",
            "-o",
            help="Write the records that remain to this new .jsonl, .csv, .parquet or .xlsx file.",
            metavar="FILE",
        ),
    ] = None,
    keep_list: Annotated[
        Path | None, Option(help="Write the ids of the records that remain to this new file.", metavar="FILE")
    ] = None,
    format: o.Format = "table",
    **options: Any,
) -> None:
    """Group exact copies and lightly edited reprints. Nothing is deleted. INPUT may be a saved result.

    Example: wenju dupes train.jsonl --against test.jsonl --to clean.jsonl
    """
    copies = wenju.dupes(inputs, threshold, against=against or None, to=to, keep_list=keep_list, **options)
    columns = ["group", "id", "kept", "similarity"]
    if format != "csv":
        columns.append("title")
    print_rows(format, columns, (copy[: len(columns)] for copy in copies))


@o.shared(o.TOKENS, o.ENCODING, o.JOBS)
def segment(
    file: Annotated[Path, Argument(help="A text file; standard input by default.")] = Path("-"),
    format: o.Format = "table",
    trace: Annotated[bool, Option("--trace", help="Show each step of fmm, bmm or bimm.")] = False,
    **options: Any,
) -> None:
    """Cut text into words. Each line is printed with spaces between its words.

    Example: wenju segment article.txt --tokenizer bmm
    """
    from wenju.runtime import threads
    from wenju.sources import read_lines
    from wenju.tokens.tokenizer import Tokenizer
    from wenju.tokens.tracing import Tracer

    tokenizer = Tokenizer.load(options["tokenizer"], options["dictionary"], options["user_dict"])
    tracer = Tracer(tokenizer) if trace else None
    one_by_one = trace or (str(file) == "-" and sys.stdin.isatty())
    lines_in = _runs(read_lines(str(file), options["encoding"]), 0 if one_by_one else _CHARACTERS_AT_ONCE)

    def traced(lines: list[str]) -> list[list[str]]:
        for step in tracer.steps(*lines) if tracer else ():
            say(step, aside(format))
        return tokenizer.segment(lines)

    with threads.use(options["jobs"]):
        runs = map(traced, lines_in) if one_by_one else threads.each(tokenizer.segment, lines_in)
        if format != "table":
            print_rows(format, ["tokens"], ([tokens] for run in runs for tokens in run))
            return
        stream = for_programs()
        for run in runs:
            lines = map(" ".join, run)
            print("\n".join(map(printable, lines) if stream.isatty() else lines), file=stream)


@o.shared(o.READING, o.TERMS, o.MAX_DF, o.JOBS)
def vectorize(
    inputs: o.Inputs,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The folder to write.", metavar="DIR")
    ] = None,
    format: Annotated[
        Literal["table", "csv", "json", "jsonl"] | None,
        Option(help="Print the matrix as a table; for small inputs."),
    ] = None,
    min_df: o.MinDf = 1,
    **options: Any,
) -> None:
    """Turn documents into vectors for other tools: matrix.npz, vocabulary.txt and ids.json.

    Example: wenju vectorize news -o vectors --weighting tf
    """
    from wenju.output import matrix_folder
    from wenju.output.term_table import term_table

    if not output and not format:
        raise UsageError("say where to: give -o DIR, or --format csv to print the term table")
    if output:
        matrix_folder.check(output)
    vectors = wenju.vectorize(inputs, min_df=min_df or 0, **options)
    table = term_table(vectors) if format else None
    if output:
        matrix_folder.write(vectors, output)
        size = f"{counted(len(vectors.ids), 'row')} of {counted(len(vectors.vocabulary), 'term')}"
        notice(f"Saved {size} to {output}.")
    if format and table:
        print_rows(format, *table)


def _runs(lines: Iterator[str], characters: int) -> Iterator[list[str]]:
    """Group the lines into lists, each of just over `characters` characters."""
    run, size = [], 0
    for line in lines:
        run.append(line)
        size += len(line) + 1
        if size > characters:
            yield run
            run, size = [], 0
    if run:
        yield run
