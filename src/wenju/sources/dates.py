"""The project's date parser.

`readings` parses a cell in any usual spelling, and `column_readings` settles a column's order of day and
month. `date_in` and `stated_date` find a date in a path, a page or a header, and hand it to the same
parser.
"""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

_YEAR = r"((?:19|20)\d\d)"
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3}|\.\d+)?")  # seconds or milliseconds since 1970
# Finds a date with its year first: 20240305 with an optional time, 2024-3-5, or 2024/0305/ in a path.
_DATE = re.compile(
    rf"(?<![\dA-Za-z]){_YEAR}(\d\d)(\d\d)(?:\d{{4}}|\d{{6}})?(?![\dA-SU-Za-z])"
    rf"|(?<!\d){_YEAR}[-_./年](\d\d?)[-_./月](\d\d?)(?!\d)"
    rf"|(?<!\d){_YEAR}[-/]?(\d\d)/?(\d\d)(?=[/_])",
    re.ASCII,
)

# A date's year, month and day can come in these orders.
ORDERS = ("ymd", "dmy", "mdy")
# In a column of dates, up to this share of the filled cells may be something else.
_STRAY_SHARE = 0.2
# A number outside this range is taken for something other than a year.
_YEARS = range(1800, 2200)
# A longer cell is no date, and is not searched.
_LONGEST_SPELLING = 64
_FIRST_YEAR_OF_1900S = 69  # As with strptime's %y, 68 is 2068 and 69 is 1969.
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
# Matches the time that follows a date, and everything after it.
_TIME = re.compile(r"(?:[\s,]+(?:at\s+)?|(?<=\d)t|(?<=日))(?:[上下中]午\s*)?\d{1,2}(?:[:时時点點]|\d{4}).*")
_CLOCK = re.compile(r"(\d{1,2})(?:[:时時点點]|(?=\d{4}))(?:(\d{1,2})[:分]?(\d\d)?)?")
# Matches a time that a datetime holds in full: it has no zone and no fraction of a second.
_PLAIN_TIME = re.compile(r"[\s,t]*(?:at\s+|[上下]午\s*)?\d\d?:\d\d(?::\d\d(?:\.0+)?)?(?:\s*[ap]m)?")
# Matches weekdays, "of" and the "th" of "5th", which add nothing to a date.
_DECORATION = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bof\b|(?<=\d)(?:st|nd|rd|th)\b|\(?(?:星期|周|週).\)?"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(?:(\d\d)(?:\d{4}|\d{6})?)?")
# Matches decimals, versions and negative numbers, which only look like dates.
_DOTTED_NUMBER = re.compile(r"\d+[.,]\d+|\d\.\d+\.\d\d|[-.].*")
_SEPARATORS = re.compile(r"[\s,./\-年月日号號]+")


class Unit(IntEnum):
    DAY = 0
    MONTH = 1
    YEAR = 2


class Moment(NamedTuple):
    """A day, a month or a year."""

    start: date
    # This is the finest unit that the cell gives.
    unit: Unit


def date_in(text: str) -> str | None:
    """The first valid date that is written year first, in ISO form."""
    if "20" in text or "19" in text:
        for match in _DATE.finditer(text):
            if found := _day_readings("-".join(filter(None, match.groups()))):
                return found["ymd"].start.isoformat()
    return None


def stated_date(text: str) -> str | None:
    """The ISO day in a field that holds a date, written year first, as in mail and RSS, or as a Unix time."""
    from email.utils import parsedate

    if unix_time := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix_time[1]), UTC).date().isoformat()
    parts = parsedate(text) or parsedate(text + " 00:00")
    return date_in("-".join(map(str, parts[:3])) if parts else text)


def column_readings(cells: Mapping[str, int]) -> list[dict[str, Moment]] | None:
    """Each different way to read a column as dates, or None if it holds something else.

    `cells` counts the column's distinct texts. Exactly one reading means that the column settles which
    part is the day, as 05/03/2024 beside 25/03/2024 does. A reading leaves out the cells that are no date.
    """
    strays_left = _STRAY_SHARE * sum(size for cell, size in cells.items() if cell)
    by_order: dict[str, dict[str, Moment]] = {order: {} for order in ORDERS}
    for cell, size in cells.items():
        if found := readings(cell):
            by_order = {order: moments for order, moments in by_order.items() if order in found}
            for order, moments in by_order.items():
                moments[cell] = found[order]
        elif cell:
            strays_left -= size
            if strays_left < 0:
                return None
    candidates = list(by_order.values())
    if candidates and not candidates[0]:
        return None
    return [moments for place, moments in enumerate(candidates) if moments not in candidates[:place]]


