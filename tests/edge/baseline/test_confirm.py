"""What a confirmation teaches, and what it may not."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from machines import FORMAT, MACHINE, RPM, Life, baseline, column, event_names, judge, learn, model, sound

from edge.api import Point
from edge.baseline import actions
from edge.baseline.confirm import confirm
from edge.baseline.confirmation import MAX_CLIPS_EACH
from edge.baseline.memory import Memory
from edge.baseline.sign_off import SignOff
from edge.monitor.pipeline import Monitor
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block, Format

SIGNED = SignOff("ana", "2030-01-01T08:00:00+00:00", "stripped down")
SOUND = sound(52).astype(np.float32)[26 * 12_000 :]


def confirmed(memory, kind, samples, form=FORMAT, **options):
    return confirm(model(), memory, kind, [("test", MACHINE, [form, Block(samples)])], SIGNED, **options)[0]


def ringing(force, hz, gain):
    t = np.arange(120) / 12_000
    heard = np.convolve(force, np.exp(-t / 0.001) * np.sin(2 * np.pi * hz * t))[: len(force)]
    return (gain * SOUND.std() / heard.std() * heard[:, None]).astype(np.float32)


def rough(seed, gain=8.0, hz=3300):
    """A pitted ball that shows no line."""
    return SOUND[:78_000] + ringing(np.random.default_rng(seed).normal(size=78_000), hz, gain)


def knocked(gain=1.0, samples=SOUND[:78_000], shift=0):
    """A neighbour knocks at the outer race's rate."""
    force, rate_hz = np.zeros(len(samples)), MACHINE.bearings[0].bpfo * RPM / 60
    force[np.arange(shift, len(force), 12_000 / rate_hz).astype(int)] = 1
    return samples + ringing(force, 2500, gain)


@cache
def taught():
    return confirmed(baseline(), "ball", rough(0))


@cache
def excused():
    return confirmed(baseline(), "normal", knocked(), force=True)


def labels(samples, memory):
    return set(column(judge(samples, memory=memory), "label"))


def test_a_confirmed_fault_is_named_at_another_load_and_nothing_else_changes():
    assert "ball" not in labels(rough(1, 12), baseline())
    assert labels(rough(1, 12), Memory.from_parts(taught().to_parts())) == {"ball"}
    for other in (SOUND[:78_000], sound(faults={"outer": 0}), sound(faults={"inner": 5}), rough(1, 6, 900)):
        assert labels(other, taught()) == labels(other, baseline())


def test_a_confirmation_outlasts_a_reset_and_another_model_and_is_never_learned_as_healthy():
    fresh, _ = actions.reset(taught())
    assert labels(rough(1), fresh) == {"ball"}
    with pytest.raises(UserError, match="confirmed as ball"):
        learn(rough(1), memory=fresh)
    monitor = Monitor(replace(model(), identity="another"), learn(SOUND[:78_000], memory=fresh))
    assert set(column(judge(rough(1), monitor=monitor), "label")) == {"ball"}


def test_a_confirmed_fault_of_another_part_names_what_was_unexplained():
    samples = SOUND[:78_000] * 6
    assert judge(samples, memory=baseline())[-1]["findings"][0]["kind"] == "unexplained"
    memory = confirmed(baseline(), "looseness", samples)
    assert judge(samples, memory=memory)[-1]["findings"][0]["kind"] == "looseness"


def test_a_false_alarm_is_excused_at_its_height_and_growth_and_other_faults_still_alarm():
    with pytest.raises(UserError, match="--force"):
        confirmed(baseline(), "normal", knocked())
    for gain in (0.5, 1):
        records = judge(knocked(gain, SOUND, shift=40), memory=excused())
        assert set(column(records, "state")) == {"ok"} and not event_names(records)
    assert judge(knocked(4), memory=excused())[-1]["state"] == "alarm"
    assert labels(knocked(1, sound(faults={"inner": 10})), excused()) == {"inner"}


