"""The day of each document, from whichever of its own columns holds a date."""

import re
from collections.abc import Mapping
from datetime import date
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.runtime.notices import counted, notice
from wenju.sources.dates import ORDERS, Unit, readings, stated_date
from wenju.sources.values import as_text

NO_COLUMN = "none"

# Patterns for the names of date columns. The earlier ones are likelier to say when a text first appeared.
_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"^(date|日期)$",
        r"publish|^pub|posted|发布|發[布佈]|发表|發表|刊登",
        r"creat|创建|創建|提交",
        r"(^|[^a-z])(date|time|day|datetime|timestamp)([^a-z]|$)|日期|时间|時間",
    )
]
# These columns are never tried: they date something other than the text, or hold a date only by chance.
_OTHER_DATES = re.compile(
    r"birth|^dob$|expir|(^|_)due|regist|^(id|folder|added)$|生日|出生|到期|截止|注册|註冊"
)
# In a column of any other name, a date must have a four-digit year and be more than a bare number.
_FULL_DATE = re.compile(r"(?=.*(19|20)\d\d).*\D.*")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?=[T ]\d\d:)")
_LONGEST_CELL = 64  # characters; no spelling of a date is longer

# A cell such as 03/04/05 can be read in several ORDERS of year, month and day. For each order, this holds
# the day's number as `date.toordinal` counts, or 0 if the cell cannot be read that way.
Readings = tuple[int, ...]
_NO_DAY = (0,) * len(ORDERS)


class Days(NamedTuple):
    """The dates of some documents, under every order in which they can be read."""

    by_order: NDArray[np.int32]  # (documents, ORDERS): each document's Readings
    columns: frozenset[str]  # the columns that gave a day
    unread: list[str]  # the cells of date columns that could not be read, at most one for each document

    @classmethod
    def of(cls, corpus: Corpus, column: str | None) -> "Days":
        """Read the dates from `column`. None finds the column, and NO_COLUMN reads no dates."""
        parts = list(corpus.each(partial(cls.in_batch, column=column)))
        columns = frozenset().union(*(part.columns for part in parts))
        unread = [cell for part in parts for cell in part.unread]
        return cls(np.concatenate([part.by_order for part in parts]), columns, unread)

    @classmethod
    def in_batch(cls, batch: Batch, column: str | None) -> "Days":
        if column == NO_COLUMN:
            return cls(np.zeros((len(batch), len(ORDERS)), np.int32), frozenset(), [])
        days, names, cells = zip(*(_day_in(fields, column) for fields in batch.fields()), strict=True)
        return cls(np.array(days, np.int32), frozenset(filter(None, names)), [*filter(None, cells)])

    @property
    def orders(self) -> NDArray[np.intp]:
        """The indexes of those ORDERS under which the most dates can be read."""
        read = np.count_nonzero(self.by_order, axis=0)
        return np.flatnonzero(read == read.max())

    def numbers(self, orders: NDArray | None = None) -> NDArray[np.float32]:
        """Each document's day as `date.toordinal` counts; NaN if it has none, or if the orders disagree."""
        days = self.by_order[:, self.orders if orders is None else orders]
        latest = days.max(axis=1)
        is_settled = ((days == latest[:, None]) | (days == 0)).all(axis=1) & (latest > 0)
        return np.where(is_settled, latest, np.nan).astype(np.float32)

    def explain(self, column: str | None, orders: NDArray | None = None) -> None:
        """Say which dates are used, and which could not be."""
        if column is None and self.columns - {"date"}:
            names = " and ".join(map(repr, sorted(self.columns)))
            notice(f"Taking the dates from {names}; --date-column names another column, or none.")
        unsettled = np.count_nonzero(np.isnan(self.numbers(orders)) & self.by_order.any(axis=1))
        if unsettled:
            notice(
                f"Ignoring {counted(int(unsettled), 'date')} in which it is unclear which part is the day; "
                "write them like 2024-03-05."
            )
        if self.unread:
            notice(
                f"No day can be read from {counted(len(self.unread), 'date')}, such as {min(self.unread)!r}."
            )


def written(day: float) -> str | None:
    """A day's number as a date such as 2024-03-05, or None for NaN."""
    return None if np.isnan(day) else date.fromordinal(int(day)).isoformat()


def _day_in(fields: Mapping[str, Any], column: str | None) -> tuple[Readings, str, str]:
    """One document's readings, the column that gave them, and an unreadable cell.

    The cell is "" unless no column gave a day and one that is named as a date holds something else.
    """
    unread = ""
    for name, is_named in _candidates(tuple(fields), column):
        if not (cell := as_text(fields[name]).strip()):
            continue
        if is_named or (len(cell) <= _LONGEST_CELL and _FULL_DATE.fullmatch(cell)):
            iso = _ISO_DAY.match(cell)  # Without its time of day, a cell is far more often in the cache.
            days = _readings(iso[0] if iso else cell[: _LONGEST_CELL + 1], is_named)
            if any(days):
                return days, name, ""
        if is_named:
            unread = unread or cell[:_LONGEST_CELL]
    return _NO_DAY, "", unread


@lru_cache(256)
def _candidates(names: tuple[str, ...], column: str | None) -> list[tuple[str, bool]]:
    """The columns to try, in order, and whether each one's name says that it holds dates."""
    if column is not None:
        return [(name, True) for name in names if name.casefold() == column.casefold()]
    ranked = []
    for name in names:
        plain = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip()).lower()  # createdAt becomes created_at.
        if not _OTHER_DATES.search(plain):
            matching = (rank for rank, pattern in enumerate(_NAMES) if pattern.search(plain))
            ranked.append((next(matching, len(_NAMES)), name))
    return [(name, rank < len(_NAMES)) for rank, name in sorted(ranked)]


@lru_cache(20_000)
def _readings(cell: str, is_named: bool) -> Readings:
    """Read a cell. If its column is named as a date, it may be a Unix time or have words around it."""
    found = readings(cell)
    if not found and is_named:
        found = readings(stated_date(cell) or "")
    days = {order: moment.start.toordinal() for order, moment in found.items() if moment.unit is Unit.DAY}
    return tuple(days.get(order, 0) for order in ORDERS)
