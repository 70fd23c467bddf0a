"""A result that grows."""

import json
import shutil

import numpy as np
import pytest
from support import ENGLISH, NEWS, content, topics, word

import wenju

WAITING = "waiting for others like it"


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def counts(result):
    return result.change.added, result.change.replaced, result.change.unchanged


def placed(result):
    return dict(zip(result.ids, result.labels.tolist(), strict=True))


@pytest.fixture
def folder(run, tmp_path):
    """The sample without its last two articles of each subject, clustered into `out`."""
    shutil.copytree(NEWS, tmp_path / "news", ignore=shutil.ignore_patterns("09.txt", "10.txt"))
    run("cluster", "news", "-k", 6, "-o", "out")
    return tmp_path / "news"


def test_a_growing_folder_adds_what_is_new_and_the_rest_stays(run, folder, tmp_path):
    run("edit", "out", "rename", 0, "mine")
    old = wenju.load("out")
    shutil.copytree(NEWS, folder, dirs_exist_ok=True)
    printed = run("add", "out", "news").out
    assert printed.startswith("Added 12 documents; 48 already there.")
    assert "(+2)" in printed
    new = wenju.load("out")
    assert placed(old).items() <= placed(new).items()
    assert [(c.id, c.name) for c in new.clusters] == [(c.id, c.name) for c in old.clusters]
    assert sorted(new.ids) == sorted(wenju.cluster(NEWS, 2).ids)
    for name in ("assignments.csv", "report.html"):
        assert "体育/10.txt" in (tmp_path / "out" / name).read_text("utf-8")
    before = content(tmp_path / "out")
    for again in ("news", "news/体育", "news/体育/01.txt", NEWS):
        assert run("add", "out", again).out.startswith("Added 0 documents;")
    assert content(tmp_path / "out") == before


def test_a_changed_file_replaces_its_old_self_unless_that_is_undone(run, folder):
    old = wenju.load("out")
    shutil.copy(NEWS / "财经/02.txt", folder / "体育/01.txt")
    assert "replaced 1 that changed" in run("add", "out", "news").out
    new = wenju.load("out")
    assert sorted(new.ids) == sorted(old.ids)
    assert placed(new)["体育/01.txt"] == placed(new)["财经/02.txt"]
    assert sum(cluster.size for cluster in new.clusters) == 48
    assert new.similar(to="体育/01.txt")[0][1:3] == ("财经/02.txt", pytest.approx(1, abs=1e-5))
    assert new.similar(text=(NEWS / "体育/01.txt").read_text("utf-8"))[0].score < 0.9
    run("edit", "out", "undo")
    assert list(wenju.load("out").assignments()) == list(old.assignments())


def test_a_changed_document_stays_where_the_user_put_it():
    texts = topics(3, 20)[0]
    result = wenju.cluster([{"id": f"d{n}", "text": text} for n, text in enumerate(texts)], 3)
    elsewhere = result.labels[-1]
    result.move("d0", elsewhere).add([{"id": "d0", "text": texts[1] + " again"}])
    assert counts(result) == (0, 1, 0)
    assert placed(result)["d0"] == elsewhere


def test_another_folder_with_the_same_file_names_replaces_nothing(run, folder, tmp_path):
    (tmp_path / "tuesday/体育").mkdir(parents=True)
    shutil.copy(NEWS / "体育/09.txt", tmp_path / "tuesday/体育/01.txt")
    for _ in range(2):
        run("add", "out", "tuesday")
        assert wenju.load("out").ids[48:] == ["tuesday/体育/01.txt"]


@pytest.mark.parametrize("with_row_numbers", [False, True])
def test_records_without_real_ids_neither_collide_nor_come_twice(tmp_path, with_row_numbers):
    def export(name, texts):
        records = [{"id": n, "text": t} if with_row_numbers else {"text": t} for n, t in enumerate(texts, 1)]
        return write_lines(tmp_path / name, records)

    monday, tuesday, more = (["good", *topics(3, 10, seed=seed)[0]] for seed in range(3))
    result = wenju.cluster(export("monday.jsonl", monday), 3)
    assert counts(result.add(export("tuesday.jsonl", tuesday))) == (31, 0, 0)
    assert result.ids[31] == "tuesday.jsonl/1"
    assert counts(result.add(export("tuesday.jsonl", tuesday + more[:5]))) == (5, 0, 31)
    assert counts(result.add(export("copy.jsonl", monday))) == (0, 0, 31)
    assert counts(result.add(export("monday.jsonl", [*monday[:-1], more[9]]))) == (0, 1, 30)
    assert counts(result.add(export("monday.jsonl", more[10:]))) == (21, 0, 0)
    assert len(set(result.ids)) == len(result.ids) == 31 + 31 + 5 + 21


