"""What becomes a baseline, in `run` and in `learn`."""

from dataclasses import replace

import numpy as np
import pytest
from machines import FORMAT, MACHINE, Life, baseline, column, event_names, judge, learn, model, sound
from scipy.io import wavfile
from support import shared

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.machine.components import Bearing, Machine
from edge.monitor.pipeline import Monitor
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block


def learn_each(recordings):
    sources = [(f"take {n}", MACHINE, [FORMAT, Block(each)]) for n, each in enumerate(recordings)]
    return actions.learn(model(), Memory(), sources)


def ringing(seconds):
    """A fault without lines: a resonance far above its usual level."""
    samples = sound(seconds)
    shape = np.hanning(24) * np.cos(1.6 * np.arange(24))
    rung = np.convolve(np.random.default_rng(0).normal(size=len(samples)), shape, "same")
    return (samples + 0.15 * rung[:, None]).astype(np.float32)


def test_an_empty_memory_commissions_itself_and_diagnoses_meanwhile():
    records = Life(Memory()).run(33)
    assert column(records, "state") == ["learning"] * 30 + ["ok"] * 3
    assert set(column(records, "label")) == {"normal"}
    assert column(records, "progress")[14] == 0.5
    assert [name for name in event_names(records) if name != "head_refused"] == ["commissioned"]


def test_a_machine_that_is_already_faulty_alarms_and_is_not_learned():
    life = Life(Memory())
    records = life.run(40, faults={"inner": 0})
    assert set(column(records, "state")[2:]) == {"alarm"}
    assert life.monitor.memory.bands == ()


def test_a_standstill_is_not_learned():
    life = Life(Memory())
    assert set(column(life.run(35, rpm=0), "state")) == {"stopped"}
    assert life.monitor.memory.bands == ()
    with pytest.raises(UserError, match="stands still"):
        learn(sound(rpm=0))


def test_learn_refuses_a_plain_fault_with_its_evidence():
    with pytest.raises(UserError, match=r"BPFO 106\.\d Hz"):
        learn(sound(faults={"outer": 0}))


def test_learn_refuses_what_the_baseline_so_far_calls_a_fault_and_rollback_undoes_a_learn():
    ringing = np.hanning(24) * np.cos(1.6 * np.arange(24))
    rumble = np.convolve(np.random.default_rng(0).normal(size=78_000), ringing, "same").astype(np.float32)
    with pytest.raises(UserError, match="dB above the baseline"):
        learn(sound() + 0.1 * rumble[:, None], memory=baseline())
    undone, text = actions.rollback(learn(sound(gain=2), memory=baseline()))
    assert (undone.bands[0].steps, "`learn`" in text) == (baseline().bands[0].steps, True)


def test_calls_of_learn_add_up_across_speeds_and_loads():
    memory = learn(sound(rpm=1200), replace(MACHINE, rpm=1200), learn(sound(gain=3), memory=baseline()))
    assert [(round(b["rpm"]), b["windows"]) for b in memory.overview()["bands"]] == [(1200, 2), (1780, 15)]
    for gain in (1, 3):
        assert max(column(judge(sound(13, gain=gain)[78_000:], memory=memory), "score_ods")) < 1.7


def test_a_worn_reference_is_shown_as_worn_and_alarms_on_growth():
    life = Life(learn(sound(20, faults={"outer": -3}), worn=True))
    records = life.run(15, faults={"outer": -3})
    assert {(r["label"], r["state"], r["worn"]) for r in records if r["type"] == "window"} == {
        ("outer", "ok", True)
    }
    assert column(life.run(4, faults={"outer": 4}), "state")[-1] == "alarm"


def test_learn_refuses_an_archive_that_runs_into_a_fault_however_long_it_was_healthy():
    growing = [sound(2.2, faults={"outer": db}) for db in range(-17, 4, 1)]
    with pytest.raises(UserError, match=r"shows a fault.*first lines are in take 1\b"):
        learn_each([sound(90), *growing])


def test_faint_lines_that_arise_within_one_learn_are_left_out_and_still_found():
    faint = sound(9, faults={"outer": -17})
    memory, records = learn_each([sound(70), faint])
    assert [r["source"] for r in records if r["event"] == "left_out"] == ["take 1"]
    assert judge(faint, memory=memory)[-1]["label"] == "outer"


def test_the_files_of_one_learn_are_held_against_each_other():
    with pytest.raises(UserError, match=r"take 1 shows.*above the baseline"):
        learn_each([sound(20), ringing(6.5)])


def test_a_fault_without_lines_that_comes_during_commissioning_is_not_learned():
    records = judge(np.vstack([sound(20), ringing(70)]), memory=Memory())
    assert (column(records, "label")[-1], records[-1]["state"]) == ("unlocated", "alarm")


def test_learn_refuses_real_impacts_that_have_locked_to_the_shaft():
    rate_hz, samples = wavfile.read(shared("data/uestc/O_1200_2.wav"))
    machine = Machine(1278, bearings=(Bearing(3.0519, 4.9481, 1.9911, 0.3815),))
    with pytest.raises(UserError, match="BPFO"):
        learn(samples[:, None], machine, form=replace(FORMAT, rate_hz=rate_hz, unit=None))


def test_short_runs_add_up_to_a_baseline():
    life = Life(Memory())
    for _ in range(3):
        assert life.monitor.memory.bands == ()
        life.monitor = Monitor(model(), Memory.from_parts(life.monitor.memory.to_parts()))
        life.run(10)
    assert [band["windows"] for band in life.monitor.memory.overview()["bands"]] == [30]
    assert set(column(life.run(5), "state")) == {"ok"}
    assert column(life.run(4, faults={"outer": -10}), "state")[-1] == "alarm"


@pytest.mark.parametrize("strength_db", range(-20, -3, 2))
def test_what_replay_calls_a_fault_is_not_learned_and_what_it_mentions_makes_the_baseline_doubtful(
    strength_db,
):
    samples = sound(13, faults={"outer": strength_db})
    said = judge(samples)[-1]
    if said["state"] == "alarm":
        with pytest.raises(UserError, match="shows a fault"):
            learn(samples)
    elif all(column(judge(samples), "evidence")) and not any(column(judge(samples), "findings")):
        assert "BPFO" in learn(samples).overview()["bands"][0]["doubt"]


def test_a_healthy_baseline_is_neither_doubtful_nor_provisional():
    (band,) = baseline().overview()["bands"]
    assert (band["doubt"], band["provisional"]) == (None, False)


def test_a_refused_head_is_an_event():
    deaf = replace(model(), extract=lambda features: 0 * model().extract(features), shipped=model())
    _, records = actions.learn(deaf, Memory(), [("test", MACHINE, [FORMAT, Block(sound())])])
    assert "head_refused" in event_names(records)
