"""Users' text, made safe to show in a terminal."""

import re

_BREAKS = re.compile(r"[\t-\r\x1c-\x1f\x85\u2028\u2029]+")
_HARMFUL = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with U+FFFD for each character that could upset a terminal.

    Those are the characters that move the cursor, reorder text or cannot be encoded.
    """
    return _HARMFUL.sub("\ufffd", _BREAKS.sub(" ", text))