def test_texts_from_python_count_on():
    result = wenju.cluster(topics(3, 10)[0], 3).add(topics(3, 2, seed=1)[0])
    assert result.ids == [str(number) for number in range(1, 37)]
    assert counts(result.add(topics(3, 2, seed=1)[0])) == (0, 0, 6)


def test_later_commands_read_the_saved_columns(run, tmp_path):
    def records(seed):
        texts = topics(3, 10, seed=seed)[0]
        return [{"code": f"{seed}-{n}", "gist": t, "text": "much longer " * 30} for n, t in enumerate(texts)]

    first, later = (
        write_lines(tmp_path / "a.jsonl", records(0)),
        write_lines(tmp_path / "b.jsonl", records(1)),
    )
    run("cluster", first, "-k", 3, "--text-column", "gist", "--id-column", "code", "-o", "out")
    for options in ([], ["-o", "other"]):
        rows = run("assign", "out", later, "--format", "csv", *options).rows
        assert [(row["id"], row["title"]) for row in rows] == [(r["code"], r["gist"]) for r in records(1)]
    assert "<title>b.jsonl" in (tmp_path / "other/report.html").read_text("utf-8")
    run("add", "out", later)
    assert wenju.load("out").titles(["1-0"]) == {"1-0": records(1)[0]["gist"]}
    assert wenju.load("out").assign([records(1)[0]["gist"]]).labels[0] >= 0


def test_a_split_and_new_terms_keep_to_the_saved_frequencies():
    # Half of the first topic's texts share a word that --max-df shuts out, and a split must not go by it.
    texts = [f"{text} {'common ' * 9 * (n % 2)}" for n, text in enumerate(topics(2, 60, vocabulary=30)[0])]
    result = wenju.cluster(texts, 1, max_df=0.4).split(0)
    assert len({*result.labels[:60]}) == len({*result.labels[60:]}) == 1
    result.add([f"{texts[0]} common {word(9)}"])
    assert result.assign(["common"]).labels[0] == -1


def test_centres_learn_the_words_of_what_joins_them():
    texts, fresh = topics(3, 50)[0], "zebra quagga okapi"
    result = wenju.cluster(texts, 3)
    assert result.assign([fresh]).labels[0] == -1
    result.add([f"{text} {fresh}" for text in topics(1, 10, words=20, seed=1)[0]])
    assert result.assign([fresh]).labels[0] == result.labels[0]


def test_a_slow_subject_waits_and_then_forms_a_cluster(run, tmp_path):
    result = wenju.cluster(topics(3, 100, words=12)[0], 3)
    for day in range(6):
        result.add(topics(3, 10, words=12, seed=day + 1)[0])
        assert len(result.clusters) == 3
    slow = []
    for day in range(8):
        slow += topics(1, 2, words=12, vocabulary=40, seed=day, first=7)[0]
        before = placed(result)
        result.add(topics(3, 10, words=12, seed=day + 10)[0] + slow[-2:])
        assert all(placed(result)[name] == label for name, label in before.items() if label >= 0)
        if day == 0:
            assert [(row.cluster, row.note) for row in result.assignments()][-2:] == [(-1, WAITING)] * 2
            assert result.unassigned()[WAITING] == result.change.waiting[1]
        if any(cluster.new for cluster in result.clusters):
            result.save(tmp_path / "out")
    assert len(result.clusters) == 4
    assert {row.title for row in result.members(3)} == {text[:80].rstrip() for text in slow}
    assert '"isNew":true' in (tmp_path / "out/report.html").read_text("utf-8")
    assert "new: " in run("show", "out").out


