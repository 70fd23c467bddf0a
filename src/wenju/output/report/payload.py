"""A report's data as JSON within a size. Each section has a ceiling, and the texts share what is left."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from wenju.collection.state import Cluster
from wenju.kmeans.choice import Choice
from wenju.output.jsontext import json_bytes
from wenju.output.report.records import Breakdown, Documents, Report, Table

# A function that builds a section at a share of its full extent: 1, then 1/2, 1/4 and so on until it fits.
Section = Callable[[float], dict[str, Any]]

# The full extent of the sections. Each limit is beyond what people read, and keeps the page quick.
MOST_CLUSTERS = 5_000
TABLE_COLUMNS = 64
TEXT_CHARACTERS = 2_000_000  # of one text, however much room there is
_SKIPPED_ROWS = 5_000
_SKIPPED_REASONS = 8
_KEYWORDS, _LEAST_KEYWORDS = 20, 3
_LABEL_CHARACTERS, _LEAST_LABEL_CHARACTERS = 200, 24  # a label is an id, a title, a name or a note
_SHORTEST_LABELS = 1 / 8  # at this share, labels are about as short as they get

# The most of the room that each section may take. They sum to less than 1, so the texts always get some.
_SUMMARY_ROOM, _SKIPPED_ROOM, _BREAKDOWNS_ROOM, _TABLE_ROOM = 0.25, 0.06, 0.12, 0.15
_DOCUMENTS_ROOM = 0.35  # the documents may also take what their whole texts leave unused
_FIRST_TEXTS_SHARE = 0.7  # of the room for texts, the most that those which are read first may take

_PUNCTUATION_BYTES = 200  # for the sections' names, and the braces and commas around them
_BYTES_AROUND_TEXT = 6  # its quotation marks, its commas and its entry in `cut`
_ESCAPES_MARGIN = 0.99  # JSON's escapes make texts a little longer than their bytes
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 200, 1_000  # enough to estimate the bytes per character
_ESTIMATE_MARGIN = 0.97  # texts are cut to a little under the estimate, so that the first try usually fits
_NEAR_LIMIT = 1.1  # texts within this factor of the estimate are tried whole, since they may fit


class TooManyDocumentsError(Exception):
    """A report's documents don't fit even with their labels cut short, so it must hold fewer."""


def payload(report: Report, room: int) -> list[bytes]:
    """Pieces that join into one JSON object of at most `room` bytes, safe inside a script element.

    Labels and texts are cut to fit, but no document is left out: `sampling` alone decides on that.
    """
    sections = {
        "summary": _fit(partial(_summary, report), _SUMMARY_ROOM * room)[0],
        "skipped": _fit(partial(_skipped, report.skipped), _SKIPPED_ROOM * room)[0],
        "breakdowns": _fit(partial(breakdowns_section, report.breakdowns), _BREAKDOWNS_ROOM * room)[0],
    }
    columns = np.zeros(0, np.intp)
    if table := report.table:
        sections["table"], share = _fit(partial(_table, table), _TABLE_ROOM * room)
        columns = telling_columns(table, share)
    texts = report.documents.text
    left = room - sum(map(len, sections.values())) - _PUNCTUATION_BYTES
    text_bytes = sum(len(text.encode(errors="replace")) + _BYTES_AROUND_TEXT for text in texts)
    ceiling = max(_DOCUMENTS_ROOM * room, _ESCAPES_MARGIN * left - text_bytes)
    sections["documents"] = _fit(partial(_documents, report.documents, columns), ceiling)[0]
    is_first = np.resize(np.asarray(report.documents.is_read_first, np.bool_), len(texts))
    sections["texts"] = _texts(texts, is_first, left - len(sections["documents"]))
    parts = [part for name, body in sections.items() for part in (b",", f'"{name}":'.encode(), body)]
    return [b"{", *parts[1:], b"}"]


def pile_sections(report: Report) -> dict[str, Any]:
    """The sections on the clusters at their full extent, for a page that has no limit of size."""
    return {
        "summary": _summary(report, 1),
        "skipped": _skipped(report.skipped, 1),
        "table": report.table and _table(report.table, 1),
    }


def telling_columns(table: Table, share: float = 1) -> np.ndarray:
    """The indexes, in ascending order, of the table's columns in which the clusters differ most."""
    order = np.argsort(-np.nan_to_num(np.asarray(table.profiles, float)).var(axis=0), kind="stable")
    return np.sort(order[: int(TABLE_COLUMNS * share)])


def _embeddable(value: Any) -> bytes:
    """The value as JSON without a "<", which could otherwise end the script element that holds it."""
    return json_bytes(value).replace(b"<", rb"\u003c")


def _fit(section: Section, room: float) -> tuple[bytes, float]:
    """Halve a section's extent until it fits. Returns its JSON and the share at which it was built."""
    share = 1.0
    while len(body := _embeddable(section(share))) > room:
        share /= 2
    return body, share


def _labels(labels: Sequence[str], share: float) -> list[str]:
    """Cut each label to this share of the full length, ending a cut one with an ellipsis."""
    limit = max(_LEAST_LABEL_CHARACTERS, int(_LABEL_CHARACTERS * share))
    return [label if len(label) <= limit else label[: limit - 1] + "…" for label in labels]


def _documents(documents: Documents, table_columns: np.ndarray, share: float) -> dict[str, Any]:
    if share < _SHORTEST_LABELS:
        raise TooManyDocumentsError
    columns, values = vars(documents), np.asarray(documents.values)
    whole = ("cluster", "score", "runner_up", "typical", "x", "y", "similar")
    return {
        **{name: _labels(columns[name], share) for name in ("id", "title", "note")},
        **{name: columns[name] for name in whole},
        "values": values.take(table_columns, axis=1) if len(values) else [],
    }


