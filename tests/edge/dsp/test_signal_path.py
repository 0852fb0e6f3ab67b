import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from machines import FORMAT, MACHINE, RPM, sound

from edge.dsp import fft, quality
from edge.dsp.analysis import analyse
from edge.dsp.envelope import PLAIN_SUM, WHITE_SUM, Envelopes
from edge.dsp.order_tracking import read_tachometer
from edge.dsp.spectrum import Spectrum
from edge.dsp.strays import strays
from edge.dsp.windows import Windower, window_seconds
from edge.indicators.levels import Levels, velocity_mm_s, zone
from edge.machine.components import Bearing, Machine
from firmware_bridge.stream import Block, Format

RATE = 12_000
SECONDS = np.arange(2 * RATE) / RATE
seeds = st.integers(0, 2**31)


def noise(seed=0, length=2 * RATE):
    return np.random.default_rng(seed).standard_normal((1, length), np.float32)


def test_a_6205_has_its_published_orders():
    bearing = Bearing.from_geometry(9, 7.94, 39.04)
    assert [bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf] == pytest.approx(
        [3.5848, 5.4152, 2.3567, 0.3983], abs=2e-4
    )


def test_a_tone_of_1_g_at_100_hz_reads_11_mm_per_s():
    tone = np.sin(2 * np.pi * 100 * SECONDS)[None].astype(np.float32)
    assert velocity_mm_s(Spectrum.of(tone, RATE, 5000), "g") == pytest.approx(11.04, rel=0.01)
    assert velocity_mm_s(Spectrum.of(tone, RATE, 5000), "m/s2") == pytest.approx(1.125, rel=0.01)


@pytest.mark.parametrize("hz", [3, 2000])
def test_velocity_ignores_what_lies_outside_10_to_1000_hz(hz):
    tone = np.sin(2 * np.pi * hz * SECONDS)[None].astype(np.float32)
    assert velocity_mm_s(Spectrum.of(tone, RATE, 5000), "g") < 0.3


def test_zones_follow_their_limits():
    assert [zone(v, (1.4, 2.8, 4.5)) for v in (1.3, 1.5, 2.9, 4.6)] == list("ABCD")


@given(seeds, st.floats(-9, 9))
def test_the_spectrum_holds_all_the_power_at_any_scale(seed, decades):
    samples = noise(seed, 4096) * np.float32(10**decades)
    spectrum = Spectrum.of(samples, RATE, RATE / 2)
    assert spectrum.power.sum() * spectrum.mean_square == pytest.approx(
        np.mean(samples.astype(float) ** 2), rel=0.02
    )


@pytest.mark.parametrize("rate", [3200, 48_000])
def test_band_levels_are_densities_whatever_the_rate(rate):
    levels_db = Spectrum.of(noise(1, 8 * rate) * np.float32(np.sqrt(rate / 2)), rate, 1500).levels_db
    assert np.abs(levels_db).max() < 1.2


def test_gaussian_noise_has_a_kurtosis_of_3_around_any_offset():
    levels = Levels.of(quality.check(2 * noise() + 9.81, FORMAT))
    assert (levels.rms, levels.kurtosis) == pytest.approx((2, 3), rel=0.04)
    assert levels.crest_factor == pytest.approx(levels.peak / levels.rms)


@given(seeds, st.floats(40, 400))
def test_modulated_noise_shows_a_line_at_its_rate_even_between_bins(seed, hz):
    samples = noise(seed) * (1 + 0.3 * np.cos(2 * np.pi * hz * SECONDS)).astype(np.float32)
    envelopes = Envelopes.of(Spectrum.of(samples, RATE, 5700), 30, 700)
    for view in (PLAIN_SUM, WHITE_SUM):
        assert envelopes.lines[view].argmax() * envelopes.bin_hz == pytest.approx(hz, abs=0.51)


@given(seeds)
def test_noise_alone_shows_no_line(seed):
    assert Envelopes.of(Spectrum.of(noise(seed), RATE, 5700), 30, 700).lines[:, 20:].max() < 25


@pytest.mark.parametrize("error", [-0.05, 0, 0.05])
@pytest.mark.parametrize("faults", [{}, {"inner": 0}])
def test_the_speed_is_measured_when_the_stated_one_is_off(error, faults):
    found = analyse(
        sound(2, faults=faults).T.copy(), RATE, Machine(RPM * (1 + error), bearings=MACHINE.bearings)
    )
    assert (60 * found.shaft_hz, found.source) == (pytest.approx(RPM, rel=0.002), "measured")


