"""The result folder: when it may be replaced, and writing it whole."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import orjson

from wenju.output.atomic import new_folder, recover, writing
from wenju.output.report.render import write_report
from wenju.output.tables import write_csv
from wenju.result import rows, store
from wenju.result.reporting import report_of
from wenju.result.state import State
from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.notices import progress

_OURS = ("model", "assignments.csv", "clusters.json", "report.html")


def is_result(path: object) -> bool:
    if not isinstance(path, str | os.PathLike):
        return False
    recover(Path(path))
    return store.is_result(Path(path))


def require_free(folder: Path, replaceable: bool) -> None:
    """Refuse a place that holds something other than what this command writes."""
    with writing(folder) as target:
        if Path.cwd().is_relative_to(target):
            raise UsageError(f"{folder} holds the current folder, so it cannot be replaced: name another")
        if target.exists() and not replaceable and (not target.is_dir() or any(target.iterdir())):
            raise UsageError(f"{folder} exists and is not a wenju result: name a new or empty folder")


def check(folder: Path, force: bool, edits: Sequence[str] = ()) -> None:
    """Refuse to lose a user's work. `edits` are those that the new result has."""
    holds_result = is_result(folder)
    require_free(folder, holds_result)
    if force or not holds_result:
        return
    try:
        manifest = store.read_manifest(folder)
    except InputError as error:
        raise UsageError(f"{error}; --force replaces it") from None
    if not set(manifest["edits"]) <= set(edits):
        raise UsageError(f"{folder} holds edits that would be lost: name another folder, or add --force")
    for name, saved in manifest["beside"].items():
        if store.checksum(folder / name) not in (saved, None):
            raise UsageError(f"{folder / name} was changed since wenju wrote it: rename it, or add --force")


def write(state: State, folder: Path, report: bool) -> None:
    """Files that the user added to the folder are carried over."""
    with new_folder(folder) as draft:
        if report:
            progress("Writing the report")
            write_report(draft / "report.html", report_of(state))
        progress("Saving")
        write_csv(draft / "assignments.csv", rows.Assignment._fields, rows.assignments(state))
        (draft / "clusters.json").write_bytes(orjson.dumps(rows.overview(state), option=orjson.OPT_INDENT_2))
        store.write(state, draft, [path.name for path in draft.iterdir()])
        if folder.exists():
            shutil.copytree(
                folder,
                draft,
                symlinks=True,
                dirs_exist_ok=True,
                ignore=lambda at, _: _OURS if Path(at) == folder else (),
            )
