"""Results on standard output: aligned tables for people, and exact CSV or JSON for programs."""

import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TextIO

from wenju.cli.messages import end_progress
from wenju.output import tables
from wenju.output.jsontext import json_text
from wenju.runtime.notices import notice
from wenju.runtime.terminal import printable

if TYPE_CHECKING:
    from wenju.changes.change import Change
    from wenju.clustering import Clustering
    from wenju.collection.state import Cluster
    from wenju.describe.scores import Agreement

_PRINTERS = {"csv": tables.print_csv, "json": tables.print_json, "jsonl": tables.print_jsonl}
_ROWS_TO_MEASURE = 1000  # A table's column widths come from its first rows, so that the rest can stream.
_WIDEST = 48  # No column is padded to more than this, so one long cell does not stretch every row.
_ITEMS_LISTED = 12  # This many of a cluster's members or centre's values fill about a line.
_TITLE_WIDTH = 72  # A longer title is cut, to leave room for the id on its line.
_WAITING = "waiting for others like them"


def say(line: str = "", stream: TextIO | None = None) -> None:
    """Print a line for people, with control characters made harmless."""
    end_progress()
    print(printable(line), file=stream or sys.stdout)


def aside(format: str) -> TextIO:
    """The stream for a tree, trace or score. It is standard error if a program reads standard output."""
    return sys.stdout if format == "table" else sys.stderr


def for_programs() -> TextIO:
    """Standard output, set to UTF-8 unless it is a terminal, so that no character is lost."""
    end_progress()
    if not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
    return sys.stdout


def print_rows(
    format: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], stream: TextIO | None = None
) -> None:
    rows = iter(rows)
    first = list(islice(rows, _ROWS_TO_MEASURE))  # An unusable input fails here, before any output.
    if format != "table":
        _PRINTERS[format](for_programs(), columns, chain(first, rows))
        return
    from rich.cells import cell_len

    widths = [
        min(max(cell_len(_cell(c)) for c in cells), _WIDEST) for cells in zip(columns, *first, strict=True)
    ]
    for row in chain([columns] if first else [], first, rows):
        cells = []
        for value, sample, width in zip(row, first[0], widths, strict=True):
            text, is_numeric = _cell(value), isinstance(sample, int | float | None)
            padding = " " * (width - cell_len(text))
            cells.append(padding + text if is_numeric else text + padding)
        say("  ".join(cells).rstrip(), stream)


def print_result(result: "Clustering", format: str, all_stories: bool = False) -> None:
    if format == "json":
        rows = [row._asdict() for row in result.assignments()]
        print(json_text(result.overview() | {"assignments": rows}), file=for_programs())
    elif format == "table" and result.is_stories:
        from wenju.cli.story_printing import print_stories

        print_stories(result, all_stories)
    elif format == "table":
        print_clusters(result)
    elif format == "csv" and not sys.stdout.isatty():
        for_programs().buffer.writelines(result.assignments_csv())
    else:
        from wenju.output.rows import Assignment

        print_rows(format, Assignment._fields, result.assignments())


def print_extras(result: "Clustering", format: str, tree: bool, truth: "Agreement | None") -> None:
    if tree and result.is_stories:
        notice("Stories have no tree; `wenju cluster` shows which subjects are related.")
    elif tree:
        _print_tree(result, aside(format))
    if truth:
        _print_agreement(truth, aside(format), result.is_stories)


def print_clusters(result: "Clustering") -> None:
    reasons = result.unassigned()
    _print_cards(result, result.clusters)
    if reasons:
        say(f" -1  unassigned: {'; '.join(f'{count:,} ({note})' for note, count in reasons.items())}")
    if result.inertia is not None:
        say(f"Inertia: {_figure(result.inertia)}")


