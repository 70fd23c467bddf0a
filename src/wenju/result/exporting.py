"""The user's own rows or files, handed back with their clusters."""

from pathlib import Path

from wenju.output.folders import write_folders
from wenju.output.tables import write_csv, write_jsonl
from wenju.result import rows
from wenju.result.state import State
from wenju.runtime.errors import UsageError

_SUFFIXES = (".xlsx", ".csv", ".jsonl")


def to_file(state: State, path: Path, force: bool) -> None:
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise UsageError(f"cannot export to {path.name}: the name must end in {', '.join(_SUFFIXES)}")
    if path.exists() and not force:
        raise UsageError(f"{path} exists: name a new file, or add --force")
    if suffix == ".xlsx":
        from wenju.output.workbook import Sheet, write_xlsx

        write_xlsx(
            path,
            [
                Sheet("documents", *rows.exported(state, typed=True)),
                Sheet("summary", rows.SUMMARY_COLUMNS, rows.summary(state)),
            ],
        )
    else:
        (write_csv if suffix == ".csv" else write_jsonl)(path, *rows.exported(state))


def to_folders(state: State, destination: Path) -> None:
    if state.is_table:
        raise UsageError("a table's rows are not files: export them with --to FILE")
    labels = {
        -1: "unassigned",
        **{cluster.id: f"{cluster.id} {cluster.name}" for cluster in state.description.clusters},
    }
    placed = zip(state.corpus.documents(), state.placement.labels.tolist(), strict=True)
    write_folders(destination, ((labels[label], d.id, d.path, d.text) for d, label in placed))
