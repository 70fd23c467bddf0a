"""Parses the conditions of `--where`, and finds the cells that meet them. None is ever run as code."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.notices import counted, notice
from wenju.sources.dates import ORDERS, Moment, Unit, column_readings, readings, time_in
from wenju.sources.tables.columns import folded, listed
from wenju.sources.tables.figures import numbers_in
from wenju.sources.values import as_text

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OTHER_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
# The full-width signs are what a Chinese keyboard types.
_CONDITION = re.compile(
    r"""("[^"]+"|'[^']+'|.*?)\s*([!！<＜>＞=＝][=＝]|<>|[=＝<＜>＞~～≠≤≥])(.*)""", re.DOTALL
)
# A float loses digits from here on, so a larger value, such as an order number, is compared as text.
_EXACT_BELOW = 2.0**53
# When no row matches, the error shows this many of the column's commonest values.
_VALUES_NAMED = 5


class Condition(NamedTuple):
    column: str
    # This is one of = != < <= > >= and ~, which means "contains".
    sign: str
    value: str

    def __str__(self) -> str:
        return "".join(self)


class Coded(NamedTuple):
    """A column as its distinct cells, so that each is looked at once."""

    # For each distinct cell, this counts the rows that have it.
    sizes: Counter[str]
    # For each row, this is the position of its cell in `sizes`.
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, cells: Iterable[Any]) -> "Coded":
        places: dict[str, int] = {}
        codes = np.fromiter(
            (places.setdefault(as_text(cell).strip(), len(places)) for cell in cells), np.intp
        )
        return cls(Counter(dict(zip(places, np.bincount(codes).tolist(), strict=True))), codes)

    def cells(self) -> list[str]:
        return np.array(list(self.sizes), object)[self.codes].tolist()

    def distinct_meeting(self, condition: Condition) -> NDArray[np.bool_]:
        """For each distinct cell, whether it meets the condition."""
        return np.array(_meets(condition, self.sizes), np.bool_)


def parse(conditions: Iterable[str]) -> list[Condition]:
    """The conditions in these texts. Empty ones are left out, so that `--where ''` asks for every row."""
    parsed = []
    for text in filter(None, map(str.strip, conditions)):
        match = _CONDITION.fullmatch(text)
        if not match or not match[1]:
            raise UsageError(f"--where takes COLUMN=VALUE, or != < <= > >= or ~ in place of =, not {text!r}")
        sign = folded(match[2])
        parsed.append(Condition(_unquoted(match[1]), _OTHER_SPELLINGS.get(sign, sign), _unquoted(match[3])))
    return parsed


def rows_meeting(
    conditions: Sequence[Condition], cells_of: Callable[[str], Iterable[Any]], may_be_none: bool = False
) -> NDArray[np.bool_]:
    """For each row, whether it meets all the conditions. `cells_of` gives a column's cells by its name."""
    kept, hint = [], ""
    for condition in conditions:
        column = Coded.of(cells_of(condition.column))
        kept.append(column.distinct_meeting(condition)[column.codes])
        if not kept[-1].any():
            usual = [cell or "(blank)" for cell, _ in column.sizes.most_common(_VALUES_NAMED)]
            hint = f": {condition.column} holds values such as {listed(usual)}"
    rows = np.logical_and.reduce(kept)
    wording = " and ".join(map(str, conditions))
    if not rows.any() and not may_be_none:
        raise InputError(f"no row has {wording}{hint or ': each --where must hold at once'}")
    notice(f"Kept {np.count_nonzero(rows):,} of {counted(len(rows), 'row')}, where {wording}.")
    return rows


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _meets(condition: Condition, cells: Counter[str]) -> list[bool]:
    """For each distinct cell, whether it meets the condition: as a date, else a number, else as text."""
    if condition.sign == "!=":
        return [not equal for equal in _meets(condition._replace(sign="="), cells)]
    value = folded(condition.value)
    if condition.sign == "~":
        return [value in folded(cell) for cell in cells]
    compared = _as_dates(condition, cells) or _as_numbers(condition, list(cells))
    if condition.sign == "=":
        outcomes = zip(compared or [None] * len(cells), cells, strict=True)
        return [folded(cell) == value if equal is None else equal for equal, cell in outcomes]
    if not compared:
        raise UsageError(f"--where {condition}: {condition.sign} takes a number or a date such as 2024-03-05")
    unread = {cell: cells[cell] for cell, met in zip(cells, compared, strict=True) if met is None and cell}
    if unread:
        notice(
            f"--where {condition} leaves out {counted(sum(unread.values()), 'row')} "
            f"that it cannot compare, such as {listed([min(unread)])}."
        )
    return [*map(bool, compared)]


def _as_numbers(condition: Condition, cells: list[str]) -> list[bool | None]:
    """For each cell, whether it meets the condition as a number, or None if it is no number.

    The list is empty if the condition's value is not to be compared as a number.
    """
    *numbers, wanted = numbers_in([*cells, condition.value])
    if math.isnan(wanted) or (condition.sign == "=" and abs(wanted) >= _EXACT_BELOW):
        return []
    return [None if math.isnan(n) else _COMPARISONS[condition.sign](n, wanted) for n in numbers]


def _as_dates(condition: Condition, cells: Counter[str]) -> list[bool | None]:
    """For each cell, whether it meets the condition as a date, or None if it is no date.

    The list is empty if the condition's value is not meant as a date.
    """
    if not (wanted := readings(condition.value)):
        return []
    # A value such as 2024 is a year only if most of the column's dates give a month too.
    if not math.isnan(numbers_in([condition.value])[0]):
        moments = (column_readings(cells) or [{}])[0].values()
        if 2 * sum(moment.unit < Unit.YEAR for moment in moments) <= len(moments):
            return []
    found = [readings(cell) for cell in cells]
    if not any(found):
        return [None] * len(cells)
    orders = [order for order in ORDERS if all(order in cell for cell in found if cell)]
    # A value that is spelled like the column is read like it.
    pairs = [(order, order) for order in orders if order in wanted]
    pairs = pairs or [(order, own) for order in orders for own in wanted]
    outcomes = [_dates_compared(condition, cells, found, order, wanted[own]) for order, own in pairs]
    if not outcomes or any(outcome != outcomes[0] for outcome in outcomes):
        raise InputError(
            f"--where {condition}: the dates do not settle which part is the day; write them like 2024-03-05"
        )
    return outcomes[0]


def _dates_compared(
    condition: Condition, cells: Iterable[str], found: list[dict[str, Moment]], order: str, wanted: Moment
) -> list[bool | None]:
    """Compare each cell only as finely as the value is written, so 2024-03 equals every day of March."""
    time, compare = time_in(condition.value), _COMPARISONS[condition.sign]
    date_parts = {Unit.YEAR: 1, Unit.MONTH: 2, Unit.DAY: 3}[wanted.unit]
    parts = date_parts + len(time)

    def cut(moment: Moment, time: tuple[int, ...]) -> tuple[int, ...]:
        return (moment.start.year, moment.start.month, moment.start.day, *time, 0, 0, 0)[:parts]

    value = cut(wanted, time)
    return [
        compare(cut(moments[order], time_in(cell) if time else ()), value) if moments else None
        for cell, moments in zip(cells, found, strict=True)
    ]
