"""Describe stories: a real headline, keywords, and how many texts, sites and days each covers."""

from collections.abc import Iterator, Set
from dataclasses import replace
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats
from wenju.collection.batch import Batch
from wenju.collection.days import Days, written
from wenju.collection.state import Cluster, Collection
from wenju.neighbors.near import heaviest_means
from wenju.neighbors.near_kernels import SAME_DAYS
from wenju.represent.leads import favouring_leads
from wenju.runtime.notices import progress
from wenju.search.copies import USUAL_THRESHOLD, originals
from wenju.sources.items import TITLE_LENGTH
from wenju.sources.pages.sites import host_of
from wenju.sources.values import as_text
from wenju.terms.rules import Rules
from wenju.terms.space import TermCounts

TYPICAL = 5
KEYWORDS = 8
_BACKGROUND = 1_000  # other documents that are counted too, to show which words are common everywhere
_WORDS_PER_STEP = 6_000_000  # a smaller step needs less memory, but each step visits every batch
_KEYWORDS_IN_HEADLINE = 2  # a title with this many of the story's keywords is a headline, not a byline
# The columns that may name a document's site, in the order in which they are tried.
_SITE_COLUMNS = (
    *("site", "website", "domain", "网站", "網站"),
    *("url", "link", "网址", "網址", "链接"),
    *("publisher", "outlet", "source", "媒体", "媒體", "来源", "來源"),
)


class _Bylines(NamedTuple):
    """The headline and site of each row that is in one of the stories being described; None for other rows.

    They are read once for all steps, since reading them means parsing every record.
    """

    headlines: NDArray[np.object_]
    sites: NDArray[np.object_]

    @classmethod
    def of(cls, collection: Collection, ids: list[int]) -> "_Bylines":
        rows = np.flatnonzero(np.isin(collection.assignments.labels, ids))
        members = collection.corpus.only(rows)
        headlines, sites = np.empty((2, len(collection.corpus)), object)
        headlines[rows] = np.fromiter(chain.from_iterable(members.each(Batch.headlines)), object)
        sites[rows] = np.fromiter(chain.from_iterable(members.each(_sites)), object)
        return cls(headlines, sites)


def described_stories(
    collection: Collection, names: dict[int, str | None], changed: Set[int] | None
) -> Collection:
    """Return the collection with a story for each id in `names`.

    A story whose name is None gets the headline of one of its most typical documents. One that keeps its
    name is described again only if it is in `changed`, or if `changed` is None.
    """
    progress("Naming the stories")
    old = {story.id: story for story in collection.clusters}
    stories = {id: replace(old[id], name=name) for id, name in names.items() if name and id in old}
    fresh = sorted(id for id in names if changed is None or id in changed or id not in stories)
    for id in fresh:  # Each starts empty, and stays so if it has no documents left.
        story = Cluster(
            id, names[id] or "", size=0, keywords=[], typical=[], cohesion=0.0, texts=0, trend="new"
        )
        if was := old.get(id):
            story = replace(story, keywords=was.keywords, new=was.new, trend=was.trend)
        stories[id] = story
    days = Days.of(collection.corpus, collection.settings.date_column).numbers()
    taken = set(names.values())
    bylines = _Bylines.of(collection, fresh)
    for ids in _steps(collection, fresh):
        for id, (headline, facts) in zip(ids, _facts(collection, ids, days, bylines), strict=True):
            stories[id] = replace(stories[id], name=names[id] or _unused(headline, id, taken), **facts)
    if not old:
        stories = _with_first_trends(stories, days)
    return replace(collection, clusters=tuple(stories[id] for id in sorted(stories)), similarity=None)


def with_trends(before: Collection, after: Collection) -> Collection:
    """Mark each story as new, grew, quiet or old, by what the addition from `before` to `after` did to it."""
    old = {story.id: story for story in before.clusters}
    is_added = after.corpus.stored_rows >= before.corpus.starts[-1]
    gained = set(after.assignments.labels[is_added].tolist())

    def trend(story: Cluster) -> str:
        if story.id not in old:
            return "new"
        if story.id in gained and story.size > old[story.id].size:
            return "grew"
        return "quiet" if old[story.id].trend in ("new", "grew") else "old"

    return replace(after, clusters=tuple(replace(story, trend=trend(story)) for story in after.clusters))


def _with_first_trends(stories: dict[int, Cluster], days: Floats) -> dict[int, Cluster]:
    """Mark the stories of a first run as new, or as old if they ended well before the newest document."""
    recent = written(np.fmax.reduce(days) - SAME_DAYS)

    def trend(story: Cluster) -> str:
        return "old" if recent and story.last and story.last < recent else "new"

    return {id: replace(story, trend=trend(story)) for id, story in stories.items()}


