import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from wires import cut, decode, frame_chunks, noise, notices, of, values

from firmware_bridge.protocols import frames
from firmware_bridge.protocols.frames import FrameDecoder
from firmware_bridge.protocols.messages import RESTARTED, Layout, Lost, Rows
from firmware_bridge.protocols.senders import FrameSender
from firmware_bridge.stream import Format

SIGNAL = noise(3000)
CHUNKS = frame_chunks(SIGNAL, 2000)
WIRE = b"".join(CHUNKS)
places = st.integers(0, len(WIRE) - 1)
damage = st.tuples(places, st.integers(0, 700), st.binary(max_size=300) | st.just(b"\xff" * 5000))


def descriptor(version=1, columns=7, unit=1, rate_hz=3200.0, scale=1 / 256):
    return frames.DESCRIPTOR_FIELDS.pack(1, version, 0, columns, unit, 1, rate_hz, scale, 16.0)


def test_the_documented_example_decodes():
    text = (ROOT / "docs/reference.md").read_text().split("```hex\n")[1].split("```")[0]
    layout, rows = FrameDecoder().feed(bytes.fromhex(text))
    assert layout == Layout(("x", "y", "z"), 3200, "g", 16)
    assert values([rows]).tolist() == [[0, 0, 1], [0.5, -0.5, 1]]


@given(st.lists(places, max_size=30))
def test_the_samples_are_the_same_however_the_bytes_are_cut(cuts):
    messages = decode(FrameDecoder(), cut(WIRE, cuts))
    assert np.array_equal(values(messages), SIGNAL)
    assert not of(messages, Lost)


@given(st.lists(places, max_size=10), st.lists(places, max_size=10), st.lists(damage, max_size=5))
def test_whatever_the_damage_each_sample_is_right_or_accounted_for(cuts, flips, splices):
    first, *middle, last = CHUNKS  # a loss shows only between two good frames
    wire = bytearray(b"".join(middle))
    for at in flips:
        wire[at % len(wire)] ^= 1 << at % 8
    for at, removed, junk in splices:
        wire[at : at + removed] = junk
    position = 0
    for message in decode(FrameDecoder(), [first, *cut(bytes(wire), cuts), b"\0", last]):
        if isinstance(message, Lost):
            position += message.samples
        elif isinstance(message, Rows):
            assert np.array_equal(values([message]), SIGNAL[position : position + len(message.values)])
            position += len(message.values)
    assert position == len(SIGNAL)


def test_joining_at_any_byte_loses_only_the_frame_that_was_cut():
    for start in range(600):
        got = values(FrameDecoder().feed(WIRE[start:4000]))
        whole = values(FrameDecoder().feed(WIRE[:4000]))
        assert len(got) >= len(whole) - 20 * (start // 136 + 1)
        assert np.array_equal(got, whole[-len(got) :])


def test_samples_are_never_read_with_another_descriptors_scale():
    signal = np.concatenate([noise(1000), 64 * noise(1000)])
    pieces = b"".join(frame_chunks(signal, 2000)).split(b"\0")
    descriptors = [piece for piece in pieces if len(piece) == 26]
    pieces.remove(descriptors[-2])
    assert np.array_equal(values(FrameDecoder().feed(b"\0".join(pieces))), signal)


def test_the_counter_wraps_without_a_gap():
    messages = decode(FrameDecoder(), frame_chunks(SIGNAL, index=2**32 - 1000))
    assert len(values(messages)) == len(SIGNAL)
    assert not of(messages, Lost)


@pytest.mark.parametrize("index", [0, 2**32 - 10_000])
def test_a_reboot_with_a_banner_is_one_gap_and_no_samples(index):
    before, after = frame_chunks(SIGNAL, index=index), frame_chunks(SIGNAL)
    messages = decode(FrameDecoder(), [*before, b"\xff\xffets Jun  8 2016 00:22:57\r\n1,2,3\r\n", *after])
    assert of(messages, Lost) == [RESTARTED]
    assert np.array_equal(values(messages), np.tile(SIGNAL, (2, 1)))


@pytest.mark.parametrize(
    "fields",
    [{"version": 2}, {"columns": 8}, {"unit": 3}, {"rate_hz": np.nan}, {"scale": 0}, {"scale": np.inf}],
)
def test_a_descriptor_that_makes_no_sense_is_reported_and_not_used(fields):
    payload = descriptor(**fields)
    samples = struct.pack("<BBII3h", 2, 0, zlib.crc32(payload), 0, 1, 2, 3)
    messages = FrameDecoder().feed(frames.frame(payload) + frames.frame(samples))
    assert len(notices(messages, "sensor_error")) == len(messages) == 1


def test_a_sensors_message_cannot_steer_the_terminal():
    (notice,) = FrameDecoder().feed(frames.frame(b"\x03\x1b[2Jgone"))
    assert r"\x1b[2Jgone" in notice.reason


@pytest.mark.parametrize("level", [1e-6, 1, 1e6])
def test_the_emulator_keeps_a_signal_of_any_size_within_a_thousandth(level):
    signal = (level * np.random.default_rng(0).normal(size=(2000, 1))).astype(np.float32)
    assert np.abs(values(decode(FrameDecoder(), frame_chunks(signal))) - signal).max() < level / 1000


def test_the_emulator_sends_what_is_not_a_number_as_a_loss():
    sender = FrameSender()
    sender.begin(Format(2000, ("x",)))
    chunks = [sender.send(np.full((10, 1), value, np.float32)) for value in (1, np.nan, 1)]
    assert [lost.samples for lost in of(decode(FrameDecoder(), chunks), Lost)] == [10]


@pytest.mark.parametrize("compiled", [True, False])
def test_cobs_without_its_compiled_part_still_decodes_and_is_reported(compiled):
    script = f"""
import sys
if not {compiled}:
    sys.modules["cobs.cobs._cobs_ext"] = None
from firmware_bridge.protocols.frames import FrameDecoder
print(FrameDecoder().feed(sys.stdin.buffer.read()))
"""
    heard = subprocess.check_output([sys.executable, "-c", script], input=b"".join(frame_chunks(noise(99))))
    assert b"Rows(" in heard
    assert (b"python3-dev" in heard) != compiled
