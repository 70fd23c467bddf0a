"""Input past a limit is refused in a process whose memory and processor time are capped."""

import gzip
import io
import subprocess
import sys
import tarfile
import zipfile
from contextlib import closing

import openpyxl
import pytest
import xlsxwriter

from wenju.runtime.errors import InputError
from wenju.sources.capped import CappedParser, OverLimitError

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


def far_cell(place="XFD1048576"):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[place] = "text"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def repeated_text():
    """10,000 cells that share one text of a megabyte."""
    book = xlsxwriter.Workbook(buffer := io.BytesIO())
    book.add_worksheet().write_column(0, 0, ["PLACEHOLDER"] * 10_000)
    book.close()
    with zipfile.ZipFile(buffer) as old:
        return zipped({name: old.read(name).replace(b"PLACEHOLDER", b"a" * 10**6) for name in old.namelist()})


def repeated_cells():
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = f"""<office:document-content {spaces}><office:body><office:spreadsheet>
    <table:table table:name="a"><table:table-row table:number-rows-repeated="1000000"><table:table-cell
    table:number-columns-repeated="90" office:value-type="string"><text:p>a</text:p></table:table-cell
    ></table:table-row></table:table></office:spreadsheet></office:body></office:document-content>"""
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


BLANK_LINES = gzip.compress(b"\n" * (1 << 20)) * 200
CASES = {
    "blank.jsonl.gz": (lambda: BLANK_LINES, "expands to more than"),
    "blank.csv.gz": (lambda: BLANK_LINES, "expands to more than"),
    "long.jsonl": (lambda: b'{"text": "a"}\n{"text": "%b"}\n' % (b"a" * (64 << 20)), "longer than 64 MB"),
    "repeated.xlsx": (repeated_text, "MB of memory"),
    "repeated.ods": (repeated_cells, "MB of memory"),
    "stray.xlsx": (lambda: far_cell("CU1000000"), "reaches out to CU1000000"),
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


def test_a_workbook_is_stopped_where_the_system_sets_no_cap(read, save, monkeypatch):
    path = save("a.xlsx", far_cell("J1000000"))
    assert read(path, text_columns=("text",)).texts == [""]
    monkeypatch.setattr("wenju.sources.tables.unpacking.WORKBOOK_BYTES", 100 << 20)
    with pytest.raises(InputError, match="more than 100 MB of memory"):
        read(path)


def test_one_text_in_a_json_file_has_the_limit_too(read, save):
    with pytest.raises(InputError, match="longer than 64 MB"):
        read(save("a.json", b'{"text": "%b."}' % (b"a" * (64 << 20))))


PARSER = """
import os

def parse(data):
    yield "process", os.getpid()
    while data == b"slow":
        pass
    yield "number", int(data)
"""


def test_a_child_is_kept_until_it_passes_a_limit_or_is_left_mid_file(save):
    parser = CappedParser(save("parser.py", PARSER))
    first, number = parser.messages(b"7", 100 << 20)
    assert number == ("number", 7)
    same, (kind, (fault, _)) = parser.messages(b"x", 100 << 20)
    assert (same, kind, fault) == (first, "error", "ValueError")
    with pytest.raises(OverLimitError):
        list(parser.messages(b"slow", 100 << 20, seconds=0.05))
    with closing(parser.messages(b"8", 100 << 20)) as unfinished:
        second = next(unfinished)
    third, number = parser.messages(b"9", 100 << 20)
    assert number == ("number", 9)
    assert len({first, second, third}) == 3
