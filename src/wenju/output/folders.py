"""Copy documents into a folder per cluster."""

import re
import shutil
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from wenju.output.names import UniqueNames
from wenju.runtime.atomic import scratch_in, writing
from wenju.runtime.notices import notice
from wenju.runtime.terminal import printable

_NAME_BYTES = 120  # Most file systems allow 255; this leaves room for a number and an extension.
_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,10}\Z")
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\ufffd]')
# Windows reserves these names for devices.
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|\Z)", re.IGNORECASE)


class Entry(NamedTuple):
    label: str  # the name of its folder
    id: str
    source: str  # the document's own file, or ""
    text: str


def write_folders(destination: str | Path, entries: Iterable[tuple[str, str, str, str]]) -> dict[str, Path]:
    """Copy each entry's file, or write its text, into its label's folder; return the folder of each label.

    Only new folders are made: a name that is taken becomes `name (2)`. They appear when all are complete.
    """
    with writing(destination) as target, scratch_in(target) as scratch:
        folder_names = UniqueNames(_folded, taken=(child.name for child in target.iterdir()))
        folders: dict[str, tuple[str, UniqueNames]] = {}
        unreadable = 0
        for entry in map(Entry._make, entries):
            if entry.label not in folders:
                folders[entry.label] = folder_names.claim(_safe(entry.label)), UniqueNames(_folded)
                (scratch / folders[entry.label][0]).mkdir()
            name, file_names = folders[entry.label]
            if not _copy(entry, scratch / name, file_names):
                _write_text(entry, scratch / name, file_names)
                unreadable += bool(entry.source)
        for name, _ in folders.values():
            (scratch / name).rename(target / name)
    if unreadable:
        notice(
            f"{unreadable:,} of the original files are gone or unreadable; their text was written instead."
        )
    return {label: Path(destination, name) for label, (name, _) in folders.items()}


def _copy(entry: Entry, folder: Path, names: UniqueNames) -> bool:
    """Copy the entry's own file. Return False if it has none that can be read."""
    source = Path(entry.source)
    try:
        if not source.is_file():
            return False
        original = source.open("rb")
    except OSError:
        return False
    suffix = source.suffix if _SUFFIX.match(source.suffix) else ""
    stem = PurePosixPath(entry.id).name.removesuffix(suffix)
    with original, (folder / names.claim(_safe(stem), suffix)).open("xb") as copy:
        shutil.copyfileobj(original, copy)
    return True


def _write_text(entry: Entry, folder: Path, names: UniqueNames) -> None:
    with (folder / names.claim(_safe(entry.id.removesuffix(".txt")), ".txt")).open("xb") as file:
        file.write(entry.text.encode(errors="replace"))


def _safe(name: str) -> str:
    """Make the name one that Windows, macOS and Linux all take as it is, and do not hide."""
    name = _FORBIDDEN.sub("_", printable(name))
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or _DEVICE.match(name) else name


def _folded(name: str) -> str:
    """A key that is equal for names that some file system takes for the same."""
    return unicodedata.normalize("NFD", name).upper().casefold()
