"""`ports`, and the errors of opening one, on a made-up /sys and /proc."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo
from support import ROOT, of_type

from edge.cli import ports
from firmware_bridge import devices
from firmware_bridge.errors import UserError
from firmware_bridge.source import Link, Sensor


@pytest.fixture
def computer(tmp_path, monkeypatch):
    class Computer:
        def __init__(self):
            self.ports = []

        def plug(self, vendor, product, tty=None):
            folder = tmp_path / "SYS/bus/usb/devices/1-1"
            (folder / "1-1:1.0" / (tty or "")).mkdir(parents=True)
            (folder / "idVendor").write_text(f"{vendor:04x}\n")
            (folder / "idProduct").write_text(f"{product:04x}\n")
            if tty:
                (tmp_path / tty).touch()
                info = ListPortInfo(str(tmp_path / tty))
                info.vid, info.pid, info.location, info.description = vendor, product, "1-1", "USB\x1b[2J"
                self.ports.append(info)
            return tmp_path / (tty or "ttyUSB0")

        def start(self, program, holding=None):
            (tmp_path / "PROC/77/fd").mkdir(parents=True)
            (tmp_path / "PROC/77/comm").write_text(program + "\n")
            if holding:
                (tmp_path / "PROC/77/fd/3").symlink_to(holding)

    for name in ("DEV", "PROC", "SYS"):
        monkeypatch.setattr(devices, name, tmp_path / name)
    computer = Computer()
    monkeypatch.setattr(list_ports, "comports", lambda: computer.ports)
    return computer


def listing(capsys, as_json=False):
    assert ports.execute(type("Arguments", (), {"json": as_json})) == 0
    return capsys.readouterr().out


def refusal(port):
    with pytest.raises(UserError) as caught, Sensor(Link(str(port))):
        pass
    return str(caught.value)


def test_without_ports_it_says_so(computer, capsys):
    assert "No serial port was found" in listing(capsys)


def test_a_port_is_listed_with_a_name_that_survives_replugging(computer, capsys, tmp_path):
    port = computer.plug(0x1A86, 0x7523, "ttyUSB0")
    (tmp_path / "DEV/serial/by-path").mkdir(parents=True)
    (tmp_path / "DEV/serial/by-path/usb-1-1").symlink_to(port)
    record = json.loads(listing(capsys, as_json=True))
    assert (record["port"], record["identity"], record["problems"]) == (str(port), "path:1-1", [])
    assert record["stable_name"].endswith("by-path/usb-1-1")
    assert "\x1b" not in listing(capsys)


def test_a_busy_port_names_its_holder_and_modemmanager_is_explained(computer, capsys):
    computer.start("ModemManager", holding=computer.plug(0x1A86, 0x7523, "ttyUSB0"))
    text = listing(capsys)
    assert "Busy: ModemManager (process 77)" in text
    assert "udev rule" in text
    assert 'ENV{ID_MM_DEVICE_IGNORE}="1"' in (ROOT / "deploy/70-edge-diag.rules").read_text()


@pytest.mark.parametrize(("program", "remedy"), [("brltty", "apt remove brltty"), ("init", "modprobe ch341")])
def test_a_chip_without_a_port_points_to_brltty_or_to_the_driver(computer, capsys, program, remedy):
    port = computer.plug(0x1A86, 0x7523)
    computer.start(program)
    for text in (listing(capsys), refusal(port)):
        assert "CH340 is plugged in" in text
        assert remedy in text


def test_a_missing_port_names_the_others_and_brltty(computer, tmp_path):
    other = computer.plug(0x0403, 0x6001, "ttyUSB1")
    assert f"These ports do: {other}" in refusal(tmp_path / "ttyUSB0")
    assert "brltty" in refusal(tmp_path / "ttyUSB0")


def test_a_file_or_a_bad_url_is_no_port(tmp_path):
    (tmp_path / "pump.wav").touch()
    assert "edge-diag replay" in refusal(tmp_path / "pump.wav")
    assert "socket://HOST:PORT" in refusal("nonsense://")
    assert "socket://HOST:PORT" in refusal("socket://")


def test_no_permission_gives_the_group_and_the_fix(computer, capsys, monkeypatch):
    root = os.geteuid() == 0
    with tempfile.NamedTemporaryFile() as port:
        Path(port.name).chmod(0)
        monkeypatch.setattr(Path, "group", lambda _: "dialout")
        computer.ports.append(ListPortInfo(port.name))
        monkeypatch.setattr(devices, "PROC", Path(port.name))
        if root:
            os.seteuid(65534)
        try:
            message, problems = refusal(port.name), ports._problems(port.name, devices.permission_advice)
        finally:
            if root:
                os.seteuid(0)
    assert "sudo usermod -aG dialout $USER" in message
    assert "sudo usermod -aG dialout $USER" in problems[0]


def test_built_in_ports_are_those_that_the_kernel_found(computer, capsys, tmp_path):
    for name, kind in (("ttyS0", "4"), ("ttyS1", "0"), ("ttyTHS1", "20")):
        (tmp_path / "SYS/class/tty" / name).mkdir(parents=True)
        (tmp_path / "SYS/class/tty" / name / "type").write_text(kind + "\n")
    computer.ports.append(ListPortInfo(str(tmp_path / "DEV/ttyS1")))
    assert [Path(device.path).name for device in devices.list_devices()] == ["ttyS0", "ttyTHS1"]


def test_a_device_that_is_unplugged_during_a_listing_does_not_hide_the_others(computer, monkeypatch):
    port = computer.plug(0x1A86, 0x7523, "ttyUSB0")
    answers = iter([None, computer.ports])  # pyserial raises TypeError, as sorting None does
    monkeypatch.setattr(list_ports, "comports", lambda: next(answers))
    assert devices.identify(str(port)) == "path:1-1"


def test_the_ports_of_one_adapter_are_told_apart(computer):
    for interface in (0, 2):
        computer.ports.append(info := ListPortInfo(f"/dev/ttyACM{interface}"))
        info.vid, info.pid, info.location = 0x1A86, 0x55D2, f"1-1:1.{interface}"
    assert [device.identity for device in devices.list_devices()] == ["path:1-1", "path:1-1:2"]


def test_a_sound_card_that_records_is_listed_by_the_name_that_opens_it(computer, capsys, tmp_path):
    (tmp_path / "DEV/snd").mkdir(parents=True)
    for name in ("pcmC0D0p", "pcmC1D0c"):
        (tmp_path / "DEV/snd" / name).touch()
    computer.start("arecord", holding=tmp_path / "DEV/snd/pcmC1D0c")
    (tmp_path / "PROC/asound").mkdir()
    (tmp_path / "PROC/asound/cards").write_text(
        " 0 [Headphones     ]: bcm2835_headpho - bcm2835 Headphones\n"
        "                      bcm2835 Headphones\n"
        " 1 [D0             ]: USB-Audio - 333D01 1012345\n"
        "                      333D01 1012345 at usb-xhci-hcd.0-1, full speed\n"
    )
    (card,) = of_type(map(json.loads, listing(capsys, as_json=True).splitlines()), "sound_device")
    assert card["port"] == "audio:333D01 1012345" and "Busy: arecord" in card["problems"][0]
    assert "'audio:333D01 1012345'  sound device" in listing(capsys)
