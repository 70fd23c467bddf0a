"""The library beside its peers, in one process: `python benchmarks/library.py JOB --data DIR`."""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

import harness
import inputs
import numpy as np
import peers
from scipy.sparse import csr_array, csr_matrix
from sklearn.cluster import KMeans

import wenju
from wenju.neighbors.matches import top_matches
from wenju.runtime import threads
from wenju.search.copies import SHINGLE
from wenju.tokens.tokenizer import METHODS, Tokenizer, letters_and_digits

# For each table: k, and the inertia of Lloyd's algorithm run from the true class means.
TABLES = {
    "s1": (15, 8.91765e12),
    "s3": (15, 1.68896e13),
    "unbalance": (8, 2.14492e11),
    "a3": (50, 2.89374e10),
    "birch1": (100, 9.27729e13),
}
RACE = ["Job", "wenju, s", "Peer, s", "Speed", "Note"]


def race(
    job: str, ours: Callable, theirs: Callable, note: Callable = lambda *_: "", repeats: int = 3
) -> list[str]:
    seconds, results = ([], []), [ours(), None]  # the first call fills the caches
    for _ in range(repeats):
        for side, work in enumerate((ours, theirs)):
            start = time.perf_counter()
            results[side] = work()
            seconds[side].append(time.perf_counter() - start)
    mine, peer = map(median, seconds)
    return [job, f"{mine:.3f}", f"{peer:.3f}", f"{peer / mine:.1f}x", note(*results)]


def points(name: str, data: Path) -> np.ndarray:
    return np.loadtxt(data / "tables" / f"{name}.csv", delimiter=",", skiprows=1)[:, :2].copy()


def vectorize(data: Path) -> Iterator[list[str]]:
    import rjieba
    from sklearn.feature_extraction.text import CountVectorizer

    yield RACE
    for name in ("zh_200", "zh_tc10", "zh_thucnews_titles", "zht_drcd_wiki", "zh_sogou"):
        texts, _ = inputs.load(name, data)
        ours, theirs = wenju.Vectorizer(weighting="tf"), CountVectorizer(analyzer=rjieba.cut)
        yield race(
            f"{name}; rjieba + CountVectorizer",
            *(lambda v=v, t=texts: v.fit_transform(t) for v in (ours, theirs)),
        )
    for method in METHODS[1:]:
        calls = (lambda m=m: wenju.Vectorizer(tokenizer=m).fit_transform(texts) for m in (method, "jieba"))
        yield race(f"zh_sogou, {method}; our jieba", *calls)


def cluster(data: Path) -> Iterator[list[str]]:
    yield RACE
    for name in ("zh_200", *inputs.SCORED):
        texts, k = inputs.load(name, data)[0], inputs.get(name, data).k
        yield race(
            f"{name}; tuned peer",
            lambda t=texts, k=k: wenju.cluster(t, k),
            lambda t=texts, k=k, n=name: peers.tuned(t, k, n[:2]),
            repeats=1,
        )


def similar(data: Path) -> Iterator[list[str]]:
    from sklearn.neighbors import NearestNeighbors
    from sparse_dot_topn import sp_matmul_topn

    yield RACE
    texts, _ = inputs.load("zh_sogou", data)
    matrix = csr_matrix(peers.tuned_tfidf(texts))

    def ours():
        with threads.use():
            return top_matches(
                csr_array(matrix), csr_array(matrix), 10, np.arange(len(texts), dtype=np.int32)
            )

    def brute_force(rows):
        return NearestNeighbors(n_neighbors=10, metric="cosine", n_jobs=-1).fit(rows).kneighbors()

    def top_n(rows):
        return sp_matmul_topn(rows, rows.T.tocsr(), 11, n_threads=os.cpu_count())

    for name, search in (("scikit-learn", brute_force), ("sparse_dot_topn", top_n)):
        yield race(f"top 10 of one matrix; {name}", ours, lambda s=search: s(matrix))
        yield race(
            f"from the texts; {name}",
            lambda: wenju.similar(texts, all=True),
            lambda s=search: s(peers.tuned_tfidf(texts)),
            repeats=1,
        )


def dupes(data: Path) -> Iterator[list[str]]:
    yield ["Job", "A tenth of it, s", "All of it, s", "Growth", "Note"]
    texts, _ = inputs.load("zh_sogou", data)
    many, _ = inputs.load("synthetic_100k", data)
    for job, large in (
        ("100,000 synthetic", many),
        ("half of them identical", [text for t in many[:50_000] for text in (t, many[0])]),
    ):
        yield race(job, lambda t=large: wenju.dupes(t[:10_000]), lambda t=large: wenju.dupes(t))
    found = {int(copy.id) - 1 for copy in wenju.dupes(texts) if copy.id != copy.kept}
    wanted = folded_by_brute_force(texts)
    yield [
        "zh_sogou, against brute force",
        "",
        "",
        "",
        f"{len(found)} found; {len(found & wanted)} of its {len(wanted)}",
    ]


