"""Gathers a page's content from a state, which it only reads."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge.baseline.condition import is_bearing_damage
from edge.dsp.windows import Window
from edge.machine.components import Machine
from edge.outputs import assets, verdict
from edge.outputs.page.history import History, of_rows
from edge.outputs.page.sections import Card, Dated, Evidence, time_text
from edge.outputs.page.spectra import Sample, analyse, highest_line, samples_of
from edge.outputs.wording import age_text, learning_text, machine_facts, printable
from edge.recordings import open_recording
from edge.records import FindingRecord
from edge.storage.events import LASTING, StoredEvent
from edge.storage.places import find_states
from edge.storage.reader import Capture, Site, Snapshot
from edge.storage.trend import ROWS_KEPT
from firmware_bridge.errors import UserError

_SPANS_S = [step * kept for step, kept in ROWS_KEPT.items()]  # as far as each length of row reaches
_LISTED_LASTING, _LISTED_ROUTINE = 20, 8
_NEVER = "Nothing has been judged so far"


@dataclass(frozen=True)
class Place:
    """Where a point's state is, or will be."""

    key: str
    folder: Path

    @property
    def exists(self) -> bool:
        return self.folder in find_states(self.folder)


def find_places(named: Iterable[tuple[str | None, Path]]) -> list[Place]:
    """A point that was asked for by name is shown even without a state: nobody would miss it otherwise."""
    places = []
    for name, folder in named:
        for state in find_states(folder) or ([folder] if name else []):
            places.append(Place(printable(name if name and state == folder else state.resolve().name), state))
    return places


def card(place: Place) -> Card:
    """A state that cannot be read gets a card that says so, and leaves the other points alone."""
    try:
        if not place.exists:
            return Card(place.key, verdict.not_started(), _NEVER)
        now = assets.located(place.folder, Site(place.folder).snapshot())
    except (UserError, OSError) as error:
        return Card(place.key, verdict.unreadable(error), "The state cannot be read")
    age = _NEVER if now.verdict_age_s is None else f"Last verdict {age_text(now.verdict_age_s)}"
    return Card(now.name, verdict.of_point(now), age, now.window, current=not now.stale)


def evidence(place: Place) -> Evidence:
    if not place.exists:
        return Evidence(Machine())
    site = Site(place.folder)
    now, captures = site.snapshot(), site.captures()
    lasting, recent = site.events(1000, lasting_only=True), site.events()
    recent_ids = {each["id"] for each in recent}
    events = [each for each in lasting if each["id"] not in recent_ids] + recent
    sample, origin, label, rpm, findings = _telling_sample(site, now, captures)
    return Evidence(
        now.machine,
        sample,
        origin,
        analyse(sample, label, rpm, site.memory()) if sample else None,
        _histories(site, events),
        _listed(events),
        _facts(site, now, captures),
        findings,
    )


def _telling_sample(
    site: Site, now: Snapshot, captures: list[Capture]
) -> tuple[Sample | None, str, str | None, float | None, list[FindingRecord]]:
    """The sample, its origin, label, speed and findings. A machine is often stopped once it has alarmed."""
    signal, alarm = site.signal(), now.overview["alarm"]
    heard = signal.window["findings"] if signal else []
    if alarm and captures and all(each["kind"] != alarm["kind"] for each in heard):
        path, event = captures[-1].path, captures[-1].event
        with suppress(UserError, OSError):  # the disk budget may just have taken it
            samples = samples_of(str(path), now.machine, open_recording(str(path)))
            if best := max((each.at_speed(alarm["rpm"]) for each in samples), key=highest_line, default=None):
                found = best.analyse()
                rpm = 60 * found.shaft_hz if found and alarm["rpm"] else None
                origin = f"from the alarm of {time_text(event['time'])}"
                label = alarm["label"] if is_bearing_damage(alarm["kind"]) else None
                return best, origin, label, rpm, now.overview["findings"][:1]
    if signal is None:
        return None, "", None, None, []
    window = Window(signal.window["t"], signal.format.rate_hz, signal.samples.T, None)
    sample = Sample(window, signal.format, now.machine)
    return sample, f"from {time_text(signal.time)}", signal.window["label"], signal.window["rpm"], heard


def _histories(site: Site, events: list[StoredEvent]) -> list[History]:
    """Each length of row, where it reaches further back than the finer one."""
    found: list[History] = []
    for seconds in _SPANS_S:
        if rows := site.trend(seconds):
            history = of_rows(rows, events)
            if not found or history.extent > found[-1].extent + 2 * rows[0]["seconds"]:
                found.append(history)
    return found


def _listed(events: list[StoredEvent]) -> list[Dated]:
    lasting = [each["id"] for each in events if each["event"] in LASTING][-_LISTED_LASTING:]
    routine = [each["id"] for each in events if each["event"] not in LASTING][-_LISTED_ROUTINE:]
    kept = {*lasting, *routine}
    return [Dated(time_text(each["time"]), each) for each in reversed(events) if each["id"] in kept]


def _facts(site: Site, now: Snapshot, captures: list[Capture]) -> list[tuple[str, str]]:
    bands = [
        f"{band['rpm']:.0f} rpm, from {band['windows']} windows"
        + f", adapted {band['adaptations']} times" * bool(band["adaptations"])
        + ", of a WORN bearing" * band["worn"]
        for band in now.overview["bands"]
    ]
    return [
        ("Monitoring", f"running on {now.port}" if now.running else "not running"),
        *([("Last window", time_text(now.time))] if now.time else []),
        *machine_facts(now.machine),
        ("Baseline", "; ".join(bands + learning_text(now.overview)) or "none yet"),
        ("State", str(site.folder)),
        *[("Signal of the last alarm", str(each.path)) for each in captures[-1:]],
    ]
