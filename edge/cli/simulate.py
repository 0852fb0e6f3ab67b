"""Play recordings, or a simulated machine, as a sensor on a pseudo-terminal."""

from __future__ import annotations

import argparse
import json
import math
import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

from edge.cli.options import add_options, one_settings
from edge.cli.sources import open_as_stated
from edge.machine.components import Bearing
from edge.recordings import find_recordings
from edge.settings.declared import Settings
from edge.simulation.machine_faults import OPTIONS
from edge.simulation.stream import ALL_FAULTS, BEARING, simulated_stream
from firmware_bridge.emulator import Emulator
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.protocols import picoquake
from firmware_bridge.stream import Gap, Item

_DEFAULT_RPM = 1780.0
_DEFAULT_RATE_HZ = 12_000.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="recordings; without any, a simulated machine"
    )
    parser.add_argument("--protocol", choices=("frames", "text", "picoquake"), default="frames", dest="wire")
    parser.add_argument("--speed", type=float, default=1.0, metavar="N", help="play at N times real time")
    parser.add_argument("--loop", action="store_true", help="repeat the recordings")
    parser.add_argument("--link", type=Path, metavar="PATH", help="a fixed name for the port, as a symlink")
    machine = parser.add_argument_group("the simulated machine")
    machine.add_argument(
        "--fault", choices=ALL_FAULTS, metavar="KIND", help=f"one of {', '.join(ALL_FAULTS)}"
    )
    machine.add_argument("--after", type=float, metavar="SECONDS", help="run healthy for so long first")
    machine.add_argument("--rpm", action="append", metavar="N", help=f"default {_DEFAULT_RPM:g}")
    machine.add_argument("--duration", action="append", metavar="SECONDS", help="endless without it")
    machine.add_argument("--axes", type=int, choices=(1, 2, 3))
    machine.add_argument("--seed", type=int, metavar="N", help="another seed is another machine")
    add_options(parser, "signal")


def execute(args: argparse.Namespace) -> int:
    settings = one_settings(args)
    items, rate_hz, advice = _recordings(args, settings) if args.files else _machine(args, settings)
    if args.wire == "picoquake" and not math.isclose(rate_hz, picoquake.RATE_HZ):
        raise UserError(f"a PicoQuake samples at 4000 Hz, not {rate_hz:g} Hz.\nUse --protocol frames.")
    if args.speed != 1 and args.wire != "frames":
        advice += ["--sample-rate", f"{rate_hz:g}"]
    emulator = Emulator(items, args.wire, args.speed)
    with suppress(KeyboardInterrupt), emulator, _named(emulator.port, args.link) as port:
        command = shlex.join(["edge-diag", "run", "--port", port, *advice])
        record = {"type": "port", "source": port, "port": port, "protocol": args.wire}
        text = f"A sensor is waiting on {port}; Ctrl-C ends it. In another terminal:\n  {command}"
        print(json.dumps(record | {"sample_rate": rate_hz}) if args.json else text, flush=True)
        emulator.wait()
    return 0


def _machine(args: argparse.Namespace, settings: Settings) -> tuple[Iterable[Item], float, list[str]]:
    if args.seed is not None and args.seed < 0:
        raise UsageError("--seed must not be negative.")
    if args.after is not None and not (args.fault and args.after >= 0):
        raise UsageError("--after is the seconds before a fault sets in: give 0 or more, and --fault.")
    rpm = settings.rpm or _DEFAULT_RPM
    rate_hz = settings.sample_rate or (picoquake.RATE_HZ if args.wire == "picoquake" else _DEFAULT_RATE_HZ)
    items = simulated_stream(
        args.fault,
        rpm=rpm,
        rate_hz=rate_hz,
        axes=args.axes or 1,
        seconds=settings.duration,
        seed=args.seed or 0,
        healthy_s=args.after or 0.0,
    )
    advice = _advice(rpm, BEARING, "g" if args.wire == "text" else None)
    return items, rate_hz, [*advice, *OPTIONS.get(args.fault, ())]


def _recordings(args: argparse.Namespace, settings: Settings) -> tuple[Iterable[Item], float, list[str]]:
    for option in ("fault", "after", "rpm", "duration", "axes", "seed"):
        if getattr(args, option) is not None:
            raise UsageError(f"--{option} is for the simulated machine: give either it or recordings.")
    recordings = [open_as_stated(path, settings) for path in find_recordings(args.files)]

    def play() -> Iterator[Item]:
        for number, recording in enumerate(cycle(recordings) if args.loop else recordings):
            if number:
                yield Gap(0.0, "the next recording")
            yield from recording

    first = recordings[0]
    unit = first.format.unit if args.wire == "text" else None
    return play(), first.format.rate_hz, _advice(first.rpm, first.bearing, unit)


def _advice(rpm: float | None, bearing: Bearing | None, unit: str | None) -> list[str]:
    """The options that tell `run` what the wire does not."""
    options = ["--rpm", f"{rpm:g}"] if rpm else []
    if bearing:
        options += [
            "--orders",
            ",".join(f"{x:.4g}" for x in (bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf)),
        ]
    return options + (["--unit", unit] if unit else [])


@contextmanager
def _named(port: str, link: Path | None) -> Iterator[str]:
    if link is None:
        yield port
        return
    # A link that a killed `simulate` left behind may be replaced; nothing else may.
    if link.is_symlink() and str(link.readlink()).startswith("/dev/pts/"):
        link.unlink()
    if os.path.lexists(link):
        raise UserError(f"{link} exists already. Choose another --link.")
    link.symlink_to(port)
    try:
        yield str(link)
    finally:
        if link.is_symlink() and str(link.readlink()) == port:
            link.unlink()
