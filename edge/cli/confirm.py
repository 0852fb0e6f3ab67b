"""Says what was really found: in the files, or else in the latest alarm's signal. `rollback` undoes it."""

from __future__ import annotations

import argparse
from dataclasses import replace

from edge.baseline.confirm import confirm
from edge.baseline.confirmation import KINDS
from edge.baseline.memory import Memory
from edge.cli.changes import add_sign_off, announce
from edge.cli.options import add_options, chosen_state, one_settings
from edge.cli.sources import file_source
from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.recordings import find_recordings
from edge.storage.alarm_signal import alarm_signal
from edge.storage.editor import Change, edit
from edge.storage.reader import Site
from edge.storage.signing import signed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=KINDS, metavar="KIND", help=f"one of {', '.join(KINDS)}")
    parser.add_argument("files", nargs="*", metavar="FILE", help="recordings of it, or folders of them")
    parser.add_argument(
        "--force", action="store_true", help="even if the signal looks like a plain other fault"
    )
    add_sign_off(parser)
    add_options(parser, "point", "machine", "signal", "model")


def execute(args: argparse.Namespace) -> int:
    sign_off, settings = signed(args.by, args.note), one_settings(args)
    site = Site(chosen_state(args))
    known, paths = site.snapshot(), find_recordings(args.files)
    machine = _completed(settings.machine(), known.machine)
    model = load_model(settings.model_path or known.model, settings.provider)

    def decide(memory: Memory) -> Change:
        sources = [file_source(path, settings, machine) for path in paths]
        needed = not paths or (args.kind == "normal" and memory.alarm is not None)
        signal = alarm_signal(site, machine) if needed else None
        taught, event = confirm(
            model, memory, args.kind, sources, sign_off, force=args.force, alarm_signal=signal
        )
        return Change(taught, event.record(str(site.folder), 0))

    announce([edit(site.folder, decide).event], args.json)
    return 0


def _completed(stated: Machine, stored: Machine) -> Machine:
    """What the options leave out is as the point was last run."""
    blank = vars(Machine())
    given = {key: value for key, value in vars(stated).items() if value != blank[key]}
    for group in (("rpm", "rpm_range"), ("bearings", "estimated")):
        if given.keys() & set(group):
            given |= {key: getattr(stated, key) for key in group}
    return replace(stored, **given)
