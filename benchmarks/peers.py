"""The pipelines that wenju is measured against: `python benchmarks/peers.py PEER INPUT`.

Libraries are imported where they are used, so that each peer pays for its own alone.
"""

import argparse
import csv
import gzip
import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

PRUNING = {"min_df": 2, "max_df": 0.5}
SHINGLE = 5
has_letter = re.compile(r"[^\W\d_]").search  # Han characters count as letters


def records(path: Path) -> Iterator[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def documents(path: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Ids and texts from a folder of .txt or .html files, a workbook or JSON Lines."""
    if path.is_dir():
        for file in sorted(path.rglob("*.*")):
            if file.suffix == ".txt":
                yield file.relative_to(path).as_posix(), file.read_bytes().decode(encoding, "replace")
            elif file.suffix == ".html":
                import trafilatura

                text = trafilatura.extract(file.read_bytes().decode(encoding, "replace"))
                yield file.relative_to(path).as_posix(), text or ""
    elif path.suffix == ".xlsx":
        import pandas as pd

        sheet = pd.read_excel(path, engine="calamine", dtype=str, na_filter=False)
        yield from zip(sheet["id"], sheet["text"], strict=True)
    else:
        yield from ((record["id"], record["text"]) for record in records(path))


def read(path: Path, encoding: str = "utf-8") -> dict[str, str]:
    """Texts by id, without the `&nbsp` that scraped news is full of."""
    return {key: text.replace("&nbsp;", " ").replace("&nbsp", " ") for key, text in documents(path, encoding)}


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def tuned_words(text: str) -> list[str]:
    """The tuned peer's words of a Chinese text."""
    import rjieba

    return [word for word in rjieba.cut(fold(text)) if len(word) > 1 and has_letter(word)]


def word_options(language: str) -> dict[str, Any]:
    """What makes a scikit-learn vectorizer find the tuned peer's words."""
    if language == "zh":
        return {"analyzer": tuned_words}
    # scikit-learn's own pattern keeps bare numbers, which would weaken the peer on news.
    return {"preprocessor": fold, "token_pattern": "[a-z][a-z0-9]+", "stop_words": "english"}


def tuned_counts(texts: Iterable[str], language: str = "zh") -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(**PRUNING, **word_options(language)).fit_transform(texts)


def tuned_tfidf(texts: Iterable[str], language: str = "zh", **pruning: float) -> Any:
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(
        sublinear_tf=True, dtype=np.float32, **PRUNING | pruning, **word_options(language)
    )
    return vectorizer.fit_transform(texts)


def tutorial(texts: Iterable[str], k: int, language: str = "zh", random_state: int = 0) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    if language == "zh":
        import jieba

        texts = (" ".join(jieba.cut(text)) for text in texts)
    return KMeans(k, random_state=random_state).fit_predict(TfidfVectorizer().fit_transform(texts))


def tuned(texts: Iterable[str], k: int, language: str = "zh", random_state: int = 0) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import normalize

    matrix = tuned_tfidf(texts, language)
    embedding = TruncatedSVD(min(100, matrix.shape[1]), random_state=random_state).fit_transform(matrix)
    return KMeans(k, n_init=5, random_state=random_state).fit_predict(normalize(embedding))


def sib(texts: Iterable[str], k: int, language: str = "zh", random_state: int = 0) -> Any:
    from sib import SIB

    return SIB(k, random_state=random_state, n_jobs=2).fit(tuned_counts(texts, language)).labels_


CLUSTERERS = {"tuned": tuned, "tutorial": tutorial, "sib": sib}


def linkage(texts: Iterable[str], language: str = "zh", cuts: Iterable[float] = (0.15,)) -> list[Any]:
    """The labels of average linkage on the tuned peer's TF-IDF, cut at each of these cosines."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform
    from sklearn.metrics.pairwise import cosine_distances

    distances = squareform(cosine_distances(tuned_tfidf(texts, language, min_df=1)), checks=False)
    tree = hierarchy.linkage(distances, "average")
    return [hierarchy.fcluster(tree, 1 - cut, "distance") for cut in cuts]


def minhash(texts: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each document that LSH takes for a copy of an earlier one, with that one."""
    from datasketch import MinHash, MinHashLSH

    shingles = (
        {text[start : start + SHINGLE].encode() for start in range(max(1, len(text) - SHINGLE + 1))}
        for text in texts.values()
    )
    index = MinHashLSH(threshold=0.8, num_perm=128)
    # The generator draws the permutations once and calls update_batch for each document.
    for key, signature in zip(texts, MinHash.generator(shingles, num_perm=128), strict=True):
        if matches := index.query(signature):
            yield key, min(matches)
        else:
            index.insert(key, signature)


def neighbors(texts: dict[str, str], language: str = "zh") -> Iterator[tuple[str, str, float]]:
    """Each document's 10 nearest others, with their cosine scores."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=10, metric="cosine", algorithm="brute", n_jobs=-1)
    distances, rows = search.fit(tuned_tfidf(texts.values(), language)).kneighbors()
    ids = list(texts)
    for query, nearest, scores in zip(ids, rows.tolist(), (1 - distances).tolist(), strict=True):
        yield from ((query, ids[row], round(score, 4)) for row, score in zip(nearest, scores, strict=True))


def vectorize(texts: Iterable[str], language: str, folder: Path) -> None:
    from scipy.sparse import save_npz

    folder.mkdir(parents=True, exist_ok=True)
    save_npz(folder / "matrix.npz", tuned_tfidf(texts, language), compressed=False)


def segment(path: Path, encoding: str) -> None:
    import jieba

    with path.open(encoding=encoding) as lines:
        sys.stdout.writelines(" ".join(jieba.cut(line.rstrip("\n"))) + "\n" for line in lines)


def table(path: Path, k: int, columns: list[str], random_state: int = 0) -> Any:
    import pandas as pd
    from sklearn.cluster import KMeans

    return KMeans(k, n_init=10, random_state=random_state).fit_predict(pd.read_csv(path, usecols=columns))


def print_csv(header: str, rows: Iterable[Iterable[object]]) -> None:
    print(header)
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)


class WithoutPandas:
    """scikit-learn imports pandas if it is installed; a peer should not pay for what it doesn't use."""

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "peer", choices=[*CLUSTERERS, "linkage", "minhash", "neighbors", "vectorize", "segment", "table"]
    )
    parser.add_argument("input", type=Path)
    parser.add_argument("-k", type=int, default=8)
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--language", choices=["zh", "en"], default="zh")
    parser.add_argument("--random-state", type=int, default=0)
    parser.add_argument("--columns", default="x0,x1", help="the columns that `table` clusters")
    parser.add_argument("-o", dest="output", type=Path, default="out", help="where `vectorize` saves")
    args = parser.parse_args()
    if args.peer != "table" and args.input.suffix != ".xlsx":
        sys.meta_path.insert(0, WithoutPandas())

    if args.peer == "segment":
        segment(args.input, args.encoding)
    elif args.peer == "table":
        labels = table(args.input, args.k, args.columns.split(","), args.random_state)
        print_csv("id,cluster", enumerate(labels.tolist(), 1))
    elif args.peer == "vectorize":
        vectorize(read(args.input, args.encoding).values(), args.language, args.output)
    elif args.peer == "linkage":
        texts = read(args.input, args.encoding)
        print_csv("id,cluster", zip(texts, linkage(texts.values(), args.language)[0].tolist(), strict=True))
    elif args.peer == "minhash":
        print_csv("id,kept", minhash(read(args.input, args.encoding)))
    elif args.peer == "neighbors":
        print_csv("query,id,score", neighbors(read(args.input, args.encoding), args.language))
    else:
        texts = read(args.input, args.encoding)
        labels = CLUSTERERS[args.peer](texts.values(), args.k, args.language, args.random_state)
        print_csv("id,cluster", zip(texts, labels.tolist(), strict=True))


if __name__ == "__main__":
    main()
