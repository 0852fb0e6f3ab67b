"""Opens whatever `--port` names. Every input yields the items of a serial sensor."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from edge.settings.declared import Settings
from edge.settings.values import AUDIO, SNAPSHOTS, STANDARD_INPUT
from edge.storage.places import default_name
from firmware_bridge.errors import UsageError
from firmware_bridge.stream import SNAPSHOT_END, Gap, Item

BETWEEN_SNAPSHOTS = Gap(0.0, SNAPSHOT_END)


class Input(Protocol):
    """Yields an item at least once a second."""

    identity: str | None  # of the device that the items now come from

    def __iter__(self) -> Iterator[Item]: ...

    def stop(self) -> None:
        """Ends the iteration. From any thread."""


def open_input(
    settings: Settings, *, measure_first: bool = False, resume: bool = True
) -> AbstractContextManager[Input]:
    """Entering opens it, or raises UserError.

    `measure_first` is for a serial sensor's rate. `resume` takes the snapshots that a broker has kept for
    this point, which only `run` may do: each is delivered once.
    """
    check_input(settings)
    link = settings.link()
    if link.port == STANDARD_INPUT:
        from edge.live.inputs.standard_input import StandardInput

        return StandardInput(link)
    if link.port.startswith(AUDIO):
        from edge.live.inputs.audio import AudioInput

        return AudioInput(link, settings.sensitivity)
    if link.port.startswith(SNAPSHOTS):
        from edge.live.inputs.snapshots import Snapshots

        return Snapshots(settings, resume=resume)
    from firmware_bridge.source import Sensor

    return Sensor(link, measure_first=measure_first)


def check_input(settings: Settings) -> None:
    if settings.sensitivity and not settings.link().port.startswith(AUDIO):
        raise UsageError(
            "--sensitivity is for a 485B39, as --port audio:485B39. For other sensors give --unit."
        )


def point_name(settings: Settings) -> str:
    port = settings.link().port
    return settings.name or ("stdin" if port == STANDARD_INPUT else default_name(port))


def rest_s(settings: Settings) -> float:
    """For how long a sound sensor may send nothing. A wireless one may miss a snapshot."""
    return 2.5 * settings.snapshot_interval if settings.link().port.startswith(SNAPSHOTS) else 0.0
