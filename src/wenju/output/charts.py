"""A worksheet's chart. It points at the cells, so it follows a name that the user changes."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

_NAMES = 1  # the column that labels the rows
_COLOUR, _GRID = "#3B6EA5", {"visible": True, "line": {"color": "#E3E6EA"}}
_WIDTH, _BAR_HEIGHT, _MARGINS, _LEAST_HEIGHT = 640, 24, 100, 320  # pixels


class Chart(NamedTuple):
    """A bar or a line for each of the sheet's first `rows`, from the numbers in `columns`."""

    kind: Literal["bar", "stacked", "line"]
    title: str
    columns: range
    rows: int
    is_below: bool = False  # whether it stands below the table rather than beside it


def draw(book: Any, sheet: Any, chart: Chart, cells: Sequence[Sequence[Any]], place: tuple[int, int]) -> None:
    """Add the chart. `cells` are the header and charted rows; `place` is its top left (row, column)."""
    rows, height = range(1, chart.rows + 1), _LEAST_HEIGHT

    def cited(key: str, rows: Sequence[int], columns: Sequence[int]) -> dict[str, Any]:
        """Point a series' `key` at these cells. Their values go along, as previews do not read the sheet."""
        values = [cells[row][column] for row in rows for column in columns]
        span = [sheet.name, rows[0], columns[0], rows[-1], columns[-1]]
        return {
            key: span[:3] if key == "name" else span,
            f"{key}_data": ["" if v is None else str(v) for v in values],
        }

    if chart.kind == "line":
        drawn = book.add_chart({"type": "line"})
        for row in rows:
            series = cited("name", [row], [_NAMES]) | cited("values", [row], chart.columns)
            drawn.add_series(series | cited("categories", [0], chart.columns) | {"line": {"width": 1.75}})
        drawn.set_y_axis({"major_gridlines": _GRID, "line": {"none": True}, "min": 0})
    else:
        is_plain = chart.kind == "bar"
        drawn = book.add_chart({"type": "bar"} | ({} if is_plain else {"subtype": "percent_stacked"}))
        height = max(height, _MARGINS + _BAR_HEIGHT * chart.rows)
        look = {"fill": {"color": _COLOUR}, "data_labels": {"value": True}} if is_plain else {}
        for column in chart.columns:
            series = cited("name", [0], [column]) | cited("values", rows, [column])
            drawn.add_series(series | cited("categories", rows, [_NAMES]) | look | {"gap": 40})
        # Left to itself, the axis would start near the least value, and blow up small differences.
        is_positive = all((cells[row][chart.columns[0]] or 0) >= 0 for row in rows)
        drawn.set_x_axis(
            {
                "visible": not is_plain,
                "major_gridlines": {"visible": False},
                "min": 0 if is_positive else None,
            }
        )
        drawn.set_y_axis({"reverse": True, "interval_unit": 1, "label_position": "low"})
    # XlsxWriter takes a title that looks like Sheet!A1 for a formula.
    title = chart.title.replace("!", "！").lstrip("=")
    drawn.set_title({"name": title, "name_font": {"size": 12}})
    drawn.set_legend({"none": True} if chart.kind == "bar" else {"position": "right"})
    drawn.set_size({"width": _WIDTH * (1 if chart.kind == "bar" else 1.5), "height": height})
    sheet.insert_chart(
        *place, drawn, {"x_offset": 8, "y_offset": 4, "object_position": 3, "description": title}
    )
