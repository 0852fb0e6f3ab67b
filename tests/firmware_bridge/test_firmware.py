"""The C firmware against register-level fake sensors, on this computer and on a simulated Uno."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, missing, of_type, program, records
from wires import Board, notices, of, values

from firmware_bridge.protocols.frames import FrameDecoder
from firmware_bridge.protocols.messages import RESTARTED, Layout, Lost, Rows
from firmware_bridge.stream import Block

LIBRARY = ROOT / "firmware_bridge/firmware/EdgeDiag"
RIG = Path(__file__).parent / "rig"
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
RATES_HZ = {"adxl345": 3200, "iis3dwb": 26_667 * (1 - 8 * 0.0015)}
STEPS_G = {"adxl345": 5 / 256, "iis3dwb": 0.000488}
USB_BAUD = 6_000_000
both_chips = pytest.mark.parametrize("chip", RATES_HZ)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    binary = tmp_path_factory.mktemp("host") / "board"
    flags = "-std=c99 -O1 -Wall -Wextra -pedantic -Werror -fsanitize=undefined"
    sources = [*LIBRARY.glob("src/*.c"), RIG / "host_board.c", RIG / "fake_sensor.c"]
    run(
        program("gcc"),
        *flags.split(),
        "-fno-sanitize-recover",
        f"-I{LIBRARY}/src",
        *sources,
        "-lm",
        "-o",
        binary,
    )

    def wire(chip, signal, trouble="none", baud=USB_BAUD, axes=7):
        return run(binary, chip, trouble, baud, axes, input=signal.astype("<f4").tobytes())

    return wire


@pytest.fixture(scope="module")
def uno(tmp_path_factory):
    """Builds both sketches with Debian's Arduino core, and runs the one that an Uno is fast enough for."""
    folder, compiler = tmp_path_factory.mktemp("avr"), program("avr-gcc")
    if not (ARDUINO.is_dir() and Path("/usr/include/simavr").is_dir()):
        missing("needs the Debian packages arduino-core-avr, libsimavr-dev and libelf-dev")
    core, spi = ARDUINO / "cores/arduino", ARDUINO / "libraries/SPI/src"
    flags = [
        "-mmcu=atmega328p",
        "-DF_CPU=16000000L",
        "-DARDUINO=10807",
        "-Os",
        "-ffunction-sections",
        "-fdata-sections",
    ]
    flags += [f"-I{path}" for path in (core, spi, ARDUINO / "variants/standard", LIBRARY / "src")]
    cpp = ["-x", "c++", "-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics"]
    c_sources = [
        *LIBRARY.glob("src/*.c"),
        *(core / f"{name}.c" for name in ("wiring", "wiring_digital", "hooks")),
    ]
    cpp_sources = [
        core / f"{name}.cpp" for name in ("main", "HardwareSerial", "HardwareSerial0", "Print", "abi")
    ]
    run(compiler, *flags, "-std=gnu11", "-c", *c_sources, cwd=folder)
    run(compiler, *flags, *cpp, "-c", *cpp_sources, spi / "SPI.cpp", LIBRARY / "src/EdgeDiag.cpp", cwd=folder)
    for sketch in LIBRARY.glob("examples/*/*.ino"):
        objects = ["-x", "none", *folder.glob("*.o")]
        run(
            compiler, *flags, *cpp, sketch, *objects, "-Wl,--gc-sections", "-o", folder / f"{sketch.stem}.elf"
        )
    sources = RIG / "avr_board.c", RIG / "fake_sensor.c"
    run(program("gcc"), "-O2", "-I/usr/include/simavr", *sources, "-lsimavr", "-lm", "-o", folder / "board")

    def wire(signal):
        run(folder / "board", folder / "Adxl345.elf", folder / "wire", input=signal.astype("<f4").tobytes())
        return (folder / "wire").read_bytes()

    return wire


def shaking(chip, seconds):
    return np.random.default_rng(1).uniform(-15, 15, (round(seconds * RATES_HZ[chip]), 3))


def outer_fault(chip, seconds):
    from edge.simulation.stream import simulated_stream

    stream = simulated_stream("outer", rate_hz=RATES_HZ[chip], axes=3, seconds=seconds)
    return np.concatenate([block.samples for block in of(stream, Block)])


def assert_whole(messages, signal, chip):
    got = values(messages)
    assert not of(messages, Lost)
    assert len(signal) - 200 < len(got) <= len(signal)
    assert np.abs(got - signal[: len(got)]).max() <= STEPS_G[chip]


