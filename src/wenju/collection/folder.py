"""The result folder. docs/results.md describes the format.

The views are the three files for people: the CSV, the JSON and the report. The packs are the files of
batches and undo records, which never change.

A change has three steps. It writes its new files under names of their own, and flushes them. It commits in
the database. Then it settles: it moves the views into place, and removes the files that nothing needs.
If a process is killed before settling, the next one to open the folder does it.

A change may leave the views for later. Settling then removes the old ones, so that none looks current,
and the head says that they are owed until someone has written them.
"""

import os
import shutil
import stat
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import zstandard

from wenju.arrays.packs import pack, unpack
from wenju.collection import database
from wenju.collection.batch import Arrays, to_save
from wenju.collection.corpus import Corpus, Listing, new_name
from wenju.collection.database import DamagedError, Database, Head
from wenju.collection.files import Saved, checksum
from wenju.collection.history import Event
from wenju.collection.shelf import LocalShelf
from wenju.collection.state import Collection, ModelReader
from wenju.runtime import atomic, threads
from wenju.runtime.errors import InputError
from wenju.runtime.notices import notice

FORMAT = 2
MARKER, DATABASE = "model/wenju.json", "model/collection.sqlite"
PACKS, SEARCH = "model/packs", "model/search"

_FORMAT_1_FILE = "model/placement.arrays"
_PARTS = ("settings", "documents", "assignments", "clusters", "model")  # the keys of `Collection.plain`
_GONE = ".gone"  # an empty draft with this suffix says that the view of that name is to be removed

Views = Callable[[Path], None]  # writes the views into a folder


class NewerError(InputError):
    """The folder has a format that this release does not know."""


def is_result(path: object) -> bool:
    """Whether this is the folder of a saved result, even a damaged one."""
    if not isinstance(path, str | os.PathLike):
        return False
    atomic.recover(Path(path))
    # Path.is_file would raise on a long text that was mistaken for a path.
    return any(os.path.isfile(Path(path, name)) for name in (MARKER, DATABASE, _FORMAT_1_FILE))  # noqa: PTH113


