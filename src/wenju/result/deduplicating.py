"""Groups of copies, and the list that is left without them."""

import os
from pathlib import Path

from wenju.output.tables import write_csv
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.reprints import Copy, find_copies
from wenju.runtime.errors import UsageError
from wenju.runtime.notices import counted, notice

LOWEST_THRESHOLD = 0.1


def check(threshold: float, keep_list: str | os.PathLike[str] | None) -> None:
    if not LOWEST_THRESHOLD <= threshold <= 1:
        raise UsageError(f"--threshold must be from {LOWEST_THRESHOLD} to 1, not {threshold}")
    if keep_list is not None and Path(keep_list).exists():
        raise UsageError(f"{keep_list} exists: name a new file")


def deduplicate(corpus: Corpus, threshold: float, keep_list: str | os.PathLike[str] | None) -> list[Copy]:
    copies = find_copies(corpus, threshold)
    dropped = {copy.id for copy in copies if copy.id != copy.kept}
    groups = counted(len(copies) - len(dropped), "group")
    left = counted(len(corpus) - len(dropped), "document")
    notice(f"Found {groups} of copies; keeping one of each leaves {left}.")
    if keep_list is not None:
        write_csv(Path(keep_list), ["id"], ([name] for name in corpus.ids if name not in dropped))
    return copies
