"""Whether a signal runs on or jumps where pieces of it were joined.

Vibration rings, so its next samples follow from those before. Across a pause in sampling they do not.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]

AFTER = 4  # samples after a seam that are looked at

_ORDER = 12  # of the linear predictor
_JUMP_CHANCE, _RUN_ON_CHANCE = 1e-5, 1e-3


def judge_seams(pieces: Sequence[Floats]) -> Literal["jump", "run on"] | None:
    """Each piece has shape (samples, axes), and a seam before its last `AFTER`. None if they do not tell."""
    windows = [sliding_window_view(each, _ORDER + AFTER, axis=0) for each in pieces if len(each) > 2 * _ORDER]
    if not windows:
        return None
    seams = np.array([each[-1] for each in windows])
    whole = np.concatenate([each[:-AFTER] for each in windows])
    others = np.random.default_rng(0).permutation(whole)
    spliced = np.concatenate([whole[..., :_ORDER], others[..., _ORDER:]], axis=-1)
    usual, broken, found = np.split(
        _surprise(whole, np.concatenate([whole, spliced, seams])), [len(whole), 2 * len(whole)]
    )
    if _chance((usual >= found[:, None]).sum(axis=1), len(usual)) < _JUMP_CHANCE:
        return "jump"
    return "run on" if _chance((broken <= found[:, None]).sum(axis=1), len(broken)) < _RUN_ON_CHANCE else None


def _surprise(whole: Floats, windows: Floats) -> Floats:
    """The error with which a predictor, fitted to unbroken signal, foretells each window's last samples."""
    total = np.zeros(len(windows))
    for axis in range(whole.shape[1]):
        mean = whole[:, axis].mean()
        known = whole[:, axis] - mean
        weights = np.linalg.lstsq(known[:, :_ORDER], known[:, _ORDER], rcond=None)[0]
        errors = sliding_window_view(windows[:, axis] - mean, _ORDER + 1, axis=1) @ np.append(weights, -1)
        total += (errors**2).sum(axis=1) / (np.mean(errors[: len(whole)] ** 2) + 1e-30)
    return total


def _chance(as_extreme: NDArray[np.intp], among: int) -> float:
    """That chance gives so few cases as extreme for every seam, by Fisher's method."""
    score = -float(np.log((as_extreme + 1) / (among + 1)).sum())
    return math.exp(-score) * sum(score**n / math.factorial(n) for n in range(len(as_extreme)))
