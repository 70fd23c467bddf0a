"""Finds columns by name, and tells which one holds the text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.items import TITLE_NAMES
from wenju.sources.values import as_text

_TEXT_NAMES = frozenset(
    "text content contents body article review comment message abstract description sentence feedback "  # noqa: SIM905
    "正文 内容 內容 文本 评论 評論 评论内容 评价内容 新闻内容 摘要 留言 描述 反馈".split()
)
ID_NAMES = frozenset(
    {"id", "no", "no.", "#", "index", "key", "编号", "序号", "学号", "工号", "代码", "編號", "序號"}
)
_USUAL_NAMES = (
    _TEXT_NAMES | ID_NAMES | {*TITLE_NAMES, "name", "label", "date", "名称", "姓名", "日期", "类别"}
)
# Addresses, paths, hashes, numbers and dates, however long, are not prose.
_NOT_PROSE = re.compile(r"\w+://\S+|(?=.*[\d/@_])[!-~]+|[\d\s:/.,+%年月日时分秒TZ-]+")
_LONGEST_NAME = 39  # A longer cell is no usual name, and need not be folded to find that out.
_NAME_SHOWN = 40  # A message shows this many characters of a name.
_PROSE_SAMPLED = 200  # A cell's share of letters is estimated from this many characters.
# A column with a name such as "comment" is not the text if another has over this many times its prose.
_OUTWEIGHS_A_NAME = 4
_CLEAR_LEAD = 2  # The text column must have this many times the prose of the next candidate.


def folded(name: object) -> str:
    """The name in a form that ignores case, full-width letters and outer spaces."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def is_text_name(name: object) -> bool:
    return folded(name) in _TEXT_NAMES


def is_usual_name(cell: object) -> bool:
    """Whether the cell is a common column name, such as "id", "title" or "正文"."""
    return isinstance(cell, str) and len(cell) <= _LONGEST_NAME and folded(cell) in _USUAL_NAMES


def distinct_names(header: Sequence[str]) -> list[str]:
    """The header's names, with a blank one as column3, say, and a repeated one as name_3."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column of exactly this name, else the one that differs only in case, width or outer spaces."""
    alike = [column for column in columns if folded(column) == folded(name)]
    return name if name in alike else next(iter(alike), None)


def require_column(name: str, columns: Sequence[str], option: str) -> str:
    found = find_column(name, columns)
    if found is None:
        raise InputError(f"no column is named {name!r}: give {option} one of {listed(columns)}")
    return found


def listed(columns: Sequence[str], most: int = 20) -> str:
    """The names as one short line for a message."""
    shown = ", ".join(" ".join(column.split())[:_NAME_SHOWN] for column in columns[:most])
    return shown + (f" and {len(columns) - most} more" if len(columns) > most else "")


def _letters_of_prose(text: str) -> int:
    """About how many letters the text has, or 0 if it is an address, a code or a number."""
    opening = text.strip()[:_PROSE_SAMPLED]
    if not opening or _NOT_PROSE.fullmatch(opening):
        return 0
    return len(text) * sum(map(str.isalpha, opening)) // len(opening)


def obvious_text_column(sample: Sequence[dict[str, Any]], columns: Sequence[str]) -> str:
    """The column with a name for text, or else the one with at least twice the prose of any other."""
    texts: dict[str, list[str]] = {column: [] for column in columns}
    for record in sample:
        for column, value in record.items():
            if isinstance(value, list) and all(isinstance(part, str) for part in value):
                value = as_text(value)
            if isinstance(value, str):
                texts[column].append(value)
    for counted in (list, set):  # If none stands out, count a repeated value, such as a label, just once.
        prose = {column: sum(map(_letters_of_prose, counted(texts[column]))) for column in columns}
        most = max(prose.values(), default=0)
        named = [
            c
            for c in filter(is_text_name, columns)
            if _OUTWEIGHS_A_NAME * prose[c] >= most or folded(c) == "text"
        ]
        ranked = sorted(named or columns, key=prose.__getitem__, reverse=True)
        if len(ranked) == 1 or (ranked and prose[ranked[0]] >= max(1, _CLEAR_LEAD * prose[ranked[1]])):
            return ranked[0]
    raise InputError(f"no column is clearly the text: give --text-column one of {listed(columns)}")
