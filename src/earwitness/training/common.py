"""What all training runs share."""

import torch

from earwitness.errors import OptionError


def check_training_device(device: str) -> None:
    if device not in ("cpu", "cuda") or (device == "cuda" and not torch.cuda.is_available()):
        raise OptionError(f"device {device!r} is not available: use cpu, or cuda with a CUDA build of PyTorch")
