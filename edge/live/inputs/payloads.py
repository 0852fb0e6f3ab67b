"""Reads one message of a wireless sensor, with the readers that files have."""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import numpy as np

from edge.machine.components import RATE_LIMITS_HZ, RPM_LIMITS
from edge.recordings import open_recording
from edge.settings.declared import Settings
from edge.settings.layers import parse_setting
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Item, Speed, StatedUnit

MAX_PAYLOAD_BYTES = 8 * 2**20


def snapshot_items(payload: bytes, settings: Settings) -> Iterator[Item]:
    """Raises UserError for a message that is no snapshot."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise UserError(f"it is over {MAX_PAYLOAD_BYTES >> 20} MiB long, the limit. Send shorter snapshots.")
    unit = settings.unit
    if fields := _json_with_arrays(payload):
        payload = _as_npz(fields)
        if isinstance(fields.get("unit"), str):
            unit = cast(StatedUnit, parse_setting("unit", [fields["unit"][:40]], "its unit"))
    # A file in memory, which spares the SD card.
    with os.fdopen(os.memfd_create("snapshot"), "wb") as file:
        file.write(payload)
        file.flush()
        path = f"/proc/self/fd/{file.fileno()}"
        try:
            recording = open_recording(
                path, rate_hz=settings.sample_rate, unit=unit, channels=settings.channel, tacho=settings.tacho
            )
            # The monitor would end the run at such a rate, and the broker would then send it again.
            if not 0.95 * RATE_LIMITS_HZ[0] <= (rate_hz := recording.format.rate_hz) <= RATE_LIMITS_HZ[1]:
                limits = "{:.0f} to {:.0f} Hz".format(*RATE_LIMITS_HZ)
                raise UserError(f"it is sampled at {rate_hz:.6g} Hz, and the limits are {limits}.")
            if not (settings.rpm or settings.speed_topic or settings.speed_register):
                yield Speed(recording.rpm if (recording.rpm or 0) >= RPM_LIMITS[0] else None)
            yield from recording
        except UserError as error:
            raise UserError(str(error).removeprefix(f"{path}: ")) from error


def _json_with_arrays(payload: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if payload[:100].lstrip().startswith(b"{"):
            fields: dict[str, Any] = json.loads(payload)
            return fields if any(isinstance(each, list) for each in fields.values()) else None
    return None


def _as_npz(fields: dict[str, Any]) -> bytes:
    """Named arrays and numbers are what an NPZ file holds, so channels, rate and speed are found alike."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, value in fields.items():
            if isinstance(value, list | int | float) and name.isprintable() and 0 < len(name) < 60:
                with suppress(ValueError, TypeError, OverflowError):  # a list of something else
                    array = np.array(value, np.float64)
                    with archive.open(f"{name}.npy", "w") as member:
                        np.save(member, array)
        if not archive.namelist():
            raise UserError(
                'it holds no array of numbers. Send JSON such as {"sample_rate": 6400, "x": [...]}.'
            )
    return packed.getvalue()
