"""Folders, encodings, archives, Word and PDF."""

import gzip
import io
import lzma
import os
import pickle
import shutil
import struct
import sys
import tarfile
import zipfile
import zlib
from collections import Counter
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from zips import zipped

from wenju.runtime.errors import InputError
from wenju.sources import ReadOptions, UniqueIds, plan, read_text, title_of

NEWS = "本市地铁三号线明天开通，沿线居民出行更加方便。运营公司表示，早晚高峰每四分钟发出一班列车。" * 3
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and free-form names")


def tarred(files, mode="w"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def test_missing_paths_raise_at_once(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        plan(tmp_path / "nowhere", ReadOptions())
    with pytest.raises(InputError, match="nowhere"):
        read_text(tmp_path / "nowhere")


def test_folder_order_fields_and_clutter(read, save, tmp_path):
    for name in ("10.txt", "2.TXT", "2031/03/05/a.md", "README"):
        save(name, "\n 标题\n正文")
    clutter = [".DS_Store", "._a.txt", "Thumbs.db", "~$报告.xlsx", "a.png", "broken.xlsx", "blob", "fake.txt"]
    for name in clutter:
        save(name, b"\x89PNG" + bytes(range(256)))
    save("out/model/wenju.json", "{}")
    save("out/report.html", "<p>report")
    found = read(tmp_path)
    assert found.ids == ["2.TXT", "10.txt", "2031/03/05/a.md", "README"]
    assert found.documents[2].fields == {"title": "标题", "folder": "2031/03/05", "date": "2031-03-05"}
    assert found.documents[0].path == str(tmp_path / "2.TXT")
    assert set(found.skipped) == {*clutter, "out"}
    with pytest.raises(InputError, match=r"broken\.xlsx"):
        read(tmp_path / "broken.xlsx")


@linux
def test_links_pipes_and_odd_names(read, save, tmp_path):
    news = save("news/a.txt", "a").parent
    (news / "again").symlink_to(".")
    (news / "up").symlink_to("..")
    (news / "0.txt").symlink_to("a.txt")
    (news / "gone").symlink_to("missing")
    for name in ("x", "y"):
        (news / name).symlink_to(save("other/b.txt", "b").parent)
    os.mkfifo(news / "pipe.txt")
    save(os.fsdecode(b"news/" + "体育".encode("gbk") + b"\xff.txt"), "c")
    found = read(news)
    assert found.ids == ["a.txt", "x/b.txt", "体育\\xff.txt"]
    assert set(found.skipped) == {"again", "up", "0.txt", "gone", "y", "pipe.txt"}
    with pytest.raises(InputError, match="not a regular file"):
        read(news / "pipe.txt")


def test_filters_and_several_inputs(read, save, tmp_path):
    for name in ("a/1.txt", "a/2.MD", "a/old/3.md"):
        save(name, "x")
    save("a/z.zip", zipped({"4.md": "x", "5.txt": "x"}))
    assert read(tmp_path / "a", include=("*.md",), exclude=("old",)).ids == ["2.MD", "z.zip/4.md"]
    inputs = [tmp_path / "a/old", save("r.jsonl", '{"text": "x"}'), tmp_path / "a/1.txt"]
    assert read(inputs).ids == ["old/3.md", "r.jsonl/1", "1.txt"]


def test_shares_travel_and_notice_missing_files(save, tmp_path, monkeypatch):
    for number in range(501):
        save(f"d/{number}.txt", "x")
    monkeypatch.chdir(tmp_path)
    shares = [pickle.loads(pickle.dumps(share)) for share in plan("d", ReadOptions())]
    monkeypatch.chdir(tmp_path.parent)
    assert [len(list(share.read())) for share in shares] == [500, 1]
    shutil.rmtree(tmp_path / "d")
    with pytest.raises(InputError, match="cannot see"):
        list(shares[0].read())


FILES = {"d/1.txt": NEWS.encode("gbk"), "d/2.jsonl.gz": gzip.compress(b'{"text": "x"}'), "d/3.docx": b"junk"}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.zip", zipped(FILES)),
        ("a.tar", tarred(FILES)),
        ("a.TGZ", tarred(FILES, "w:gz")),
        ("a.tar.xz", tarred(FILES, "w:xz")),
        ("a.tar.bz2", tarred(FILES, "w:bz2")),
        ("a.zip.xz", lzma.compress(zipped(FILES))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_archives_as_files_and_through_a_pipe(read, save, pipe, name, data):
    pipe(data)
    for found in (read(save(name, data)), read("-")):
        assert found.ids == ["d/1.txt", "d/2.jsonl.gz/1"]
        assert found.texts == [NEWS, "x"]
        assert list(found.skipped) == ["d/3.docx"]
    with pytest.raises(InputError, match="damaged"):
        read(save(name, data[:600] if name == "a.tar" else data[: len(data) // 2]))


def test_zip_names_and_earlier_results(read, save):
    files = {"ABCD/1.txt": "x", "../up.txt": "y", "out/model/wenju.json": "{}", "out/report.html": "r"}
    found = read(save("a.zip", zipped(files).replace(b"ABCD", "体育".encode("gbk"))))
    assert found.ids == ["up.txt", "体育/1.txt"]
    assert list(found.skipped) == ["out"]
    assert "--exclude" in read(save("a.tar", tarred({"out/model/wenju.json": b"{}"}))).notes


def test_gbk_names_that_are_valid_utf8_too(read, save):
    data = zipped({"AAAA/1.txt": "x", "BBBB/2.txt": "y"})
    data = data.replace(b"AAAA", "农业".encode("gbk")).replace(b"BBBB", "学校".encode("gbk"))
    assert sorted(read(save("a.zip", data)).ids) == ["农业/1.txt", "学校/2.txt"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("résumé", "utf-8"), ("颱風過後電力供應", "cp950"), ("今日の天気と公園", "cp932")],
)
def test_zip_names_in_other_code_pages(read, save, name, encoding):
    raw = name.encode(encoding)
    data = zipped({"Q" * len(raw) + ".txt": "x"}).replace(b"Q" * len(raw), raw)
    assert read(save("a.zip", data)).ids == [name + ".txt"]


@pytest.mark.parametrize(("written_for", "expected"), [(b"__.txt", "天氣.txt"), (b"old.txt", "__.txt")])
def test_the_unicode_path_of_a_zip_member(read, save, written_for, expected):
    info = zipfile.ZipInfo("__.txt")
    field = struct.pack("<BI", 1, zlib.crc32(written_for)) + "天氣.txt".encode()
    info.extra = struct.pack("<HH", 0x7075, len(field)) + field
    assert read(save("a.zip", zipped({info: "x"}))).ids == [expected]


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_filters_match_either_spelling_of_an_accent(read, save, tmp_path, on_disk, typed):
    save(normalize(on_disk, "résumés/a.txt"), "x")
    save("b.txt", "x")
    assert read(tmp_path, exclude=(normalize(typed, "résumés"),)).ids == ["b.txt"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["1", "2", "3", "01", "a", "a#2", "1#2", ""])), st.integers(0, 9))
def test_unique_ids_agree_with_a_set(ids, cut):
    expected, suffixes = [], Counter()
    for name in ids:
        candidate = name
        while candidate in expected:
            suffixes[name] += 1
            candidate = f"{name}#{suffixes[name] + 1}"
        expected.append(candidate)
    unique = UniqueIds()
    assert unique(ids[:cut]) + unique(ids[cut:]) == expected
    assert unique.repeats == sum(old != new for old, new in zip(ids, expected, strict=True))


def test_titles():
    assert title_of("\n\n" + "长" * 99, {}) == "长" * 80
    assert title_of("body", {"标题": "地铁"}) == "地铁"
    assert title_of("first\rsecond", {"title": " "}) == "first"
