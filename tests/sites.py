"""Simulated measuring points, and a `run` in the background, for tests of the state and the outputs."""

import json
import queue
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from support import COMMAND

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.cli.main import main
from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from edge.outputs.health import Health
from edge.records import event
from edge.simulation.stream import BEARING, simulated_stream
from edge.storage.editor import Change, edit
from edge.storage.reader import Snapshot

MACHINE = Machine(rpm=1780.0, bearings=(BEARING,))
OPTIONS = ("--rpm", 1780, "--geometry", "6205=9,7.94,39.04")
model = cache(load_model)


@cache
def signal(fault=None, seconds=20):
    return tuple(simulated_stream(fault, seconds=seconds))


@cache
def healthy_memory():
    return actions.learn(model(), Memory(), [("healthy", MACHINE, signal(seconds=60))])[0]


@cache
def monitored(fault=None):
    """What a commissioned monitor gives for each item: the item, the records, the memory and the signal."""
    monitor = Monitor(model(), healthy_memory())
    monitor.begin("port", MACHINE)
    return [(item, monitor.feed(item), monitor.memory, monitor.last_signal) for item in signal(fault, 32)]


def last_window(fault=None):
    return [r for _, records, *_ in monitored(fault) for r in records if r["type"] == "window"][-1]


def standing(kind, severity, **more):
    return {"kind": kind, "part": None, "severity": severity, "evidence": "FTF", "began": None, **more}


def health_of(name="p", window=None, findings=(), age_s=0, rest_s=0):
    """A point's health after this window, with these standing findings."""
    known = Snapshot.at_start(name, MACHINE, rest_s)
    alarm = next((each for each in findings if each["severity"] != "watch"), None)
    changed = next((each["evidence"] for each in findings if each["severity"] == "watch"), None)
    overview = known.overview | {"alarm": alarm, "changed": changed, "findings": list(findings)}
    health = Health(replace(known, overview=overview))
    health.note([window] if window else [])
    health.window_at -= age_s
    health.verdict_at -= age_s
    return health


def commissioned(folder, memory=None):
    edit(
        folder, lambda _: Change(memory or healthy_memory(), event("test", 0, "learned", "from a simulation"))
    )
    return folder


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(look, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Run:
    def __init__(self, process):
        self.process, self.seen, self._lines = process, [], queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(json.loads(line))
        self._lines.put(None)

    def until(self, **fields):
        """The next record that has these fields."""
        deadline = time.monotonic() + 40
        while True:
            record = self._lines.get(timeout=max(0.01, deadline - time.monotonic()))
            assert record is not None, self.process.stderr.read()
            self.seen.append(record)
            if fields.items() <= record.items():
                return record


@contextmanager
def running(*arguments, **options):
    command = [*COMMAND, "run", "--json", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        run = Run(process)
        try:
            yield run
        finally:
            process.terminate()
            try:
                process.wait(15)
            finally:
                process.kill()
                run._reader.join()


def command(capsys, *arguments):
    """Runs it in this process. Returns the exit status, and the records or else the error."""
    status = main([*map(str, arguments), "--json"])
    out, error = capsys.readouterr()
    return status, error if status else [json.loads(line) for line in out.splitlines()]
