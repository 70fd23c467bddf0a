"""A report's data as JSON within a size. Each section has a ceiling, and the texts share what is left."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from wenju.output.jsontext import json_bytes
from wenju.output.report.records import Breakdown, Cluster, Documents, Report, Table

# Builds a section at a share of its full extent: 1, then 1/2, 1/4 and so on until it fits.
Section = Callable[[float], dict[str, Any]]

MOST_CLUSTERS = 5_000
TABLE_COLUMNS = 64
TEXT_CHARACTERS = 2_000_000  # of one text, however much room there is
_SKIPPED = 5_000
_REASONS = 8
_KEYWORDS = 20
_LABEL_CHARACTERS = 200
_PUNCTUATION_BYTES = 200
_BYTES_AROUND_TEXT = 6
_FIRST_TEXTS_SHARE = 0.7  # of the room for texts, the most that those which are read first may take


def payload(report: Report, room: int) -> list[bytes]:
    """Pieces that join into one JSON object of at most `room` bytes, safe inside a script element."""
    sections = {
        "summary": _fit(partial(_summary, report), 0.25 * room)[0],
        "skipped": _fit(partial(_skipped, report.skipped), 0.06 * room)[0],
        "breakdowns": _fit(partial(breakdowns_section, report.breakdowns), 0.12 * room)[0],
    }
    columns = np.zeros(0, np.intp)
    if table := report.table:
        sections["table"], share = _fit(partial(_table, table), 0.15 * room)
        columns = telling_columns(table, share)
    texts, left = report.documents.text, room - sum(map(len, sections.values())) - _PUNCTUATION_BYTES
    wanted = sum(len(text.encode(errors="replace")) + _BYTES_AROUND_TEXT for text in texts)
    ceiling = max(0.35 * room, 0.99 * left - wanted)
    sections["documents"], share = _fit(partial(_documents, report.documents, columns), ceiling)
    step = _step(share)
    is_first = np.resize(np.asarray(report.documents.is_read_first, np.bool_), len(texts))
    sections["texts"] = _texts(texts[::step], is_first[::step], left - len(sections["documents"]))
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
    """Of a wide table, the columns in which the clusters differ most."""
    order = np.argsort(-np.nan_to_num(np.asarray(table.profiles, float)).var(axis=0), kind="stable")
    return np.sort(order[: int(TABLE_COLUMNS * share)])


def _embeddable(value: Any) -> bytes:
    return json_bytes(value).replace(b"<", rb"\u003c")


def _fit(section: Section, room: float) -> tuple[bytes, float]:
    share = 1.0
    while len(body := _embeddable(section(share))) > room:
        share /= 2
    return body, share


def _labels(labels: Sequence[str], share: float) -> list[str]:
    limit = max(24, int(_LABEL_CHARACTERS * share))
    return [label if len(label) <= limit else label[: limit - 1] + "…" for label in labels]


def _step(share: float) -> int:
    """Every how-manyth document is kept. Labels are shortened first."""
    return math.ceil(1 / (8 * share))


def _documents(documents: Documents, table_columns: np.ndarray, share: float) -> dict[str, Any]:
    step, columns, similar = _step(share), vars(documents), documents.similar
    if step > 1:
        similar = [
            [(i // step, cosine, copies) for i, cosine, copies in matches if i % step == 0]
            for matches in similar[::step]
        ]
    values = np.asarray(documents.values)[::step]
    return {
        **{name: _labels(columns[name][::step], share) for name in ("id", "title", "note")},
        **{name: columns[name][::step] for name in ("cluster", "score", "runner_up", "typical", "x", "y")},
        "similar": similar,
        "values": values.take(table_columns, axis=1) if len(values) else [],
    }


def _summary(report: Report, share: float) -> dict[str, Any]:
    clusters = report.clusters[: int(MOST_CLUSTERS * min(1, 8 * share))]
    evidence = report.evidence and {
        name: value[: int(MOST_CLUSTERS * share)] if hasattr(value, "__len__") else value
        for name, value in asdict(report.evidence).items()
    }
    return {
        "kind": "table" if report.table else "stories" if report.is_stories else "texts",
        "total": report.total,
        "unassigned": report.unassigned,
        "waiting": report.waiting,
        "lowerIsBetter": report.lower_is_better,
        "clusterCount": len(report.clusters) + report.omitted_clusters,
        "clusters": [_cluster(cluster, share) for cluster in clusters],
        "tree": report.tree if len(clusters) == len(report.clusters) else [],
        "evidence": evidence,
    }


def _cluster(cluster: Cluster, share: float) -> dict[str, Any]:
    example = cluster.example
    return {
        "id": cluster.id,
        "name": _labels([cluster.name], share)[0],
        "size": cluster.size,
        "keywords": _labels(cluster.keywords[: max(3, int(_KEYWORDS * share))], share),
        "quotes": cluster.quotes[: int(len(cluster.quotes) * share)],
        "cohesion": cluster.cohesion,
        "example": example and {"id": example[0], "title": _labels([example[1]], share)[0]},
        "isNew": cluster.new,
        "isNamed": cluster.is_named,
        "story": cluster.story and vars(cluster.story),
    }


def _skipped(skipped: Sequence[tuple[str, str]], share: float) -> dict[str, Any]:
    reasons = Counter(reason for _, reason in skipped).most_common(_REASONS)
    return {
        "count": len(skipped),
        "reasons": [(*_labels([reason], share), count) for reason, count in reasons],
        "rows": [_labels(row, 1) for row in skipped[: int(_SKIPPED * share)]],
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
    """The texts that are read first, and short ones, whole; the rest cut to the greatest length that fits."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    # Bytes per character are estimated on a sample, so that the whole is usually serialised only once.
    wanted = np.minimum(lengths, TEXT_CHARACTERS)
    sample = [texts[index][:1000] for index in _by_weight(wanted, 200)]
    characters = 0.97 * room * (sum(map(len, sample)) + 1) / len(_embeddable(sample))
    if wanted.sum() < 1.1 * characters:  # So near the limit, only a trial shows whether all fits.
        characters = max(characters, wanted.sum())
    while True:
        first = np.minimum(wanted, _fair_length(wanted[is_first], _FIRST_TEXTS_SHARE * characters)) * is_first
        rest = _fair_length(wanted[~is_first], characters - first.sum())
        kept = wanted if wanted.sum() <= characters else np.where(is_first, first, np.minimum(wanted, rest))
        cut_texts = [text[:length] for text, length in zip(texts, kept.tolist(), strict=True)]
        body = _embeddable({"cut": (lengths > kept).view(np.uint8), "text": cut_texts})
        if len(body) <= room:
            return body
        characters = 0.97 * kept.sum() * room / len(body)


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
