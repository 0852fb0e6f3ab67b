"""Parquet files, through PyArrow."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from edge.recordings.contents import Contents, check_size
from edge.recordings.variables import from_json, gather_variables
from firmware_bridge.errors import UserError
from firmware_bridge.lines.turns import refuse_long_format


def read_parquet(path: Path) -> Contents:
    try:
        import pyarrow.parquet
    except ModuleNotFoundError as error:
        raise UserError("Parquet needs an extra: pip install 'edge-diag[parquet]'") from error
    with pyarrow.parquet.ParquetFile(path) as file:  # type: ignore[no-untyped-call,unused-ignore]
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        parts = [group.column(index) for group in groups for index in range(group.num_columns)]
        check_size(sum(max(8 * part.num_values, part.total_uncompressed_size) for part in parts))
        table = file.read(use_threads=False).flatten()
    heads = [[str(cell)[:32] for cell in column[:256].to_numpy()] for column in table.columns]
    refuse_long_format(list(zip(*heads, strict=True)), dict(enumerate(table.column_names)))
    variables: dict[str, Any] = {}
    for key, value in (table.schema.metadata or {}).items():
        if key == b"PANDAS_ATTRS" or len(value) < 64:
            text = value.decode(errors="replace")
            with suppress(ValueError):
                text = json.loads(text)
            variables |= text if isinstance(text, dict) else {key.decode(errors="replace"): text}
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = column.to_numpy()
        if values.dtype.kind in "mM" and len(values):
            variables["time (s)"] = (values - values[0]) / np.timedelta64(1, "s")
        elif values.dtype == object and len(values) and isinstance(values[0], np.ndarray):
            variables[name] = np.stack(values)
        else:
            variables[name] = from_json(values.tolist()) if values.dtype == object else values
    return gather_variables(variables)
