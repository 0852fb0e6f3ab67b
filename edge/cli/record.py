"""Save a sensor's stream as a WAV file that replays with its rate, unit and gaps. Ctrl-C ends it."""

from __future__ import annotations

import argparse
import json
import signal
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from edge.cli.options import add_options, one_settings
from edge.files import check_suffix
from edge.live.duration import first_seconds
from edge.live.inputs import BETWEEN_SNAPSHOTS, open_input
from edge.live.signals import drop_lost_terminal, ending_signals
from edge.recordings.writer import write_wav
from edge.records import event
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.stream import Block, Format, Gap, Item, Notice, Silence

_PATIENCE_S = 15.0  # longer than any board takes to start


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="the WAV file to write")
    parser.add_argument("--out", type=Path, metavar="FILE", help="the same as FILE")
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    parser.add_argument("--name", action="append", metavar="POINT", help="which of a config file's points")
    add_options(parser, "port", "signal")


def execute(args: argparse.Namespace) -> int:
    settings = one_settings(args)
    path, link = args.file or args.out, settings.link()
    if path is None or (args.file and args.out):
        raise UsageError("name one file to write, as in: edge-diag record pump.wav --port /dev/ttyACM0")
    check_suffix(path, ".wav", ".wave", ".rf64")
    if path.is_file() and path.stat().st_size and not args.force:
        raise UserError(f"{path} exists already. Choose another name, or replace it with --force.")
    take = _Take(link.port, args.json)
    with open_input(settings, measure_first=True, resume=False) as sensor:
        # A signal only stops the stream, so it cannot interrupt the writing of the file.
        for number in ending_signals():
            signal.signal(number, lambda *_: sensor.stop())
        print(f"Recording {link.port} to {path}; Ctrl-C ends it.", file=sys.stderr)
        write_wav(path, take.items(first_seconds(sensor, settings.duration)))
    drop_lost_terminal()
    assert take.format is not None
    rate_hz, axes, unit = take.format.rate_hz, take.format.axes, take.format.unit
    record = {"type": "recording", "source": link.port, "path": str(path), "seconds": round(take.seconds, 3)}
    record |= {"sample_rate": rate_hz, "axes": list(axes), "unit": unit, "gaps": take.gaps}
    text = (
        f"Saved {take.seconds:.1f} s of {', '.join(axes)} at {rate_hz:g} Hz in {path}. "
        f"Unit: {unit or 'unknown (--unit states it)'}. Gaps: {take.gaps}."
    )
    print(json.dumps(record) if args.json else text)
    return 0


class _Take:
    """Passes a stream on, and tells the user what happens to it."""

    def __init__(self, port: str, as_json: bool) -> None:
        self._port = port
        self._as_json = as_json
        self.format: Format | None = None
        self.seconds = 0.0
        self.gaps = 0

    def items(self, stream: Iterable[Item]) -> Iterator[Item]:
        for item in stream:
            if isinstance(item, Block) and self.format:
                self.seconds += len(item.samples) / self.format.rate_hz
            elif isinstance(item, Format):
                self.format = item
            elif isinstance(item, Gap) and item is not BETWEEN_SNAPSHOTS:
                self.gaps += 1
                self._tell("gap", item.reason)
            elif isinstance(item, Notice):
                self._tell(item.event, item.reason)
            elif isinstance(item, Silence) and item.seconds > _PATIENCE_S:
                saved = f" The first {self.seconds:.1f} s are saved." if self.seconds else ""
                raise UserError(f"no samples for {item.seconds:.0f} s: {item.reason}.{saved}")
            yield item

    def _tell(self, name: str, reason: str) -> None:
        if self._as_json:
            print(json.dumps(event(self._port, self.seconds, name, reason)), flush=True)
        else:
            print(f"{self.seconds:7.1f} s  {reason}", file=sys.stderr)
