"""Main text of news pages: character-trigram F1 and speed, beside trafilatura.

python benchmarks/pages.py --data DIR
"""

import argparse
import re
import tarfile
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import trafilatura

from wenju.sources import Document, ReadOptions, plan
from wenju.sources.pages import boilerplate


def ours(folder: Path) -> dict[str, str]:
    items = (item for share in plan(folder, ReadOptions()) for item in share.read())
    pages = {item.id: item.text for item in items if isinstance(item, Document)}
    recurring = boilerplate.learn([boilerplate.tally(list(pages.values()))])
    return {name: boilerplate.strip(text, recurring) for name, text in pages.items()}


def peer(folder: Path) -> dict[str, str]:
    return {page.name: trafilatura.extract(page.read_bytes()) or "" for page in folder.iterdir()}


def trigrams(text: str) -> Counter[str]:
    text = "".join(text.split())
    return Counter(text[start : start + 3] for start in range(len(text) - 2))


def f1(found: str, gold: str) -> float:
    ours, theirs = trigrams(found), trigrams(gold)
    return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds zh_pages.tar.xz")
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(parser.parse_args().data / "zh_pages.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
        root = Path(scratch, "zh_pages")
        gold = {
            f"{file.stem}.html": re.sub("<[^>]*>", "", file.read_text("utf-8"))
            for file in (root / "main_text").iterdir()
        }
        seconds = {}
        for name, extract in (("wenju", ours), ("trafilatura", peer)):
            start = time.perf_counter()
            texts = extract(root / "pages")
            seconds[name] = time.perf_counter() - start
            score = mean(f1(texts.get(page, ""), text) for page, text in gold.items())
            print(f"{name:12} F1 {score:.3f}  {1000 * seconds[name] / len(gold):.2f} ms a page")
    print(f"wenju is {seconds['trafilatura'] / seconds['wenju']:.1f}x as fast")


if __name__ == "__main__":
    main()
