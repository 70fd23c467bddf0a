"""Count a column's values in each cluster. Dates become a trend; numbers keep their order and get means."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.output.report.records import Breakdown
from wenju.runtime.notices import notice
from wenju.sources.dates import Moment, Unit, column_readings
from wenju.sources.tables.figures import is_missing, numbers_in
from wenju.sources.tables.numbers import holds_codes

TOP_VALUES = 20
_MOST_PERIODS = 62  # two months of days, which one chart can still show
_FEW_PERIODS = 12  # so few are easy to read even if most are empty
_LUMP_SHARE = 0.9  # a period that holds more than this hides the trend
_STRAY_SHARE = 0.2  # of its filled cells, a column of numbers may hold this much else
_RANGES = 10
_LARGEST_AMOUNT = 1e15  # a longer number is an order's or a person's, and no float holds it exactly
_VALUE_CHARACTERS = 200
_NAME_OF_TIME = re.compile(r"year|\b(?:yr|date)\b|年[份度]?$|日期", re.IGNORECASE)


class _Period(NamedTuple):
    name: str
    needs: Unit  # what a cell must give, to be placed in one
    number: Callable[[date], int]  # consecutive periods have consecutive numbers
    label: Callable[[int], str]


_PERIODS = (
    _Period("day", Unit.DAY, date.toordinal, lambda n: date.fromordinal(n).isoformat()),
    _Period(
        "week",
        Unit.DAY,
        lambda d: (d.toordinal() - 1) // 7,
        lambda n: date.fromordinal(7 * n + 1).isoformat(),
    ),
    _Period("month", Unit.MONTH, lambda d: 12 * d.year + d.month - 1, lambda n: f"{n // 12}-{n % 12 + 1:02}"),
    _Period(
        "quarter", Unit.MONTH, lambda d: 4 * d.year + (d.month - 1) // 3, lambda n: f"{n // 4}-Q{n % 4 + 1}"
    ),
    _Period("year", Unit.YEAR, lambda d: d.year, str),
)


class _Rows(NamedTuple):
    labels: list[str]
    of_cell: Mapping[str, int]  # a cell that is not here is counted in `other`
    period: str = ""
    is_trend: bool = False


def breakdown(column: str, values: Iterable[Any], clusters: Iterable[int], k: int) -> Breakdown:
    """`clusters` are ids below `k`, or -1. Only the distinct values are held, and a few bytes a document."""
    codes: dict[str, int] = {}
    coded = np.asarray(array("i", (codes.setdefault(_text(value), len(codes)) for value in values)))
    cells = dict(zip(codes, np.bincount(coded).tolist(), strict=True))
    places = np.fromiter(clusters, np.int32) % (k + 1)  # The unassigned come last.
    moments = _moments(column, cells)
    numbers = {} if moments else _numbers(column, cells)
    rows = _periods(moments, cells) if moments else _ranges(numbers, cells) if numbers else _top_values(cells)
    counts = np.zeros((len(rows.labels) + 1, k + 1), np.int64)
    np.add.at(counts, (np.array([rows.of_cell.get(cell, -1) for cell in cells], np.intp)[coded], places), 1)
    other = counts[-1].tolist() if counts[-1].any() else []
    found = Breakdown(column, rows.labels, counts[:-1].tolist(), rows.is_trend, other, rows.period)
    if not numbers:
        return found
    return _with_means(found, np.array([numbers.get(cell, math.nan) for cell in cells])[coded], places, k)


def _text(value: Any) -> str:
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer():  # a spreadsheet's 20240305 arrives as a float
        value = int(value)
    return str(value).strip()[:_VALUE_CHARACTERS]


def _top_values(cells: dict[str, int]) -> _Rows:
    top = sorted(cells, key=lambda cell: (-cells[cell], cell))[:TOP_VALUES]
    return _Rows(top, {cell: row for row, cell in enumerate(top)})


def _moments(column: str, cells: dict[str, int]) -> dict[str, Moment]:
    """The date of each cell that has one; nothing unless the column holds dates that read one way only."""
    found = column_readings(cells)
    if found is None:
        return {}
    if len(found) != 1:
        notice(
            f"The dates in {column!r} do not settle which part is the day, so they are counted as plain "
            "values; write them like 2024-03-05 for a trend."
        )
        return {}
    # A bare 1999 may as well be a price, so only the column's name makes it a year.
    are_bare_years = all(len(cell) == 4 and cell.isdecimal() for cell in found[0])
    return {} if are_bare_years and not _NAME_OF_TIME.search(column) else found[0]


def _periods(moments: dict[str, Moment], cells: dict[str, int]) -> _Rows:
    """The finest consecutive periods that are mostly filled. Failing that, only those that have documents."""
    usual = np.bincount([m.unit for m in moments.values()], [cells[cell] for cell in moments]).argmax()
    periods, scattered = [period for period in _PERIODS if period.needs >= usual], None
    for period in periods:
        numbers = {cell: period.number(m.start) for cell, m in moments.items() if m.unit <= period.needs}
        sizes: Counter[int] = Counter()
        for cell, number in numbers.items():
            sizes[number] += cells[cell]
        span = range(min(sizes), max(sizes) + 1)
        is_lump = period is not periods[0] and max(sizes.values()) > _LUMP_SHARE * sizes.total()
        if not is_lump and len(span) <= min(_MOST_PERIODS, max(_FEW_PERIODS, 2 * len(sizes))):
            return _rows_of_periods(period, numbers, list(span))._replace(is_trend=True)
        if not scattered and (len(sizes) <= _MOST_PERIODS or period is periods[-1]):
            scattered = _rows_of_periods(period, numbers, sorted(sizes))
    assert scattered
    return scattered._replace(is_trend=len(scattered.labels) == len(span) > _MOST_PERIODS)


def _rows_of_periods(period: _Period, numbers: dict[str, int], shown: list[int]) -> _Rows:
    rows = {number: row for row, number in enumerate(shown)}
    return _Rows([*map(period.label, shown)], {cell: rows[n] for cell, n in numbers.items()}, period.name)


def _numbers(column: str, cells: dict[str, int]) -> dict[str, float]:
    """The number in each cell that has one; nothing unless the column holds amounts or ratings."""
    filled = sorted(cell for cell in cells if not is_missing(cell))
    numbers = {cell: n for cell, n in zip(filled, numbers_in(filled), strict=True) if math.isfinite(n)}
    is_numeric = sum(map(cells.__getitem__, numbers)) >= (1 - _STRAY_SHARE) * sum(
        map(cells.__getitem__, filled)
    )
    is_code = holds_codes(column, filled) or any(abs(n) >= _LARGEST_AMOUNT for n in numbers.values())
    return numbers if is_numeric and not is_code else {}


def _ranges(numbers: dict[str, float], cells: dict[str, int]) -> _Rows:
    """A row for each number if there are few, and else for each range between round numbers."""
    values = np.array([*numbers.values()])
    if len(edges := np.unique(values)) <= TOP_VALUES:
        # Each as its writers most often spell it, such as 5星 or 12%.
        spellings = {numbers[cell]: cell for cell in sorted(numbers, key=cells.__getitem__)}
        labels = [spellings[value] for value in edges.tolist()]
    else:
        edges = _edges(values, np.array([cells[cell] for cell in numbers]))
        last_step = float((values == values.round()).all() and (edges == edges.round()).all())
        ends = (dict.fromkeys([low, high - last_step]) for low, high in pairwise(edges.tolist()))
        labels = [" – ".join(f"{end:.15g}" for end in pair) for pair in ends]
    return _Rows(
        labels, dict(zip(numbers, (np.searchsorted(edges, values, "right") - 1).tolist(), strict=True))
    )


def _edges(values: NDArray, sizes: NDArray) -> NDArray:
    """Even steps, or ever wider ones where most values would share the first, as counts of likes do."""
    low, high = values.min(), values.max()
    step = _round_numbers(high / _RANGES - low / _RANGES, high / _RANGES - low / _RANGES)[-1]
    steps = range(math.floor(low / step) - 1, math.floor(high / step) + 3)
    edges = _around(np.unique([float(f"{n * step:.15g}") for n in steps]), low, high)
    if low >= 0 and 2 * sizes[values < edges[1]].sum() > sizes.sum():
        wider = np.append(0, _round_numbers(values[values > 0].min(), high))
        every = math.ceil(len(wider) / TOP_VALUES)
        return _around(np.append(0, wider[-1:0:-every][::-1]), low, high)
    return edges


def _round_numbers(low: float, high: float) -> NDArray:
    """1, 2, 5, 10, 20 and so on, from the last at or below `low` to the first above `high`."""
    powers = range(math.floor(math.log10(low)) - 1, math.floor(math.log10(high)) + 2)
    return _around(
        np.array([float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5)]), low, high
    )


def _around(edges: NDArray, low: float, high: float) -> NDArray:
    first, last = np.searchsorted(edges, [low, high], "right")
    return edges[max(first - 1, 0) : last + 1]


def _with_means(found: Breakdown, numbers: NDArray, places: NDArray, k: int) -> Breakdown:
    has = ~np.isnan(numbers)
    sizes, ordered = np.bincount(places[has], minlength=k + 1), numbers[has][np.argsort(places[has])]
    sums = [math.fsum(part) for part in np.split(ordered, np.cumsum(sizes)[:-1])]  # the same in any order
    means = [total / size if size else None for total, size in zip(sums, sizes.tolist(), strict=True)]
    return replace(found, is_numeric=True, means=means, sums=sums, mean=math.fsum(sums) / len(ordered))
