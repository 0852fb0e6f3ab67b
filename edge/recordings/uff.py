"""Universal File Format: the time records of data set 58, as text or binary."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyuff

from edge.recordings.arrays import Series, gather
from edge.recordings.contents import MAX_LOADED_TEXT_BYTES, Contents, check_size
from firmware_bridge.errors import UserError
from firmware_bridge.lines.units import seconds_per

_TIME_RESPONSE, _UNKNOWN_FUNCTION = 1, 0
_TIME_AXIS = 17
_DIRECTIONS = {1: "X", 2: "Y", 3: "Z"}


def read_uff(path: Path) -> Contents:
    check_size(path.stat().st_size, MAX_LOADED_TEXT_BYTES)
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 256))
        if not stream.read().rstrip(b" \r\n\0\x1a").endswith(b"    -1"):
            raise UserError("it is truncated: its last data set has no end. Copy it again.")
    file = pyuff.UFF(str(path))
    sets = [file.read_sets(int(index)) for index in np.flatnonzero(np.asarray(file.get_set_types()) == 58)]
    records = [record for record in sets if _is_time_record(record)]
    if not records:
        raise UserError("it holds no time record (data set 58), and spectra or modes cannot be diagnosed.")
    titles = Counter(record["id1"] for record in records)
    series = []
    for record in records:
        name, values = record["id1"], record["data"][: record["num_pts"]]
        if len(values) < record["num_pts"]:
            raise UserError(f"it is truncated: {len(values)} of {record['num_pts']} samples are there.")
        if titles[name] > 1 or name.upper() in ("", "NONE"):
            name = f"node {record['rsp_node']} {_DIRECTIONS.get(abs(record['rsp_dir']), '')}".strip()
        scale = seconds_per(record["abscissa_axis_units_lab"]) or 1.0
        rate_hz = None
        if not record["abscissa_spacing"]:
            series.append(Series("time", len(values), (record["x"] * scale).__getitem__, unit="s"))
        elif record["abscissa_inc"] > 0:
            rate_hz = float(f"{1 / record['abscissa_inc'] / scale:.6g}")
        unit = record["ordinate_axis_units_lab"]
        known = unit.upper() not in ("", "NONE")
        series.append(Series(name, len(values), values.__getitem__, rate_hz, unit if known else None))
    return gather(series)


def _is_time_record(record: dict[str, Any]) -> bool:
    timed = record["abscissa_spec_data_type"] == _TIME_AXIS or seconds_per(record["abscissa_axis_units_lab"])
    kind = record["func_type"]
    return bool(
        np.isrealobj(record["data"]) and (kind == _TIME_RESPONSE or (kind == _UNKNOWN_FUNCTION and timed))
    )
