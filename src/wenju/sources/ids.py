"""Makes ids unique by adding #2, #3 and so on to repeats."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from hashlib import blake2b

_BUCKETS = 1 << 16  # Many short arrays keep each insertion cheap.
_MOST_DIGITS = 18  # A longer id is no row number, and int() is slow on a very long one.


class UniqueIds:
    """Call it on batch after batch of ids.

    The ids 1, 2, 3, ... take no memory. Any other takes 8 bytes: it is remembered by an 80-bit digest,
    of which 16 bits choose a sorted array.
    """

    def __init__(self) -> None:
        self.repeats = 0
        self._counted_to = 0  # The ids from 1 to this number are taken.
        self._digests: dict[int, array[int]] = {}
        self._last_suffix: dict[str, int] = {}

    def __call__(self, ids: Iterable[str]) -> list[str]:
        return [name if self._claim(name) else self._renamed(name) for name in ids]

    def _claim(self, name: str) -> bool:
        """Take the id if it is free, and return whether it was."""
        if name.isdecimal() and name.isascii() and name[0] != "0" and len(name) <= _MOST_DIGITS:
            number = int(name)
            if number <= self._counted_to:
                return False
            if number == self._counted_to + 1 and not self._digests:
                self._counted_to = number
                return True
        digest, bucket = divmod(int.from_bytes(blake2b(name.encode(), digest_size=10).digest()), _BUCKETS)
        known = self._digests.get(bucket)
        if known is None:
            known = self._digests[bucket] = array("Q")
        place = bisect_left(known, digest)
        if place < len(known) and known[place] == digest:
            return False
        known.insert(place, digest)
        return True

    def _renamed(self, name: str) -> str:
        self.repeats += 1
        suffix = self._last_suffix.get(name, 1) + 1
        while not self._claim(f"{name}#{suffix}"):
            suffix += 1
        self._last_suffix[name] = suffix
        return f"{name}#{suffix}"
