"""What the page sends, checked."""

from dataclasses import dataclass, fields
from typing import Any

from wenju.runtime.errors import UsageError

_LISTS = {"where": str, "box": int | float, "axes": int, "ids": str}


@dataclass(frozen=True)
class Question:
    """The page's view, as its store.js names it, and whatever else one request needs."""

    inside: int | None = None  # the cluster that is being looked into
    kind: str = ""  # of the groups inside it: "topics" or "stories"
    cluster: int | None = None
    query: str = ""
    where: tuple[str, ...] = ()
    box: tuple[float, ...] = ()
    axes: tuple[int, ...] = ()

    count: int = 0  # of documents to list
    id: str = ""  # of the document to read
    column: str = ""

    action: str = ""
    revision: str = ""  # the one that the reader was looking at
    ids: tuple[str, ...] = ()  # without any, an edit of documents is of all that pass the filters
    name: str = ""
    target: str = ""
    k: str = "2"

    @classmethod
    def of(cls, body: Any) -> "Question":
        if not isinstance(body, dict):
            raise UsageError("the request is not a JSON object")
        given: dict[str, Any] = {}
        for field in fields(cls):
            if (value := body.get(field.name)) is None:
                continue
            if field.name in _LISTS:
                is_valid = isinstance(value, list) and all(isinstance(v, _LISTS[field.name]) for v in value)
            else:
                is_valid = isinstance(value, field.type)  # type: ignore[arg-type]
            if not is_valid:
                raise UsageError(f"the request's {field.name} is of the wrong type")
            given[field.name] = tuple(value) if field.name in _LISTS else value
        return cls(**given)
