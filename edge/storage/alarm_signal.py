"""What a state has kept of its latest alarm's signal, as sources for `confirm`."""

from __future__ import annotations

from edge.baseline.sampling import Source
from edge.machine.components import Machine
from edge.recordings import open_recording
from edge.storage.reader import Site
from firmware_bridge.stream import Block


def alarm_signal(site: Site, machine: Machine) -> list[Source]:
    """The alarm's capture, and the last window if that still shows it: a fault may have grown since."""
    overview = site.snapshot().overview
    if overview["alarm"]:
        capture = site.capture_of(overview["findings"][0])
    else:
        raised = [e for e in site.events(1000, lasting_only=True) if e["event"] in ("alarm", "escalated")]
        capture = next((each for each in site.captures() if [each.event] == raised[-1:]), None)
    sources: list[Source] = (
        [(str(capture.path), machine, open_recording(str(capture.path)))] if capture else []
    )
    if (last := site.signal()) and last.window["state"] == "alarm" and last.window["findings"]:
        sources.append(("the last window", machine, [last.format, Block(last.samples)]))
    return sources
