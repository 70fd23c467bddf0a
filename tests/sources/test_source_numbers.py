"""Tables of numbers."""

import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
