"""Measure commands as whole processes, and print the results as Markdown."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

# On Linux a child's ru_maxrss starts from its parent's peak. So a bare interpreter, smaller than any
# contestant, starts the command and measures it. Windows has no such counter, and reports NaN.
LAUNCHER = """
import subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
seconds, peak = time.perf_counter() - start, float("nan")
if sys.platform != "win32":
    import resource
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"\\n{seconds} {peak / 2**20}", end="", file=sys.stderr)
sys.exit(status)
"""

Command = Sequence[object]


class Run(NamedTuple):
    seconds: float
    peak_mb: float  # resident MiB of the largest process: worker processes are not added up
    stdout: str


def run(command: Command) -> Run:
    """Run a command once. If it fails, the benchmark ends with its message."""
    words = [str(word) for word in command]
    # The OPENBLAS_* variables slow the peers. The other would make an editable install compile in every run.
    unwanted = ("OPENBLAS_", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    finished = subprocess.run(
        [sys.executable, "-I", "-S", "-c", LAUNCHER, *words],
        env=environment | {"PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    messages, _, figures = finished.stderr.rpartition("\n")
    if finished.returncode:
        raise SystemExit(f"{' '.join(words)} failed with status {finished.returncode}:\n{messages}")
    seconds, peak_mb = map(float, figures.split())
    return Run(seconds, peak_mb, finished.stdout)


def race(
    contestants: Mapping[str, Command], repeats: int = 3, after_each: Callable[[], object] = lambda: None
) -> dict[str, Run]:
    """Each contestant's quickest run. They take turns, so a busy spell slows them alike."""
    runs: dict[str, list[Run]] = {name: [] for name in contestants}
    for _ in range(repeats):
        for name, command in contestants.items():
            runs[name].append(run(command))
            after_each()
    return {name: min(its_runs) for name, its_runs in runs.items()}


def medians(runs: Sequence[Run]) -> Run:
    return Run(median(each.seconds for each in runs), median(each.peak_mb for each in runs), runs[-1].stdout)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows appear as they come, since a benchmark can take many minutes."""
    print("|", " | ".join(header), "|")
    print("|" + "---|" * len(header), flush=True)
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def run_job(description: str | None, *jobs: Callable[[Path, Path], Iterator[Sequence]]) -> None:
    """Run the job that the command line names. It takes the data and a scratch folder, and yields a table."""
    by_name = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("job", choices=by_name)
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = by_name[arguments.job](arguments.data, Path(scratch))
        print_table(next(rows), rows)
