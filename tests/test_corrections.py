"""Edits in bulk, taking back an export, and undo."""

import csv
import random

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NEWS, content, topics, word

import wenju
from wenju.clustering import unwrapped
from wenju.collection.batch import Batch
from wenju.describe import topics as describing


def placed(result):
    return dict(zip(result.ids, result.labels.tolist(), strict=True))


def names(result):
    return {cluster.id: cluster.name for cluster in result.clusters}


def subtopic(count, seed):
    """Texts of the first topic that also share a few words of their own."""
    pairs = zip(topics(1, count, seed=seed)[0], topics(1, count, 4, 12, seed, first=9)[0], strict=True)
    return [" ".join(pair) for pair in pairs]


def rewrite(path, change):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        change(row)
    random.Random(0).shuffle(rows)  # People sort in Excel, which then saves in the local code page.
    with path.open("w", encoding="gb18030", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_move_takes_many_ids_and_unassigned_and_prints_only_what_changed(run, saved, result):
    sport, money = placed(result)["体育/01.txt"], placed(result)["财经/01.txt"]
    printed = run("edit", saved, "move", "体育/01", "体育/02.txt", money).out.splitlines()
    assert printed[0] == "Moved 2 documents."
    assert {(int(line.split()[0]), line.split()[-1]) for line in printed[1:]} == {
        (sport, "(-2)"),
        (money, "(+2)"),
    }
    assert "unassigned: 1 (+1)" in run("edit", saved, "move", "体育/03", "unassigned").out
    assert [(row.id, row.note) for row in wenju.load(saved).members(-1)] == [
        ("体育/03.txt", "left out by the user")
    ]
    assert wenju.load(saved).assign(NEWS).labels.tolist() == wenju.load(saved).labels.tolist()


def test_new_and_drop(run, saved, result):
    run("edit", saved, "new", "mine", "体育/01", "财经/01")
    assert sorted(row.id for row in wenju.load(saved).members("mine")) == ["体育/01.txt", "财经/01.txt"]
    assert "is gone" in run("edit", saved, "drop", 0).out
    dropped = wenju.load(saved)
    assert list(names(dropped)) == [1, 2, 3, 4, 5, 6]
    assert 0 not in {*dropped.labels, *(row.runner_up for row in dropped.assignments())}
    assert len(dropped.ids) == 60
    for wrong in (["new", "mine", "体育/02"], ["new", "other"], ["drop", 0], ["undo", 1]):
        run("edit", saved, *wrong, code=2)


@pytest.mark.parametrize("how", ["at once", "one by one", "new", "unassigned"])
def test_unseen_documents_follow_twenty_moved_ones_and_the_rest_stay(how):
    result = wenju.cluster(subtopic(20, 1) + topics(3, 200)[0], 3)
    home, target = result.labels[20], {"new": 3, "unassigned": -1}.get(how, result.labels[-1])
    assert set(result.assign(subtopic(30, 2)).labels) == {home}
    if how == "new":
        result.new("mine", result.ids[:20])
    for ids in [] if how == "new" else result.ids[:20] if how == "one by one" else [result.ids[:20]]:
        result.move(ids, target)
    assert np.mean(result.assign(subtopic(30, 2)).labels == target) > 0.8
    assert np.mean(result.assign(topics(1, 100, seed=3)[0]).labels == home) > 0.9
    result.move(result.ids[:20], home)
    assert set(result.assign(subtopic(30, 2)).labels) == {home}


def test_one_move_is_an_exception_and_no_lesson():
    result = wenju.cluster(topics(3)[0], 3)
    unseen = topics(3, seed=1)[0]
    before = result.assign(unseen).labels
    assert (result.move("1", result.labels[-1]).assign(unseen).labels == before).all()


def test_a_dropped_subject_stays_out_and_is_not_discovered_again():
    result = wenju.cluster(topics(3)[0], 3)
    result.drop(result.labels[0]).add(topics(1, 40, seed=1)[0])
    assert len(result.clusters) == 2
    assert {row.note for row in list(result.assignments())[300:]} == {"like documents that the user left out"}


def test_a_split_under_a_minimum_score_leaves_the_same_documents_out():
    result = wenju.cluster(NEWS, 3, min_score=0.29)
    out = result.labels < 0
    assert 0 < out.sum() < 40
    assert ((result.split(0, 3).labels < 0) == out).all()
    assert (result.assign(NEWS).labels == result.labels).all()


def test_an_edited_csv_is_taken_back_as_one_edit(run, saved, result, tmp_path):
    run("export", saved, "--to", "rows.csv")
    before, known = placed(result), names(result)
    money, health, travel = (before[f"{subject}/01.txt"] for subject in ("财经", "健康", "旅游"))
    wishes = {
        "体育/01.txt": {"cluster": money},
        "体育/02.txt": {"name": known[health]},
        "体育/03.txt": {"cluster": ""},
        "体育/04.txt": {"name": "足球"},
        "体育/05.txt": {"cluster": "足球"},
        "体育/06.txt": {"cluster": 99},
        "体育/07.txt": {"cluster": money, "name": known[money]},
    }
    rewrite(
        tmp_path / "rows.csv",
        lambda row: row.update(
            {"name": "出游"} if row["cluster"] == str(travel) else wishes.get(row["id"], {})
        ),
    )
    run("edit", saved, "apply", "rows.csv")
    edited = wenju.load(saved)
    football = next(cluster.id for cluster in edited.clusters if cluster.name == "足球")
    other = 13 - football
    assert placed(edited) == before | dict(
        zip(wishes, [money, health, -1, football, football, other, money], strict=True)
    )
    assert names(edited)[travel] == "出游"
    run("edit", saved, "undo")
    assert list(wenju.load(saved).assignments()) == list(result.assignments())


def test_an_edited_workbook_of_records_without_ids_is_taken_back(run, tmp_path):
    texts = topics(3, 10)[0]
    wenju.cluster([{"name": "own", "cluster": "own", "text": text} for text in texts], 3).save("out")
    run("export", "out", "--to", "rows.xlsx")
    before, book = wenju.load("out"), openpyxl.load_workbook("rows.xlsx")
    header = [cell.value for cell in book["documents"][1]]
    book["documents"].cell(2, header.index("cluster (2)") + 1).value = int(before.labels[-1])
    next(c for row in book["summary"].iter_rows() for c in row if c.value == names(before)[1]).value = "mine"
    book.save("rows.xlsx")
    run("edit", "out", "apply", "rows.xlsx")
    after = wenju.load("out")
    assert after.labels.tolist() == [before.labels[-1], *before.labels[1:]]
    assert names(after) == names(before) | {1: "mine"}
    assert "Nothing changed" in run("edit", "out", "apply", "rows.xlsx").out


def test_the_results_own_csv_can_be_edited_and_taken_back(run, saved):
    rewrite(
        saved / "assignments.csv",
        lambda row: row.update(cluster="-1") if row["id"] == "体育/01.txt" else None,
    )
    run("edit", saved, "rename", 0, "mine", code=2)
    run("edit", saved, "apply", saved / "assignments.csv")
    assert "left out by the user" in (saved / "assignments.csv").read_text("utf-8")


def test_edits_made_since_the_export_are_kept(run, saved, result, tmp_path):
    run("export", saved, "--to", "rows.csv")
    expected = result.rename(0, "mine").merge(0, 1).move("体育/01.txt", "unassigned")
    expected.save(saved)
    rewrite(tmp_path / "rows.csv", lambda row: row.update(cluster="") if row["id"] == "财经/01.txt" else None)
    run("edit", saved, "apply", "rows.csv")
    assert placed(wenju.load(saved)) == placed(expected) | {"财经/01.txt": -1}
    assert names(wenju.load(saved)) == names(expected)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["id,text", "体育/01.txt,a"], "no column named cluster"),
        (["id,cluster,name", "体育/01.txt,1,", "nobody,1,"], "no document has the id 'nobody'"),
        (["id,cluster", "体育/01.txt,1", "体育/01.txt,2"], "stands twice"),
    ],
)
def test_a_file_that_cannot_be_taken_back_changes_nothing(run, saved, tmp_path, lines, message):
    (tmp_path / "rows.csv").write_text("\n".join(lines), "utf-8")
    before = content(saved)
    assert message in run("edit", saved, "apply", "rows.csv", code=1).err
    assert content(saved) == before


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_any_sequence_of_changes_agrees_with_a_plain_model(tmp_path_factory, seed):
    """The plain model is a dict of labels and a dict of names. Undo must give back all that was there."""
    rng, folder, probe = random.Random(seed), tmp_path_factory.mktemp("run") / "out", topics(4, 3, seed=7)[0]

    def records(ids):
        texts = (topics(1, 1, 8, 20, rng.random(), rng.randrange(4))[0][0] for _ in ids)
        return [
            {"id": name, "text": f"{text} {word(rng.randrange(10**6))}"}
            for name, text in zip(ids, texts, strict=True)
        ]

    def everything(result):
        return (
            list(result.assignments()),
            result.clusters,
            result.tree,
            list(result.assign(probe).assignments()),
        )

    result = wenju.cluster(records([f"d{n}" for n in range(40)]), 3)
    past = []
    for step in range(10):
        labels, known, before = placed(result), names(result), everything(result)
        some, (first, second) = rng.sample(sorted(labels), 4), rng.choices(sorted(known), k=2)
        kind = rng.choice(["add", "add", "move", "new", "merge", "drop", "split", "rename", "undo", "undo"])
        free = set()  # documents whose cluster the plain model leaves open
        if kind == "undo" and past:
            assert everything(result.undo()) == past.pop()
            continue
        elif kind == "add":
            free = {some[0], *(f"s{step}-{n}" for n in range(6))}
            free |= {row.id for row in result.assignments() if row.note.startswith("waiting")}
            result.add(records([some[0], *(f"s{step}-{n}" for n in range(6))]))
            known |= {cluster.id: cluster.name for cluster in result.clusters if cluster.new}
        elif kind == "move":
            target = rng.choice([first, -1])
            result.move(some, target)
            labels |= dict.fromkeys(some, target)
        elif kind == "new":
            result.new(f"new {step}", some)
            assert max(names(result)) not in known
            labels, known = (
                labels | dict.fromkeys(some, max(names(result))),
                known | {max(names(result)): f"new {step}"},
            )
        elif kind in ("merge", "drop") and first != second:
            result.merge(first, second) if kind == "merge" else result.drop(second)
            labels |= {name: first if kind == "merge" else -1 for name in labels if labels[name] == second}
            del known[second]
        elif kind == "split" and len(free := {name for name in labels if labels[name] == first}) > 5:
            result.split(first)
            parts = {placed(result)[name] for name in free}
            assert parts - set(known) == parts - {first} and len(parts) == 2
            known |= {part: names(result)[part] for part in parts}
        else:
            free, known[first] = set(), f"name {step}"
            result.rename(first, known[first])
        past.append(before)
        if rng.random() < 0.5:
            expected = everything(result)
            result.save(folder, report=False)
            result = wenju.load(folder)
            assert everything(result) == expected
        assert placed(result) == labels | {name: placed(result)[name] for name in free}
        assert names(result) == known
        assert all(c.size == np.count_nonzero(result.labels == c.id) for c in result.clusters)
        assert all(row.runner_up in {-1, *known} - {row.cluster} | {-1} for row in result.assignments())
    while past:
        assert everything(result.undo()) == past.pop()
    with pytest.raises(wenju.UsageError, match="nothing to undo"):
        result.undo()


