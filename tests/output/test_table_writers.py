import csv
import datetime
import io
import json
import unicodedata

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from wenju.output import workbook
from wenju.output.notebook import notebook_table
from wenju.output.tables import print_csv, print_json, print_jsonl, write_csv, write_json
from wenju.output.workbook import Sheet, write_xlsx
from wenju.runtime.errors import InputError
from wenju.runtime.terminal import printable

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def printed(printer, columns, rows):
    stream = io.StringIO()
    printer(stream, columns, iter(rows))
    return stream.getvalue()


def read_sheets(path):
    with CalamineWorkbook.from_path(path) as book:
        return {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }


@seeded
@given(st.lists(st.lists(st.text(), min_size=2, max_size=2), max_size=4))
@example([["a\rb", "=1\r\n"]])
def test_printed_csv_is_exact(rows):
    text = printed(print_csv, ["a", "b"], rows)
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["a", "b"], *rows]


@seeded
@given(st.lists(st.text() | st.integers() | st.none() | st.floats(allow_nan=False, allow_infinity=False)))
@example([10**30, "\udcff"])
def test_printed_json_is_exact(cells):
    rows, records = [[cell] for cell in cells], [{"a": cell} for cell in cells]
    assert json.loads(printed(print_json, ["a"], rows)) == records
    assert list(map(json.loads, io.StringIO(printed(print_jsonl, ["a"], rows)))) == records


def test_jsonl_keeps_repeated_columns_and_numpy_values(tmp_path):
    write_json(tmp_path / "a", ["a", "a", "b"], [[np.int32(1), np.float32(0.1), float("nan")]])
    assert json.loads((tmp_path / "a").read_bytes()) == {"a": 1, "a (2)": 0.1, "b": None}


def test_csv_for_excel_has_a_bom_and_no_formula(tmp_path):
    formulas = ["=_= 一般", "+A1", "-1+2", "@SUM(1)", "\t=1", " =1", "＝1"]
    harmless = ["-1", "-0.5", "-1e-05", "-5%", "007", "a=b", "-", -1]
    write_csv(tmp_path / "a.csv", ["=h"], ([cell] for cell in formulas + harmless))
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == ["\ufeff'=h", *(f"'{cell}" for cell in formulas), *map(str, harmless)]


def test_xlsx_keeps_text_as_text(tmp_path):
    texts = ["007", "123456789012345678", "NA", "=_= 一般", "{=1}", "好\x0b评", "<r>a</r>", "_x000B_", " a "]
    texts += ["<r>a & b</r>"]  # XlsxWriter before 3.3.5 writes this as raw XML
    others = [-1, np.float32(0.1), True, datetime.date(2024, 3, 5), 10**17 + 1, {"a": 1}]
    write_xlsx(tmp_path / "a.xlsx", [Sheet("s", ["a"], ([cell] for cell in texts + others))])
    cells = [cell for (cell,) in read_sheets(tmp_path / "a.xlsx")["s"][1:]]
    assert cells == [*texts, -1, 0.1, True, datetime.date(2024, 3, 5), str(10**17 + 1), '{"a":1}']
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["s"]
    assert {cell.data_type for cell in sheet["A"][: len(texts) + 1]} == {"s"}


@pytest.mark.parametrize("long", ["好" * 140_000, "😀" * 40_000], ids=["han", "astral"])
def test_a_long_cell_continues_in_further_columns(tmp_path, long):
    write_xlsx(tmp_path / "a.xlsx", [Sheet("s", ["text", "id"], [["short", "1"], [long, "2"]])])
    header, _, row = read_sheets(tmp_path / "a.xlsx")["s"]
    assert header[:4] == ["text", "id", "text (2)", "text (3)"]
    assert (row[0] + "".join(row[2:]), row[1]) == (long, "2")
    assert max(len(cell.encode("utf-16-le")) for cell in row) <= 2 * 32_767


def test_rows_past_the_limit_continue_on_another_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 3)
    write_xlsx(tmp_path / "a.xlsx", [Sheet("a/b", ["n"], ([n] for n in range(4))), Sheet("A:B", ["m"], [])])
    assert read_sheets(tmp_path / "a.xlsx") == {
        "a_b": [["n"], [0], [1]],
        "a_b (2)": [["n"], [2], [3]],
        "A_B (3)": [["m"]],
    }


def test_too_many_columns_are_refused_and_nothing_is_left(tmp_path):
    with pytest.raises(InputError, match="16,384 columns"):
        write_xlsx(tmp_path / "a.xlsx", [Sheet("s", ["c"] * 16_385, [])])
    assert list(tmp_path.iterdir()) == []


def test_printable_leaves_no_control_of_the_terminal():
    shown = printable("".join(map(chr, range(0x10000))))
    assert not {"Cc", "Cs", "Zl", "Zp"} & set(map(unicodedata.category, shown))
    assert not {"RLO", "LRO", "RLE", "LRE", "RLI", "LRI", "FSI"} & set(map(unicodedata.bidirectional, shown))
    assert printable("好评\r\n👩‍🔬 café") == "好评 👩‍🔬 café"


def test_a_notebook_table_escapes_its_cells():
    html = notebook_table(["<i>"], [["<b>&"], [0.12345], [None]])
    assert "&lt;i&gt;" in html and "&lt;b&gt;&amp;" in html and ">0.123<" in html and "None" not in html