def folded_by_brute_force(texts: list[str], threshold: float = 0.8) -> set[int]:
    """Every pair's exact overlap, through a sparse product; then the same walk, longest first."""
    from sklearn.feature_extraction.text import CountVectorizer

    from wenju.arrays.hashing import hash_spans

    codes, lengths = letters_and_digits(texts)
    starts = np.append(0, np.cumsum(lengths))
    bare = [codes[a:b].tobytes().decode("utf-32-le") for a, b in pairwise(starts)]
    sets = CountVectorizer(
        analyzer=lambda t: [hash(t[i : i + SHINGLE]) for i in range(max(len(t) - SHINGLE + 1, bool(t)))],
        binary=True,
    ).fit_transform(bare)
    sizes, shared = np.diff(sets.indptr), (sets @ sets.T).tocsr()
    kept, folded = np.zeros(len(texts), bool), set()
    for row in np.lexsort((hash_spans(codes, starts), -lengths)):
        others, common = shared[row].indices, shared[row].data
        if (kept[others] & (common / (sizes[row] + sizes[others] - common) >= threshold)).any():
            folded.add(int(row))
        else:
            kept[row] = True
    return folded


def tables(data: Path) -> Iterator[list[str]]:
    yield ["Table", "Within 0.1%, of 20 states", "Worst", "k chosen", "k"]
    for name, (k, best) in TABLES.items():
        rows = points(name, data)
        above = np.array(
            [wenju.table(rows, k, scale="none", random_state=state).inertia / best - 1 for state in range(20)]
        )
        yield [
            name,
            (above <= 0.001).sum(),
            f"{above.max():+.3%}",
            len(wenju.table(rows, scale="none").clusters),
            k,
        ]


def kmeans(data: Path) -> Iterator[list[str]]:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import normalize

    def note(ours, theirs):
        return f"inertia {ours.inertia_ / theirs.inertia_ - 1:+.3%}"

    yield RACE
    random = np.random.default_rng(0)
    blobs = (
        random.normal(size=(50, 384))[random.integers(50, size=100_000)]
        + 3 * random.normal(size=(100_000, 384))
    ).astype(np.float32)
    embedded = normalize(
        TruncatedSVD(384, random_state=0).fit_transform(
            peers.tuned_tfidf(inputs.load("synthetic_100k", data)[0])
        )
    )
    for job, rows, k, repeats in (
        ("birch1", points("birch1", data), 100, 3),
        ("100,000 x 384, blobs", blobs, 50, 1),
        ("100,000 x 384, LSA of texts", embedded, 50, 1),
    ):
        models = wenju.KMeans(k), KMeans(k, n_init=10, random_state=0)
        yield race(f"{job}, k={k}", *(lambda m=m, r=rows: m.fit(r) for m in models), note, repeats)


def large_k(data: Path) -> Iterator[list[str]]:
    yield RACE
    texts, _ = inputs.load("headlines_100k", data)
    matrix = wenju.Vectorizer(min_df=2).fit_transform(texts)
    yield race(
        "k=1,000 from the texts; KMeans on the matrix",
        lambda: wenju.cluster(texts, 1000),
        lambda: KMeans(1000, random_state=0).fit(matrix),
        repeats=1,
    )


def segmentation(data: Path) -> Iterator[list[str]]:
    def spans(words):
        ends = np.cumsum([len(word) for word in words]).tolist()
        return set(zip([0, *ends], ends, strict=False))

    yield ["Tokenizer, with the PKU word list", "Word F1"]
    folder = inputs.unpacked("sighan_pku", data)
    gold = [line.split() for line in (folder / "pku_test_gold.utf8").read_text("utf-8").splitlines()]
    for method in METHODS:
        found = Tokenizer.load(method, folder / "pku_training_words.utf8").segment(
            ["".join(words) for words in gold]
        )
        right = sum(len(spans(ours) & spans(theirs)) for ours, theirs in zip(found, gold, strict=True))
        yield [method, f"{2 * right / sum(map(len, found + gold)):.3f}"]


if __name__ == "__main__":
    jobs = {
        job.__name__: job
        for job in (vectorize, cluster, similar, dupes, tables, kmeans, large_k, segmentation)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    rows = jobs[args.job](args.data)
    harness.print_table(next(rows), rows)
