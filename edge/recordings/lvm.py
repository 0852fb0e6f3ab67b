"""LabVIEW Measurement files."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import lvm_read
import numpy as np

from edge.recordings.arrays import Series, gather
from edge.recordings.contents import BLOCK_VALUES, MAX_LOADED_TEXT_BYTES, Contents, check_size
from edge.recordings.table import open_text
from firmware_bridge.errors import UserError
from firmware_bridge.lines.clock import fit_clock
from firmware_bridge.lines.form import Floats
from firmware_bridge.lines.timestamps import seconds_of_day


class _Part(NamedTuple):
    """One channel of one segment."""

    values: Floats
    step_s: float | None
    unit: str | None


def read_lvm(path: Path) -> Contents:
    check_size(path.stat().st_size, MAX_LOADED_TEXT_BYTES)
    # lvm_read.read() would load a pickle that lies beside the file, and write one.
    with open_text(path) as file:
        parsed = lvm_read.read_str(file.read().rstrip("\n") + "\n")
    segments = [parsed[index] for index in range(parsed["Segments"])]
    segments = [segment for segment in segments if np.ndim(segment.get("data")) == 2]
    if any(
        kind.lower() not in ("", "time") for segment in segments for kind in segment.get("X_Dimension", ())
    ):
        raise UserError("it holds spectra, and a diagnosis needs the signal in time.")
    parts: dict[str, list[_Part]] = {}
    times = []
    # Either X0 moves on from segment to segment, or each starts anew at its own time of day.
    restarts = len(segments) > 1 and len({segment.get("X0", [0])[0] for segment in segments}) == 1
    for segment in segments:
        found = _channels(segment)
        for name, part in found.items():
            parts.setdefault(name, []).append(part)
        if found and (first := next(iter(found.values()))).step_s:
            start_s = seconds_of_day(segment["Time"][0]) if restarts and "Time" in segment else 0.0
            times.append(start_s + _times(segment, first))
    clock = np.concatenate(times) if times else np.empty(0)
    series = [Series("time", len(clock), clock.__getitem__, unit="s")]
    fitted = fit_clock("time", clock[:BLOCK_VALUES], "s") if len(clock) > 1000 else None
    for name, pieces in parts.items():
        values, step_s = np.concatenate([piece.values for piece in pieces]), pieces[0].step_s
        # Delta_X may have as few as three digits; a long X column gives more.
        if fitted and step_s and 1e-4 < abs(fitted.step / step_s - 1) < 0.02:
            step_s = fitted.step
        rate_hz = float(f"{1 / step_s:.6g}") if step_s else None
        series.append(Series(name, len(values), values.__getitem__, rate_hz, pieces[0].unit))
    return gather(series)


def _channels(segment: dict[str, Any]) -> dict[str, _Part]:
    names, table = segment["Channel names"], segment["data"]
    places = [i for i, name in enumerate(names[: table.shape[1]]) if name not in ("X_Value", "Comment", "")]
    # With an X column for each channel, the header's values stand apart too.
    stride = 2 if names.count("X_Value") > 1 else 1
    steps, units = (dict(enumerate(segment.get(key, [])[::stride])) for key in ("Delta_X", "Y_Unit_Label"))
    found = {}
    for order, place in enumerate(places):
        filled = np.flatnonzero(~np.isnan(table[:, place]))  # a shorter channel ends in empty cells
        values = table[: filled[-1] + 1 if len(filled) else 0, place]
        step = steps.get(order, 0)
        name = names[place] if names.count(names[place]) == 1 else f"{names[place]} {order}"
        # LabVIEW writes a step of 1 where it was given none.
        found[name] = _Part(values, step if step > 0 and step != 1 else None, units.get(order) or None)
    return found


def _times(segment: dict[str, Any], part: _Part) -> Floats:
    column: Floats = segment["data"][: len(part.values), 0]
    if segment["Channel names"][0] == "X_Value" and not np.isnan(column).any():
        return column
    return float(np.nan_to_num(segment.get("X0", [0])[0])) + (part.step_s or 0) * np.arange(
        len(column), dtype=float
    )
