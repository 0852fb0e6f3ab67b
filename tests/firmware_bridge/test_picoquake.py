import struct

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from wires import cut, decode, noise, notices, of, values

from firmware_bridge.protocols import picoquake
from firmware_bridge.protocols.listener import Listener
from firmware_bridge.protocols.messages import RESTARTED, Lost
from firmware_bridge.protocols.picoquake import PicoQuakeDecoder
from firmware_bridge.protocols.senders import PicoQuakeSender
from firmware_bridge.stream import Format

SIGNAL = noise(400)
IDLE = picoquake.frame(2, struct.pack("<Bf", 0x15, 30))


def device(**options):
    sender = PicoQuakeSender(**options)
    sender.begin(Format(4000, ("x", "y", "z"), "g"))
    return sender


def started():
    decoder = PicoQuakeDecoder()
    for wire in (IDLE, picoquake.frame(3, b"\x0a\x0812345678")):
        decoder.feed(wire)
        decoder.reply()
    return decoder


def converse(sender, listener, start_s, stop_s):
    messages, commands = [], [b""]
    for now_s in np.arange(start_s, stop_s, 0.1):
        wire = sender.converse(commands[-1], now_s)
        messages += listener.feed(wire + (sender.send(SIGNAL) if sender.streaming else b""))
        commands.append(listener.decoder.reply() if listener.decoder else b"")
    return messages, [command for command in commands if command]


def test_the_bytes_are_those_of_the_firmwares_layout():
    assert picoquake.HANDSHAKE.hex(" ") == "00 04 01 00"
    assert picoquake.STOP.hex(" ") == "00 04 03 08 02 00"
    assert picoquake.START.hex(" ") == "00 04 0b 08 01 10 20 18 08 20 03 28 07 00"
    sample = bytes.fromhex("00 01 02 01" + " 01" * 16 + " 03 80 3f" + " 01" * 12 + " 00")
    assert values(started().feed(sample)).tolist() == [[0, 0, 1]]


def test_it_is_recognised_by_its_status_and_started_once():
    messages, commands = converse(device(), Listener("port"), 0, 3)
    assert commands == [picoquake.HANDSHAKE, picoquake.START]
    assert np.array_equal(values(messages)[:400], SIGNAL)
    assert not of(messages, Lost)


def test_a_freshly_plugged_one_is_known_by_two_blank_statuses_and_noise_is_not():
    blank = device().converse(b"", 0)
    assert blank.hex(" ") == "00 02 01 00"
    fresh, noisy = PicoQuakeDecoder(), PicoQuakeDecoder()
    decode(fresh, [bytes([octet]) for octet in 2 * blank])
    noisy.feed((blank + b"\xf8\x80") * 9)
    assert (fresh.recognised, fresh.reply()) == (True, picoquake.HANDSHAKE)
    assert (noisy.recognised, noisy.reply()) == (False, b"")


def test_one_that_another_program_left_running_is_stopped_before_its_samples_count():
    sender = device()
    sender.converse(picoquake.START, 0)
    sender.skip(10_000)
    messages, commands = converse(sender, Listener("port"), 0.1, 4)
    assert commands == [picoquake.STOP, picoquake.HANDSHAKE, picoquake.START]
    assert len(values(messages)) > 0
    assert not of(messages, Lost)


def test_one_that_reboots_is_started_again():
    listener = Listener("port")
    converse(device(), listener, 0, 2)
    messages, _ = converse(device(), listener, 0, 2)
    assert of(messages, Lost) == [RESTARTED]


def test_a_dead_sensor_chip_is_reported():
    messages, commands = converse(device(dead=True), Listener("port"), 0, 2)
    assert "cannot reach its sensor" in notices(messages, "sensor_error")[0]
    assert not commands


def test_the_emulator_has_the_firmwares_traps():
    flooded, confused = device(), device()
    flooded.converse(b"\0" + b"AT" * 40, 0)
    confused.converse(b"\0" + picoquake.START, 0)
    assert flooded.converse(picoquake.START, 1) == b""
    assert not confused.streaming


@given(st.lists(st.integers(0), max_size=20), st.integers(36, 10_000), st.integers(0, 2000))
def test_lost_bytes_are_counted_as_lost_samples_however_the_rest_is_cut(cuts, at, length):
    wire = device().send(SIGNAL)
    length += length % 36 == 0  # else two halves join to a frame, which only a checksum would show
    messages = decode(started(), cut(wire[:at] + wire[at + length :], cuts))
    assert len(values(messages)) + sum(lost.samples for lost in of(messages, Lost)) == len(SIGNAL)
    assert set(map(bytes, values(messages))) <= set(map(bytes, SIGNAL))
