"""Opens a recording as the settings describe it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from edge.machine.components import RPM_LIMITS, Machine
from edge.outputs.progress import with_progress
from edge.recordings import Recording, open_recording
from edge.settings.declared import Settings
from firmware_bridge.stream import Item, Notice

Source = tuple[str, Machine, Iterable[Item]]


def open_as_stated(path: str, settings: Settings) -> Recording:
    return open_recording(
        path,
        rate_hz=settings.sample_rate,
        unit=settings.unit,
        channels=settings.channel,
        tacho=settings.tacho,
    )


def file_source(path: str, settings: Settings, machine: Machine, *, progress: bool = True) -> Source:
    """A speed or bearing that the file holds is used unless the user stated one."""
    recording = open_as_stated(path, settings)
    if not (machine.rpm or machine.rpm_range) and RPM_LIMITS[0] <= (recording.rpm or 0) <= RPM_LIMITS[1]:
        machine = replace(machine, rpm=recording.rpm)
        reason = f"using the file's {recording.rpm:.5g} rpm. If this bearing's shaft has another, give --rpm"
        recording.note(Notice("file", reason))
    if recording.bearing and not (machine.bearings or machine.estimated):
        machine = replace(machine, bearings=(recording.bearing,))
    return path, machine, with_progress(recording, path, recording.seconds) if progress else recording
