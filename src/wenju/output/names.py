"""Names that must not collide: columns, sheets, files."""

from collections.abc import Callable, Iterable


class UniqueNames:
    """Hands out `name`, then `name (2)`, and so on. Names with the same `key` count as the same."""

    def __init__(self, key: Callable[[str], str] = str, taken: Iterable[str] = ()) -> None:
        self._key = key
        self._uses = dict.fromkeys(map(key, taken), 1)

    def claim(self, stem: str, suffix: str = "") -> str:
        name = stem + suffix
        wanted = self._key(name)
        while self._key(name) in self._uses:
            self._uses[wanted] += 1
            name = f"{stem} ({self._uses[wanted]}){suffix}"
        self._uses[self._key(name)] = 1
        return name
