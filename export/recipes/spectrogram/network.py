"""The three-block CNN."""

from __future__ import annotations

from itertools import pairwise

from torch import nn

EMBEDDING = 64
_FILTERS = (32, 64, 128)


def spectrogram_extractor() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise((1, *_FILTERS)):
        # Pooling before the ReLU gives the same numbers as after it, for a quarter of the work.
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.MaxPool2d(2), nn.ReLU()]
    dense = nn.Linear(_FILTERS[-1], EMBEDDING)
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), dense, nn.ReLU())
