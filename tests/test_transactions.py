"""A change is kept whole, or its command fails."""

import csv
import itertools
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import ENGLISH, NEWS, WENJU, content, news, topics

import wenju
from wenju import cli

OLD = Path(__file__).parent / "saved" / "format-1"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it forks, and sets limits as Linux does")


def assert_views_agree(folder):
    result = wenju.load(folder)
    with (folder / "assignments.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["id"], int(row["cluster"]), row["name"]) for row in csv.DictReader(file)] == [
            row[:3] for row in result.assignments()
        ]
    return result


def in_a_child(work):
    """The exit code of a forked process, which is quicker to start than a new one."""
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(work() or 0))
    child.start()
    child.join()
    return child.exitcode


def kill_at(step):
    """Have this process killed just before its so-manyth change to the disk."""
    steps = itertools.count()

    def watch(event, _):
        if event in ("os.rename", "os.remove", "os.mkdir", "flush") and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    os.fsync = lambda _: watch("flush", ())


def test_commands_at_the_same_time_are_all_kept(saved):
    commands = [["edit", saved, "rename", number, f"name {number}"] for number in range(3)]
    started = [
        subprocess.Popen([*WENJU, *map(str, command)]) for command in [*commands, ["add", saved, ENGLISH]]
    ]
    while any(child.poll() is None for child in started):
        assert len(wenju.load(saved).clusters) >= 6  # A reader always finds a whole result.
        time.sleep(0.05)
    assert [child.returncode for child in started] == [0] * 4
    result = assert_views_agree(saved)
    assert [cluster.name for cluster in result.clusters[:3]] == ["name 0", "name 1", "name 2"]
    assert len(result.ids) > 60


def test_a_stale_result_cannot_overwrite_anothers_save(saved, result):
    first, second = wenju.load(saved), wenju.load(saved)
    first.rename(0, "first").save(saved)
    for stale in (second.rename(0, "first").rename(1, "second"), result):
        with pytest.raises(wenju.UsageError, match="has changed since"):
            stale.save(saved)
    first.undo().save(saved)
    second.save(saved, force=True)
    assert wenju.load(saved).clusters[1].name == "second"


def test_a_block_that_fails_saves_nothing(saved):
    before = content(saved)
    with pytest.raises(KeyError), wenju.editing(saved) as result:
        result.merge(0, 1)
        raise KeyError
    assert content(saved) == before


@on_linux
@pytest.mark.parametrize("start", ["format 1", "format 2"])
def test_a_kill_at_any_step_leaves_the_old_result_or_the_new(saved, tmp_path, start):
    source, outcomes = OLD if start == "format 1" else saved, set()
    size = len(wenju.load(source).ids)
    few = tmp_path / "few.jsonl"
    few.write_text('{"id": "new1", "text": "球队赢得比赛"}\n{"id": "new2", "text": "the team"}\n', "utf-8")
    # After one whole run here, the children have nothing to compile or import.
    assert cli.run(["add", str(shutil.copytree(source, tmp_path / "warm")), str(few), "-q"]) == 0

    for step in itertools.count():
        folder = shutil.copytree(source, tmp_path / f"try{step}")

        def add_until_killed(step=step, folder=folder):
            kill_at(step)
            return cli.run(["add", str(folder), str(few), "-q", "--jobs", "1"])

        code = in_a_child(add_until_killed)
        grew = len(assert_views_agree(folder).ids) > size
        outcomes.add((code, grew))
        with wenju.editing(folder) as result:
            result.rename(0, "still works")
        assert {path.name for path in (folder / "model").iterdir()} == {
            "wenju.json",
            "collection.sqlite",
            "packs",
        }
        if code == 0:
            break
    assert outcomes == {(-9, False), (-9, True), (0, True)}


@on_linux
def test_a_full_disk_fails_the_command_and_changes_nothing(saved, tmp_path):
    import resource

    before, codes = content(saved), []
    for room in (100, 3_000, 20_000, 100_000, 10_000_000):

        def add(room=room):
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123
            return cli.run(["add", str(saved), str(ENGLISH)])

        codes.append(in_a_child(add))
        assert (len(assert_views_agree(saved).ids) > 60) == (codes[-1] == 0)
        assert codes[-1] == 0 or content(saved) == before
    assert codes == [1, 1, 1, 1, 0]