def _steps(collection: Collection, ids: list[int]) -> Iterator[list[int]]:
    """Yield the stories that have documents, in groups of about _WORDS_PER_STEP words."""
    labels, chosen = collection.assignments.labels, np.array(ids, np.intp)
    words = np.bincount(labels + 1, collection.corpus.sizes + 1, collection.model.next_id + 1)[chosen + 1]
    chosen, steps = chosen[words > 0], np.cumsum(words[words > 0]) // _WORDS_PER_STEP
    for step in np.unique(steps):
        yield chosen[steps == step].tolist()


def _facts(
    collection: Collection, ids: list[int], days: Floats, bylines: _Bylines
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each story's headline, and the fields of its Cluster that depend on its documents."""
    corpus, held = collection.corpus, collection.assignments
    rows = np.flatnonzero(np.isin(held.labels, ids))
    members = corpus.only(rows)
    titles, sites = bylines.headlines[rows].tolist(), bylines.sites[rows].tolist()
    # Story by story, the most typical first. Ties go by content, so that the input's order doesn't matter.
    title_ranks = np.argsort(sorted(range(len(titles)), key=titles.__getitem__))
    order = np.lexsort((title_ranks, members.keys, -held.scores[rows], held.labels[rows]))
    starts = np.searchsorted(held.labels[rows[order]], ids)
    groups = [order[start:end].tolist() for start, end in pairwise([*starts, len(order)])]
    original_of = originals(members, USUAL_THRESHOLD).kept.tolist()
    distinct = [_without_reprints(group, original_of) for group in groups]
    keywords = _keywords(collection, [rows[group[:TYPICAL]] for group in distinct])
    first_days = np.fmin.reduceat(days[rows[order]], starts)
    last_days = np.fmax.reduceat(days[rows[order]], starts)
    score_sums = np.add.reduceat(held.scores[rows[order]].astype(np.float64), starts).tolist()
    for story, group in enumerate(groups):
        typical = distinct[story][:TYPICAL]
        yield (
            _headline([titles[place] for place in typical], keywords[story]),
            {
                "size": len(group),
                "keywords": keywords[story],
                "typical": [members.ids[place] for place in typical],
                "cohesion": round(score_sums[story] / len(group), 6),
                "texts": len(distinct[story]),
                "sites": len({sites[place] for place in group} - {""}) or None,
                "first": written(first_days[story]),
                "last": written(last_days[story]),
            },
        )


def _without_reprints(places: list[int], original_of: list[int]) -> list[int]:
    """Of the documents that share an original, keep only the first."""
    firsts: dict[int, int] = {}
    for place in places:
        firsts.setdefault(original_of[place], place)
    return list(firsts.values())


def _keywords(collection: Collection, typical: list[NDArray]) -> list[list[str]]:
    """The heaviest words of each story's typical documents."""
    corpus, settings, members = collection.corpus, collection.settings, np.concatenate(typical)
    others = corpus.distinct()[:_BACKGROUND]
    rows = np.append(members, others[~np.isin(corpus.keys[others], corpus.keys[members])])
    rules = Rules(
        settings.stop_words,
        settings.cutter.own_words,
        drop_function_words=True,
        short_words=False,
        stems=True,
    )
    terms = TermCounts(corpus.counts(rows), rules)
    space = terms.space()
    vectors = sparse.unit_rows(favouring_leads(terms.vectors(space, unit=False)))[: len(members)]
    labels = np.repeat(np.arange(len(typical)), [len(part) for part in typical])
    heaviest = heaviest_means(vectors, labels, KEYWORDS)[0]
    used, places = np.unique(heaviest.indices, return_inverse=True)
    words = np.array(terms.spellings(space.keys[used]), object)[places].tolist()
    return [words[start:end] for start, end in pairwise(heaviest.indptr.tolist())]


def _sites(batch: Batch) -> list[str]:
    return [*map(_site, batch.fields())]


def _site(fields: dict[str, Any]) -> str:
    """A document's site, from a column that names it or holds the address; "" if there is none."""
    for name in _site_columns(tuple(fields)):
        if cell := as_text(fields[name]).strip():
            return (host_of(cell) or cell).casefold().removeprefix("www.")
    return ""


@lru_cache(256)
def _site_columns(names: tuple[str, ...]) -> list[str]:
    return [name for usual in _SITE_COLUMNS for name in names if name.strip().casefold() == usual]


def _headline(titles: list[str], keywords: list[str]) -> str:
    """The first title that reads like a headline, and not like a byline or a whole paragraph."""

    def merit(title: str) -> tuple[int, bool]:
        named = sum(word.casefold() in title.casefold() for word in keywords)
        return min(named, _KEYWORDS_IN_HEADLINE), len(title) < TITLE_LENGTH

    return " ".join(max(titles, key=merit).split()) or "story"


def _unused(name: str, id: int, taken: set[str | None]) -> str:
    """The name, followed by the story's id if it is taken. The result is added to `taken`."""
    while name in taken:
        name = f"{name} ({id})"
    taken.add(name)
    return name
