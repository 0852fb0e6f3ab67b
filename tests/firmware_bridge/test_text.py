import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wires import cut, decode, lines, noise, notices, of, values

from firmware_bridge.protocols.messages import Lost
from firmware_bridge.protocols.text import TextDecoder

SIGNAL = np.round(10 * noise(400), 4)
LINES = lines(SIGNAL)
XYZ, UNNAMED = ("x", "y", "z"), ("0", "1", "2")
ESP32_BOOT = (
    b"\xff\xfe\x00ets Jun  8 2016 00:22:57\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13 (SPI_FLASH_BOOT)\r\n"
    b"configsip: 0, SPIWP:0xee\r\nmode:DIO, clock div:1\r\nload:0x3fff0018,len:4\r\n1\r\n"
    b"MPU6050 test ready\r\n"
)


def read(*pieces):
    decoder = TextDecoder()
    messages = decode(decoder, pieces)
    return messages + [message for message in decoder.pause() if not isinstance(message, Lost)]


def clocked(clock, form="{:.0f}"):
    return lines(np.column_stack((clock, noise(len(clock)))), form + ",{:.4f},{:.4f},{:.4f}")


@pytest.mark.parametrize(
    ("header", "form", "end", "names"),
    [
        (b"", "{:.4f},{:.4f},{:.4f}", "\r\n", UNNAMED),
        (b"", "{:.4f}\t{:.4f}\t{:.4f}\t", "\n", UNNAMED),
        (b"", "{:10.4f} {:10.4f} {:10.4f}", "\n\n", UNNAMED),
        (b"", "{:.6e}; {:+.4f}; {:g}", "\r", UNNAMED),
        (b"", "x:{:.4f},y:{:.4f},z:{:.4f}", "\r\n", XYZ),
        (b"", "x: {:.4f}  y: {:.4f}  z: {:.4f}  m/s^2 ", "\r\n", XYZ),
        (b"", "a1={:.4f}g a11={:.4f}g e1={:.4f}g", "\r\n", ("a1", "a11", "e1")),
        (b"", "Accel X: {:.4f}, Accel Y: {:.4f}, Accel Z: {:.4f}", "\n", ("Accel X", "Accel Y", "Accel Z")),
        (b"x,y,z\r\n", "{:.4f},{:.4f},{:.4f}", "\r\n", XYZ),
        (ESP32_BOOT + b"# x y z\n", "{:.4f} {:.4f} {:.4f}", "\n", XYZ),
        (ESP32_BOOT, "{:.4f} {:.4f} {:.4f}", "\n", UNNAMED),
    ],
)
def test_the_forms_that_sketches_print_are_read(header, form, end, names):
    messages = read(header, *lines(SIGNAL, form, end))
    assert messages[0].names == names
    first = 0 if header and names == XYZ else 1  # only a header shows that the next line is whole
    np.testing.assert_allclose(values(messages), SIGNAL[first:], atol=1e-4)
    assert not of(messages, Lost)


@pytest.mark.parametrize("form", ["{:.4f}", "{:.0f}", "{:.4f},{:.4f},{:.4f}"])
def test_joining_at_any_byte_never_yields_a_cut_number(form):
    wire = b"".join(lines(100 * SIGNAL[:150], form))
    whole = values(read(wire))
    for start in range(60):
        messages = read(wire[start:])
        got = values(messages)
        assert not notices(messages, "bad_lines")
        assert np.array_equal(got, whole[-len(got) :])


@pytest.mark.parametrize("form", ["{:.0f}", "{:.4f},{:.4f},{:.4f}"])
@pytest.mark.parametrize("junk", [ESP32_BOOT, b"\r\nBooting\r\n", b"\xff\xff\xff", b"\n\xff\n"])
def test_a_banner_or_glitch_at_any_byte_is_a_gap_and_yields_no_sample(form, junk):
    rows = lines(np.arange(150)[:, None] % 2 * 1000 + 12_345.6789 + np.zeros(3), form)
    wire, sent = b"".join(rows), set(values(read(*rows)).ravel())
    for at in range(len(wire) - 5 * len(rows[0]), len(wire) - 3 * len(rows[0])):
        messages = read(wire[:at] + junk + wire[at:])
        assert set(values(messages).ravel()) == sent
        assert len(of(messages, Lost)) == 1


@given(st.lists(st.integers(0), max_size=30), st.lists(st.tuples(st.integers(0), st.binary()), max_size=4))
def test_the_result_is_the_same_however_the_bytes_are_cut(cuts, splices):
    wire = b"".join(LINES)
    for at, junk in splices:
        wire = wire[: at % len(wire)] + junk + wire[at % len(wire) :]
    whole, pieces = read(wire), read(*cut(wire, cuts))
    assert np.array_equal(values(whole), values(pieces))
    assert of(whole, Lost) == of(pieces, Lost)


@pytest.mark.parametrize(
    "bad",
    [
        b"nan,1.0000,1.0000",
        b"inf,1.0000,1.0000",
        b"ovf",
        b"1e99,1,1",
        b"1.0000,2.0000",
        b"12345,1.0000,1.0000",
    ],
)
def test_a_bad_line_is_a_gap_each_time(bad):
    messages = read(*LINES[:200], bad + b"\n", *LINES[200:300], bad + b"\n", *LINES[300:])
    assert [lost.samples for lost in of(messages, Lost)] == [3, 3]
    assert np.abs(values(messages)).max() < 100


