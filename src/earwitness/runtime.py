"""How networks are run: threads, device and ONNX Runtime's settings."""

import os
from pathlib import Path

import onnxruntime

from earwitness.errors import ModelError, OptionError


def thread_count(requested: int | None) -> int:
    """By default, every core that this process may use."""
    if requested is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if requested < 1:
        raise OptionError(f"threads must be at least 1, got {requested}")
    return requested


def check_device(device: str) -> None:
    if device not in ("auto", "cpu"):
        raise OptionError(f"device {device!r} is not supported: inference runs on the CPU ('cpu' or 'auto')")


def open_session(graph: Path | bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # The engines take turns on the same cores, so one must not keep spinning when its turn is over.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        raise ModelError(f"{graph if isinstance(graph, Path) else 'the network'} cannot be loaded: {error}") from error
