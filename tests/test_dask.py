"""A real scheduler and two worker processes, on loopback."""

import csv
import gzip
import io
import json
import os
import pickle
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import NEWS, PAGES, topics

import wenju
from wenju.collection import dask_shelf
from wenju.collection.dask_shelf import DaskShelf
from wenju.methods import topics as method
from wenju.sources import ReadOptions, plan

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The client, and the workers' processes."""
    folder = tmp_path_factory.mktemp("dask")
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "address.json",
    ]

    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *common], cwd=folder, stderr=subprocess.DEVNULL
        )

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)),
    ]
    try:
        with distributed.Client(
            scheduler_file=str(folder / "address.json"), timeout=60, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def parts(tmp_path):
    """Several record files, each big enough to be a share of its own."""
    (tmp_path / "parts").mkdir()
    for part in range(4):
        records = ({"text": text, "padding": "." * 2000} for text in topics(rows=200, seed=part)[0])
        (tmp_path / "parts" / f"{part}.jsonl").write_text("\n".join(map(json.dumps, records)))
    return tmp_path / "parts"


def test_the_commands_give_the_single_machines_assignments(dask, run, tmp_path):
    (tmp_path / "words.txt").write_text("游客量\n人工智能芯片\n", "utf-8")
    remote = ("--scheduler", dask[0].scheduler.address)
    command = ("cluster", NEWS, PAGES, "-k", 6, "--user-dict", "words.txt", "--format", "csv")
    assert run(*command, *remote, "-o", "out").rows == run(*command).rows
    command = ("assign", "out", NEWS, "--format", "csv")
    assert run(*command, *remote).rows == run(*command).rows


def test_stories_equal_the_single_machines(dask):
    monday, tuesday = (NEWS.with_name("wire") / f"{day}.csv" for day in ("monday", "tuesday"))
    remote, local = wenju.stories(monday, scheduler=dask[0]), wenju.stories(monday)
    assert remote.clusters == local.clusters
    assert remote.assign(tuesday, scheduler=dask[0]).clusters == local.assign(tuesday).clusters


def test_texts_from_python_are_sent_to_the_workers(dask):
    texts, _ = topics()
    assert list(wenju.cluster(texts, 4, scheduler=dask[0]).assignments()) == list(
        wenju.cluster(texts, 4).assignments()
    )


def test_an_addition_and_a_pickled_result_equal_the_single_machines(dask, parts):
    first, later = parts / "0.jsonl", parts / "1.jsonl"
    remote = pickle.loads(pickle.dumps(wenju.cluster(first, 3, scheduler=dask[0])))
    assert list(remote.add(later, scheduler=dask[0]).assignments()) == list(
        wenju.cluster(first, 3).add(later).assignments()
    )


def large_file(folder, name):
    """A file of four batches, with the irregularities that a reader starting midway would get wrong."""
    texts = [f"{text} 第{row}篇" for row, text in enumerate(topics(rows=200)[0] * 30)]
    if ".jsonl" in name:
        lines = [json.dumps({"text": text}, ensure_ascii=False) for text in texts]
        lines[7_000], lines[12_000] = "{broken", ""
        data = "\n".join(lines).encode()
    else:
        rows = [[row % 9_000 if row % 3 else "", f'{text}\n"引文", 下一行'] for row, text in enumerate(texts)]
        rows.insert(11_000, ["id", "正文"])
        table = io.StringIO()
        csv.writer(table).writerows([["三月的反馈"], [], ["id", "正文"], *rows])
        data = table.getvalue().encode("utf-16" if "utf16" in name else "gbk")
    (folder / name).write_bytes(gzip.compress(data, 1) if name.endswith(".gz") else data)
    return folder / name


@pytest.fixture
def small_stripes(monkeypatch):
    monkeypatch.setattr(dask_shelf, "_LEAST_STRIPE_BYTES", 1000)


@pytest.mark.parametrize("name", ["a.jsonl", "gbk.csv", "utf16.csv.gz"])
def test_one_large_file_is_divided_and_reads_as_it_does_locally(
    dask, run, tmp_path, monkeypatch, small_stripes, name
):
    client, summaries, built = dask[0], DaskShelf._summaries, []

    def watched_summaries(self):
        """Look at the workers before any other task can make Dask move the batches."""
        for part in self._parts:
            part.exception()
        keys = {part.key for part in self._parts}
        held = client.run(
            lambda dask_worker: sum(len(dask_worker.data[key].built) for key in keys & {*dask_worker.data})
        )
        built.append(list(held.values()))
        return summaries(self)

    command = ("cluster", large_file(tmp_path, name), "-k", 4, "--sample-size", 500, "--format", "csv")
    local = run(*command)
    monkeypatch.setattr(DaskShelf, "_summaries", watched_summaries)
    remote = run(*command, "--scheduler", client.scheduler.address)
    assert built[0] == [2, 2]
    assert remote.rows == local.rows
    said = [re.findall(r".*(?:Read |column|header|suffix).*", result.err) for result in (local, remote)]
    assert said[0] == said[1]
    assert ("a.jsonl:7001" if name == "a.jsonl" else ":22004 (the header again)") in remote.err


def test_a_fault_in_a_divided_file_is_worded_as_it_is_locally(dask, tmp_path, small_stripes):
    path = large_file(tmp_path, "a.jsonl.gz")
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(wenju.InputError, match="damaged") as local:
        wenju.cluster(path, 4)
    with pytest.raises(wenju.InputError) as remote:
        wenju.cluster(path, 4, scheduler=dask[0])
    assert str(remote.value) == str(local.value)


def test_a_file_that_grows_between_its_stripes_is_refused(dask, tmp_path, monkeypatch, small_stripes):
    path, submit = large_file(tmp_path, "a.jsonl"), DaskShelf._submit

    def submit_then_append(self, work, *arguments, **placement):
        future = submit(self, work, *arguments, **placement)
        if placement:
            future.exception()
            with path.open("a") as file:
                file.write('\n{"text": "late"}')
        return future

    monkeypatch.setattr(DaskShelf, "_submit", submit_then_append)
    with pytest.raises(wenju.InputError, match="different contents"):
        wenju.cluster(path, 4, scheduler=dask[0])


@pytest.mark.parametrize(
    ("megabytes", "expected"),
    [
        ({"a.csv": 50}, [4]),
        ({"a.csv": 2}, [2]),
        ({"a.csv": 30, "b.jsonl.gz": 10}, [3, 1]),
        (dict.fromkeys(["a.csv", "b.csv", "c.csv", "d.csv", "e.csv"], 9), [1] * 5),
        ({"a.xlsx": 50, "b.warc.gz": 50}, [1, 1]),
    ],
)
def test_a_file_gets_workers_in_proportion_to_its_size(tmp_path, megabytes, expected):
    for name, size in megabytes.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(size << 20)
    assert dask_shelf._stripe_counts(list(plan(tmp_path, ReadOptions())), 4) == expected


def test_a_worker_with_another_version_is_named(dask, monkeypatch):
    monkeypatch.setattr(dask[0], "run", lambda *_, **__: {"tcp://worker": "0.0.9"})
    with pytest.raises(wenju.InputError, match=r"tcp://worker has wenju 0\.0\.9"):
        wenju.cluster(NEWS, 6, scheduler=dask[0])


def test_an_unreachable_scheduler_is_named(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert f"{address} cannot be reached" in run("cluster", NEWS, "--scheduler", address, code=1).err


def test_an_input_that_the_workers_cannot_see_is_named(dask, parts, monkeypatch):
    fill = DaskShelf.fill

    def hidden_once_planned(self, shares, counter):
        shares = list(shares)
        parts.rename(parts.with_name("elsewhere"))
        return fill(self, shares, counter)

    monkeypatch.setattr(DaskShelf, "fill", hidden_once_planned)
    with pytest.raises(wenju.InputError, match=r"worker cannot see .*0\.jsonl"):
        wenju.cluster(parts, 3, scheduler=dask[0])


def test_a_worker_killed_mid_run_changes_nothing(dask, parts, monkeypatch):
    client, workers = dask
    expected = list(wenju.cluster(parts, 4, sample_size=500).assignments())
    learn = method.learn

    def kill_the_fullest_worker(*arguments):
        held = {address: sum("read" in key for key in keys) for address, keys in client.has_what().items()}
        assert max(held.values()) > 0
        doomed = client.run(os.getpid)[max(held, key=held.get)]
        next(worker for worker in workers if worker.pid == doomed).kill()
        return learn(*arguments)

    monkeypatch.setattr(method, "learn", kill_the_fullest_worker)
    assert list(wenju.cluster(Path(parts), 4, sample_size=500, scheduler=client).assignments()) == expected
    assert sum(worker.poll() is not None for worker in workers) == 1


def test_a_run_ends_with_a_message_when_every_worker_has_left(dask, parts, monkeypatch, notices):
    """It comes last, since it leaves no worker."""
    learn = method.learn

    def kill_all_workers(*arguments):
        for worker in dask[1]:
            worker.kill()
        return learn(*arguments)

    monkeypatch.setattr(method, "learn", kill_all_workers)
    monkeypatch.setattr("wenju.collection.dask_shelf._RETURN_SECONDS", 1)
    with pytest.raises(wenju.InputError, match="every Dask worker has left"):
        wenju.cluster(parts, 4, sample_size=500, scheduler=dask[0])
    assert "waiting" in notices.text
