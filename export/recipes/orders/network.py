"""The extractor of the `orders` recipe: one small MLP reads each family of lines, another weighs the five."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from edge.model.order_features import (
    CONTEXT,
    FAMILIES,
    FEATURES,
    FEATURES_1,
    MORE_CONTEXT,
    MORE_PER_FAMILY,
    PER_FAMILY,
)

EMBEDDING = 24


class OrdersExtractor(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("scale", torch.ones(FEATURES))
        self.context = nn.Sequential(nn.Linear(CONTEXT + MORE_CONTEXT, 48), nn.ReLU())
        self.setting = nn.Linear(48, width)
        self.lines = nn.Linear(PER_FAMILY + MORE_PER_FAMILY, width)
        self.element = nn.Parameter(torch.zeros(FAMILIES, width))
        self.family = nn.Sequential(nn.ReLU(), nn.Linear(width, 48), nn.ReLU())
        self.verdict = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(FAMILIES * 48 + 48, 128),
            nn.ReLU(),
            nn.Linear(128, EMBEDDING),
            nn.ReLU(),
        )

    def standardise(self, features: Tensor) -> None:
        """The families share their weights, so they share their scaling too."""
        self.mean.copy_(features.mean(0))
        self.scale.copy_(1 / features.std(0).clamp(min=0.3))
        families, places = _apart(features)[0].flatten(0, 1), _apart(torch.arange(FEATURES)[None])[0][0]
        self.mean[places], self.scale[places] = families.mean(0), 1 / families.std(0).clamp(min=0.3)

    def forward(self, features: Tensor) -> Tensor:
        families, context = _apart((features - self.mean) * self.scale)
        context = self.context(context)
        families = self.family(self.lines(families) + self.element + self.setting(context)[:, None])
        embedding: Tensor = self.verdict(torch.cat([families.flatten(1), context], dim=1))
        return embedding


def _apart(features: Tensor) -> tuple[Tensor, Tensor]:
    """Each family's features, and those of the whole window."""
    first = features[:, : FEATURES_1 - CONTEXT].reshape(-1, FAMILIES, PER_FAMILY)
    more = features[:, FEATURES_1:-MORE_CONTEXT].reshape(-1, FAMILIES, MORE_PER_FAMILY)
    context = features[:, FEATURES_1 - CONTEXT : FEATURES_1], features[:, -MORE_CONTEXT:]
    return torch.cat([first, more], dim=2), torch.cat(context, dim=1)
