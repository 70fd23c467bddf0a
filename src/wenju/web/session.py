"""A saved result while it is served: kept in memory, and in step with its folder."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from wenju import api
from wenju.changes import saving
from wenju.clustering import Clustering, unwrapped
from wenju.describe.topics import topics_of
from wenju.runtime import threads
from wenju.runtime.errors import UsageError, WenjuError
from wenju.runtime.notices import notice
from wenju.web.explorer import Explorer
from wenju.web.questions import Question
from wenju.web.unpacked import count_unpacked, keep_unpacked

_QUICK_VIEWS = 500  # Up to this many documents, the CSV and report are written before an edit answers.
_REST_SECONDS = 1.5  # With more, they are written this long after it, so that the page is drawn first.


class State(NamedTuple):
    revision: str
    result: Clustering
    explorer: Explorer


class Session:
    def __init__(self, path: Path, jobs: int | None = None) -> None:
        self.path, self.jobs = path, jobs
        self._lock, self._views_lock = threading.RLock(), threading.Lock()
        self._timer: threading.Timer | None = None
        self._state = self._state_of(self._load(), None)

    def current(self) -> State:
        """The result as it now is in its folder; it is loaded again if something else has changed it."""
        with self._lock:
            if saving.revision_of(self.path) != self._state.revision:
                self._state = self._state_of(self._load(), self._state.explorer)
            return self._state

    def explorer(self, question: Question) -> Explorer:
        """The explorer of the whole result, or of the subtopics or stories of the cluster in `inside`."""
        _, result, explorer = self.current()
        if question.inside is None:
            return explorer
        cluster, is_stories = explorer.collection.find(question.inside), question.kind == "stories"

        def inside() -> Explorer:
            group: Any = api.stories if is_stories else api.cluster
            settings, options = explorer.collection.settings, {}
            if explorer.collection.is_table:
                group, options = api.table, {"metric": settings.metric, "scale": settings.scale}
            parts = group(result, where=f"cluster={cluster.id}", jobs=self.jobs, **options)
            return Explorer(unwrapped(parts))

        return explorer.memo.get(("inside", cluster.id, is_stories), inside)

    def edit(self, question: Question) -> dict[str, Any]:
        """Make the change as `wenju edit` does. Return how many documents moved, and the cluster to show."""
        with self._lock, self._views_put_off():
            state, ids = self.current(), list(question.ids)
            if not ids and question.action in ("move", "create"):
                ids = self.explorer(question).matching_ids(question)
            is_large = len(state.explorer.collection.corpus) > _QUICK_VIEWS
            with api.editing(self.path, loaded=state.result, views_later=is_large, jobs=self.jobs) as result:
                if result.revision != question.revision:
                    raise UsageError(
                        "the result has changed meanwhile: look at it again, and repeat the edit"
                    )
                target = _apply(result, question, ids)
            self._state = self._state_of(result, state.explorer)
        return {"moved": result.change and result.change.moved, "target": target}

    def prepare(self) -> None:
        """Work ahead, so that the first search and the first edit need not wait for what they build on."""
        # The request that needs it will report a fault. RuntimeError means that Python is shutting down.
        with suppress(WenjuError, RuntimeError), threads.use(self.jobs):
            explorer = self.current().explorer
            explorer.catalogue.phrases().holding("a")
            if not explorer.collection.is_table:
                count_unpacked(explorer.collection.corpus)
                explorer.catalogue.finder()
                if not explorer.collection.is_stories:  # This leaves each cluster's counts remembered.
                    topics_of(explorer.collection, explorer.collection.cluster_ids, [])

    def close(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._write_views()

    def _load(self) -> Clustering:
        result = api.load(self.path, jobs=self.jobs)
        keep_unpacked(unwrapped(result).corpus)
        return result

    @contextmanager
    def _views_put_off(self) -> Iterator[None]:
        """Put off writing the CSV and report until no edit has been made for a moment."""
        if self._timer:
            self._timer.cancel()
        try:
            yield
        finally:
            self._timer = threading.Timer(_REST_SECONDS, self._write_views)
            self._timer.daemon = True
            self._timer.start()

    def _write_views(self) -> None:
        with self._views_lock, threads.use(self.jobs):
            revision, _, explorer = self._state
            try:
                saving.write_owed_views(self.path, explorer.collection, revision, wait=True)
            except (WenjuError, OSError) as error:
                notice(f"The edits are saved, but the CSV and report are not written yet: {error}")

    @staticmethod
    def _state_of(result: Clustering, earlier: Explorer | None) -> State:
        assert result.revision
        return State(result.revision, result, Explorer(unwrapped(result), earlier))


def _apply(result: Clustering, question: Question, ids: list[str]) -> int | None:
    """Make the edit. Return the id of the merged or created cluster, if there is one."""
    cluster = str(question.cluster)
    match question.action:
        case "rename":
            result.rename(cluster, question.name)
        case "merge":
            result.merge(question.target, cluster)
            return unwrapped(result).find(question.target).id
        case "split":
            result.split(cluster, question.k)
        case "drop":
            result.drop(cluster)
        case "move":
            result.move(ids, question.target)
        case "create":
            return result.new(question.name, ids).clusters[-1].id
        case "undo":
            result.undo()
        case _:
            raise UsageError(f"there is no edit {question.action!r}")
    return None
