"""Writes sheets, given as name=rows, in the formats that go by the name of a workbook."""

import io
from html import escape

import openpyxl


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def spreadsheet_xml(**sheets):
    def cell(value):
        kind = "String" if isinstance(value, str) else "Number"
        return f'<Cell><Data ss:Type="{kind}">{escape(str(value))}</Data></Cell>'

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    parts = [f'<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}">']
    for name, rows in sheets.items():
        parts += [f'<Worksheet ss:Name="{name}"><Table>']
        parts += [f"<Row>{''.join(map(cell, row))}</Row>" for row in rows]
        parts += ["</Table></Worksheet>"]
    return "".join(parts) + "</Workbook>"


def html_table(**sheets):
    def row(cells):
        return "<tr>" + "".join(f"<td>{escape(str(cell))}</td>" for cell in cells) + "</tr>\n"

    return "<html>" + "".join(f"<table>{''.join(map(row, rows))}</table>" for rows in sheets.values())
