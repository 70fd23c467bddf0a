"""The files of a result that are for people and other programs."""

from functools import partial
from pathlib import Path

import orjson

from wenju.collection.state import Collection
from wenju.output import rows
from wenju.output.assignments_csv import csv_pieces
from wenju.output.report.building import save_report
from wenju.runtime import atomic, threads
from wenju.runtime.notices import progress

ASSIGNMENTS, CLUSTERS, REPORT = VIEWS = ("assignments.csv", "clusters.json", "report.html")


def write_views(collection: Collection, folder: Path, *, report: bool) -> None:
    progress("Saving")
    (folder / CLUSTERS).write_bytes(orjson.dumps(rows.overview(collection), option=orjson.OPT_INDENT_2))
    write_csv = partial(_write_csv, collection, folder / ASSIGNMENTS)
    if report:
        progress("Writing the report")
        threads.alongside(write_csv, partial(save_report, collection, folder / REPORT))
    else:
        write_csv()


def _write_csv(collection: Collection, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(csv_pieces(collection, for_excel=True))
    atomic.flush(path)  # The folder flushes it anyway, but here the wait overlaps with the report.
