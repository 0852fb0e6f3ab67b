"""The extractor of the `orders` recipe: one small MLP reads each family of lines, another weighs the five."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from edge.model.order_features import CONTEXT, FAMILIES, FEATURES, PER_FAMILY

EMBEDDING = 24


class OrdersExtractor(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("scale", torch.ones(FEATURES))
        self.context = nn.Sequential(nn.Linear(CONTEXT, 48), nn.ReLU())
        self.setting = nn.Linear(48, width)
        self.lines = nn.Linear(PER_FAMILY, width)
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
        families, context = features[:, :-CONTEXT].reshape(-1, PER_FAMILY), features[:, -CONTEXT:]
        self.mean.copy_(torch.cat([families.mean(0).repeat(FAMILIES), context.mean(0)]))
        self.scale.copy_(1 / torch.cat([families.std(0).repeat(FAMILIES), context.std(0)]).clamp(min=0.3))

    def forward(self, features: Tensor) -> Tensor:
        scaled = (features - self.mean) * self.scale
        context = self.context(scaled[:, -CONTEXT:])
        lines = self.lines(scaled[:, :-CONTEXT].reshape(-1, FAMILIES, PER_FAMILY))
        families = self.family(lines + self.element + self.setting(context)[:, None])
        embedding: Tensor = self.verdict(torch.cat([families.flatten(1), context], dim=1))
        return embedding
