"""How long `wenju serve` takes to answer a search, a page of documents and each edit.

    python benchmarks/serving.py --data DATA zh_sogou synthetic_1m

An input may also be a saved result; the edits are made to a copy. Each request goes over HTTP to a real
server, and each figure is a median. CPU time is the server's, over all its threads.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import harness
import inputs
import psutil

WENJU = [sys.executable, "-m", "wenju"]
SEARCHES = {"a rare name": "姚明", "a common word": "的", "a phrase and a word": '"中国经济" 市场'}


class Client:
    def __init__(self, server: subprocess.Popen) -> None:
        self.address, self.server = server.stdout.readline().strip(), psutil.Process(server.pid)
        self.timings: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def ask(self, what: str, label: str = "", **question: Any) -> Any:
        body = json.dumps({"count": 10} | question).encode()
        request = Request(self.address + what, body, {"Content-Type": "application/json"})
        start, cpu = time.perf_counter(), self.cpu()
        with build_opener(ProxyHandler({})).open(request) as response:
            content = response.read()
        if label:
            self.timings[label].append((time.perf_counter() - start, self.cpu() - cpu))
        return json.loads(content)

    def edit(self, label: str, action: str, **question: Any) -> None:
        """Make an edit and take it back, so that each starts from the same result."""
        self.ask("edit", label, action=action, revision=self.ask("revision"), **question)
        self.ask("pile", "the clusters, after an edit")
        self.ask("edit", "undo", action="undo", revision=self.ask("revision"))

    def wait_until_idle(self) -> None:
        """Let the server finish the work that it does ahead after it starts."""
        while self.server.cpu_percent(interval=0.5) > 10:
            pass
        self.timings["all work ahead, from the start"].append(
            (time.time() - self.server.create_time(), self.cpu())
        )

    def cpu(self) -> float:
        return sum(self.server.cpu_times()[:2])


def exercise(client: Client, repeats: int) -> None:
    client.ask("pile", "first: the clusters")
    ids = client.ask("find", "first: a search", query="中国")["documents"]["id"]
    client.ask("dots", "first: the map")
    client.ask("similar", "first: similar documents", id=ids[0])
    client.wait_until_idle()
    for repeat in range(repeats):
        for label, query in SEARCHES.items():
            client.ask("find", f"search for {label}", query=query)
        client.ask("find", "a page of a cluster", cluster=repeat % 3, count=40)
        client.ask("read", "a document", id=ids[repeat % len(ids)])
        client.ask("similar", "similar documents", id=ids[repeat % len(ids)])
    for _ in range(repeats):
        client.edit("rename", "rename", cluster=0, name="renamed")
        client.edit("move 10 documents", "move", ids=ids, target="1")
        client.edit("make a cluster of a search", "create", query="姚明", name="made")
        client.edit("merge", "merge", cluster=1, target="0")
        client.edit("drop", "drop", cluster=2)
        client.edit("split", "split", cluster=0)


def result_of(name: str, data: Path) -> Path:
    if Path(name, "model").is_dir():
        return Path(name)
    source = inputs.get(name, data)
    command = [*WENJU, "cluster", source.path, "-k", source.k, "-q", "-o"]
    return inputs.built(inputs.SCRATCH / f"{name}.result", lambda path: harness.run([*command, path]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=["zh_sogou", "synthetic_1m"])
    parser.add_argument("--data", type=Path, default=inputs.DATA)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(result_of(name, arguments.data), Path(scratch, "result"))
            command = [*WENJU, "serve", copy, "--no-browser", "-q"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    exercise(client := Client(server), arguments.repeats)
                    resident = client.server.memory_info().rss / 2**20
                finally:
                    server.terminate()
        print(f"\n{name}: the server holds {resident:,.0f} MB at the end\n")
        rows = (
            [label, *(f"{median(column):.2f}" for column in zip(*timings, strict=True))]
            for label, timings in client.timings.items()
        )
        harness.print_table(["Request", "Seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
