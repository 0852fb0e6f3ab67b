"""JSON documents: arrays of samples, lists of records, and Edge Impulse's data acquisition format."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from edge.recordings.contents import Contents, check_size
from edge.recordings.formats import JSON_REMARK
from edge.recordings.table import open_text
from edge.recordings.text import read_text
from edge.recordings.variables import from_json, gather_variables
from firmware_bridge.errors import UserError

MAX_JSON_BYTES = 32 << 20  # each number becomes a Python object

_LINES_EXAMINED_CHARS = 1 << 20


def read_json(path: Path) -> Contents:
    with open_text(path) as file:
        text = file.read(_LINES_EXAMINED_CHARS)
        if _is_lines(text):
            return read_text(path)
        check_size(path.stat().st_size, MAX_JSON_BYTES)
        text += file.read()
    try:
        document = json.loads(JSON_REMARK.sub("", text))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" or (error.lineno == 1 and "}\n{" in text):
            return read_text(path)  # a line of settings above a table, or a first line that was cut
        raise UserError(
            f"it is truncated, or no valid JSON: {error.msg.lower()} in line {error.lineno}, column "
            f"{error.colno}. Copy or save it again."
        ) from error
    del text
    variables = _edge_impulse(document) or from_json(document)
    return gather_variables(variables if isinstance(variables, dict) else {"": variables})


def _is_lines(text: str) -> bool:
    """Whether a whole value begins in the first column of more lines than a document would have it."""
    return (text.count("\n{") > 1 and "},\n{" not in text) or (text.count("\n[") > 1 and "],\n[" not in text)


def _edge_impulse(document: Any) -> dict[str, Any] | None:
    payload = document.get("payload", document) if isinstance(document, dict) else None
    if not isinstance(payload, dict) or not {"sensors", "values", "interval_ms"} <= payload.keys():
        return None
    sensors, values = payload["sensors"], np.array(payload["values"], float)
    if values.size != len(values) * len(sensors):
        raise UserError(f"it lists {len(sensors)} sensors, and its values have another number of columns.")
    columns = values.reshape(len(values), len(sensors)).T
    channels = [sensor | {"data": column} for sensor, column in zip(sensors, columns, strict=True)]
    return {"interval_ms": payload["interval_ms"], "sensors": channels}
