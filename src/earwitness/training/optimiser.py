"""Muon for weight matrices and AdamW for the rest, on one schedule."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Optimizer):
    """Momentum whose update is made nearly orthogonal (Jordan and others, 2024), scaled to AdamW's size.

    PyTorch's own Muon takes no convolution kernels and iterates in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, parameters: list[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.08)
                matrix = weight.grad.lerp(momentum, 0.92).flatten(1)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                scale = group["lr"] * 0.2 * max(matrix.shape) ** 0.5
                weight.sub_(_orthogonalise(matrix).reshape(weight.shape), alpha=scale)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, carried out on the small Gram matrix."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    gram = matrix @ matrix.T
    largest = gram.norm() + 1e-30  # bounds the largest eigenvalue
    gram /= largest
    total = identity = torch.eye(len(gram), device=gram.device)
    for remaining in (3, 2, 1, 0):
        factor = torch.addmm(3.4445 * identity - 4.775 * gram, gram, gram, alpha=2.0315)
        total = factor if total is identity else factor @ total
        if remaining:
            gram = factor @ gram @ factor
    return torch.mm(total / largest.sqrt(), matrix)


def build(network: nn.Module, learning_rate: float, weight_decay: float) -> list[torch.optim.Optimizer]:
    matrices: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, weight in network.named_parameters():
        if weight.ndim > 1 and not name.startswith(("conv1.", "head.")):
            matrices.append(weight)
        else:
            rest.append(weight)
    adam = torch.optim.AdamW(rest, learning_rate, betas=(0.9, 0.98), weight_decay=0)
    return [Muon(matrices, learning_rate, weight_decay), adam]


def schedule(step: int, steps: int) -> float:
    """The share of the full learning rate: a short rise, a plateau, and a fall to nothing over the last 60%."""
    return min(1.0, (step + 1) / math.ceil(min(100, steps / 10)), (steps - step) / (0.6 * steps))


def mixed_precision(device: str) -> torch.autocast:
    """Products in bfloat16, where the hardware has it."""
    return torch.autocast(device, torch.bfloat16, enabled=device == "cuda" or torch.cpu._is_avx512_bf16_supported())


@contextmanager
def without_denormals() -> Iterator[None]:
    """Gradients that small make a CPU several times slower."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
