"""Stories printed for people: the largest first, and only about a screenful."""

from typing import TYPE_CHECKING

from wenju.cli.printing import say
from wenju.runtime.notices import counted

if TYPE_CHECKING:
    from wenju.changes.change import Change
    from wenju.clustering import Clustering
    from wenju.collection.state import Cluster

_LISTED = 20  # The help of --all gives this number too.
_LISTED_BY_TREND = 10  # After `add`, this many are listed under each heading.
_TRENDS = {"new": "New", "grew": "Grew", "quiet": "Went quiet"}


def print_stories(result: "Clustering", all: bool) -> None:
    stories = _largest_first([story for story in result.clusters if story.size])
    for story in stories if all else stories[:_LISTED]:
        _print_story(story)
    alone, placed = sum(result.unassigned().values()), sum(story.size for story in stories)
    if stories:
        say(f"{_stories(len(stories))} with {counted(placed, 'article')}; {alone:,} in no story.")
    else:
        say(f"No stories among {counted(alone, 'article')}; a --tightness below 1 asks less of a story.")
    if not all and len(stories) > _LISTED:
        say(f"These are the {_LISTED} largest; --all lists every one.")


def print_trends(result: "Clustering", change: "Change") -> None:
    """Print which stories are new after an addition, which grew, and which went quiet."""
    if not change.added + change.replaced:
        return
    before = {old.id: old.size for old, _ in change.clusters if old}
    for trend, heading in _TRENDS.items():
        stories = _largest_first([story for story in result.clusters if story.trend == trend])
        if stories:
            say(f"{heading}: {_stories(len(stories))}")
        for story in stories[:_LISTED_BY_TREND]:
            _print_story(story, story.size - before.get(story.id, story.size))
        if len(stories) > _LISTED_BY_TREND:
            say(f"     and {len(stories) - _LISTED_BY_TREND:,} more, which `show --format csv` lists")
    was_alone, alone = change.unassigned
    say(f"In no story: {alone:,} ({alone - was_alone:+,})")


def _print_story(story: "Cluster", gain: int = 0) -> None:
    facts = [
        counted(story.size, "article") + (f" ({gain:+,})" if gain else ""),
        counted(story.texts or 0, "text"),
    ]
    if story.sites:
        facts.append(counted(story.sites, "site"))
    if story.first:
        facts.append(story.first if story.first == story.last else f"{story.first} to {story.last}")
    say(f"{story.id:>3}  {story.name}")
    say(f"     {', '.join(facts)}")


def _largest_first(stories: list["Cluster"]) -> list["Cluster"]:
    return sorted(stories, key=lambda story: -story.size)


def _stories(count: int) -> str:
    return "1 story" if count == 1 else f"{count:,} stories"
