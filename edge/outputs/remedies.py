"""What to do about each kind of finding."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from edge.records import Grade
from edge.storage.events import iso_outlook, iso_time

_BEARING: dict[Grade, str] = {
    "watch": "Check the lubrication, and watch the trend.",
    "warning": "Check the lubrication now, and plan to inspect or replace the bearing at the next stop.",
    "danger": "Stop the machine as soon as it is safe to, and inspect or replace the bearing.",
}
_BEARING_CAUSES = {
    "outer": "Look for overload, misalignment or a poor fit in the housing.",
    "inner": "Look for unbalance, or a fit on the shaft that is too tight or too loose.",
    "ball": "Look for dirt in the lubricant.",
    "cage": "A cage can fail with little more warning, so do not wait long.",
}
_WHEN: dict[Grade, str] = {
    "watch": "Watch the trend. When it suits,",
    "warning": "At the next stop,",
    "danger": "Stop the machine as soon as it is safe to. Then",
}
_AT_A_STOP = {
    "unbalance": "clean the rotor and look for lost or worn parts. If it is sound, check the shaft's runout, "
    "and have the rotor balanced.",
    "misalignment": "check the coupling and the feet, and align the shafts. Allow for thermal growth.",
    "looseness": "tighten the bolts of the feet and the bearing housings. Look for cracks in the base, and "
    "for play in the bearings' seats.",
    "gear": "inspect the teeth of this stage, and look for metal in the oil.",
    "belt": "check the belt for wear, cracks and tension, and the pulleys for wear and alignment.",
    "electrical": "measure the currents of the phases, check the motor for a soft foot, and have its air gap "
    "and windings tested.",
}
_WHILE_RUNNING = {
    "vanes": "Check the flow first: a throttled valve, a blocked inlet or a duty far from the design point. "
    "If that is right, inspect the vanes and their gap to the casing.",
    "lubrication": "Grease the bearing once. If the noise stays or returns, inspect it, as damaged balls "
    "sound the same. On a pump, check the suction side for cavitation too.",
    "unexplained": "Look at the machine: its load, alignment and mounting, the sensor's, and its neighbours.",
}
_URGENT = "Act now: this level does damage."


def advice(kind: str, severity: Grade) -> str:
    """The classes of a user's own model count as bearing damage."""
    if kind in _AT_A_STOP:
        return f"{_WHEN[severity]} {_AT_A_STOP[kind]}"
    if kind in _WHILE_RUNNING:
        return f"{_URGENT} " * (severity == "danger") + _WHILE_RUNNING[kind]
    cause = _BEARING_CAUSES.get(kind) if severity == "warning" else None
    return f"{_BEARING[severity]} {cause}" if cause else _BEARING[severity]


def of_standing(finding: Mapping[str, Any]) -> str:
    if point := finding.get("heard_from"):
        return f"Heard from {point}, where it is clearly stronger: mend it there, and then look here again."
    return advice(finding["kind"], finding["severity"])


def published(finding: Mapping[str, Any]) -> dict[str, Any]:
    """A standing finding as programs get it."""
    return {
        **finding,
        "began": finding["began"] and iso_time(finding["began"]),
        "outlook": iso_outlook(finding.get("outlook")),
        "advice": of_standing(finding),
    }