def print_change(result: "Clustering", change: "Change", mark: str = "new: ") -> None:
    """Print the clusters that changed. One that was not there before is shown in full, after `mark`."""
    for before, after in change.clusters:
        if before and after:
            renamed = f", was {before.name}" if before.name != after.name else ""
            say(f"{after.id:>3}  {after.name}  size {_count_with_change(before.size, after.size)}{renamed}")
        elif before:
            say(f"{before.id:>3}  {before.name}  is gone; it held {before.size:,}")
    _print_cards(result, [after for before, after in change.clusters if after and not before], mark)
    for label, (was, now) in (("unassigned", change.unassigned), (_WAITING, change.waiting)):
        if was != now:
            say(f" -1  {label}: {_count_with_change(was, now)}")


def _count_with_change(before: int, after: int) -> str:
    return f"{after:,} ({after - before:+,})" if after != before else f"{after:,}"


def _print_cards(result: "Clustering", clusters: list["Cluster"], mark: str = "") -> None:
    total = sum(cluster.size for cluster in result.clusters) + sum(result.unassigned().values())
    tightness = "mean distance" if result.metric == "euclidean" else "cohesion"
    titles = result.titles([cluster.typical[0] for cluster in clusters if cluster.typical])
    for cluster in clusters:
        prefix = mark or ("new: " if cluster.new else "")
        size = f"{cluster.size:,} ({cluster.size / total:.0%})"
        say(f"{cluster.id:>3}  {prefix}{cluster.name}  size {size}, {tightness} {cluster.cohesion:.3g}")
        if cluster.centre:
            centre = [f"{name} {_figure(value)}" for name, value in cluster.centre.items()]
            members = [row.id for row in result.members(cluster.id, _ITEMS_LISTED + 1)]
            say(f"     centre: {_some(centre, len(centre))}")
            say(f"     members: {_some(members, cluster.size)}")
        elif cluster.typical:
            say(f"     keywords: {', '.join(cluster.keywords)}")
            for quote in cluster.quotes:
                say(f"     > {quote}")
            say(f"     typical: {_shortened(titles[cluster.typical[0]])} [{cluster.typical[0]}]")


def _print_tree(result: "Clustering", stream: TextIO) -> None:
    clusters, joins = result.clusters, result.tree
    say(stream=stream)
    # Each entry is a node, what is drawn before it, and what is drawn before the nodes under it.
    pending = [(len(clusters) + len(joins) - 1, "", "")]
    while pending:
        node, branch, trunk = pending.pop()
        if node < len(clusters):
            say(f"{branch}{clusters[node].id} {clusters[node].name}", stream)
        else:
            left, right, closeness = joins[node - len(clusters)]
            say(f"{branch}{closeness:.2f}", stream)
            pending += [(right, trunk + "└─ ", trunk + "   "), (left, trunk + "├─ ", trunk + "│  ")]


def _print_agreement(truth: "Agreement", stream: TextIO, is_stories: bool) -> None:
    say(stream=stream)
    scores = f"NMI {truth.nmi:.3f}  ARI {truth.ari:.3f}  accuracy {truth.accuracy:.3f}"
    say(f"{scores}  (over {truth.confusion.sum():,} with a class)", stream)
    if is_stories:  # The confusion table would have a column for each story.
        return
    rows = [[name, *counts] for name, counts in zip(truth.classes, truth.confusion.tolist(), strict=True)]
    print_rows("table", ["class \\ cluster", *map(str, truth.clusters)], rows, stream)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}"
    return printable(", ".join(value) if isinstance(value, list) else str(value))


def _figure(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e9 else f"{value:.6g}"


def _some(items: list[str], total: int) -> str:
    """List the first of `total` items. A single one more is shown, as "and 1 more" would be no shorter."""
    if total <= _ITEMS_LISTED + 1:
        return ", ".join(items)
    return f"{', '.join(items[:_ITEMS_LISTED])} and {total - _ITEMS_LISTED:,} more"


def _shortened(title: str) -> str:
    from rich.cells import cell_len, set_cell_size

    return title if cell_len(title) <= _TITLE_WIDTH else set_cell_size(title, _TITLE_WIDTH - 1).rstrip() + "…"
