"""The records of a Parquet file."""

import datetime
import re
from collections.abc import Iterator
from typing import Any

from wenju.runtime.errors import import_extra
from wenju.sources.items import Item
from wenju.sources.limits import Budget, seekable
from wenju.sources.origin import Origin
from wenju.sources.tables.records import read_records
from wenju.sources.values import plain

# Values of these types are plain already, and need no converting.
_EXACT_TYPES = ("string", "large_string", "int32", "int64", "bool")
_ROWS_AT_ONCE = 1024  # More rows take more memory, and fewer take more calls.


def read_parquet(stream: Any, origin: Origin) -> Iterator[Item]:
    return read_records(_records(stream, origin.budget), origin)


def _records(stream: Any, budget: Budget) -> Iterator[dict[str, Any]]:
    parquet = import_extra("pyarrow.parquet", "parquet", "reading Parquet")
    import pyarrow

    file = parquet.ParquetFile(seekable(stream))
    fields = file.schema_arrow
    inexact = [field.name for field in fields if str(field.type) not in _EXACT_TYPES]
    # pyarrow gives nanoseconds only as pandas objects, so they are read as integers.
    timed = {field.name: field.type for field in fields if "[ns" in str(field.type)}
    schema = pyarrow.schema([_with_integers(field) for field in fields])
    for batch in file.iter_batches(batch_size=_ROWS_AT_ONCE, use_threads=False):
        budget.spend(batch.nbytes)
        for record in (batch.cast(schema) if timed else batch).to_pylist():
            for column, kind in timed.items():
                record[column] = _with_times(record[column], kind)
            for column in inexact:
                record[column] = plain(record[column])
            yield record


def _with_integers(field: Any) -> Any:
    """The field with integers in place of nanoseconds, at any depth."""
    import pyarrow

    kind = field.type
    if "[ns" not in str(kind):
        return field
    if pyarrow.types.is_struct(kind):
        return field.with_type(pyarrow.struct([_with_integers(inner) for inner in kind]))
    if pyarrow.types.is_map(kind):
        return field.with_type(pyarrow.map_(_with_integers(kind.key_field), _with_integers(kind.item_field)))
    if kind.num_fields:
        return field.with_type(pyarrow.large_list(_with_integers(kind.value_field)))
    return field.with_type(pyarrow.int64())


def _with_times(value: Any, kind: Any) -> Any:
    """The value with each integer that `_with_integers` put in place of a time turned into text."""
    if isinstance(value, dict):
        return {field.name: _with_times(value[field.name], field.type) for field in kind}
    if isinstance(value, tuple):
        return _with_times(value[0], kind[0].type), _with_times(value[1], kind[1].type)
    if isinstance(value, list):
        return [_with_times(item, kind.field(0).type) for item in value]
    return _time_text(value, kind) if value is not None and getattr(kind, "unit", "") == "ns" else value


def _time_text(count: int, kind: Any) -> str:
    """A timestamp, time of day or duration of `count` nanoseconds, as text."""
    import pyarrow

    seconds, nanoseconds = divmod(count, 10**9)
    if pyarrow.types.is_timestamp(kind):
        text = pyarrow.scalar(seconds, pyarrow.timestamp("s", kind.tz)).as_py().isoformat()
    else:
        text = str(datetime.timedelta(seconds=seconds))
        if pyarrow.types.is_time(kind):
            text = text.zfill(len("00:00:00"))
    fraction = f".{nanoseconds:09}".removesuffix("000") if nanoseconds else ""
    return re.sub(r":\d\d:\d\d", lambda clock: clock[0] + fraction, text, count=1)
