"""The sheets that open an exported workbook: the summary with its chart, and one for each --by."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from wenju.collection.state import Cluster, Collection
from wenju.output import rows
from wenju.output.by_column import breakdown_of, groups_of, table_of
from wenju.output.names import UniqueNames
from wenju.output.report.records import Breakdown
from wenju.output.workbook import Chart, Sheet

SUMMARY, DOCUMENTS = "summary", "documents"

_CHARTED = 20  # More bars than this don't fit on a screen.
_LINES = 8  # More lines than this cannot be told apart.
_WIDEST = {"name": 28, "quotes": 50, "keywords": 30}  # Narrow columns keep the chart in sight.
_SIZE = 2  # On every sheet, this is the place of the column `size`.


def opening_sheets(collection: Collection, by: Sequence[str]) -> list[Sheet]:
    breakdowns = [breakdown_of(collection, column) for column in by]
    return [_summary(collection, breakdowns), *(_by(collection, found) for found in breakdowns)]


def _summary(collection: Collection, breakdowns: list[Breakdown]) -> Sheet:
    clusters, records = {cluster.id: cluster for cluster in collection.clusters}, []
    means = {f"mean {found.column}": found.means for found in breakdowns if found.is_numeric}
    for label, name, size in groups_of(collection):
        record = {"cluster": label, "name": name, "size": size, "share": size / len(collection.corpus)}
        record |= {column: of_each[label] for column, of_each in means.items()}
        records.append(record | (_details(collection, clusters[label]) if label in clusters else {}))
    columns = [c for c in records[0] if any(record.get(c) not in (None, "") for record in records)]
    formats = dict.fromkeys([*means, "cohesion"], "#,##0.00") | {"size": "#,##0", "share": "0.0%"}
    chart = Chart(
        "bar", _title(collection, "Documents in each"), range(_SIZE, _SIZE + 1), _charted(collection)
    )
    return Sheet(
        SUMMARY, columns, [[*map(record.get, columns)] for record in records], formats, chart, _WIDEST
    )


def _details(collection: Collection, cluster: Cluster) -> dict[str, Any]:
    """The rest of a cluster's row in the summary: quotes, keywords, a story's facts or a table's centre."""
    details: dict[str, Any] = {"quotes": "\n".join(cluster.quotes), "keywords": ", ".join(cluster.keywords)}
    for column in rows.summary_columns(collection)[len(rows.SUMMARY_COLUMNS) :]:
        value = getattr(cluster, column)
        is_day = value and column in ("first", "last")
        details.setdefault(column, date.fromisoformat(value) if is_day else value)
    unique = UniqueNames(taken=[*rows.SUMMARY_COLUMNS, "share", *details])
    details |= {unique.claim(column): float(f"{mean:.6g}") for column, mean in (cluster.centre or {}).items()}
    return details | {"cohesion": cluster.cohesion}


def _by(collection: Collection, found: Breakdown) -> Sheet:
    table = table_of(found, groups_of(collection))
    formats, first = dict.fromkeys(table.columns[_SIZE:], "#,##0"), _SIZE + 1
    if found.is_numeric:
        formats |= {
            "mean": "#,##0.00",
            "sum": "#,##0" if all(s.is_integer() for s in found.sums) else "#,##0.00",
        }
        chart = Chart(
            "bar",
            _title(collection, f"Mean {found.column} of each"),
            range(first, first + 1),
            _charted(collection),
        )
    elif found.is_trend:
        periods = range(first, first + len(found.labels))
        chart = Chart("line", f"Documents each {found.period}", periods, min(_charted(collection), _LINES))
    else:
        values = range(first, len(table.columns))
        chart = Chart("stacked", _title(collection, f"{found.column} in each"), values, _charted(collection))
    return Sheet(f"by {found.column}", table.columns, table, formats, chart._replace(is_below=True))


def _charted(collection: Collection) -> int:
    return min(len(collection.clusters), _CHARTED)


def _title(collection: Collection, opening: str) -> str:
    one, many = ("story", "stories") if collection.is_stories else ("cluster", "clusters")
    if len(collection.clusters) <= _CHARTED:
        return f"{opening} {one}"
    return f"{opening} of the {_CHARTED} largest {many}"
