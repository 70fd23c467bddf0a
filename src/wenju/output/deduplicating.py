"""`dupes`: find the copies, and write what remains without them."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wenju.collection.corpus import Corpus
from wenju.collection.frames import Rows
from wenju.output import row_files
from wenju.output.exporting import own_records
from wenju.output.row_files import Records
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted, notice
from wenju.search.copies import Copy, check_threshold, find_copies


@dataclass(frozen=True)
class Deduplication:
    """The options of `dupes`, checked before any reading. It never replaces a file that exists."""

    threshold: float
    to: str | os.PathLike[str] | None = None  # the file for the records that remain
    keep_list: str | os.PathLike[str] | None = None  # the file for their ids alone

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        paths = [Path(path) for path in (self.to, self.keep_list) if path is not None]
        for path in paths:
            if path.exists():
                raise UsageError(f"{path} exists: name a new file")
        if len({path.resolve() for path in paths}) < len(paths):
            raise UsageError("--to and --keep-list name the same file: give each its own")
        if self.to is not None:
            row_files.check(Path(self.to), force=False)

    def run(self, corpus: Corpus, against: Corpus | None = None) -> Rows[Copy]:
        copies, remaining = find_copies(corpus, self.threshold, against)
        if self.to is not None:
            row_files.write(Path(self.to), own_records(corpus, remaining))
            notice(f"Wrote {counted(int(remaining.sum()), 'record')} to {self.to}.")
        if self.keep_list is not None:
            ids = corpus.ids_of(np.flatnonzero(remaining))
            row_files.write(Path(self.keep_list), Records(["id"], lambda: zip(ids), ["id"]))
        return copies
