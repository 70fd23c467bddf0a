import csv
import operator
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NEWS, topics

import wenju
from wenju.sources.conditions import parse, rows_meeting

SIGNS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def kept(condition, cells):
    return np.flatnonzero(rows_meeting(parse([condition]), lambda _: cells, may_be_none=True)).tolist()


def reviews(seed=0):
    texts, _ = topics(rows=40, seed=seed)
    return [{"text": text, "stars": n % 5 + 1, "name": f"user{n}"} for n, text in enumerate(texts)]


def write(path, records):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return path


@given(
    st.lists(st.integers(-3000, 3000), min_size=1),
    st.sampled_from([*SIGNS]),
    st.integers(-3000, 3000),
    st.sampled_from(["{}", "{:,}", "{:.2f}", " {} "]),
)
def test_numbers_compare_as_numbers(numbers, sign, value, spelling):
    expected = [row for row, number in enumerate([*numbers, value]) if SIGNS[sign](number, value)]
    assert kept(f"n {sign} {value}", [*map(spelling.format, [*numbers, value])]) == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "{}",
        "{0.year}年{0.month}月{0.day}日 下午3:20",
        "{:%Y%m%d}",
        "{:%d/%m/%Y}",
        "{:%m/%d/%Y 9:05}",
        "{:%d %b %Y}",
    ],
)
@pytest.mark.parametrize("sign", SIGNS)
def test_dates_compare_as_dates_however_they_are_spelled(spelling, sign):
    days = [date(2023, 12, 20) + timedelta(n) for n in range(60)]
    cells, day = [*map(spelling.format, days)], date(2024, 1, 3)
    expected = [row for row, own in enumerate(days) if SIGNS[sign](own, day)]
    assert kept(f"d{sign}2024-01-03", cells) == kept(f"d{sign}Jan 3, 2024", cells) == expected
    assert kept(f"d{sign}2024-01", cells) == [
        r for r, d in enumerate(days) if SIGNS[sign]((d.year, d.month), (2024, 1))
    ]
    assert kept(f"d{sign}2023", cells) == [row for row, own in enumerate(days) if SIGNS[sign](own.year, 2023)]


@pytest.mark.parametrize(
    ("condition", "cells", "rows"),
    [
        ("c=oslo", ["Oslo ", "ＯＳＬＯ", "Oslo 2", None], [0, 1]),
        ("c ＝ '北京'", ["北京", "北京市"], [0]),
        ("c~REFUND", ["no refund yet", "late"], [0]),
        ("c~a=b", ["a=b", "a"], [0]),
        ("c=", ["", None, "x", 0], [0, 1]),
        ("c!=", ["", None, "x", 0], [2, 3]),
        ("c<3", [1, "n/a", None, 10], [0]),
        ("c>2000", [1999, 2001, 2499.5, 99], [1, 2]),
        ("c>1.2", ["1,5", "1,1", "1.000"], [0, 2]),
        ("c=110101199003070011", ["110101199003070011", "110101199003070012"], [0]),
        ("c=true", [True, False], [0]),
        (
            "c>=2024-03-05 12:00",
            ["2024-03-05T11:59:59", "2024/3/5 1:10 PM", "2024年3月5日 下午3:20", "2024-03-05"],
            [1, 2],
        ),
        ("c<05/03/2024", ["25/02/2024", "04/04/2024"], [0]),
        ("c=__import__('os').getpid()", ["1"], []),
    ],
)
def test_conditions(condition, cells, rows):
    assert kept(condition, cells) == rows


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("rating=1", "one of text, stars, name, id"),
        ("stars", "COLUMN=VALUE"),
        ("stars=9", "stars holds values such as 1, 2"),
        ("stars<two", "takes a number or a date"),
    ],
)
def test_a_wrong_condition_says_what_would_be_right(condition, message):
    with pytest.raises(wenju.WenjuError, match=message):
        wenju.cluster(reviews(), 2, where=condition)


def test_a_day_that_could_be_two_is_refused():
    with pytest.raises(wenju.InputError, match="which part is the day"):
        kept("d>2024-04-01", ["03/04/2024", "05/02/2024"])


