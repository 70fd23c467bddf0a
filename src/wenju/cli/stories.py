"""The `stories` command."""

from typing import Annotated, Any

from typer import Option

import wenju
from wenju.cli import options as o
from wenju.cli.clustering import check_output, finish


@o.shared(o.READING, o.TOKENS, o.STOP_WORDS, o.MEANING, o.JOBS)
def stories(
    inputs: o.Inputs,
    output: o.Output = None,
    format: o.Format = "table",
    tightness: Annotated[
        float, Option(help="Above 1 for smaller, surer stories; below 1 for broader ones.")
    ] = 1.0,
    date_column: Annotated[
        str | None,
        Option(help="The column with the dates, or none; found by default.", rich_help_panel="Reading"),
    ] = None,
    all: o.All = False,
    by: o.By = None,
    truth: o.Truth = None,
    no_report: o.NoReport = False,
    force: o.Force = False,
    scheduler: o.Scheduler = None,
    **options: Any,
) -> None:
    """Find the documents that tell the same story, and leave the rest alone.

    Example: wenju stories news -o out
    """
    check_output(output, force, no_report)
    result = wenju.stories(
        inputs, tightness=tightness, date_column=date_column, by=by or (), scheduler=scheduler, **options
    )
    finish(result, output, no_report, force, format, False, truth, all)
