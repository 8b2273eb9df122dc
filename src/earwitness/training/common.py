"""What the training loops share: the device, the processes that torchrun starts, and checkpoints."""

import logging
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import torch
from torch import distributed

from earwitness.errors import EarwitnessError, ModelError, OptionError
from earwitness.files.atomic import atomic_file

T = TypeVar("T")

log = logging.getLogger(__name__)


def check_training_device(device: str) -> None:
    if device not in ("cpu", "cuda") or (device == "cuda" and not torch.cuda.is_available()):
        raise OptionError(f"device {device!r} is not available: use cpu, or cuda with a CUDA build of PyTorch")


def rank() -> int:
    """This process's number under torchrun. Only process 0 writes."""
    return int(os.environ.get("RANK", 0))


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


@contextmanager
def process_group(device: str) -> Iterator[None]:
    """Join the other processes that torchrun started, if any."""
    if device == "cuda":
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    if world_size() == 1:
        yield
        return
    distributed.init_process_group("gloo" if device == "cpu" else "nccl")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def on_first_process(function: Callable[[], T]) -> T:
    """Call `function` in process 0 alone. Every process of the group gets its result, or its error."""
    if world_size() == 1:
        return function()
    outcome: list[object] = [None]
    if rank() == 0:
        try:
            outcome = [function()]
        except (EarwitnessError, OSError) as error:
            outcome = [error]
    distributed.broadcast_object_list(outcome)
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return cast(T, outcome[0])


def save_checkpoint(path: Path, step: int, state: dict[str, Any]) -> None:
    # Through a Python file, so that a full disk is an OSError.
    with atomic_file(path, keep=False) as scratch, scratch.open("wb") as file:
        torch.save(state | {"step": step}, file)


def load_checkpoint(path: Path, device: str) -> dict[str, Any] | None:
    """The saved state with its `step`, if there is one. `RunFolder` has checked that it is this run's."""
    if not path.exists():
        return None
    try:
        state: dict[str, Any] = torch.load(path, map_location=device, weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise ModelError(f"{path} cannot be read as a checkpoint: delete it to start again") from error
    log.info("resuming after step %d", state["step"])
    return state
