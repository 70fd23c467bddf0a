"""How well names lead a reader to a document's cluster, beside an earlier release's; and what naming costs.

`ask` prints shuffled trials and keeps the answers in a file that the reader must not open. The reader writes
pairs such as `12c` into another file, and `score` marks them.
"""

import argparse
import gzip
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import harness
import inputs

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


def clustered(path: Path, k: int, source: Path | None) -> tuple[dict[str, str], list[int], list[str]]:
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    command = [sys.executable, "-c", CLUSTER, str(path), str(k)]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def trials(name: str, path: Path, old: Path, size: int, rng: random.Random) -> Iterator[tuple[str, ...]]:
    """The same documents for both releases, each with its own clusters, at the old one's k."""
    before = clustered(path, 0, old)
    now = clustered(path, len(before[0]), None)
    placed = [row for row, labels in enumerate(zip(before[1], now[1], strict=True)) if min(labels) >= 0]
    for row in rng.sample(placed, size):
        text = " ".join(re.sub("&nbsp;?", " ", now[2][row]).split())[:OPENING]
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


def cost(options: argparse.Namespace) -> None:
    def row(name: str, path: Path) -> list[str]:
        naming, whole = map(float, harness.run([sys.executable, "-c", COST, path]).stdout.split())
        return [name, f"{naming:.2f}", f"{whole:.2f}", f"{naming / whole:.0%}"]

    rows = (row(*pair) for pair in sets(options.data).items())
    harness.print_table(["Set", "Naming, CPU s", "The process", "Share"], rows)


def main() -> None:
    jobs = {"ask": ask, "score": score, "cost": cost}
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
