"""A point's health as Modbus registers. In each code 0 is "not known", so a blank is never healthy."""

from __future__ import annotations

import math
import struct
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from edge.outputs.health import Health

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
    now = time.monotonic()
    window: Mapping[str, Any] = health.current_window or {}
    judged = bool(window.get("label"))
    # A standing alarm or finding outlasts a silent sensor. Their absence needs a verdict.
    state = "alarm" if health.severity else window.get("state")
    if state == "alarm" and not health.severity:  # a person has just ended it
        state = None
    kind = severity = "none" if judged and state else None
    for gravest in health.findings[:1]:
        # A bundle may have classes of its own.
        kind = gravest["kind"] if gravest["kind"] in KINDS else "unexplained"
        severity = gravest["severity"]
    codes = (
        STATES.index(state),
        SEVERITIES.index(health.severity or severity),
        KINDS.index(kind),
        int(judged),
        min(int(now - health.verdict_at), NEVER) if health.has_verdict else NEVER,
        int(now) % 0x10000,
        ZONES.index(window.get("zone")),
        UNITS.index(window.get("unit")),
    )
    with np.errstate(over="ignore"):
        levels = np.array([math.nan if window.get(key) is None else window[key] for key in LEVELS], ">f4")
    used = [*codes, *struct.unpack(f">{2 * len(LEVELS)}H", levels.tobytes())]
    return used + [0] * (REGISTERS_PER_POINT - len(used))
