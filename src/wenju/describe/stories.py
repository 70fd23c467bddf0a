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
_BACKGROUND = 1_000  # documents that show which words are common everywhere
_WORDS_PER_STEP = 6_000_000  # bounds the memory of describing; each step visits every batch
_KEYWORDS_IN_HEADLINE = 2  # enough to tell it from a byline
_SITE_COLUMNS = (
    *("site", "website", "domain", "网站", "網站"),
    *("url", "link", "网址", "網址", "链接"),
    *("publisher", "outlet", "source", "媒体", "媒體", "来源", "來源"),
)


class _Bylines(NamedTuple):
    """The members' headlines and sites, by row. They are read once, since that means parsing every record."""

    headlines: NDArray[np.object_]
    sites: NDArray[np.object_]

    @classmethod
    def of(cls, collection: Collection, ids: list[int]) -> "_Bylines":
        rows = np.flatnonzero(np.isin(collection.assignments.labels, ids))
        members, (headlines, sites) = (
            collection.corpus.only(rows),
            np.empty((2, len(collection.corpus)), object),
        )
        headlines[rows] = np.fromiter(chain.from_iterable(members.each(Batch.headlines)), object)
        sites[rows] = np.fromiter(chain.from_iterable(members.each(_sites)), object)
        return cls(headlines, sites)


def described_stories(
    collection: Collection, names: dict[int, str | None], changed: Set[int] | None
) -> Collection:
    """As `described`; a story without a name gets the headline of one of its most typical documents."""
    progress("Naming the stories")
    old = {story.id: story for story in collection.clusters}
    stories = {id: replace(old[id], name=name) for id, name in names.items() if name and id in old}
    fresh = sorted(id for id in names if changed is None or id in changed or id not in stories)
    days, taken = Days.of(collection.corpus, collection.settings.date_column).numbers(), set(names.values())
    for id in fresh:
        was = old.get(id, Cluster(id, "", 0, [], [], 0.0, trend="new"))
        stories[id] = Cluster(
            id, names[id] or "", 0, was.keywords, [], 0.0, new=was.new, texts=0, trend=was.trend
        )
    bylines = _Bylines.of(collection, fresh)
    for ids in _steps(collection, fresh):
        for id, (headline, facts) in zip(ids, _facts(collection, ids, days, bylines), strict=True):
            stories[id] = replace(stories[id], name=names[id] or _unused(headline, id, taken), **facts)
    if not old:
        stories = _with_first_trends(stories, days)
    return replace(collection, clusters=tuple(stories[id] for id in sorted(stories)), similarity=None)


def with_trends(before: Collection, after: Collection) -> Collection:
    """Say of each story what an addition did to it."""
    old = {story.id: story for story in before.clusters}
    gained = set(after.assignments.labels[after.corpus.stored_rows >= before.corpus.starts[-1]].tolist())

    def trend(story: Cluster) -> str:
        if story.id not in old:
            return "new"
        if story.id in gained and story.size > old[story.id].size:
            return "grew"
        return "quiet" if old[story.id].trend in ("new", "grew") else "old"

    return replace(after, clusters=tuple(replace(story, trend=trend(story)) for story in after.clusters))


def _with_first_trends(stories: dict[int, Cluster], days: Floats) -> dict[int, Cluster]:
    """A story that ended well before the newest document is old from the start, and so cannot go quiet."""
    recent = written(np.fmax.reduce(days) - SAME_DAYS) or ""
    return {
        id: replace(s, trend="new" if (s.last or recent) >= recent else "old") for id, s in stories.items()
    }


def _steps(collection: Collection, ids: list[int]) -> Iterator[list[int]]:
    """The stories that have documents, in runs of bounded size."""
    labels, chosen = collection.assignments.labels, np.array(ids, np.intp)
    words = np.bincount(labels + 1, collection.corpus.sizes + 1, collection.model.next_id + 1)[chosen + 1]
    chosen, steps = chosen[words > 0], np.cumsum(words[words > 0]) // _WORDS_PER_STEP
    for step in np.unique(steps):
        yield chosen[steps == step].tolist()


def _facts(
    collection: Collection, ids: list[int], days: Floats, bylines: _Bylines
) -> Iterator[tuple[str, dict[str, Any]]]:
    corpus, held = collection.corpus, collection.assignments
    rows = np.flatnonzero(np.isin(held.labels, ids))
    members = corpus.only(rows)
    titles, sites = bylines.headlines[rows].tolist(), bylines.sites[rows].tolist()
    texts = originals(members, USUAL_THRESHOLD).kept
    # Story by story, the most typical first. Ties go by content, so that the input's order doesn't matter.
    by_title = np.argsort(sorted(range(len(titles)), key=titles.__getitem__))
    order = np.lexsort((by_title, members.keys, -held.scores[rows], held.labels[rows]))
    starts = np.searchsorted(held.labels[rows[order]], ids)
    groups = [order[start:end].tolist() for start, end in zip(starts, [*starts[1:], len(order)], strict=True)]
    text_of, names = texts.tolist(), members.ids
    distinct = [_first_of_each(group, text_of) for group in groups]
    keywords = _keywords(collection, [rows[group[:TYPICAL]] for group in distinct])
    firsts, lasts = (extreme.reduceat(days[rows[order]], starts) for extreme in (np.fmin, np.fmax))
    sums = np.add.reduceat(held.scores[rows[order]].astype(np.float64), starts).tolist()
    for story, group in enumerate(groups):
        typical = distinct[story][:TYPICAL]
        yield (
            _headline([titles[place] for place in typical], keywords[story]),
            {
                "size": len(group),
                "keywords": keywords[story],
                "typical": [names[place] for place in typical],
                "cohesion": round(sums[story] / len(group), 6),
                "texts": len(distinct[story]),
                "sites": len({sites[place] for place in group} - {""}) or None,
                "first": written(firsts[story]),
                "last": written(lasts[story]),
            },
        )


def _first_of_each(places: list[int], text_of: list[int]) -> list[int]:
    firsts: dict[int, int] = {}
    for place in places:
        firsts.setdefault(text_of[place], place)
    return list(firsts.values())


def _keywords(collection: Collection, typical: list[NDArray]) -> list[list[str]]:
    """The heaviest words of each story's typical documents."""
    corpus, settings, members = collection.corpus, collection.settings, np.concatenate(typical)
    others = corpus.distinct()[:_BACKGROUND]
    rows = np.append(members, others[~np.isin(corpus.keys[others], corpus.keys[members])])
    rules = Rules(settings.stop_words, settings.cutter.own_words, True, True, short_words=False, stems=True)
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
    """From a column that names the site or holds the address; "" if there is none."""
    for name in _site_columns(tuple(fields)):
        if cell := as_text(fields[name]).strip():
            return (host_of(cell) or cell).casefold().removeprefix("www.")
    return ""


@lru_cache(256)
def _site_columns(names: tuple[str, ...]) -> list[str]:
    return [name for usual in _SITE_COLUMNS for name in names if name.strip().casefold() == usual]


def _headline(titles: list[str], keywords: list[str]) -> str:
    """The first that reads like one: a text without a headline opens with a byline or a whole paragraph."""

    def merit(title: str) -> tuple[int, bool]:
        named = sum(word.casefold() in title.casefold() for word in keywords)
        return min(named, _KEYWORDS_IN_HEADLINE), len(title) < TITLE_LENGTH

    return " ".join(max(titles, key=merit).split()) or "story"


def _unused(name: str, id: int, taken: set[str | None]) -> str:
    while name in taken:
        name = f"{name} ({id})"
    taken.add(name)
    return name
