"""The workbook, the other exports, and what `dupes` leaves."""

import csv
import json
from collections import Counter
from datetime import date, datetime, timedelta
from statistics import mean

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NEWS, news, topics, word

import wenju
from wenju.output import parquet
from wenju.output.cell_types import typed_rows
from wenju.sources.values import plain


def reviews():
    days = (date(2024, 3, 1) + timedelta(n % 20) for n in range(60))
    return [
        {"text": text, "stars": str(n % 5 + 1), "day": f"{day:%d/%m/%Y}", "shop": ("id", "=A")[n % 2]}
        for n, (text, day) in enumerate(zip(topics(rows=20)[0], days, strict=True))
    ]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_the_workbook_opens_on_a_summary_and_has_the_tables_of_show(run, tmp_path):
    records = [*reviews(), {"text": "", "stars": "", "day": "", "shop": ""}]
    result = wenju.cluster(records, 3, by="stars")
    result.save(tmp_path / "out", report=False)
    run("export", "out", "--to", "a.xlsx", "--by", "day", "--by", "SHOP")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["summary", "by stars", "by day", "by shop", "documents"]
    assert (book.active.title, [len(sheet._charts) for sheet in book]) == ("summary", [1, 1, 1, 1, 0])
    header, *rows = book["summary"].values
    summary = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    assert sum(row["share"] for row in summary.values()) == pytest.approx(1)
    for cluster in result.clusters:
        stars = [int(r["stars"]) for r, c in zip(records, result.labels, strict=True) if c == cluster.id]
        row = summary[cluster.id]
        assert (row["name"], row["size"], row["mean stars"]) == (
            cluster.name,
            len(stars),
            pytest.approx(mean(stars)),
        )
        assert (row.get("quotes") or "").splitlines() == cluster.quotes
    for column in ("stars", "day", "shop"):
        header, *rows = book[f"by {column}"].values
        printed = json.loads(run("show", "out", "--by", column, "--format", "json").out)
        assert printed == [pytest.approx(dict(zip(header, row, strict=True))) for row in rows]
    assert "2024-03-20" in run("show", "out", "--by", "day").out
    assert [cell.value for cell in book["documents"][15]][1:3] == [4, datetime(2024, 3, 14)]
    assert book["documents"]["G2"].number_format == "General"  # A score is not shown rounded to 0.
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)


@pytest.mark.parametrize("where", [(), "id=1"], ids=["documents longest", "documents shortest"])
def test_an_edited_workbook_is_taken_back_whichever_sheet_is_longest(tmp_path, where):
    result = wenju.cluster([*reviews(), {"text": ""}], 3, by=["shop", "day"])
    result.export(tmp_path / "a.xlsx", where=where)
    book, own = openpyxl.load_workbook(tmp_path / "a.xlsx"), int(result.labels[0])
    for sheet in [book["by shop"]] * 5 * bool(where):
        sheet.append([None, "a remark"])
    next(row for row in book["summary"] if row[0].value == own)[1].value = "Renamed"
    book["documents"].cell(
        2, [cell.value for cell in book["documents"][1]].index("cluster") + 1, (own + 1) % 3
    )
    book.save(tmp_path / "a.xlsx")
    before = result.labels
    result.apply(tmp_path / "a.xlsx")
    assert result.labels.tolist() == [(own + 1) % 3, *before[1:]]
    assert result.clusters[own].name == "Renamed"


@pytest.mark.parametrize(
    ("cells", "typed"),
    [
        (
            ["2024年3月5日", "2024/3/6 9:05", "unknown", *["2024-03-07T10:00:01"] * 3],
            [date(2024, 3, 5), datetime(2024, 3, 6, 9, 5), "unknown", *[datetime(2024, 3, 7, 10, 0, 1)] * 3],
        ),
        (["3/25/2024 1:10 PM", "3/4/2024"], [datetime(2024, 3, 25, 13, 10), date(2024, 3, 4)]),
        (["03/04/2024"] * 1500 + ["25/04/2024"], [date(2024, 4, 3)] * 1500 + [date(2024, 4, 25)]),
        (["5", "12.50", "-3"], [5, 12.5, -3]),
        (["03/04/2024", "05/06/2024"], None),
        (
            [
                "2024-03-05T10:00:00+08:00",
                "2024-03-05 10:00 and then it broke",
                "2024-03",
                "2024-03-05 25:00",
            ],
            None,
        ),
        (["5", "007"], None),
        (["5"] * 1500 + ["007"], None),
        (["13800138000"], None),
        (["1.9", "1.10"], None),
    ],
)
def test_a_cell_gets_its_type_only_if_nothing_is_lost(cells, typed):
    rows = typed_rows(["c", "text"], lambda: ([cell, cell] for cell in cells), ["text"])
    assert list(rows) == [[*pair] for pair in zip(typed or cells, cells, strict=True)]


