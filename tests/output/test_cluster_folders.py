import re

import pytest

from wenju.output.folders import write_folders


def test_files_are_copied_and_texts_written(tmp_path):
    source = tmp_path / "a.html"
    source.write_bytes("原文".encode("gbk"))
    entries = [("体育", "x/a.html", str(source), "-"), ("体育", "y/A.html", str(source), "-")]
    entries += [("体育", "7", "", "七"), ("体育", "gone.txt", str(tmp_path / "gone.txt"), "text")]
    folder = write_folders(tmp_path / "out", entries)["体育"]
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {
        "a.html": source.read_bytes(),
        "A (2).html": source.read_bytes(),
        "7.txt": "七".encode(),
        "gone.txt": b"text",
    }


def test_any_name_gives_one_portable_file_inside_the_destination(tmp_path):
    names = ["../x", "..", "", "a\\b", "CON", "nul.txt", "a:b", "a?b", "x. ", "X", "长" * 300, "\0", "\udcff"]
    write_folders(tmp_path / "out", [(label, name, "", "t") for label in names for name in names])
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
    paths = [path.relative_to(tmp_path) for path in (tmp_path / "out").glob("*/*")]
    assert len({str(path).lower() for path in paths}) == len(names) ** 2
    parts = {part for path in paths for part in path.parts}
    assert not [part for part in parts if re.search(r'(?i)[<>:"\\|?*]|[. ]$|^(con|nul)(\.|$)', part)]


def test_a_second_export_overwrites_nothing(tmp_path):
    for text in ("first", "second"):
        write_folders(tmp_path, [("a", "1", "", text)])
    assert {f.parent.name: f.read_text() for f in tmp_path.glob("*/*")} == {"a": "first", "a (2)": "second"}


def test_an_interrupted_export_leaves_nothing(tmp_path):
    def entries():
        yield "a", "1", "", "text"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_folders(tmp_path, entries())
    assert list(tmp_path.iterdir()) == []
