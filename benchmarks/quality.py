"""Quality in process: `python benchmarks/quality.py JOB --data DIR`. Labels only ever score."""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import chain, combinations
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import harness
import inputs
import numpy as np
import peers
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import f1_score as f1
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
COMPLAINT_SEEDS = {"发票": "发票", "卡顿": "卡顿,死机", "客服": "客服,售后", "充电": "充电,电池"}
LOPSIDED = ["zh_sogou", "zh_thucnews_titles", "zh_shopping10", "en_20ng", "en_stackoverflow", "en_agnews"]


def rules_with(**changes):
    return {"methods.topics.rules_for": lambda *given: replace(sample.rules_for(*given), **changes)}


# What is taken away, and the names to patch for that.
ABLATIONS = {
    "nothing": {},
    "characters of short texts": rules_with(characters=False),
    "dropping function words": rules_with(drop_function_words=False),
    "stemming": rules_with(stems=False),
    "folding reprints": {"represent.sample.Sample.without_reprints": lambda self, k: self.distinct},
    "strong damping": {"kmeans.spectral.DAMPING": 1.0},
    "extra dimensions": {"kmeans.topics.EXTRA_DIMENSIONS": 0},
    "fading the last dimensions": {"kmeans.spectral.TAPER": 1e9},
    "centre swaps": {"kmeans.swaps.FAILURES": 0},
    "regrouping": {"kmeans.sizes.MOST_CLUSTERS": 0},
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


def unequal(texts: list[str], truth: list[str]) -> list[float]:
    """The largest class's share and the largest cluster's; AMI and accuracy with k given; AMI without."""
    given = [wenju.cluster(texts, len(set(truth)), random_state=state) for state in STATES]
    return [
        max(Counter(truth).values()) / len(truth),
        mean(result.clusters[0].size / len(truth) for result in given),
        mean(ami(truth, result.labels) for result in given),
        mean(result.evaluate(truth).accuracy for result in given),
        mean(ami(truth, wenju.cluster(texts, random_state=state).labels) for state in STATES),
    ]


UNEQUAL_COLUMNS = ["Set", "Largest class", "Largest cluster", "AMI", "Accuracy", "AMI without k"]


def lopsided(_: list[str], data: Path) -> None:
    def row(name: str) -> list:
        records = list(peers.records(data / "lopsided" / f"{name}.jsonl.gz"))
        return [name, *unequal([r["text"] for r in records], [r["label"] for r in records])]

    harness.print_table(UNEQUAL_COLUMNS, with_mean(map(row, LOPSIDED)))


def skewed(_: list[str], data: Path) -> None:
    """Other lopsided parts: up to 7 random classes of a set, the i-th in proportion to i^-power."""

    def row(name: str, power: float) -> list:
        texts, truth, _ = load(name, data)
        random, rows = np.random.default_rng([round(10 * power), len(texts)]), []
        common = [label for label, size in sorted(Counter(truth).items()) if size >= 900]
        labels = random.permutation(common)[:7]
        largest = min(truth.count(labels[0]), 1500)
        for place, label in enumerate(labels, 1):
            members = random.permutation(np.flatnonzero(np.array(truth) == label))
            rows += members[: round(largest * place**-power)].tolist()
        return [f"{name}, power {power}", *unequal([texts[r] for r in rows], [truth[r] for r in rows])]

    rows = (row(name, power) for power in (1.2, 1.8) for name in LOPSIDED)
    harness.print_table(UNEQUAL_COLUMNS, with_mean(rows))


def seeds(_: list[str], data: Path) -> None:
    """Seeds without k. A complaint's own reviews are those that hold one of its words."""

    def rows(texts: list[str], words: dict[str, str], own: dict[str, np.ndarray]) -> Iterator[list]:
        labels = wenju.cluster(texts, seed_words=words).labels
        for cluster, name in enumerate(words):
            yield [
                name,
                own[name].sum(),
                (labels == cluster).sum(),
                f"{f1(own[name], labels == cluster):.2f}",
            ]

    articles, truth, _ = load("zh_sogou", data)
    two = {name: SOGOU_SEEDS[name] for name in ("体育", "军事")}
    reviews = [text for text, label in zip(*load("zh_shopping10", data)[:2], strict=True) if label == "平板"][
        :4000
    ]
    mentions = {
        name: np.array([any(word in review for word in words.split(",")) for review in reviews])
        for name, words in COMPLAINT_SEEDS.items()
    }
    found = chain(
        rows(articles, two, {name: np.array(truth) == name for name in two}),
        rows(reviews, COMPLAINT_SEEDS, mentions),
    )
    harness.print_table(["Seed", "Its own", "Taken", "F1"], found)
    labels = wenju.cluster(articles, seed_words=SOGOU_SEEDS).labels
    places = [list(SOGOU_SEEDS).index(name) for name in truth]
    print(f"Accuracy with all nine classes seeded: {(labels == places).mean():.3f}")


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
    plain, seeded = wenju.cluster(texts, k), wenju.cluster(texts, k, seed_words=SOGOU_SEEDS)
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
    jobs = {
        job.__name__: job
        for job in (scores, small, ablation, choice, lopsided, skewed, seeds, neighbours, sogou)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--inputs", default=",".join(inputs.SCORED))
    args = parser.parse_args()
    jobs[args.job](args.inputs.split(","), args.data)
