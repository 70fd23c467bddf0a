"""Count a column's values in each cluster; a column of dates becomes a trend."""

from array import array
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np

from wenju.output.report.records import Breakdown
from wenju.runtime.notices import notice
from wenju.sources.dates import Moment, Unit, column_readings

TOP_VALUES = 20
_MOST_PERIODS = 120
_VALUE_CHARACTERS = 200


def breakdown(column: str, values: Iterable[Any], clusters: Iterable[int], k: int) -> Breakdown:
    """`clusters` are ids below `k`, or -1. Only the distinct values are held, and 8 bytes a document."""
    codes: dict[str, int] = {}
    coded = array("i", (codes.setdefault(_text(value), len(codes)) for value in values))
    labels = list(codes)
    sizes = np.bincount(coded, minlength=len(labels)).tolist()
    moments = _moments(column, labels, sizes)
    shown, rows = _periods(moments, sizes) if moments else _top_values(labels, sizes)
    counts = np.zeros((len(shown) + 1, k + 1), np.int64)
    row_of_code = np.full(len(labels), -1)
    row_of_code[list(rows)] = list(rows.values())
    np.add.at(counts, (row_of_code[np.asarray(coded)], np.fromiter(clusters, np.int32)), 1)
    other = counts[-1].tolist() if counts[-1].any() else []
    return Breakdown(column, shown, counts[:-1].tolist(), bool(moments), other)


def _text(value: Any) -> str:
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer():  # a spreadsheet's 20240305 arrives as a float
        value = int(value)
    return str(value).strip()[:_VALUE_CHARACTERS]


def _top_values(labels: list[str], sizes: list[int]) -> tuple[list[str], dict[int, int]]:
    top = sorted(range(len(labels)), key=lambda code: (-sizes[code], labels[code]))[:TOP_VALUES]
    return [labels[code] for code in top], {code: row for row, code in enumerate(top)}


def _moments(column: str, labels: list[str], sizes: list[int]) -> dict[int, Moment]:
    """The date of each value that has one; nothing unless the column holds dates that read one way only."""
    found = column_readings(dict(zip(labels, sizes, strict=True)))
    if found is None:
        return {}
    if len(found) == 1:
        return {code: found[0][label] for code, label in enumerate(labels) if label in found[0]}
    notice(
        f"The dates in {column!r} do not settle which part is the day, so they are counted as plain values; "
        "write them like 2024-03-05 for a trend."
    )
    return {}


def _periods(moments: dict[int, Moment], sizes: list[int]) -> tuple[list[str], dict[int, int]]:
    """Consecutive periods, as fine as most cells and the span allow."""
    cells = np.bincount([moment.unit for moment in moments.values()], [sizes[code] for code in moments])
    for unit in list(Unit)[cells.argmax() :]:
        numbers = {code: _number(m.start, unit) for code, m in moments.items() if m.unit <= unit}
        first, last = min(numbers.values()), max(numbers.values())
        if last - first < _MOST_PERIODS:
            break
    labels = [_label(number, unit) for number in range(first, last + 1)]
    return labels, {code: number - first for code, number in numbers.items()}


def _number(day: date, unit: Unit) -> int:
    return (day.toordinal(), 12 * day.year + day.month - 1, day.year)[unit]


def _label(number: int, unit: Unit) -> str:
    if unit is Unit.DAY:
        return date.fromordinal(number).isoformat()
    return f"{number // 12}-{number % 12 + 1:02}" if unit is Unit.MONTH else str(number)
