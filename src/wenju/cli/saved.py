"""The commands that work on a saved result."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import wenju
from wenju.cli import options as o
from wenju.cli.printing import print_clusters, print_extras, print_result, print_rows
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import notice

_EDITS = {
    "rename": "CLUSTER NAME",
    "merge": "CLUSTER CLUSTER...",
    "split": "CLUSTER [-k N]",
    "move": "ID CLUSTER",
}


@o.shared()
def show(
    saved: o.Saved,
    cluster: Annotated[str | None, Argument(help="An id or a name; `unassigned` for the rest.")] = None,
    n: Annotated[int | None, Option("-n", min=1, help="With CLUSTER: only its best so many.")] = None,
    format: o.Format = "table",
    tree: o.Tree = False,
    truth: o.Truth = None,
) -> None:
    """List the clusters, or one cluster's documents, best first.

    Example: wenju show out 3 -n 20
    """
    from wenju.result.rows import SUMMARY_COLUMNS, Assignment

    result = wenju.load(saved)
    if cluster is not None:
        is_rest = cluster == "unassigned" and all(known.name != cluster for known in result.clusters)
        members = result.members(-1 if is_rest else cluster, n)
        columns = ("id", "score", "note", "title") if format == "table" else Assignment._fields
        print_rows(format, columns, ([getattr(row, column) for column in columns] for row in members))
    elif format in ("csv", "jsonl"):
        print_rows(format, SUMMARY_COLUMNS, result.summary())
    else:
        print_result(result, format)
    print_extras(result, format, tree, result.evaluate(truth) if truth else None)


@o.shared(o.JOBS)
def edit(
    saved: o.Saved,
    action: Annotated[Literal["rename", "merge", "split", "move"], Argument()],
    arguments: Annotated[
        list[str], Argument(help="; ".join(f"{name} {usage}" for name, usage in _EDITS.items()))
    ],
    k: Annotated[str, Option("-k", help="For split: into how many, or a range.", metavar="N")] = "2",
    force: o.Force = False,
    **options: int | None,
) -> None:
    """Rename, merge or split clusters, or move a document. Later assignments follow the edits.

    Example: wenju edit out rename 3 体育
    """
    if len(arguments) != (max(2, len(arguments)) if action == "merge" else 1 if action == "split" else 2):
        raise UsageError(f"this edit is written: wenju edit DIR {action} {_EDITS[action]}")
    result = wenju.load(saved, **options)
    getattr(result, action)(*arguments, *[k][: action == "split"])
    result.save(saved, report=(saved / "report.html").exists(), force=force)
    print_clusters(result)


@o.shared()
def export(
    saved: o.Saved,
    to: Annotated[
        Path | None, Option(help="A new .xlsx, .csv or .jsonl file for your rows, with their clusters.")
    ] = None,
    folders: Annotated[
        Path | None, Option(help="Copy the files here, into a folder for each cluster.", metavar="DEST")
    ] = None,
    force: o.Force = False,
) -> None:
    """Hand your rows or files back with their clusters.

    Example: wenju export out --to clustered.xlsx
    """
    wenju.load(saved).export(to, folders=folders, force=force)
    notice(f"Exported to {to or folders}.")
