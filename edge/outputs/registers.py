"""A point's health as Modbus registers. In each code 0 is "not known", so a blank is never healthy."""

from __future__ import annotations

import math
import struct
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from edge.outputs.health import Health
from edge.outputs.verdict import of_point

REGISTERS_PER_POINT = 40
NEVER = 0xFFFF
# A code is its position. PLC programs rely on these: add at the end only.
STATES = (None, "ok", "learning", "changed", "alarm", "stopped", "sensor_fault", "speed_unstable")
SEVERITIES = (None, "none", "watch", "warning", "danger")
KINDS = (
    *(None, "none", "unexplained", "outer", "inner", "ball", "cage", "bearing", "lubrication"),
    *("unbalance", "misalignment", "looseness", "gear", "belt", "vanes", "electrical"),
)
ZONES = (None, "A", "B", "C", "D")
UNITS = (None, "g", "m/s2")
LEVELS = ("velocity_mm_s", "rpm", "rms", "peak", "crest_factor", "kurtosis", "fault_db", "score_ods")


def registers(health: Health) -> list[int]:
    now = health.snapshot()
    said = of_point(now)
    window: Mapping[str, Any] = said.window or {}
    judged = bool(window.get("label"))
    # A standing alarm or finding outlasts a silent sensor. Their absence needs a verdict.
    kind = severity = "none" if judged and said.state else None
    if said.finding:
        # A bundle may have classes of its own.
        kind = said.finding["kind"] if said.finding["kind"] in KINDS else "unexplained"
        severity = said.finding["severity"]
    codes = (
        STATES.index(said.state),
        SEVERITIES.index(severity),
        KINDS.index(kind),
        int(judged),
        NEVER if now.verdict_age_s is None else min(int(abs(now.verdict_age_s)), NEVER),
        int(time.monotonic()) % 0x10000,
        ZONES.index(window.get("zone")),
        UNITS.index(window.get("unit")),
    )
    with np.errstate(over="ignore"):
        levels = np.array([math.nan if window.get(key) is None else window[key] for key in LEVELS], ">f4")
    used = [*codes, *struct.unpack(f">{2 * len(LEVELS)}H", levels.tobytes())]
    return used + [0] * (REGISTERS_PER_POINT - len(used))