@on_linux
def test_all_that_a_commit_refers_to_is_flushed_before_it(saved, monkeypatch):
    """That is what a power cut asks for. SQLite flushes its own file."""
    flushed, fsync, commit = set(), os.fsync, wenju.collection.database.Database.commit
    old = set((saved / "model").rglob("*"))

    def checked_commit(self):
        new = {path for path in (saved / "model").rglob("*") if path not in old and "sqlite" not in path.name}
        assert len(new) >= 6
        assert {path.stat().st_ino for path in new | {path.parent for path in new}} <= flushed
        commit(self)

    monkeypatch.setattr(
        os, "fsync", lambda descriptor: (flushed.add(os.fstat(descriptor).st_ino), fsync(descriptor))
    )
    monkeypatch.setattr("wenju.collection.database.Database.commit", checked_commit)
    wenju.load(saved).add(ENGLISH).save(saved)
    assert len(wenju.load(saved).ids) > 60


def test_views_left_for_later_are_absent_until_the_next_command_writes_them(run, saved):
    views = [saved / name for name in ("assignments.csv", "clusters.json", "report.html")]
    views[2].chmod(0o600)
    result = wenju.load(saved)
    for name in ("first", "second"):
        with wenju.editing(saved, loaded=result, views_later=True) as result:
            result.rename(0, name)
        assert not any(view.exists() for view in views)
    views[1].write_text("mine")
    run("show", saved)
    assert assert_views_agree(saved).revision == result.revision
    assert "second" in views[2].read_text("utf-8") and views[1].read_text() == "mine"
    assert sys.platform == "win32" or views[2].stat().st_mode & 0o777 == 0o600


def test_a_loaded_result_is_edited_only_if_it_is_what_the_folder_holds(saved):
    current, stale, changed = (wenju.load(saved) for _ in range(3))
    for number, loaded in enumerate([changed.merge(4, 5), stale]):
        with wenju.editing(saved, loaded=loaded) as result:
            result.rename(number, f"name {number}")
    assert wenju.load(saved).edits == ("rename 0 name 0", "rename 1 name 1")
    assert current.edits == stale.edits == ()


@on_linux
def test_a_kill_never_leaves_old_views_once_an_edit_has_answered(saved, tmp_path):
    outcomes = set()
    for step in itertools.count():
        folder = shutil.copytree(saved, tmp_path / f"try{step}")

        def edit_until_killed(step=step, folder=folder):
            kill_at(step)
            with wenju.editing(folder, views_later=True, jobs=1) as result:
                result.rename(0, "later")
            os.close(os.open(folder / "answered", os.O_CREAT))
            wenju.load(folder, jobs=1)

        code, answered = in_a_child(edit_until_killed), (folder / "answered").exists()
        for view in folder.glob("*.*s*") if answered else ():
            assert view.is_dir() or "later" in view.read_text("utf-8")
        outcomes.add((code, answered, bool(assert_views_agree(folder).edits)))
        with wenju.editing(folder) as result:
            result.rename(0, "still works")
        assert "still works" in (folder / "report.html").read_text("utf-8")
        if code == 0:
            break
    assert outcomes == {(-9, False, False), (-9, False, True), (-9, True, True), (0, True, True)}


def test_a_replaced_result_leaves_nothing_of_itself(run, saved):
    wenju.load(saved).similar(text="比赛")
    old = {path for path in (saved / "model").rglob("*/*") if path.is_file()}
    assert {path.parent.name for path in old} == {"packs", "search"}
    run("cluster", ENGLISH, "-k", 2, "-o", saved, "--no-report")
    assert not any(path.exists() for path in [*old, saved / "report.html"])


def test_a_report_of_the_users_own_is_kept(run, tmp_path):
    again = ("cluster", ENGLISH, "-k", 2, "-o", "out")
    run(*again, "--no-report")
    (tmp_path / "out/report.html").write_text("mine")
    run(*again, "--no-report")
    assert "was not written by wenju" in run(*again, code=2).err
    run("edit", "out", "rename", 0, "mine")
    assert (tmp_path / "out/report.html").read_text() == "mine"