def test_bad_lines_are_counted_and_shown_escaped():
    messages = read(*LINES[:200], *[b"1.0000,\x082.0000,3.0000\r\n"] * 3, *LINES[200:])
    assert notices(messages, "bad_lines")[-1].endswith(r"3, the latest '1.0000,\x082.0000,3.0000'")


def test_a_status_line_that_recurs_is_a_gap_only_the_first_time():
    status = [[*LINES, b"temperature %d.5 C\r\n" % degrees] for degrees in range(8, 13)]
    assert len(of(read(*(line for second in status for line in second), *LINES), Lost)) == 1


def test_a_devices_error_line_is_passed_on():
    assert notices(read(b"ERR: no IMU\r\n"), "sensor_error") == ["the sensor reports 'ERR: no IMU'"]


@pytest.mark.parametrize("form", ["x:12,5", "Waiting for the sensor {:.0f}", "0.5,\x02{:.2f}"])
def test_lines_that_would_be_misread_are_not_read(form):
    assert read(*lines(SIGNAL, form)) == []


N = np.arange(2000)
CLOCKS = {
    "counter": (N + 70, "{:.0f}"),
    "8-bit counter": ((N + 185) % 256, "{:.0f}"),
    "micros that jitter and wrap": ((2**32 - 99_000 + N * 312 + N * 7919 % 13 * 4) % 2**32, "{:.0f}"),
    "millis that skip": (np.floor(np.floor(N / 3.2 / 1.024) * 1.024) + 5000, "{:.0f}"),
    "millis at 26 kHz": (N // 26.667, "{:.0f}"),
    "seconds in hundredths": (N / 8000 + 12, "{:.2f}"),
    "seconds": (N / 3200 + 12, "{:.6f}"),
}


@pytest.mark.parametrize("kind", CLOCKS)
def test_a_time_or_counter_column_is_no_signal_and_shows_lost_lines(kind):
    rows = clocked(*CLOCKS[kind])
    whole = read(*rows)
    assert whole[0].names == ("counter" if "counter" in kind else "time", "1", "2", "3")
    assert not of(whole, Lost)
    (lost,) = of(read(*rows[:1100], *rows[1340:]), Lost)
    assert lost.samples == pytest.approx(240, rel=0 if "counter" in kind else 0.3)


def test_a_counter_shows_a_single_lost_line_and_a_restart():
    rows = clocked(N)
    lost, restart = of(read(*rows[:500], *rows[501:], *rows), Lost)
    assert (lost.samples, restart.samples) == (1, None)


@pytest.mark.parametrize("hz", [5, 15, 30, 60])
def test_a_slow_clean_tone_is_not_taken_for_a_clock(hz):
    for phase in np.arange(0, 6.3, 0.7):
        tone = 1 + 0.5 * np.sin(2 * np.pi * hz * N[:200] / 12_000 + phase)
        assert read(*lines(np.column_stack([tone] * 3)))[0].names == UNNAMED


@pytest.mark.parametrize("place", [1, 3])
@pytest.mark.parametrize("start_s", [0, 12, -5])
def test_a_column_of_seconds_is_a_clock_in_any_place(place, start_s):
    rows = lines(np.insert(noise(len(N)).astype(float), place, start_s + N / 6000, axis=1))
    assert read(*rows)[0].names.index("time") == place
    (lost,) = of(read(*rows[:1100], *rows[1340:]), Lost)
    assert lost.samples == pytest.approx(240, rel=0.02)


def test_a_temperature_that_steps_up_at_the_start_is_not_taken_for_a_clock():
    assert not of(read(*clocked(24 + (N // 100 % 2) / 16, "{:.2f}")), Lost)


def between_samples(texts, form):
    rows = lines(100 * SIGNAL, form)
    return read(*rows, *(line for text in texts for line in (text.encode() + b"\r\n", *rows)))


@pytest.mark.parametrize("form", ["{:.3f}", "{:.0f}", "{:.3f} {:.3f} {:.3f}", "x:{:.3f},y:{:.3f}"])
@pytest.mark.parametrize(
    "status",
    [
        *("2{}.1 C", "-{}.5°C", "2{}.1C", "600{} samples/s", "4{} %", "12:00:0{} alive", "max: {}", "OK"),
        *("--- {} ---", "  heap 0x3f{}a", "Temp: 2{}.1 C\r\nBattery: 3.71 V"),
    ],
)
def test_status_lines_of_any_usual_form_do_not_break_the_stream_again(status, form):
    messages = between_samples([status.format(number) for number in range(5)], form)
    assert len(of(messages, Lost)) == 1
    assert len(values(messages)) == 6 * len(SIGNAL) - 3


@pytest.mark.parametrize(
    "bad", ["0.012M", "0.01r", "p.012", "0.0q2", "0.01", "0.01Temp: 24", "-inf", "1 nan"]
)
def test_a_damaged_sample_is_a_gap_however_often_it_recurs(bad):
    assert len(of(between_samples([bad] * 5, "{:.3f}"), Lost)) == 5
