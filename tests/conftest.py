import csv
import io
import logging
from typing import NamedTuple

import pytest
from hypothesis import settings
from support import NEWS

import wenju
from wenju import cli

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out, newline="")))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, code=0):
        ran = Ran(cli.run([*map(str, arguments)]), *capsys.readouterr())
        assert ran.code == code, ran.err
        return ran

    return command


@pytest.fixture
def notices(caplog):
    caplog.set_level(logging.INFO, "wenju")
    return caplog


@pytest.fixture
def result():
    return wenju.cluster(NEWS, 6)


@pytest.fixture
def saved(result, tmp_path):
    result.save(tmp_path / "out")
    return tmp_path / "out"
