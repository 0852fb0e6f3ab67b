"""Which columns are judged where names and units do not tell, and tables that hold no plain signal."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
import soundfile
from machines import sound
from support import events, records

from edge.recordings import find_recordings
from firmware_bridge.errors import UserError

RATE_HZ = 12_000
T = np.arange(24_000) / RATE_HZ
HISS = np.random.default_rng(0).normal(size=len(T))
OTHERS = {
    "pulses": 5.0 * (T * 29.7 % 1 < 0.05) + 0.01 * HISS,
    "speed": 1796 + 5 * HISS,
    "temperature": 40 + 0.1 * HISS,
    "steps": 20 + np.round(3 * np.sin(3 * T)) / 16,
    "drift": np.sin(2 * T) + 0.001 * HISS,
    "current": 10 * np.sin(2 * np.pi * 50 * T) + 0.1 * HISS,
}


@pytest.fixture(scope="module")
def axes():
    return sound(axes=3, faults={"outer": 0})[: len(T)].astype(float).T


def table(folder, columns, header=""):
    np.savetxt(folder / "table.csv", np.column_stack(columns), "%.10g", ",", header=header, comments="")
    return folder / "table.csv"


@pytest.mark.parametrize("other", OTHERS)
def test_another_quantity_is_neither_an_axis_nor_the_one_channel(tmp_path, play, axes, other):
    assert play(table(tmp_path, [T, *axes[:2], OTHERS[other]], "Time (s),CH1,CH2,CH3")).axes == ("CH1",)
    assert play(table(tmp_path, [T, OTHERS[other], axes[0]], "Time (s),CH1,CH2")).axes == ("CH2",)
    soundfile.write(tmp_path / "two.wav", np.column_stack([OTHERS[other], axes[0]]), RATE_HZ, "FLOAT")
    assert play(tmp_path / "two.wav").axes == ("ch1",)


@pytest.mark.parametrize(
    "third",
    [
        0 * T,
        0 * T + 32_767,
        T * np.nan,
        np.where(T < 1.2, HISS, 32_767),
        9.81 + 0.01 * HISS,
        1 + 0.001 * HISS,
    ],
    ids=["zero", "stuck", "nan", "dying", "gravity", "gravity in g"],
)
def test_a_dead_or_quiet_axis_stays_with_its_sensor(tmp_path, play, axes, third):
    assert len(play(table(tmp_path, [T, *axes[:2], third], "Time (s),CH1,CH2,CH3")).axes) == 3


def test_a_table_of_other_quantities_alone_is_refused_unless_one_is_chosen(tmp_path, play):
    path = table(tmp_path, [T, OTHERS["pulses"], OTHERS["temperature"]])
    with pytest.raises(UserError, match="no channel looks like vibration"):
        play(path)
    assert play(path, channels=["1"]).axes == ("ch1",)


@pytest.mark.parametrize(("header", "labels"), [("t,Channel,Value\n", "12"), ("", "123"), ("t,k,v\n", "XYZ")])
def test_a_long_format_table_is_refused_by_name(tmp_path, play, header, labels):
    rows = (f"{t:.6f},{label},{x:.4f}\n" for t, x in zip(T[:999], HISS, strict=False) for label in labels)
    (tmp_path / "long.csv").write_text(header + "".join(rows))
    with pytest.raises(UserError, match="long-format"):
        play(tmp_path / "long.csv")


@pytest.mark.parametrize(
    ("header", "scale"), [("Frequency (Hz),Amplitude (g)", abs), ("", abs), ("f,dB", np.log)]
)
def test_a_spectrum_is_refused_even_with_a_stated_rate(tmp_path, play, axes, header, scale):
    lines = scale(np.abs(np.fft.rfft(axes[0])))
    with pytest.raises(UserError, match="spectrum"):
        play(table(tmp_path, [np.arange(len(lines)) / 2, lines], header), rate_hz=RATE_HZ)
    with pytest.raises(UserError, match="spectrum"):
        bins = np.arange(len(lines))
        play(table(tmp_path, [bins, bins / 2, lines], header and f"Index,{header}"), rate_hz=RATE_HZ)


@pytest.mark.parametrize("bits", [16, 24, 32])
def test_signed_counts_that_were_stored_as_unsigned_read_as_signed(tmp_path, play, axes, bits):
    counts = np.rint(1000 * axes.T)
    np.save(tmp_path / "counts.npy", (counts % 2**bits).astype(np.uint32))
    for path in (table(tmp_path, [T, counts % 2**bits]), tmp_path / "counts.npy"):
        assert np.array_equal(play(path, rate_hz=RATE_HZ).samples, counts)


@pytest.mark.parametrize("gain", [1000, 40_000])
def test_counts_about_the_middle_of_their_range_are_left_alone_even_if_clipped(tmp_path, play, gain):
    counts = np.clip(np.rint(32_768 + gain * HISS), 0, 65_535)
    assert np.array_equal(play(table(tmp_path, [T, counts])).samples[:, 0], counts)


@pytest.mark.parametrize(("stated", "unit"), [("mg", "g"), ("mm/s2", "m/s2")])
def test_a_stated_thousandth_becomes_its_unit(tmp_path, play, stated, unit):
    found = play(table(tmp_path, [T, 1000 * HISS]), unit=stated)
    assert found.unit == unit and np.allclose(found.samples[:, 0], HISS, atol=1e-5)


def test_a_speed_from_the_header_is_told_where_it_is_used(tmp_path):
    path = table(tmp_path, [T, HISS], "Output RPM: 1780\nTime (s),Acc (g)")
    assert "1780 rpm" in events(records("replay", path), "file")[0]["reason"]
    assert not events(records("replay", path, "--rpm", 1480), "file")


@pytest.mark.parametrize(
    "form",
    [
        *("%d.%m.%Y.wav", "pump_%m-%d-%Y_10-05-11.wav", "%d.%m.%y.wav", "%y-%m-%d.wav", "%d%m%Y.wav"),
        *("%d-%b-%Y.wav", "%B %d, %Y.wav", "%d.%m.%Y/a.wav", "%Y.%m.%d.10.11.12", "%Y%m%d_101112.wav"),
    ],
)
@pytest.mark.parametrize("days", [range(0, 80, 3), (16, 17, 23, 48, 49)])
def test_a_folder_of_dated_files_is_in_the_order_of_the_dates(tmp_path, form, days):
    paths = [tmp_path / (date(2025, 12, 20) + timedelta(day)).strftime(form) for day in days]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert list(map(Path, find_recordings([str(tmp_path)], order_matters=True))) == paths


def test_dates_that_can_be_read_both_ways_are_refused_only_for_a_sequence(tmp_path):
    for name in ("01-02-2026.wav", "02-01-2026.wav"):
        (tmp_path / name).touch()
    assert len(find_recordings([str(tmp_path)])) == 2
    with pytest.raises(UserError, match="more than one way"):
        find_recordings([str(tmp_path)], order_matters=True)


def test_a_sequence_that_a_shell_sorted_against_its_dates_says_so(tmp_path):
    paths = [tmp_path / "01.02.2026.wav", tmp_path / "31.01.2026.wav"]
    for path in paths:
        soundfile.write(path, HISS / 9, RATE_HZ)
    assert "against the dates" in events(records("replay", *paths, "--sequence"), "file")[0]["reason"]
    assert not events(records("replay", tmp_path, "--sequence"), "file")
