"""Write a file or a folder whole or not at all, whether the run fails, is killed or fills the disk."""

import errno
import os
import platform
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wenju.runtime.errors import InputError, UsageError
from wenju.runtime.exchange import exchange
from wenju.runtime.terminal import printable

_DRAFT = ".wenju-draft"
_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600  # a week, which is far longer than any run


@contextmanager
def new_file(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to. That file replaces `path` if the block succeeds."""
    with writing(path) as target:
        if target.exists() and not target.is_file():
            raise OSError("it is not an ordinary file")
        with scratch_in(target.parent) as scratch:
            draft = scratch / target.name
            yield draft
            keep_permissions(target, draft)
            flush(draft)
            draft.replace(target)


@contextmanager
def new_folder(path: str | Path, *, only_if_empty: bool = False) -> Iterator[Path]:
    """Yield an empty folder to fill. It replaces `path`, and all that is in it, if the block succeeds.

    Where the system cannot swap two folders in one step, the old one is first renamed to a backup.
    """
    recover(path)
    with writing(path) as target:
        if target.exists() and not target.is_dir():
            raise OSError("it is not a folder")
        with scratch_in(target.parent) as scratch:
            draft = scratch / "new"
            draft.mkdir()
            yield draft
            keep_permissions(target, draft)
            _discard_backup(target, scratch / "older")
            if only_if_empty and target.exists():
                target.rmdir()  # This fails if another run has filled it meanwhile.
            if not target.exists():
                draft.rename(target)
            elif not exchange(draft, target):
                try:
                    target.rename(_backup(target))
                    draft.rename(target)
                finally:
                    recover(target)
                _discard_backup(target, scratch / "old")
            flush(target.parent)


def flush(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk and safe from a power cut."""
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder, and its file system needs no help.
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network file systems cannot do it.
            raise
    finally:
        os.close(descriptor)


def require_free(folder: Path, replaceable: bool) -> None:
    """Refuse an output folder that holds the current folder, or holds anything and is not `replaceable`."""
    with writing(folder) as target:
        if Path.cwd().is_relative_to(target):
            raise UsageError(f"{folder} holds the current folder, so it cannot be replaced: name another")
        if target.exists() and not replaceable and (not target.is_dir() or any(target.iterdir())):
            raise UsageError(f"{folder} exists and is not a wenju result: name a new or empty folder")


def recover(path: str | Path) -> None:
    """Put back the old folder if `new_folder` was killed between its two renames. Call it before reading."""
    with writing(path) as target:
        if not os.path.lexists(target) and os.path.lexists(_backup(target)):
            _backup(target).rename(target)


@contextmanager
def writing(path: str | Path) -> Iterator[Path]:
    """Yield `path` with its links followed, and turn an OSError in the block into a one-line error."""
    try:
        yield Path(os.path.realpath(path))
    except OSError as error:
        cause = error.strerror or str(error)
        if isinstance(error, FileExistsError | NotADirectoryError):
            cause = "a file stands where a folder is needed"
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = "free some space or choose another disk" if full else "choose another path"
        raise InputError(printable(f"Cannot write {path}: {cause}; {remedy}")) from error


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder that is removed after the block or, if the run is killed, by the next one.

    Its name holds the machine and the process, so that a later run can tell whether it is still in use.
    """
    folder.mkdir(parents=True, exist_ok=True)
    own_prefix = f"{_DRAFT}-{_digest(platform.node())}-"
    for draft in folder.glob(f"{_DRAFT}-*"):
        with suppress(OSError, ValueError, OverflowError):
            if _is_abandoned(draft, own_prefix):
                shutil.rmtree(draft)
    scratch = folder / f"{own_prefix}{os.getpid()}-{os.urandom(4).hex()}"
    try:
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _is_abandoned(draft: Path, own_prefix: str) -> bool:
    import psutil

    if draft.name.startswith(own_prefix) and not psutil.pid_exists(int(draft.name.split("-")[-2])):
        return True
    # Only age can tell for another machine's draft, or when the process number is in use again.
    return time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS


def _backup(target: Path) -> Path:
    return target.parent / f".wenju-backup-{_digest(target.name)}"


def _discard_backup(target: Path, grave: Path) -> None:
    """Move a backup into the scratch folder to be deleted there, so `recover` never finds half of one."""
    with suppress(FileNotFoundError):
        _backup(target).rename(grave)


def keep_permissions(target: Path, draft: Path) -> None:
    """Give the draft the target's permissions, if the target exists and the file system has them."""
    with suppress(OSError):
        shutil.copymode(target, draft)


def _digest(name: str) -> str:
    return f"{zlib.crc32(os.fsencode(name)):08x}"
