"""The way back to pandas: a DataFrame's own index, and lists of rows that can become a DataFrame."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wenju.runtime.errors import import_extra
from wenju.sources.values import plain

Row = TypeVar("Row", bound=tuple[Any, ...])


def pandas() -> Any:
    return import_extra("pandas", "pandas", "to_frame")


class FrameIndex(NamedTuple):
    """The labels that documents had in a DataFrame or Series, in a form that can be saved."""

    # Each list has an entry for each level of the index. Only a MultiIndex has several.
    names: list[Any]
    types: list[str]  # the pandas dtypes
    levels: list[NDArray]  # each document's label: a number, or a plain value with None for no label

    @classmethod
    def of(cls, source: Any) -> "FrameIndex | None":
        """The index of a DataFrame, a Series or a saved result that was made from one; otherwise None."""
        if isinstance(source, list) and len(source) == 1:
            return getattr(source[0], "frame_index", None)
        if not hasattr(source, "iloc"):
            return None
        levels = [source.index.get_level_values(level) for level in range(source.index.nlevels)]
        values = [_saveable(level) for level in levels]
        return cls(plain([*source.index.names]), [str(level.dtype) for level in levels], values)

    def take(self, rows: NDArray) -> "FrameIndex":
        return self._replace(levels=[level[rows] for level in self.levels])

    def to_pandas(self) -> Any:
        levels = [*map(_pandas_level, self.levels, self.types, self.names)]
        return levels[0] if len(levels) == 1 else pandas().MultiIndex.from_arrays(levels)

    def plain(self) -> dict[str, Any]:
        levels = {
            str(n): level.tolist() if level.dtype == object else level for n, level in enumerate(self.levels)
        }
        return self._asdict() | {"levels": levels}

    @classmethod
    def from_plain(cls, saved: Mapping[str, Any]) -> "FrameIndex":
        levels = (saved["levels"][str(n)] for n in range(len(saved["names"])))
        return cls(
            saved["names"], saved["types"], [_objects(v) if isinstance(v, list) else v for v in levels]
        )


def joined(parts: Sequence[tuple[FrameIndex | None, int]]) -> FrameIndex | None:
    """Join the indexes of consecutive runs of documents, each given with its length.

    A run that has no index, or not as many levels as the first, gets None for its labels.
    """
    if (first := next((index for index, _ in parts if index), None)) is None:
        return None
    levels = []
    for number in range(len(first.levels)):
        runs = [
            index.levels[number] if index and len(index.levels) == len(first.levels) else np.full(size, None)
            for index, size in parts
        ]
        is_mixed = len({run.dtype for run in runs}) > 1
        levels.append(np.concatenate(runs, dtype=object if is_mixed else None))
    is_alike = all(index.types == first.types for index, _ in parts if index)
    return FrameIndex(first.names, first.types if is_alike else ["object"] * len(levels), levels)


class Rows(list[Row]):
    """A list of tuples that knows its columns and, if each is about a document, those documents' labels."""

    also_ids: tuple[str, ...] = ()  # the columns besides `id` that name documents

    def __init__(
        self,
        rows: Iterable[Row] = (),
        columns: Sequence[str] = (),
        labels: FrameIndex | None = None,
        ids: Sequence[str] = (),
    ) -> None:
        """`labels` has a label for each of `ids`, which include every document that the rows name."""
        super().__init__(rows)
        self.columns, self._labels, self._ids = tuple(columns), labels, ids

    def to_frame(self) -> Any:
        """The rows as a DataFrame. If the input was one, each row has its document's label as its index.

        The label of a second document, such as `kept`, is then in a column such as `kept_index`.
        """
        frame = pandas().DataFrame(list(self), columns=self.columns)
        if self._labels:
            labels, ids = self._labels.to_pandas(), pandas().Index(self._ids)
            for column in self.also_ids:
                places = ids.get_indexer(frame[column]).tolist()
                frame[f"{column}_index"] = [labels[place] if place >= 0 else None for place in places]
            frame.index = labels[ids.get_indexer(frame["id"])]
        return frame


def _saveable(level: Any) -> NDArray:
    """A pandas level as an array of numbers or, if it holds anything else, of plain values."""
    is_numeric = isinstance(level.dtype, np.dtype) and level.dtype.kind in "iuf"
    return np.array(level) if is_numeric else _objects(map(plain, level))


def _objects(values: Iterable[Any]) -> NDArray:
    return np.fromiter(values, object)


def _pandas_level(values: NDArray, kind: str, name: Any) -> Any:
    """Restore a level's dtype, since dates were saved as text. Labels that don't fit it stay as they are."""
    index = pandas().Index(values, name=name)
    with suppress(TypeError, ValueError):
        return index.astype(kind)
    return index
