"""`wenju stories` against average linkage: `python benchmarks/stories.py JOB --data DIR`."""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

import harness
import inputs
import peers
from commands import WENJU

import wenju

SETS = [
    "stories/zh_events",
    "stories/zh_event_titles",
    "stories/zh_events_among_others",
    "stories/en_events",
    "text/en_googlenews_t",
]
CUTS = (0.03, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
PARTS = 5

Records = list[dict[str, str]]


def b_cubed(truth: Sequence[object], labels: Sequence[int]) -> float:
    """F1 of the documents' mean precision and recall. A document labelled -1 is a group of its own."""
    groups = [label if label >= 0 else -1 - number for number, label in enumerate(labels)]
    pairs = list(zip(truth, groups, strict=True))
    shared, classes, found = Counter(pairs), Counter(truth), Counter(groups)
    precision = mean(shared[pair] / found[pair[1]] for pair in pairs)
    recall = mean(shared[pair] / classes[pair[0]] for pair in pairs)
    return 2 * precision * recall / (precision + recall)


def scores(records: Records, language: str) -> list[float]:
    """Of wenju at once and in parts, and of the peer at 0.15 and at its best cut for these very records."""
    truth, texts = [r["label"] for r in records], [r["text"] for r in records]
    unlabelled = [{"id": f"d{number}", "text": text} for number, text in enumerate(texts)]
    parts = [unlabelled[len(texts) * n // PARTS : len(texts) * (n + 1) // PARTS] for n in range(PARTS)]
    grown = wenju.stories(parts[0])
    for part in parts[1:]:
        grown.add(part)
    peer = [b_cubed(truth, labels) for labels in peers.linkage(texts, language, CUTS)]
    ours = [b_cubed(truth, result.labels.tolist()) for result in (wenju.stories(unlabelled), grown)]
    return [*ours, peer[CUTS.index(0.15)], max(peer)]


def scored(sets: dict[str, Records]) -> Iterator[list]:
    yield ["Set", "wenju", "wenju, in five parts", "linkage at 0.15", "linkage at its best cut"]
    rows = []
    for name, records in sets.items():
        rows.append(scores(records, name[:2]))
        yield [name, *(f"{score:.3f}" for score in rows[-1])]
    yield ["**mean**", *(f"{mean(column):.3f}" for column in zip(*rows, strict=True))]


def load(data: Path, name: str) -> Records:
    return list(peers.records(data / f"{name}.jsonl.gz"))


def quality(data: Path) -> Iterator[list]:
    return scored({Path(name).name: load(data, name) for name in SETS})


def variants(data: Path) -> Iterator[list]:
    """Other draws than those that the constants were fitted on."""
    rng = random.Random(2)
    articles, titles, _, english, headlines = (load(data, name) for name in SETS)

    def among(records: Records, others: str, count: int) -> Records:
        drawn = enumerate(rng.sample(load(data, f"text/{others}"), count))
        mixed = records + [{"label": f"alone {number}", "text": other["text"]} for number, other in drawn]
        return rng.sample(mixed, len(mixed))

    return scored(
        {
            "zh_events, 150 of them": rng.sample(articles, 150),
            "zh_events among 2,000 of zh_csldcp": among(articles, "zh_csldcp", 2_000),
            "zh_event_titles among 5,000 of zh_thucnews_titles": among(titles, "zh_thucnews_titles", 5_000),
            "en_events, 150 of them": rng.sample(english, 150),
            "en_events among 500 of en_agnews": among(english, "en_agnews", 500),
            "en_googlenews_t, 3,000 of them": rng.sample(headlines, 3_000),
        }
    )


def command(name: str, data: Path) -> harness.Command:
    source = inputs.get(name, data)
    return [WENJU, "stories", source.path, "--encoding", source.encoding, "--format", "csv"]


def speed(data: Path) -> Iterator[list]:
    yield ["On zh_sogou", "Seconds", "Peak MB"]
    sogou = inputs.get("zh_sogou", data)
    peer = [sys.executable, peers.__file__, "linkage", sogou.path, "--encoding", sogou.encoding]
    ours, theirs = harness.race({"wenju": command("zh_sogou", data), "linkage": peer}).values()
    yield ["wenju stories", f"{ours.seconds:.2f}", f"{ours.peak_mb:.0f}"]
    yield ["linkage", f"{theirs.seconds:.2f}", f"{theirs.peak_mb:.0f}"]
    yield ["linkage / wenju", f"{theirs.seconds / ours.seconds:.1f}", f"{theirs.peak_mb / ours.peak_mb:.1f}"]


def scaling(data: Path) -> Iterator[list]:
    yield ["Input", "Seconds", "Times the one before", "Peak MB"]
    for names in (("zh_sogou", "zh_sogou_x10"), ("synthetic_10k", "synthetic_100k", "synthetic_1m")):
        before = None
        for name in names:
            run = harness.run(command(name, data))
            yield [
                name,
                f"{run.seconds:.1f}",
                f"{run.seconds / before:.1f}" if before else "",
                f"{run.peak_mb:.0f}",
            ]
            before = run.seconds


def main() -> None:
    jobs = {job.__name__: job for job in (quality, variants, speed, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path, default=inputs.DATA)
    args = parser.parse_args()
    rows = jobs[args.job](args.data)
    harness.print_table(next(rows), rows)


if __name__ == "__main__":
    main()
