"""Gathers a page's content from a state, which it only reads."""

from __future__ import annotations

from contextlib import suppress

from edge.baseline.condition import is_bearing_damage, label_of
from edge.baseline.memory import Memory
from edge.dsp.windows import Window
from edge.machine.components import Machine
from edge.outputs import assets, commands, verdict
from edge.outputs.page import growth
from edge.outputs.page.history import History, of_rows
from edge.outputs.page.places import Place
from edge.outputs.page.sections import Card, Dated, Evidence, Shown, time_text
from edge.outputs.page.spectra import Sample, analyse, highest_line, samples_of
from edge.outputs.wording import age_text, learning_text, machine_facts
from edge.recordings import open_recording
from edge.storage.events import LASTING, StoredEvent
from edge.storage.reader import Capture, Site, Snapshot
from edge.storage.trend import ROWS_KEPT
from firmware_bridge.errors import UserError

_SPANS_S = [step * kept for step, kept in ROWS_KEPT.items()]  # as far as each length of row reaches
_LISTED_LASTING, _LISTED_ROUTINE = 20, 8
_NEVER = "Nothing has been judged so far"


def card(place: Place) -> Card:
    """A state that cannot be read gets a card that says so, and leaves the other points alone."""
    try:
        if not place.exists:
            return Card(place.key, verdict.not_started(), _NEVER)
        now = assets.located(place.folder, Site(place.folder).described())
    except (UserError, OSError) as error:
        return Card(place.key, verdict.unreadable(error), "The state cannot be read")
    said = verdict.of_point(now)
    caption = (
        "At the last window, and no longer current"
        if now.stale
        else "The latest signal"
        if said.present
        else ""
    )
    # A stopped machine's levels would seem to contradict its alarm.
    window = None if said.finding and now.window and not now.window["label"] else now.window
    return Card(now.name, said, _age(now), window, caption, commands.point_option(now.name, place.folder))


def _age(now: Snapshot) -> str:
    if now.verdict_age_s is None:
        return _NEVER
    if now.imported and now.time:
        return f"Last verdict {age_text(now.verdict_age_s)}; last recorded {time_text(now.time)}"
    if now.saved_only:
        lost = (
            "can be seen only by the monitor's own user"
            if now.running
            else "were lost as the monitor was cut off"
        )
        return f"Last saved verdict {age_text(now.verdict_age_s)}; any later ones {lost}"
    return f"Last verdict {age_text(now.verdict_age_s)}"


def evidence(place: Place) -> Evidence:
    if not place.exists:
        return Evidence(Machine())
    site = Site(place.folder)
    now, memory = site.described(), site.memory()
    lasting, recent = site.events(1000, lasting_only=True), site.events()
    recent_ids = {each["id"] for each in recent}
    events = [each for each in lasting if each["id"] not in recent_ids] + recent
    standing, histories = now.overview["findings"], _histories(site, events)
    capture = site.capture_of(standing[0]) if now.overview["alarm"] else None
    unit = now.window and now.window["unit"]
    return Evidence(
        now.machine,
        _signals(site, now, memory, capture),
        histories,
        _listed(events),
        _facts(site, now, capture),
        growth.of_findings([(each, each["began"]) for each in standing], histories, unit),
        site.waterfall(),
        unit,
        commands.point_option(now.name, place.folder),
    )


def _signals(site: Site, now: Snapshot, memory: Memory, capture: Capture | None) -> list[Shown]:
    """The latest. Where that does not show the alarm, as with a stopped machine, the alarm's own leads."""
    signals, signal = [], site.signal()
    if capture and not (signal and verdict.shows(signal.window, now.overview["findings"][0])):
        with suppress(UserError, OSError):  # the disk budget may just have taken it
            signals += _captured(capture, now, memory)
    if signal:
        window = signal.window
        sample = Sample(
            Window(window["t"], signal.format.rate_hz, signal.samples.T, None), signal.format, now.machine
        )
        spectra = analyse(sample, window["label"], window["rpm"], memory) if window["label"] else None
        signals.append(Shown(sample, f"from {time_text(signal.time)}", spectra, window["findings"]))
    return signals


def _captured(capture: Capture, now: Snapshot, memory: Memory) -> list[Shown]:
    path, alarm = str(capture.path), now.overview["findings"][0]
    samples = (each.at_speed(alarm["rpm"]) for each in samples_of(path, now.machine, open_recording(path)))
    if (best := max(samples, key=highest_line, default=None)) is None:
        return []
    found = best.analyse()
    rpm = 60 * found.shaft_hz if found and alarm["rpm"] else None
    spectra = analyse(
        best, label_of(alarm["kind"]) if is_bearing_damage(alarm["kind"]) else None, rpm, memory
    )
    return [Shown(best, f"from the alarm of {time_text(capture.event['time'])}", spectra, [alarm], past=True)]


def _histories(site: Site, events: list[StoredEvent]) -> list[History]:
    """Each length of row, where it reaches further back than the finer one."""
    found: list[History] = []
    for seconds in _SPANS_S:
        if rows := site.trend(seconds):
            history = of_rows(rows, events)
            if not found or history.extent > found[-1].extent + 2 * rows[0]["seconds"]:
                found.append(history)
    return [each for each in found if len(each.stretches) > 1] or found


def _listed(events: list[StoredEvent]) -> list[Dated]:
    lasting = [each["id"] for each in events if each["event"] in LASTING][-_LISTED_LASTING:]
    routine = [each["id"] for each in events if each["event"] not in LASTING][-_LISTED_ROUTINE:]
    kept = {*lasting, *routine}
    return [Dated(time_text(each["time"]), each) for each in reversed(events) if each["id"] in kept]


def _facts(site: Site, now: Snapshot, capture: Capture | None) -> list[tuple[str, str]]:
    bands = [
        f"{band['rpm']:.0f} rpm, from {band['windows']} windows"
        + f", adaptations: {band['adaptations']}" * bool(band["adaptations"])
        + ", of a WORN bearing" * band["worn"]
        for band in now.overview["bands"]
    ]
    kept = [("Signal of this alarm", str(capture.path))] if capture else []
    if not now.overview["alarm"]:
        kept = [("Signal of the last alarm", str(each.path)) for each in site.captures()[-1:]]
    return [
        (
            "Monitoring",
            f"running on {now.port}"
            if now.running
            else "from imported recordings"
            if now.imported
            else "not running",
        ),
        *([("Last window", time_text(now.time))] if now.time else []),
        *machine_facts(now.machine),
        ("Baseline", "; ".join(bands + learning_text(now.overview)) or "none yet"),
        ("State", str(site.folder)),
        *kept,
    ]
