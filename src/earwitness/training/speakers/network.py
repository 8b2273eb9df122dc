"""The speaker network: a small time-delay network (TDNN) on log mels, with statistics pooled over time."""

import torch
from torch import Tensor, nn

from earwitness.whisper.mel import filters

BANDS, CHANNELS, WIDE = 80, 192, 384
SIZE = 128  # of an embedding
_FLOOR = 1e-6  # of mel power


class SpeakerNetwork(nn.Module):
    """Maps (clips, steps, bins) of power to embeddings of length 1."""

    mel: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mel", torch.from_numpy(filters(BANDS).T.copy()), persistent=False)
        self.standardise = nn.BatchNorm1d(2 * WIDE, affine=False)
        self.head = nn.Linear(2 * WIDE, SIZE)
        self.first = _layer(BANDS, CHANNELS, kernel=4, stride=2)
        self.blocks = nn.ModuleList(_layer(CHANNELS, CHANNELS, kernel=3, dilation=step) for step in (1, 2, 3))
        self.last = _layer(CHANNELS, WIDE, kernel=1)

    def forward(self, power: Tensor) -> Tensor:
        logs = torch.log(power @ self.mel + _FLOOR) / 4 + 2
        frames = self.first(logs.transpose(1, 2))
        for block in self.blocks:
            frames = frames + block(frames)
        frames = self.last(frames)
        mean = frames.mean(dim=2)
        deviation = torch.sqrt((frames - mean[:, :, None]).square().mean(dim=2) + 1e-4)
        return nn.functional.normalize(self.head(self.standardise(torch.cat([mean, deviation], dim=1))), dim=1)


def _layer(inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv1d(inputs, outputs, kernel, stride, dilation * ((kernel - 1) // 2), dilation)
    return nn.Sequential(convolution, nn.ReLU(), nn.BatchNorm1d(outputs))
