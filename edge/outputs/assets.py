"""Points on one machine hear each other's faults. Such a fault is one job, where it is strongest."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from math import log10
from pathlib import Path
from typing import Any

from edge.baseline.condition import is_bearing_damage, rank
from edge.indicators.levels import M_S2_PER_UNIT
from edge.storage.places import find_states
from edge.storage.reader import Site, Snapshot
from firmware_bridge.errors import UserError

Standing = Mapping[str, Any]  # one of `Memory.overview()["findings"]`

CLEARLY_DB = 4.0
_SAME_RATE = 0.03
_VAGUE = ("bearing", "lubrication", "unexplained")  # what a fault further off may sound like


def with_sources(now: Snapshot, others: Iterable[Snapshot]) -> Snapshot:
    """With `heard_from` in each finding, and in the overview where its gravest findings all have one."""
    asset = now.machine.asset
    peers = [each for each in others if asset and each.machine.asset == asset and each.name != now.name]
    findings = [each | {"heard_from": _source(now, each, peers)} for each in now.overview["findings"]]
    alarms = [each for each in findings if each["severity"] != "watch"]
    sources = [each["heard_from"] for each in alarms or findings]
    heard_from = sources[0] if sources and all(sources) else None
    return replace(now, overview={**now.overview, "findings": findings, "heard_from": heard_from})


def located(folder: Path, now: Snapshot, named: Iterable[Path] = ()) -> Snapshot:
    """`with_sources`, among the states beside this one and those `named`."""
    others = []
    if now.machine.asset and now.overview["findings"]:
        for state in {*find_states(folder.absolute().parent), *named}:
            with suppress(UserError, OSError):  # that point's own status says so
                others.append(Site(state).snapshot())
    return with_sources(now, others)


def _source(now: Snapshot, finding: Standing, peers: list[Snapshot]) -> str | None:
    leads_db = [
        (_lead_db(peer, other, now, finding), peer.name)
        for peer in peers
        for other in peer.overview["findings"]
        # An alarm is never handed to a point that has none.
        if _same(finding, other)
        and rank(other["severity"]) >= min(rank(finding["severity"]), rank("warning"))
    ]
    lead_db, name = max(leads_db, default=(0.0, None))
    return name if lead_db >= CLEARLY_DB else None


def _same(finding: Standing, other: Standing) -> bool:
    if finding["part"] and other["part"] and finding["kind"] == "gear" and finding["part"] != other["part"]:
        return False
    strikes = is_bearing_damage(other["kind"]) or other["kind"] == "gear"
    if finding["kind"] != other["kind"] and not (finding["kind"] in _VAGUE and strikes):
        return False
    own_hz, others_hz = finding.get("lines_hz"), other.get("lines_hz")
    return not (own_hz and others_hz) or any(abs(own_hz[0] / hz - 1) < _SAME_RATE for hz in others_hz if hz)


def _lead_db(peer: Snapshot, other: Standing, now: Snapshot, finding: Standing) -> float:
    """By velocity where both have one, and else by the acceleration that each has gained."""
    theirs, ours = (each.get("indicator") or {} for each in (other, finding))
    if theirs.get("unit") == ours.get("unit") == "mm/s" and theirs["value"] > 0 < ours["value"]:
        return 20 * log10(theirs["value"] / ours["value"])
    if theirs.get("name") == ours.get("name") == "rise":
        return float(theirs["value"] - ours["value"])
    units = [each.window["unit"] if each.window else None for each in (peer, now)]
    if None in (other.get("added_db"), finding.get("added_db")) or units.count(None) == 1:
        return 0.0
    scales = [M_S2_PER_UNIT.get(unit or "", 1.0) for unit in units]
    return float(other["added_db"] - finding["added_db"]) + 20 * log10(scales[0] / scales[1])
