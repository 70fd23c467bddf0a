"""CSV, workbooks, JSON, Parquet, pipes and Python objects."""

import csv
import datetime
import io
import json
import subprocess
import sys
from email.message import EmailMessage

import openpyxl
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sheets import html_table, spreadsheet_xml, workbook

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


A, B, C = (
    "银行下调贷款利率，融资成本降低",
    "台风靠近沿海，气象台发布预警",
    "the striker scored twice before half time",
)


@pytest.mark.parametrize(
    ("content", "texts", "skipped"),
    [
        (f",,[],[]\n{A},1万,x,y\n,,[],[]\n{B},2万,x,y\n{C},3万,x,y\n", ["", A, "", B, C], 0),
        (f"第1问,{A},[]\n第2问,{B},{C},[]\n第3问,{C},[]\n", [A, f"{B},{C}", C], 0),
        (f"id,text,stars\n1,{A},5\n2,{B},4,see me\n3,cheap, good,3\n", [A, B, "cheap, good"], 0),
        (
            "1,well, yes, it is\n2,no, not at all\n3,fine, thanks\n",
            ["well, yes, it is", "no, not at all", "fine, thanks"],
            0,
        ),
        (f'id, text\n1, "yes, {A}"\n2, {B}\n', [f"yes, {A}", B], 0),
        (
            f'"id","text","n"\n"1","{A}","2"\n"2","a "b", c","3"\n"3","d \\"e\\"","4"\n',
            [A, 'a "b", c', 'd "e"'],
            0,
        ),
        (f'id\ttext\n1\t"{A}\n2\t{B} 6"\n3\t{C}\n', [f'"{A}', f'{B} 6"', C], 0),
        (f'id\ttext\n1\t"Hi" she said\n2\t"{A}"\n', ['"Hi" she said', f'"{A}"'], 0),
        (f'id,text\n1,"{A}\n2,{B}"\n3,{C}\n', [f"{A}\n2,{B}", C], 0),
        ("text\n" + ('"' + f"{A}\n" * 30 + '"\n') * 2, [f"{A}\n" * 30] * 2, 0),
        (f"Date,2031-03-05\nBy,Ann\nid,text\n1,{A}\n2,{B}\n", [A, B], 2),
        (f"Feedback\n工单,顾客说\n1,{A}\n2,{B}\n合计,2\n", [A, B], 2),
        (f"id,text,stars\n1,{A},5\n2,{B},4\nTotal,,9\n", [A, B], 1),
        (f"```csv\nid,text\n1,{A}\n2,{B}\n```\n", [A, B], 2),
        (f"三月评价\n1,{A}\n2,{B}\n3,{C}\n", [A, B, C], 1),
        (f"{A}\n{B},east\n{C},west\n{A}!,west\n", [A, B, C, A + "!"], 0),
        (f"d1,rain today\nd2,{A}\nd3,{B}\n", ["rain today", A, B], 0),
        (f"顾客说,满意吗\n{A},Yes\n{B},No\n{C},Yes\n", [A, B, C], 0),
    ],
)
def test_accidents(read, save, content, texts, skipped):
    found = read(save("a.csv", content), encoding="utf-8")
    assert (found.texts, len(found.skipped)) == (texts, skipped)


def test_quotes_that_could_mean_either_get_a_notice(read, save):
    assert "lines 2 to 3" in read(save("a.csv", f'id,text\n1,"{A}\n2,{B}"\n3,{C}\n')).notes


@pytest.mark.parametrize("header", [["内容", "点赞数", "时间"], ["顾客说", "赞", "何时"]])
def test_a_header_narrower_than_its_rows(read, save, header):
    rows = [[A, n, "12月1日", *["不错"] * (2 + 8 * (n > 3))] for n in range(12)]
    for path in save("a.xlsx", workbook(a=[header, *rows])), save("a.csv", delimited([header, *rows])):
        found = read(path, text_columns=(header[0],))
        assert (found.texts, found.skipped) == ([A] * 12, {})
        assert found.documents[-1].fields["column13"] == "不错"


def test_sheets_are_joined_or_listed(read, save):
    sheets = {
        "jan": [["id", "text"], [1, A], [2, B, "", "check"]],
        "feb": [["Text", "id"], [C, 3]],
        "mar": [["id", "text"]],
        "shops": [["Shops"], ["name", "city"]],
        "old": [["id", "text"], [9, A]],
    }
    book = openpyxl.load_workbook(io.BytesIO(workbook(**sheets)))
    book["old"].sheet_state = "hidden"
    book.save(buffer := io.BytesIO())
    found = read(save("a.xlsx", buffer.getvalue()))
    assert (found.ids, found.texts) == (["jan/1", "jan/2", "feb/3"], [A, B, C])
    assert set(found.skipped) == {"a.xlsx[shops]:1", "a.xlsx[shops]:2", "a.xlsx[old]:1", "a.xlsx[old]:2"}
    assert "joined 3 sheets" in found.notes


