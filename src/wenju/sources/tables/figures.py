"""Numbers as people write them: 1,234.5, 1.234,5, 1 234, 12%, (7), ¥3, 1.2亿."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

_FIGURE = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)[$€£¥]? ?(?P<late_sign>-?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[\d.,]*\d[.,]?)"
    r"(?P<exponent>[eE][-+]?\d{1,3})? ?(?P<percent>%)?"
    r"(?:(?P<unit>[十百千]?[万萬]?[亿億]|[十百千]?[万萬]|千)(?P<rest>\d{1,4}[万萬千])?[人次个件户台股吨]?)?[€元]?(?P<last_sign>-?)(?(open)\))",
    re.ASCII,
)
_WELL_FORMED = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:\{group}\d{{2,3}})*\{group}\d{{3}})(?:\{mark}\d*)?")
    for mark, group in (".,", ",.")
}
_POWERS = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_RATING = re.compile(
    r"(\d\d?(?:\.\d)?) ?(?:[颗顆]?星级?|分|stars?|(?:/|out of) ?(?:5|10)(?: stars)?)"
    r"|([一二三四五])[颗顆]?星级?|([★⭐]+)☆*",
    re.IGNORECASE,
)
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "—", "?", "/"})


def _parts(cell: str) -> re.Match[str] | None:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return _FIGURE.fullmatch(cell.strip().removeprefix("'")) if len(cell) < 100 else None


def _digits(parts: re.Match[str]) -> str:
    return parts["digits"].replace(" ", "").replace("'", "").replace("’", "")


def is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in _MISSING)


def possible_marks(cell: Any) -> list[str]:
    """The decimal marks under which the cell is a number: none, one or both."""
    if not isinstance(cell, str):
        return [".", ","] if isinstance(cell, int | float) else []
    parts = _parts(cell)
    return [mark for mark, form in _WELL_FORMED.items() if parts and form.fullmatch(_digits(parts))]


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The mark that the first telling cell shows: 1,5 tells, 1,500 does not."""
    return next((marks[0] for marks in map(possible_marks, cells) if len(marks) == 1), None)


def numbers_in(cells: Sequence[str]) -> list[float]:
    """A column's cells as numbers or ratings, or NaN. An open decimal mark is the column's."""
    usual = decimal_mark(cells) or "."
    numbers = (number_in(cell, decimal_mark([cell]) or usual) for cell in cells)
    return [
        _rating_in(cell) if math.isnan(number) else number
        for cell, number in zip(cells, numbers, strict=True)
    ]


def _rating_in(cell: str) -> float:
    """Such as 4 stars, 4/5, 四星 or ★★★★☆."""
    if not (match := _RATING.fullmatch(cell)):
        return math.nan
    digits, numeral, stars = match.groups()
    return float(digits or (len(stars) if stars else "一二三四五".index(numeral) + 1))


def number_in(cell: Any, mark: str) -> float:
    """NaN if the cell holds no number."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float) else math.nan
    parts = _parts(cell)
    if parts is None or not _WELL_FORMED[mark].fullmatch(digits := _digits(parts)):
        return math.nan
    digits = digits.replace("," if mark == "." else ".", "").replace(",", ".")
    exponent = int((parts["exponent"] or "e0")[1:]) - 2 * bool(parts["percent"])
    exponent += sum(_POWERS[unit] for unit in parts["unit"] or "")
    size = float(f"{digits}e{exponent}") + (number_in(parts["rest"], mark) if parts["rest"] else 0)
    return (
        -size if parts["open"] or parts["sign"] == "-" or parts["late_sign"] or parts["last_sign"] else size
    )
