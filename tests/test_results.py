import csv
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from support import ENGLISH, NEWS, PAGES, content, groups, news, topics

import wenju

SAVED = Path(__file__).parent / "saved"


def test_the_folder_holds_the_documented_files(result, saved):
    with (saved / "assignments.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["id", "cluster", "name", "score", "runner_up", "note", "title"]
    assert [(row[0], int(row[1])) for row in rows] == list(zip(result.ids, result.labels, strict=True))
    overview = json.loads((saved / "clusters.json").read_bytes())
    assert {"id", "name", "size", "keywords", "typical"} <= set(overview["clusters"][0])
    assert overview["skipped"] == []
    assert result.clusters[0].name in (saved / "report.html").read_text("utf-8")
    loaded = wenju.load(saved)
    assert (list(loaded.assignments()), loaded.clusters, loaded.tree) == (
        list(result.assignments()),
        result.clusters,
        result.tree,
    )


@pytest.mark.parametrize("version", sorted(path.name for path in SAVED.glob("format-*")) or ["missing"])
def test_results_of_every_released_format_open_whole(version, tmp_path):
    folder = shutil.copytree(SAVED / version, tmp_path / "out")
    result = wenju.load(folder)
    with (folder / "assignments.csv").open(encoding="utf-8-sig", newline="") as file:
        expected = list(csv.reader(file))[1:]
    assert [[*map(str, row)] for row in result.assignments()] == expected
    result.export(tmp_path / "rows.jsonl")
    assert result.assign(tmp_path / "rows.jsonl").labels.tolist() == [int(row[1]) for row in expected]
    assert result.similar(text="星澜云盘")[0].shared_words == ["星澜云盘"]
    result.merge(0, 1).save(folder)
    assert len(wenju.load(folder).clusters) == len(result.clusters)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "classic"},
        {"weighting": "tf"},
        {"method": "classic", "weighting": "tf"},
        {"sample_size": 40},
    ],
)
def test_assigning_the_training_texts_reproduces_the_labels(options):
    result = wenju.cluster(NEWS, 7, **options)
    assert (result.assign(NEWS).labels == result.labels).all()
    assert [row.cluster for row in result.stream(NEWS)] == result.labels.tolist()


def test_a_result_needs_neither_its_dictionary_nor_its_inputs(run, tmp_path):
    (tmp_path / "words.txt").write_text("星澜云盘\n游客量\n", "utf-8")
    (tmp_path / "stop.txt").write_text("比赛\n", "utf-8")
    shutil.copytree(PAGES, tmp_path / "in")
    fitted = run(
        "cluster",
        "in",
        "-k",
        2,
        "--user-dict",
        "words.txt",
        "--stop-words",
        "stop.txt",
        "-o",
        "out",
        "--format",
        "csv",
    ).rows
    for name in ("words.txt", "stop.txt", "in", "out"):
        (tmp_path / name).rename(tmp_path / f"moved-{name}")
    assert run("assign", "moved-out", PAGES, "--format", "csv").rows == fitted


def test_an_article_that_fits_nothing_is_marked(result):
    sport = "主队在联赛中战胜对手，教练称赞球员的比赛状态。"
    recipe = "先把面粉和黄油揉成面团，醒发之后放进烤箱，出炉前刷一层蜂蜜，口感更好，建议趁热品尝。"
    assert [row.note for row in result.assign([sport, recipe]).assignments()] == ["", "fits no cluster well"]


def test_discover_adds_a_cluster_for_a_new_subject_only(tmp_path):
    old = wenju.cluster(topics(3)[0], 3).rename(0, "mine")
    texts, truth = topics(4, 40, seed=1)
    later = old.assign(texts, discover=True)
    assert groups(later.labels) == groups(truth)
    assert [(c.id, c.name) for c in later.clusters[:3]] == [(c.id, c.name) for c in old.clusters]
    later.save(tmp_path / "out")
    again = wenju.load(tmp_path / "out").assign(topics(5, 40, seed=2)[0], discover=True)
    assert again.labels[120:].tolist() == [3] * 40 + [4] * 40
    for familiar in (topics(3, 40, seed=3)[0], topics(1, 100, seed=4)[0]):
        assert len(old.assign(familiar, discover=True).clusters) == 3