def assert_run_finds_the_outer_race(wire, seconds, folder):
    size = len(wire) // (100 * seconds)
    with Board() as board:
        board.play([wire[start : start + size] for start in range(0, len(wire), size)] * 3)
        machine = "--rpm", 1780, "--bearing", 6205, "--state", folder
        found = records("run", "--port", board.port, "--duration", 2.5, *machine)
    assert {window["label"] for window in of_type(found, "window")} == {"outer"}


@both_chips
def test_every_sample_arrives_in_g_even_if_the_first_id_reads_are_wrong(host, chip):
    signal = shaking(chip, 1)
    messages = FrameDecoder().feed(host(chip, signal, "slow-id"))
    assert_whole(messages, signal, chip)
    (layout,) = of(messages, Layout)
    assert (layout.names, layout.unit) == (("x", "y", "z"), "g")
    assert layout.rate_hz == pytest.approx(RATES_HZ[chip])


@both_chips
def test_the_declared_full_scale_is_where_the_sensor_clips(host, chip):
    messages = FrameDecoder().feed(host(chip, 10 * shaking(chip, 0.1)))
    assert values(messages).max(axis=0) == pytest.approx(of(messages, Layout)[0].full_scale)


def test_noise_on_the_adxl345s_wires_costs_only_the_samples_that_it_hit(host):
    signal = shaking("adxl345", 1)
    messages = FrameDecoder().feed(host("adxl345", signal, "noisy"))
    assert [lost.samples for lost in of(messages, Lost)] == [1, 1]
    assert not notices(messages, "sensor_error")
    assert_whole(of(messages, Rows), np.delete(signal, [500, 1000], axis=0), "adxl345")


def test_a_board_that_grounds_sdo_is_told_so(host):
    messages = FrameDecoder().feed(host("adxl345", shaking("adxl345", 0.1), "grounded"))
    assert messages[0].reason.endswith("ID reads 0x00: check wiring, and that SDO is not grounded'")


def test_one_axis_of_the_iis3dwb_fits_921600_baud(host):
    signal = shaking("iis3dwb", 1)
    messages = FrameDecoder().feed(host("iis3dwb", signal, baud=921_600, axes=4))
    assert of(messages, Layout)[0].names == ("z",)
    assert len(values(messages)) > len(signal) - 400
    assert_whole(messages, signal[: len(values(messages)), 2:], "iis3dwb")


@pytest.mark.parametrize(
    ("chip", "baud"), [("adxl345", 115_200), ("adxl345", 200_000), ("iis3dwb", 1_000_000)]
)
def test_on_a_slow_link_every_overflow_is_marked(host, chip, baud):
    index = np.arange(RATES_HZ[chip] // 2)
    counter = np.column_stack((index % 100, index // 100, 0 * index)) / 16
    runs = [[]]
    for message in FrameDecoder().feed(host(chip, counter, baud=baud))[1:]:
        if isinstance(message, Lost):
            runs.append([])
        else:
            runs[-1] += (np.rint(values([message]) * 16) @ [1, 100, 0]).tolist()
    assert len(runs) > 3
    assert all(np.all(np.diff(run) == 1) for run in runs)


@both_chips
def test_a_missing_sensor_is_reported_with_the_id_that_was_read(host, chip):
    messages = FrameDecoder().feed(host(chip, shaking(chip, 0.1), "absent"))
    assert len(notices(messages, "sensor_error")) == len(messages) > 1
    assert f"{chip.upper()} not found, its ID reads 0xFF" in messages[0].reason


@both_chips
@pytest.mark.parametrize("trouble", ["brownout", "loose"])
def test_a_sensor_that_drops_out_is_started_again_and_sends_nothing_false(host, chip, trouble):
    signal = np.abs(shaking(chip, 2)) / 2 + 1
    messages = FrameDecoder().feed(host(chip, signal, trouble))
    assert "stopped answering" in notices(messages, "sensor_error")[0]
    assert of(messages, Lost) == [RESTARTED]
    assert len(values(messages[messages.index(RESTARTED) :])) > len(signal) / 3
    assert values(messages).min() > 0.9


@both_chips
def test_the_host_build_feeds_run(host, chip, tmp_path):
    assert_run_finds_the_outer_race(host(chip, outer_fault(chip, 4)), 4, tmp_path)


def test_an_uno_keeps_up_with_3200_hz_while_it_is_probed_and_feeds_run(uno, tmp_path):
    signal = outer_fault("adxl345", 4)
    wire = uno(signal)
    assert_whole(FrameDecoder().feed(wire), signal, "adxl345")
    assert_run_finds_the_outer_race(wire, 4, tmp_path)