def _summary(report: Report, share: float) -> dict[str, Any]:
    # Clusters are left out only once their labels can get no shorter.
    clusters = report.clusters[: int(MOST_CLUSTERS * min(1, share / _SHORTEST_LABELS))]
    return {
        "kind": "table" if report.table else "stories" if report.is_stories else "texts",
        "total": report.total,
        "unassigned": report.unassigned,
        "waiting": report.waiting,
        "lowerIsBetter": report.lower_is_better,
        "clusterCount": len(report.clusters) + report.omitted_clusters,
        "clusters": [_cluster(report, cluster, share) for cluster in clusters],
        "tree": report.tree if len(clusters) == len(report.clusters) else [],
        "evidence": report.choice and _choice(report.choice, share),
    }


def _choice(choice: Choice, share: float) -> dict[str, Any]:
    return {
        "chosen": choice.k,
        "scores": choice.scores[: int(MOST_CLUSTERS * share)],
        "coarser": choice.coarser,
        "finer": choice.finer,
        "has_structure": choice.has_structure,
    }


def _cluster(report: Report, cluster: Cluster, share: float) -> dict[str, Any]:
    example = report.examples.get(cluster.id)
    return {
        "id": cluster.id,
        "name": _labels([cluster.name], share)[0],
        "size": cluster.size,
        "keywords": _labels(cluster.keywords[: max(_LEAST_KEYWORDS, int(_KEYWORDS * share))], share),
        "quotes": cluster.quotes[: int(len(cluster.quotes) * share)],
        "cohesion": cluster.cohesion,
        "example": example and {"id": example[0], "title": _labels([example[1]], share)[0]},
        "isNew": cluster.new,
        "isNamed": cluster.id in report.named,
        "story": _story(cluster, report.timelines.get(cluster.id, ())) if report.is_stories else None,
    }


def _story(story: Cluster, timeline: Sequence[int]) -> dict[str, Any]:
    facts = {name: getattr(story, name) for name in ("texts", "sites", "first", "last", "trend")}
    return facts | {"timeline": timeline}


def _skipped(skipped: Sequence[tuple[str, str]], share: float) -> dict[str, Any]:
    reasons = Counter(reason for _, reason in skipped).most_common(_SKIPPED_REASONS)
    return {
        "count": len(skipped),
        "reasons": [(*_labels([reason], share), count) for reason, count in reasons],
        "rows": [_labels(row, 1) for row in skipped[: int(_SKIPPED_ROWS * share)]],
    }


def breakdowns_section(breakdowns: Sequence[Breakdown], share: float = 1) -> dict[str, Any]:
    return {
        "count": len(breakdowns),
        "shown": [
            {**vars(breakdown), "labels": _labels(breakdown.labels, 1)}
            for breakdown in breakdowns[: int(len(breakdowns) * share)]
        ],
    }


def _table(table: Table, share: float) -> dict[str, Any]:
    kept = telling_columns(table, share)
    return {
        "columnCount": len(table.columns),
        "columns": _labels([table.columns[column] for column in kept], 1),
        "centres": np.asarray(table.centres)[:MOST_CLUSTERS].take(kept, axis=1),
        "profiles": np.asarray(table.profiles, float)[:MOST_CLUSTERS].take(kept, axis=1).round(2),
    }


def _texts(texts: Sequence[str], is_first: np.ndarray, room: int) -> bytes:
    """The texts as JSON of at most `room` bytes, with a flag for each that says whether it was cut."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    wanted = np.minimum(lengths, TEXT_CHARACTERS)
    # Bytes per character are estimated on a sample, so that the whole is usually serialised only once.
    sample = [texts[index][:_SAMPLED_CHARACTERS] for index in _by_weight(wanted, _SAMPLED_TEXTS)]
    characters = _ESTIMATE_MARGIN * room * (sum(map(len, sample)) + 1) / len(_embeddable(sample))
    if wanted.sum() < _NEAR_LIMIT * characters:
        characters = max(characters, wanted.sum())
    while True:
        kept = _kept_lengths(wanted, is_first, characters)
        cut_texts = [text[:length] for text, length in zip(texts, kept.tolist(), strict=True)]
        body = _embeddable({"cut": (lengths > kept).view(np.uint8), "text": cut_texts})
        if len(body) <= room:
            return body
        characters = _ESTIMATE_MARGIN * kept.sum() * room / len(body)


def _kept_lengths(lengths: np.ndarray, is_first: np.ndarray, characters: float) -> np.ndarray:
    """Share `characters` among the texts, starting with those that are read first. Short ones stay whole."""
    if lengths.sum() <= characters:
        return lengths
    first_limit = _fair_length(lengths[is_first], _FIRST_TEXTS_SHARE * characters)
    taken = np.minimum(lengths[is_first], first_limit).sum()
    other_limit = _fair_length(lengths[~is_first], characters - taken)
    return np.minimum(lengths, np.where(is_first, first_limit, other_limit))


def _by_weight(weights: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` indexes, evenly spread over the total weight."""
    marks = np.linspace(0, weights.sum(), min(count, len(weights)))
    return np.searchsorted(np.cumsum(weights), marks)


def _fair_length(lengths: np.ndarray, characters: float) -> int:
    """The greatest limit at which the cut lengths sum to at most `characters`."""
    if lengths.sum() <= characters:
        return int(lengths.max(initial=0))
    ordered = np.sort(lengths)
    shorter = np.cumsum(ordered) - ordered
    return int(((characters - shorter) / np.arange(len(ordered), 0, -1)).max())
