"""Adds healthy signal, from files or a port, to a point's baseline. Calls add up, also across speeds."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.cli.changes import announce
from edge.cli.options import add_options, chosen_state, one_settings, required_state
from edge.cli.sources import Source, file_source
from edge.live.duration import first_seconds
from edge.live.inputs import open_input
from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.outputs.progress import with_progress
from edge.outputs.views import JsonView, View
from edge.recordings import find_recordings
from edge.records import Record, event
from edge.settings.declared import Settings
from edge.storage.editor import Change, Point, edit, prepare
from edge.storage.naming import given_name
from edge.storage.places import is_state
from edge.storage.reader import Site, Snapshot
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.stream import SNAPSHOT_END, Item, Silence

PORT_SECONDS = 60.0
GIVE_UP_AFTER_S = 15.0
NO_SENSOR = {"sensor": None, "other_sensor": None}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="healthy recordings, or folders of them")
    parser.add_argument("--reset", action="store_true", help="start anew, as after a repair")
    parser.add_argument("--worn", action="store_true", help="take a worn bearing as the reference")
    add_options(parser, "point", "port", "machine", "signal", "model")


def execute(args: argparse.Namespace) -> int:
    settings = one_settings(args)
    if args.files and args.port:
        raise UsageError("give either files or --port.")
    # A port in a config file is probably held by `run`, and a plain reset has no need of it.
    only_reset = args.reset and not (args.files or args.port or args.worn)
    if not (only_reset or args.files or settings.port):
        raise UsageError("nothing to learn from: give recordings of the healthy machine, or --port PORT.")
    folder = required_state(settings)
    if only_reset:
        folder = chosen_state(args)
        announce(prepare(folder), args.json)
        announce([edit(folder, lambda memory: _reset(folder, memory)).event], args.json)
    else:
        _learn(folder, settings, args)
    return 0


def _reset(folder: Path, memory: Memory) -> Change:
    fresh, text = actions.reset(memory)
    return Change(fresh, event(str(folder), 0, "reset", text), NO_SENSOR, archive="add")


def _learn(folder: Path, settings: Settings, args: argparse.Namespace) -> None:
    machine, paths = settings.machine(), find_recordings(args.files)
    model = load_model(settings.model_path, settings.provider)
    known = None
    if is_state(folder):
        announce(prepare(folder), args.json)
        known = Site(folder).snapshot()
    records: list[Record] = []

    def decide(memory: Memory) -> Change:
        start = _reset(folder, memory) if args.reset else Change(memory, event(str(folder), 0, "", ""))
        facts, used = dict(start.facts), [machine]

        def sources() -> Iterator[Source]:
            for path in paths:
                source = file_source(path, settings, machine)
                used.append(source[1])
                yield source
            if not paths:
                expected = known.sensor if known and not args.reset else None
                yield str(settings.port), machine, _listen(settings, expected, facts)

        learned, records[:] = actions.learn(model, start.memory, sources(), worn=args.worn)
        facts["point"] = _point(settings.name or given_name(folder), known, settings, used[-1]).as_fact()
        text = _outcome(learned, start.event["reason"], args.worn)
        return replace(start, memory=learned, facts=facts, event=event(str(folder), 0, "learned", text))

    change = edit(folder, decide)
    view = JsonView() if args.json else View(named=True, repeat_after_s=None)
    for record in records:
        if record.get("reason") != SNAPSHOT_END:
            view.show(record["source"], [record])
    announce([change.event], args.json)


def _point(name: str | None, known: Snapshot | None, settings: Settings, machine: Machine) -> Point:
    """What `run` has said of a point stays, but for the name. So does a speed that is now left out."""
    if known and known.port:
        model = Path(known.model) if known.model else None
        return Point(name or known.name, known.port, known.machine, model)
    if known and not (machine.rpm or machine.rpm_range):
        machine = replace(machine, rpm=known.machine.rpm, rpm_range=known.machine.rpm_range)
    return Point(name, None, machine, settings.model)


def _outcome(memory: Memory, reset_text: str, worn: bool) -> str:
    bands = memory.overview()["bands"]
    windows = sum(band["windows"] for band in bands)
    holds = f"{windows} window{'s' * (windows != 1)} in {len(bands)} speed band{'s' * (len(bands) != 1)}"
    return "; ".join(filter(None, (reset_text, f"the baseline holds {holds}{', of a worn bearing' * worn}")))


def _listen(settings: Settings, expected: str | None, facts: dict[str, object]) -> Iterator[Item]:
    seconds = settings.duration or PORT_SECONDS
    with open_input(settings, resume=False) as sensor:
        for item in with_progress(first_seconds(sensor, seconds), "learning", seconds):
            if isinstance(item, Silence) and item.seconds > GIVE_UP_AFTER_S:
                raise UserError(f"nothing was learned: {item.reason}")
            if sensor.identity:
                if expected not in (None, sensor.identity):
                    raise UserError(
                        f"the baseline belongs to sensor {expected}, but {sensor.identity} is attached. "
                        "If it replaces that one, first run `edge-diag accept --sensor`."
                    )
                facts["sensor"] = expected = sensor.identity
            yield item
