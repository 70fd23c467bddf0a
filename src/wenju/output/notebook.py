"""A table for `_repr_html_`."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any


def notebook_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    body = "".join(_row("td", row) for row in rows)
    # The classes keep a notebook from typesetting the text between two dollar signs.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<thead>{_row('th', columns)}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: Sequence[Any]) -> str:
    return "<tr>" + "".join(_cell(tag, cell) for cell in cells) + "</tr>"


def _cell(tag: str, cell: Any) -> str:
    if cell is None:
        cell = ""
    text = f"{cell:.3f}" if isinstance(cell, float) else str(cell)
    side = "left" if isinstance(cell, str) else "right"
    return f'<{tag} style="text-align:{side}">{escape(text)}</{tag}>'
