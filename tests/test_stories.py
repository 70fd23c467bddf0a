"""Stories from texts: the list, dates, growing, correcting and handing back."""

import csv
import json
import random

import pytest
from support import NEWS, ROOT

import wenju
from wenju.cli import run
from wenju.sources.pages.headlines import headline_of

MONDAY, TUESDAY = (ROOT / "corpora" / "wire" / f"{day}.csv" for day in ("monday", "tuesday"))
FERRY, RATE, CUP = ({f"mon{n}" for n in numbers} for numbers in ((1, 2, 3, 4), (5, 6, 7), (8, 9)))


def records(*paths):
    return [row for path in paths for row in csv.DictReader(path.read_text("utf-8").splitlines())]


def groups(result):
    return [{row.id for row in result.members(story.id)} for story in result.clusters]


def invented(stories, size, seed=0):
    """Texts of made-up words, each with eight of its story's ten."""
    rng = random.Random(seed)

    def words(count):
        return ["".join(rng.choices("bcdfghjklmnpqrtvwxz", k=7)) for _ in range(count)]

    pools = [words(10) for _ in range(stories)]
    return [" ".join(rng.sample(pool, 8) + words(3)) for pool in pools for _ in range(size)]


def test_stories_come_largest_first_with_their_facts():
    result = wenju.stories(MONDAY)
    assert groups(result) == [FERRY, RATE, CUP]
    assert result.unassigned() == {"in no story": 4}
    ferry = result.overview()["clusters"][0]
    assert ferry["name"] in {row["title"] for row in records(MONDAY) if row["id"] in FERRY}
    facts = [ferry[name] for name in ("size", "texts", "sites", "first", "last")]
    assert facts == [4, 3, 4, "2025-03-03", "2025-03-03"]
    assert {"ferry", "pier"} <= set(ferry["keywords"])


def test_order_threads_and_batches_change_nothing(monkeypatch):
    rows = records(MONDAY, TUESDAY) + [{"id": f"x{n}", "text": t} for n, t in enumerate(invented(40, 3))]
    first = wenju.stories(rows, jobs=1)
    monkeypatch.setattr("wenju.collection.batch.DOCUMENTS", 7)
    second = wenju.stories(random.Random(0).sample(rows, len(rows)), jobs=3)
    assert sorted(first.assignments()) == sorted(second.assignments())
    assert first.clusters == second.clusters


def test_a_title_column_counts():
    texts = [{"title": "", "text": text} for text in invented(6, 1)]
    texts[0]["title"] = texts[1]["title"] = "Zorblat quake topples Kestrel dam"
    assert wenju.stories(texts, text_column="text").labels.tolist() == [0, 0, -1, -1, -1, -1]


@pytest.mark.parametrize(
    ("column", "march", "july"),
    [
        ("date", "2025-03-14", "2025-07-20"),
        ("Published At", "2025-03-14T09:30:00+08:00", "2025-07-20 10:00"),
        ("发布时间", "2025年3月14日 9时30分", "2025年7月20日"),
        ("pubDate", "Fri, 14 Mar 2025 09:30:00 GMT", "Sun, 20 Jul 2025 10:00:00 GMT"),
        ("created_at", "Fri Mar 14 09:30:00 +0000 2025", "Sun Jul 20 10:00:00 +0000 2025"),
        ("DATE", "14/03/2025", "20/07/2025"),
        ("day", "3/14/25", "7/20/25"),
        ("time", 20250314, 20250720),
        ("timestamp", 1741944600, 1753005600000),
        ("when", "March 14, 2025", "2025/7/20"),
    ],
)
def test_the_same_words_months_apart_are_different_stories(column, march, july):
    texts = invented(1, 3)
    result = wenju.stories([{"text": text, column: day} for day in (march, july) for text in texts])
    assert sorted((s.first, s.last, s.size, s.trend) for s in result.clusters) == [
        ("2025-03-14", "2025-03-14", 3, "old"),
        ("2025-07-20", "2025-07-20", 3, "new"),
    ]
    assert len({story.name for story in result.clusters}) == 2


def test_dates_can_be_turned_off_and_other_dates_are_not_taken():
    days = ("2025-03-14", "2025-07-20")
    rows = [{"text": text, "birthday": day} for day in days for text in invented(1, 3)]
    assert [(story.size, story.first) for story in wenju.stories(rows).clusters] == [(6, None)]
    assert len(wenju.stories(rows, date_column="birthday").clusters) == 2
    assert wenju.stories(MONDAY, date_column="none").clusters[0].first is None
    with pytest.raises(wenju.UsageError, match="no column 'dat'"):
        wenju.stories(MONDAY, date_column="dat")


def test_dates_that_read_two_ways_are_not_guessed(tmp_path, capsys):
    path = tmp_path / "a.csv"
    path.write_text("date,text\n" + "".join(f"03/04/2025,{text}\n" for text in invented(1, 3)))
    assert run(["stories", str(path)]) == 0
    out, err = capsys.readouterr()
    assert "which part is the day" in err
    assert "3 articles, 3 texts\n" in out


def test_adding_says_what_is_new_what_grew_and_what_went_quiet(tmp_path, capsys):
    out = str(tmp_path / "out")
    assert run(["stories", str(MONDAY), "-o", out]) == run(["add", out, str(TUESDAY)]) == 0
    printed = capsys.readouterr().out
    assert all(
        line in printed for line in ("New: 1 story", "Grew: 2 stories", "Went quiet: 1", "6 articles (+2)")
    )
    result = wenju.load(out)
    assert groups(result) == [FERRY | {"tue1", "tue2"}, RATE | {"tue5"}, CUP, {"mon10", "tue3", "tue4"}]
    assert [story.trend for story in result.clusters] == ["grew", "grew", "quiet", "new"]
    saved = json.loads((tmp_path / "out" / "clusters.json").read_text("utf-8"))
    assert saved["clusters"][3]["first"] == "2025-03-03" != saved["clusters"][3]["last"]

    later = [row | {"id": f"again {row['id']}", "date": "2025-09-01"} for row in records(MONDAY)[:4]]
    assert [story.trend for story in result.add(later).clusters] == ["quiet", "quiet", "old", "quiet", "new"]
    assert result.undo().undo().clusters == wenju.stories(MONDAY).clusters


