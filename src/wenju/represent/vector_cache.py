"""The embeddings that this user's runs have made, so that no text is embedded twice.

The cache holds hashes of texts, never a text. An embedding still says much about its text, so only the
user may read the folder. A run works without the cache, only slower.
"""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wenju.runtime import cache

MOST_BYTES = 256 << 20  # past this size, the oldest embeddings are deleted
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def folder() -> Path:
    return cache.folder() / "embeddings"


def fetch(model: str, texts: Sequence[str]) -> list[NDArray | None]:
    """Each text's embedding by the model with this stamp, or None."""
    with _opened() as database:
        query = "SELECT vector FROM embeddings WHERE key = ?"
        rows = (database.execute(query, [_key(model, text)]).fetchone() for text in texts)
        return [row and np.frombuffer(row[0], np.float16) for row in rows]
    return [None] * len(texts)  # This is reached if the database failed.


def store(model: str, texts: Sequence[str], vectors: NDArray[np.float16]) -> None:
    with _opened() as database:
        rows = ((_key(model, text), vector.tobytes()) for text, vector in zip(texts, vectors, strict=True))
        database.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", rows)
        database.execute(
            "DELETE FROM embeddings WHERE rowid <= (SELECT max(rowid) FROM embeddings) - ?",
            [MOST_BYTES // vectors[0].nbytes],
        )


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    """Open the cache for one transaction. A database error ends the block quietly.

    If the file cannot be opened, an empty database in memory stands in. A damaged file is deleted.
    """
    path = folder() / "1.sqlite"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = sqlite3.connect(path)
    except (OSError, sqlite3.Error):
        database = sqlite3.connect(":memory:")
    try:
        with closing(database), database:
            with suppress(sqlite3.Error):  # The block's own statement then fails, and is handled below.
                database.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB UNIQUE, vector BLOB)")
            yield database
    except sqlite3.Error as error:
        if error.sqlite_errorcode in _DAMAGED:
            with suppress(OSError):
                path.unlink()


def _key(model: str, text: str) -> bytes:
    return hashlib.blake2b(f"{model}\n{text}".encode(), digest_size=16).digest()
