"""How networks are run: threads, device and ONNX Runtime's settings."""

import logging
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from earwitness.core.records import Floats
from earwitness.core.threads import ProcessLock
from earwitness.errors import ModelError, OptionError, error_line
from earwitness.runtime import fork

CUDA = "CUDAExecutionProvider"

log = logging.getLogger(__name__)


def thread_count(requested: int | None) -> int:
    """By default, every core that this process may use."""
    if requested is not None:
        if requested < 1:
            raise OptionError(f"threads must be at least 1, got {requested}")
        return requested
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def choose_device(device: str) -> str:
    """`cpu` or `cuda`. `auto` is `cuda` where that works."""
    device = device.lower()
    if device not in ("auto", "cpu", "cuda"):
        raise OptionError(f"device {device!r} is not auto, cpu or cuda; CUDA_VISIBLE_DEVICES chooses among GPUs")
    if device == "cpu":
        return "cpu"
    obstacle = _cuda_obstacle()
    if obstacle and device == "cuda":
        raise OptionError(f"device 'cuda' is not usable: {obstacle}")
    return "cpu" if obstacle else "cuda"


@cache
def _cuda_obstacle() -> str:
    """A build for CUDA may still lack a GPU or a library, which shows only when a network is run."""
    if CUDA not in onnxruntime.get_available_providers():
        return "install onnxruntime-gpu in place of onnxruntime"
    from earwitness.runtime.graph import Graph

    graph = Graph()
    ones = np.ones((1, 1, 1), np.float32)
    probe = graph.serialise("x", [1, 1, 1], graph.node("MatMul", graph.node("Conv", "x", ones), ones[0]))
    try:
        onnxruntime.preload_dlls()
        open_session(probe, 1, "cuda").run(None, {"x": ones})
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        log.info("not using the GPU: %s", error_line(error))
        return error_line(error)
    return ""


class Session:
    """A loaded network. It can be pickled, and works after a fork: the other process loads it again if it must."""

    def __init__(self, graph: Path | bytes, threads: int, device: str) -> None:
        self._graph = graph.absolute() if isinstance(graph, Path) else graph
        self._threads = threads
        self._device = device
        self._loading = ProcessLock()
        self._loaded: onnxruntime.InferenceSession | None = None
        self._loaded_by = 0  # a process id

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self._graph, self._threads, self._device)

    def run(self, outputs: Sequence[str] | None, inputs: Mapping[str, Any]) -> list[Any]:
        session = self.load()
        with fork.no_fork():
            return list(session.run(outputs, inputs))

    def get_inputs(self) -> list[Any]:
        return list(self.load().get_inputs())

    def get_outputs(self) -> list[Any]:
        return list(self.load().get_outputs())

    def metadata(self) -> dict[str, str]:
        return dict(self.load().get_modelmeta().custom_metadata_map)

    def load(self) -> onnxruntime.InferenceSession:
        """A forked child shares a session that has no threads of its own, and replaces any other."""
        has_threads = self._threads > 1 or self._device != "cpu"
        with self._loading:
            if self._loaded is None or (has_threads and self._loaded_by != os.getpid()):
                with fork.no_fork():
                    self._loaded = _load(self._graph, self._threads, self._device)
                    self._loaded_by = os.getpid()
                    if has_threads:
                        fork.never_free_in_a_child(self._loaded)
            return self._loaded


def open_session(graph: Path | bytes, threads: int, device: str = "cpu") -> Session:
    session = Session(graph, threads, device)
    session.load()
    return session


def _load(graph: Path | bytes, threads: int, device: str) -> onnxruntime.InferenceSession:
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
