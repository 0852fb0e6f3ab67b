import tracemalloc
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.recordings import open_recording
from firmware_bridge.errors import UserError


def save(folder, lines, encoding="utf-8", end="\n"):
    path = folder / "recording"
    path.write_bytes((end.join(lines) + end).encode(encoding))
    return path


def timed(noise, times, heading="time (s)"):
    return [f"{heading},x", *(f"{t},{x}" for t, x in zip(times, np.resize(noise, len(times)), strict=True))]


@given(
    separator=st.sampled_from([",", ";", "\t", "|", " ", "   ", ", "]),
    decimal=st.sampled_from(".,"),
    title=st.sampled_from([[], ["Pump 3, drive end", ""], ["# taken 2024-01-02 10:00:00", "# by: logger 7"]]),
    header=st.booleans(),
    quoted=st.booleans(),
    trailing=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_every_way_of_saving_a_table_gives_the_same_samples(
    tmp_path_factory, play, noise, separator, decimal, title, header, quoted, trailing, encoding, end
):
    quoted = quoted or ("," in separator and decimal == ",")
    rows = [[f"{v:.7f}".replace(".", decimal) for v in (i / 3200, *row)] for i, row in enumerate(noise[:300])]
    rows = [["t (s)", "x (m/s²)", "y (m/s²)", "z (m/s²)"]] * header + rows
    lines = [separator.join(f'"{c}"' if quoted else c for c in row) + separator * trailing for row in rows]
    lines.insert(100, separator * 3)
    found = play(save(tmp_path_factory.mktemp("text"), title + lines, encoding, end))
    # Four words above four columns that spaces separate are as good a header as any.
    named = not header and set(separator) == {" "} and title[:1] == ["Pump 3, drive end"]
    np.testing.assert_allclose(found.samples, noise[:300, : 1 if named else 3], atol=1e-6)
    assert found.rate_hz == pytest.approx(3200, rel=1e-4)
    assert (found.unit, found.gaps) == ("m/s2" if header else None, [])


@pytest.mark.parametrize(
    ("heading", "spell"),
    [
        ("Time [ms]", lambda t: f"{t * 1e3:.3f}"),
        ("t/µs", lambda t: f"{t * 1e6:.0f}"),
        ("time_ns", lambda t: f"{t * 1e9:.0f}"),
        ("Zeit (min)", lambda t: f"{t / 60:.10f}"),
        ("millis", lambda t: int(t * 1e3)),
        ("micros", lambda t: (2**32 - 500_000 + round(t * 1e6)) % 2**32),
        ("time", lambda t: f"{t:.4f}"),
        ("time", lambda t: f"{t + 98:g}"),
        ("time", lambda t: f"{t + 1.7e9:.6f}"),
        ("time", lambda t: f"{45_000.5 + t / 86_400:.11f}"),
        ("time", lambda t: f"0 days 00:00:{t:09.6f}"),
        ("timestamp", lambda t: int(t * 1e3 + 1.7e12)),
        ("timestamp", lambda t: int(t * 1e9 + 1.7e18)),
        ("time (s)", lambda t: f"{t // 0.01 * 0.01 + (t % 0.01) ** 2:.6f}"),  # stamped as bursts arrive
        ("when", lambda t: (datetime(2024, 1, 31, 23, 59, 58) + timedelta(seconds=t)).isoformat() + "Z"),
        (
            "when",
            lambda t: f"{datetime(2024, 3, 4, 12, 59, 58) + timedelta(seconds=t):%m/%d/%Y %I:%M:%S.%f %p}",
        ),
        ("when", lambda t: f"{datetime(2024, 3, 4) + timedelta(seconds=t + 0.3):%d %b %Y %H:%M:%S}"),
    ],
)
@pytest.mark.parametrize("rate_hz", [3200, 9500])
def test_any_time_column_gives_the_rate_and_its_hole_and_no_other(
    tmp_path, play, noise, heading, spell, rate_hz
):
    times = np.arange(9 * rate_hz) / rate_hz
    times[6 * rate_hz :] += 3
    found = play(save(tmp_path, timed(noise, [spell(t) for t in times.tolist()], heading)))
    assert found.axes == ("x",)
    assert found.rate_hz == pytest.approx(rate_hz, rel=2e-3)
    assert len(found.samples) == len(times)
    assert found.gaps == [(6 * rate_hz, pytest.approx(3, abs=0.8))]


@given(holes=st.dictionaries(st.integers(1, 29_999), st.integers(1, 500), max_size=3))
def test_every_lost_sample_is_a_gap_of_its_length(tmp_path_factory, play, noise, holes):
    numbers = np.arange(30_000)
    for at, lost in holes.items():
        numbers[at:] += lost
    found = play(save(tmp_path_factory.mktemp("holes"), timed(noise, (numbers / 12_000).round(6).tolist())))
    assert found.gaps == [(at, pytest.approx(holes[at] / 12_000, rel=0.02)) for at in sorted(holes)]


def test_a_late_timestamp_that_catches_up_is_no_hole(tmp_path, play, noise):
    times = np.arange(3000) / 2000
    times[1000:1005] = times[1005] - np.arange(5, 0, -1) * 1e-6
    assert play(save(tmp_path, timed(noise, times))).gaps == []


def test_a_counter_shows_loss_across_its_wrap_and_a_restart(tmp_path, play, noise):
    counts = [*range(65_000, 65_536), *range(1000), *range(1010, 2000), *range(500)]
    found = play(save(tmp_path, timed(noise, counts, "count")), rate_hz=2000)
    assert found.gaps == [(1536, pytest.approx(0.005)), (2526, 0)]


def test_a_row_number_does_not_hide_a_hole_in_the_time(tmp_path, play, noise):
    lines = [",time,x", *(f"{i},{(i + 50 * (i >= 700)) / 4000},{x}" for i, x in enumerate(noise[:, 0]))]
    found = play(save(tmp_path, lines))
    assert (found.axes, found.rate_hz, found.gaps) == (("x",), 4000, [(700, pytest.approx(50 / 4000))])


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ([], "{t:%H,%M,%S},{t.microsecond:.5g},{x},{y}"),
        ([], "{t:%Y;%m;%d;%H;%M;%S;%f};{x};{y}"),
        (["hour,minute,second,microsecond,horizontal,vertical"], "{t:%H,%M,%S,%f},{x},{y}"),
    ],
)
@pytest.mark.parametrize("start", ["09:39:39.065664", "09:59:59.950000"])
def test_a_time_spread_over_columns_gives_the_rate_and_its_hole(tmp_path, play, noise, header, form, start):
    first = datetime.fromisoformat(f"2026-01-31 {start}")
    times = [first + timedelta(seconds=n / 25_600 + 10 * (n >= 2560)) for n in range(len(noise))]
    lines = [form.format(t=t, x=x, y=y) for t, (x, y, _) in zip(times, noise, strict=True)]
    found = play(save(tmp_path, header + lines))
    np.testing.assert_allclose(found.samples, noise[:, :1], atol=1e-6)
    assert (found.rate_hz, found.gaps) == (25_600, [(2560, pytest.approx(10, rel=1e-3))])