@pytest.mark.parametrize("ending", [["-1"], ["-1", "--jobs", "1"], ["-q", "-1"], ["--", "-1"]])
def test_minus_one_names_the_unassigned_as_in_the_csv(run, saved, ending):
    run("edit", saved, "move", "体育/03", *ending)
    assert [row.id for row in wenju.load(saved).members(-1)] == ["体育/03.txt"]
    assert run("show", saved, "-1", "-n", "5").out == run("show", saved, "unassigned").out
    assert "--forse" in run("edit", saved, "move", "体育/01", "-1", "--forse", code=2).err
    assert "--jobs" in run("edit", saved, "move", "体育/01", "-1", "--jobs", code=2).err


def large_piles():
    """So large that each cluster is described from a part of its documents."""
    return wenju.cluster(topics(4, 700, words=8)[0], 4)


def test_an_edit_describes_clusters_alike_whatever_is_remembered(tmp_path):
    warm = large_piles()
    warm.save(tmp_path / "out")
    moved = [row.id for row in warm.members(0, 40)]
    for edit in (lambda r: r.move(moved, 1), lambda r: r.merge(2, 3), lambda r: r.new("made", moved)):
        cold = wenju.load(tmp_path / "out")
        assert edit(warm).clusters == edit(cold).clusters
        assert warm.tree == cold.tree
        warm.save(tmp_path / "out")


