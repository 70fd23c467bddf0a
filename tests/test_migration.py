"""Results that wenju 0.1 saved."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import content, topics

import wenju

OLD = Path(__file__).parent / "saved" / "edited-by-0.1"
KINDS = ["auto", "classic", "discovered", "euclidean", "cosine"]


def copy_of(kind, tmp_path):
    return shutil.copytree(OLD / kind, tmp_path / "out")


def assert_whole(result, kind):
    with (OLD / kind / "assignments.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [[*map(str, row)] for row in result.assignments()] == list(csv.reader(file))[1:]
    saved = json.loads((OLD / kind / "clusters.json").read_bytes())["clusters"]
    for old, new in zip(saved, result.overview()["clusters"], strict=True):
        assert old == {name: new[name] for name in old}
    placed = json.loads((OLD / kind / "placed.json").read_bytes())
    unseen = placed["input"] if result.inertia is None else np.array(placed["input"])
    for (cluster, name, score, runner_up, note), row in zip(
        placed["rows"], result.assign(unseen).assignments(), strict=True
    ):
        assert (row.cluster, row.name, row.runner_up, row.note) == (cluster, name, runner_up, note)
        assert row.score == pytest.approx(score, abs=2e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_it_opens_whole_and_places_as_it_did_before_and_after_it_is_saved_again(kind, tmp_path):
    folder = copy_of(kind, tmp_path)
    result = wenju.load(folder)
    assert_whole(result, kind)
    result.save(folder)
    assert json.loads((folder / "model/wenju.json").read_bytes()) == {"format": 2}
    assert not list(folder.glob("model/*.arrays"))
    assert (folder / "placed.json").exists()
    for opened in (result, wenju.load(folder)):
        assert_whole(opened, kind)
        assert opened.edits == wenju.load(OLD / kind).edits


def test_commands_that_only_read_leave_it_as_it_is(run, tmp_path):
    folder = copy_of("auto", tmp_path)
    before = content(folder)
    run("show", folder)
    run("similar", folder, "--to", "c1")
    run("dupes", folder)
    run("export", folder, "--to", "rows.jsonl")
    run("assign", folder, "rows.jsonl", "-o", "other")
    assert content(folder) == before
    assert wenju.load("other").ids == wenju.load(folder).ids


def test_it_can_grow_and_be_corrected_but_its_old_edits_stay(run, tmp_path):
    folder = copy_of("auto", tmp_path)
    records = [{"code": "c1", "body": text, "extra": "y " * 60} for text in topics(1, 1, vocabulary=20)[0]]
    with wenju.editing(folder) as result:
        assert result.add(records).change.replaced == 1
    run("edit", folder, "merge", 0, 1)
    for _ in range(2):
        run("edit", folder, "undo")
    assert_whole(wenju.load(folder), "auto")
    assert "wenju 0.1" in run("edit", folder, "undo", code=2).err


def test_an_assigned_result_still_discovers():
    later = wenju.load(OLD / "discovered").assign(topics(1, 30, vocabulary=20, first=7)[0], discover=True)
    assert set(later.labels) == {later.clusters[-1].id}
    assert later.clusters[-1].new
    again = wenju.load(OLD / "discovered").assign(topics(5, 20, vocabulary=20, seed=5)[0], discover=True)
    assert not any(cluster.new for cluster in again.clusters)


def test_damage_is_refused(tmp_path):
    folder = copy_of("auto", tmp_path)
    (folder / "model/ids.json").write_text("[]")
    with pytest.raises(wenju.InputError, match="is damaged"):
        wenju.load(folder)
