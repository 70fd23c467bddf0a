"""Walks a folder: each real file once, in natural order."""

import os
from collections.abc import Iterator
from pathlib import Path

from wenju.sources.files import kinds, names
from wenju.sources.items import ReadOptions, Skipped

# A file's absolute path, and its id.
File = tuple[str, str]


def walk(root: str, prefix: str, options: ReadOptions) -> Iterator[File | Skipped]:
    """Yield the files below `root`, and what is skipped. Each id starts with `prefix`."""
    real_root = os.path.realpath(root)
    entered = {real_root}
    # For each folder on the way down, this holds its remaining entries, their ids' prefix and its real path.
    stack: list[tuple[Iterator[os.DirEntry[str]], str, str]] = []

    def enter(path: str, above: str, real: str) -> Iterator[Skipped]:
        label = above.rstrip("/") or names.readable(path)
        try:
            if Path(path, names.RESULT_MARKER).is_file():
                yield Skipped(label, names.EARLIER_RESULT)
                return
            with os.scandir(path) as listing:
                entries = sorted(listing, key=lambda entry: names.natural_order(entry.name))
            stack.append((iter(entries), above, real.rstrip(os.sep) + os.sep))
        except OSError as error:
            yield Skipped(label, error.strerror or "cannot be listed")

    yield from enter(root, prefix, real_root)
    while stack:
        entries, above, real_folder = stack[-1]
        for entry in entries:
            name = above + names.readable(entry.name)
            if options.exclude and names.is_excluded(name, options):
                continue
            is_link = entry.is_symlink()
            real = os.path.realpath(entry) if is_link else real_folder + entry.name
            if names.is_clutter(entry.name):
                yield Skipped(name, "a hidden or system file")
            elif is_link and not os.path.exists(real):  # noqa: PTH110  (Path.exists can raise)
                yield Skipped(name, "a broken link")
            elif real in entered or (is_link and _leads_back(real, real_root, entered)):
                yield Skipped(name, "a link to what is read under another name")
            else:
                if is_link:
                    entered.add(real)
                if entry.is_dir():
                    yield from enter(entry.path, name + "/", real)
                    break  # The loop over this folder's entries resumes once the inner one is done.
                if not entry.is_file():
                    yield Skipped(name, "not a regular file")
                elif not options.include or kinds.is_wanted(name, options):
                    yield entry.path, name
        else:
            stack.pop()


def _leads_back(real: str, real_root: str, entered: set[str]) -> bool:
    """Whether the walk reaches this target anyway, or would come round to its start through it."""
    target = Path(real)
    if Path(real_root).is_relative_to(target):
        return True
    while not names.is_clutter(target.name) and target != target.parent:
        target = target.parent
        if str(target) in entered:
            return True
    return False
