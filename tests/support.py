"""Inputs and small tools that several test files use."""

import os
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NEWS = ROOT / "corpora" / "news_zh"
ENGLISH = ROOT / "corpora" / "news_en.jsonl"
PAGES = ROOT / "corpora" / "pages"
TABLES = ROOT / "corpora" / "tables"
SHARED = ROOT.parent / "shared"
WENJU = [sys.executable, "-m", "wenju"]

# The page and the server must both find these texts for these queries.
SEARCHED = [
    "The WAR is over",
    "Toward software awards",
    "Tony\n  Blair's café; post-war",
    "Blair met Tony",
    "医疗改革与GPU，干燥",
    "醫\n療保險，乾燥",
    "ｗａｒ in C++ 😀 ﬁnal",
    "東京タワーです",
]
SEARCHES = {
    "war": [0, 2, 6],
    "tony blair": [2, 3],
    '"Tony Blair"': [2],
    "“blair met” tony": [3],
    "cafe": [2],
    "医疗": [4, 5],
    "醫療": [4, 5],
    "干燥": [4, 5],
    "gpu 改革": [4],
    "c++ 😀 final": [6],
    "タワー": [7],
    "ward": [],
    ".*": [],
}

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared data sets are not here")


def news(*subjects):
    """The sample's texts and subjects."""
    files = [file for file in sorted(NEWS.glob("*/*.txt")) if not subjects or file.parent.name in subjects]
    return [file.read_text("utf-8") for file in files], [file.parent.name for file in files]


def word(number):
    return "q" + "".join("bcdfghjklm"[int(digit)] for digit in str(number)) + "x"


def topics(count=3, rows=100, words=6, vocabulary=80, seed=0, first=0):
    """Texts that each draw from their topic's own words, and their topics."""
    rng = random.Random(seed)
    labels = [topic for topic in range(first, first + count) for _ in range(rows)]
    texts = [" ".join(word(1000 * t + n) for n in rng.sample(range(vocabulary), words)) for t in labels]
    return texts, labels


def groups(labels, names=None):
    """The partition, whatever the clusters' numbers."""
    members = defaultdict(set)
    for name, label in zip(names or range(len(labels)), labels, strict=True):
        members[label].add(name)
    return set(map(frozenset, members.values()))


def content(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def process(*arguments, env=(), **options):
    environment = os.environ | dict(env)
    return subprocess.run(
        [*WENJU, *map(str, arguments)], capture_output=True, env=environment, timeout=120, **options
    )