def test_assigning_leaves_the_stories_as_they_are():
    result = wenju.stories(MONDAY)
    assigned = result.assign(TUESDAY)
    assert (
        assigned.labels.tolist() == [row.cluster for row in result.stream(TUESDAY)] == [0, 0, -1, -1, 1, -1]
    )
    assert [story.size for story in assigned.clusters] == [2, 1, 0]
    assert result.assign(TUESDAY, discover=True).labels.tolist() == [0, 0, 3, 3, 1, -1]
    assert (result.assign(TUESDAY, min_score=0.99).labels == -1).all()
    with pytest.raises(wenju.UsageError, match="only the assigned"):
        assigned.add(MONDAY)


def test_corrections_hold_and_later_documents_follow_them():
    result = wenju.stories(MONDAY).drop(0).merge(1, 2).new("fire", "mon10").move("mon11", 1)
    assert [(story.size, story.texts) for story in result.clusters] == [(6, 6), (1, 1)]
    assert result.members(1)[-1].id == "mon11"
    result.add(TUESDAY)
    assert groups(result)[1] == {"mon10", "tue3", "tue4"}
    assert RATE | CUP | {"mon11"} <= groups(result)[0]
    assert result.unassigned()["left out by the user"] == 4
    assert result.unassigned()["like documents that the user left out"] == 2


def test_a_merged_story_splits_back():
    result = wenju.stories(MONDAY).merge(0, 1).split(0)
    assert groups(result) == [FERRY, CUP, RATE]
    assert "rate" in result.clusters[2].name.lower()


def test_no_story_at_all_is_a_result_like_any_other(tmp_path, capsys):
    result = wenju.stories([*invented(5, 1), "", " ", "the", "the"])
    assert result.clusters == []
    result.save(tmp_path / "out")
    result.export(tmp_path / "rows.xlsx")
    assert run(["show", str(tmp_path / "out")]) == 0
    assert "No stories" in capsys.readouterr().out
    assert (result.assign(TUESDAY).labels == -1).all()
    assert groups(wenju.load(tmp_path / "out").add(MONDAY)) == [FERRY, RATE, CUP]


def test_many_stories_are_cut_short_in_print_only(tmp_path, capsys):
    (path := tmp_path / "lines.txt").write_text("\n".join(invented(250, 3)))
    assert run(["stories", str(path), "-o", str(tmp_path / "out"), "--by", "added"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("3 articles") == 20
    assert "--all" in printed
    assert run(["show", str(tmp_path / "out"), "--all"]) == 0
    assert capsys.readouterr().out.count("3 articles") == 250
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert '"clusterCount":250' in page
    assert page.count('"texts":3') == 250


def test_tightness_is_checked_and_has_its_effect():
    assert len(wenju.stories(MONDAY, tightness=4).members(-1)) > 4
    for wrong in (0, 9, float("nan"), "2"):
        with pytest.raises(wenju.UsageError, match="tightness"):
            wenju.stories(MONDAY, tightness=wrong)


def test_cluster_points_to_stories_only_on_a_pile_of_small_groups(tmp_path, capsys):
    (path := tmp_path / "lines.txt").write_text("\n".join(invented(40, 3)))
    for source, points in ((path, True), (NEWS, False)):
        assert run(["cluster", str(source), "-k", "4"]) == 0
        assert ("wenju stories" in capsys.readouterr().err) == points


@pytest.mark.parametrize(
    ("title", "text", "headline"),
    [
        ("渡轮撞上码头_社会频道_江湾新闻网", "一艘渡轮今晨撞上北码头。", "渡轮撞上码头"),
        ("Harbour Post | Four-day week tried", "A four-day week is being tried.", "Four-day week tried"),
        ("江湾电视台 新闻网", "渡轮撞上码头\n十一人受伤。", "渡轮撞上码头"),
    ],
)
def test_a_headline_is_without_its_site(title, text, headline):
    assert headline_of(title, text) == headline


def test_words_shared_at_the_start_count_for_more_than_at_the_end():
    shared, *own = (" ".join(invented(count, 1, seed)) for seed, count in enumerate((1, 6, 6)))
    assert wenju.stories([f"{shared} {text}" for text in own]).labels.tolist() == [0, 0]
    assert wenju.stories([f"{text} {shared}" for text in own]).labels.tolist() == [-1, -1]


def test_texts_with_hardly_any_terms_are_not_joined_by_a_shared_stamp():
    blocks = (map(chr, range(start, start + 600, 5)) for start in (0x5000, 0x6000))
    assert wenju.stories([" ".join(block) + " HKT" for block in blocks]).labels.tolist() == [-1, -1]


def test_stories_within_a_saved_result(tmp_path):
    wenju.stories(records(MONDAY, TUESDAY)).save(tmp_path / "out")
    assert groups(wenju.stories(tmp_path / "out", where="date<2025-03-04")) == [FERRY, RATE, CUP]


def test_one_story_may_fill_the_pile():
    texts = [f"Parcel undelivered because the address is incomplete, reference {n}" for n in range(5000)]
    assert [story.size for story in wenju.stories(texts).clusters] == [5000]
