import re
import socket
import subprocess

import pytest
from sites import (
    OPTIONS,
    commissioned,
    eventually,
    free_port,
    health_of,
    last_window,
    running,
    signal,
    standing,
)
from support import edge_diag, program

from edge.outputs.modbus import serving_modbus
from firmware_bridge.emulator import Emulator
from firmware_bridge.errors import UserError


def mbpoll(port, address, *options, table="3", values=()):
    """Its table 3 is the input registers, and 4 the holding registers."""
    command = [program("mbpoll"), "-1", "-0", "-B", "-o", "10", "-p", port, "-t", table, "-r", address]
    done = subprocess.run(
        [*map(str, (*command, *options, "127.0.0.1", *values))], capture_output=True, text=True
    )
    found = [float(each) for each in re.findall(r"^\[\d+\]:\s+(\S+)", done.stdout, re.MULTILINE)]
    return done.stderr if done.returncode else found


def test_an_independent_client_reads_each_points_alarm_also_after_a_restart(tmp_path):
    port = free_port()
    commissioned(tmp_path / "b")
    with Emulator(signal("outer"), speed=50) as sensor:
        points = (
            f'[[point]]\nname = "a"\nport = "{tmp_path}/none"\n[[point]]\nname = "b"\nport = "{sensor.port}"'
        )
        (config := tmp_path / "plant.toml").write_text(f'state = "."\nmodbus = {port}\n{points}')
        with running("--config", config, *OPTIONS) as run:
            run.until(event="alarm")
            both = mbpoll(port, 0, "-c", 80)
            assert both[0] in (0, 6) and both[1:5] == [0, 0, 0, 65535]
            assert both[40] == 4 and both[41] in (3, 4) and both[42] == 3
            with socket.socket() as outside:
                assert outside.connect_ex(("127.0.0.2", port)) != 0
    with running("--config", config, *OPTIONS):
        eventually(lambda: mbpoll(port, 40) == [4])
        assert mbpoll(port, 40, "-c", 5) == [
            4,
            pytest.approx(3.5, abs=0.5),
            3,
            pytest.approx(0.5, abs=0.5),
            pytest.approx(0, abs=120),
        ]


def test_levels_are_floats_and_nothing_can_be_written_or_read_beyond_the_map():
    health, port, window = health_of(), free_port(), last_window()
    health.note([window])
    with serving_modbus(("127.0.0.1", port), [health]):
        wanted = [window[key] for key in ("velocity_mm_s", "rpm", "rms")]
        assert mbpoll(port, 8, "-c", 3, table="3:float") == pytest.approx(wanted, rel=1e-4)
        assert "Illegal" in mbpoll(port, 0, table="4", values=[4])
        assert "Illegal function" in mbpoll(port, 0, table="0")
        assert "Illegal data address" in mbpoll(port, 39, "-c", 2)
        assert "failed" in mbpoll(port, 0, "-a", 2)
        assert mbpoll(port, 0, table="4") == mbpoll(port, 0) == [1]


def test_clients_that_hang_babble_or_vanish_hold_up_no_other(capfd):
    port = free_port()
    with serving_modbus(address := ("127.0.0.1", port), [health_of(findings=[standing("gear", "danger")])]):
        with socket.create_connection(address) as hanging, socket.create_connection(address) as babbling:
            hanging.sendall(b"\0\1\0\0\0\6\1")
            babbling.sendall(b"GET / HTTP/1.1\r\n\r\n" * 20)
            with socket.create_connection(address) as vanishing:
                vanishing.sendall(b"\0\1\0\0\0\6\1\4\0\0\0\1")
            assert mbpoll(port, 0, "-c", 2) == [4, 4]
        with pytest.raises(UserError, match="in use"), serving_modbus(address, [health_of("q")]):
            pass
    assert capfd.readouterr().err == ""


def test_modbus_inside_a_point_is_refused(tmp_path):
    (config := tmp_path / "plant.toml").write_text('[[point]]\nname = "a"\nmodbus = 5020')
    done = edge_diag("run", "--config", config)
    assert done.returncode == 2 and "above the first [[point]]" in done.stderr
