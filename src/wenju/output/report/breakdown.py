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

TOP_VALUES = 20  # the most rows that a breakdown of plain values or numbers has, so that it stays readable
_MOST_PERIODS = 62  # two months of days, which one chart can still show
_FEW_PERIODS = 12  # a chart with this many periods is easy to read even if most are empty
_LUMP_SHARE = 0.9  # a period that holds more than this share of the documents hides the trend
_STRAY_SHARE = 0.2  # a column still counts as numbers if this share of its filled cells holds none
_RANGES = 10  # numbers are divided into at most about this many even ranges
_LARGEST_AMOUNT = 1e15  # a longer number identifies an order or a person, and no float holds it exactly
_VALUE_CHARACTERS = 200  # longer cells are cut, which bounds the memory of counting a column of texts
_NAME_OF_TIME = re.compile(r"year|\b(?:yr|date)\b|年[份度]?$|日期", re.IGNORECASE)


class _Period(NamedTuple):
    """A length of time by which dates can be grouped."""

    name: str
    needs: Unit  # the coarsest date that can be placed in such a period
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
    """The rows of a breakdown, and the row in which each distinct cell is counted."""

    labels: list[str]
    of_cell: Mapping[str, int]  # a cell that is not here is counted in `other`
    period: str = ""
    is_trend: bool = False


def breakdown(column: str, values: Iterable[Any], clusters: Iterable[int], k: int) -> Breakdown:
    """Count each document's value in its cluster, which is an id below `k`, or -1.

    Only the distinct values are held in memory, and a few bytes for each document.
    """
    codes: dict[str, int] = {}
    coded = np.asarray(array("i", (codes.setdefault(_text(value), len(codes)) for value in values)))
    cells = dict(zip(codes, np.bincount(coded).tolist(), strict=True))  # how many documents have each
    places = np.fromiter(clusters, np.int32) % (k + 1)  # The unassigned come last.
    numbers: dict[str, float] = {}
    if moments := _moments(column, cells):
        rows = _periods(moments, cells)
    elif numbers := _numbers(column, cells):
        rows = _ranges(numbers, cells)
    else:
        rows = _top_values(cells)
    row_of_code = np.array([rows.of_cell.get(cell, -1) for cell in cells], np.intp)
    counts = np.zeros((len(rows.labels) + 1, k + 1), np.int64)  # The last row is for all other cells.
    np.add.at(counts, (row_of_code[coded], places), 1)
    other = counts[-1].tolist() if counts[-1].any() else []
    found = Breakdown(column, rows.labels, counts[:-1].tolist(), rows.is_trend, other, rows.period)
    if not numbers:
        return found
    number_of_code = np.array([numbers.get(cell, math.nan) for cell in cells])
    return _with_means(found, number_of_code[coded], places, k)


def _text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():  # a spreadsheet's 20240305 arrives as a float
        value = int(value)
    return str(value).strip()[:_VALUE_CHARACTERS]


def _top_values(cells: dict[str, int]) -> _Rows:
    top = sorted(cells, key=lambda cell: (-cells[cell], cell))[:TOP_VALUES]
    return _Rows(top, {cell: row for row, cell in enumerate(top)})


def _moments(column: str, cells: dict[str, int]) -> dict[str, Moment]:
    """The date of each cell that has one, or nothing unless the column's dates can be read one way only."""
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
    """Group dates by the shortest period that gives a readable trend without many empty periods.

    If no period does, the rows are only the periods that have documents.
    """
    usual_unit = np.bincount([m.unit for m in moments.values()], [cells[cell] for cell in moments]).argmax()
    periods = [period for period in _PERIODS if period.needs >= usual_unit]
    scattered = None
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
    # Years with no gap between them are a trend, however many there are.
    has_no_gaps = len(scattered.labels) == len(span)
    return scattered._replace(is_trend=has_no_gaps and len(span) > _MOST_PERIODS)


def _rows_of_periods(period: _Period, numbers: dict[str, int], shown: list[int]) -> _Rows:
    rows = {number: row for row, number in enumerate(shown)}
    return _Rows([*map(period.label, shown)], {cell: rows[n] for cell, n in numbers.items()}, period.name)


