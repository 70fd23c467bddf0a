"""Tables of numbers."""

import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sheets import html_table, spreadsheet_xml, workbook

from wenju.runtime.errors import InputError
from wenju.sources.tables.figures import number_in
from wenju.sources.tables.numbers import read_table

VALUES = [[1234.5, 0.25], [-2, 0.5], [30, 0.125]]


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\na,1234.5,.25\nb,-2,0.5\nc,3e1,0.125\nTotal,1262.5,0.875\n",
        "Sales\n\nname;x;y\na;1.234,5;0,25\nb;-2;0,5\n;;\nc;30;0,125\n",
        'id,name,x,y\n1000,a,"$1,234.50",25%\n2000,b,(2),50 %\n3000,c,３０,12.5%\n',
        "a\t1 234,5\t0,25\nb\t−2\t0,5\nc\t30\t0,125\n",
        "a;1234,5;0,25\nb;-2;0,5\nc;30;0,125\n",
        "a 1234,5 0,25\nb -2 0,5\nc 30 0,125\n",
        "  a   1234.5  0.25\n  b  -2  0.5\n  c \t 30 0.125\n",
    ],
)
def test_spellings_give_the_same_table(save, pipe, text):
    pipe(text.encode())
    for table in (read_table(save("a.txt", text)), read_table("-")):
        assert (table.names, table.values.tolist()) == (["a", "b", "c"], VALUES)


@settings(derandomize=True)
@given(st.integers(-(10**12), 10**12))
def test_grouped_numbers(cents):
    english = f"{cents / 100:,.2f}"
    assert number_in(english, ".") == number_in(english.translate({44: 46, 46: 44}), ",") == cents / 100


def test_ids_are_no_features(save):
    path = save("a.csv", "id,x,y,note\n1000,1,5,u\n2000,2,5,v\n")
    table = read_table(path)
    assert (table.names, table.columns) == (["1000", "2000"], ["x", "y"])
    assert table.fields["note"] == ["u", "v"]
    assert "x, y" in table.notes[0]
    assert "note (not numbers)" in table.notes[1]
    assert read_table(path, ("Y", "id"), id_column="note").values.tolist() == [[5, 1000], [5, 2000]]


@pytest.mark.parametrize(
    ("cell", "words"), [("", "is blank"), ("n/a", "holds 'n/a'"), ("inf", "holds 'inf'")]
)
def test_a_bad_cell_is_located(save, cell, words):
    with pytest.raises(InputError, match=f"row 4, column y {words}"):
        read_table(save("a.csv", f"x,y\n1,2\n\n3,{cell}\n5,6\n"))


def test_an_ambiguous_comma_is_pointed_out(save):
    table = read_table(save("a.csv", 'x,y\n"1,234",1\n"5,678",2\n'))
    assert table.values[0, 0] == 1234
    assert "'1,234'" in table.notes[-1]
    assert read_table(save("b.csv", "x;y\n1.234;1,5\n5.678;2\n")).values[0].tolist() == [1234, 1.5]
    assert read_table(save("c.csv", "1,2\n3,4\n")).values.tolist() == [[1, 2], [3, 4]]


def test_workbook_and_arrays(save, tmp_path):
    book = openpyxl.Workbook()
    for row in VALUES:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    assert read_table(save("a.xlsx", buffer.getvalue())).values.tolist() == VALUES
    np.save(tmp_path / "a.npy", np.float32(VALUES))
    table = read_table(tmp_path / "a.npy")
    assert (table.values.dtype, table.values.tolist(), table.names) == (np.float32, VALUES, ["1", "2", "3"])
    with pytest.raises(InputError, match="row 2, column1"):
        read_table(np.array([[1.0], [np.nan]]))
    np.save(tmp_path / "b.npy", np.array([{}]))
    with pytest.raises(InputError, match=r"b\.npy"):
        read_table(tmp_path / "b.npy")


def test_data_frame():
    table = read_table(pytest.importorskip("pandas").DataFrame(VALUES, list("abc"), ["x", "y"]))
    assert (table.names, table.columns, table.values.tolist()) == (["a", "b", "c"], ["x", "y"], VALUES)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("12.5亿", 1_250_000_000),
        ("9,800万元", 98_000_000),
        ("-1.1 萬", -11_000),
        ("1.2万亿", 1.2e12),
        ("3千万", 30_000_000),
        ("1亿2000万", 120_000_000),
        ("￥3.5万", 35_000),
        ("2万人", 20_000),
        ("7.5-", -7.5),
    ],
)
def test_units_and_signs(cell, number):
    assert number_in(cell, ".") == number


@pytest.mark.parametrize("write", [workbook, spreadsheet_xml, html_table])
def test_every_kind_of_workbook(save, write):
    rows = [["name", "x", "y"], ["", "元", "%"], *([n, *row] for n, row in zip("abc", VALUES, strict=True))]
    table = read_table(save("a.xls", write(notes=[["About"]], data=rows)))
    assert (table.names, table.values.tolist(), len(table.skipped)) == (["a", "b", "c"], VALUES, 2)


def test_joined_sheets_each_lose_their_total(save):
    first, second = [["name", "x", "y"], ["a", 1, 2], ["合计", 1, 2]], [["name", "y", "x"], ["b", 4, 3]]
    table = read_table(save("a.xlsx", workbook(first=first, second=second)))
    assert (table.values.tolist(), table.skipped) == ([[1, 2], [3, 4]], [("a.xlsx[first]:3", "the total")])
    assert "joined 2 sheets" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name,x,y\na,1,2\nb,1,234,5\nc,3,4\n", "row 3: 4 cells"),
        ("name,x\na,1\nb,\nc,3\n", "row 3, column x is blank"),
        ("a,#DIV/0!,2\nb,1,5\nc,3,4\n", "row 1, column column2"),
    ],
)
def test_a_doubtful_row_stops_the_run(save, text, words):
    with pytest.raises(InputError, match=words):
        read_table(save("a.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nSmith, Ann,1,2\nLee,3,4\nWu,5,6\n",
        "# Source: the shops\n公司,收入,费用\n甲,1,2\n乙,3,4\n丙,5,6\n",
        "# Source: the shops\n1 2\n3 4\n5 6\n",
        "# Exported: 2031-01-04\na\t1\t2\nb\t3\t4\nc\t5\t6\n",
        "# x y\n1 2\n3 4\n5 6\n",
        "name,400,410\na,1,2\nb,3,4\nc,5,6\n",
        "shop,2031,total\na,1,2\nb,3,4\nc,5,6\n",
    ],
)
def test_tops_of_tables(save, text):
    assert read_table(save("a.csv", text)).values.tolist() == [[1, 2], [3, 4], [5, 6]]
