"""Size, agreement and latency of each export of some models, against PyTorch eager on one thread.

Usage: python tools/bench_formats.py MANIFEST [RUN...]

The shipped model comes first. Agreement is measured on the recordings of the manifest.
"""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from edge.dsp.arrays import Floats
from edge.model.backends import BACKENDS
from export.data.manifest import Entry, read_entries
from export.recipes.orders.recipe import shipped_run
from export.training.bundling import exported
from export.training.recipes import recipe_of
from export.training.run import Run
from firmware_bridge.errors import UserError

BATCHES = (1, 64)
_ROUNDS, _ROUND_S = 5, 0.04


def seconds_per_call(call: Callable[[], object]) -> float:
    call()
    best = float("inf")
    for _ in range(_ROUNDS):
        start, calls = time.process_time(), 0
        while (spent := time.process_time() - start) < _ROUND_S:
            call()
            calls += 1
        best = min(best, spent / calls)
    return best


def eager(network: torch.nn.Module, features: Floats) -> object:
    with torch.inference_mode():
        return network(torch.from_numpy(features)).numpy()


def measure(run: Run, entries: Sequence[Entry]) -> None:
    run = replace(run, held_out=recipe_of(run.recipe).rows(run, entries))
    network = recipe_of(run.recipe).extractor(run)
    inputs = [run.held_out.features[np.arange(batch) % len(run.held_out)] for batch in BATCHES]
    base = [seconds_per_call(partial(eager, network, each)) for each in inputs]
    size = sum(tensor.nbytes for tensor in network.state_dict().values())
    print(f"| {run.recipe} | PyTorch | {size / 1e3:.0f} | | |", *(f"{s * 1e3:.2f} ms |" for s in base))
    for runtime, int8 in itertools.product(BACKENDS, (False, True)):
        name = f"{runtime}{' int8' * int8}"
        try:
            bundle, found = exported(run, runtime, int8)
        except UserError as error:
            print(f"| | {name} | refused: {str(error).splitlines()[0]} |")
            continue
        extract = BACKENDS[runtime](bundle.extractor, None)
        ratios = [s / seconds_per_call(partial(extract, each)) for s, each in zip(base, inputs, strict=True)]
        print(
            f"| | {name} | {len(bundle.extractor) / 1e3:.0f} | {found.embedding_error:.0e} |",
            f"{found.accuracy - found.torch_accuracy:+.1f} |",
            *(f"{ratio:.1f} x |" for ratio in ratios),
        )


def main() -> None:
    manifest, *folders = map(Path, sys.argv[1:] or sys.exit(__doc__))
    entries = read_entries([manifest])
    torch.set_num_threads(1)
    print("| Recipe | Format | kB | Error | Accuracy, points |", *(f"Batch {batch} |" for batch in BATCHES))
    print("| --- " * (5 + len(BATCHES)) + "|")
    for run in (shipped_run(), *map(Run.load, folders)):
        measure(run, entries)


if __name__ == "__main__":
    main()
