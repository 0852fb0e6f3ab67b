"""The feature extractor of equations 1 and 2."""

from __future__ import annotations

from itertools import pairwise

from torch import nn

EMBEDDING = 64
_WIDTHS = (256, 256, 128, 128, 64, 64)


def spectrum_extractor(bins: int) -> nn.Module:
    """Six layers of linear, batch normalisation and ReLU, and a seventh that is linear alone."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise((bins, *_WIDTHS)):
        layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(_WIDTHS[-1], EMBEDDING))
