"""How well names lead a reader to a document's cluster, beside an earlier release's; and what naming costs.

`ask` prints shuffled trials and keeps the answers in a file that the reader must not open. The reader writes
pairs such as `12c` into another file, and `score` marks them.
`match` is an automatic reader of every document.
"""

import argparse
import gzip
import json
import math
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import harness
import inputs

Clustered = tuple[dict[str, str], list[int], list[str]]  # the names, and each document's cluster and text
LETTERS = "abcde"
OPENING = 110  # characters of a document that the reader sees
# Any release can run this. It prints the names, and each document's cluster and text.
CLUSTER = """
import json, sys, tempfile, wenju
result = wenju.cluster(sys.argv[1], int(sys.argv[2]) or None)
with tempfile.TemporaryDirectory() as folder:
    result.export(folder + "/all.jsonl")
    texts = [json.loads(line)["text"] for line in open(folder + "/all.jsonl", encoding="utf-8")]
print(json.dumps([{c.id: c.name for c in result.clusters}, result.labels.tolist(), texts]))
"""
COST = """
import sys, time, wenju.api as api
def timed(*arguments, described=api.described):
    start, result = time.process_time(), described(*arguments)
    timed.seconds = time.process_time() - start
    return result
api.described = timed
api.cluster(sys.argv[1])
print(timed.seconds, time.process_time())
"""


def sets(data: Path) -> dict[str, Path]:
    def write_tablets(path: Path) -> None:
        with gzip.open(data / "text/zh_shopping10.jsonl.gz", "rt", encoding="utf-8") as lines:
            path.write_text("".join(line for line in lines if json.loads(line)["label"] == "平板"), "utf-8")

    return {
        "zh_cic": data / "small/zh_cic.jsonl.gz",
        "en_banking77": data / "small/en_banking77.jsonl.gz",
        "tablet reviews": inputs.built(inputs.SCRATCH / "tablets.jsonl", write_tablets),
        "zh_sogou": inputs.unpacked("zh_sogou", data),
        "zh_pages": inputs.unpacked("zh_pages", data) / "pages",
    }


def clustered(path: Path, k: int, source: Path | None) -> Clustered:
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    command = [sys.executable, "-c", CLUSTER, str(path), str(k)]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def both(path: Path, old: Path) -> tuple[Clustered, Clustered]:
    """The old release's clusters, and today's at the same k."""
    before = clustered(path, 0, old)
    return before, clustered(path, len(before[0]), None)


def opening(text: str) -> str:
    return " ".join(re.sub("&nbsp;?", " ", text).split())[:OPENING]


def trials(name: str, path: Path, old: Path, size: int, rng: random.Random) -> Iterator[tuple[str, ...]]:
    """The same documents for both releases, each with its own clusters, at the old one's k."""
    before, now = both(path, old)
    placed = [row for row, labels in enumerate(zip(before[1], now[1], strict=True)) if min(labels) >= 0]
    for row in rng.sample(placed, size):
        text = opening(now[2][row])
        for release, (names, labels, _) in (("old", before), ("new", now)):
            right = names[str(labels[row])]
            offered = [right, *rng.sample([other for other in names.values() if other != right], 4)]
            rng.shuffle(offered)
            choices = " ".join(f"{letter}){choice}" for letter, choice in zip(LETTERS, offered, strict=True))
            yield name, release, LETTERS[offered.index(right)], f"{text} ⇒ {choices}"


def ask(options: argparse.Namespace) -> None:
    rng, key = random.Random(options.seed), []
    for name, path in sets(options.data).items():
        found = list(trials(name, path, options.old, options.documents, rng))
        rng.shuffle(found)
        for *answer, question in found:
            print(len(key), question, flush=True)
            key.append(answer)
        options.key.write_text(json.dumps(key))


def score(options: argparse.Namespace) -> None:
    key, asked, right = json.loads(options.key.read_text()), Counter(), Counter()
    for number, letter in dict(re.findall(r"(\d+)([a-e])", options.answers.read_text())).items():
        name, release, answer = key[int(number)]
        asked[name, release] += 1
        right[name, release] += letter == answer
    rows = (
        [name, *(f"{right[name, release]} of {asked[name, release]}" for release in ("old", "new"))]
        for name in dict.fromkeys(name for name, _ in asked)
    )
    harness.print_table(["Set", "Old names", "New names"], rows)


def terms(text: str) -> set[str]:
    """Chinese characters and their pairs, and other words without their endings."""
    text = text.lower()
    return {*re.findall(r"(?=([一-鿿]{2}))", text), *re.findall(r"[一-鿿]", text)} | {
        re.sub("(?<=...)(ing|ed|es|e|s)$", "", word) for word in re.findall(r"[a-z]+", text)
    }


def matched(names: dict[str, str], labels: list[int], texts: list[str]) -> float:
    """How often, among five names, a document's own shares the most idf-weighted terms with its opening."""
    openings = [terms(opening(text)) for text in texts]
    idf = {term: math.log(len(texts) / uses) for term, uses in Counter(chain(*openings)).items()}
    offered, chances = {int(id): terms(name) for id, name in names.items()}, []
    for label, held in zip(labels, openings, strict=True):
        if label >= 0:
            scores = {id: math.fsum(idf[term] for term in name & held) for id, name in offered.items()}
            own = scores.pop(label)
            worse, tied = sum(s < own for s in scores.values()), sum(s == own for s in scores.values())
            # Over every draw of four other names; a tie is settled by lot.
            wins = sum(math.comb(tied, n) * math.comb(worse, 4 - n) / (n + 1) for n in range(5))
            chances.append(wins / math.comb(len(scores), 4))
    return sum(chances) / len(chances)


def match(options: argparse.Namespace) -> None:
    rows = (
        [name, *(f"{matched(names, labels, now[2]):.1%}" for names, labels, _ in (before, now))]
        for name, path in sets(options.data).items()
        for before, now in [both(path, options.old)]
    )
    harness.print_table(["Set", "Old names", "New names"], rows)


def cost(options: argparse.Namespace) -> None:
    def row(name: str, path: Path) -> list[str]:
        naming, whole = map(float, harness.run([sys.executable, "-c", COST, path]).stdout.split())
        return [name, f"{naming:.2f}", f"{whole:.2f}", f"{naming / whole:.0%}"]

    rows = (row(*pair) for pair in sets(options.data).items())
    harness.print_table(["Set", "Naming, CPU s", "The process", "Share"], rows)


def main() -> None:
    jobs = {"ask": ask, "score": score, "match": match, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--data", type=Path, default=inputs.DATA)
    parser.add_argument("--old", type=Path, help="the src folder of the earlier release")
    parser.add_argument("--documents", type=int, default=40, help="of each set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--key", type=Path, default=Path("key.json"))
    parser.add_argument("--answers", type=Path, default=Path("answers.txt"))
    options = parser.parse_args()
    jobs[options.job](options)


if __name__ == "__main__":
    main()
