"""Between PyTorch's modules and the plain arrays of runs and bundles."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from edge.dsp.arrays import Floats
from firmware_bridge.errors import UserError

Network = TypeVar("Network", bound=nn.Module)
_BATCH_VALUES = 1 << 16  # of input: with more, a CNN's activations outgrow the cache


def arrays_of(network: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    return {prefix + name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def restored(network: Network, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Network:
    try:
        network.load_state_dict({name: torch.tensor(arrays[prefix + name]) for name in network.state_dict()})
    except (KeyError, RuntimeError) as error:
        raise UserError("the run's weights do not fit its recipe's network. Train it again.") from error
    return network.eval()


def linear_weights(arrays: Mapping[str, np.ndarray], layer: str) -> Floats:
    """(inputs + 1, outputs), as the device keeps a head: the last row is the bias."""
    return np.vstack([arrays[f"{layer}.weight"].T, arrays[f"{layer}.bias"]])


def applied(network: nn.Module, features: Floats) -> Floats:
    device = next(network.parameters()).device
    with torch.no_grad():
        batches = torch.split(torch.from_numpy(features), max(1, _BATCH_VALUES // features[0].size))
        return torch.cat([network(batch.to(device)).cpu() for batch in batches]).numpy()