def readings(cell: str) -> dict[str, Moment]:
    """The cell's date under each of ORDERS that can read it; empty when it is no date."""
    if len(cell) > _LONGEST_SPELLING:
        return {}
    return _day_readings(_TIME.sub("", _undecorated(cell)))


def time_in(cell: str) -> tuple[int, ...]:
    """The hour, minute and second of a cell that is a date, as far as it gives them. A zone is ignored."""
    text = _undecorated(cell)
    if compact := re.fullmatch(r"\d{8}(\d\d)(\d\d)(\d\d)?", text):
        return tuple(map(int, filter(None, compact.groups())))
    tail = _TIME.search(text)
    clock = _CLOCK.search(tail[0]) if tail else None
    if not tail or not clock:
        return ()
    hour, *rest = map(int, filter(None, clock.groups()))
    if half := re.search(r"(?<![a-z])([ap])\.?m|([上下])午", tail[0]):
        is_afternoon = (half[1] or half[2]) in "p下"
        hour = hour % 12 + (12 if is_afternoon else 0)
    return hour, *rest


def exact_date(cell: str, moment: Moment) -> date | None:
    """The cell as a date or a datetime, or None if that would add or lose something.

    `moment` is how the cell was read. A bare month, a run of digits and a time with a zone all give None.
    """
    tail = _TIME.search(_undecorated(cell))
    if moment.unit is not Unit.DAY or cell.isdecimal() or (tail and not _PLAIN_TIME.fullmatch(tail[0])):
        return None
    if not tail:
        return moment.start
    hour, minute, second, *_ = *time_in(cell), 0
    try:
        return datetime.combine(moment.start, time(hour, minute, second))
    except ValueError:
        return None


def _undecorated(cell: str) -> str:
    return _DECORATION.sub(" ", unicodedata.normalize("NFKC", cell).lower()).strip()


@lru_cache(maxsize=1 << 14)  # A column of timestamps holds few days.
def _day_readings(text: str) -> dict[str, Moment]:
    """As `readings`, for a date without its time or weekday."""
    if _DOTTED_NUMBER.fullmatch(text):
        return {}
    compact = _COMPACT.fullmatch(text)
    parts = [part for part in (compact.groups() if compact else _SEPARATORS.split(text)) if part]
    numbers = [part for part in parts if part not in _MONTHS]
    if not (numbers and len(parts) <= 3 and all(number.isdecimal() for number in numbers)):
        return {}
    found = {}
    for order in ORDERS:
        with suppress(ValueError, OverflowError):
            found[order] = _moment(dict(zip(_layout(parts, order, "年" in text), parts, strict=True)))
    return found


def _layout(parts: list[str], order: str, is_chinese: bool) -> str:
    """Letters, such as "dmy", that say which part is which. `order` applies unless the spelling tells."""
    if is_chinese or (len(parts[0]) == 4 and parts[0].isdecimal()):
        return "ymd"[: len(parts)]
    if len(parts) < 3:
        return "my"
    if parts[0] in _MONTHS:
        return "mdy"
    return "dmy" if parts[1] in _MONTHS else order


def _moment(parts: dict[str, str]) -> Moment:
    """The date with these parts, keyed by "y", "m" and "d". Raises ValueError if there is no such date."""
    year, month = int(parts["y"]), parts.get("m", "1")
    if len(parts["y"]) == 2 and "d" in parts:
        year += 2000 if year < _FIRST_YEAR_OF_1900S else 1900
    if year not in _YEARS:
        raise ValueError(year)
    start = date(year, _MONTHS.get(month) or int(month), int(parts.get("d", 1)))
    if "d" in parts:
        return Moment(start, Unit.DAY)
    return Moment(start, Unit.MONTH if "m" in parts else Unit.YEAR)
