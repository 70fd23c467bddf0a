import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from wenju.runtime import atomic
from wenju.runtime.atomic import new_file, new_folder, recover
from wenju.runtime.errors import InputError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")
OLD, NEW = {"a": "old", "b": "old"}, {"a": "new", "c": "new"}

# Dies without any clean-up just before its n-th step on the file system.
DYING_WRITER = """
import itertools, os, sys
from wenju.runtime import atomic
path, fatal, can_exchange = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "True"
if not can_exchange:
    atomic.exchange = lambda *paths: False
steps = itertools.count()
def die(event, arguments):
    if event in ("os.rename", "os.remove", "os.chmod") and next(steps) == fatal:
        os._exit(9)
sys.addaudithook(die)
with atomic.new_folder(path) as draft:
    for name in "ac":
        (draft / name).write_text("new")
"""


def save(path, files):
    with new_folder(path) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_at_any_step_leaves_one_whole_folder_and_the_next_run_tidies(tmp_path, can_exchange):
    target, survivors = tmp_path / "out", []
    for fatal in range(30):
        save(target, OLD)
        assert list(tmp_path.iterdir()) == [tmp_path / "out"]
        run = subprocess.run([sys.executable, "-c", DYING_WRITER, target, str(fatal), str(can_exchange)])
        recover(target)
        survivors.append(contents(target))
        if run.returncode != 9:
            break
    assert (run.returncode, survivors[0], survivors[-1]) == (0, OLD, NEW)
    assert all(survivor in (OLD, NEW) for survivor in survivors)


def test_a_failed_second_rename_restores_the_old_folder(tmp_path, monkeypatch):
    save(tmp_path / "out", OLD)
    rename = Path.rename

    def failing(self, target):
        if self.name == "new":
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(self, target)

    monkeypatch.setattr(atomic, "exchange", lambda *paths: False)
    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(InputError, match="free some space"):
        save(tmp_path / "out", NEW)
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
    assert contents(tmp_path / "out") == OLD


@pytest.mark.parametrize(("fault", "seen"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, InputError)])
def test_a_failure_keeps_the_old_file(tmp_path, fault, seen):
    (tmp_path / "a").write_text("old")
    with pytest.raises(seen), new_file(tmp_path / "a") as draft:
        draft.write_text("half")
        raise fault
    assert contents(tmp_path) == {"a": "old"}


def test_a_running_writer_keeps_its_draft(tmp_path):
    with new_file(tmp_path / "a") as first:
        first.write_text("1")
        with new_file(tmp_path / "b") as second:
            second.write_text("2")
    assert contents(tmp_path) == {"a": "1", "b": "2"}


def test_the_wrong_kind_of_destination_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    for writer, path in [(new_file, ""), (new_folder, "file"), (new_file, "file/a")]:
        with pytest.raises(InputError, match="Cannot write"), writer(tmp_path / path):
            pass
    assert contents(tmp_path) == {"file": "mine"}


@posix
def test_a_link_is_followed_and_permissions_are_ordinary_or_kept(tmp_path):
    real, link, ordinary = tmp_path / "real", tmp_path / "link", tmp_path / "ordinary"
    ordinary.mkdir()
    link.symlink_to(real)
    save(link, OLD)
    assert real.stat().st_mode == ordinary.stat().st_mode
    real.chmod(0o750)
    save(link, NEW)
    assert link.is_symlink()
    assert (contents(real), stat.S_IMODE(real.stat().st_mode)) == (NEW, 0o750)


# A limit on file size makes writes fail as on a full disk.
CRAMPED_WRITER = """
import os, resource, sys
from wenju.output import tables, workbook
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
rows = ([os.urandom(20).hex()] for _ in range(int(sys.argv[2])))
try:
    if sys.argv[1].endswith("csv"):
        tables.write_csv(sys.argv[1], ["a"], rows)
    else:
        workbook.write_xlsx(sys.argv[1], [workbook.Sheet("s", ["a"], rows)])
except ValueError as error:
    print(error, file=sys.stderr)
"""


@posix
@pytest.mark.parametrize(("name", "rows"), [("a.csv", 500), ("a.xlsx", 500), ("a.xlsx", 25), ("a.xlsx", 1)])
def test_running_out_of_room_gives_one_line_and_keeps_the_old_file(tmp_path, name, rows):
    (tmp_path / name).write_text("old")
    command = [sys.executable, "-B", "-c", CRAMPED_WRITER, tmp_path / name, str(rows)]
    (line,) = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert line.startswith("Cannot write")
    assert contents(tmp_path) == {name: "old"}
