"""Closed standard streams, and what Windows leaves to the program."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import NEWS, WENJU

from wenju import cli
from wenju.cli import messages
from wenju.cli.arguments import expanded

posix = pytest.mark.skipif(os.name != "posix", reason="needs a Unix shell")
CLUSTER = ["cluster", NEWS, "-k", "6", "-o", "out"]


def redirected(redirection, arguments, folder, **streams):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *WENJU, *map(str, arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, cwd=folder, text=True, timeout=300, **streams)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        yield pipe


@posix
@pytest.mark.parametrize("redirection", [">&-", "<&- >&- 2>&-"])
def test_a_result_is_saved_with_closed_streams(tmp_path, redirection):
    ran = redirected(redirection, CLUSTER, tmp_path)
    assert (ran.returncode, "Traceback" in ran.stderr) == (0, False)
    assert (tmp_path / "out/assignments.csv").read_text("utf-8").count("\n") == 61


@posix
def test_closed_input_is_a_one_line_fault(tmp_path):
    ran = redirected("<&-", ["cluster", "-", "--lines", "--quiet"], tmp_path)
    assert (ran.returncode, ran.stderr[:6], ran.stderr.count("\n")) == (1, "wenju:", 1)


@posix
def test_a_fault_does_not_go_to_the_output_when_errors_are_closed(tmp_path):
    ran = redirected("2>&-", ["cluster", "--no-such-option"], tmp_path)
    assert (ran.returncode, ran.stdout) == (2, "")


@posix
def test_the_work_goes_on_when_nobody_reads_the_notices(tmp_path, closed_pipe):
    ran = redirected("", [*CLUSTER, "--format", "csv"], tmp_path, stderr=closed_pipe)
    assert (ran.returncode, ran.stdout.count("\n"), (tmp_path / "out").is_dir()) == (0, 61, True)


@posix
@pytest.mark.parametrize("option", ["--version", "--help"])
def test_nothing_is_said_about_a_closed_pipe(tmp_path, closed_pipe, option):
    assert redirected("", [option], tmp_path, stdout=closed_pipe).stderr == ""


def test_on_windows_einval_means_a_closed_pipe_only_if_the_output_is_one(monkeypatch, closed_pipe, tmp_path):
    def is_forgiven(platform, output, *filename):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            patch.setattr(sys, "stdout", output)
            try:
                with messages.quiet_about_closed_pipes():
                    raise OSError(errno.EINVAL, "Invalid argument", *filename)
            except OSError:
                return False
            return True

    with (tmp_path / "file").open("w") as file:
        assert not is_forgiven("win32", file)
    assert not is_forgiven("win32", closed_pipe, "a?b.txt")
    assert not is_forgiven("linux", closed_pipe)
    assert is_forgiven("win32", closed_pipe)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("cluster *.txt", "cluster [a].txt a.txt b.txt"),
        ("cluster --quiet ?.txt -k 2", "cluster --quiet a.txt b.txt -k 2"),
        ("cluster [a].txt *.pdf -", "cluster [a].txt *.pdf -"),
        ("cluster . --exclude *.txt", "cluster . --exclude *.txt"),
        ("similar b* --text *", "similar b.txt --text *"),
        ("", ""),
    ],
)
def test_wildcards_are_expanded_in_arguments_but_not_in_options(monkeypatch, tmp_path, typed, meant):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "b.txt", "[a].txt"):
        Path(name).touch()
    assert expanded(typed.split(), cli.app) == meant.split()


@pytest.mark.parametrize(("platform", "inputs"), [("win32", ["a.txt"]), ("linux", ["*.txt"])])
def test_only_windows_expands_wildcards(monkeypatch, tmp_path, platform, inputs):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").touch()
    handed = []
    monkeypatch.setattr(
        type(cli.app), "__call__", lambda _, arguments, *rest, **options: handed.extend(arguments)
    )
    monkeypatch.setattr(cli, "sys", type("System", (), {"platform": platform}))
    cli.run(["cluster", "*.txt"])
    assert handed == ["cluster", *inputs]
