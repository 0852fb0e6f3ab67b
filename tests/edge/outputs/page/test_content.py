from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sites import MACHINE, healthy_memory, signal, standing

from edge.dsp.windows import Window
from edge.machine.components import Bearing, Machine
from edge.outputs.page import history, signal_charts
from edge.outputs.page.render import render
from edge.outputs.page.sections import Evidence
from edge.outputs.page.spectra import Sample, analyse, samples_of
from firmware_bridge.stream import Format


def first_sample(fault=None, machine=MACHINE):
    return next(samples_of("", machine, signal(fault)))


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
