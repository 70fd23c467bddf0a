"""A request from the page, with the types of its fields checked."""

from dataclasses import dataclass, fields
from typing import Any

from wenju.runtime.errors import UsageError

# The fields that are lists, and the type of their items.
_LISTS = {"where": str, "box": int | float, "axes": int, "ids": str}


@dataclass(frozen=True)
class Question:
    """The page's view, as its store.js names it, and whatever else one request needs."""

    inside: int | None = None  # the cluster that is being looked into
    kind: str = ""  # what to find inside it: "topics" or "stories"
    cluster: int | None = None
    query: str = ""
    where: tuple[str, ...] = ()
    box: tuple[float, ...] = ()
    axes: tuple[int, ...] = ()

    count: int = 0  # how many documents to list
    id: str = ""  # the document to read
    column: str = ""

    action: str = ""
    revision: str = ""  # the revision that the page showed when the edit was made
    ids: tuple[str, ...] = ()  # the documents to edit; if empty, all that pass the filters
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
