"""Checks that TFLite bundles give the same verdicts in tflite-runtime 2.14 as in LiteRT.

Usage: python tools/check_tflite_runtime.py [--python python3.11] [RUN...]

tflite-runtime needs NumPy 1 and Python 3.11 or older, so it gets a temporary environment of its own. Without
runs, each recipe is trained briefly on simulated recordings.
"""

from __future__ import annotations

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from edge.model.bundle import RECIPES
from edge.recordings.writer import write_wav
from edge.settings.declared import Settings
from edge.simulation.stream import simulated_stream
from export.data.manifest import read_entries
from export.data.splits import split
from export.training.bundling import exported
from export.training.plan import Plan
from export.training.recipes import recipe_of
from export.training.run import Run

ROOT = Path(__file__).resolve().parent.parent
_TOLERANCES = {False: 1e-3, True: 0.05}  # of a probability; the runtimes round int8 products differently


def probabilities(python: Path | str, bundle: Path, recordings: Path) -> list[float]:
    command = [python, "-I", "-m", "edge", "replay", recordings, "--model", bundle, "--rpm", "1780", "--json"]
    output = subprocess.run([*map(str, command)], stdout=subprocess.PIPE, text=True, check=True).stdout
    return [p for line in output.splitlines() for p in json.loads(line).get("probabilities", {}).values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path)
    parser.add_argument("--python", default=sys.executable, help="3.10 or 3.11")
    args, failures = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([args.python, "-m", "venv", folder / "old"], check=True)
        old = folder / "old/bin/python"
        subprocess.run(
            [old, "-m", "pip", "install", "-q", "tflite-runtime==2.14.0", "numpy<2", ROOT], check=True
        )
        for fault, seed in itertools.product((None, "inner", "outer"), (0, 1)):
            (place := folder / "data" / (fault or "normal")).mkdir(parents=True, exist_ok=True)
            write_wav(place / f"{seed}.wav", simulated_stream(fault, seconds=2.2, seed=seed))
        parts = split(read_entries([folder / "data"], Settings(rpm=1780, bearing=(("6205", ""),))))
        plan = Plan(epochs=4, per_class=48, machines=12, generator_steps=10)
        runs = [Run.load(run) for run in args.runs] or [
            recipe_of(each).train(parts, plan) for each in RECIPES
        ]
        for run, int8 in itertools.product(runs, (False, True)):
            (bundle := folder / "bundle").write_bytes(exported(run, "tflite", int8)[0].to_bytes())
            now, then = (probabilities(python, bundle, folder / "data") for python in (sys.executable, old))
            apart = max(abs(a - b) for a, b in zip(now, then, strict=True))
            failures += apart > _TOLERANCES[int8]
            print(f"{run.recipe}{' int8' * int8}: the probabilities differ by {apart:.4f} at most")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
