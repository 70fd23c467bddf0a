"""The rows of CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from typing import Any

from wenju.sources.decoding import open_text
from wenju.sources.items import Skipped
from wenju.sources.limits import DOCUMENT_BYTES, with_bounded_lines
from wenju.sources.origin import Origin
from wenju.sources.tables.columns import is_usual_name
from wenju.sources.tables.figures import possible_marks
from wenju.sources.tables.headers import Row, Table, table_of

# On a tie the earlier wins: a comma in every row of a semicolon file is a decimal comma.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SAMPLE_CHARACTERS = 1 << 15
_SAMPLE_LINES = 30


def delimited_table(stream: Any, origin: Origin, asked_for: Sequence[str], spaces: bool = False) -> Table:
    """With `spaces`, runs of white space may separate the cells too."""
    csv.field_size_limit(max(csv.field_size_limit(), DOCUMENT_BYTES))
    text = open_text(with_bounded_lines(stream), origin.options.encoding, newline="")
    opening = text.readlines(_SAMPLE_CHARACTERS)
    opening += [line for _ in range(_SAMPLE_LINES - len(opening)) if (line := text.readline())]
    if opening and (declared := _DECLARED.fullmatch(opening[0])):
        opening[0], separator = "\n", declared[1]
    else:
        separator = _separator(opening, _SEPARATORS + " " * spaces)
    if spaces and separator in (" ", _NO_SEPARATOR) and (figures := _figures_after_names(opening)):
        named = (line.strip().rsplit(None, figures) for line in chain(opening, text))
        return table_of(enumerate(named, 1), origin.name, asked_for)
    rows = _rows(chain(opening, text), separator, _has_quoting(opening, separator), origin.name)
    return table_of(rows, origin.name, asked_for)._replace(separator=separator)


def _figures_after_names(lines: list[str]) -> int:
    """How many figures end each row, if rows differ in length only because some names hold spaces."""
    rows = [line.split() for line in lines if line.strip() and '"' not in line]
    named = [row for row in rows if not possible_marks(row[0]) and possible_marks(row[-1])]
    endings = {len(list(takewhile(possible_marks, reversed(row)))) for row in named}
    return endings.pop() if len(endings) == 1 and len(set(map(len, named))) > 1 else 0


def _reader(lines: Iterable[str], separator: str, quoting: bool = True, strict: bool = False) -> Any:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        strict=strict,
    )


def _separator(lines: list[str], candidates: str) -> str:
    """The one that gives most rows the same number of cells. csv.Sniffer is misled by titles and by prose."""
    scores = {}
    for separator in candidates:
        if not any(separator in line for line in lines):
            continue
        rows = [
            row for row in _reader(lines, separator, _has_quoting(lines, separator)) if "".join(row).strip()
        ]
        if rows and len(rows[0]) == 1 and is_usual_name(rows[0][0]) and not _has_header(rows):
            continue
        below_titles = rows[next((n for n, row in enumerate(rows[:10]) if len(row) > 1), 0) :]
        lengths = Counter(len(row) for row in below_titles if len(row) > 1)
        agreeing = max(lengths.values(), default=0)
        if agreeing and (
            _has_header(rows) or (agreeing >= 0.7 * len(below_titles) and 3 * agreeing > len(rows))
        ):
            scores[separator] = (_has_header(rows), agreeing / len(rows))
    return max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)


def _has_header(rows: list[list[str]]) -> bool:
    return any(len(row) > 1 and any(map(is_usual_name, row)) for row in rows[:10])


def _has_quoting(lines: list[str], separator: str) -> bool:
    """TSV and plain lines are often written without it, and then a quote is just a character."""
    if separator not in ("\t", _NO_SEPARATOR):
        return True
    reader = _reader(lines, separator, strict=True)
    try:
        for _ in reader:
            pass
    except csv.Error as error:
        return (
            "end of data" in str(error) and len(lines) >= _SAMPLE_LINES
        )  # The sample may end inside a cell.
    return True


def _rows(lines: Iterable[str], separator: str, quoting: bool, source: str) -> Iterator[Row | Skipped]:
    reader = _reader(lines, separator, quoting, strict=True)
    done = 0
    while True:
        try:
            for cells in reader:
                yield done + 1, cells
                done = reader.line_num
            return
        except csv.Error as error:
            span = f"{done + 1}" if reader.line_num == done + 1 else f"{done + 1}-{reader.line_num}"
            yield Skipped(f"{source}:{span}", f"a quote is unclosed or misplaced ({error}): double it")
            done = reader.line_num
