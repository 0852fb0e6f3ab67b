import socket
import struct
import threading
from contextlib import contextmanager, suppress

import pytest
from sites import eventually, running, signal

from edge.live import drive
from edge.settings.values import speed_register
from firmware_bridge.emulator import Emulator
from firmware_bridge.stream import Speed


class Inverter:
    """Speaks Modbus TCP by the specification, and not through the library under test."""

    def __init__(self, words):
        self.words, self.mood, self.asked = words, "answers", None
        self._server = socket.create_server(("127.0.0.1", 0))
        self.address = f"modbus://127.0.0.1:{self._server.getsockname()[1]}"
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError), self._server:
            while True:
                with suppress(ConnectionError), self._server.accept()[0] as client:
                    while (request := client.recv(12)) and self.mood != "vanishes":
                        self._answer(client, request)

    def _answer(self, client, request):
        unit, function, _, count = self.asked = struct.unpack(">6xBBHH", request)
        reply = struct.pack(f">BBB{count}H", unit, function, 2 * count, *self.words[:count])
        if self.mood == "refuses":
            reply = bytes([unit, function | 0x80, 2])
        if self.mood != "hangs":
            client.sendall(request[:4] + struct.pack(">H", len(reply)) + reply)

    def close(self):
        self.mood = "vanishes"
        self._server.shutdown(socket.SHUT_RDWR)


@contextmanager
def reading(words, rest):
    inverter = Inverter(words)
    reader = drive.Drive(speed_register(inverter.address + rest))
    try:
        yield inverter, lambda: eventually(lambda: reader.inbox) and reader.inbox.popleft()
    finally:
        reader.close()
        inverter.close()


@pytest.mark.parametrize(
    ("words", "rest", "asked", "rpm"),
    [
        ([0x10000 - 1480], "/8604", (1, 3, 8604, 1), 1480),
        ([49_000], "/0?type=uint16&scale=0.03&table=input&unit=7", (7, 4, 0, 1), 1470),
        ([0x0002, 0x4220], "/5?type=int32&scale=0.01", (1, 3, 5, 2), 1480),
        ([0x1000, 0x44B9], "/5?type=float32&words=low-first", (1, 3, 5, 2), 1480.5),
    ],
)
def test_a_register_is_read_as_it_is_described(words, rest, asked, rpm):
    with reading(words, rest) as (inverter, heard):
        assert heard().rpm == pytest.approx(rpm) and inverter.asked == asked


@pytest.mark.parametrize("mood", ["refuses", "hangs", "vanishes", "overflows"])
def test_a_standstill_is_not_believed_while_the_drive_fails(mood, monkeypatch):
    monkeypatch.setattr(drive, "POLL_EVERY_S", 0.02)
    monkeypatch.setattr(drive, "TIMEOUT_S", 0.5)
    with reading([0], "/1?scale=100") as (inverter, heard):
        assert heard() == Speed(0)
        inverter.mood, inverter.words = mood, [30_000]
        assert (heard().event, heard()) == ("speed_lost", Speed(None))
        inverter.words, inverter.mood = [15], "answers"
        assert (heard().event, heard()) == ("speed_restored", Speed(1500))


def test_the_drives_speed_reaches_the_diagnosis_and_its_loss_costs_no_alarm(tmp_path):
    inverter, stopped = Inverter([0]), threading.Event()

    def failing():
        yield from signal()
        stopped.wait(60)
        yield from signal("outer")

    options = ("--state", tmp_path, "--speed-register", f"{inverter.address}/3", "--bearing", 6205)
    with (
        Emulator(failing(), speed=20) as sensor,
        running("--port", sensor.port, *options, "--rpm", 1780) as run,
    ):
        try:
            run.until(state="stopped")
            inverter.close()
            run.until(event="speed_lost")
        finally:
            stopped.set()
        assert run.until(event="alarm")["label"] == "outer"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("10.0.0.5/1", "expected modbus://"),
        ("modbus://drive", "expected modbus://"),
        ("modbus://drive/70000", "outside the limits"),
        ("modbus://drive/1?slave=2", "'slave' is not one of unit"),
        ("modbus://drive/1?type=bcd", "int16"),
    ],
)
def test_a_wrong_address_is_explained(text, words):
    with pytest.raises(ValueError, match=words):
        speed_register(text)
