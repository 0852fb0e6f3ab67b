"""Signals, wires and streams for the bridge's tests."""

import os
import threading
import time
import tty
from contextlib import suppress
from itertools import pairwise

import numpy as np

from firmware_bridge.protocols.messages import Rows
from firmware_bridge.protocols.senders import FrameSender
from firmware_bridge.receiver import Packed
from firmware_bridge.stream import Block, Format, Notice


def noise(samples, axes=3, seed=0):
    """In steps of 1/256, which every protocol but text carries exactly."""
    return (np.rint(np.random.default_rng(seed).normal(0, 256, (samples, axes))) / 256).astype(np.float32)


def frame_chunks(samples, rate_hz=12_000, step=None, **options):
    sender, step = FrameSender(**options), step or round(rate_hz / 100)
    sender.begin(Format(rate_hz, tuple("xyz"[: samples.shape[1]]), "g"))
    return [sender.send(samples[start : start + step]) for start in range(0, len(samples), step)]


def lines(samples, form=None, end="\r\n"):
    form = form or ",".join(["{:.4f}"] * samples.shape[1])
    return [(form.format(*row) + end).encode() for row in samples.tolist()]


def cut(data, cuts):
    edges = [0, *sorted(at % (len(data) + 1) for at in cuts), len(data)]
    return [data[start:stop] for start, stop in pairwise(edges)]


def decode(decoder, pieces):
    return [message for piece in pieces for message in decoder.feed(piece)]


def of(items, kind):
    return [item for item in items if isinstance(item, kind)]


def notices(items, event):
    return [notice.reason for notice in of(items, Notice) if notice.event == event]


def values(items):
    parts = [rows.values * np.float32(rows.scale) for rows in of(items, Rows)]
    parts += [packed.unpack().samples for packed in of(items, Packed)]
    parts += [block.samples for block in of(items, Block)]
    return np.concatenate(parts) if parts else np.empty((0, 0))


def take(sensor, until, timeout_s=20):
    """Items up to the one for which `until` holds, or up to so many samples."""
    items, samples, deadline = [], 0, time.monotonic() + timeout_s
    for item in sensor:
        items.append(item)
        samples += len(item.samples) if isinstance(item, Block) else 0
        if until(item) if callable(until) else samples >= until:
            return items
        assert time.monotonic() < deadline, [item for item in items if not isinstance(item, Block)][-5:]
    return items


class Board:
    """The far end of a pseudo-terminal, for bytes that no emulator would send."""

    def __init__(self):
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        os.set_blocking(self.master, False)
        self.port = os.ttyname(self.slave)
        self._unplugged = threading.Event()
        self._thread = None

    def play(self, chunks, interval_s=0.01):
        def run():
            start = time.monotonic()
            for number, chunk in enumerate(chunks):
                if self._unplugged.wait(max(0, start + number * interval_s - time.monotonic())):
                    return
                while chunk and not self._unplugged.is_set():
                    with suppress(BlockingIOError):
                        chunk = chunk[os.write(self.master, chunk) :]
                    if chunk:
                        start += 0.005  # time spent unheard is not made up for
                        time.sleep(0.005)

        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()

    def heard(self):
        with suppress(BlockingIOError):
            return os.read(self.master, 4096)
        return b""

    def unplug(self):
        if not self._unplugged.is_set():
            self._unplugged.set()
            if self._thread:
                self._thread.join()
            os.close(self.master)
            os.close(self.slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()


def ringing(samples, axes=3, seed=0):
    """Noise through a resonance, with gravity on the third axis."""
    hiss = np.random.default_rng(seed).normal(size=(axes, samples + 63))
    ring = 0.9 ** np.arange(64) * np.sin(0.8 * np.arange(64))
    signal = np.array([np.convolve(axis, ring, "valid") for axis in hiss]).T / 4
    return (signal + np.array([0, 0, 1])[:axes]).round(4)
