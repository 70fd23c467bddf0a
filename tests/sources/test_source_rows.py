"""Every row is a document, the header, or listed as skipped, wherever an accident happens."""

import csv
import io
import json
import random

import pytest
from sheets import html_table, spreadsheet_xml, workbook

from wenju.sources.tables.numbers import read_table

SENTENCES = [
    "主队在联赛中战胜客队，教练称赞球员的防守",
    "银行下调贷款利率，企业融资成本随之降低",
    "the storm will bring heavy rain to the coast",
    "the striker scored twice before half time",
]
HEADERS = {
    "key": ["id", "工单", "ticket"],
    "text": ["text", "顾客说", "what they said"],
    "kind": ["label", "门店", "shop"],
}
LAYOUTS = [("key", "text"), ("key", "text", "kind"), ("kind", "key", "text"), ("text", "kind", "key")]
SEEDS = range(30)


def draw_table(rng):
    """Title rows, a header or none, and records. Many tables are longer than any sample."""
    layout, style = rng.choice(LAYOUTS), rng.randrange(3)
    records = [
        {"key": str(n + 100), "text": f"{rng.choice(SENTENCES)} {n}号", "kind": rng.choice(["east", "west"])}
        for n in range(rng.choice([12, 40, 400]))
    ]
    header = [HEADERS[column][style] for column in layout] if rng.random() < 0.8 else None
    titles = [["三月的全部评价"], ["Exported by the shop"]][: rng.randrange(3)] if header else []
    return layout, titles, header, records


def victims(rng, records):
    return rng.sample(records, rng.randrange(4))


def check(found, titles, records, notes):
    assert found.texts == [record["text"] for record in records]
    assert len(found.skipped) == len(titles)
    for document, record in zip(found.documents, records, strict=True):
        assert {record["key"], *notes.get(record["key"], [])} <= set(map(str, document.fields.values()))


def rows_with_notes(rng, layout, records, among=None):
    notes = {record["key"]: ["待核实"] * rng.randint(1, 9) for record in victims(rng, among or records)}
    rows = [[record[column] for column in layout] for record in records]
    for row, record in zip(rows, records, strict=True):
        if record["key"] in notes:
            row += ["", *notes[record["key"]]]
    for _ in range(rng.randrange(3)):
        rows.insert(rng.randrange(len(rows)), [])
    return rows, notes


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("separator", ",\t;")
def test_text_that_was_written_without_quoting(read, save, seed, separator):
    rng = random.Random(seed)
    layout, titles, header, records = draw_table(rng)
    # Two neighbours between quotes are also a valid CSV row, so the victims keep apart.
    for record in victims(rng, records[::3]):
        record["text"] = rng.choice(['"{}', '{} 6"', '"Fine" {}', 'a "{}" b']).format(record["text"])
    split = victims(rng, records[2::3]) if separator != "\t" else []
    for record in split:
        record["text"] += f"{separator}值得关注" * rng.randint(1, 4)
    rows, notes = rows_with_notes(rng, layout, records, records[1::3])
    text = "\n".join(separator.join(row) for row in [*titles, header or [], *rows])
    check(read(save("a.csv", text), encoding="utf-8"), titles, records, notes)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("separator", ",\t")
def test_a_stray_quote_among_properly_quoted_rows(read, save, seed, separator):
    rng = random.Random(seed)
    layout, titles, header, records = draw_table(rng)
    for record in records[::2]:
        record["text"] += rng.choice(["\nWell, yes", '\n\nsaid "no"', f"{separator} so"])
    rows, notes = rows_with_notes(rng, layout, records)
    csv.writer(buffer := io.StringIO(), delimiter=separator).writerows([*titles, header or [], *rows])
    text = buffer.getvalue()
    for record in victims(rng, records[1::2]):
        text = text.replace(record["text"], '"' + record["text"])
        record["text"] = '"' + record["text"]
    check(read(save("a.csv", text), encoding="utf-8"), titles, records, notes)


@pytest.mark.parametrize("seed", SEEDS[:20])
@pytest.mark.parametrize("write", [workbook, spreadsheet_xml, html_table])
def test_sheets(read, save, seed, write):
    rng = random.Random(seed)
    layout, titles, header, records = draw_table(rng)
    rows, notes = rows_with_notes(rng, layout, records)
    cover = [["About"], ["Made in March"]][: rng.randrange(3)]
    path = save("a.xls", write(cover=cover, data=[*titles, header or [], *rows]))
    check(read(path), titles + cover, records, notes)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_json_lines(read, save, seed, name):
    rng = random.Random(seed)
    records = draw_table(rng)[-1]
    lines = [json.dumps({"id": record["key"], "text": record["text"]}) for record in records]
    bad = rng.sample(["{", "[", "{}", "[1, 2]", "Exported today", '{"text": "cut', "7"], rng.randrange(4))
    for line in [*bad, "", " "]:
        lines.insert(rng.choice([0, rng.randrange(len(lines)), len(lines)]), line)
    found = read(save(name, "\n".join(lines)))
    assert found.texts == [record["text"] for record in records]
    assert len(found.skipped) == len(bad)


@pytest.mark.parametrize("seed", SEEDS[:30])
@pytest.mark.parametrize("name", ["a.csv", "a.xls"])
def test_tables_of_numbers(save, seed, name):
    rng = random.Random(seed)
    values = [[rng.randrange(900) + 0.5, rng.randrange(900)] for _ in range(rng.choice([12, 400]))]
    rows = [[f"shop {n}", *row] for n, row in enumerate(values)]
    for row in victims(rng, rows):
        row += ["", rng.choice(["check this", 17])]
    extras = rng.sample([["Northern shops"], ["小计", 1, 2], ["name", "x", "y"]], rng.randrange(4))
    for row in extras:
        rows.insert(rng.randrange(1, len(rows)), row)
    titles = [["Sales"], ["单位：元"]][: rng.randrange(3)]
    ending = [["合计", 3, 4], ["Source: the shops"]][: rng.randrange(3)]
    rows = [*titles, ["name", "x", "y"], *rows, *ending]
    lines = "\n".join(",".join(map(str, row)) for row in rows)
    table = read_table(save(name, lines if name == "a.csv" else spreadsheet_xml(data=rows)))
    assert table.values.tolist() == values
    assert len({skip.source for skip in table.skipped}) == len(titles + extras + ending)
