"""The shipped model as a PyTorch network again, to go on training it."""

from __future__ import annotations

import numpy as np
import onnx
import torch
from torch import nn

from edge.dsp.arrays import Floats
from edge.model.bundle import SHIPPED, Bundle
from export.recipes.orders.fit import OrdersNetwork
from export.training.weights import applied, restored
from firmware_bridge.errors import UserError

_UNLIKELY = -4.0  # the logit with which a new class starts


def shipped_network(bundle: Bundle | None = None, more_classes: int = 0) -> OrdersNetwork:
    bundle = bundle or Bundle.read(SHIPPED)
    network = OrdersNetwork(len(bundle.labels) + more_classes)
    graph = onnx.load_from_string(bundle.extractor).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    wanted = network.extractor.state_dict()
    # The exporter keeps each tensor's name, except for the matrices that it transposes.
    transposed = (array.T for name, array in stored.items() if name not in wanted and array.ndim == 2)
    weights = {name: stored[name] if name in stored else next(transposed, np.zeros(0)) for name in wanted}
    embedded = applied(restored(network.extractor, weights), bundle.check_input)
    if not np.allclose(embedded, bundle.check_output, atol=1e-3):
        raise UserError("the shipped model does not fit the `orders` network. Install edge-diag again.")
    head = np.pad(bundle.head.weights, ((0, 0), (0, more_classes)))
    head[-1, len(bundle.labels) :] = _UNLIKELY
    _set(network.head, head)
    _set(network.presence, bundle.arrays["presence"])
    return network.eval()


def _set(layer: nn.Linear, weights: Floats) -> None:
    layer.load_state_dict({"weight": torch.tensor(weights[:-1].T), "bias": torch.tensor(weights[-1])})
