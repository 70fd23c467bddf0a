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

_GLANCE_SECONDS = 0.2  # SQLite hears no Ctrl-C while it waits for a lock, so it waits in short spells
_SPELLS_BEFORE_NOTICE = 10


class Head(NamedTuple):
    """What the folder holds at one revision."""

    revision: str  # random, and new with every change
    batches: list[str]  # names
    history: list[tuple[str, str]]  # each event's line and name
    checksums: dict[str, int]  # of the files of batches and undo records, by name
    beside: dict[str, int]  # the checksum of each file that wenju wrote beside `model`
    # The files beside `model` that are still to be written, and the permissions that they had.
    owed: dict[str, int | None] | None = None

    @property
    def drafts(self) -> str:
        """The folder in `model` whose files are to be moved into place."""
        return f"drafts-{self.revision}{'-owing' if self.owed else ''}"


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def begin(self, *, writing: bool, wait: bool = True) -> bool:
        """Start a transaction. Without `wait`, return False if another process is in the way."""
        statement = "BEGIN IMMEDIATE" if writing else "BEGIN"
        return self._patiently(statement, wait) and self._patiently("SELECT 1 FROM sqlite_master", True)

    def commit(self) -> None:
        self._patiently("COMMIT", True)

    def head(self) -> Head | None:
        """None if nothing was ever committed."""
        content = self.get("head")
        return None if content is None else Head(**orjson.loads(content))

    def get(self, name: str) -> bytes | None:
        if not self._connection.execute("SELECT 1 FROM sqlite_master").fetchall():
            return None
        rows = self._connection.execute(
            "SELECT checksum, content FROM parts WHERE name = ?", [name]
        ).fetchall()
        if not rows or not isinstance(rows[0][1], bytes) or zlib.crc32(rows[0][1]) != rows[0][0]:
            raise sqlite3.DatabaseError(f"the part {name} fails its checksum")
        return rows[0][1]

    def put(self, head: Head, parts: dict[str, bytes]) -> None:
        execute = self._connection.execute
        execute("CREATE TABLE IF NOT EXISTS parts (name TEXT PRIMARY KEY, checksum INTEGER, content BLOB)")
        for name, content in (parts | {"head": orjson.dumps(head._asdict())}).items():
            if not execute("SELECT 1 FROM parts WHERE name = ? AND content = ?", [name, content]).fetchall():
                execute("REPLACE INTO parts VALUES (?, ?, ?)", [name, zlib.crc32(content), content])

    def _patiently(self, statement: str, wait: bool) -> bool:
        for spell in count():
            try:
                self._connection.execute(statement).fetchall()
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                if not wait:
                    return False
                if spell == _SPELLS_BEFORE_NOTICE:
                    notice("Waiting for another wenju to finish with this result.")
        return True


@contextmanager
def opened(path: Path, folder: Any, *, create: bool = False) -> Iterator[Database]:
    """What is not committed when the block ends is rolled back. `folder` names the result in messages."""
    address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        with closing(
            sqlite3.connect(address, timeout=_GLANCE_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            database = Database(connection)
            # EXTRA also flushes the folder, without which a power cut could take back a commit. A replaced
            # result must leave nothing of itself in the file.
            for setting in ("synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
                database._patiently(f"PRAGMA {setting}", True)
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot use {folder}: {error}; check the disk's space and permissions") from error
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise DamagedError(folder, f"model/{path.name}") from error


class DamagedError(InputError):
    def __init__(self, folder: Any, name: str = "") -> None:
        remedy = "restore it, or cluster again"
        super().__init__(
            f"{folder} is damaged: {name} is missing or was changed; {remedy}" if name else folder
        )
