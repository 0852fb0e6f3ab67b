"""Plays a simulated pump on a pseudo-terminal and monitors it, as `run` would a sensor."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from edge.live.supervisor import watch
from edge.outputs.views import View, live_view
from edge.records import Record
from edge.settings import values
from edge.settings.declared import Settings
from edge.simulation import story
from edge.simulation.stream import BEARING, SimulatedMachine
from edge.storage.reader import Snapshot
from firmware_bridge.emulator import Emulator
from firmware_bridge.errors import UsageError

_NAMEPLATE_RPM = 1750.0  # a little off, as nameplates are


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--speed", type=float, default=10.0, metavar="N", help="times real time (default: 10)"
    )
    parser.add_argument(
        "--state", type=values.path, metavar="DIR", help="keep the state in this new folder, for `report`"
    )


def execute(args: argparse.Namespace) -> int:
    if args.state and args.state.exists() and any(args.state.iterdir()):
        raise UsageError(
            f"{args.state} is not empty, and a simulated alarm must not end up in a real state: "
            "name a new folder."
        )
    with (
        tempfile.TemporaryDirectory() as scratch,
        Emulator(story.story(SimulatedMachine()), speed=args.speed) as sensor,
        live_view(args.json) as view,
    ):
        view.say(f"{story.SECONDS:.0f} s of a simulated machine, at {args.speed:g} times real time.")
        point = Settings(
            name="demo-pump",
            port=sensor.port,
            state=args.state or Path(scratch),
            rpm=_NAMEPLATE_RPM,
            orders=((BEARING, ""),),
            duration=story.SECONDS - story.PIECE_S,
        )
        watch([point], _Narrated(view))
        view.say("With a sensor: edge-diag run --port /dev/ttyUSB0 --rpm 1750 --bearing 6205")
    return 0


class _Narrated(View):
    """Says what is being done to the machine, as the monitor gets there."""

    def __init__(self, view: View) -> None:
        super().__init__()
        self._view, self._captions = view, story.captions()

    def follow(self, point: str, look: Callable[[], Snapshot]) -> None:
        self._view.follow(point, look)

    def begin(self, point: str, text: str) -> None:
        self._view.begin(point, text)

    def show(self, point: str, records: Iterable[Record]) -> None:
        for record in records:
            if self._captions and record["type"] != "summary" and record["t"] >= self._captions[0][0]:
                self._view.say(f"-- {self._captions.pop(0)[1]}")
            self._view.show(point, [record])
