"""A result that grows and gets corrected: `python benchmarks/growing.py JOB --data DIR`."""

import copy
import json
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import harness
import inputs
import numpy as np
from commands import WENJU

import wenju

DAYS, ORDINARY, NOVEL = 12, 30, 3
# Subjects that a user might move, by a word that their articles use at least twice.
LESSONS = ["火箭", "志愿", "基金", "糖尿病", "导弹", "简历", "酒店"]


def halves(data: Path) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """zh_sogou's distinct texts with their classes: most to fit, and the rest to come later."""
    articles = list(dict(zip(*inputs.load("zh_sogou", data), strict=True)).items())
    random.Random(7).shuffle(articles)
    return articles[:13_000], articles[13_000:]


def days(data: Path, _: Path) -> Iterator[list]:
    yield ["Left out", "Found on day", "Held", "Of it", "New clusters", "Without it", "Waiting", "--discover"]
    known, later = halves(data)
    for subject in sorted({label for _, label in known}):
        fitted = wenju.cluster([text for text, label in known if label != subject], 8)
        ordinary, novel = ([t for t, label in later if (label == subject) == side] for side in (False, True))
        grown, quiet, found = copy.copy(fitted), copy.copy(fitted), None
        for day in range(DAYS):
            grown.add(ordinary[day * ORDINARY :][:ORDINARY] + novel[day * NOVEL :][:NOVEL])
            quiet.add(ordinary[(DAYS + day) * ORDINARY :][:ORDINARY])
            found = found or (day + 1 if len(grown.clusters) > 8 else None)
        is_novel = np.tile(np.arange(ORDINARY + NOVEL) >= ORDINARY, DAYS)
        held, purity = _new_cluster(grown.labels[len(fitted.ids) :], is_novel)
        at_once = fitted.assign(ordinary + novel, discover=True).labels
        discovered = " / ".join(_new_cluster(at_once, np.arange(len(at_once)) >= len(ordinary)))
        waiting = f"{np.mean(quiet.labels[len(fitted.ids) :] < 0):.0%}"
        yield [
            subject,
            found,
            held,
            purity,
            len(grown.clusters) - 8,
            len(quiet.clusters) - 8,
            waiting,
            discovered,
        ]


def _new_cluster(labels: np.ndarray, is_novel: np.ndarray) -> tuple[str, str]:
    """How much of the subject its best new cluster holds, and how much of that cluster it is."""
    counts = np.bincount(labels[is_novel & (labels >= 8)], minlength=1)
    size = max(np.count_nonzero(labels == counts.argmax()), 1)
    return f"{counts.max() / is_novel.sum():.0%}", f"{counts.max() / size:.0%}"


def lessons(data: Path, _: Path) -> Iterator[list]:
    yield ["Articles on", "Unseen ones", "That follow", "Others that follow"]
    known, later = ([text for text, _ in part] for part in halves(data))
    fitted = wenju.cluster(known, 9)
    before = fitted.assign(later).labels
    for word in LESSONS:
        rows = [row for row, text in enumerate(known) if text.count(word) >= 2]
        home = np.bincount(fitted.labels[rows]).argmax()
        moved, target = [fitted.ids[row] for row in rows if fitted.labels[row] == home][:20], (home + 4) % 9
        after = copy.copy(fitted).move(moved, target).assign(later).labels
        uses = np.array([text.count(word) for text in later])
        alike = (uses >= 2) & (before == home)
        yield [
            word,
            alike.sum(),
            f"{np.mean(after[alike] == target):.0%}",
            f"{np.mean((after != before)[uses == 0]):.1%}",
        ]


def cost(data: Path, scratch: Path) -> Iterator[list]:
    yield ["Command", "Seconds", "Share of clustering", "Peak MB"]
    source, out, day = inputs.get("synthetic_1m", data), scratch / "out", scratch / "day.jsonl"
    with source.path.open("rb") as lines:
        text_bytes = sum(len(json.loads(line)["text"].encode()) for line in lines)
    texts = inputs.load("synthetic_10k", data)[0]
    whole = harness.run([WENJU, "cluster", source.path, "-k", source.k, "-o", out])
    query = [WENJU, "similar", out, "--text", "央行宣布降息"]
    runs = {"cluster": whole, "similar, the first query": harness.run(query)}
    runs["similar, later ones"] = harness.race({"": query})[""]
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    runs["edit merge"] = harness.medians(
        [harness.run([WENJU, "edit", out, "merge", n, n + 1]) for n in (2, 4, 6)]
    )
    additions = []
    for number in range(3):
        records = ({"id": f"n{number}-{n}", "text": text[9:]} for n, text in enumerate(texts[number::10]))
        day.write_text("".join(json.dumps(record) + "\n" for record in records))
        additions.append(harness.run([WENJU, "add", out, day]))
    runs["add 1,000"] = harness.medians(additions)
    runs["similar, the first query after that"] = harness.run(query)
    shutil.rmtree(out)
    for name, run in runs.items():
        yield [name, f"{run.seconds:.2f}", f"1/{whole.seconds / run.seconds:.1f}", f"{run.peak_mb:.0f}"]
    yield ["The folder with its index, over the texts", "", f"{size / text_bytes:.2f}", ""]


if __name__ == "__main__":
    harness.run_job(__doc__, days, lessons, cost)