@given(
    st.lists(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("ab") | st.just({}),
        min_size=1,
        max_size=5,
    )
)
def test_parquet_holds_each_value_or_its_text(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("parquet") / "a.parquet"
    cells = [plain(cell) for cell in cells]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parquet, "_ROWS_IN_A_GROUP", 2)
        parquet.write_parquet(path, ["c"], lambda: zip(cells))
    for cell, read in zip(cells, pyarrow.parquet.read_table(path)["c"].to_pylist(), strict=True):
        value = json.loads(read) if isinstance(read, str) and not isinstance(cell, str) else read
        assert value == cell and isinstance(value, bool) == isinstance(cell, bool)


def test_a_parquet_export_keeps_types(tmp_path):
    records = [
        {"text": r["text"], "at": datetime(2024, 3, 5, n % 24), "tags": ["a"] * (n % 2), "n": n}
        for n, r in enumerate(reviews())
    ]
    result = wenju.cluster(records, 3)
    result.export(tmp_path / "a.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "a.parquet")
    assert table.select(list(records[0])).to_pylist() == records
    assert table["cluster"].to_pylist() == result.labels.tolist()


def test_a_balanced_sample_prefers_distinct_texts_and_ignores_input_order(tmp_path):
    texts = topics(rows=12)[0]
    texts += [texts[0]] * 30 + [""]
    for name, ordered in (("a", texts), ("b", texts[::-1])):
        wenju.cluster(ordered, 3).export(tmp_path / f"{name}.jsonl", per_cluster=10)
    first, second = lines(tmp_path / "a.jsonl"), lines(tmp_path / "b.jsonl")
    assert Counter(row["cluster"] for row in first) == {0: 10, 1: 10, 2: 10}
    assert len({row["text"] for row in first} & {row["text"] for row in second}) == 30


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "parquet", "xlsx"])
def test_dupes_writes_the_remaining_records_in_the_format_named(run, tmp_path, suffix):
    records = [{"id": f"r{n}", "text": text, "source": "web"} for n, text in enumerate(topics(rows=4)[0] * 2)]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    run("dupes", "in.jsonl", "-o", f"clean.{suffix}", "--keep-list", "ids.csv")
    assert run("dupes", f"clean.{suffix}", "--to", "again.jsonl").out == ""
    assert lines(tmp_path / "again.jsonl") == records[:12]
    assert [*csv.reader((tmp_path / "ids.csv").open(encoding="utf-8-sig"))] == [
        ["id"],
        *([f"r{n}"] for n in range(12)),
    ]
    run("dupes", "in.jsonl", "--to", "in.jsonl", code=2)


def test_files_that_remain_bring_their_id_and_text(tmp_path):
    wenju.dupes(NEWS, against=NEWS / "体育", to=tmp_path / "a.jsonl")
    rows = lines(tmp_path / "a.jsonl")
    assert len(rows) == 50 and not any(row["id"].startswith("体育") for row in rows)
    assert {row["text"].strip() for row in rows} < {text.strip() for text in news()[0]}


@given(*[st.lists(st.tuples(st.integers(0, 12), st.integers(20, 30)), min_size=1, max_size=8)] * 2)
def test_nothing_that_remains_copies_the_second_set(train, test):
    def texts(spans):
        return [" ".join(word(100 + n) for n in range(start, start + size)) for start, size in spans]

    def overlap(*pair):
        first, second = (
            {t[n : n + 5] for n in range(len(t) - 4)} for t in (p.replace(" ", "") for p in pair)
        )
        return len(first & second) / len(first | second)

    train, test = texts(train), texts(test)
    known = {str(n): t for n, t in enumerate(train, 1)} | {f"against/{n}": t for n, t in enumerate(test, 1)}
    removed = {copy.id: copy.kept for copy in wenju.dupes(train, against=test) if copy.id != copy.kept}
    for number, text in enumerate(train, 1):
        if str(number) in removed:
            assert overlap(text, known[removed[str(number)]]) >= 0.8
        else:
            assert max(overlap(text, other) for other in test) < 0.8


def test_min_score_cuts_the_list_of_matches(result):
    matches = result.similar(all=True, n=3)
    least = sorted(match.score for match in matches)[len(matches) // 2]
    assert wenju.similar(NEWS, all=True, n=3, min_score=least) == [m for m in matches if m.score >= least]
    with pytest.raises(wenju.UsageError, match="from 0 to 1"):
        result.similar(text="比赛", min_score=2)
