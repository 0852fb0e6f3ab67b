"""A USB-audio accelerometer or a sound card as a sensor."""

from __future__ import annotations

import json
import os
import select
import threading
import time
from contextlib import suppress
from importlib.util import find_spec

import numpy as np

from edge.indicators.levels import M_S2_PER_UNIT
from edge.live.children import start_module
from edge.live.inputs.audio_process import BLOCK_FRAMES
from edge.live.inputs.digiducer import calibration
from edge.settings.values import AUDIO
from firmware_bridge.backlog import Attached, Backlog
from firmware_bridge.channels import choose
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.link import Link
from firmware_bridge.receiver import Packed
from firmware_bridge.stream import Format, Gap, Notice, Unit, in_base_unit
from firmware_bridge.threaded import ThreadedInput

START_S = 20.0
STALL_S = 4.0  # a block is due every 0.1 s, and every 0.5 s at 8 kHz
REOPEN_EVERY_S = 2.0
OVERRUN = Gap(0.0, "the sound device overran its buffer: the computer is too busy, or the USB link too slow")
_LARGEST = 1 - 2.0**-15  # of a 16-bit converter's samples
_NO_SAMPLES = "the sound device sends no samples: check its cable"
# Listing the devices opens each for a moment, which would hide it from another point.
_OPENING = threading.Lock()


class AudioInput(ThreadedInput):
    def __init__(self, link: Link, sensitivity_mv_g: float | None = None) -> None:
        if not find_spec("sounddevice"):
            raise UserError(
                'sound devices need an extra. In a clone of edge-diag, run: pip install ".[audio]"'
            )
        super().__init__(Backlog(), _NO_SAMPLES)
        self._link, self._sensitivity_mv_g = link, sensitivity_mv_g

    def __enter__(self) -> AudioInput:
        self._open()
        super().__enter__()
        return self

    def _open(self) -> None:
        link = self._link
        request = {"name": link.port.removeprefix(AUDIO), "rate_hz": link.rate_hz}
        with _OPENING:
            self._process, self._buffer = start_module("edge.live.inputs.audio_process"), bytearray()
            try:
                assert self._process.stdin
                with suppress(BrokenPipeError):
                    self._process.stdin.write(json.dumps(request).encode() + b"\n")
                while b"\n" not in self._buffer:
                    if not self._receive(START_S):
                        raise UserError(
                            f"{link.port}: the sound system hangs or has crashed. Replug the device; "
                            "`python -m sounddevice` shows its own messages."
                        )
                line, _, self._buffer = self._buffer.partition(b"\n")
                device = json.loads(line)
                if "error" in device:
                    raise UserError(f"cannot open {link.port!r}: {device['error']}.")
                self._adopt(device["name"], device["rate_hz"], device["channels"])
            except BaseException:
                self._close()
                raise

    def _adopt(self, name: str, rate_hz: float, channels: int) -> None:
        names = [f"ch{index}" for index in range(channels)]
        axes, tacho = choose(names, self._link.channels, self._link.tacho)
        unit, gains, remark = self._scaling(name, channels)
        self._rate_hz, self._channels, self._axes = rate_hz, channels, len(axes)
        self._columns = axes if tacho is None else [*axes, tacho]
        self._gains = np.array([gains[column] for column in self._columns], np.float32)
        used = tuple(names[column] for column in axes)
        form = Format(rate_hz, used, unit, _LARGEST * min(gains[column] for column in axes))
        known = calibration(name)
        using = Notice("channel", f"using {', '.join(used)} of {name!r} at {rate_hz:g} Hz, {remark}")
        self._backlog.put([Attached(known.identity if known else None), form, using])

    def _scaling(self, name: str, channels: int) -> tuple[Unit | None, list[float], str]:
        """The unit, what a sample of 1.0 stands for on each channel, and that in words."""
        known, mv_g = calibration(name), self._sensitivity_mv_g
        if mv_g and not (known and known.unit == "V"):
            raise UsageError(f"--sensitivity is for a 485B39, and {name!r} is none. Leave it out.")
        if known is None or channels > len(known.full_scales):
            unit, gain = in_base_unit(self._link.unit)
            remark = (
                f"with full scale as 1 {self._link.unit}" if unit else "without a calibration or velocity"
            )
            return unit, [gain] * channels, remark
        if known.unit == "m/s2":
            return (
                "g",
                [each / M_S2_PER_UNIT["g"] for each in known.full_scales],
                "in g by its own calibration",
            )
        if mv_g:
            return "g", [1000 * each / mv_g for each in known.full_scales], f"in g at {mv_g:g} mV/g"
        return None, list(known.full_scales), "in volts: for velocity, give --sensitivity in mV/g"

    def _close(self) -> None:
        with self._process:
            self._process.kill()

    def _receive(self, timeout_s: float) -> bool:
        """False if the device is gone or stalled, or the input was stopped."""
        assert self._process.stdout
        descriptor, deadline_s = self._process.stdout.fileno(), time.monotonic() + timeout_s
        while not select.select([descriptor], [], [], 0.2)[0]:
            if self._stopped.is_set() or time.monotonic() > deadline_s:
                return False
        self._buffer += (data := os.read(descriptor, 65_536))
        return bool(data) and not self._stopped.is_set()

    def _read(self) -> None:
        while True:
            try:
                while self._receive(STALL_S):
                    self._take_blocks()
            finally:
                self._close()
            self._why_silent = f"the connection to {self._link.port} was lost"
            self._backlog.put([Gap(0.0, self._why_silent)])
            if not self._reopen():
                return

    def _take_blocks(self) -> None:
        size = 1 + 4 * BLOCK_FRAMES * self._channels
        while len(self._buffer) >= size:
            overrun, frames = self._buffer[0], np.frombuffer(self._buffer[1:size], np.float32)
            del self._buffer[:size]
            values = frames.reshape(-1, self._channels)[:, self._columns] * self._gains
            # The hole is somewhere inside the block that reports it.
            self._backlog.put(
                [OVERRUN if overrun else Packed(values, 1.0, self._axes, len(values) / self._rate_hz)]
            )

    def _reopen(self) -> bool:
        while not self._stopped.wait(REOPEN_EVERY_S):
            try:
                self._open()
            except UserError as error:
                self._why_silent = " ".join(str(error).split()).rstrip(".")
            else:
                self._why_silent = _NO_SAMPLES
                self._backlog.put([Notice("reconnected", f"the sensor is back on {self._link.port}")])
                return True
        return False
