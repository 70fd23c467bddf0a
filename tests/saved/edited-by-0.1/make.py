"""Made these folders with wenju 0.1 (commit 84b737c). Each placed.json is how it placed unseen input."""

import json
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))
from support import topics

import wenju


def mixed(count, seed):
    """Texts on one topic with a few words of another, so that the order of the steps matters."""
    texts = topics(count, 12, vocabulary=20, seed=seed)[0]
    return [f"{text} {texts[(7 * n) % len(texts)][: 5 + n % 40]}" for n, text in enumerate(texts)]


def save(name, result, unseen):
    folder = Path(__file__).with_name(name)
    result.save(folder, report=False, force=True)
    placed = [row[1:6] for row in result.assign(unseen).assignments()]
    (folder / "placed.json").write_text(json.dumps({"input": np.asarray(unseen).tolist(), "rows": placed}))


records = [{"code": f"c{n}", "body": text, "extra": "x " * 60} for n, text in enumerate(mixed(5, 0))]
for method in ("auto", "classic"):
    result = wenju.cluster(records, 3, method=method, text_column="body", id_column="code", min_score=0.3)
    result.move("c1", 2).split(0, 3).merge(1, 3).split(1).move("c30", 0).rename(0, "mine")
    save(method, result, [records[1]["body"], records[30]["body"], "", *mixed(6, 1)])

day = wenju.cluster(topics(3, 30, vocabulary=20)[0], 3).assign(
    topics(5, 12, vocabulary=20, seed=1)[0], discover=True
)
save("discovered", day.split(3).merge(0, 4), mixed(6, 2))

random = np.random.default_rng(0)
for metric in ("euclidean", "cosine"):
    result = wenju.table(random.normal(size=(40, 3)).round(2), 3, metric=metric)
    save(metric, result.split(0).move("1", 1).merge(2, 3), 2 * random.normal(size=(40, 3)).round(2))
