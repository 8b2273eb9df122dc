"""How networks are run: threads, device and ONNX Runtime's settings."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from earwitness.core.records import Floats
from earwitness.errors import ModelError, OptionError

CUDA = "CUDAExecutionProvider"

log = logging.getLogger(__name__)


def thread_count(requested: int | None) -> int:
    """By default, every core that this process may use."""
    if requested is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if requested < 1:
        raise OptionError(f"threads must be at least 1, got {requested}")
    return requested


def choose_device(device: str) -> str:
    """`cpu` or `cuda`. `auto` is `cuda` where that works."""
    device = device.lower()
    if device not in ("auto", "cpu", "cuda"):
        raise OptionError(f"device {device!r} is not auto, cpu or cuda; CUDA_VISIBLE_DEVICES chooses among GPUs")
    obstacle = "" if device == "cpu" else _cuda_obstacle()
    if obstacle and device == "cuda":
        raise OptionError(f"device 'cuda' is not usable: {obstacle}")
    return "cpu" if obstacle or device == "cpu" else "cuda"


@cache
def _cuda_obstacle() -> str:
    """A build for CUDA may still lack a GPU or a library, which shows only when a network is run."""
    if CUDA not in onnxruntime.get_available_providers():
        return "install onnxruntime-gpu in place of onnxruntime"
    from earwitness.runtime.graph import Graph

    graph, ones = Graph(), np.ones((1, 1, 1), np.float32)
    probe = graph.serialise("x", [1, 1, 1], graph.node("MatMul", graph.node("Conv", "x", ones), ones[0]))
    try:
        onnxruntime.preload_dlls()
        open_session(probe, 1, "cuda").run(None, {"x": ones})
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        log.info("not using the GPU: %s", " ".join(str(error).split())[:200])
        return " ".join(str(error).split())[:200]
    return ""


def open_session(graph: Path | bytes, threads: int, device: str = "cpu") -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # The engines take turns on the same cores, so one must not keep spinning when its turn is over.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    name = graph if isinstance(graph, Path) else "the network"
    providers: list[Any] = ["CPUExecutionProvider"]
    try:
        if device == "cuda":
            from earwitness.runtime.gpu import for_gpu

            graph = for_gpu(graph)
            providers.insert(0, (CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}))  # shapes vary too much to try each
        session = onnxruntime.InferenceSession(graph, options, providers=providers, enable_fallback=False)
    except Exception as error:
        raise ModelError(f"{name} cannot be loaded: {error}") from error
    if device == "cuda" and CUDA not in session.get_providers():
        raise ModelError("ONNX Runtime found no GPU, or no CUDA and cuDNN libraries")
    return session


def on_device(array: Floats, device: str) -> Any:
    """An input that many runs read, so that a GPU is sent it once."""
    return array if device == "cpu" else onnxruntime.OrtValue.ortvalue_from_numpy(array, device)
