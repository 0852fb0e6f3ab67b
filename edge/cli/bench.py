"""Measures what this board can carry, by monitoring simulated sensors in real time as `run` would."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from edge.api import Point
from edge.cli.options import add_options, one_settings
from edge.dsp.windows import window_seconds
from edge.live.supervisor import watch
from edge.outputs.views import View, print_json
from edge.records import Record
from edge.settings.declared import Settings
from edge.simulation.stream import BEARING, Condition, SimulatedMachine
from firmware_bridge.backlog import PROMISED_S
from firmware_bridge.errors import UserError

_SENSORS = ((3200.0, 3), (12_000.0, 1), (26_667.0, 3))  # rate in Hz and axes, the least memory first
_DEFAULT_RPM = 1780.0
_WINDOWS = 4
_USABLE_SHARE = 0.5  # of a core: the rest is for catching up after learning, and for a board that runs hot


@dataclass(frozen=True)
class Cost:
    load: float  # as a share of one core
    learning_s: float
    peak_mib: float

    @property
    def sensors(self) -> int:
        """Sensors that start together also learn together, while their samples wait in the queue."""
        return int(min(_USABLE_SHARE / self.load, PROMISED_S / self.learning_s))


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sample-rate", action="append", metavar="HZ", help="in place of three usual sensors"
    )
    parser.add_argument("--axes", type=int, choices=(1, 2, 3), help="3 by default with --sample-rate")
    parser.add_argument("--rpm", action="append", metavar="N", help=f"default {_DEFAULT_RPM:g}")
    add_options(parser, "model")


def execute(args: argparse.Namespace) -> int:
    given = one_settings(args)
    settings = Settings(rpm=given.rpm or _DEFAULT_RPM, model=given.model, provider=given.provider)
    sensors = ((given.sample_rate, 3),) if given.sample_rate else _SENSORS
    if not args.json:
        print(f"{'Sensor':14}{'Of one core':>13}{'Learning':>11}{'Memory':>10}{'Sensors':>9}", flush=True)
    for rate_hz, usual_axes in sensors:
        axes = args.axes or usual_axes
        cost = _measure(replace(settings, orders=((BEARING, ""),)), rate_hz, axes)
        if args.json:
            print_json(
                {"type": "bench", "source": None, "sample_rate": rate_hz, "axes": axes, "rpm": settings.rpm}
                | {"load": round(cost.load, 4), "learning_seconds": round(cost.learning_s, 2)}
                | {"peak_mib": round(cost.peak_mib), "sensors": cost.sensors}
            )
        else:
            print(
                f"{f'{axes} x {rate_hz:g} Hz':14}{cost.load:13.1%}{cost.learning_s:9.1f} s"
                f"{cost.peak_mib:6.0f} MiB{cost.sensors or 'none':>9}",
                flush=True,
            )
    if not args.json:
        print("Sensors: how many one `run` has the processor time for, with half of its core to spare.")
    return 0


def _measure(settings: Settings, rate_hz: float, axes: int) -> Cost:
    assert settings.rpm is not None
    window_s = window_seconds(settings.machine())[0]
    with tempfile.TemporaryDirectory() as state:
        learning_s = _learn(settings, rate_hz, axes, window_s, state)
        with _sensor(settings.rpm, rate_hz, axes) as port:
            clock = _Stopwatch()
            watch([replace(settings, port=port, state=Path(state), duration=_WINDOWS * window_s)], clock)
    if len(clock.marks) < _WINDOWS:  # `watch` takes Ctrl-C as an ordinary end
        raise KeyboardInterrupt
    (first_s, first_used_s), (last_s, last_used_s) = clock.marks[0], clock.marks[-1]
    peak_kib = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return Cost((last_used_s - first_used_s) / (last_s - first_s), learning_s, int(peak_kib) / 1024)


def _learn(settings: Settings, rate_hz: float, axes: int, window_s: float, state: str) -> float:
    """Returns the seconds that it took, most of which go to retraining the head."""
    assert settings.rpm is not None
    orders = (BEARING.bpfo, BEARING.bpfi, BEARING.bsf, BEARING.ftf)
    point = Point(
        rate_hz, rpm=settings.rpm, orders=orders, unit="g", model=settings.model, provider=settings.provider
    )
    healthy = SimulatedMachine(0, rate_hz, axes).run(2 * window_s, Condition(settings.rpm))
    start_s = time.monotonic()
    point.learn(healthy)
    seconds = time.monotonic() - start_s
    point.save(state)
    return seconds


@contextmanager
def _sensor(rpm: float, rate_hz: float, axes: int) -> Iterator[str]:
    """In another process, so that its work is not counted."""
    options = [f"--rpm={rpm}", f"--sample-rate={rate_hz}", f"--axes={axes}", "--json"]
    command = [sys.executable, "-m", "edge", "simulate", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout and process.stdout.readline()
            if not line:
                raise UserError("the simulated sensor did not start. `edge-diag simulate` shows why.")
            yield json.loads(line)["port"]
        finally:
            process.kill()


class _Stopwatch(View):
    """Notes the signal's time and the processor's at the end of each window."""

    def __init__(self) -> None:
        super().__init__()
        self.marks: list[tuple[float, float]] = []

    def say(self, text: str) -> None:
        pass

    def show(self, point: str, records: Iterable[Record]) -> None:
        for record in records:
            if record["type"] == "window" and record["seconds"]:
                self.marks.append((record["t"] + record["seconds"], time.process_time()))