def _numbers(column: str, cells: dict[str, int]) -> dict[str, float]:
    """The number in each cell that has one. It is empty unless the column holds amounts or ratings."""
    filled = sorted(cell for cell in cells if not is_missing(cell))
    numbers = {cell: n for cell, n in zip(filled, numbers_in(filled), strict=True) if math.isfinite(n)}
    with_number, with_anything = sum(cells[cell] for cell in numbers), sum(cells[cell] for cell in filled)
    is_numeric = with_number >= (1 - _STRAY_SHARE) * with_anything
    is_code = holds_codes(column, filled) or any(abs(n) >= _LARGEST_AMOUNT for n in numbers.values())
    return numbers if is_numeric and not is_code else {}


def _ranges(numbers: dict[str, float], cells: dict[str, int]) -> _Rows:
    """A row for each number if there are few, and else for each range between round numbers."""
    values = np.array([*numbers.values()])
    edges = np.unique(values)
    if len(edges) <= TOP_VALUES:
        # Each number is labelled with its commonest spelling, such as 5星 or 12%.
        spellings = {numbers[cell]: cell for cell in sorted(numbers, key=cells.__getitem__)}
        labels = [spellings[value] for value in edges.tolist()]
    else:
        edges = _edges(values, np.array([cells[cell] for cell in numbers]))
        are_whole = (values == values.round()).all() and (edges == edges.round()).all()
        # Whole numbers from 10 up to 20 are labelled "10 – 19".
        labels = [
            _range_label(low, high - 1 if are_whole else high) for low, high in pairwise(edges.tolist())
        ]
    rows = np.searchsorted(edges, values, "right") - 1
    return _Rows(labels, dict(zip(numbers, rows.tolist(), strict=True)))


def _range_label(low: float, high: float) -> str:
    return f"{low:.15g}" if low == high else f"{low:.15g} – {high:.15g}"


def _edges(values: NDArray, sizes: NDArray) -> NDArray:
    """The bounds of the ranges for `values`, each of which `sizes` documents have.

    The ranges are even, unless most documents would then share the first, as with counts of likes. In that
    case each is wider than the one before.
    """
    low, high = values.min(), values.max()
    exact_step = high / _RANGES - low / _RANGES
    step = _round_numbers(exact_step, exact_step)[-1]
    steps = range(math.floor(low / step) - 1, math.floor(high / step) + 3)
    edges = _around(np.unique([float(f"{n * step:.15g}") for n in steps]), low, high)
    if low >= 0 and 2 * sizes[values < edges[1]].sum() > sizes.sum():
        wider = np.append(0, _round_numbers(values[values > 0].min(), high))
        every = math.ceil(len(wider) / TOP_VALUES)
        thinned = wider[-1:0:-every][::-1]  # Counting from the top keeps the last edge.
        return _around(np.append(0, thinned), low, high)
    return edges


def _round_numbers(low: float, high: float) -> NDArray:
    """1, 2, 5, 10, 20 and so on, from the last at or below `low` to the first above `high`."""
    powers = range(math.floor(math.log10(low)) - 1, math.floor(math.log10(high)) + 2)
    return _around(
        np.array([float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5)]), low, high
    )


def _around(edges: NDArray, low: float, high: float) -> NDArray:
    """The edges from the last at or below `low` to the first above `high`."""
    first, last = np.searchsorted(edges, [low, high], "right")
    return edges[max(first - 1, 0) : last + 1]


def _with_means(found: Breakdown, numbers: NDArray, places: NDArray, k: int) -> Breakdown:
    """Add each cluster's sum and mean. `numbers` has one for each document, or NaN."""
    has_number = ~np.isnan(numbers)
    sizes = np.bincount(places[has_number], minlength=k + 1)
    ordered = numbers[has_number][np.argsort(places[has_number])]
    # fsum is exact, so the sums don't depend on the order of the documents.
    sums = [math.fsum(part) for part in np.split(ordered, np.cumsum(sizes)[:-1])]
    means = [total / size if size else None for total, size in zip(sums, sizes.tolist(), strict=True)]
    return replace(found, is_numeric=True, means=means, sums=sums, mean=math.fsum(sums) / len(ordered))
