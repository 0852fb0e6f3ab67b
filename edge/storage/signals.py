"""One window of raw signal, and its form in storage."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

import numpy as np

from edge.baseline.format_1 import upgraded_record
from edge.records import WindowRecord
from firmware_bridge.stream import Format, Samples


@dataclass(frozen=True)
class Signal:
    time: float  # Unix time
    window: WindowRecord  # the verdict on these very samples
    format: Format
    samples: Samples  # shape (samples, axes)

    def to_bytes(self) -> bytes:
        header = json.dumps({"time": self.time, "window": self.window, "format": asdict(self.format)})
        return header.encode() + b"\n" + self.samples.astype("<f4", copy=False).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Signal:
        line, _, raw = data.partition(b"\n")
        header = json.loads(line)
        form = Format(**header["format"] | {"axes": tuple(header["format"]["axes"])})
        return cls(
            header["time"],
            upgraded_record(header["window"]),
            form,
            np.frombuffer(raw, "<f4").reshape(-1, len(form.axes)),
        )