@pytest.mark.parametrize("machine", [Machine(), Machine(rpm_range=(500, 3000)), Machine(1480)])
def test_the_speed_is_found_from_nothing_within_a_range_or_far_from_the_nameplate(machine):
    assert 60 * analyse(sound(2, rpm=1234).T.copy(), RATE, machine).shaft_hz == pytest.approx(1234, rel=0.003)


def test_the_stated_speed_stands_where_nothing_shows_another():
    found = analyse(noise(), RATE, MACHINE)
    assert (60 * found.shaft_hz, found.source) == (pytest.approx(RPM), "stated")


@pytest.mark.parametrize("per_turn", [1, 4])
def test_a_tachometer_gives_the_mean_speed_and_the_ramp(per_turn):
    turns = 20 * SECONDS + 1.0 * SECONDS**2
    pulses = ((turns * per_turn % 1 < 0.3) * 5 + 0.2 * noise()[0]).astype(np.float32)
    shaft_hz, profile = read_tachometer(pulses, per_turn, RATE)
    assert (shaft_hz, profile[-1] - profile[0]) == pytest.approx((22, np.log(24 / 20)), rel=0.01)


def test_a_tachometer_without_pulses_is_not_believed():
    assert read_tachometer(noise()[0], 1, RATE) is None
    assert read_tachometer(np.zeros(RATE, np.float32), 1, RATE) is None


@given(st.lists(st.integers(0, 90_000), max_size=12))
def test_windows_do_not_depend_on_how_the_samples_are_cut(cuts):
    samples, windower = np.arange(90_000, dtype=np.float32)[:, None], Windower(RATE, MACHINE)
    windows = [w for part in np.split(samples, sorted(cuts)) for w in windower.feed(Block(part))]
    assert [(w.t, w.samples[0, 0], w.samples[0, -1]) for w in windows] == [
        (start / RATE, start, start + 25_599) for start in (0, 25_600, 51_200)
    ]


@given(st.floats(30, 30_000))
def test_a_window_is_64_revolutions_or_2_seconds(rpm):
    assert window_seconds(Machine(rpm)) == pytest.approx((max(2, 64 * 60 / rpm), 16 * 60 / rpm))


def spoiled(change):
    samples = noise()
    change(samples[0])
    return samples


@pytest.mark.parametrize(
    ("samples", "word"),
    [
        (np.ones((1, RATE), np.float32), "flat"),
        (spoiled(lambda x: x.put(7, np.nan)), "finite"),
        (spoiled(lambda x: x.put(7, -np.inf)), "finite"),
        (spoiled(lambda x: x[3000:9000].fill(0.1)), "stuck"),
        (noise().clip(-2.5, 2.5), "clipped"),
        (noise().clip(max=2.2), "clipped"),
        (np.repeat(noise(), 2, axis=1), "repeats"),
    ],
)
def test_a_spoiled_signal_is_told_by_its_kind(samples, word):
    assert word in quality.check(samples, FORMAT).fault


@pytest.mark.parametrize("samples", [noise().clip(-2.8, 2.8), np.rint(0.7 * noise()), np.rint(3 * noise())])
def test_rare_clipping_and_coarse_steps_are_no_sensor_fault(samples):
    assert quality.check(samples, FORMAT).fault is None


def test_a_known_full_scale_counts_samples_near_it():
    samples = noise().clip(-2.4, 2.4) + 1e-4 * noise(1)
    assert quality.check(samples, Format(RATE, ("x",), "g", full_scale=2.4)).clipped


@given(seeds, st.integers(1, 4), st.integers(1990, 2010))
def test_the_transform_is_the_same_however_it_is_split(seed, axes, quarter):
    signal = np.random.default_rng(seed).standard_normal((axes, 4 * quarter), np.float32)
    assert np.allclose(fft.rfft(signal), np.fft.rfft(signal.astype(float)) / (4 * quarter), atol=1e-7)


@given(seeds, st.floats(0.02, 1), st.floats(1, 3000))
def test_no_knock_that_rings_down_is_taken_for_stray_values(seed, decay, height):
    samples, since = noise(seed)[0], np.arange(4000)
    samples[1000:5000] += height * np.exp(-decay * since / 4) * np.sin(1.3 * since)
    assert len(strays(samples, samples.min(), samples.max())) == 0