def test_discover_finds_a_subject_left_out_of_real_news():
    old = wenju.cluster(news("体育", "财经", "科技", "健康", "教育")[0], 5)
    assert np.count_nonzero(old.assign(news("旅游")[0], discover=True).labels == 5) >= 8


def test_edits_leave_other_clusters_alone_and_carry_into_everything(run, saved, result):
    run("edit", saved, "merge", 1, 2)
    run("edit", saved, "rename", 1, "两类")
    merged = wenju.load(saved)
    assert merged.labels.tolist() == [1 if label == 2 else label for label in result.labels]
    assert all(row.runner_up not in (2, row.cluster) for row in merged.assignments())
    run("edit", saved, "split", "两类")
    assert groups(wenju.load(saved).labels) == groups(result.labels)
    moved = result.clusters[0].typical[0]
    run("edit", saved, "move", moved, "两类")
    edited = wenju.load(saved)
    assert edited.labels[edited.ids.index(moved)] == 1
    assert edited.clusters[2:5] == result.clusters[3:]
    assert [
        int(row["cluster"]) for row in run("assign", saved, NEWS, "--format", "csv").rows
    ] == edited.labels.tolist()
    assert all(
        "两类" in (saved / name).read_text("utf-8")
        for name in ("report.html", "assignments.csv", "clusters.json")
    )
    assert moved in run("show", saved, "两类").out


@pytest.mark.parametrize(
    "edit",
    [
        ["merge", 1, 1],
        ["merge", 1, 9],
        ["rename", 1, " "],
        ["rename", 1],
        ["move", "nobody", 1],
        ["split", 0, "-k", 1],
    ],
)
def test_a_wrong_edit_changes_nothing(run, saved, edit):
    before = content(saved)
    run("edit", saved, *edit, code=2)
    assert content(saved) == before


def test_output_never_replaces_a_users_work(run, saved, tmp_path):
    again = ("cluster", NEWS, "-k", 3, "-o")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("keep")
    for place in ("mine", "mine/notes.txt", "."):
        run(*again, place, "--force", code=2)
    run("vectorize", NEWS, "-o", "mine", code=2)
    run("assign", saved, NEWS, "-o", saved, code=2)
    shutil.copytree(tmp_path / "mine", saved / "notes")
    run(*again, saved)
    run("edit", saved, "rename", 0, "mine")
    assert "edits" in run(*again, saved, code=2).err
    run(*again, saved, "--force")
    (saved / "assignments.csv").write_text("corrected in Excel")
    assert "assignments.csv" in run(*again, saved, code=2).err
    run("edit", saved, "rename", 0, "mine", code=2)
    assert (
        (saved / "notes" / "notes.txt").read_text() == (tmp_path / "mine" / "notes.txt").read_text() == "keep"
    )


