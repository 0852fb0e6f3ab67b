"""Measures whole commands: memory and start against importing torch, --jobs, and the cost around the monitor.

    python tools/bench_footprint.py              # all of them: some minutes, and 1.2 GB of disk
    python tools/bench_footprint.py start jobs   # these two go by the clock, so they need an idle machine

Exits with 1 if a target is missed. The signals are simulated.
"""

from __future__ import annotations

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from timeit import timeit

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from scipy import fft

import edge
import firmware_bridge
from edge.cli.main import main as edge_diag
from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from edge.recordings import open_recording
from edge.recordings.writer import write_wav
from edge.simulation.stream import BEARING, simulated_stream
from edge.storage.reader import Site
from firmware_bridge.emulator import Emulator
from firmware_bridge.stream import Item

MAX_MIB = 100
MIN_SPEED_UP = 1.7
FILES = 1000
MEMORY_CASES = ((12_000, 1, 1780), (26_667, 3, 600))  # rate in Hz, axes, rpm
COST_CASES = ((12_000, 1, 1780), (26_667, 3, 1480), (97_656, 1, 1480))
COMMAND = [sys.executable, "-m", "edge"]
# VmHWM belongs to the new program alone; ru_maxrss would carry over this process's own peak.
TELL_PEAK = """
import atexit, sys
status = open("/proc/self/status")
atexit.register(lambda: print(status.read().split("VmHWM:")[1].split()[0], file=sys.stderr))
"""
EDGE_DIAG = "from edge.cli.main import main; sys.exit(main())"


def signal(rate_hz: float, axes: int, rpm: float, seconds: float, fault: str | None = None) -> Iterator[Item]:
    """Repeats after 64 s, since simulating takes longer than judging."""
    form, *blocks = simulated_stream(fault, rpm=rpm, rate_hz=rate_hz, axes=axes, seconds=min(seconds, 64))
    yield form
    yield from islice(cycle(blocks), round(len(blocks) * max(1, seconds / 64)))


def options(rpm: float, as_json: bool = True) -> list[str]:
    return ["--rpm", str(rpm), "--bearing", "6205", *["--json"] * as_json]


def learned(folder: Path, rate_hz: float, axes: int, rpm: float) -> Path:
    state, path = folder / f"state-{rate_hz}-{axes}-{rpm}", folder / "healthy.wav"
    if not state.exists():
        write_wav(path, signal(rate_hz, axes, rpm, 64))
        subprocess.check_output([*COMMAND, "learn", path, "--state", state, *options(rpm)])
    return state


def peak_mib(code: str, *arguments: object) -> tuple[float, str]:
    command = [sys.executable, "-c", TELL_PEAK + code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return int(done.stderr.split()[-1]) / 1024, done.stdout


def memory(folder: Path, minutes: float) -> bool:
    torch_mib, _ = peak_mib("import torch")
    limit_mib = min(MAX_MIB, torch_mib / 2)
    peaks: list[float] = []
    print(f"Peak resident memory. Importing torch takes {torch_mib:.0f} MiB; the target is {limit_mib:.0f}.")

    def measure(what: str, *arguments: object, expect: str, code: str = EDGE_DIAG) -> None:
        mib, output = peak_mib(code, *arguments)
        assert expect in output, output[-2000:]
        peaks.append(mib)
        print(f"  {axes} x {rate_hz} Hz, {rpm:4} rpm  {what:42}{mib:6.1f} MiB", flush=True)

    for rate_hz, axes, rpm in MEMORY_CASES:
        state, path = learned(folder, rate_hz, axes, rpm), folder / "long.wav"
        write_wav(path, signal(rate_hz, axes, rpm, 60 * minutes))
        measure(f"replay of {minutes:g} min", "replay", path, *options(rpm), expect='"normal"')
        measure(
            "the same with a baseline", "replay", path, "--state", state, *options(rpm), expect='"normal"'
        )
        path.unlink()
        # Played faster than it can be judged, so that samples always wait in the port's queue.
        for what, fault, on_terminal in (
            ("run, gathering its baseline", None, False),
            ("the same with the terminal's panel", None, True),
            ("run with that baseline, through an alarm", "outer", False),
        ):
            seconds = 45 * max(2, 64 * 60 / rpm)
            with Emulator(signal(rate_hz, axes, rpm, seconds + 8, fault), speed=100) as sensor:
                measure(
                    what,
                    *("run", "--port", sensor.port, "--state", folder / f"run-{rate_hz}-{on_terminal}"),
                    *("--duration", seconds, *options(rpm, as_json=not on_terminal)),
                    expect='"alarm"' if fault else "learned the healthy running",
                    code="sys.stdout.isatty = lambda: True\n" * on_terminal + EDGE_DIAG,
                )
    return max(peaks) <= limit_mib


def seconds_until(command: list[str], word: str) -> float:
    start_s = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout or () if word in line)
        elapsed_s = time.perf_counter() - start_s
        process.communicate()
    return elapsed_s