def test_rows_keep_their_numbers_on_a_sheet(read, save):
    rows = [[], [], [None, None, "Reviews"], [None, None, "id", "text"], [None, None, 1, A]]
    found = read(save("a.xlsx", workbook(a=rows)))
    assert (found.documents[0].fields, list(found.skipped)) == ({"id": 1, "text": A}, ["a.xlsx:3"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_markup_under_a_workbooks_name(read, save, encoding):
    page = f"""<meta charset={encoding.removesuffix("-sig")}><style>td {{}}</style>
    <table><caption>Reviews</caption>
    <tr><th>shop<th>text<th>n<tr><td rowspan=2>east<td>{A}<br>a &amp;\n <b>b</b><td>1
    <tr><td>{B}<td>&nbsp;<tr><td colspan=2>west<td>3</table>"""
    found = read(save("a.xls", page.encode(encoding)))
    assert [list(document.fields.values()) for document in found.documents] == [
        ["east", f"{A}\na & b", "1"],
        ["", B, ""],
        ["west", "", "3"],
    ]
    xml = spreadsheet_xml(a=[["id", "shop", "text"], [1, "east", A], [2, B]])
    xml = xml.replace(f'<Cell><Data ss:Type="String">{B}', f'<Cell ss:Index="3"><Data ss:Type="String">{B}')
    found = read(save("b.xls", xml.encode(encoding)))
    assert (found.ids, found.texts) == (["1", "2"], [A, B])


def test_a_declared_charset_counts_in_a_workbook(read, save):
    page = "<meta charset=iso-8859-2><table><tr><th>text<tr><td>Łódź"
    assert read(save("a.xls", page.encode("iso-8859-2"))).texts == ["Łódź"]


def test_a_fragment_of_a_page_as_workbook(read, save):
    assert read(save("a.xls", f"<div><h1>Reviews</h1><table><tr><th>text<tr><td>{A}")).texts == [A]


def test_single_file_web_page_as_workbook(read, save):
    message = EmailMessage()
    message.set_content(html_table(a=[["text"], [A], [B]]), "html", cte="quoted-printable")
    assert read(save("a.xls", b"MIME-Version: 1.0\n" + bytes(message))).texts == [A, B]


@pytest.mark.parametrize("content", ["<html><p>Please log in", "<?xml version='1.0'?><a>b</a>"])
def test_markup_without_a_table_is_refused(read, save, content):
    with pytest.raises(InputError, match="without a table"):
        read(save("a.xls", content))


@pytest.mark.parametrize("orient", ["split", "records", "index", "columns", "values", "table"])
@pytest.mark.parametrize("index", [None, [7, 3, 9], ["x", "y", "z"]])
@pytest.mark.parametrize("name", ["text", "顾客说"])
def test_pandas_layouts(read, save, orient, index, name):
    frame = pytest.importorskip("pandas").DataFrame({name: [A, B, C], "stars": [1, 2, 3]}, index)
    # With letters for labels, a Series saved as an object cannot be told from one record.
    series = [] if index == ["x", "y", "z"] and orient in ("index", "columns") else [frame[name]]
    for part in (frame, frame[[name]], *series):
        found = read(save("a.json", part.to_json(orient=orient)))
        assert (found.texts, found.skipped) == ([A, B, C], {})


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (json.dumps({"text": [A, B], "stars": [1, 2]}), 0),
        (json.dumps([["id", "text"], [1, A], [2, B]]), 0),
        (json.dumps({"code": 0, "data": {"total": 2, "list": [{"text": A}, {"text": B}]}}), 0),
        (json.dumps({"train": [{"text": A}], "test": [{"text": B}], "users": [{"n": 1}]}), 1),
        (json.dumps({"text": A}, indent=1) + "\n" + json.dumps({"text": B}, indent=1), 0),
        (f'[\n{{"text": "{A}"}},\n{{"text": "{B}"}},\n{{"te', 2),
        (f'```json\n["{A}", "{B}"]\n```\n', 0),
    ],
)
def test_other_json_layouts(read, save, text, skipped):
    found = read(save("a.json", text))
    assert (found.texts, len(found.skipped)) == ([A, B], skipped)


def test_parquet_nanoseconds_need_no_pandas(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    moment = arrow.timestamp("ns")
    columns = {
        "text": ["好"],
        "at": arrow.array([1_000_000_123], moment),
        "zoned": arrow.array([0], arrow.timestamp("ns", "+08:00")),
        "clock": arrow.array([5], arrow.time64("ns")),
        "inner": arrow.array([{"all": [-1000, None]}], arrow.struct([("all", arrow.list_(moment))])),
    }
    parquet.write_table(arrow.table(columns), tmp_path / "a.parquet")
    script = f"""
import json, sys
class Absent:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
from wenju.sources import Document, ReadOptions, plan
(share,) = plan({str(tmp_path / "a.parquet")!r}, ReadOptions())
print(json.dumps([item.fields for item in share.read() if isinstance(item, Document)]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == [
        {
            "text": "好",
            "at": "1970-01-01T00:00:01.000000123",
            "zoned": "1970-01-01T08:00:00+08:00",
            "clock": "00:00:00.000000005",
            "inner": {"all": ["1969-12-31T23:59:59.999999", None]},
        }
    ]
