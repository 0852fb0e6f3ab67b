"""Measures the link on a pseudo-terminal: decoding against a pyserial readline() loop, and a soak.

    python tools/bench_link.py              # the ratios, and the cost of a silent port
    python tools/bench_link.py --soak 240   # three axes at 26,667 Hz into a monitor that learns from them

The sensor is another process, so the processor times are the reader's alone.
"""

from __future__ import annotations

import argparse
import fcntl
import multiprocessing
import os
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

import numpy as np
import serial

from edge.simulation.stream import simulated_stream
from firmware_bridge.protocols.senders import FrameSender
from firmware_bridge.source import Link, Sensor
from firmware_bridge.stream import Block, Format, Gap, Samples, Silence

FORMAT = Format(26_667.0, ("x", "y", "z"), "g")
FRAME_SAMPLES = 64  # as the reference firmware sends them
TARGETS = {"frames": 100, "text": 20, "labelled text": 20}
ROUNDS = 5
USB_SLACK_S = 0.057  # of this stream; a pseudo-terminal would hold twice as much
SHOWN_BYTES = 4095  # a terminal shows no more of what waits in it
FULLEST = multiprocessing.Value("d", 0.0, lock=False)  # seconds of signal that waited for the reader


def pattern() -> Samples:
    """A healthy machine, in steps that frames carry exactly. It repeats after 9.6 s."""
    stream = simulated_stream(rate_hz=FORMAT.rate_hz, axes=3, seconds=10)
    signal = np.concatenate([item.samples for item in stream if isinstance(item, Block)])
    counts = np.rint(signal[: 4000 * FRAME_SAMPLES] * 8000 / np.abs(signal).max())
    return np.asarray(counts / 32768, np.float32)


def frames() -> Iterator[bytes]:
    sender, parts = FrameSender(), pattern().reshape(-1, FRAME_SAMPLES, 3)
    sender.begin(FORMAT)
    return (sender.send(parts[number % len(parts)]) for number in count())


def flood(master: int, kind: str) -> None:
    """Send as fast as the reader takes it."""
    line = "x:%.4f,y:%.4f,z:%.4f\r\n" if kind == "labelled text" else "%.4f,%.4f,%.4f\r\n"
    if kind == "frames":
        wire = b"".join(chunk for chunk, _ in zip(frames(), range(20_000), strict=False))
    else:
        wire = "".join(line % tuple(row) for row in pattern()[:64_000].tolist()).encode()
    while True:
        os.write(master, wire)


def real_time(master: int, port: str) -> None:
    """Send on time, as a sensor does: what finds no room in a USB serial port's buffers is lost."""
    slave, chunks = os.open(port, os.O_RDONLY | os.O_NOCTTY), frames()
    time.sleep(0.5)
    due_s, waiting = time.monotonic(), 0
    for chunk in chunks:
        due_s += FRAME_SAMPLES / FORMAT.rate_hz
        # A sensor is never late. Where this process is, it must not make up for that in a burst.
        due_s = max(due_s, time.monotonic() - 0.005)
        time.sleep(max(0.0, due_s - time.monotonic()))
        shown = int.from_bytes(fcntl.ioctl(slave, termios.FIONREAD, bytes(4)), sys.byteorder)
        waiting = shown if shown < SHOWN_BYTES else max(waiting, shown)
        if waiting + len(chunk) <= USB_SLACK_S * len(chunk) * FORMAT.rate_hz / FRAME_SAMPLES:
            waiting += os.write(master, chunk)
            FULLEST.value = max(FULLEST.value, waiting / len(chunk) * FRAME_SAMPLES / FORMAT.rate_hz)


@contextmanager
def board(send: Callable[[int, str], None], kind: str = "") -> Iterator[str]:
    """`send` gets the `kind` of stream, or else the port's name."""
    master, slave = os.openpty()
    tty.setraw(slave)
    process = multiprocessing.get_context("fork").Process(
        target=send, args=(master, kind or os.ttyname(slave)), daemon=True
    )
    process.start()
    try:
        yield os.ttyname(slave)
    finally:
        process.kill()
        process.join()
        os.close(master)
        os.close(slave)