def test_only_force_replaces_a_damaged_result(run, saved):
    (saved / "model/collection.sqlite").write_text("not a database, though it has the name of one")
    assert "--force" in run("cluster", ENGLISH, "-k", 2, "-o", saved, code=2).err
    run("cluster", ENGLISH, "-k", 2, "-o", saved, "--force")
    assert len(assert_views_agree(saved).clusters) == 2


def test_exported_folders_hold_what_was_clustered(run, tmp_path):
    shutil.copytree(NEWS / "体育", tmp_path / "in")
    run("cluster", "in", "-k", 1, "-o", "out")
    (tmp_path / "in/01.txt").write_text("quite another text")
    assert "01.txt, changed after" in run("export", "out", "--folders", "sorted").err
    assert sorted(content(tmp_path / "sorted").values()) == sorted(content(NEWS / "体育").values())


def test_a_kept_search_index_follows_additions_and_is_mended(saved):
    def matches(result):
        return [result.similar(text=text, n=70) for text in ("银行的比赛", "the team")]

    matches(wenju.load(saved))
    with wenju.editing(saved) as result:
        expected = matches(result.add(ENGLISH))
    assert all(expected)
    assert matches(wenju.load(saved)) == expected
    kept = content(saved / "model/search")
    assert matches(wenju.load(saved)) == expected
    assert content(saved / "model/search") == kept
    for name, whole in kept.items():
        (saved / "model/search" / name).write_bytes(whole[:-200] + bytes(200))
    assert matches(wenju.load(saved)) == expected


def test_a_saved_result_obeys_exclude_and_refuses_unknown_keywords(saved):
    assert {match.id[:2] for match in wenju.similar(saved, text="比赛 球队 银行", include="财经")} == {"财经"}
    assert not any(match.id.startswith("体育") for match in wenju.similar(saved, text="比赛", exclude="体育"))
    for call in (
        lambda **options: wenju.similar(saved, text="比赛", **options),
        lambda **o: wenju.dupes(saved, **o),
    ):
        for wrong in ({"exclud": "体育"}, {"text_column": "body"}):
            with pytest.raises(wenju.UsageError):
                call(**wrong)


def grown(result):
    return result.add(topics(3, 2, seed=1)[0])


def test_a_result_can_be_sent_to_another_process_and_back(monkeypatch, saved):
    monkeypatch.setattr("wenju.collection.shelf.MEMORY_BYTES", 0)
    results = [wenju.cluster(topics()[0], 3).merge(0, 1), wenju.load(saved)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for here, there in zip(results, pool.map(grown, results), strict=True):
            assert list(there.assignments()) == list(grown(here).assignments())
    frozen, rows = pickle.dumps(results[0]), list(results[0].assignments())
    del results, here
    assert list(pickle.loads(frozen).assignments()) == rows


def test_two_streams_can_be_read_in_turns(result, monkeypatch):
    monkeypatch.setattr("wenju.collection.batch.DOCUMENTS", 3)
    first, second = result.stream(NEWS), result.stream(news()[0])
    pairs = [(a.cluster, b.cluster) for a, b in zip(first, second, strict=True)]
    assert sorted(a for a, _ in pairs) == sorted(b for _, b in pairs) == sorted(result.labels)


def test_a_missing_class_is_no_class(result):
    truth = result.labels.astype(float)
    truth[::2] = np.nan
    assert result.evaluate(truth).confusion.sum() == 30
    assert result.evaluate(truth).nmi == pytest.approx(1)


def test_the_csv_is_what_pythons_writer_gives(tmp_path):
    odd = ['a "b"', "c,d", "=1+1", "\u3000＠e", "-5", "f\rg", "“h”", "+", "'i"]
    records = [
        {"id": name, "title": name, "text": text} for name, text in zip(odd, topics(3, 3)[0], strict=True)
    ]
    result = wenju.cluster([*records, {"id": "blank", "text": ""}], 3).rename(0, '-x,"y"')
    result.save(tmp_path / "out")
    from wenju.output import tables

    tables.write_csv(tmp_path / "rows.csv", next(result.assignments())._fields, result.assignments())
    assert (tmp_path / "out/assignments.csv").read_bytes() == (tmp_path / "rows.csv").read_bytes()
    rows = csv.reader(b"".join(result.assignments_csv()).decode().splitlines(keepends=True))
    assert list(rows)[1:] == [[*map(str, row)] for row in result.assignments()]