def start(folder: Path) -> bool:
    write_wav(path := folder / "short.wav", signal(12_000, 1, 1780, 5, "outer"))
    replay = [*COMMAND, "replay", str(path), *options(1780)]
    commands = (
        ([sys.executable, "-uc", "import torch; print('imported')"], "imported"),
        (replay, '"window"'),
        ([*replay, "--state", str(learned(folder, 12_000, 1, 1780))], '"window"'),
    )
    torch_s, *ours_s = np.min([[seconds_until(*each) for each in commands] for _ in range(5)], axis=0)
    print(f"Start to first verdict. Importing torch takes {torch_s:.2f} s; the target is half.")
    for what, seconds in zip(("without a baseline", "with one"), ours_s, strict=True):
        print(f"  {what:20}{seconds:5.2f} s  {seconds / torch_s:4.2f} of that")
    return bool(max(ours_s) <= torch_s / 2)


def jobs(folder: Path) -> bool:
    (archive := folder / "archive").mkdir()
    faults = (None, "outer", None, "inner", "ball")
    for number in range(FILES):
        path = archive / f"{number}.wav"
        if number < len(faults):
            write_wav(path, signal(12_000, 1, 1780, 10, faults[number]))
        else:
            path.hardlink_to(archive / f"{number % len(faults)}.wav")

    def timed(count: int) -> tuple[float, float]:
        before = os.times()
        with (folder / f"jobs-{count}.jsonl").open("w") as output:
            command = [*COMMAND, "replay", str(archive), *options(1780), "--jobs", str(count)]
            subprocess.run(command, stdout=output, check=True)
        spent = np.subtract(os.times(), before)
        return spent[4], spent[2] + spent[3]  # by the clock, and of the children's processor time

    (one_s, one_used_s), (two_s, two_used_s) = np.min([[timed(1), timed(2)] for _ in range(2)], axis=0)
    assert (folder / "jobs-1.jsonl").read_bytes() == (folder / "jobs-2.jsonl").read_bytes()
    print(f"{FILES} files of 10 s at 12 kHz: {one_s:.1f} s with one job and {two_s:.1f} s with two.")
    print(f"  {one_s / two_s:.2f} times as fast; the target is {MIN_SPEED_UP}")
    print(f"  They used {one_used_s:.1f} and {two_used_s:.1f} s of processor time")
    if busy := one_s > 1.1 * one_used_s:
        print("  One job had to wait for a core, so the ratio says nothing. Repeat it on an idle machine")
    return not busy and bool(one_s / two_s >= MIN_SPEED_UP)


def cost(folder: Path) -> bool:
    """Start-up is taken out, as the difference between a long file and a short one."""
    print("Processor time for a second of signal, with speed, bearing and baseline, in rfft of that signal.")
    for rate_hz, axes, rpm in COST_CASES:
        state, long_s, short_s = learned(folder, rate_hz, axes, rpm), 128, 8
        replays, monitors = [], []
        for seconds in (long_s, short_s):
            write_wav(path := folder / f"{seconds}.wav", signal(rate_hz, axes, rpm, seconds))
            replays.append(partial(replay_quietly, [str(path), "--state", str(state), *options(rpm)]))
            monitor = Monitor(load_model(), Site(state).memory())
            monitors.append(partial(monitor_alone, monitor, rpm, list(open_recording(str(path)))))
        axis = np.random.default_rng(0).random(fft.prev_fast_len(2 * rate_hz, real=True), np.float32)
        measures: list[Callable[[], object]] = [*replays, *monitors, *[partial(fft.rfft, axis)] * 10]
        times = np.min(
            [[timeit(job, timer=time.process_time, number=1) for job in measures] for _ in range(5)], axis=0
        )
        fft_s = axes * times[4:].min() * rate_hz / len(axis)
        whole, alone = (times[0:4:2] - times[1:4:2]) / (long_s - short_s) / fft_s
        print(
            f"  {axes} x {rate_hz} Hz  replay --json {whole:5.1f}  the monitor alone {alone:5.1f}  "
            f"reading and printing {whole - alone:4.1f}"
        )
    return True


def replay_quietly(arguments: list[str]) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        assert edge_diag(["replay", *arguments]) == 0


def monitor_alone(monitor: Monitor, rpm: float, items: list[Item]) -> None:
    monitor.begin("", Machine(rpm, bearings=(BEARING,)))
    for item in items:
        monitor.feed(item)
    monitor.end()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="start|memory|jobs|cost")
    parser.add_argument("--minutes", type=float, default=60, help="of the WAV file for `memory`")
    args = parser.parse_args()
    measures: dict[str, Callable[[Path], bool]]
    measures = {"start": start, "memory": partial(memory, minutes=args.minutes), "jobs": jobs, "cost": cost}
    if unknown := set(args.names) - measures.keys():
        parser.error(f"there is no measure {unknown.pop()!r}")
    for package in (edge, firmware_bridge):  # as installing does, and as it did for torch
        compileall.compile_dir(package.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        met = [measures[name](Path(folder)) for name in args.names or measures]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
