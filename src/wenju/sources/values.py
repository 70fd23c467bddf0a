"""Any cell or Python object as a value that JSON carries exactly."""

import datetime
import math
import re
from collections.abc import Mapping
from typing import Any

import orjson

from wenju.runtime.errors import InputError
from wenju.sources.limits import VALUE_DEPTH

_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def plain(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        return valid_text(str(value))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if -(1 << 63) <= value < 1 << 64 else str(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if depth > VALUE_DEPTH:
        raise InputError(f"values are nested more than {VALUE_DEPTH} deep: flatten them")
    if isinstance(value, Mapping):
        return {valid_text(str(name)): plain(inner, depth + 1) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner, depth + 1) for inner in value]
    return _plain_object(value, depth)


def _plain_object(value: Any, depth: int) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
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
