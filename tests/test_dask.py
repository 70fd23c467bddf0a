"""A real scheduler and two worker processes, on loopback."""

import json
import os
import pickle
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import NEWS, PAGES, topics

import wenju
from wenju.collection.dask_shelf import DaskShelf
from wenju.methods import topics as method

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
