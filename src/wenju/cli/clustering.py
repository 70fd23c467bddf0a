"""The commands that make a result: cluster, stories, table and assign."""

from collections.abc import Callable
from dataclasses import dataclass, fields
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


@dataclass(frozen=True)
class Delivery:
    """Where a command's result is to be saved, and how it is to be printed."""

    output: Path | None
    format: str
    truth: str | None
    no_report: bool
    force: bool

    @classmethod
    def taken_from(cls, options: dict[str, Any], edits: tuple[str, ...] = ()) -> "Delivery":
        """Remove its options from `options`, and refuse an unusable -o before any work is done.

        `edits` are those that the result will have, and which the folder may therefore hold.
        """
        delivery = cls(**{field.name: options.pop(field.name) for field in fields(cls)})
        options["by"] = options["by"] or ()
        if delivery.output:
            from wenju.changes.saving import Claim, check

            check(delivery.output, Claim(delivery.force, edits=set(edits), report=not delivery.no_report))
        return delivery

    def tracer(self, trace: bool) -> Callable[[str], None] | None:
        return partial(say, stream=aside(self.format)) if trace else None

    def deliver(self, result: "Clustering", *, tree: bool = False, all_stories: bool = False) -> None:
        agreement = result.evaluate(self.truth) if self.truth else None
        if output := self.output:
            result.save(output, report=not self.no_report, force=self.force)
            hint = "" if self.no_report else f"; open {output / 'report.html'}"
            notice(f"Saved to {output}{hint}.")
        print_result(result, self.format, all_stories)
        print_extras(result, self.format, tree, agreement)


@o.shared(o.RESULT, o.METHOD, o.READING, o.TERMS, o.MAX_DF, o.MEANING, o.SCHEDULER, o.JOBS)
def cluster(
    inputs: o.Inputs,
    seed_words: Annotated[
        list[str] | None,
        Option(
            help="Start a named cluster from these words. Give it once for each cluster.",
            metavar="NAME=WORD,WORD",
            rich_help_panel="Method",
        ),
    ] = None,
    sample_size: Annotated[
        int | None,
        Option(
            help="Find the clusters in a sample of this size, then place every document.",
            rich_help_panel="Method",
        ),
    ] = None,
    min_df: o.MinDf = None,
    min_score: o.MinScore = None,
    tree: o.Tree = False,
    trace: o.Trace = False,
    **options: Any,
) -> None:
    """Group documents into named clusters.

    Example: wenju cluster news -k 9 -o out
    """
    delivery = Delivery.taken_from(options)
    options |= {"min_df": min_df, "min_score": min_score, "sample_size": sample_size}
    seeds = _seeds_by_name(seed_words or [])
    result = wenju.cluster(inputs, seed_words=seeds, trace=delivery.tracer(trace), **options)
    delivery.deliver(result, tree=tree)


@o.shared(o.RESULT, o.READING, o.TOKENS, o.STOP_WORDS, o.MEANING, o.SCHEDULER, o.JOBS)
def stories(
    inputs: o.Inputs,
    tightness: Annotated[
        float, Option(help="Above 1 for smaller, surer stories; below 1 for broader ones.")
    ] = 1.0,
    date_column: Annotated[
        str | None,
        Option(
            help="The column with the dates, or `none` to ignore dates. Detected if left out.",
            rich_help_panel="Reading",
        ),
    ] = None,
    all: o.All = False,
    **options: Any,
) -> None:
    """Group the articles that report the same event. The others stay in no story.

    Example: wenju stories news -o out
    """
    delivery = Delivery.taken_from(options)
    result = wenju.stories(inputs, tightness=tightness, date_column=date_column, **options)
    delivery.deliver(result, all_stories=all)


@o.shared(o.RESULT, o.METHOD, o.ENCODING, o.ID_COLUMN, o.WHERE, o.JOBS)
def table(
    file: Annotated[
        Path, Argument(help="A CSV, TSV, text, Excel or .npy file, or a saved result; - is standard input.")
    ],
    columns: Annotated[
        str, Option(help="The columns to use, such as a,b. By default, all that hold numbers, except ids.")
    ] = "",
    metric: Annotated[
        Literal["euclidean", "cosine"], Option(help="Compare rows by distance, or by direction.")
    ] = "euclidean",
    scale: Annotated[
        Literal["zscore", "mean", "minmax", "none"] | None,
        Option(help="How columns are brought to one scale. By default zscore, or none with cosine."),
    ] = None,
    seed_centre: Annotated[
        list[str] | None,
        Option(
            help="Start a cluster from this point, in the file's units.",
            metavar="X,Y,...",
            rich_help_panel="Method",
        ),
    ] = None,
    tree: o.Tree = False,
    trace: o.Trace = False,
    **options: Any,
) -> None:
    """Cluster the rows of a table of numbers.

    Example: wenju table players.csv -k 3 --scale mean
    """
    delivery = Delivery.taken_from(options)
    options |= {
        "metric": metric,
        "scale": scale,
        "columns": [name.strip() for name in columns.split(",") if name.strip()],
    }
    centres = [_point(centre) for centre in seed_centre or []]
    result = wenju.table(file, seed_centres=centres, trace=delivery.tracer(trace), **options)
    delivery.deliver(result, tree=tree)


@o.shared(o.RESULT, o.READING, o.MEANING, o.SCHEDULER, o.JOBS)
def assign(
    saved: o.Saved,
    inputs: o.Inputs,
    discover: Annotated[
        bool, Option("--discover", help="Form new clusters from the documents that fit none.")
    ] = False,
    min_score: o.MinScore = None,
    **options: Any,
) -> None:
    """Place new documents in saved clusters, without changing the saved result.

    Example: wenju assign out tomorrow --discover -o out2
    """
    from wenju.output.rows import Assignment

    known = wenju.load(saved, jobs=options.pop("jobs"))
    delivery = Delivery.taken_from(options, known.edits)
    format, scheduler, by = delivery.format, options.pop("scheduler"), options.pop("by")
    wants_only_rows = not (delivery.output or delivery.truth or discover or format == "json")
    is_table = known.inertia is not None
    if wants_only_rows and not scheduler and not is_table:  # Streaming keeps memory flat.
        print_rows(format, Assignment._fields, known.stream(inputs, min_score=min_score, **options))
        return
    result = known.assign(
        inputs, discover=discover, min_score=min_score, scheduler=scheduler, by=by, **options
    )
    if wants_only_rows and format == "table":
        print_rows(format, Assignment._fields, result.assignments())
    else:
        delivery.deliver(result)


def _seeds_by_name(seeds: list[str]) -> dict[str, str]:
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
