"""Measures the file readers: speed beside each format's plain library call, and memory against length.

Usage: python tools/bench_files.py [--hour]

With --hour it also replays one minute and one hour of WAV and CSV, which needs 0.5 GB of disk.
"""

from __future__ import annotations

import argparse
import io
import json
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import openpyxl
import pyarrow.parquet
import soundfile
from bench_footprint import EDGE_DIAG, options, peak_mib
from nptdms import ChannelObject, TdmsFile, TdmsWriter
from numpy.typing import NDArray
from python_calamine import CalamineWorkbook
from scipy.io import loadmat, savemat

from edge.cli.main import main as edge_diag
from edge.recordings import open_recording
from edge.recordings.writer import write_wav
from firmware_bridge.stream import Block, Format, Item

Table = NDArray[np.float64]
Save = Callable[[Path, Table], object]

RATE_HZ = 12_000
LONG_RATE_HZ = 3200


def cost(job: Callable[[], object]) -> float:
    """Processor seconds, the best of three."""
    times = []
    for _ in range(3):
        started = time.process_time()
        job()
        times.append(time.process_time() - started)
    return min(times)


def read(path: Path) -> None:
    for _ in open_recording(str(path), rate_hz=RATE_HZ):
        pass


def printed(form: str) -> Save:
    return lambda path, table: path.write_text(form * len(table) % tuple(table.ravel().tolist()))


def as_sound(subtype: str) -> Save:
    return lambda path, table: soundfile.write(path, table[:, 1:], RATE_HZ, subtype)


def as_columns(table: Table) -> dict[str, Table]:
    return dict(zip(("time (s)", *"xyz"), table.T, strict=True))


def save_csv(path: Path, table: Table) -> None:
    np.savetxt(path, table, "%.6f", ",", header="time (s),x,y,z")


def save_zip(path: Path, table: Table) -> None:
    save_csv(inner := path.with_suffix(".csv"), table)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(inner, inner.name)


def load_zip(path: Path) -> Table:
    with zipfile.ZipFile(path) as archive, archive.open(archive.namelist()[0]) as member:
        return np.loadtxt(member, delimiter=",")


def save_hdf5(path: Path, table: Table) -> None:
    with h5py.File(path, "w") as file:
        file["acc"] = table[:, 1:]


def save_tdms(path: Path, table: Table) -> None:
    with TdmsWriter(path) as file:
        file.write_segment([ChannelObject("run", axis, as_columns(table)[axis].copy()) for axis in "xyz"])


def save_workbook(path: Path, table: Table) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [list(as_columns(table)), *table.tolist()]:
        sheet.append(row)
    book.save(path)


def save_edge_impulse(path: Path, table: Table) -> None:
    sensors = [{"name": axis, "units": "g"} for axis in "xyz"]
    payload = {"interval_ms": 1000 / RATE_HZ, "sensors": sensors, "values": table[:, 1:].tolist()}
    path.write_text(json.dumps({"payload": payload}))


sound = partial(soundfile.read, dtype="float32")
commas = partial(np.loadtxt, delimiter=",")
FORMATS: dict[str, tuple[Save, Callable[[Any], object]]] = {
    "float.wav": (as_sound("FLOAT"), sound),
    "16-bit.wav": (as_sound("PCM_16"), sound),
    "16-bit.flac": (as_sound("PCM_16"), sound),
    "v7.mat": (lambda path, table: savemat(path, {"acc": table[:, 1:]}, do_compression=True), loadmat),
    "matrix.h5": (save_hdf5, lambda path: h5py.File(path, locking=False)["acc"][()]),
    "matrix.npy": (lambda path, table: np.save(path, table[:, 1:]), np.load),
    "axes.tdms": (save_tdms, TdmsFile.read),
    "timed.parquet": (
        lambda path, table: pyarrow.parquet.write_table(pyarrow.table(as_columns(table)), path),
        partial(pyarrow.parquet.read_table, use_threads=False),
    ),
    "timed.csv": (save_csv, commas),
    "stamped.csv": (printed("2024-01-02 10:00:%09.6f,%.6f,%.6f,%.6f\n"), partial(commas, usecols=(1, 2, 3))),
    "exponents.csv": (printed("%.8e,%.6e,%.6e,%.6e\n"), commas),
    "buffers.txt": (lambda path, table: np.savetxt(path, table[:, 1:].reshape(-1, 3000), "%.4f"), np.loadtxt),
    "labelled.txt": (
        printed("t:%.6f x:%.4f y:%.4f z:%.4f\n"),
        partial(np.fromregex, regexp=r"t:(\S+) x:(\S+) y:(\S+) z:(\S+)", dtype="f8,f8,f8,f8"),
    ),
    "lines.jsonl": (
        printed('{"t":%.6f,"x":%.4f,"y":%.4f,"z":%.4f}\n'),
        lambda path: list(map(json.loads, path.read_text().splitlines())),
    ),
    "impulse.json": (save_edge_impulse, lambda path: json.loads(path.read_text())),
    "timed.csv.gz": (save_csv, commas),
    "packed.zip": (save_zip, load_zip),
    "timed.xlsx": (
        save_workbook,
        lambda path: CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python(),
    ),
}


def speed(folder: Path, seconds: int) -> None:
    signal = np.random.default_rng(0).normal(0, 0.1, (seconds * RATE_HZ, 3))
    table = np.c_[np.arange(len(signal)) / RATE_HZ, signal].round(6)
    for name, (save, library) in FORMATS.items():
        save(path := folder / name, table)
        ours = cost(partial(read, path))
        print(
            f"{seconds:3} s  {name:14} {ours * 1e3:7.2f} ms  {seconds / ours:7.0f} x real time  "
            f"{ours / cost(partial(library, path)):5.2f} x the library"
        )
    machine = options(1780)
    wav, csv = (cost(partial(replay, folder / name, machine)) for name in ("float.wav", "timed.csv"))
    print(f"{seconds:3} s  replay of the CSV costs {csv / wav:.2f} times that of the WAV, without start-up")


def replay(path: Path, machine: Sequence[object]) -> None:
    with redirect_stdout(io.StringIO()):
        edge_diag(["replay", str(path), "--json", *map(str, machine)])


def noise(minutes: int) -> Iterator[Item]:
    rng = np.random.default_rng(0)
    yield Format(LONG_RATE_HZ, ("x", "y", "z"), "g")
    for _ in range(minutes):
        yield Block(rng.normal(0, 0.1, (60 * LONG_RATE_HZ, 3)).astype(np.float32))


def write_csv(path: Path, items: Iterator[Item]) -> None:
    with path.open("w") as file:
        file.write("time (s),x (g),y (g),z (g)\n")
        for index, samples in enumerate(item.samples for item in items if isinstance(item, Block)):
            times = (index * len(samples) + np.arange(len(samples))) / LONG_RATE_HZ
            file.write("%.6f,%.4f,%.4f,%.4f\n" * len(times) % tuple(np.c_[times, samples].ravel().tolist()))


def memory(folder: Path) -> None:
    for name, write in (("long.wav", write_wav), ("long.csv", write_csv)):
        for minutes in (1, 60):
            write(path := folder / name, noise(minutes))
            mib, _ = peak_mib(EDGE_DIAG, "replay", path, *options(1780))
            print(f"{minutes:3} min  {name}  {path.stat().st_size / 1e6:4.0f} MB  peak {mib:.1f} MiB")
            path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hour", action="store_true", help="also measure replay's memory")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for seconds in (1, 10):
            speed(Path(folder), seconds)
        if args.hour:
            memory(Path(folder))


if __name__ == "__main__":
    main()
