"""`--semantic` against words alone and BERTopic: `python benchmarks/meaning.py JOB --data DIR`.

It needs the `semantic` extra and `pip install bertopic`. DIR also holds small/ and bilingual_sib200.
"""

import argparse
import csv
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import harness
import inputs
import peers

STATES = (0, 1)
STORIES = ("zh_event_titles", "zh_events", "en_events")


def nmi(records: list[dict[str, str]], **options: object) -> float:
    import wenju

    truth, texts = [r["label"] for r in records], [r["text"] for r in records]
    results = (wenju.cluster(texts, len(set(truth)), random_state=state, **options) for state in STATES)
    return mean(result.evaluate(truth).nmi for result in results)


def quality(data: Path, model: str) -> Iterator[list]:
    yield ["Set", "Words", "With meaning"]
    rows = []
    for path in sorted((data / "small").glob("*.jsonl.gz")):
        records = list(peers.records(path))
        rows.append([nmi(records), nmi(records, model=model)])
        yield [path.name.partition(".")[0], *(f"{score:.3f}" for score in rows[-1])]
    yield ["**mean**", *(f"{mean(column):.3f}" for column in zip(*rows, strict=True))]


def bilingual(data: Path, model: str) -> Iterator[list]:
    import wenju

    yield ["", "NMI", "Translation first"]
    records = list(peers.records(data / "bilingual_sib200.jsonl.gz"))
    pairs = {record["id"]: record["pair"] for record in records}
    for name, options in (("words", {}), ("with meaning", {"model": model})):
        found = sum(pairs[m.query] == pairs[m.id] for m in wenju.similar(records, all=True, n=1, **options))
        yield [name, f"{nmi(records, **options):.3f}", f"{found / len(records):.3f}"]


def stories(data: Path, model: str) -> Iterator[list]:
    from stories import b_cubed

    import wenju

    yield ["Set", "Words", "With meaning"]
    for name in STORIES:
        records = list(peers.records(data / "stories" / f"{name}.jsonl.gz"))
        truth, texts = [r["label"] for r in records], [r["text"] for r in records]
        results = wenju.stories(texts), wenju.stories(texts, model=model)
        yield [name, *(f"{b_cubed(truth, result.labels.tolist()):.3f}" for result in results)]


def speed(data: Path, model: str) -> Iterator[list]:
    """One run each. The model is on disk and wenju's kernels are compiled, but no text has been embedded."""
    from sklearn.metrics import normalized_mutual_info_score

    path = data / "text" / "zh_thucnews_titles.jsonl.gz"
    truth = [record["label"] for record in peers.records(path)]
    yield ["Contestant", "Seconds", "CPU seconds", "Peak MB", "NMI"]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WENJU_CACHE"] = cache
        ours = [sys.executable, "-m", "wenju", "cluster", "--format", "csv", "-k"]
        harness.run([*ours, 6, Path(__file__).parent.parent / "corpora" / "news_zh", "--model", model])
        harness.run([*ours, 10, path])
        shutil.rmtree(Path(cache, "embeddings"))
        contestants = {
            "wenju, words alone": [*ours, 10, path],
            "wenju --semantic": [*ours, 10, path, "--model", model],
            "the same again, with another k": [*ours, 12, path, "--model", model],
            "BERTopic": [sys.executable, __file__, "bertopic", "--data", path, "--model", model],
        }
        for name, command in contestants.items():
            before = sum(os.times()[2:4])
            run = harness.run(command)
            labels = [row["cluster"] for row in csv.DictReader(run.stdout.splitlines())]
            figures = run.seconds, sum(os.times()[2:4]) - before, run.peak_mb
            yield [name, *(f"{n:.1f}" for n in figures), f"{normalized_mutual_info_score(truth, labels):.3f}"]


def bertopic(path: Path, model: str) -> None:
    """The peer, by its own recipe for a given k: the model, UMAP, then K-Means."""
    from bertopic import BERTopic
    from sklearn.cluster import KMeans

    records = list(peers.records(path))
    clusterer = KMeans(len({record["label"] for record in records}), random_state=0)
    peer = BERTopic(embedding_model=model, hdbscan_model=clusterer, language="multilingual")
    print("cluster", *peer.fit_transform([record["text"] for record in records])[0], sep="\n")


def main() -> None:
    jobs = {job.__name__: job for job in (quality, bilingual, stories, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=[*jobs, "bertopic"])
    parser.add_argument("--data", type=Path, default=inputs.DATA)
    parser.add_argument("--model", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    args = parser.parse_args()
    if args.job == "bertopic":
        bertopic(args.data, args.model)
        return
    rows = jobs[args.job](args.data, args.model)
    harness.print_table(next(rows), rows)


if __name__ == "__main__":
    main()