def test_a_unit_above_the_table_is_not_that_of_raw_counts(tmp_path, play, noise):
    rows = (",".join(map(str, [*np.rint(835 * row), *row])) for row in noise)
    found = play(save(tmp_path, ["Units: g", "ax,ay,az,x,y,z", *rows]), rate_hz=2000)
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert found.unit == "g"


def test_a_dead_sensor_is_not_passed_over_for_its_neighbour(tmp_path, play, noise):
    assert not play(save(tmp_path, [f"0.0,{x}" for x in noise[:, 0]]), rate_hz=2000).samples.any()


def test_a_time_without_a_unit_is_not_guessed(tmp_path, noise):
    with pytest.raises(UserError, match=r"100 Hz if in s, 100000 Hz if in ms(.|\n)*--sample-rate"):
        open_recording(str(save(tmp_path, timed(noise, np.arange(500) / 100, "time"))))


@pytest.mark.parametrize(
    ("note", "rate_hz", "rpm"),
    [
        ("# Sample rate: 25.6 kHz, speed: 1797 rpm", 25_600, 1797),
        ("Sampling Frequency (Hz),12000", 12_000, None),
        ("% fs = 48,000 Hz; RPM = 900", 48_000, 900),
        ("dt: 0.125 ms", 8000, None),
        ("X,CH1,Start,Increment,\nSequence,Volt,-3.5e-01,1.0e-04", 10_000, None),
        ("device;sample rate;rpm\nlogger 7;6400;1480", 6400, 1480),
        ("Sample Rate,2.5 kSa/s", 2500, None),
        ("# Abtastrate 25,6 kHz", 25_600, None),
        ("# sampled at 3200 Hz", 3200, None),
        ("# upload interval: 5 ms, interval: 60 s", None, None),
        ("# baud rate: 115200, frame rate: 30, max rpm: 3000", None, None),
    ],
)
def test_a_header_gives_rate_and_speed(tmp_path, noise, note, rate_hz, rpm):
    path = str(save(tmp_path, [note, "a,b", *(f"{a},{b}" for a, b, _ in noise)]))
    if rate_hz is None:
        with pytest.raises(UserError, match="--sample-rate"):
            open_recording(path)
    recording = open_recording(path, rate_hz=None if rate_hz else 2000)
    assert (recording.format.rate_hz, recording.rpm) == (rate_hz or 2000, rpm)


