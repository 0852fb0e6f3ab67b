from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sites import MACHINE, healthy_memory, last_window, signal

from edge.baseline.memory import Memory
from edge.dsp.windows import Window
from edge.machine.components import Bearing, Machine
from edge.outputs.page import history, signal_charts, verdict
from edge.outputs.page.render import render
from edge.outputs.page.sections import Evidence
from edge.outputs.page.spectra import Sample, analyse, samples_of
from edge.storage.reader import Snapshot
from firmware_bridge.stream import Format


def first_sample(fault=None, machine=MACHINE):
    return next(samples_of("", machine, signal(fault)))


BAND = {"rpm": 1780.0, "worn": False, "provisional": False, "doubt": None}


def standing(kind, severity, **more):
    return {"kind": kind, "part": None, "severity": severity, "evidence": "FTF", **more}


def said(age_s=1.0, running=True, other_sensor=None, overview=(), **window):
    known = Memory().overview() | dict(overview)
    window = last_window() | window
    return verdict.of_site(
        Snapshot("p", "port", MACHINE, None, running, window, 0.0, age_s, age_s, known, "a", other_sensor)
    )


@pytest.mark.parametrize(
    "trouble, headline",
    [
        ({"age_s": 300.0}, "No current verdict"),
        ({"age_s": -5.0}, "No current verdict"),
        ({"running": False}, "No current verdict"),
        ({"state": "sensor_fault", "label": None, "reason": "silent"}, "Sensor fault"),
        ({"state": "speed_unstable", "label": None}, "No verdict: unsteady speed"),
        ({"label": "ball"}, "Suspected rolling element fault"),
        ({"zone": "D", "velocity_mm_s": 9.0}, "Running rough"),
        ({"other_sensor": "b"}, "Another sensor is attached"),
        ({"overview": {"changed": "louder"}}, "The vibration has changed"),
        ({"overview": {"bands": [BAND | {"worn": True}]}}, "Worn bearing, no worse"),
    ],
)
def test_only_a_current_and_untroubled_verdict_reassures(trouble, headline):
    assert said().headline == "Healthy"
    assert said(**trouble).headline == headline
    assert not said(**trouble).reassuring


def test_a_doubtful_or_provisional_baseline_is_named_while_it_is_in_use():
    notes = said(overview={"bands": [BAND | {"provisional": True, "doubt": "BPFO 107 Hz"}]}).notes
    assert "provisional" in notes[0] and "doubtful" in notes[1] and "BPFO 107 Hz" in notes[1]


def test_an_alarm_stands_when_monitoring_has_ended():
    found = said(
        running=False, overview={"alarm": {"kind": "cage"}, "findings": [standing("cage", "danger")]}
    )
    assert (found.tone, found.headline, found.reasons) == ("danger", "Danger: cage fault", ("FTF",))
    assert found.action.startswith("Stop the machine")
    assert "may have grown worse" in found.notes[0]


def test_each_finding_has_its_own_advice_and_one_heard_from_elsewhere_yields_the_headline():
    findings = [
        standing("outer", "danger", heard_from="motor"),
        standing("unbalance", "warning", part="<fan>"),
    ]
    found = said(overview={"alarm": {"kind": "outer"}, "findings": findings})
    assert found.headline == "Alarm: unbalance at <fan>"
    assert "balanced" in found.action
    assert "bearing" not in found.action
    assert found.others[0].advice.startswith("Heard from motor")


def test_the_velocity_spectrum_reads_mm_per_s_and_names_the_marked_finding_as_text():
    sample = first_sample("misalignment")
    spectra = analyse(sample, "normal", 1780.0, healthy_memory())
    assert spectra.velocity.hz[spectra.velocity.values.argmax()] == pytest.approx(2 * 1780 / 60, abs=0.5)
    assert spectra.velocity.values.max() == pytest.approx(6, rel=0.1)
    findings = [standing("misalignment", "warning", part="<b>", lines_hz=[59.3, 1e6])]
    html = render("evidence", evidence=Evidence(MACHINE, sample, "", spectra, findings=findings), number=0)
    assert "misalignment at &lt;b&gt;" in html


