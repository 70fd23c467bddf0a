"""Divides the inputs into shares, each of which one worker can read by itself."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wenju.runtime.errors import InputError, UsageError
from wenju.sources import formats
from wenju.sources.decoding import with_doubts_joined
from wenju.sources.files import kinds
from wenju.sources.files.folders import File, walk
from wenju.sources.files.names import readable
from wenju.sources.items import Item, ReadOptions, Skipped
from wenju.sources.limits import MB
from wenju.sources.origin import Origin
from wenju.sources.tables.records import read_objects

# Larger shares mean fewer tasks to schedule, and smaller ones spread more evenly over the workers.
_FILES_IN_A_SHARE = 500
# A file of many documents that is larger than this gets a share to itself.
_BIG_FILE_BYTES = MB


class Share:
    """Some of the input, which can be read without the rest."""

    # Whether only this process can read it, as with standard input or Python objects.
    local = False

    @property
    def paths(self) -> tuple[str, ...]:
        """The absolute paths of the files that it reads."""
        return ()

    @property
    def divisible_bytes(self) -> int:
        """The size of its only file, if several workers can usefully split that file's documents, or 0."""
        paths = self.paths
        return _size_of(paths[0]) if len(paths) == 1 and kinds.is_quick_to_parse(paths[0]) else 0

    def read(self) -> Iterator[Item]:
        raise NotImplementedError


@dataclass(frozen=True)
class _FoundFiles(Share):
    """Files that were found in a folder. A broken one is skipped, and the run goes on."""

    folder: str
    entries: tuple[File | Skipped, ...]
    options: ReadOptions

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(entry[0] for entry in self.entries if not isinstance(entry, Skipped))

    def read(self) -> Iterator[Item]:
        paths = self.paths
        if paths and not any(map(os.path.exists, paths)):
            raise InputError(
                f"cannot see the files in {readable(self.folder)}: every worker needs them at this path"
            )
        yield from with_doubts_joined(self._read_each())

    def _read_each(self) -> Iterator[Item]:
        for entry in self.entries:
            if isinstance(entry, Skipped):
                yield entry
                continue
            path, name = entry
            try:
                yield from formats.read_file(Origin(name, name + "/", self.options, path))
            except InputError as error:
                yield Skipped(name, str(error))


@dataclass(frozen=True)
class _NamedFile(Share):
    """A file that the user named. If it is broken, the run stops."""

    origin: Origin

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.origin.path,)

    def read(self) -> Iterator[Item]:
        try:
            yield from formats.read_file(self.origin)
        except InputError as error:
            raise InputError(f"{readable(self.origin.path)}: {error}") from None


@dataclass(frozen=True)
class _StandardInput(Share):
    origin: Origin
    local = True

    def read(self) -> Iterator[Item]:
        try:
            yield from formats.read_pipe(sys.stdin.buffer, self.origin)
        except InputError as error:
            raise InputError(f"standard input: {error}") from None


@dataclass(frozen=True)
class _Objects(Share):
    objects: Iterable[Any]
    options: ReadOptions
    local = True

    def read(self) -> Iterator[Item]:
        try:
            yield from read_objects(self.objects, Origin("input", "", self.options))
        except InputError as error:
            raise InputError(f"the input: {error}") from None


def plan(inputs: Any, options: ReadOptions) -> Iterator[Share]:
    """The shares of one path, "-", a list of path objects, or an iterable of texts or records.

    A list of `str` is texts; in a list that holds a path object, a `str` is a path or "-".
    Paths are checked at once, and folders are walked lazily.
    """
    if isinstance(inputs, str | os.PathLike):
        if not inputs:  # Path("") would be the current folder.
            raise _not_found("")
        inputs = [Path(inputs)]
    if isinstance(inputs, list | tuple) and any(isinstance(item, os.PathLike) for item in inputs):
        paths = [item if isinstance(item, Share) else _checked(os.fspath(item)) for item in inputs]
        return (share for path in paths for share in _shares(path, len(paths) > 1, options))
    if isinstance(inputs, Mapping | bytes) or not isinstance(inputs, Iterable):
        raise UsageError(f"cannot read a {type(inputs).__name__}: give a path, or a list of texts or records")
    return iter([_Objects(inputs, options)])


def _not_found(path: str) -> InputError:
    return InputError(f"no such file or folder: {readable(path)[:200]!r}; check the path")


def _checked(path: str) -> str:
    """The absolute path of an existing file or folder. "-" is returned as it is."""
    if path == "-":
        return path
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a text mistaken for a path)
        raise _not_found(path)
    if not (Path(path).is_dir() or Path(path).is_file()):
        raise InputError(f"{readable(path)} is not a regular file: send it to standard input, and give -")
    return str(Path(path).absolute())


def _shares(path: str | Share, one_of_several: bool, options: ReadOptions) -> Iterator[Share]:
    # The caller has already opened this input, which is a saved result.
    if isinstance(path, Share):
        yield path
        return
    name = "stdin" if path == "-" else readable(Path(os.path.normpath(path)).name)
    prefix = name + "/" if one_of_several else ""
    is_lone = options.needs_many and not one_of_several
    if path == "-":
        yield _StandardInput(Origin(name, prefix, options, is_lone=is_lone))
    elif Path(path).is_dir():
        for run in _runs(walk(path, prefix, options)):
            yield _FoundFiles(path, tuple(run), options)
    else:
        yield _NamedFile(Origin(name, prefix, options, path, is_lone=is_lone))


def _runs(entries: Iterable[File | Skipped]) -> Iterator[list[File | Skipped]]:
    """Group a folder's entries, in order, into the lists that become shares."""
    run: list[File | Skipped] = []
    for entry in entries:
        alone = not isinstance(entry, Skipped) and _is_big_collection(entry[0])
        if run and (alone or len(run) == _FILES_IN_A_SHARE):
            yield run
            run = []
        if alone:
            yield [entry]
        else:
            run.append(entry)
    if run:
        yield run


def _is_big_collection(path: str) -> bool:
    return kinds.kind_by_name(path) in kinds.COLLECTIONS and _size_of(path) > _BIG_FILE_BYTES


def _size_of(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:  # The reader will report the fault.
        return 0
