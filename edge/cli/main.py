"""Finds the command, loads only its module, and turns errors into messages and an exit status.

A command's module has a docstring, `configure(parser)` and `execute(args) -> int`.
"""

from __future__ import annotations

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import ModuleType

from edge.live.signals import ending_signals
from firmware_bridge.errors import UsageError, UserError

COMMANDS = {
    "demo": "see the whole story without hardware",
    "run": "monitor a sensor",
    "replay": "diagnose recordings",
    "import": "store a route's dated recordings in their points' histories",
    "learn": "add healthy signal to a baseline",
    "inspect": "list a file's channels",
    "simulate": "play a sensor on a pseudo-terminal",
    "record": "save a sensor's stream as WAV",
    "ports": "list serial ports and what is wrong with them",
    "status": "show what is known about a measuring point",
    "ack": "record who has seen an alarm",
    "confirm": "say what was really found, and learn from it",
    "accept": "take a changed state as the new normal",
    "rollback": "undo an adaptation, an accept or a confirmation",
    "backup": "write a point's state to one file",
    "restore": "bring a backup back, or give what was learned to a twin machine",
    "notify": "send a test notification",
    "report": "write an HTML report",
    "csv": "write trends or events for a spreadsheet",
    "serve": "serve the live page",
    "bench": "measure how many sensors this board can carry",
}
_MODULES = {"import": "import_files", "csv": "csv_file"}  # Python has these names already
WORKSTATION_COMMANDS = {
    "manifest": "list a fleet's clips, or a public data set's files, for training",
    "train": "train a model (extra: train)",
    "export": "write a trained model as a bundle (extra: train)",
    "evaluate": "run an evaluation protocol (extra: train)",
}


def main(argv: Sequence[str] | None = None) -> int:
    # The matrices are small: a BLAS thread pool only costs start-up time and idle spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for number in set(ending_signals()) - {signal.SIGINT}:
        signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not fail for the terminal's encoding
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("error: out of memory. docs/reference.md#limits says what a signal needs.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("error: interrupted before the job was done", file=sys.stderr)
        return 1


def _dispatch(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="edge-diag", description="Bearing fault diagnosis on the device.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in (COMMANDS | WORKSTATION_COMMANDS).items():
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        if argv[:1] == [name]:
            module = _load(name)
            command.description = module.__doc__
            module.configure(command)
            command.add_argument("--json", action="store_true", help="print JSON Lines")
            return int(module.execute(command.parse_intermixed_args(argv[1:])))
    if parser.parse_args(argv).version:
        from importlib.metadata import version

        print(f"edge-diag {version('edge-diag')}")
        return 0
    parser.print_help(sys.stderr)
    return 2


def _load(name: str) -> ModuleType:
    if name in COMMANDS:
        return importlib.import_module(f"edge.cli.{_MODULES.get(name, name)}")
    from importlib.metadata import entry_points

    try:
        return importlib.import_module(entry_points(group="edge_diag.commands")[name].module)
    except ModuleNotFoundError as error:
        raise UserError(
            f"`{name}` runs on a workstation and needs {error.name}, which is not installed.\n"
            'In a clone of edge-diag, run: pip install ".[train]"'
        ) from error