def test_a_tone_of_1_g_reads_0_7_g_in_the_spectrum():
    tone = np.sin(2 * np.pi * 100 * np.arange(24_000) / 12_000, dtype=np.float32)
    tone += np.random.default_rng(0).normal(0, 0.01, len(tone)).astype(np.float32)
    sample = Sample(Window(0, 12_000, tone[None], None), Format(12_000, ("x",), "g"), Machine())
    curve = analyse(sample, "normal", None, None).spectrum
    assert curve.hz[curve.values.argmax()] == 100
    assert curve.values.max() == pytest.approx(0.707, rel=0.02)


def test_the_blamed_mark_is_on_a_line_that_the_baseline_lacks():
    other = Bearing.from_geometry(8, 6.75, 28.5, name="other")
    for machine in (
        MACHINE,
        replace(MACHINE, bearings=()),
        replace(MACHINE, bearings=(other, *MACHINE.bearings)),
    ):
        found = analyse(first_sample("outer", machine), "outer", 1780.0, healthy_memory())
        (mark,) = [each for each in found.marks if each.blamed]
        assert mark.hz == pytest.approx(3.585 * 1780 / 60, rel=0.01)
        assert mark.bearing != "other"
        assert np.interp(mark.hz, found.envelope.hz, found.envelope.values) > 20
        if machine is MACHINE:
            assert np.interp(mark.hz, found.baseline.envelope.hz, found.baseline.envelope.values) < 12


def test_a_baseline_in_another_unit_is_not_drawn():
    sample = first_sample()
    sample = replace(sample, format=replace(sample.format, unit="m/s2"))
    assert analyse(sample, "normal", 1780.0, healthy_memory()).baseline is None


def test_names_of_bearings_and_channels_stay_text_and_broken_samples_can_be_drawn():
    sample = first_sample(machine=replace(MACHINE, bearings=(replace(MACHINE.bearings[0], name="<b>$x"),)))
    spectra = analyse(sample, "normal", 1780.0, None)
    broken = replace(sample.window, samples=np.full((1, 300), np.nan, np.float32))
    sample = Sample(broken, replace(sample.format, axes=("<u>",)), sample.machine)
    html = render("evidence", evidence=Evidence(sample.machine, sample, "", spectra), number=0)
    assert "&lt;b&gt;$x" in html and "&lt;u&gt;" in html


@given(st.integers(0, 9999), st.integers(2, 900))
def test_no_line_is_lost_to_the_screens_resolution(place, columns):
    values = np.zeros(10_000)
    values[place] = 1
    x, highest = signal_charts.peaks(np.arange(10_000), values, np.linspace(0, 9999, columns))
    assert highest.max() == 1
    assert abs(x[highest.argmax()] - place) <= 10_000 / (columns - 1)


def row(time, value=1.0, state="ok"):
    return {"time": time, "seconds": 60, "state": state, "measures": {"rms": {"mean": value, "max": value}}}


def test_a_long_trend_keeps_its_peak_its_alarm_and_its_hole():
    rows = [row(60 * n) for n in range(2880) if not 1001 < n < 1005]
    rows[77] = row(60 * 77, 9.0, "alarm")
    stretches = history.of_rows(rows, []).stretches
    assert len(stretches) < 400
    assert [each.measures["rms"][1] for each in stretches if each.state == "alarm"] == [9.0]
    assert not any(each.start <= 60 * 1003 < each.end for each in stretches)


def test_a_clock_that_restarts_in_1970_leaves_the_trend_in_order():
    now = 1_800_000_000
    rows = [row(time) for time in (now, now + 60, 0, 60, now + 600)]
    found = history.of_rows(rows, [{"time": 70, "event": "alarm"}])
    assert [each.start - now for each in found.stretches] == [0, 60, 480, 540, 600]
    assert found.markers == [(now + 550, "alarm")]
    assert found.clock_jumped