def marker_of(folder: Path) -> dict[str, Any]:
    """Read wenju.json, which every format has. Refuse a folder that is no result, or is of a newer format."""
    if not is_result(folder):
        raise InputError(f"{folder} is not a saved wenju result: make one with wenju cluster INPUT -o DIR")
    try:
        marker = orjson.loads((folder / MARKER).read_bytes())
        is_newer = marker["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        raise DamagedError(folder, MARKER) from None
    if is_newer:
        raise NewerError(
            f"{folder} was saved by a newer wenju (format {marker['format']}): upgrade to open it"
        )
    return marker


def wipe(folder: Path) -> None:
    """Empty a result that cannot be opened, so that a save can replace it."""
    with atomic.writing(folder):
        (folder / DATABASE).unlink(missing_ok=True)
        (folder / MARKER).write_bytes(orjson.dumps({"format": FORMAT}))


def search_folder(corpus: Corpus) -> Path | None:
    """Where the corpus's search index is kept; None unless all its batches are saved in one result."""
    held = corpus.shelf.held if isinstance(corpus.shelf, LocalShelf) else []
    results = {batch.path.parents[2] if isinstance(batch, Saved) else None for batch in held}
    result = results.pop() if len(results) == 1 else None
    return result / SEARCH if result else None


class Folder:
    """A result's folder during one transaction. `head` is None if it is new, or still of format 1."""

    def __init__(self, path: Path, store: Database | None) -> None:
        self.path, self._store = path, store
        self.head = store.head() if store else None

    def read(self, read_model: ModelReader) -> Collection:
        """Read the collection, after checking every pack against its checksum."""
        head, store = self.head, self._store
        if not head or not store:
            raise DamagedError(self.path, DATABASE)
        files = {name: Saved(self._pack(name).absolute()) for name in head.checksums}
        for name, found in zip(files, threads.each(checksum, map(self._pack, files)), strict=True):
            if found != head.checksums[name]:
                raise DamagedError(self.path, f"{PACKS}/{name}")
        try:
            plain = {name: unpack(store.get(name)) for name in _PARTS}
            listings = tuple(_listing(name, files[name]) for name in head.batches)
        except zstandard.ZstdError:
            raise DamagedError(self.path, "model") from None
        history = tuple(Event(line, name, files.get(name)) for line, name in head.history)
        shelf = LocalShelf(files[name] for name in head.batches)
        return Collection.from_plain(plain, shelf, listings, history, read_model)

    def write(
        self, collection: Collection, views: Views, replaceable: Mapping[str, int], owed: Sequence[str] = ()
    ) -> str:
        """Commit the collection, and return its revision.

        `replaceable` names the existing views that wenju wrote, and so may remove. `owed` names the views
        that are left for `add_views`.
        """
        assert self._store
        permissions = {name: self._permissions(name) for name in owed}
        head = Head(new_name(), batches=[], history=[], checksums={}, beside={}, owed=permissions or None)
        drafts = self.path / "model" / head.drafts
        try:
            for made in (drafts, self.path / PACKS):
                made.mkdir(exist_ok=True)
            # Packing needs no GIL and the report hardly a second core, so they are done side by side.
            checksums, _ = threads.alongside(partial(self._write_packs, collection), partial(views, drafts))
            beside = self._finished_views(drafts)
            for name in replaceable.keys() - beside.keys():  # such as the old report, after --no-report
                (drafts / f"{name}{_GONE}").touch()
            parts = dict(threads.each(lambda part: (part[0], pack(part[1])), collection.plain().items()))
            head = head._replace(
                batches=[listing.name for listing in collection.corpus.listings],
                history=[(event.line, event.name) for event in collection.history],
                checksums=checksums,
                beside=beside,
            )
            for made in (drafts, self.path / PACKS, self.path / "model"):
                atomic.flush(made)
            self._store.put(head, parts)
        except BaseException:
            self.settle()
            raise
        self._commit()
        return head.revision

    def add_views(self, written: Path) -> None:
        """Move in the owed views from the folder `written`. A user's file of the same name is kept."""
        assert self._store and self.head
        head = self.head._replace(owed=None)
        drafts = written.rename(self.path / "model" / head.drafts)
        for taken in [draft for draft in drafts.iterdir() if os.path.lexists(self.path / draft.name)]:
            taken.unlink()
        beside = self._finished_views(drafts)
        for made in (drafts, drafts.parent):
            atomic.flush(made)
        self._store.put(head._replace(beside=beside), {})
        self._commit()

    @property
    def _owed(self) -> dict[str, int | None]:
        return (self.head.owed or {}) if self.head else {}

    def _finished_views(self, drafts: Path) -> dict[str, int]:
        """Flush the drafts, give owed views their old permissions back, and return the checksums by name."""
        checksums = dict(threads.each(_finished, list(drafts.iterdir())))
        for name, permissions in self._owed.items():
            if permissions is not None:
                with suppress(OSError):
                    (drafts / name).chmod(permissions)
        return checksums

    def _permissions(self, name: str) -> int | None:
        """A view's permissions or, if it is owed, those that it had. None if it never existed."""
        with suppress(OSError):
            return stat.S_IMODE((self.path / name).stat().st_mode)
        return self._owed.get(name)

    def _commit(self) -> None:
        assert self._store
        self._store.commit()
        # The change now counts, whatever follows. If another writer has taken the lock, it settles for us.
        try:
            if self._store.begin(writing=True, wait=False):
                self.head = self._store.head()
                self.settle()
        except OSError as error:
            if not self.path.joinpath(MARKER).exists():
                raise
            notice(f"Saved, but {error.filename} could not be replaced ({error.strerror}); a later run will.")

    @property
    def is_settled(self) -> bool:
        return not self.head or not (self.path / "model" / self.head.drafts).exists()

    def settle(self) -> None:
        """Make the files agree with the database. It needs the writer's lock, and can be repeated."""
        if self.head and not self.is_settled:
            self._publish(self.head)
        _remove([*(self.path / "model").glob("drafts-*"), *self._unused_packs()])

    def _publish(self, head: Head) -> None:
        """Move the head's drafts into place, and remove from `model` whatever this format doesn't use."""
        model, marker = self.path / "model", orjson.dumps({"format": FORMAT})
        if checksum(self.path / MARKER) != zlib.crc32(marker):
            with atomic.new_file(self.path / MARKER) as draft:
                draft.write_bytes(marker)
            atomic.flush(model)
        for draft in (model / head.drafts).iterdir():
            if draft.suffix == _GONE:
                (self.path / draft.stem).unlink(missing_ok=True)
            else:
                atomic.keep_permissions(self.path / draft.name, draft)
                draft.replace(self.path / draft.name)
        atomic.flush(self.path)
        kept = tuple(Path(name).name for name in (MARKER, DATABASE, PACKS, SEARCH))
        # A search file's name starts with that of the last batch which it covers.
        stale = [
            path for path in (self.path / SEARCH).glob("*") if path.name.split("-")[0] not in head.batches
        ]
        _remove([*stale, *(p for p in model.iterdir() if not p.name.startswith(kept))])

    def _unused_packs(self) -> list[Path]:
        needed = self.head.checksums if self.head else {}
        return [path for path in (self.path / PACKS).glob("*") if path.name not in needed]

    def _pack(self, name: str) -> Path:
        return self.path / PACKS / name

    def _write_packs(self, collection: Collection) -> dict[str, int]:
        """Write the packs that the folder lacks. Returns the checksums of all that the collection needs."""
        known = self.head.checksums if self.head else {}
        corpus = collection.corpus
        held = corpus.shelf.held if isinstance(corpus.shelf, LocalShelf) else [None] * len(corpus.listings)
        contents: dict[str, Any] = {event.name: event.undo for event in collection.history if event.undo}
        contents |= {listing.name: batch for listing, batch in zip(corpus.listings, held, strict=True)}
        checksums = {name: known[name] for name in contents if name in known and self._pack(name).exists()}
        unpacked = {
            number: (listing,)
            for number, listing in enumerate(corpus.listings)
            if listing.name not in checksums and not isinstance(contents[listing.name], Saved)
        }
        # Each batch is packed where it is held, so that a Dask worker sends a fraction of the bytes.
        names = (listing.name for (listing,) in unpacked.values())
        # This thread waits for the disk, so that the pool's threads can go on packing.
        checksums |= map(self._write_pack, zip(names, corpus.shelf.each(_packed, unpacked), strict=True))
        rest = [(name, content) for name, content in contents.items() if name not in checksums]
        return checksums | dict(threads.each(self._write_pack, rest))

    def _write_pack(self, named: tuple[str, bytes | Saved]) -> tuple[str, int]:
        """Write a pack, or take it from another result. Returns its name and its checksum."""
        name, content = named
        if isinstance(content, bytes):
            self._pack(name).write_bytes(content)
            atomic.flush(self._pack(name))
            return name, zlib.crc32(content)
        if not content.path.exists():
            raise content.gone()
        try:
            self._pack(name).hardlink_to(content.path)  # Packs never change, so results can share them.
        except OSError:
            shutil.copyfile(content.path, self._pack(name))
        return _finished(self._pack(name))


@contextmanager
def reading(path: Path) -> Iterator[Folder]:
    """Yield the folder at its current revision. No writer can commit until the block ends."""
    marker_of(path)
    if not (path / DATABASE).exists():
        yield Folder(path, None)
        return
    with database.opened(path / DATABASE, path) as store:
        store.begin(writing=False)
        folder = Folder(path, store)
        yield folder
        is_settled = folder.is_settled
    if not is_settled:  # If the folder is read-only or locked, this is left to the next writer.
        with suppress(OSError, InputError), database.opened(path / DATABASE, path) as store:
            if store.begin(writing=True, wait=False):
                Folder(path, store).settle()


@contextmanager
def writing(path: Path, *, wait: bool = True) -> Iterator[Folder]:
    """Yield the folder, and keep other writers waiting. A new folder appears only if the block succeeds."""
    if not is_result(path):
        with atomic.new_folder(path, only_if_empty=True) as draft:
            (draft / "model").mkdir()
            with database.opened(draft / DATABASE, path, create=True) as store:
                store.begin(writing=True)
                yield Folder(draft, store)
        return
    with atomic.writing(path), database.opened(path / DATABASE, path, create=True) as store:
        if not store.begin(writing=True, wait=wait):
            raise InputError(f"another wenju is changing {path}")
        folder = Folder(path, store)
        folder.settle()
        yield folder


def _listing(name: str, file: Saved) -> Listing:
    opened = file.open()
    return Listing(name, *(opened[field] for field in Listing._fields[1:]))


def _packed(arrays: Arrays, listing: Listing) -> bytes:
    return pack(to_save(arrays) | listing._asdict())


def _finished(path: Path) -> tuple[str, int]:
    """Flush a file, and return its name and its checksum."""
    atomic.flush(path)
    return path.name, checksum(path) or 0


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # Windows keeps a file that a reader has open; a later change removes it.
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
