"""Costs that have no peer: `python benchmarks/scale.py JOB --data DIR`."""

import logging
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import harness
import inputs
from commands import SAMPLE, WENJU


def choosing(data: Path, scratch: Path) -> Iterator[list]:
    yield ["Set", "k given, s", "k chosen, s", "Ratio"]
    for name in inputs.SCORED:
        source = inputs.get(name, data)
        command = [WENJU, "cluster", source.path, "--encoding", source.encoding, "-o", scratch / "out"]
        given, free = (
            run.seconds
            for run in harness.race({"given": [*command, "-k", source.k], "free": command}).values()
        )
        yield [name, f"{given:.2f}", f"{free:.2f}", f"{free / given:.2f}"]


def reuse(data: Path, scratch: Path) -> Iterator[list]:
    yield ["Command", "Seconds", "Peak MB"]
    sogou, out = inputs.get("zh_sogou", data), scratch / "out"
    cluster = [WENJU, "cluster", sogou.path, "-k", sogou.k, "-o", out]
    commands = {
        "cluster zh_sogou": cluster,
        "the same, told the encoding": [*cluster, "--encoding", sogou.encoding],
        "similar, one text, on the saved result": [WENJU, "similar", out, "--text", "央行宣布降息"],
    }
    runs = harness.race(commands)
    for size in ("100k", "1m"):
        runs[f"assign synthetic_{size}"] = harness.run(
            [WENJU, "assign", out, inputs.get(f"synthetic_{size}", data).path, "--format", "csv"]
        )
    with patch.dict(os.environ, WENJU_CACHE=str(scratch / "cache")):
        for name in ("first", "second"):
            runs[f"{name} run ever, on the sample corpus"] = harness.run(
                [WENJU, "cluster", SAMPLE.path, "-o", scratch / name]
            )
        runs["then zh_sogou for the first time"] = harness.run(cluster)
    yield from ([name, f"{run.seconds:.2f}", f"{run.peak_mb:.0f}"] for name, run in runs.items())


def interrupt(data: Path, scratch: Path) -> Iterator[list]:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on "ignore"
    yield ["Input", "Interrupts", "Slowest stop, s", "Files left"]
    for name, k, moments in (
        ("synthetic_1m", 50, range(3, 34, 5)),
        ("headlines_100k", 1000, range(2, 22, 4)),
    ):
        delays = []
        for moment in moments:
            command = [
                WENJU,
                "cluster",
                inputs.get(name, data).path,
                "-k",
                str(k),
                "-q",
                "-o",
                scratch / "out",
                "--format",
                "csv",
            ]
            with subprocess.Popen(
                command, stdout=subprocess.DEVNULL, env=os.environ | {"TMPDIR": str(scratch)}
            ) as child:
                time.sleep(moment)
                start = time.perf_counter()
                child.send_signal(signal.SIGINT)
                if child.wait():
                    delays.append(time.perf_counter() - start)
        yield [name, len(delays), f"{max(delays):.2f}", sum(path.name != "out" for path in scratch.iterdir())]


def dask(data: Path, scratch: Path) -> Iterator[list]:
    """Bytes over the loopback interface in each stage, with the input in files of 50,000 documents."""
    import psutil
    from distributed import Client

    import wenju

    marks: dict[str, int] = {}

    class Stages(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno == logging.DEBUG:
                marks.setdefault(
                    record.getMessage().partition(":")[0],
                    psutil.net_io_counters(pernic=True)["lo"].bytes_sent,
                )

    log = logging.getLogger("wenju")
    log.setLevel(logging.DEBUG)
    log.addHandler(Stages())
    yield ["Documents", "Stage", "MB moved"]
    for size in ("100k", "1m"):
        (parts := scratch / size).mkdir()
        with inputs.get(f"synthetic_{size}", data).path.open("rb") as lines:
            for number, part in enumerate(iter(lambda lines=lines: list(islice(lines, 50_000)), [])):
                (parts / f"{number}.jsonl").write_bytes(b"".join(part))
        with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
            marks.clear()
            log.debug("Reading")
            result = wenju.cluster(parts, 50, scheduler=client)
            result.save(scratch / "out")
            log.debug("done")
            names, counts = list(marks), list(marks.values())
            same = (result.labels == wenju.cluster(parts, 50).labels).all()
        yield from (
            [size, name, f"{(after - before) / 1e6:.1f}"]
            for name, before, after in zip(names, counts, counts[1:], strict=False)
        )
        yield [size, "labels equal one machine's", same]


if __name__ == "__main__":
    harness.run_job(__doc__, choosing, reuse, interrupt, dask)
