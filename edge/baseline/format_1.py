"""Brings what release 0.1.0 stored to the present format. No other module knows format 1."""

from __future__ import annotations

from typing import Any

Entry = dict[str, Any]

# Format 1 named each object after its class.
_TAGS = {
    "Memory": "memory",
    "Setup": "setup",
    "Alarm": "condition",
    "Change": "change",
    "Band": "band",
    "Step": "step",
    "Reference": "reference",
    "Clip": "clip",
    "Machine": "machine",
    "Bearing": "bearing",
    "KnownLines": "healthy lines",
    "Prototype": "prototype",
    "Head": "head",
}


def upgraded(tag: str, fields: Entry) -> tuple[str, Entry]:
    """One stored object, whose own objects are already decoded. One of a later format passes unchanged."""
    if tag == "Alarm":
        label = fields.pop("label")
        kind = "bearing" if label in ("unlocated", "normal") else label
        fields |= {"kind": kind, "part": None, "evidence": fields.pop("reason")}
    elif tag == "Memory":
        alarm = fields.pop("alarm")
        fields["conditions"] = (alarm,) if alarm else ()
    elif tag == "Clip":
        fields["source"] = "stated"  # whether its lines showed the speed was not kept
    return _TAGS.get(tag, tag), fields


def upgraded_overview(overview: Entry) -> Entry:
    """For a state that no later release has written to yet."""
    overview = {"acknowledged": None, "confirmations": []} | overview
    if "learning" in overview:
        return overview
    findings: list[Entry] = []
    if alarm := overview["alarm"]:
        _, finding = upgraded("Alarm", dict(alarm))
        unknown = dict.fromkeys(("began", "indicator", "added_db", "outlook", "acknowledged"))
        findings.append(finding | unknown | {"lines_hz": []})
        alarm = alarm | {"kind": finding["kind"], "part": None}
    bands = [band | {"provisional": False, "doubt": None} for band in overview["bands"]]
    return overview | {
        "alarm": alarm,
        "findings": findings,
        "bands": bands,
        "learning": [],
        "accepted_mm_s": None,
    }


def upgraded_record(record: Entry) -> Any:
    """A window or an event."""
    added: Entry = {"findings": []} if record["type"] == "window" else {"kind": None, "part": None}
    return added | record
