"""Events as a state keeps them."""

from __future__ import annotations

import os
from datetime import datetime, timezone

from edge.records import EventRecord, OutlookRecord

# Committed before they are reported.
MILESTONES = frozenset({"alarm", "escalated", "cleared", "commissioned", "adapted"})
# A machine's history, which no flood of gaps from a bad cable may push out.
LASTING = (
    MILESTONES
    | {"changed", "settled", "zone", "overload", "sensor_changed", "state_damaged"}
    | {"learned", "accepted", "rolled_back", "reset", "change_undone", "late"}
    | {"acknowledged", "confirmed", "restored"}
)


class StoredEvent(EventRecord):
    """It always has a `time`. The device's clock may jump, so that never decides the order."""

    id: str  # lets a subscriber drop a second delivery
    capture: str | None  # the name of the WAV file that holds the signal around it


def stamped(record: EventRecord, time: float) -> StoredEvent:
    return {**record, "id": os.urandom(8).hex(), "time": round(time, 3), "capture": None}


def iso_time(time: float) -> str:
    return datetime.fromtimestamp(time, timezone.utc).isoformat(timespec="seconds")


def iso_outlook(outlook: OutlookRecord | None) -> dict[str, object] | None:
    """As programs get it."""
    if outlook is None:
        return None
    return {**outlook, "since": iso_time(outlook["since"]), "as_of": iso_time(outlook["as_of"])}
