"""Opening and saving a result, without ever losing a user's work."""

from collections.abc import Set
from functools import partial
from pathlib import Path
from typing import NamedTuple

import orjson

from wenju.collection import folder
from wenju.collection.database import DamagedError
from wenju.collection.files import checksum
from wenju.collection.folder import Folder
from wenju.collection.state import Collection
from wenju.methods.model import Model
from wenju.output.views import REPORT, VIEWS, write_views
from wenju.runtime import atomic
from wenju.runtime.errors import InputError, UsageError


class Claim(NamedTuple):
    """What a save knows and is allowed, from which follows whether it may replace a folder's content."""

    force: bool = False
    revision: str | None = None  # the folder's, when the collection was loaded from it or saved there
    edits: Set[str] = frozenset()  # the lines of the collection's history
    taken_back: Set[int | None] = frozenset()  # the checksums of changed files that `apply` has read
    report: bool = True
    views_later: bool = False  # whether the CSV, JSON and report are left to `write_owed_views`


class _Held(NamedTuple):
    """What a folder of any format holds."""

    revision: str
    edits: list[str]
    views: dict[str, int]  # the checksum of the CSV, JSON and report, by name, as wenju wrote them


def read(opened: Folder) -> tuple[Collection, str]:
    """The folder's collection and its revision."""
    if opened.head is None and (marker := folder.marker_of(opened.path))["format"] == 1:
        from wenju.changes import format1

        return format1.read(opened.path, marker), _held(opened).revision
    return opened.read(Model.from_plain), _held(opened).revision


def revision_in(opened: Folder) -> str:
    return _held(opened).revision


def revision_of(path: Path) -> str:
    with folder.reading(path) as opened:
        return revision_in(opened)


def owed_views(opened: Folder) -> list[str]:
    """The names of the views (the CSV, JSON and report) that a save left to be written later."""
    return list((opened.head and opened.head.owed) or ())


def has_report(opened: Folder) -> bool:
    is_written = REPORT in _held(opened).views and (opened.path / REPORT).exists()
    return is_written or REPORT in owed_views(opened)


def write_owed_views(path: Path, collection: Collection, revision: str, *, wait: bool) -> None:
    """Write the views that this revision left for later. Other writers wait only while they are moved in."""
    with folder.reading(path) as opened:
        owed = owed_views(opened) if revision_in(opened) == revision else []
    if not owed:
        return
    with atomic.writing(path), atomic.scratch_in(path) as scratch:
        (written := scratch / "views").mkdir()
        write_views(collection, written, report=REPORT in owed)
        with folder.writing(path, wait=wait) as opened:
            if revision_in(opened) == revision and owed_views(opened):
                opened.add_views(written)


def check(path: Path, claim: Claim) -> None:
    """Refuse a save before the work for it is done. `write` checks again, under the folder's lock."""
    holds_result = folder.is_result(path)
    atomic.require_free(path, holds_result)
    if not holds_result:
        return
    try:
        with folder.reading(path) as opened:
            _require_nothing_lost(opened, claim)
    except InputError as error:
        if not claim.force:
            raise UsageError(f"{error}; --force replaces it") from None
        if isinstance(error, DamagedError | folder.NewerError):
            folder.wipe(path)


def write(opened: Folder, collection: Collection, claim: Claim) -> str:
    """Save the collection, unless that would lose work, and return the new revision."""
    views = _require_nothing_lost(opened, claim) if (opened.path / folder.MARKER).exists() else {}
    if claim.views_later:
        owed = [name for name in VIEWS if name != REPORT or claim.report]
        return opened.write(collection, lambda _: None, views, owed)
    return opened.write(collection, partial(write_views, collection, report=claim.report), views)


def _require_nothing_lost(opened: Folder, claim: Claim) -> dict[str, int]:
    """Refuse if a save would lose edits or a user's file. Return the checksums of wenju's own views."""
    path, held = opened.path, _held(opened)
    if claim.force:
        return held.views
    if claim.revision not in (None, held.revision):
        raise UsageError(f"{path} has changed since this result was loaded: load it again, or force the save")
    if claim.revision is None and not set(held.edits) <= claim.edits:
        raise UsageError(f"{path} holds edits that would be lost: name another folder, or add --force")
    for name in VIEWS:
        is_at_risk = name in held.views or name != REPORT or claim.report
        # Until a folder is settled, its views may still be those of the revision before.
        harmless = (None, held.views.get(name), *claim.taken_back)
        if is_at_risk and opened.is_settled and checksum(path / name) not in harmless:
            cause = "was changed since wenju wrote it" if name in held.views else "was not written by wenju"
            raise UsageError(f"{path / name} {cause}: rename it, or add --force")
    return held.views


def _held(opened: Folder) -> _Held:
    if head := opened.head:
        return _Held(head.revision, [line for line, _ in head.history], head.beside)
    marker = folder.marker_of(opened.path)
    try:
        revision = orjson.dumps(marker).decode()  # Format 1 has no revisions, so its marker serves as one.
        return _Held(revision, list(marker.get("edits", ())), dict(marker.get("beside", ())))
    except (ValueError, TypeError):
        raise DamagedError(opened.path, folder.MARKER) from None
