"""Turns any cell or Python object into a plain value: one that JSON holds exactly."""

import datetime
import math
import re
from collections.abc import Mapping
from typing import Any

import orjson

from wenju.runtime.errors import InputError
from wenju.sources.limits import VALUE_DEPTH

# A cell or a line that holds only these is blank. Old DOS programs end a file with \x1a.
BLANKS = "\0\x1a \t\r\n\xa0\u3000"
# orjson holds integers of 64 bits, signed or not.
LARGEST_SIGNED, _LARGEST_UNSIGNED = 2**63 - 1, 2**64 - 1
_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_text(text: str) -> str:
    """The text with U+FFFD in place of each lone surrogate, which UTF-8 cannot hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def plain(value: Any, depth: int = 0) -> Any:
    """The value as None, bool, int, float, str, list or dict. NaN becomes None; what JSON lacks, text."""
    if isinstance(value, str):
        return valid_text(str(value))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if -LARGEST_SIGNED - 1 <= value <= _LARGEST_UNSIGNED else str(value)
    if isinstance(value, float):
        if math.isfinite(value):
            return float(value)
        return None if math.isnan(value) else str(value)
    if depth > VALUE_DEPTH:
        raise InputError(f"values are nested more than {VALUE_DEPTH} deep: flatten them")
    if isinstance(value, Mapping):
        return {valid_text(str(name)): plain(inner, depth + 1) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner, depth + 1) for inner in value]
    return _plain_object(value, depth)


def _plain_object(value: Any, depth: int) -> Any:
    # These are pandas' missing values, known by name so that pandas need not be imported.
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth + 1)
    return valid_text(str(value))


def as_text(value: Any) -> str:
    """A plain value as text; a list, such as an article's paragraphs, gives a line for each item."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else orjson.dumps(value).decode()
