"""A report's data as JSON within a size. Each section has a ceiling, and the texts share what is left."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from wenju.output.jsontext import json_bytes
from wenju.output.report.records import Report, Table

# Builds a section at a share of its full extent: 1, then 1/2, 1/4 and so on until it fits.
Section = Callable[[float], dict[str, Any]]

_DOCUMENTS = 10_000
_CLUSTERS = 5_000
_SKIPPED = 5_000
_REASONS = 8
_TABLE_COLUMNS = 64
_SIMILAR = 8
_KEYWORDS = 20
_LABEL_CHARACTERS = 200
_TEXT_CHARACTERS = 100_000  # the page lays a text out all at once
_PUNCTUATION_BYTES = 200


def payload(report: Report, room: int) -> list[bytes]:
    """Pieces that join into one JSON object of at most `room` bytes, safe inside a script element."""
    documents, share = _fit(lambda share: _documents(report, share), 0.35 * room)
    step = _step(report, share)
    sections = {
        "documents": documents,
        "summary": _fit(lambda share: _summary(report, share), 0.15 * room)[0],
        "skipped": _fit(lambda share: _skipped(report.skipped, share), 0.06 * room)[0],
        "breakdowns": _fit(lambda share: _breakdowns(report, share), 0.12 * room)[0],
    }
    if table := report.table:
        sections["table"] = _fit(lambda share: _table(table, step, share), 0.3 * room)[0]
    left = room - sum(map(len, sections.values())) - _PUNCTUATION_BYTES
    sections["texts"] = _texts(report.documents.text[::step], left)
    parts = [part for name, body in sections.items() for part in (b",", f'"{name}":'.encode(), body)]
    return [b"{", *parts[1:], b"}"]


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


def _step(report: Report, share: float) -> int:
    """Every how-manyth document is kept. Labels and lists of similar documents are shortened first."""
    return max(1, math.ceil(len(report.documents.id) / (_DOCUMENTS * min(1, 8 * share))))


def _kept(indexes: Any, step: int) -> list[int]:
    return [index // step for index in indexes if index % step == 0]


def _documents(report: Report, share: float) -> dict[str, Any]:
    documents, step = report.documents, _step(report, share)
    similar = [matches[: max(3, int(_SIMILAR * share))] for matches in documents.similar[::step]]
    if step > 1:
        similar = [[(i // step, score) for i, score in matches if i % step == 0] for matches in similar]
    columns = vars(documents)
    return {
        **{name: _labels(columns[name][::step], share) for name in ("id", "title", "note")},
        **{name: columns[name][::step] for name in ("cluster", "score", "runner_up", "x", "y")},
        "similar": similar,
        "typical": [_kept(c.typical[:5], step) for c in report.clusters[: int(_CLUSTERS * 8 * share)]],
    }


def _summary(report: Report, share: float) -> dict[str, Any]:
    clusters = report.clusters[: int(_CLUSTERS * min(1, 8 * share))]
    evidence = report.evidence and {
        name: value[: int(_CLUSTERS * share)] if hasattr(value, "__len__") else value
        for name, value in asdict(report.evidence).items()
    }
    return {
        "total": report.total,
        "unassigned": report.unassigned,
        "lowerIsBetter": report.lower_is_better,
        "clusterCount": len(report.clusters) + report.omitted_clusters,
        "clusters": [
            {
                "id": cluster.id,
                "name": _labels([cluster.name], share)[0],
                "size": cluster.size,
                "keywords": _labels(cluster.keywords[: max(3, int(_KEYWORDS * share))], share),
                "cohesion": cluster.cohesion,
                "isNew": cluster.new,
            }
            | (
                {"texts": cluster.texts, "sites": cluster.sites, "dates": cluster.dates}
                if cluster.texts
                else {}
            )
            for cluster in clusters
        ],
        "tree": report.tree if len(clusters) == len(report.clusters) else [],
        "evidence": evidence,
    }


def _skipped(skipped: Sequence[tuple[str, str]], share: float) -> dict[str, Any]:
    reasons = Counter(reason for _, reason in skipped).most_common(_REASONS)
    return {
        "count": len(skipped),
        "reasons": [(*_labels([reason], share), count) for reason, count in reasons],
        "rows": [_labels(row, 1) for row in skipped[: int(_SKIPPED * share)]],
    }


def _breakdowns(report: Report, share: float) -> dict[str, Any]:
    return {
        "count": len(report.breakdowns),
        "shown": [
            {**vars(breakdown), "labels": _labels(breakdown.labels, 1)}
            for breakdown in report.breakdowns[: int(len(report.breakdowns) * share)]
        ],
    }


def _table(table: Table, step: int, share: float) -> dict[str, Any]:
    """Of a wide table, the columns in which the clusters differ most."""
    profiles = np.asarray(table.profiles, float)
    telling = np.argsort(-np.nan_to_num(profiles).var(axis=0), kind="stable")
    kept = np.sort(telling[: int(_TABLE_COLUMNS * share)])
    return {
        "columnCount": len(table.columns),
        "columns": _labels([table.columns[column] for column in kept], 1),
        "centres": np.asarray(table.centres)[:_CLUSTERS].take(kept, axis=1),
        "profiles": profiles[:_CLUSTERS].take(kept, axis=1).round(2),
        "values": np.asarray(table.values)[::step].take(kept, axis=1),
    }


def _texts(texts: Sequence[str], room: int) -> bytes:
    """Short texts whole, and the longer ones cut to one length, the greatest that fits."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    # Bytes per character are estimated on a sample, so that the whole is usually serialised only once.
    wanted = np.minimum(lengths, _TEXT_CHARACTERS)
    sample = [texts[index][:1000] for index in _by_weight(wanted, 200)]
    characters = 0.97 * room * (sum(map(len, sample)) + 1) / len(_embeddable(sample))
    while True:
        limit = _fair_length(wanted, characters)
        cut = (lengths > limit).view(np.uint8)
        body = _embeddable({"limit": limit, "cut": cut, "text": [text[:limit] for text in texts]})
        if len(body) <= room:
            return body
        characters = 0.97 * np.minimum(lengths, limit).sum() * room / len(body)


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
