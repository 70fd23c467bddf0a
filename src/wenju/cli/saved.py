"""The commands that work on a saved result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import wenju
from wenju.cli import options as o
from wenju.cli.printing import print_change, print_extras, print_result, print_rows, say
from wenju.cli.story_printing import print_trends
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted, notice

if TYPE_CHECKING:
    from wenju.collection.frames import Rows

_MOST_COLUMNS = 10  # About this many fit across a terminal.

# For each edit: how its arguments are written, and the fewest and the most that it takes.
_EDITS: dict[str, tuple[str, int, int | None]] = {
    "rename": ("CLUSTER NAME", 2, 2),
    "merge": ("CLUSTER CLUSTER...", 2, None),
    "split": ("CLUSTER [-k N]", 1, 1),
    "move": ("ID... CLUSTER", 2, None),
    "new": ("NAME ID...", 2, None),
    "drop": ("CLUSTER", 1, 1),
    "apply": ("FILE", 1, 1),
    "undo": ("", 0, 0),
}


@o.shared(o.WHERE)
def show(
    saved: o.Saved,
    cluster: Annotated[
        str | None, Argument(help="A cluster's id or name; `unassigned` or -1 for those in none.")
    ] = None,
    n: Annotated[
        int | None, Option("-n", min=1, help="With CLUSTER: list only this many of its documents.")
    ] = None,
    format: o.Format = "table",
    all: o.All = False,
    by: Annotated[
        str | None,
        Option(
            help="Count each cluster by this column; numbers also give a mean and a sum.", metavar="COLUMN"
        ),
    ] = None,
    tree: o.Tree = False,
    truth: o.Truth = None,
    **options: Any,
) -> None:
    """List the clusters, or one cluster's documents, best first.

    Example: wenju show out 3 -n 20
    """
    from wenju.output.rows import Assignment

    result = wenju.load(saved).where(*options["where"] or ())
    if by is not None and cluster is not None:
        raise UsageError(f"--by compares the clusters; for one of them, give --where cluster={cluster}")
    if by is not None:
        _print_by(format, result.by(by))
    elif cluster is not None:
        members = result.members(cluster, n)
        if not members:
            notice(f"There are no documents in {cluster}.")
        columns = ("id", "score", "note", "title") if format == "table" else Assignment._fields
        print_rows(format, columns, ([getattr(row, column) for column in columns] for row in members))
    elif format in ("csv", "jsonl"):
        print_rows(format, result.summary_columns, result.summary())
    else:
        print_result(result, format, all)
    print_extras(result, format, tree, result.evaluate(truth) if truth else None)


def _print_by(format: str, table: "Rows[tuple[Any, ...]]") -> None:
    """Print the table of --by. One that is too wide, as a trend's is, gets a column for each cluster."""
    if format != "table" or len(table.columns) <= max(_MOST_COLUMNS, len(table)):
        print_rows(format, table.columns, table)
        return
    print_rows(format, table.columns[:2], (row[:2] for row in table))
    say()
    header, _, *rows = zip(table.columns, *table, strict=True)
    print_rows(format, [*map(str, header)], rows)


@o.shared(o.READING, o.MEANING, o.JOBS)
def add(
    saved: o.Saved, inputs: o.Inputs, force: o.Force = False, scheduler: o.Scheduler = None, **options: Any
) -> None:
    """Add new and changed documents to a saved result. The options for reading are remembered.

    Example: wenju add out news
    """
    with wenju.editing(saved, force=force, jobs=options.pop("jobs")) as result:
        result.add(inputs, scheduler=scheduler, **{name: value for name, value in options.items() if value})
    assert result.change
    line = f"Added {counted(result.change.added, 'document')}"
    if result.change.replaced:
        line += f", replaced {result.change.replaced:,} that changed"
    if result.change.unchanged:
        line += f"; {result.change.unchanged:,} already there"
    say(f"{line}.")
    if result.is_stories:
        print_trends(result, result.change)
    else:
        print_change(result, result.change)


@o.shared(o.JOBS)
def edit(
    saved: o.Saved,
    action: Annotated[
        Literal["rename", "merge", "split", "move", "new", "drop", "apply", "undo"],
        Argument(help="The edit to make."),
    ],
    arguments: Annotated[
        list[str] | None,
        Argument(help="; ".join(f"{name} {usage[0]}".strip() for name, usage in _EDITS.items())),
    ] = None,
    k: Annotated[
        str, Option("-k", help="For split: the number of parts, or a range such as 2..5.", metavar="N")
    ] = "2",
    force: o.Force = False,
    **options: int | None,
) -> None:
    """Correct the clusters. Later documents follow the corrections, and `undo` takes one back.

    ID is a document's id. CLUSTER is a cluster's id or name; `move` also takes `unassigned` or -1.
    Example: wenju edit out move 体育/01.txt 体育/02.txt unassigned
    """
    words, (usage, fewest, most) = arguments or [], _EDITS[action]
    if len(words) < fewest or (most is not None and len(words) > most):
        raise UsageError(f"this edit is written: wenju edit DIR {action} {usage}".strip())
    with wenju.editing(saved, force=force, jobs=options["jobs"]) as result:
        history = result.edits
        if action == "move":
            result.move(words[:-1], words[-1])
        elif action == "new":
            result.new(words[0], words[1:])
        elif action == "split":
            result.split(words[0], k)
        else:
            getattr(result, action)(*words)
    assert result.change
    if action == "undo":
        from wenju.changes.change import without_fingerprint

        say(f"Undid: {without_fingerprint(history[-1])}")
    elif result.change.moved and action != "split":
        say(f"Moved {counted(result.change.moved, 'document')}.")
    elif not result.change.clusters:
        say("Nothing changed.")
    print_change(result, result.change, "back: " if action == "undo" else "new: ")


@o.shared(o.WHERE)
def export(
    saved: o.Saved,
    to: Annotated[
        Path | None,
        Option(
            help="A new .xlsx, .csv, .jsonl or .parquet file for your rows, with their clusters.",
            metavar="FILE",
        ),
    ] = None,
    folders: Annotated[
        Path | None, Option(help="Copy the files here, into a folder for each cluster.", metavar="DEST")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(help="Add a sheet that counts the clusters by this column.", metavar="COLUMN"),
    ] = None,
    per_cluster: Annotated[
        int | None, Option(help="Export only a sample, with this many from each cluster.", metavar="N")
    ] = None,
    force: o.Force = False,
    **options: Any,
) -> None:
    """Write your rows with their clusters to a file, or copy your files into folders.

    Example: wenju export out --to clustered.xlsx
    """
    wenju.load(saved).export(
        to, folders=folders, by=by or (), per_cluster=per_cluster, force=force, **options
    )
    notice(f"Exported to {to or folders}.")
