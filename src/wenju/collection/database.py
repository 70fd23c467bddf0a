"""The SQLite file of a result. Its lock lets one writer in at a time, and its commit makes a change count."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from wenju.runtime.errors import InputError
from wenju.runtime.notices import notice

_TRY_SECONDS = 0.2  # SQLite ignores Ctrl-C while it waits for a lock, so it makes many short tries
_TRIES_BEFORE_NOTICE = 10  # two seconds, after which silence would look like a hang


class Head(NamedTuple):
    """What the folder holds at one revision."""

    revision: str  # random, and new with every change
    batches: list[str]  # the names of the batches' files, in order
    history: list[tuple[str, str]]  # each event's line and name
    checksums: dict[str, int]  # of the files of batches and undo records, by name
    beside: dict[str, int]  # the checksums of the views: the CSV, JSON and report that lie beside `model`
    # The views that are still to be written, each with the permissions that it had, if it existed.
    owed: dict[str, int | None] | None = None

    @property
    def drafts(self) -> str:
        """The name of the folder in `model` where this revision's views wait to be moved into place."""
        return f"drafts-{self.revision}{'-owing' if self.owed else ''}"


class Database:
    """One table of named parts, each with a checksum. The part `head` lists the folder's files."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def begin(self, *, writing: bool, wait: bool = True) -> bool:
        """Start a transaction. Without `wait`, return False if another process is in the way."""
        statement = "BEGIN IMMEDIATE" if writing else "BEGIN"
        # A plain BEGIN takes no lock until something is read.
        return self._patiently(statement, wait=wait) and self._patiently("SELECT 1 FROM sqlite_master")

    def commit(self) -> None:
        self._patiently("COMMIT")

    def head(self) -> Head | None:
        """The current head, or None if nothing was ever committed."""
        content = self.get("head")
        return None if content is None else Head(**orjson.loads(content))

    def get(self, name: str) -> bytes | None:
        """A part's content, or None if the database is empty. A missing or changed part is an error."""
        if not self._connection.execute("SELECT 1 FROM sqlite_master").fetchall():
            return None
        rows = self._connection.execute(
            "SELECT checksum, content FROM parts WHERE name = ?", [name]
        ).fetchall()
        if not rows or not isinstance(rows[0][1], bytes) or zlib.crc32(rows[0][1]) != rows[0][0]:
            raise sqlite3.DatabaseError(f"the part {name} fails its checksum")
        return rows[0][1]

    def put(self, head: Head, parts: dict[str, bytes]) -> None:
        """Store the head and these parts. A part that has not changed is not written again."""
        execute = self._connection.execute
        execute("CREATE TABLE IF NOT EXISTS parts (name TEXT PRIMARY KEY, checksum INTEGER, content BLOB)")
        for name, content in (parts | {"head": orjson.dumps(head._asdict())}).items():
            if not execute("SELECT 1 FROM parts WHERE name = ? AND content = ?", [name, content]).fetchall():
                execute("REPLACE INTO parts VALUES (?, ?, ?)", [name, zlib.crc32(content), content])

    def _patiently(self, statement: str, *, wait: bool = True) -> bool:
        """Run a statement once the database is free. Without `wait`, return False if it is busy."""
        for tries in count():
            try:
                self._connection.execute(statement).fetchall()
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                if not wait:
                    return False
                if tries == _TRIES_BEFORE_NOTICE:
                    notice("Waiting for another wenju to finish with this result.")
        return True


@contextmanager
def opened(path: Path, folder: Any, *, create: bool = False) -> Iterator[Database]:
    """Open the database. What is not committed when the block ends is rolled back.

    `folder` names the result in error messages.
    """
    address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        with closing(
            sqlite3.connect(address, timeout=_TRY_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            database = Database(connection)
            # EXTRA also flushes the folder, without which a power cut could take back a commit.
            # secure_delete leaves nothing of a replaced result in the file.
            for setting in ("synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
                database._patiently(f"PRAGMA {setting}")
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot use {folder}: {error}; check the disk's space and permissions") from error
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise DamagedError(folder, f"model/{path.name}") from error


class DamagedError(InputError):
    """The file `name` of a saved result is missing or has changed."""

    def __init__(self, folder: Any, name: str = "") -> None:
        message = f"{folder} is damaged: {name} is missing or was changed; restore it, or cluster again"
        # Unpickling passes the finished message as the only argument.
        super().__init__(message if name else folder)
