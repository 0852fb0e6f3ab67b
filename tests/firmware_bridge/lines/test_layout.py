"""The same lines give the same samples from a file and from a port."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wires import cut, notices, of, ringing, values

from edge.recordings import open_recording
from firmware_bridge.errors import UserError
from firmware_bridge.link import Link
from firmware_bridge.receiver import Receiver
from firmware_bridge.stream import Format, Gap

SIGNAL = ringing(400)
GYRO = "Rotation X: {r}, Y: {r}, Z: {r} rad/s"
FORMS = {
    "Z: {x}, Y: {y}, Acceleration X: {z}": None,
    "Z: {x}, Acceleration Y: {y}, X: {z} m/s^2": "m/s2",
    "X: {c} Y: {c} Z: {c} Accel X: {x} Y: {y} Z: {z}": None,
    "Acceleration X: {x}, Y: {y}, Z: {z} m/s^2": "m/s2",
    "X: {c} \tY: {c} \tZ: {c}\t\tX: {x} \tY: {y} \tZ: {z} m/s^2 \n": "m/s2",
    "X: {x} Y: {y} Z: {z} g  X: {c} Y: {c} Z: {c}": "g",
    "rawX={c} rawY={c} rawZ={c} x={x}g y={y}g z={z}g": "g",
    "AcX = {x} | AcY = {y} | AcZ = {z} | Tmp = 24.97 | GyX = {c} | GyY = {c} | GyZ = {c}": None,
    "GyX = {c} | GyY = {c} | GyZ = {c} | AcX = {x} | AcY = {y} | AcZ = {z}": None,
    "Acceleration X: {x}, Y: {y}, Z: {z} m/s^2\n" + GYRO + "\nTemperature: 24.97 degC\n": "m/s2",
    "Temperature: 24.9 C\n" + GYRO + "\nAccel X: {x}, Y: {y}, Z: {z} m/s^2\n": "m/s2",
    "\nAccelerometer:\n X = {x}\n Y = {y}\n Z = {z}\n\nGyroscope:\n X = {r}\n Y = {r}\n Z = {r}": None,
    ">x:{x}\n>y:{y}\n>z:{z}": None,
    "x:{x},y:{y},z:{z}\n-----": None,
    "[INFO] t={n} ax: {x} ay: {y} az: {z}": None,
    "[INFO] ax: {x} ay: {y} az: {z}, state: {word}": None,
    "Accel: X={x} Y={y} Z={z} | Gyro: X={r} Y={r} Z={r}": None,
    "Gyro [dps]: {r}, {r}, {r}  Accel [g]: {x}, {y}, {z}": "g",
    "Accel (x,y,z): {x}, {y}, {z} m/s²": "m/s2",
    "a/g:\t{x}\t{y}\t{z}\t{c}\t{c}\t{c}": None,
    "acc[0]={x} acc[1]={y} acc[2]={z}": None,
    "CH 1: {x}; CH 2: {y}; CH 3: {z}": None,
    "X {x} Y {y} Z {z}": None,
    "X{x} Y{y} Z{z}": None,
    "{n}: {x},{y},{z}": None,
    "({x}, {y}, {z})": None,
    "[{x}, {y}, {z}]": None,
    "{x}|{y}|{z}": None,
    "X (g): {x}, Y: {y}, Z: {z}": "g",
    "{x}, {y}\t{z}": None,
    "{x} {y} {z} m/s2": "m/s2",
    "{X};{Y};{Z}": None,
    "X: {X}; Y: {Y}; Z: {Z}": None,
    "2026-01-31 10:00:{s:09.6f} x={x} y={y} z={z}": None,
    "10:00:01.250 -> X: {x} Y: {y} Z: {z}": None,
    "{{'x': {x}, 'y': {y}, 'z': {z}}}": None,
    '{{"x":{x},"y":{y},"z":{z}}}': None,
    '{{"id": "{word}", "seq": {n}, "x": {x}, "y": {y}, "z": {z}, "unit": "g"}}': "g",
    '{{"gyro":{{"x":{r},"y":{r},"z":{r}}},"accel":{{"x":{x},"y":{y},"z":{z},"unit":"g"}}}}': "g",
    '{{"time":"2026-01-31T10:00:{s:09.6f}Z","acc":[{x},{y},{z}]}}': None,
}


def printed(form, signal=SIGNAL):
    rows = []
    for n, (x, y, z) in enumerate(signal.tolist()):
        numbers = {"x": f"{x:.4f}", "y": f"{y:.4f}", "z": f"{z:.4f}"}
        numbers |= {name.upper(): text.replace(".", ",") for name, text in numbers.items()}
        others = {"c": round(835 * y), "r": f"{x / 9:.2f}", "word": ("ok", "high")[n // 90 % 2]}
        rows.append(form.format(**numbers, **others, n=n, s=n / 2000) + "\n")
    return "".join(rows).replace("\n", "\r\n").encode()


def from_file(folder, wire):
    (folder / "lines").write_bytes(wire)
    return list(open_recording(str(folder / "lines"), rate_hz=2000))


def from_port(*pieces):
    receiver = Receiver(Link("port", rate_hz=2000))
    items = [item for piece in pieces for item in receiver.feed(piece, 1.0)]
    return items + receiver.feed(b"", 2.0)


@pytest.mark.parametrize("form", FORMS)
def test_a_file_and_a_port_give_the_accelerometers_three_axes_and_unit(tmp_path, form):
    signal = ringing(2100)
    wire = printed(form, signal)
    file, port = from_file(tmp_path, wire), from_port(wire)
    np.testing.assert_allclose(values(file), signal, atol=1e-6)
    np.testing.assert_allclose(values(port), signal[1:], atol=1e-6)
    assert file[0].unit == of(port, Format)[0].unit == FORMS[form]
    assert not of(file, Gap) and not notices(port, "bad_lines")


@pytest.mark.parametrize("form", [form for form in FORMS if "\n" in form.strip()])
def test_a_row_of_several_lines_is_found_wherever_the_listener_joins(tmp_path, form):
    wire = printed(form)
    for start in range(1, len(wire) // len(SIGNAL), 11):
        for got in map(values, (from_file(tmp_path, wire[start:]), from_port(wire[start:]))):
            np.testing.assert_allclose(got[-390:], SIGNAL[-390:], atol=1e-6)


@given(
    st.sampled_from([form for form in FORMS if "x" in form.lower().replace("{x}", "")]),
    st.lists(st.integers(0), max_size=9),
    st.lists(st.tuples(st.integers(0), st.binary(max_size=9)), max_size=3),
)
def test_damaged_lines_give_the_same_samples_however_the_bytes_are_cut(form, cuts, splices):
    wire = printed(form, SIGNAL[:200])
    for at, junk in splices:
        wire = wire[: at % len(wire)] + junk + wire[at % len(wire) :]
    whole, pieces = from_port(wire), from_port(*cut(wire, cuts))
    assert np.array_equal(values(whole), values(pieces))
    assert of(whole, Gap) == of(pieces, Gap)


def test_a_lost_line_of_a_row_of_several_is_a_gap_and_mixes_no_samples(tmp_path):
    lines = printed(">x:{x}\n>y:{y}\n>z:{z}").splitlines(keepends=True)
    items = from_file(tmp_path, b"".join(lines[:601] + lines[602:]))
    np.testing.assert_allclose(values(items), np.delete(SIGNAL, 200, axis=0), atol=1e-6)
    assert [gap.reason for gap in of(items, Gap)] == ["no complete row of numbers in line 601 and 1 more"]


def test_a_reading_between_samples_is_passed_over_and_drops_none(tmp_path):
    lines = printed("x:{x},y:{y},z:{z}").splitlines(keepends=True)
    wire = b"".join(line + b"Battery: 3.71 V\r\n" * (at % 4 == 3) for at, line in enumerate(lines))
    items = from_file(tmp_path, wire)
    np.testing.assert_allclose(values(items), SIGNAL, atol=1e-6)
    assert not of(items, Gap)
    np.testing.assert_allclose(values(from_port(wire))[-390:], SIGNAL[-390:], atol=1e-6)


def test_json_keys_may_change_their_order(tmp_path):
    one, other = (
        printed(form).splitlines(keepends=True)
        for form in ('{{"x":{x},"y":{y},"z":{z}}}', '{{"z":{z},"x":{x},"y":{y}}}')
    )
    wire = b"".join((one, other)[at % 3 == 1][at] for at in range(len(one)))
    np.testing.assert_allclose(values(from_file(tmp_path, wire)), SIGNAL, atol=1e-6)
    np.testing.assert_allclose(values(from_port(wire)), SIGNAL[1:], atol=1e-6)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("Sensor 1 X: {x}, Y: {y}\nSensor 2 X: {y}, Y: {z}", "take turns"),
        ('{{"axis":"x","value":{x}}}\n{{"axis":"y","value":{y}}}', "take turns"),
        ("xy:5{n},1{n}", "decimal commas"),
    ],
)
def test_lines_that_could_be_read_in_two_ways_are_refused_by_both(tmp_path, form, message):
    with pytest.raises(UserError, match=message):
        from_file(tmp_path, printed(form))
    receiver = Receiver(Link("port", rate_hz=2000))
    assert not receiver.feed(printed(form), 1.0)
    assert message in receiver.listener.text.doubt