def test_a_document_does_not_wait_for_ever(monkeypatch):
    monkeypatch.setattr("wenju.methods.base._WAIT_ADDITIONS", 2)
    monkeypatch.setattr("wenju.methods.base._WAIT_DOCUMENTS", 2)
    result = wenju.cluster(topics(3)[0], 3).add(
        [f"{word(1)} of a recipe with flour, butter, honey and yeast"]
    )
    for seed, note in enumerate([WAITING, WAITING, "fits no cluster well"], 1):
        assert list(result.assignments())[300].note == note
        result.add(topics(3, 1, seed=seed)[0])


def test_the_order_of_a_days_documents_changes_nothing():
    day = [{"id": f"n{n}", "text": text} for n, text in enumerate(topics(4, 15, seed=1)[0])]
    forward, backward = (
        wenju.cluster(topics(3)[0], 3, jobs=jobs).add(order) for jobs, order in ((1, day), (2, day[::-1]))
    )
    assert sorted(forward.assignments()) == sorted(backward.assignments())


def test_each_document_says_when_it_came(run, tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("wenju.collection.reading.time.time", lambda: 1_800_000_000.0)
        run("cluster", ENGLISH, "-k", 4, "--by", "added", "-o", "out")
    run("add", "out", write_lines(tmp_path / "more.jsonl", [{"id": "x", "text": "the team won the cup"}]))
    run("export", "out", "--to", "rows.jsonl")
    added = [json.loads(line)["added"] for line in (tmp_path / "rows.jsonl").read_text("utf-8").splitlines()]
    assert added == wenju.load("out").added
    assert {time[:7] for time in added[:-1]} == {"2027-01"}
    assert added[-1] != added[0]


def test_a_lone_text_file_is_an_article_among_articles_and_lines_among_lines(run, folder, tmp_path):
    assert run("add", "out", NEWS / "体育/09.txt").out.startswith("Added 1 document.")
    for name, seed in (("a.txt", 0), ("b.txt", 1)):
        (tmp_path / name).write_text("\n".join(topics(3, 10, seed=seed)[0]))
    run("cluster", "a.txt", "-k", 3, "-o", "lines")
    assert run("add", "lines", "b.txt").out.startswith("Added 30 documents.")


def test_a_day_without_documents_is_no_fault(run, folder, tmp_path):
    (tmp_path / "empty").mkdir()
    assert run("add", "out", "empty").out == "Added 0 documents.\n"


def test_a_file_in_another_encoding_than_the_saved_one_is_not_garbled(run, tmp_path):
    texts = [file.read_text("utf-8") for file in sorted(NEWS.rglob("*.txt"))[:20]]
    for folder, encoding, part in (("a", "gbk", texts[:18]), ("b", "utf-8", texts[18:])):
        (tmp_path / folder).mkdir()
        for number, text in enumerate(part):
            (tmp_path / folder / f"{folder}{number}.txt").write_text(text, encoding, "ignore")
    run("cluster", "a", "-k", 2, "--encoding", "gbk", "-o", "out")
    run("add", "out", "b")
    assert wenju.load("out").titles(["b0.txt"]) == {"b0.txt": texts[18].splitlines()[0]}


def test_a_table_grows_and_finds_a_far_group(run, tmp_path):
    random = np.random.default_rng(0)

    def rows(*centres):
        return np.concatenate([random.normal(centre, 1, (30, 2)) for centre in centres])

    result = wenju.table(rows((0, 0), (20, 0)), 2).add(rows((0, 0)))
    assert len(result.clusters) == 2
    assert np.count_nonzero(result.labels[60:] == result.labels[0]) >= 28
    result.add(rows((10, 60))).save(tmp_path / "out")
    assert set(result.labels[90:]) == {2}
    assert result.clusters[2].centre == pytest.approx({"column1": 10, "column2": 60}, abs=0.6)


def test_a_table_is_read_by_its_saved_id_column(run, tmp_path):
    for name, start in (("a.csv", 0), ("b.csv", 10)):
        lines = (f"shop{n},{100 + n},{n % 2 * 9 + n / 100},1{n % 2}" for n in range(start, start + 10))
        (tmp_path / name).write_text("\n".join(["name,serial,x,y", *lines]))
    run("table", "a.csv", "-k", 2, "--id-column", "serial", "-o", "out")
    run("add", "out", "b.csv")
    assert wenju.load("out").ids == [str(number) for number in range(100, 120)]
