"""CSV, workbooks, JSON, Parquet, pipes and Python objects."""

import csv
import datetime
import io
import json

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sheets import workbook

from wenju.runtime.errors import InputError

HEADER = ["ID", "店铺", "顾客说"]
ROWS = [
    ["007", "NA", '屏幕"清晰", 电池耐用; 推荐大家购买'],
    ["123456789012345678", "东城", "客服态度差\n退货等了两周"],
    ["x", "西城", "=_= 一般，不会再来了"],
]
FIELDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows, **dialect):
    csv.writer(buffer := io.StringIO(), **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "above", [[], [["三月评价"], []], [["三月评价", "", ""]], [["基本", "", "反馈意见"]]]
)
def test_tables_as_people_save_them(read, save, encoding, separator, above):
    text = delimited([*above, HEADER, ROWS[0], [], ["", "", ""], *ROWS[1:]], delimiter=separator)
    found = read(save("a.CSV", text.encode(encoding)))
    assert [document.fields for document in found.documents] == FIELDS
    assert found.ids == [row[0] for row in ROWS]
    assert "顾客说" in found.notes
    assert ("above the header" in found.notes) == bool(above)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(st.text('ab ,;\t|"\n\r好', max_size=12), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_cell_survives_csv(read, tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    path.write_bytes(delimited([("id", "text"), *enumerate(texts)], delimiter=separator).encode())
    assert read(path, encoding="utf-8").texts == texts


def test_bad_rows_are_kept(read, save):
    found = read(save("a.csv", 'id,text\n1,fine\n2,one, two\nid,text\n3,ok\n4,"open\n5,next\n'))
    assert found.texts == ["fine", "one, two", "ok", '"open', "next"]
    assert found.skipped == {"a.csv:4": "the header again"}
    assert read(save("a.tsv", 'id\ttext\n1\t"Hi" she said\n')).texts == ['"Hi" she said']
    assert read(save("b.csv", "text\n" + "长" * 140_000)).texts == ["长" * 140_000]
    assert read(save("c.csv", "text\none, two\nthree, four\n")).texts == ["one, two", "three, four"]


def test_no_header_loses_no_row(read, save):
    found = read(save("a.csv", "1,物流很快包装完好\n0,客服态度很差\n1,还会再来\n"))
    assert found.texts == ["物流很快包装完好", "客服态度很差", "还会再来"]
    assert "no header" in found.notes


def test_choosing_columns(read, save):
    path = save("a.csv", "Key,ask,answer,link\nk,how so,like so,https://example.com/a/long/address\n")
    with pytest.raises(InputError, match="Key, ask, answer, link"):
        read(path)
    with pytest.raises(InputError, match="no column is named 'body'"):
        read(path, text_columns=("body",))
    (document,) = read(path, text_columns=("ASK", "answer"), id_column="key").documents
    assert (document.id, document.text, document.text_columns) == ("k", "how so\nlike so", ("ask", "answer"))


@pytest.mark.parametrize(("name", "content"), [("a.csv", ""), ("a.csv", "id,text\n"), ("a.json", "[]")])
def test_no_records_is_an_error(read, save, name, content):
    with pytest.raises(InputError, match="no records"):
        read(save(name, content))


def test_workbooks(read, save):
    rows = [["id", "text", "day"], ["007", "NA", datetime.date(2031, 3, 5)], [], [8, 404, "#N/A"]]
    found = read(save("a.xlsx", workbook(cover=[["About"]], March=[["Reviews"], [], *rows])))
    assert [document.fields for document in found.documents] == [
        {"id": "007", "text": "NA", "day": "2031-03-05"},
        {"id": 8, "text": 404, "day": "#N/A"},
    ]
    assert (found.ids, found.texts) == (["007", "8"], ["NA", "404"])
    assert "cover" in found.notes
    assert read(save("b.xlsx", workbook(a=rows, b=rows))).ids == ["a/007", "a/8", "b/007", "b/8"]
    assert read(save("c.xls", "id\ttext\n1\tx\n")).texts == ["x"]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_json_layouts(read, save, name, encoding):
    lines = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in FIELDS)
    wrapped = json.dumps({"total": 3, "data": FIELDS}, ensure_ascii=False, indent=1)
    for text in (lines, json.dumps(FIELDS), wrapped):
        assert [document.fields for document in read(save(name, text.encode(encoding))).documents] == FIELDS


def test_json_values_stay_exact_and_writable(read, save):
    lines = [
        '{"id": 123456789012345678901234567890, "text": "a"}',
        '{"text": "half \\ud83d", "score": NaN}',
        "{oops",
        '{"text": null, "inner": {"n": [-9223372036854775809]}}',
        '{"text": "deep", "x": ' + "[" * 300 + "]" * 300 + "}",
    ]
    found = read(save("a.jsonl", "\n".join(lines)))
    assert found.ids == ["123456789012345678901234567890", "2", "3"]
    assert found.texts == ["a", "half \ufffd", ""]
    assert found.documents[2].fields["inner"] == {"n": ["-9223372036854775809"]}
    assert set(found.skipped) == {"a.jsonl:3", "a.jsonl:5"}
    assert all(orjson.loads(orjson.dumps(d.fields)) == d.fields for d in found.documents)


def test_parquet(read, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    records = [{"text": "好", "day": datetime.date(2031, 3, 5), "score": float("nan")}]
    parquet.write_table(arrow.Table.from_pylist(records), tmp_path / "a.parquet")
    assert read(tmp_path).documents[0].fields == {"text": "好", "day": "2031-03-05", "score": None}


def test_standard_input(read, pipe):
    for text in ('{"text": "a b"}\n{"text": "c"}\n', "id,text\n1,a b\n2,c\n", '["a b", "c"]'):
        pipe(text.encode())
        assert read("-").texts == ["a b", "c"]
    pipe(b"text\r\n\r\n{c\n")
    assert read("-", lines=True).texts == ["text", "{c"]
    pipe(workbook(a=[["text"], ["x"]]))
    assert read("-").texts == ["x"]


def test_python_objects(read):
    assert read(iter(["a\ud800", None, float("nan")])).texts == ["a\ufffd", "", ""]
    assert read([{"id": 2**70, "body": "x"}]).ids == [str(2**70)]


def test_pandas(read):
    frame = pytest.importorskip("pandas").DataFrame({"id": [5, 6], "review text": ["good phone", None]})
    assert (read(frame).ids, read(frame).texts) == (["5", "6"], ["good phone", ""])
    assert read(frame["review text"]).texts == ["good phone", ""]
