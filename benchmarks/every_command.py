"""Time every command, and its library call, on inputs of several sizes.

    python benchmarks/every_command.py --data DATA zh_200 zh_tc10 zh_tc10_x10

Most commands have no peer, so they are best read beside `cluster` on the same input. Each is run twice, and
the quicker run is shown. A command that changes a result gets a fresh copy each time.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import harness
import inputs

import wenju

WENJU = [sys.executable, "-m", "wenju"]
DAY = 100  # documents that are added or assigned


def jobs(source: inputs.Input, texts: list[str], scratch: Path) -> dict[str, tuple[list, Callable]]:
    """For each job, its command line and its library call. OUT is a copy of the saved result."""
    out, new, day, query = scratch / "out", scratch / "new", scratch / "day.jsonl", texts[0][:30]
    day.write_text("".join(json.dumps({"text": text[5:]}) + "\n" for text in texts[:DAY]))
    path, k, ids = source.path, source.k, wenju.load(scratch / "saved").ids[:10]

    def edit(*arguments: object) -> tuple[list, Callable]:
        def call() -> None:
            action, *rest = arguments
            with wenju.editing(out) as result:
                getattr(result, str(action))(*((rest[:-1], rest[-1]) if action == "move" else rest))

        return ["edit", out, *arguments], call

    def add() -> None:
        with wenju.editing(out) as result:
            result.add(day)

    def export(suffix: str) -> tuple[list, Callable]:
        file = new / f"rows{suffix}"
        return ["export", out, "--to", file], lambda: wenju.load(out).export(file)

    return {
        "cluster -k -o": (["cluster", path, "-k", k, "-o", new], lambda: wenju.cluster(path, k).save(new)),
        "cluster, choosing k": (["cluster", path], lambda: wenju.cluster(path)),
        "stories -o": (["stories", path, "-o", new], lambda: wenju.stories(path).save(new)),
        "dupes": (["dupes", path], lambda: wenju.dupes(path)),
        "vectorize": (["vectorize", path, "-o", new], lambda: wenju.vectorize(path)),
        "similar --all": (
            ["similar", path, "--all", "--format", "csv"],
            lambda: wenju.similar(path, all=True),
        ),
        "similar DIR, first query": (
            ["similar", out, "--text", query],
            lambda: wenju.similar(out, text=query),
        ),
        "show": (["show", out], lambda: wenju.load(out).summary()),
        f"assign {DAY}": (["assign", out, day], lambda: wenju.load(out).assign(day)),
        f"add {DAY}": (["add", out, day], add),
        "edit move": edit("move", *ids, 1),
        "edit merge": edit("merge", 0, 1),
        "edit split": edit("split", 0),
        "export .csv": export(".csv"),
        "export .xlsx": export(".xlsx"),
    }


def column(name: str, data: Path) -> dict[str, str]:
    """Each job's seconds on one input: as a whole process, and in this one."""
    source = inputs.get(name, data)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        wenju.cluster(source.path, source.k).save(scratch / "saved")

        def quickest(run: Callable) -> float:
            seconds = []
            for _ in range(2):
                for stale in ("out", "new"):
                    shutil.rmtree(scratch / stale, ignore_errors=True)
                shutil.copytree(scratch / "saved", scratch / "out")
                (scratch / "new").mkdir()
                start = time.perf_counter()
                run()
                seconds.append(time.perf_counter() - start)
            return min(seconds)

        return {
            job: f"{quickest(lambda c=command: harness.run([*WENJU, *c])):.1f} / {quickest(call):.2f}"
            for job, (command, call) in jobs(source, inputs.load(name, data)[0], scratch).items()
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=["zh_200", "zh_tc10", "zh_tc10_x10"])
    parser.add_argument("--data", type=Path, default=inputs.DATA)
    arguments = parser.parse_args()
    columns = [column(name, arguments.data) for name in arguments.names]
    rows = ([job, *(seconds[job] for seconds in columns)] for job in columns[0])
    harness.print_table(["Seconds: command / library", *arguments.names], rows)
