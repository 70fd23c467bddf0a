"""The commands that make a clustering."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import wenju
from wenju.cli import options as o
from wenju.cli.printing import aside, print_extras, print_result, print_rows, say
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import notice

if TYPE_CHECKING:
    from wenju.clustering import Clustering


@o.shared(o.METHOD, o.READING, o.TERMS, o.MAX_DF, o.MEANING, o.JOBS)
def cluster(
    inputs: o.Inputs,
    output: o.Output = None,
    format: o.Format = "table",
    seed_words: Annotated[
        list[str] | None,
        Option(
            help="Start a named cluster from these words; once per cluster.",
            metavar="NAME=WORD,WORD",
            rich_help_panel="Method",
        ),
    ] = None,
    sample_size: Annotated[
        int | None, Option(help="Learn from so many documents, then pass over all.", rich_help_panel="Method")
    ] = None,
    min_df: o.MinDf = None,
    min_score: o.MinScore = None,
    by: o.By = None,
    truth: o.Truth = None,
    tree: o.Tree = False,
    trace: o.Trace = False,
    no_report: o.NoReport = False,
    force: o.Force = False,
    scheduler: o.Scheduler = None,
    **options: Any,
) -> None:
    """Group documents into named clusters.

    Example: wenju cluster news -k 9 -o out
    """
    check_output(output, force, no_report)
    options |= {"min_df": min_df, "min_score": min_score, "sample_size": sample_size, "scheduler": scheduler}
    result = wenju.cluster(
        inputs, seed_words=_named(seed_words or []), by=by or (), trace=_tracer(trace, format), **options
    )
    finish(result, output, no_report, force, format, tree, truth)


@o.shared(o.METHOD, o.ENCODING, o.ID_COLUMN, o.WHERE, o.JOBS)
def table(
    file: Annotated[
        Path, Argument(help="CSV, TSV, plain text, Excel, .npy or a saved result; - is standard input.")
    ],
    output: o.Output = None,
    format: o.Format = "table",
    columns: Annotated[
        str, Option(help="The columns to use, such as a,b; by default all numbers but ids.")
    ] = "",
    metric: Literal["euclidean", "cosine"] = "euclidean",
    scale: Annotated[
        Literal["zscore", "mean", "minmax", "none"] | None,
        Option(help="By default zscore, or none under cosine."),
    ] = None,
    seed_centre: Annotated[
        list[str] | None,
        Option(
            help="Start a cluster from this point, in the file's units.",
            metavar="X,Y,...",
            rich_help_panel="Method",
        ),
    ] = None,
    by: o.By = None,
    truth: o.Truth = None,
    tree: o.Tree = False,
    trace: o.Trace = False,
    no_report: o.NoReport = False,
    force: o.Force = False,
    **options: Any,
) -> None:
    """Cluster the rows of a table of numbers.

    Example: wenju table players.csv -k 3 --scale mean
    """
    check_output(output, force, no_report)
    options |= {
        "metric": metric,
        "scale": scale,
        "columns": [name.strip() for name in columns.split(",") if name.strip()],
    }
    centres = [_point(centre) for centre in seed_centre or []]
    result = wenju.table(file, seed_centres=centres, by=by or (), trace=_tracer(trace, format), **options)
    finish(result, output, no_report, force, format, tree, truth)


@o.shared(o.READING, o.MEANING, o.JOBS)
def assign(
    saved: o.Saved,
    inputs: o.Inputs,
    output: o.Output = None,
    format: o.Format = "table",
    discover: Annotated[bool, Option("--discover", help="Form new clusters from what fits nowhere.")] = False,
    min_score: o.MinScore = None,
    by: o.By = None,
    truth: o.Truth = None,
    no_report: o.NoReport = False,
    force: o.Force = False,
    scheduler: o.Scheduler = None,
    **options: Any,
) -> None:
    """Place new documents in saved clusters.

    Example: wenju assign out tomorrow --discover -o out2
    """
    from wenju.output.rows import Assignment

    known = wenju.load(saved, jobs=options.pop("jobs"))
    check_output(output, force, no_report, known.edits)
    if output or discover or truth or scheduler or format == "json" or known.inertia is not None:
        result = known.assign(
            inputs, discover=discover, min_score=min_score, scheduler=scheduler, by=by or (), **options
        )
        if output or discover or truth or format != "table":
            finish(result, output, no_report, force, format, False, truth)
            return
        print_rows(format, Assignment._fields, result.assignments())
    else:
        print_rows(format, Assignment._fields, known.stream(inputs, min_score=min_score, **options))


def check_output(output: Path | None, force: bool, no_report: bool, edits: tuple[str, ...] = ()) -> None:
    """Before the work, not after it."""
    if output:
        from wenju.changes.saving import Claim, check

        check(output, Claim(force, edits=set(edits), report=not no_report))


def finish(
    result: "Clustering",
    output: Path | None,
    no_report: bool,
    force: bool,
    format: str,
    tree: bool,
    truth: str | None,
    all: bool = False,
) -> None:
    agreement = result.evaluate(truth) if truth else None
    if output:
        result.save(output, report=not no_report, force=force)
        notice(f"Saved to {output}." if no_report else f"Saved to {output}; open {output / 'report.html'}.")
    print_result(result, format, all)
    print_extras(result, format, tree, agreement)


def _tracer(trace: bool, format: str) -> Any:
    return partial(say, stream=aside(format)) if trace else None


def _named(seeds: list[str]) -> dict[str, str]:
    named = {}
    for seed in seeds:
        name, _, words = (part.strip() for part in seed.replace("＝", "=").partition("="))
        if not name or not words or name in named:
            raise UsageError(f"--seed-words takes NAME=WORD,WORD with a new name each time, not {seed!r}")
        named[name] = words
    return named


def _point(centre: str) -> list[float]:
    try:
        return [float(number) for number in centre.split(",")]
    except ValueError:
        raise UsageError(f"--seed-centre takes numbers between commas, not {centre!r}") from None
