"""File names: their order, their spelling, and which of them to read."""

import fnmatch
import re
from functools import cache
from unicodedata import normalize

from wenju.sources.items import ReadOptions

# A folder that holds this file is a saved result, and is not read as documents.
RESULT_MARKER = "model/wenju.json"
EARLIER_RESULT = "an earlier wenju result"
_DIGITS = re.compile(r"([0-9]+)")
_SYSTEM_FILES = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "icon\r"})


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that ignores case and puts 2.txt before 10.txt."""
    parts: list = _DIGITS.split(name.lower())
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def readable(name: str) -> str:
    """A name with each part that is not UTF-8 read as GBK, as Chinese Windows writes them."""
    if name.isascii():
        return name
    if "/" in name:
        return "/".join(map(readable, name.split("/")))
    data = name.encode("utf-8", "surrogateescape")
    if data.decode("utf-8", "ignore") == name:
        return name
    return data.decode("gb18030", "backslashreplace")


def is_clutter(name: str) -> bool:
    """Whether it is a hidden file, an Office lock file, or one that the operating system left."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def is_excluded(path: str, options: ReadOptions) -> bool:
    return bool(options.exclude and _matcher(options.exclude).match(normalize("NFC", path)))


def is_included(path: str, options: ReadOptions) -> bool:
    return not options.include or bool(_matcher(options.include).match(normalize("NFC", path)))


@cache
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """An expression that matches a path if a pattern fits any run of its whole parts.

    Patterns and paths are both normalized, since macOS spells é as an e and an accent.
    """
    cores = (
        normalize("NFC", pattern).replace("\\", "/").removeprefix("./").replace("**/", "").strip("/")
        for pattern in patterns
    )
    globs = (f"{before}{core}{after}" for core in cores for before in ("", "*/") for after in ("", "/*"))
    return re.compile("|".join(map(fnmatch.translate, globs)), re.IGNORECASE)
