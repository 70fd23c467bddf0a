"""Any value as JSON."""

import json
from typing import Any

import orjson


def json_bytes(value: Any) -> bytes:
    """Encode the value. NaN and infinities become null, and what JSON has no type for becomes text."""
    try:
        return orjson.dumps(value, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError:
        # orjson refuses integers past 64 bits and lone surrogates, both of which JSON input can hold.
        finite = json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)
        return json.dumps(finite, separators=(",", ":")).encode()


def json_text(value: Any) -> str:
    return json_bytes(value).decode()


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
