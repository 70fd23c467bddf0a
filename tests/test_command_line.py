import io
import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest
import typer
from scipy.sparse import load_npz
from support import NEWS, ROOT, WENJU, news, process, topics

import wenju
from wenju.cli import app
from wenju.runtime import cache

COMMANDS = typer.main.get_command(app).commands
posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals or permissions")


def test_help_loads_no_numeric_library():
    code = "import sys; from wenju.cli import run; run(['--help']); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_every_option_is_in_the_manual(run, name):
    assert f"Example: wenju {name}" in re.sub(r"\x1b\[[\d;]*m", "", run(name, "--help").out)
    manual = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert f"wenju {name}" in manual
    flags = [parameter.opts for parameter in COMMANDS[name].params if parameter.opts[0].startswith("-")]
    assert [names for names in flags if not any(f"`{flag}" in manual for flag in names)] == []


def test_shell_completion():
    asked = {"_WENJU_COMPLETE": "complete_bash", "COMP_WORDS": "wenju cluster --tok", "COMP_CWORD": "2"}
    assert process(env=asked).stdout.split() == [b"--tokenizer"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["cluster"], 2),
        (["clutser", NEWS], 2),
        (["cluster", NEWS, "-k", "many"], 2),
        (["cluster", NEWS, "--tokenizer", "none"], 2),
        (["cluster", NEWS, "--jobs", 0], 2),
        (["cluster", NEWS, "--max-df", 7], 2),
        (["cluster", NEWS, "--seed-words", "体育"], 2),
        (["cluster", NEWS, "--encoding", "klingon"], 2),
        (["cluster", NEWS, "--truth", "nothing"], 2),
        (["cluster", NEWS, "-k", 61], 1),
        (["cluster", NEWS, "--user-dict", "missing.txt"], 1),
        (["cluster", "missing"], 1),
        (["cluster", "."], 1),
        (["similar", NEWS], 2),
        (["similar", NEWS, "--to", "nobody"], 2),
        (["dupes", NEWS, "--threshold", 80], 2),
        (["show", "."], 1),
        (["segment", "missing.txt"], 1),
    ],
)
def test_a_fault_is_one_line(run, arguments, code):
    ran = run(*arguments, "--quiet", code=code)
    assert (ran.out, ran.err.count("\n"), ran.err[:7]) == ("", 1, "wenju: ")


def test_every_format_carries_the_same_assignments(run, result):
    expected = [row._asdict() for row in result.assignments()]
    command = ("cluster", NEWS, "-k", 6, "--tree", "--truth", "folders", "--trace", "--format")
    assert json.loads(run(*command, "json").out)["assignments"] == expected
    assert [json.loads(line) for line in run(*command, "jsonl").out.splitlines()] == expected
    assert run(*command, "csv").rows == [
        {name: str(value) for name, value in row.items()} for row in expected
    ]
    shown = run(*command, "table").out
    assert [
        part for part in ("size 10", "keywords:", "typical:", "└─", "NMI", "Pass 1") if part not in shown
    ] == []


def test_skips_are_named_and_texts_cannot_drive_the_terminal(run, tmp_path):
    (tmp_path / "in").mkdir()
    for number, text in enumerate(news("体育", "旅游")[0]):
        (tmp_path / "in" / f"{number}.txt").write_text(f"\x1b[2J[bold]{text}", "gbk")
    (tmp_path / "in" / "broken.zip").write_text("no zip")
    ran = run("cluster", "in", "-k", 2, "-o", "in/out")
    assert "Read 20 documents. Skipped 1: broken.zip" in ran.err
    assert "\x1b" not in ran.out
    assert "[bold]" in ran.out
    run("cluster", "in", "-k", 2, "-o", "in/out")
    assert [skip.source for skip in wenju.load("in/out").skipped] == ["broken.zip", "out"]


def test_segment_gives_a_line_for_each_line(run, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO("研究生命起源\r\n\r\nok 好".encode())))
    )
    assert run("segment", "--tokenizer", "bmm").out == "研究 生命 起源\n\nok 好\n"


def test_vectorize_writes_the_vectorizers_matrix(run, tmp_path):
    for _ in range(2):
        run("vectorize", NEWS, "-o", "vectors", "--weighting", "tf")
    vectorizer = wenju.Vectorizer(weighting="tf")
    assert (load_npz("vectors/matrix.npz") != vectorizer.fit_transform(news()[0])).nnz == 0
    assert (tmp_path / "vectors/vocabulary.txt").read_text("utf-8").splitlines() == list(
        vectorizer.vocabulary_
    )
    assert json.loads((tmp_path / "vectors/ids.json").read_bytes())[0] == "体育/01.txt"


@pytest.mark.parametrize("encoding", ["gbk", "cp1252"])
def test_a_narrow_console_encoding_does_no_harm(encoding):
    ran = process("cluster", NEWS, "-k", 6, "--tree", "-q", env={"PYTHONIOENCODING": encoding})
    assert (ran.returncode, ran.stderr) == (0, b"")


def test_a_closed_pipe_is_no_fault_and_the_result_is_saved_first(tmp_path):
    command = [*WENJU, "cluster", NEWS, "-k", "6", "-q", "-o", tmp_path / "out", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)
    assert len(wenju.load(tmp_path / "out").clusters) == 6


def test_it_runs_with_a_damaged_cache_twice_at_once_and_with_no_cache(tmp_path):
    wenju.segment("经济")
    (tmp_path / "in.txt").write_text("经济增长", "utf-8")
    (tmp_path / "damaged").mkdir()
    for file in filter(lambda path: path.is_file(), cache.folder().iterdir()):
        with file.open("rb") as whole:
            (tmp_path / "damaged" / file.name).write_bytes(whole.read(2000))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    children = [
        subprocess.Popen(
            [*WENJU, "segment", tmp_path / "in.txt"],
            env=os.environ | {"WENJU_CACHE": str(tmp_path / place)},
            **pipes,
        )
        for place in ("damaged", "damaged", "in.txt/unwritable")
    ]
    for out, err in (child.communicate() for child in children):
        assert out == "经济 增长\n"
        assert [line[:9] for line in err.splitlines()] == ["Compiling"]


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_temporary_file(tmp_path, stop):
    lines = "\n".join(topics(rows=2000, words=40)[0]).encode() + b"\n"
    command = [*WENJU, "cluster", "-", "--lines", "-k", "3", "-q", "-o", tmp_path / "out"]
    options = {
        "stdin": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "env": os.environ | {"TMPDIR": str(tmp_path)},
    }
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on "ignore"
    with subprocess.Popen(command, **options) as child:
        deadline = time.monotonic() + 100
        while not any(tmp_path.iterdir()):
            assert time.monotonic() < deadline, "nothing was spilled"
            child.stdin.write(lines)
        child.send_signal(stop)
        assert (child.communicate()[1], child.returncode) == (b"", 128 + stop)
    assert list(tmp_path.iterdir()) == []