def test_a_false_alarm_without_a_baseline_lets_commissioning_go_on():
    memory = confirmed(Memory(), "normal", knocked(), force=True)
    records = judge(knocked(1, sound(75), shift=40), memory=memory)
    assert "commissioned" in event_names(records) and column(records, "state")[-1] == "ok"


def test_a_false_alarm_ends_only_its_own_alarm_and_rollback_brings_that_back():
    judge(knocked(1, SOUND[:110_000]), monitor=(monitor := Monitor(model(), baseline())))
    signal = [("alarm", MACHINE, [FORMAT, Block(knocked())])]
    closed, _ = confirm(model(), monitor.memory, "normal", [], SIGNED, force=True, alarm_signal=signal)
    assert monitor.memory.alarm and not closed.conditions
    undone, _ = actions.rollback(closed)
    assert undone.alarm == monitor.memory.alarm and not undone.confirmations
    (life := Life()).run(4, faults={"inner": 10})
    real = [("alarm", MACHINE, [FORMAT, Block(sound(faults={"inner": 10}))])]
    assert confirmed(life.monitor.memory, "normal", knocked(), force=True, alarm_signal=real).alarm


@pytest.mark.parametrize(
    ("kind", "samples", "said"),
    [
        ("ball", SOUND[:78_000], "healthy machine"),
        ("inner", rough(2), "confirmed as ball"),
        ("normal", rough(2), "confirmed as ball"),
        ("normal", SOUND[:100], "too short"),
        ("bent", rough(2), "no kind"),
    ],
    ids=["healthy", "another fault", "normal", "short", "unknown"],
)
def test_a_confirmation_that_would_do_harm_is_refused_even_with_force(kind, samples, said):
    with pytest.raises(UserError, match=said):
        confirmed(taught(), kind, samples, force=True)


def test_a_false_alarm_excuses_no_other_kind_of_damage_and_healthy_signal_excuses_nothing():
    faint = sound(faults={"inner": -8})
    assert labels(faint, excused()) == labels(faint, baseline()) != {"normal"}
    memory = confirmed(baseline(), "normal", SOUND[:78_000])
    assert judge(knocked(0.3), memory=memory) == judge(knocked(0.3), memory=baseline())


def test_a_plain_fault_takes_another_name_only_with_force():
    with pytest.raises(UserError, match="plain fault"):
        confirmed(baseline(), "inner", sound(faults={"outer": 15}))


def test_signal_in_another_unit_is_refused_and_a_long_one_is_thinned():
    with pytest.raises(UserError, match="m/s2"):
        confirmed(baseline(), "ball", rough(0), Format(12_000.0, ("x",), "m/s2"))
    (kept,) = confirmed(baseline(), "ball", np.tile(rough(0), (20, 1))).confirmations
    assert len(kept.clips) == MAX_CLIPS_EACH


def test_a_change_that_raised_no_alarm_is_confirmed_from_its_own_clips():
    life, loud = Life(), {"gain": 2, "noise_g": 0.03, "sources": {"imbalance": 0.1}}
    assert column(life.run(6, **loud), "state")[-1] == "changed"
    life.act(lambda memory: confirm(model(), memory, "normal", [], SIGNED))
    assert set(column(life.run(6, **loud), "state")) == {"ok"}


@pytest.mark.parametrize("length", [1200, 4000], ids=["3 turns", "10 turns"])
def test_a_false_alarm_in_short_snapshots_is_excused_and_its_growth_is_not(length):
    point = Point(12_000, rpm=RPM, bearing="6205", unit="g")

    def states(samples, count):
        snapshots = (samples[at * length :][:length] for at in range(count))
        return column([r for each in snapshots for r in point.feed(each) + point.end()], "state")

    states(SOUND, 60)
    assert states(knocked(1.5, SOUND), 30)[-1] == "alarm"
    point.confirm("normal", force=True)
    assert set(states(knocked(1.5, SOUND)[150_000:], 35)) == {"ok"}
    assert states(knocked(9, SOUND), 30)[-1] == "alarm"
