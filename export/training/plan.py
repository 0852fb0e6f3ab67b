"""What every recipe is told about one training."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int, loss: float | None = None) -> None: ...


def quietly(stage: str, done: int, total: int, loss: float | None = None) -> None:
    """Progress that nobody watches."""


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    epochs: int | None = None  # at most; None leaves it to the recipe
    per_class: int | None = None  # training rows; likewise
    jobs: int = 1
    device: str = "cpu"
    machines: int | None = None  # `orders`: how many are simulated
    alpha: float = 0.5  # `spectrum`: the weight of the critic's loss
    beta: float = 0.5  # and of the generator's
    generator_steps: int = 500
    progress: Progress = quietly