def readline_rate() -> float:
    with board(flood, "text") as port, serial.Serial(port, timeout=5) as link:
        link.readline()
        start_s = time.process_time()
        samples = [[float(field) for field in link.readline().split(b",")] for _ in range(5000)]
        return len(samples) / (time.process_time() - start_s)


def sensor_rate(kind: str) -> float:
    wanted, samples = (1_200_000 if kind == "frames" else 300_000), 0
    with board(flood, kind) as port, Sensor(Link(port, rate_hz=FORMAT.rate_hz)) as sensor:
        start_s = time.process_time()
        for item in sensor:
            samples += len(item.samples) if isinstance(item, Block) else 0
            if samples >= wanted:
                break
        return samples / (time.process_time() - start_s)


def silent_load(seconds: float = 5.0) -> float:
    with board(lambda *_: time.sleep(60)) as port, Sensor(Link(port)) as sensor:
        start_s = time.process_time()
        waited_s = next(
            item.seconds for item in sensor if isinstance(item, Silence) and item.seconds > seconds
        )
        return (time.process_time() - start_s) / waited_s


def compare() -> bool:
    rounds = [[readline_rate(), *map(sensor_rate, TARGETS)] for _ in range(ROUNDS)]
    baseline, *rates = np.median(rounds, axis=0).tolist()
    print(f"Three-axis samples per processor second, median of {ROUNDS} rounds:")
    print(f"{'readline() loop':16}{baseline:12,.0f}")
    for (kind, target), rate in zip(TARGETS.items(), rates, strict=True):
        print(f"{kind:16}{rate:12,.0f}  {rate / baseline:5.0f} times (target {target})")
    load = silent_load()
    print(f"A silent port takes {load:.2%} of a core (target under 1%)")
    return load < 0.01 and all(r >= t * baseline for r, t in zip(rates, TARGETS.values(), strict=True))


def soak(seconds: float) -> bool:
    from edge.baseline.memory import Memory
    from edge.machine.components import Bearing, Machine
    from edge.model.bundle import load_model
    from edge.monitor.pipeline import Monitor

    monitor, sent = Monitor(load_model(), Memory()), pattern()
    monitor.begin("soak", Machine(1780, bearings=(Bearing.from_geometry(9, 7.94, 39.04),)))
    samples = lost = wrong = gaps = windows = 0
    events: list[str] = []
    with board(real_time) as port, Sensor(Link(port, rate_hz=FORMAT.rate_hz)) as sensor:
        start_s, own_s = time.process_time(), time.thread_time()
        for item in sensor:
            records = monitor.feed(item)
            windows += sum(record["type"] == "window" for record in records)
            events += [f"{r['event']} at {r['t']:.0f} s" for r in records if r["type"] == "event"]
            if isinstance(item, Gap):
                gaps, lost = gaps + 1, lost + round(item.seconds * FORMAT.rate_hz)
            if isinstance(item, Block):
                at = np.arange(len(item.samples)) + samples + lost
                expected = sent.take(at, axis=0, mode="wrap")
                wrong += int(np.any(item.samples != expected, axis=1).sum())
                samples += len(item.samples)
            if samples >= seconds * FORMAT.rate_hz:
                break
        reading_s = time.process_time() - start_s - (time.thread_time() - own_s)
    print(f"{samples:,} samples: {wrong} wrong or out of place, {lost} lost in {gaps} gaps")
    print(f"{windows} windows were judged; reading took {reading_s / seconds:.1%} of a core")
    print(f"At most {FULLEST.value * 1e3:.0f} of {USB_SLACK_S * 1e3:.0f} ms waited for the reader")
    print("Events:", ", ".join(events[:12]))
    return not wrong and not gaps


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--soak", type=float, metavar="SECONDS")
    seconds = parser.parse_args().soak
    return 0 if (soak(seconds) if seconds else compare()) else 1


if __name__ == "__main__":
    sys.exit(main())
