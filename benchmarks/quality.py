"""Quality in process: `python benchmarks/quality.py JOB --data DIR`. Labels only ever score."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import harness
import inputs
import numpy as np
import peers
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import normalized_mutual_info_score as nmi

import wenju
from wenju.represent import sample

STATES = (0, 1, 2)
SOGOU_SEEDS = {
    "IT": "软件,互联网,手机",
    "体育": "比赛,球队,冠军",
    "健康": "疾病,治疗,医生",
    "军事": "军队,导弹,武器",
    "招聘": "招聘,求职,面试",
    "教育": "学校,考试,学生",
    "文化": "文化,历史,文学",
    "旅游": "旅游,游客,景区",
    "财经": "股票,股市,投资",
}


def rules_with(**changes):
    return {"pipeline.fitting.rules_for": lambda *given: replace(sample.rules_for(*given), **changes)}


# What is taken away, and the names to patch for that.
ABLATIONS = {
    "nothing": {},
    "characters of short texts": rules_with(characters=False),
    "dropping function words": rules_with(drop_function_words=False),
    "stemming": rules_with(stems=False),
    "folding reprints": {"pipeline.sample.Sample.without_reprints": lambda self, k: self.distinct},
    "strong damping": {"kmeans.spectral.DAMPING": 1.0},
    "extra dimensions": {"kmeans.topics.EXTRA_DIMENSIONS": 0},
    "fading the last dimensions": {"kmeans.spectral.TAPER": 1e9},
    "centre swaps": {"kmeans.swaps.FAILURES": 0},
    "refinement": {"kmeans.mixture.SWEEPS": 0},
    "weighting terms by information": {"kmeans.topics.INFORMATION_POWER": 0.0},
    "square roots in centres": {"kmeans.topics.CENTRE_POWER": 1.0},
}


@cache
def load(name: str, data: Path) -> tuple[list[str], list[str], int]:
    """A set, or NAME:CLASSES:DOCUMENTS for a seeded part of one."""
    whole, *part = name.split(":")
    texts, labels = inputs.load(whole, data)
    if part:
        random = np.random.default_rng([*map(int, part), len(texts)])
        classes = random.permutation(sorted(set(labels)))[: int(part[0])]
        rows = random.permutation(np.flatnonzero(np.isin(labels, classes)))[: int(part[1])]
        texts, labels = [texts[row] for row in rows], [labels[row] for row in rows]
    return texts, labels, len(set(labels))


def nmi_and_agreement(name: str, data: Path, states=STATES, **options) -> tuple[float, float]:
    texts, truth, k = load(name, data)
    runs = [wenju.cluster(texts, k, random_state=state, **options).labels for state in states]
    return mean(nmi(truth, run) for run in runs), mean(nmi(*pair) for pair in combinations(runs, 2))


def with_mean(rows: Iterator[list]) -> Iterator[list[str]]:
    seen = []
    for row in rows:
        seen.append(row)
        yield [f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row]
    columns = list(zip(*seen, strict=True))[1:]
    yield ["mean", *(f"{mean(column):.3f}" if isinstance(column[0], float) else "" for column in columns)]


def scores(names: list[str], data: Path) -> None:
    rows = ([name, *nmi_and_agreement(name, data)] for name in names)
    harness.print_table(["Set", "NMI", "NMI between random states"], with_mean(rows))


def small(names: list[str], data: Path) -> None:
    def row(classes: int, documents: int) -> list:
        ours, theirs = [], []
        for name in names:
            texts, truth, k = load(f"{name}:{classes}:{documents}", data)
            ours.append(nmi(truth, wenju.cluster(texts, k).labels))
            theirs.append(nmi(truth, peers.tuned(texts, k, name[:2])))
        return [f"{documents} documents, up to {classes} classes", mean(ours), mean(theirs)]

    sizes = ((3, 50), (4, 150), (6, 500), (8, 2500))
    harness.print_table(["Part of each set", "wenju", "tuned peer"], with_mean(row(*size) for size in sizes))


def ablation(names: list[str], data: Path) -> None:
    def row(step: str) -> list[str]:
        with ExitStack() as stack:
            for target, value in ABLATIONS[step].items():
                stack.enter_context(patch(f"wenju.{target}", value))
            found, agreement = zip(
                *(nmi_and_agreement(name, data, STATES[:2]) for name in names), strict=True
            )
        return [step, *(f"{value:.3f}" for value in (*found, mean(found), mean(agreement)))]

    harness.print_table(["Without", *names, "mean", "between states"], map(row, ABLATIONS))


def choice(names: list[str], data: Path) -> None:
    def row(name: str) -> list:
        texts, truth, k = load(name, data)
        given = mean(ami(truth, wenju.cluster(texts, k, random_state=state).labels) for state in STATES)
        free = [wenju.cluster(texts, random_state=state) for state in STATES]
        kept = mean(ami(truth, result.labels) for result in free) / given
        return [name, k, ", ".join(str(len(result.clusters)) for result in free), kept]

    harness.print_table(["Set", "Classes", "k chosen", "Share of the AMI"], with_mean(map(row, names)))


def neighbours(names: list[str], data: Path) -> None:
    from sklearn.neighbors import NearestNeighbors

    def row(name: str) -> list:
        texts, truth, _ = load(name, data)
        ours = sum(truth[int(m.query) - 1] == truth[int(m.id) - 1] for m in wenju.similar(texts, all=True))
        search = NearestNeighbors(n_neighbors=10, metric="cosine").fit(peers.tuned_tfidf(texts, name[:2]))
        same = np.array(truth)[search.kneighbors()[1]] == np.array(truth)[:, None]
        return [name, ours / (10 * len(texts)), float(same.mean())]

    harness.print_table(["Set", "wenju", "tuned peer"], with_mean(map(row, names)))


def sogou(_: list[str], data: Path) -> None:
    texts, truth, k = load("zh_sogou", data)
    plain, seeded = wenju.cluster(texts, k), wenju.cluster(texts, seed_words=SOGOU_SEEDS)
    named = np.array([*SOGOU_SEEDS, ""])[seeded.labels]
    order, is_military = np.random.default_rng(0).permutation(len(texts)), np.array(truth) == "军事"
    old, new = [row for row in order[::2] if not is_military[row]], order[1::2]
    later = wenju.cluster([texts[row] for row in old], k - 1).assign(
        [texts[row] for row in new], discover=True
    )
    found = max(range(k - 1, len(later.clusters)), key=lambda c: is_military[new][later.labels == c].sum())
    figures = {
        "accuracy, no seeds": plain.evaluate(truth).accuracy,
        "accuracy, three seed words a class, by name": (named == truth).mean(),
        "NMI, all documents": nmi_and_agreement("zh_sogou", data)[0],
        **{
            f"NMI, learned from {size:,}": nmi_and_agreement("zh_sogou", data, sample_size=size)[0]
            for size in (3000, 6000, 9000)
        },
        "clusters discovered after fitting without 军事": len(later.clusters) - k + 1,
        "share of the discovered cluster that is 军事": is_military[new][later.labels == found].mean(),
        "share of 军事 that it holds": (later.labels == found)[is_military[new]].mean(),
    }
    harness.print_table(["zh_sogou", "Measured"], ([name, f"{value:.3g}"] for name, value in figures.items()))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (scores, small, ablation, choice, neighbours, sogou)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--inputs", default=",".join(inputs.SCORED))
    args = parser.parse_args()
    jobs[args.job](args.inputs.split(","), args.data)
