"""The files of a result that are for people and other programs."""

from pathlib import Path

import orjson

from wenju.collection.state import Collection
from wenju.output import rows
from wenju.output.assignments_csv import csv_pieces
from wenju.output.report.building import save_report
from wenju.runtime.notices import progress

ASSIGNMENTS, CLUSTERS, REPORT = VIEWS = ("assignments.csv", "clusters.json", "report.html")


def write_views(collection: Collection, folder: Path, *, report: bool) -> None:
    progress("Saving")
    with (folder / ASSIGNMENTS).open("wb") as file:
        file.writelines(csv_pieces(collection, for_excel=True))
    (folder / CLUSTERS).write_bytes(orjson.dumps(rows.overview(collection), option=orjson.OPT_INDENT_2))
    if report:
        progress("Writing the report")
        save_report(collection, folder / REPORT)
