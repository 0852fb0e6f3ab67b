"""Feeds the text reader spoilt recordings and tables, and reports anything but samples or a reasoned refusal.

Usage: python tools/fuzz_text.py [--seconds 180] [--seed 0]
"""

from __future__ import annotations

import argparse
import random
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

from edge.recordings import open_recording
from edge.recordings.table import read_rows
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block, Gap

SLOW_SECONDS = 2.0
SPLINTERS = [
    *(bytes([byte]) for byte in b",;\t |\"'\r\n\0#%.-+e:=()[]/\xff\xb2"),
    *(
        b"nan",
        b"inf",
        b"1e999",
        b"1e-320",
        b"\xef\xbb\xbf",
        b"time",
        b"fs=0",
        b"dt 1e-320",
        b"rpm",
        b"9" * 400,
    ),
    *(b"12:00:00", b"2024-01-02", b"1,000", b"#N/A", b" g", b"x:", "\u0663\u00b2\u2028".encode()),
]
TIMES = [
    ("time (s)", "{seconds:.6f}"),
    ("millis", "{millis}"),
    ("count", "{index}"),
    ("", "{index}"),
    ("stamp", "2024-01-02 10:00:{seconds:09.6f}"),
    ("x", "x:{value:.3f}"),
]


PRINTED = [
    "Acceleration X: {0:.2f}, Y: {1:.2f}, Z: {2:.2f} m/s^2",
    "Accel (x,y,z): {0:.2f}, {1:.2f}, {2:.2f} g\nTemperature: 24.5 C\n",
    '{{"t": "10:00:00.{index:03}", "acc": [{0:.2f}, {1:.2f}, {2:.2f}], "unit": "g"}}',
    '{{"x":{0:.2f},"y":{1:.2f}}}',
    "9,39,39,{index}000,{0:.3f},{1:.3f}",
    "{row}",
]


def printed(rng: random.Random) -> bytes:
    form, width, lines = rng.choice(PRINTED), rng.choice([16, 24, 25, 384]), []
    for index in range(rng.choice([1, 3, 12, 200])):
        values = [rng.gauss(place % 3 // 2, 0.3) for place in range(width)]
        lines.append(form.format(*values, index=index, row=" ".join(f"{value:.2f}" for value in values)))
    return ("[" + ",".join(lines) + "]" if rng.random() < 0.1 else "\n".join(lines)).encode()


def recording(rng: random.Random) -> bytes:
    if rng.random() < 0.5:
        return printed(rng)
    separator, (name, form), width = rng.choice(",;\t |"), rng.choice(TIMES), rng.randrange(4)
    lines = rng.choice([[], ["Pump 3"], ["# Sample rate: 3.2 kHz", "# Unit: g"]])
    if rng.random() < 0.7:
        lines.append(separator.join([name, "y (g)", "z", "rpm"][: width + 1]))
    for index in range(rng.choice([1, 2, 3, 10, 100, 400])):
        first = form.format(index=index, seconds=index / 3200, millis=index * 10 // 32, value=rng.random())
        lines.append(separator.join([first, *(f"{rng.gauss(0, 1):.4f}" for _ in range(width))]))
    text = "\n".join(lines)
    return (text.replace(".", ",") if rng.random() < 0.2 else text).encode()


def spoil(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([0, 1, 2, 5, 30])):
        at = rng.randint(0, min(len(data), rng.choice([80, len(data)])))
        splinter = rng.choice(SPLINTERS)
        head, tail = data[:at], data[at:]
        data = rng.choice(
            [
                head + splinter + tail,
                head + splinter * rng.choice([3, 50, 3000]) + tail,
                head + rng.randbytes(2) + tail[2:],
                head + tail[rng.randrange(60) :],
                head + tail[:40] + tail,
                data.replace(tail[:1] or b"\n", splinter) if rng.random() < 0.3 else head,
            ]
        )[:200_000]
    return data


def attempt(path: Path) -> str:
    with suppress(UserError):
        read_rows(path)
    try:
        for item in open_recording(str(path), rate_hz=3200):
            assert not isinstance(item, Gap) or 0 <= item.seconds < float("inf"), item
            assert not isinstance(item, Block) or (item.samples.ndim == 2 and item.samples.size), item
    except UserError as error:
        # The reader words any exception as damage; only its own refusals count as reasoned.
        if not isinstance(error.__cause__, UserError):
            raise
        return "refused"
    return "read"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180, help="of processor time")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("error")
    rng, folder = random.Random(args.seed), Path(tempfile.mkdtemp(prefix="fuzz-text-"))
    outcomes: Counter[str] = Counter()
    while (started := time.process_time()) < args.seconds:
        (path := folder / "case").write_bytes(spoil(recording(rng), rng))
        try:
            outcome = attempt(path)
            if time.process_time() - started > SLOW_SECONDS:
                outcome = "FAILED by taking too long"
        except Exception as error:
            cause = error.__cause__ or error
            frame = traceback.extract_tb(cause.__traceback__)[-1]
            outcome = f"FAILED with {type(cause).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        if outcome.startswith("FAILED") and outcome not in outcomes:
            print(outcome, "on", path.rename(folder / f"failure-{len(outcomes)}"), flush=True)
        outcomes[outcome] += 1
    print(f"{outcomes.total()} files: {dict(outcomes)}")
    if failed := bool(set(outcomes) - {"read", "refused"}):
        print(f"The failing files are in {folder}")
    else:
        shutil.rmtree(folder)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
