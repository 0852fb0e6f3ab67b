"""A machine over time: what is learned, what is refused, and what alarms."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from machines import FORMAT, MACHINE, RPM, Life, baseline, column, event_names, judge, learn, model, sound
from scipy.io import wavfile
from support import shared

from edge.baseline import actions
from edge.baseline.drift import Prototype
from edge.baseline.memory import Memory
from edge.baseline.retrain import Faults, objection, retrain
from edge.machine.components import Bearing, Machine
from edge.model.head import Head
from edge.monitor.conditions import CLEAR_WINDOWS
from edge.monitor.pipeline import Monitor
from edge.simulation.defects import add_defect
from edge.simulation.stream import SPALL
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block

DRIFT = {"gain": 1.4, "noise_g": 0.015}
DRIVE = Machine(rpm_range=(1000, 1800), bearings=MACHINE.bearings)
accept = partial(actions.accept, model())


def test_score_ods_is_the_ratio_of_mean_distances():
    rows = np.random.default_rng(0).normal(size=(2000, 8)).astype(np.float32)
    prototype = Prototype.of(rows)
    assert [prototype.score(rows), prototype.score(3 * rows)] == pytest.approx([1, 3], rel=0.01)


@pytest.mark.parametrize("windows", [1, 2, 10])
def test_score_ods_reads_near_1_on_fresh_signal_after_any_commissioning(windows):
    medians = []
    for seed in range(4):
        signal = sound(2.14 * (windows + 6), seed)
        cut = 25_600 * windows
        medians.append(np.median(column(judge(signal[cut:], memory=learn(signal[:cut])), "score_ods")))
    assert np.mean(medians) == pytest.approx(1, abs=0.3)


def test_an_empty_memory_commissions_itself_and_diagnoses_meanwhile():
    records = Life(Memory()).run(33)
    assert column(records, "state") == ["learning"] * 30 + ["ok"] * 3
    assert set(column(records, "label")) == {"normal"}
    assert column(records, "progress")[14] == 0.5
    assert event_names(records) == ["commissioned"]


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


def test_faint_lines_are_learned_and_their_growth_alarms():
    life = Life(learn(sound(20, faults={"outer": -22})))
    assert set(column(life.run(12, faults={"outer": -22}), "label")) == {"normal"}
    assert column(life.run(5, faults={"outer": -10}), "state")[-1] == "alarm"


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


def test_harmless_drift_is_learned_and_the_commissioning_baseline_stays():
    life = Life()
    records = life.run(30, **DRIFT)
    assert event_names(records) == ["drift", "adapted"]
    assert set(column(records, "state")) == {"ok"}
    scores = column(records, "score_ods")
    assert scores[0] > 3 > 1.5 > scores[-1]
    first, second = life.monitor.memory.bands[0].steps
    assert first is baseline().bands[0].steps[0]
    assert second.reference is first.reference
    assert not np.array_equal(second.head.weights, first.head.weights)
    assert max(column(life.run(3), "score_ods")) < 1.5
    assert column(life.run(4, faults={"outer": -12}, **DRIFT), "state")[-1] == "alarm"


@pytest.mark.parametrize("element", ["outer", "inner", "ball"])
def test_a_fault_that_creeps_in_alarms_escalates_and_is_never_learned(element):
    records = Life().grow(element, np.linspace(-40, 8, 120))
    names = event_names(records)
    assert "adapted" not in names[names.index("alarm") :]
    assert names.count("escalated") == 1
    assert set(column(records, "state")[75:]) == {"alarm"}
    assert column(records, "label")[-1] == element
    assert list(dict.fromkeys(column(records, "severity"))) == [None, "warning", "danger"]


def test_many_small_steps_cannot_hide_a_rise():
    life = Life()
    records = [r for db in np.linspace(0, 16, 160) for r in life.run(1, gain=10 ** (db / 20))]
    assert event_names(records).count("adapted") >= 2
    assert set(column(records, "state")[-20:]) == {"changed"}


def test_one_bad_window_is_no_alarm_and_only_long_health_at_that_speed_clears_one():
    life = Life(machine=DRIVE)
    assert "alarm" not in column(life.run(1, faults={"outer": 0}) + life.run(4), "state")
    life.run(4, faults={"outer": 0})
    elsewhere = life.run(CLEAR_WINDOWS + 5, rpm=1200) + life.run(3, rpm=0)
    assert set(column(elsewhere, "state")) == {"alarm"}
    assert "stands still" in column(elsewhere, "reason")[-1]
    assert len(life.monitor.memory.bands) == 1
    records = life.run(CLEAR_WINDOWS)
    assert column(records, "state")[-2:] == ["alarm", "ok"]
    assert "cleared" in event_names(records)


def test_a_new_speed_is_commissioned_unless_it_shows_a_fault():
    life = Life(machine=DRIVE)
    assert column(life.run(31, rpm=1200, gain=0.5), "state")[-2:] == ["learning", "ok"]
    life.run(35, rpm=1500, faults={"outer": -10})
    assert [round(band["rpm"]) for band in life.monitor.memory.overview()["bands"]] == [1200, 1780]


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("source", ["imbalance", "misalignment", "looseness"])
def test_other_defects_never_name_an_element_or_alarm(source, seed):
    records = Life(seed=seed).run(12, sources={source: 1.5})
    assert set(column(records, "label")) <= {"normal", "unlocated"}
    assert set(column(records, "state")) <= {"ok", "changed"}


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(
    "condition",
    [
        *({"sources": {name: 1}} for name in ("gear_mesh", "blade_pass", "switching")),
        {"gain": 2},
        {"rpm": 0.96 * RPM},
    ],
)
def test_harmless_changes_stay_normal(condition, seed):
    records = Life(seed=seed).run(26, **condition)
    assert set(zip(column(records, "label"), column(records, "state"), strict=True)) == {("normal", "ok")}


@pytest.mark.parametrize("vanes", [3, 4, 5, 6, 7, 11])
@pytest.mark.parametrize("sharpness", [0.3, 1.2])
def test_vanes_that_swell_the_whole_signal_are_not_taken_for_a_race(vanes, sharpness):
    samples = sound(33)[-78_000:]
    swell = np.exp(sharpness * np.sin(2 * np.pi * vanes * RPM / 60 * np.arange(78_000) / FORMAT.rate_hz))
    records = judge(samples * (swell / np.sqrt(np.mean(swell**2)))[:, None], memory=baseline())
    assert set(column(records, "label")) == {"normal"}


def test_a_knock_stays_normal():
    life = Life()
    records = [r for _ in range(10) for r in life.run(1, sources={"knock": 1}) + life.run(2)]
    assert set(zip(column(records, "label"), column(records, "state"), strict=True)) == {("normal", "ok")}


def test_nothing_is_learned_while_learning_is_suspended():
    life = Life()
    life.monitor.frozen = "another sensor is attached"
    records = life.run(30, **DRIFT)
    assert event_names(records) == ["drift", "adaptation_refused"]
    assert life.monitor.memory is baseline()


def test_accept_makes_a_change_normal_and_rollback_undoes_it():
    life = Life()
    with pytest.raises(UserError, match="nothing to accept"):
        life.act(accept)
    assert column(life.run(6, gain=6), "state")[-1] == "changed"
    assert "dB above the baseline" in life.act(accept)
    assert set(column(life.run(6, gain=6), "state")) == {"ok"}
    life.act(actions.rollback)
    assert column(life.run(6, gain=6), "state")[-1] == "changed"
    with pytest.raises(UserError, match="nothing to roll back"):
        life.act(actions.rollback)
    assert "settled" in event_names(life.run(13))


def test_a_drift_that_was_rolled_back_waits_for_a_person():
    life = Life()
    life.run(25, **DRIFT)
    life.act(actions.rollback)
    records = life.run(30, **DRIFT)
    assert "adapted" not in event_names(records)
    assert column(records, "state")[-1] == "changed"


def test_accept_refuses_knocking_unless_forced_and_never_clears_an_alarm():
    life = Life()
    assert column(life.run(26, sources={"looseness": 8}), "state")[-1] == "changed"
    with pytest.raises(UserError, match="impulsive"):
        life.act(accept)
    life.act(partial(accept, force=True))
    assert column(life.run(3, sources={"looseness": 8}), "state")[-1] == "ok"
    life.run(4, faults={"outer": 5})
    with pytest.raises(UserError, match="does not clear alarms"):
        life.act(partial(accept, force=True))


def test_after_a_reset_the_limits_follow_a_bearing_that_runs_in():
    life = Life()
    life.run(4, faults={"outer": 0})
    life.act(actions.reset)
    records = life.run(31, gain=6) + life.run(30)
    assert set(column(records, "state")) == {"learning", "ok"}
    assert column(life.run(6, gain=6), "state")[-1] == "changed"


def test_entering_a_zone_and_clipping_after_a_rise_are_events():
    life = Life(machine=replace(MACHINE, zone_limits_mm_s=(0.2, 0.5, 0.9)))
    records = life.run(3) + life.run(3, gain=2) + life.run(3, gain=3.2)
    zones = [r["reason"] for r in records if r["type"] == "event" and r["event"] == "zone"]
    assert ["zone C" in zones[0], "zone D" in zones[1], len(zones)] == [True, True, 2]
    assert "overload" in event_names(judge(sound(gain=8).clip(-0.6, 0.6), monitor=life.monitor))
    assert "overload" not in event_names(judge(sound().clip(-0.08, 0.08), monitor=life.monitor))


def test_a_head_that_forgets_health_or_faults_does_not_go_live():
    rng = np.random.default_rng(0)
    healthy, faulty = (rng.normal(centre, 0.1, (30, 1)).astype(np.float32) for centre in (0, 1))
    shipped, faults = Head(np.array([[0, 10], [0, -5]], np.float32)), Faults(faulty, np.ones(30, np.intp))
    assert objection(retrain(shipped, healthy, faults, 0.01), shipped, [healthy], faults) is None
    deaf, jumpy = (Head(np.array([[0, 10], [0, bias]], np.float32)) for bias in (-10, 1))
    assert "synthetic faults" in objection(deaf, shipped, [healthy], faults)
    assert "healthy condition" in objection(jumpy, shipped, [healthy], faults)


def eventful():
    return np.concatenate([sound(56, **DRIFT), sound(10, faults={"outer": 0})])


def fed(memory, parts):
    monitor = Monitor(model(), memory)
    monitor.begin("port", MACHINE)
    return [
        r for item in (FORMAT, *map(Block, parts)) for r in monitor.feed(item)
    ] + monitor.end(), monitor.memory


@settings(max_examples=4)
@given(st.lists(st.integers(0, 790_000), min_size=1, max_size=60))
def test_the_same_samples_give_the_same_records_however_they_are_cut(cuts):
    whole, _ = fed(baseline(), [eventful()])
    assert {"adapted", "alarm"} <= set(event_names(whole))
    assert fed(baseline(), np.split(eventful(), sorted(cuts)))[0] == whole


def test_a_stored_memory_judges_as_the_original_and_an_adaptation_rewrites_little():
    memory = fed(baseline(), [eventful()])[1]
    parts, before = memory.to_parts(), baseline().to_parts()
    assert (
        fed(Memory.from_parts(parts), [sound(faults={"inner": 0})])[0]
        == fed(memory, [sound(faults={"inner": 0})])[0]
    )
    assert Memory.from_parts(parts).to_parts() == parts
    assert sum(len(blob) for name, blob in parts.items() if before.get(name) != blob) < 10_000
    with pytest.raises(ValueError, match="damaged"):
        Memory.from_parts({"memory": parts["memory"]})


def learn_each(recordings):
    sources = [(f"take {n}", MACHINE, [FORMAT, Block(each)]) for n, each in enumerate(recordings)]
    return actions.learn(model(), Memory(), sources)


def test_learn_refuses_an_archive_that_runs_into_a_fault_however_long_it_was_healthy():
    growing = [sound(2.2, faults={"outer": db}) for db in range(-14, 4, 2)]
    with pytest.raises(UserError, match=r"shows a bearing fault.*first lines are in take 1\b"):
        learn_each([sound(90), *growing])


def test_faint_lines_that_arise_within_one_learn_are_left_out_and_still_found():
    faint = sound(9, faults={"outer": -14})
    memory, records = learn_each([sound(70), faint])
    assert [r["source"] for r in records if r["event"] == "left_out"] == ["take 1"]
    assert judge(faint, memory=memory)[-1]["label"] == "outer"


def ringing(seconds):
    """A fault without lines: a resonance far above its usual level."""
    samples = sound(seconds)
    shape = np.hanning(24) * np.cos(1.6 * np.arange(24))
    rung = np.convolve(np.random.default_rng(0).normal(size=len(samples)), shape, "same")
    return (samples + 0.15 * rung[:, None]).astype(np.float32)


def test_the_files_of_one_learn_are_held_against_each_other():
    with pytest.raises(UserError, match=r"take 1 shows.*above the baseline"):
        learn_each([sound(20), ringing(6.5)])


def test_a_fault_without_lines_that_comes_during_commissioning_is_not_learned():
    records = judge(np.vstack([sound(20), ringing(70)]), memory=Memory())
    assert (column(records, "label")[-1], records[-1]["state"]) == ("unlocated", "changed")


def marked(rpm, slip, strength_db, **condition):
    """With the lines of a neighbouring bearing."""
    samples = sound(13, rpm=rpm, **condition).T
    turns = np.arange(samples.shape[1]) * (rpm / 60 / FORMAT.rate_hz)
    mark = replace(SPALL, element="inner", strength_db=strength_db, slip=slip, wander=1e-4)
    return add_defect(samples, turns, Bearing(4.3, 5.7, 2.9, 0.43), mark).T


def test_a_sound_bearings_line_that_moves_with_the_speed_is_no_fault_until_it_grows():
    memory = learn(marked(1100, 0, 0), Machine(1100))
    assert set(column(judge(marked(RPM, 0.025, 0, gain=2), Machine(RPM), memory), "label")) == {"normal"}
    assert judge(marked(RPM, 0.025, 14), Machine(RPM), memory)[-1]["state"] == "alarm"


def test_a_gears_tones_do_not_bring_back_the_lines_that_were_learned():
    memory = learn(marked(RPM, 0, 0), Machine(RPM))
    samples = marked(RPM, 0, 0)
    mesh = np.sin(2 * np.pi * 41 * RPM / 60 * np.arange(len(samples))[:, None] / FORMAT.rate_hz * [1, 2, 3])
    assert set(column(judge(samples + 0.2 * mesh.sum(1, keepdims=True), Machine(RPM), memory), "label")) == {
        "normal"
    }


@pytest.mark.parametrize("source", ["looseness", "blade_pass"])
def test_new_lines_of_the_shaft_raise_no_alarm_beside_orders_that_are_almost_whole(source):
    small = Bearing.from_geometry(8, 6.75, 28.5)
    machine = Machine(RPM, bearings=(small,))
    for seed in range(50):
        memory = learn(sound(9, seed, bearing=small, sources={"rub": 1}), machine)
        samples = sound(15.5, seed, bearing=small, sources={"rub": 1, source: 1})[-78_000:]
        assert judge(samples, machine, memory)[-1]["state"] != "alarm"


def test_a_healthy_twin_that_is_heard_faintly_clears_no_alarm():
    life = Life()
    life.run(4, faults={"outer": 0})
    assert set(column(life.run(CLEAR_WINDOWS + 5, gain=0.2), "state")) == {"alarm"}


def test_learn_refuses_real_impacts_that_have_locked_to_the_shaft():
    rate_hz, samples = wavfile.read(shared("data/uestc/O_1200_2.wav"))
    machine = Machine(1278, bearings=(Bearing(3.0519, 4.9481, 1.9911, 0.3815),))
    with pytest.raises(UserError, match="BPFO"):
        learn(samples[:, None], machine, form=replace(FORMAT, rate_hz=rate_hz, unit=None))