def test_a_move_reads_only_the_clusters_that_it_changes(monkeypatch):
    result, read = large_piles(), []
    real_read = describing.read

    def noting(collection, excerpts):
        read.extend(excerpt.cluster for excerpt in excerpts)
        return real_read(collection, excerpts)

    monkeypatch.setattr(describing, "read", noting)
    gone = result.clusters[0].typical
    result.move(gone, 1)
    assert 0 in read and set(read) <= {0, 1}
    assert not set(gone) & set(result.clusters[0].typical)


def test_sizes_and_cohesion_follow_every_small_move():
    result = large_piles()
    for row in result.members(0)[100:106]:
        result.move([row.id], 1)
        for cluster in result.clusters:
            scores = [member.score for member in result.members(cluster.id)]
            assert (cluster.size, cluster.cohesion) == (len(scores), pytest.approx(np.mean(scores), abs=2e-6))


def test_scattered_documents_are_gathered_as_they_are(tmp_path, monkeypatch):
    monkeypatch.setattr("wenju.collection.batch.DOCUMENTS", 7)
    wenju.cluster(topics(3, 100)[0], 3).save(tmp_path / "out")
    corpus, rows = unwrapped(wenju.load(tmp_path / "out")).corpus, np.arange(2, 300, 5)
    gathered, plain = corpus.gathered(rows), corpus.only(rows)
    assert 1 < len(gathered.listings) < len(plain.listings)
    assert (gathered.ids, gathered.keys.tolist()) == (plain.ids, plain.keys.tolist())
    for work in (Batch.texts, Batch.titles):
        assert gathered.pick(work, np.arange(len(rows))) == corpus.pick(work, rows)


def test_showing_an_empty_group_says_that_it_is_empty(run, saved):
    assert "no documents in unassigned" in run("show", saved, "unassigned").err
