"""The life of a measuring point: every change of a condition or a baseline is a row of one table.

Invariants, which tests/edge/monitor/test_life.py checks on random lives:

1. `ok` means healthy. The state is never `ok` while a finding stands, in zone D, or while a stored baseline
   is out of use. A velocity in zone C or D is a finding, unless a person has accepted that level.
2. An alarm never becomes milder. It ends by a person, or when the signal is again like this point's own
   baseline, level included. Without a baseline, or with a provisional one, only a person ends it.
3. What is a fault without a baseline is never learned unasked, and a plain one is a fault with a baseline.
4. Whatever is learned unasked answers to a commissioned baseline, and never to another automatic one.
5. Signal with no trace of the stated speed, or far quieter than what else was heard, may be a neighbour's,
   and is at most a provisional baseline.
6. All counts are in windows and are part of the memory, so they outlast a restart and a change of settings
   or model. A window without a verdict counts for nothing.
7. `ack` changes no stage, and holds until the alarm's next transition.
8. `confirm normal` excuses its own lines at their height. The baseline does not change by it.

`rollback` takes the last confirmation or transition of a baseline back. `learn --reset` keeps only the
confirmations.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from edge.records import Grade

# A condition is `suspected` until its finding persists, and then stands with a severity.
ConditionStage = Literal["suspected", Grade]
# Each band of speed has a baseline of its own. An `extended` one was learned unasked at a further speed.
BaselineStage = Literal["no baseline", "new speed", "provisional", "extended", "commissioned"]
Stage = Literal[ConditionStage, BaselineStage, "ended"]
Trigger = Literal[
    "persists as watch",
    "persists as warning",
    "persists as danger",
    "clips the sensor",
    "stays away",
    "like the baseline",
    "named better",
    "gathered",
    "gathered, perhaps of a neighbour",
    "shows its speed",
    "learn",
    "accept",
    "accept the velocity",
    "confirm normal",
]


class Transition(NamedTuple):
    stage: Stage
    event: str | None = None  # a person's command announces itself


TRANSITIONS: dict[tuple[Stage, Trigger], Transition] = {
    ("suspected", "persists as watch"): Transition("watch", "changed"),
    ("suspected", "persists as warning"): Transition("warning", "alarm"),
    ("suspected", "persists as danger"): Transition("danger", "alarm"),
    ("suspected", "stays away"): Transition("ended"),
    ("suspected", "accept"): Transition("ended"),
    ("suspected", "confirm normal"): Transition("ended"),
    ("watch", "persists as warning"): Transition("warning", "alarm"),
    ("watch", "persists as danger"): Transition("danger", "alarm"),
    ("watch", "stays away"): Transition("ended", "settled"),
    ("watch", "named better"): Transition("ended"),
    ("watch", "accept"): Transition("ended"),
    ("watch", "confirm normal"): Transition("ended"),
    ("warning", "persists as danger"): Transition("danger", "escalated"),
    ("warning", "clips the sensor"): Transition("danger", "escalated"),
    ("warning", "like the baseline"): Transition("ended", "cleared"),
    ("warning", "named better"): Transition("ended"),  # the better name takes the alarm over
    ("warning", "accept the velocity"): Transition("ended"),
    ("warning", "confirm normal"): Transition("ended"),
    ("danger", "like the baseline"): Transition("ended", "cleared"),
    ("danger", "named better"): Transition("ended"),
    ("danger", "accept the velocity"): Transition("ended"),
    ("danger", "confirm normal"): Transition("ended"),
    ("no baseline", "gathered"): Transition("commissioned", "commissioned"),
    ("no baseline", "gathered, perhaps of a neighbour"): Transition("provisional", "commissioned"),
    ("no baseline", "learn"): Transition("commissioned", "commissioned"),
    ("new speed", "gathered"): Transition("extended", "commissioned"),
    ("new speed", "gathered, perhaps of a neighbour"): Transition("provisional", "commissioned"),
    ("new speed", "learn"): Transition("commissioned", "commissioned"),
    ("new speed", "accept"): Transition("commissioned"),
    ("extended", "learn"): Transition("commissioned", "commissioned"),
    ("extended", "accept"): Transition("commissioned"),
    ("provisional", "gathered"): Transition("commissioned", "provisional_replaced"),
    ("provisional", "learn"): Transition("commissioned", "commissioned"),
    ("provisional", "shows its speed"): Transition("commissioned", "speed_confirmed"),
    ("provisional", "accept"): Transition("commissioned"),
}


def after(stage: Stage, trigger: Trigger) -> Transition:
    """What the table does not list changes nothing."""
    return TRANSITIONS.get((stage, trigger)) or Transition(stage)
