"""The commands that work on texts without clustering them."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wenju
from wenju.cli import options as o
from wenju.cli.printing import for_programs, print_rows
from wenju.runtime.notices import counted, notice
from wenju.runtime.terminal import printable

_CHARACTERS_AT_ONCE = 200_000


@o.shared(o.READING, o.TERMS, o.JOBS)
def similar(
    inputs: o.Inputs,
    to: Annotated[str | None, Option(help="Match the document with this id.", metavar="ID")] = None,
    file: Annotated[Path | None, Option(help="Match this file.")] = None,
    text: Annotated[str | None, Option(help="Match this text.")] = None,
    each: Annotated[bool, Option("--all", help="Match every document.")] = False,
    n: Annotated[int, Option("-n", help="Matches for each query.")] = 10,
    format: o.Format = "table",
    **options: Any,
) -> None:
    """Find the documents most like a given one. INPUT may be a saved result.

    Example: wenju similar news --text 央行降息 -n 5
    """
    matches = wenju.similar(inputs, to=to, file=file, text=text, all=each, n=n, **options)
    columns = ("query", "id", "score", "shared_words", "title")
    if format == "csv":
        print_rows(format, columns[:4], ((*match[:3], " ".join(match.shared_words)) for match in matches))
    else:
        start = 1 if format == "table" and not each else 0
        print_rows(format, columns[start:], (match[start:] for match in matches))


@o.shared(o.READING, o.JOBS)
def dupes(
    inputs: o.Inputs,
    threshold: Annotated[float, Option(help="The least overlap with the kept copy.")] = 0.8,
    keep_list: Annotated[
        Path | None, Option("--keep-list", "-o", help="Write the ids that remain to this new CSV file.")
    ] = None,
    format: o.Format = "table",
    **options: Any,
) -> None:
    """Group exact copies and lightly edited reprints. Nothing is deleted. INPUT may be a saved result.

    Example: wenju dupes news --keep-list unique.csv
    """
    copies = wenju.dupes(inputs, threshold, keep_list=keep_list, **options)
    columns = ("group", "id", "kept", "similarity", "title")[: 4 if format == "csv" else 5]
    print_rows(format, columns, (copy[: len(columns)] for copy in copies))


@o.shared(o.TOKENS, o.ENCODING, o.JOBS)
def segment(
    file: Annotated[Path, Argument(help="A text file; standard input by default.")] = Path("-"),
    format: o.Format = "table",
    **options: Any,
) -> None:
    """Cut text into words: a line in, a line out, with spaces between the tokens.

    Example: wenju segment article.txt --tokenizer bmm
    """
    from wenju.runtime import threads
    from wenju.sources import read_lines
    from wenju.tokens.tokenizer import Tokenizer

    tokenizer = Tokenizer.load(options["tokenizer"], options["dictionary"], options["user_dict"])
    typed = str(file) == "-" and sys.stdin.isatty()
    lines_in = _runs(read_lines(str(file), options["encoding"]), 0 if typed else _CHARACTERS_AT_ONCE)
    with threads.use(options["jobs"]):
        runs = map(tokenizer.segment, lines_in) if typed else threads.each(tokenizer.segment, lines_in)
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
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.", metavar="DIR")],
    min_df: o.MinDf = 1,
    **options: Any,
) -> None:
    """Write matrix.npz, vocabulary.txt and ids.json for other tools.

    Example: wenju vectorize news -o vectors --weighting tf
    """
    from wenju.output import matrix_folder

    matrix_folder.check(output)
    vectors = wenju.vectorize(inputs, min_df=min_df or 0, **options)
    matrix_folder.write(vectors, output)
    notice(
        f"Saved {counted(len(vectors.ids), 'row')} of {counted(len(vectors.vocabulary), 'term')} to {output}."
    )


def _runs(lines: Iterator[str], characters: int) -> Iterator[list[str]]:
    run, size = [], 0
    for line in lines:
        run.append(line)
        size += len(line) + 1
        if size > characters:
            yield run
            run, size = [], 0
    if run:
        yield run