@pytest.mark.parametrize(
    ("head", "row", "axes", "unit", "gain"),
    [
        (["# x y z"], "{} {} {}", "xyz", None, 1),
        (["x,y,z", "mg,mg,mg"], "{},{},{}", "xyz", "g", 1e-3),
        (["Units: g", "x;y;z;note"], "{};{};{};fine", "xyz", "g", 1),
        ([], "x:{},y:{},z:{}", "xyz", None, 1),
        ([], "12:00:01.123 -> X: {} Y: {} Z: {} m/s^2", "XYZ", "m/s2", 1),
        (["x,y,z"], "{} g,{} g,{} g", "xyz", "g", 1),
        (["Legend,x,y,z", "On/Off,ON,ON,ON", "Data"], "{},{},{}", "xyz", None, 1),
        (['"X (DC)", "Y (DC)", "Z (DC)"'], "{}, {}, {}", ["X (DC)", "Y (DC)", "Z (DC)"], None, 1),
        (["[g] x (DC),[g] y (DC),[g] z (DC)"], "{},{},{}", [f"[g] {a} (DC)" for a in "xyz"], "g", 1),
        (["x_ms2,y_ms2,z_ms2"], "{},{},{}", ["x_ms2", "y_ms2", "z_ms2"], "m/s2", 1),
        (["Time unit: ms", "Y unit: mg", "x,y,z"], "{},{},{}", "xyz", "g", 1e-3),
        (["# acceleration in mm/s^2", "x,y,z"], "{},{},{}", "xyz", "m/s2", 1e-3),
        (["x,y,z (g)"], "{},{},{}", ["x", "y", "z (g)"], "g", 1),
        (["sample"], "{}", ["sample"], None, 1),
        (["0,1,2"], "{},{},{}", ["ch0", "ch1", "ch2"], None, 1),
    ],
)
def test_names_and_units_are_found_wherever_they_stand(tmp_path, play, noise, head, row, axes, unit, gain):
    found = play(save(tmp_path, [*head, *(row.format(*values) for values in noise)]), rate_hz=2000)
    assert (found.axes, found.unit) == (tuple(axes), unit)
    np.testing.assert_allclose(found.samples, noise[:, : len(axes)] * gain, atol=1e-6)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["0,5", "-0,012", "1,25"], [0.5, -0.012, 1.25]),
        (["a,b", "512,300", "498,310", "505,290"], [512, 498, 505]),
        (["12,-3", "9,4", "11,-5"], [12, 9, 11]),
        (["a;b", "1.024;5", "998;7", "-1.500;3"], [1024, 998, -1500]),
        (["a\tb", "1,024.5\t5", "(3.5)\t7", "\u22122\t3"], [1024.5, -3.5, -2]),
    ],
)
def test_commas_and_points_are_told_apart_by_the_whole_table(tmp_path, play, lines, expected):
    np.testing.assert_allclose(play(save(tmp_path, lines), rate_hz=2000).samples[:, 0], expected)


@pytest.mark.parametrize("bad", ["0.1,,0.3", "#DIV/0!,1,2", "0.1,0.2", "0.1,0.2,0.30.4,0.5,0.6", "x,y,z"])
def test_a_spoilt_row_is_a_gap_and_a_footer_is_mentioned(tmp_path, play, noise, bad):
    lines = ["x,y,z", *(",".join(map(str, row)) for row in noise), "Total,1,2"]
    lines.insert(1501, bad)
    found = play(save(tmp_path, lines), rate_hz=2000)
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert found.gaps == [(1500, 1 / 2000)]
    assert "line 3003" in found.notices["file"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["time,x"], "no samples"),
        (["x,y", "0,5,-1,25", "-0,75,2,5"], "both separator and decimal mark"),
        (["512,300", "498,310", "505,290"], "two columns, or one number"),
        (["a\tb", "2,048\t2,050", "2,047\t2,049"], "decimal comma or a thousands"),
        (["time,x", *(f"{-i},{i % 3}" for i in range(50))], "not in order of time"),
        (["time (s)", *map(str, range(50))], "no signal"),
        (["x,y", *(f"{i % 7}.5,{'oops' if i % 3 == 0 else 1.5}" for i in range(10, 500))], "line 4"),
        ([",".join(["0.5"] * 2000)] * 20, "over 1024 columns"),
        (["0.5"] * 9 + ["1" * 9_000_000], "over 8388608 characters"),
        (["AB" + "\x01\x02" * 200], "no format that can be read"),
    ],
)
def test_what_is_ambiguous_or_no_recording_is_refused_with_its_cause(tmp_path, lines, message):
    with pytest.raises(UserError, match=message):
        open_recording(str(save(tmp_path, lines)), rate_hz=2000)


def test_memory_does_not_grow_with_the_file(tmp_path, noise):
    peaks = []
    for rows in (100_000, 500_000):
        path = save(tmp_path, timed(noise, (np.arange(rows) / 8000).tolist()))
        tracemalloc.start()
        recording = open_recording(str(path))
        assert sum(len(getattr(item, "samples", ())) for item in recording) == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert recording.seconds == pytest.approx(rows / 8000, rel=0.1)
    assert peaks[1] < 1.2 * peaks[0]


@given(
    st.lists(st.sampled_from([*'0159.,;-e:"# \t\n\n\0', "time", "x", "nan", "1e999", "\n1,2\n"]), max_size=80)
)
def test_any_text_gives_samples_or_a_reasoned_refusal(tmp_path_factory, play, parts):
    try:
        play(save(tmp_path_factory.mktemp("junk"), ["".join(parts)]), rate_hz=2000)
    except UserError as error:
        assert isinstance(error.__cause__, UserError), repr(error.__cause__)
