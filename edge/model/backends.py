"""Runs the frozen extractor."""

from __future__ import annotations

import importlib
import importlib.util
import os
import threading
import zipfile
from collections.abc import Callable
from pathlib import Path

from edge.dsp.arrays import Floats
from firmware_bridge.errors import UsageError, UserError

Extractor = Callable[[Floats], Floats]  # (rows, ...) features to (rows, embedding)

# A variable and not an option: it concerns the board, and every command that loads a model.
RUNTIME_VARIABLE = "EDGE_DIAG_RUNTIME"
SHIPPED_ONNX = Path(__file__).with_name("default.bundle")
SHIPPED_TFLITE = Path(__file__).with_name("default-tflite.bundle")


def onnx_extractor(model: bytes, provider: str | None = None) -> Extractor:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; without it onnxruntime calls home
    import onnxruntime

    offered = {
        name.removesuffix("ExecutionProvider").lower(): name for name in onnxruntime.get_available_providers()
    }
    offered.pop("azure", None)  # would send the features to a remote service
    wanted = (provider or "cpu").lower().removesuffix("executionprovider")
    if wanted not in offered:
        raise UserError(
            f"this onnxruntime has no provider {provider!r}, only {', '.join(offered)}.\n"
            "For CUDA or TensorRT on a Jetson, install NVIDIA's build of onnxruntime-gpu."
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors arrive as exceptions
    # TensorRT leaves what it cannot run to CUDA, whose default TF32 is too coarse for a bundle's self-check.
    providers = [
        (offered[each], {"use_tf32": "0"} if each == "cuda" else {})
        for each in ([wanted, "cuda"] if wanted == "tensorrt" else [wanted])
    ]
    # Left to itself, onnxruntime falls back to the CPU, and says so on standard output or not at all.
    session = onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
    if offered[wanted] not in session.get_providers():
        raise UserError(
            f"onnxruntime could not start its {wanted} provider. Its libraries are probably missing, or "
            "of another version.\nInstall the build that matches your JetPack, or leave --provider out."
        )
    name = session.get_inputs()[0].name

    def extract(features: Floats) -> Floats:
        embedded: Floats = session.run(None, {name: features})[0]
        return embedded

    return extract


def tflite_extractor(model: bytes, provider: str | None = None) -> Extractor:
    if (provider or "cpu").lower() != "cpu":
        raise UserError(f"a TFLite bundle runs on the CPU. For {provider!r}, export it with --format onnx.")
    # tflite-runtime is LiteRT's old name, and what many devices still have.
    package = next(filter(importlib.util.find_spec, ("ai_edge_litert", "tflite_runtime")), None)
    if package is None:
        raise UserError(
            "the model is in TFLite format, and no runtime for it is installed.\n"
            "Run `pip install ai-edge-litert`, or use a model that was exported with --format onnx."
        )
    interpreter = importlib.import_module(f"{package}.interpreter").Interpreter(
        model_content=model, num_threads=1
    )
    source, result = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]
    lock = threading.Lock()  # an interpreter has one set of buffers, and all points share the model
    rows = 0

    def extract(features: Floats) -> Floats:
        nonlocal rows
        with lock:
            if rows != len(features):
                interpreter.resize_tensor_input(source, features.shape)
                interpreter.allocate_tensors()
                rows = len(features)
            interpreter.set_tensor(source, features)
            interpreter.invoke()
            embedded: Floats = interpreter.get_tensor(result)
        return embedded

    return extract


def _onnx_in_chosen_runtime(model: bytes, provider: str | None = None) -> Extractor:
    """The shipped extractor also exists as TFLite. The ONNX bundle's self-check proves the two equal."""
    runtime = os.environ.get(RUNTIME_VARIABLE) or "onnx"
    if runtime not in BACKENDS:
        raise UsageError(f"{RUNTIME_VARIABLE} is {runtime!r}: set it to {' or '.join(BACKENDS)}.")
    if runtime == "onnx":
        return onnx_extractor(model, provider)
    if model != zipfile.Path(SHIPPED_ONNX, "extractor.onnx").read_bytes():
        raise UserError(
            f"this bundle is in ONNX format, and {RUNTIME_VARIABLE} is tflite.\n"
            "Export the model with --format tflite, or unset the variable."
        )
    return tflite_extractor(zipfile.Path(SHIPPED_TFLITE, "extractor.tflite").read_bytes(), provider)


BACKENDS: dict[str, Callable[[bytes, str | None], Extractor]] = {
    "onnx": _onnx_in_chosen_runtime,
    "tflite": tflite_extractor,
}