def test_a_filtered_input_is_clustered_like_its_rows_alone_and_keeps_their_ids(notices, tmp_path):
    records = reviews()
    result = wenju.cluster(records, 3, where=["stars<=2", "name!=user0"])
    rows = [n for n, record in enumerate(records) if record["stars"] <= 2 and n]
    assert result.ids == [str(n + 1) for n in rows]
    assert result.labels.tolist() == wenju.cluster([records[n] for n in rows], 3).labels.tolist()
    assert f"Kept {len(rows)} of 120 rows" in notices.text
    assert result._collection.corpus.starts[-1] == len(rows)


@pytest.mark.parametrize("source", ["in.csv", "out"])
def test_every_command_reads_the_same_rows(run, tmp_path, source):
    write(tmp_path / "in.csv", reviews() * 2)
    run("cluster", "in.csv", "-k", 3, "-o", "out", "--no-report")
    ones, where = {str(n) for n in range(1, 241, 5)}, ("--where", "stars=1", "--format", "csv")
    for command in (["cluster"], ["stories"], ["assign", "out"], ["dupes"], ["similar", "--all"]):
        assert {row["id"] for row in run(*command, source, *where).rows} == ones
    assert set(wenju.vectorize(tmp_path / source, where="stars=1").ids) == ones
    assert sum(int(row["size"]) for row in run("show", "out", *where).rows) == len(ones)
    run("export", "out", "--to", "ones.csv", "--where", "stars=1")
    assert {row["id"] for row in csv.DictReader((tmp_path / "ones.csv").open(encoding="utf-8-sig"))} == ones


def test_a_cluster_of_a_saved_result_has_subtopics_and_they_have_theirs(result, saved, tmp_path):
    cluster = result.clusters[1]
    for condition in (f"cluster={cluster.id}", f"cluster={cluster.name}", f"name={cluster.name}"):
        inner = wenju.cluster(saved, 2, where=condition)
        assert set(inner.ids) == {row.id for row in result.members(cluster.id)}
    innermost = wenju.cluster(inner, 1, where=["cluster=0", "earlier_cluster=1", "added>2020"])
    assert set(innermost.ids) == {row.id for row in inner.members(0)}
    assert len(wenju.cluster([saved, NEWS / "体育"], 2).ids) == 70


def test_a_users_name_column_stays_theirs_and_word_lists_come_along():
    result = wenju.cluster(reviews(), 3, stop_words=["qbx"])
    assert result.where("name=user7").ids == ["8"]
    assert len(result.where(f"cluster_name={result.clusters[0].name}").ids) == result.clusters[0].size
    assert "qbx" in wenju.vectorize(reviews()).vocabulary
    assert "qbx" not in wenju.vectorize(result).vocabulary


def test_add_reads_with_the_saved_conditions_and_row_numbers_replace_nothing(run, tmp_path):
    for day in (0, 1):
        write(tmp_path / f"day{day}.csv", [{"id": n, **r} for n, r in enumerate(reviews(day), 1)])
    run("cluster", "day0.csv", "--where", "stars=1", "-k", 3, "-o", "out", "--no-report")
    assert "Added 24 documents." in run("add", "out", "day1.csv").out
    assert "Added 0 documents" in run("add", "out", "day1.csv", "--where", "stars=9").out
    assert "Added 96 documents; 24 already" in run("add", "out", "day0.csv", "--where", "").out


def test_subtopics_grow_from_their_result_and_from_elsewhere(result):
    inner = wenju.cluster(result, 2, where="cluster=0")
    assert inner.add(result).change.added == 0
    assert inner.add(["主队在联赛中战胜对手"]).change.added == 1


def test_a_table_is_filtered_before_its_numbers_are_read(tmp_path):
    rows = [{"x": n, "y": n % 7 if n != 5 else ""} for n in range(20)]
    result = wenju.table(write(tmp_path / "t.csv", rows), 2, where="y!=")
    assert result.ids == [str(n + 1) for n in range(20) if n != 5]
    inner = wenju.table(result, 2, where="cluster=0")
    assert set(inner.ids) == {row.id for row in result.members(0)}
    assert list(inner.clusters[0].centre) == ["x", "y"]
    assert result.add(tmp_path / "t.csv", where="x>99").change.added == 0
    assert wenju.table(np.arange(20.0).reshape(10, 2), 2, where="column1>=12").ids == ["7", "8", "9", "10"]


def test_a_selection_is_not_saved(result, tmp_path):
    with pytest.raises(wenju.UsageError, match="cannot be saved"):
        result.where("folder=体育").save(tmp_path / "part")
