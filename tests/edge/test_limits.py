"""Each limit of docs/reference.md, tried beyond under a cap on memory and processor time."""

import gzip
import re
import struct
import subprocess
import sys
import zipfile
import zlib
from itertools import repeat

import h5py
import numpy as np
import openpyxl
import pyarrow.parquet
import pytest
import soundfile
from scipy.io import savemat
from wires import Board, frame_chunks, noise

from firmware_bridge.protocols.frames import frame

MIB = 1 << 20
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (300 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from edge.cli.main import main
sys.exit(main())
"""


def refusal(*arguments, status=1):
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    assert len(done.stderr) < 2000
    return done.stderr


def sparse(start, size):
    """Takes no room on the disk."""

    def write(path):
        with path.open("wb") as file:
            file.write(start)
            file.truncate(size)

    return write


def zeros_in_zip(name, mib, stated=None):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open(name, "w") as member:
                member.writelines(repeat(bytes(MIB), mib))
            archive.getinfo(name).file_size = stated or mib * MIB

    return write


def packed_mat(path):
    packed = zlib.compress(struct.pack("<II", 14, 513 * MIB) + bytes(MIB))
    path.write_bytes(
        b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed
    )


def wide_wav(path):
    layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, 12_000, 96_000, 8, 64)
    sparse(b"RIFF\0\0\0\0WAVE" + layout + struct.pack("<4sI", b"data", 513 * MIB), 514 * MIB)(path)


def looping_hdf5(path):
    with h5py.File(path, "w") as file:
        for name in "abc":
            file[name] = file["/"]


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1.5
    book.save(path)


def long_parquet(path):
    table = pyarrow.table({"x": pyarrow.nulls(MIB, pyarrow.int8())})
    with pyarrow.parquet.ParquetWriter(path, table.schema) as file:
        for _ in range(65):
            file.write_table(table)


def text(content):
    return lambda path: path.write_text(content())


def wav(rate_hz):
    return lambda path: soundfile.write(path, noise(9000, 1) / 8, rate_hz, format="WAV")


FILES = {
    "slow rate": (wav(1000), "too slow"),
    "fast rate": (wav(384_000), "limit of 200000 Hz"),
    "MAT": (packed_mat, "limit is 512 MiB"),
    "NPZ": (zeros_in_zip("x.npy", 1, stated=513 * MIB), "limit is 512 MiB"),
    "64-bit WAV": (wide_wav, "limit is 512 MiB"),
    "LVM": (sparse(b"LabVIEW Measurement\t\n", 129 * MIB), "limit is 128 MiB"),
    "UFF": (sparse(b"    -1\n    58\nNONE\n", 129 * MIB), "limit is 128 MiB"),
    "columns": (text(lambda: (",".join("1" * 1025) + "\n") * 100), "1024"),
    "row": (text(lambda: (",".join("1" * 65_537) + "\n") * 20), "65536 values"),
    "gzip": (lambda path: path.write_bytes(gzip.compress(bytes(MIB)) * 513), "over 512 MiB"),
    "zip": (zeros_in_zip("x.csv", 1, stated=513 * MIB), "over 512 MiB"),
    "workbook": (zeros_in_zip("xl/workbook.xml", 1, stated=129 * MIB), "limit is 128 MiB"),
    "sheet": (far_cell, "5000000 cells"),
    "JSON": (sparse(b'{"x": [1.5,', 33 * MIB), "limit is 32 MiB"),
    "Parquet": (long_parquet, "limit is 512 MiB"),
    "arrays": (lambda path: savemat(path, {f"v{n}": noise(64, 1, n) for n in range(1025)}), "limit is 1024"),
    "matrix": (lambda path: np.save(path.open("wb"), np.ones((2000, 1025), np.int8)), "1024"),
    "variables": (looping_hdf5, "16384 variables"),
    "first line": (sparse(b"1.5," * 100_000, 2000 * MIB), "8388608"),
    "later line": (sparse(b"# fs: 12000\n" + b"1.5\n-2.5\n" * 99_999 + b"1" * MIB, 2000 * MIB), "8388608"),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_beyond_a_limit_is_refused_with_that_limit(tmp_path, kind):
    write, words = FILES[kind]
    write(path := tmp_path / "recording")
    assert re.search(words, refusal("replay", path))


@pytest.mark.parametrize(
    ("option", "write", "words", "status"),
    [
        ("--model", zeros_in_zip("head.npy", 1, stated=257 * MIB), "more than 256 MiB", 1),
        ("--model", zeros_in_zip("manifest.json", 320, stated=99), "damaged", 1),
        ("--catalogue", sparse(b"name\n", 2000 * MIB), "larger than 16 MiB", 1),
        ("--config", sparse(b"rpm = 1480\n", 2000 * MIB), "over 1,000,000 bytes", 2),
        ("--config", text(lambda: '[[point]]\nname = "p"\n' * 65), "limit is 64", 2),
    ],
)
def test_a_file_of_settings_beyond_a_limit_is_refused(tmp_path, option, write, words, status):
    write(path := tmp_path / "file")
    assert words in refusal("replay", "pump.wav", "--bearing", "6205", option, path, status=status)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--rpm", "29"], "30 to 30000"),
        (["--rpm-range", "600,30001"], "30 to 30000"),
        (["--sample-rate", "1e12"], "1600 to 200000"),
        (["--bearing", "6205"] * 5, "4 nearest at most"),
        (["--orders", "3,501,2,0.4"], "to 500"),
        (["--name", "n" * 81], "80 bytes"),
        (["--jobs", "257"], "1 to 256"),
    ],
)
def test_a_setting_beyond_a_limit_is_a_wrong_call(options, words):
    assert words in refusal("replay", "pump.wav", *options, status=2)


def test_four_axes_are_refused(tmp_path):
    soundfile.write(path := tmp_path / "four.wav", noise(99, 4) / 8, 12_000)
    assert "at most 3 axes" in refusal("replay", path, "--channel", "0,1,2,3", status=2)


PORTS = {
    "line": (lambda: repeat(b"1" * 4000), "A line reads '1111"),
    "columns": (lambda: repeat(b"1," * 32 + b"1\n"), "up to 32 numbers"),
    "frame": (lambda: repeat(frame(b"\2" + bytes(range(256)) * 16)), "but no samples"),
    "rate": (lambda: repeat(frame_chunks(noise(99), 1e6)[0]), "limit of 200000 Hz"),
}


@pytest.mark.parametrize("kind", PORTS)
def test_a_sensor_beyond_a_limit_ends_the_run(tmp_path, kind):
    chunks, words = PORTS[kind]
    with Board() as board:
        board.play(chunks())
        assert words in refusal("run", "--port", board.port, "--baud", 921_600, "--state", tmp_path)


def test_a_file_that_is_within_the_limits_but_beyond_the_memory_says_so(tmp_path):
    sparse(struct.pack("<5I2s", 0, 500 * MIB // 8, 1, 0, 2, b"x\0"), 501 * MIB)(path := tmp_path / "v4.mat")
    assert "free memory" in refusal("replay", path, "--sample-rate", 12_000)