def test_a_failure_while_saving_leaves_the_old_result(result, saved, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    before = content(saved.parent)
    monkeypatch.setattr("wenju.collection.folder.pack", full_disk)
    with pytest.raises(wenju.InputError, match="No space"):
        result.rename(0, "new").save(saved)
    assert content(saved.parent) == before


def test_damage_to_any_file_and_a_newer_format_are_refused(saved):
    for path in filter(Path.is_file, (saved / "model").rglob("*")):
        whole = path.read_bytes()
        for damaged in (whole[: len(whole) // 2], whole[:-1] + bytes([whole[-1] ^ 1])):
            if path.suffix == ".sqlite" and len(damaged) == len(
                whole
            ):  # Its last page may end in free space.
                damaged = whole.replace(b"revision", b"revisiom")
            path.write_bytes(damaged)
            with pytest.raises(wenju.InputError, match="is damaged"):
                wenju.load(saved)
        path.write_bytes(whole)
    (saved / "model" / "wenju.json").write_text('{"format": 99}')
    with pytest.raises(wenju.InputError, match="newer wenju"):
        wenju.load(saved)


def test_exports_return_the_users_own_cells(run, tmp_path):
    odd = ["007", "123456789012345678", "NA", "=_= 一般", "好\x0b评", "长" * 140_000]
    rows = [[cell, text, "own"] for cell, text in zip(odd, news("体育", "旅游")[0][7:13], strict=True)]
    with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["code", "text", "name"], *rows])
    labels = [
        int(row["cluster"]) for row in run("cluster", "in.csv", "-k", 2, "-o", "out", "--format", "csv").rows
    ]
    for name in ("rows.jsonl", "rows.xlsx", "rows.csv"):
        run("export", "out", "--to", name)
    records = [
        list(json.loads(line).values()) for line in (tmp_path / "rows.jsonl").read_bytes().splitlines()
    ]
    assert [record[:4] for record in records] == [
        [*row, label] for row, label in zip(rows, labels, strict=True)
    ]
    book = openpyxl.load_workbook(tmp_path / "rows.xlsx")
    assert [(cell.value, cell.data_type) for cell in book["documents"]["A"][1:5]] == [
        (cell, "s") for cell in odd[:4]
    ]
    assert sum(str(cell.value).count("长") for cell in book["documents"][7]) >= 140_000
    assert book["summary"].max_row == 3
    assert "'=_= 一般" in (tmp_path / "rows.csv").read_text("utf-8")
    run("export", "out", "--to", "in.csv", code=2)


def test_exported_folders_hold_the_files_and_stay_inside(result, tmp_path):
    result.rename(0, "../x").export(folders=tmp_path / "sorted")
    assert list(tmp_path.iterdir()) == [tmp_path / "sorted"]
    assert sorted(content(tmp_path / "sorted").values()) == sorted(content(NEWS).values())


def test_the_report_breaks_clusters_down_by_a_column(run, tmp_path):
    run("cluster", ENGLISH, "-k", 4, "--by", "Date", "-o", "out")
    assert "2026-03" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "there are id, label, date, text" in run("cluster", ENGLISH, "--by", "day", code=2).err


def test_a_notebook_shows_the_clusters_as_text(result):
    assert '<td style="text-align:left">&lt;b&gt;</td>' in result.rename(0, "<b>")._repr_html_()


def test_discovered_clusters_are_protected_but_inherited_edits_are_no_obstacle(tmp_path):
    old = wenju.cluster(topics(3)[0], 3).rename(0, "mine")
    for _ in range(2):
        old.assign(topics(3, 5)[0]).save(tmp_path / "out")
    old.assign(topics(4, 40, seed=1)[0], discover=True).save(tmp_path / "out")
    with pytest.raises(wenju.UsageError, match="edits"):
        old.save(tmp_path / "out")


def test_a_loaded_result_notices_that_its_folder_was_replaced(saved):
    loaded = wenju.load(saved)
    loaded.assign(ENGLISH).save(saved, force=True)
    with pytest.raises(wenju.InputError, match="load it again"):
        list(loaded.assignments())


def test_editing_a_days_result_keeps_the_clusters_keywords(result):
    today = result.assign(news("体育")[0][:1])
    empty = (today.labels[0] + 1) % 6
    with pytest.raises(wenju.UsageError, match="no documents"):
        today.split(empty)
    assert [c.keywords for c in today.move("1", empty).clusters] == [c.keywords for c in result.clusters]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_is_saved_and_exported(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / os.fsdecode("中文.txt".encode("gbk"))).write_text("银行利率", "gbk")
    (tmp_path / "in" / "b.txt").write_text("银行贷款", "utf-8")
    wenju.cluster(tmp_path / "in", 1).save(tmp_path / "out")
    wenju.load(tmp_path / "out").export(folders=tmp_path / "sorted")
    exported = {path.name: data for path, data in content(tmp_path / "sorted").items()}
    assert exported["中文.txt"] == "银行利率".encode("gbk")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.csv", "great phone\nbad hotel room\nnice screen\n"),
        ("in.csv", "反馈\n手机电池续航很差\n酒店房间太小\n屏幕清晰好看\n"),
        ("in.json", '{"text": {"0": "great phone", "1": "bad hotel room", "2": "nice screen"}}'),
    ],
)
def test_every_record_of_a_bare_column_or_a_pandas_file_is_read(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert wenju.cluster(tmp_path / name, 2).ids == ["1", "2", "3"]
