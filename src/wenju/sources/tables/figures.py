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
# For each decimal mark, this matches digits in which the other mark only groups the thousands.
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
_LONGEST_FIGURE = 99  # A longer cell is text, and is not searched.


def _parts(cell: str) -> re.Match[str] | None:
    """The match of _FIGURE, if any. A leading apostrophe is how Excel marks a number kept as text."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return _FIGURE.fullmatch(cell.strip().removeprefix("'")) if len(cell) <= _LONGEST_FIGURE else None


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
    """The decimal mark of the first cell that can be read in only one way: 1,5 can, but 1,500 cannot."""
    return next((marks[0] for marks in map(possible_marks, cells) if len(marks) == 1), None)


def numbers_in(cells: Sequence[str]) -> list[float]:
    """Each cell of a column as a number or a rating, or NaN. 1,500 is read by the other cells' mark."""
    usual = decimal_mark(cells) or "."
    numbers = (number_in(cell, decimal_mark([cell]) or usual) for cell in cells)
    return [
        _rating_in(cell) if math.isnan(number) else number
        for cell, number in zip(cells, numbers, strict=True)
    ]


def _rating_in(cell: str) -> float:
    """The number in a rating such as 4 stars, 4/5, 四星 or ★★★★☆, or NaN."""
    if not (match := _RATING.fullmatch(cell)):
        return math.nan
    digits, numeral, stars = match.groups()
    if numeral:
        return float("一二三四五".index(numeral) + 1)
    return float(digits or len(stars))


def number_in(cell: Any, mark: str) -> float:
    """The cell's number when `mark` is the decimal mark, or NaN if it holds none."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float) else math.nan
    parts = _parts(cell)
    if parts is None:
        return math.nan
    digits = _digits(parts)
    if not _WELL_FORMED[mark].fullmatch(digits):
        return math.nan
    digits = digits.replace("," if mark == "." else ".", "").replace(",", ".")
    exponent = int(parts["exponent"][1:]) if parts["exponent"] else 0
    if parts["percent"]:
        exponent -= 2
    exponent += sum(_POWERS[unit] for unit in parts["unit"] or "")
    size = float(f"{digits}e{exponent}") + (number_in(parts["rest"], mark) if parts["rest"] else 0)
    is_negative = parts["open"] or parts["sign"] == "-" or parts["late_sign"] or parts["last_sign"]
    return -size if is_negative else size
