"""Input past a limit is refused in a process whose memory and processor time are capped."""

import gzip
import io
import subprocess
import sys
import tarfile
import zipfile

import openpyxl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (700 << 20, 700 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from wenju.runtime.errors import InputError
from wenju.sources import ReadOptions, plan
try:
    for share in plan(sys.argv[1], ReadOptions()):
        for item in share.read():
            print(item)
except InputError as error:
    print(error)
"""
GIGABYTES = gzip.compress(b"a" * (1 << 20)) * 4096


def tar_bomb():
    info = tarfile.TarInfo("a.png")
    info.size = 1 << 32
    return gzip.compress(info.tobuf()) + GIGABYTES[: len(GIGABYTES) // 8]


def zip_bomb():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "a")
        archive.infolist()[0].file_size = 1 << 30
    return buffer.getvalue()


def nested():
    data = b"text"
    for _ in range(9):
        data = gzip.compress(data)
    return data


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


CASES = {
    "a.txt.gz": (lambda: GIGABYTES, "larger than 64 MB"),
    "a.jsonl.gz": (lambda: GIGABYTES, "longer than 64 MB"),
    "a.csv.gz": (lambda: GIGABYTES, "longer than 64 MB"),
    "a.tar.gz": (tar_bomb, "expands to more than"),
    "a.zip": (zip_bomb, "expands to more than"),
    "a.gz": (nested, "nested more than"),
    "a.json": (lambda: "[" * 100_000, "nested more than"),
    "a.html": (lambda: "<ul><li>x" * 200_000, "nested thousands deep"),
    "a.xlsx": (far_cell, "reaches out to XFD1048576"),
}


@pytest.mark.parametrize("name", CASES)
def test_refusal(save, name):
    make, words = CASES[name]
    run = subprocess.run([sys.executable, "-c", CAPPED, save(name, make())], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert words in run.stdout
