from dataclasses import replace

import numpy as np
import pytest
from sites import MACHINE, healthy_memory, signal, standing

from edge.dsp.windows import Window
from edge.machine.components import Bearing, Machine
from edge.outputs.page.render import render
from edge.outputs.page.sections import Evidence, Shown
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
    html = render("evidence", evidence=Evidence(MACHINE, [Shown(sample, "", spectra, findings)]), number=0)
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
    html = render("evidence", evidence=Evidence(sample.machine, [Shown(sample, "", spectra)]), number=0)
    assert "&lt;b&gt;$x" in html and "&lt;u&gt;" in html
