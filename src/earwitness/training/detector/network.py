"""The detector's network: a 2-D residual trunk, a recurrent layer for context, and a head every 40 ms."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from earwitness.detect.features import mel_filters
from earwitness.training.detector.config import NetworkConfig

RARE = -4.5  # the logit that every class starts from
DETAIL = 64  # width of the 40 ms path
FLOOR = 1e-7  # 70 dB under the reference level: a quiet recording's quantisation noise stays below it


class Block(nn.Module):
    """A residual block, with ResNet's parameter names so that its weights can be a starting point."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return torch.relu_(y + self.downsample(x))


def _stage(inputs: int, channels: int, stride: int, blocks: int) -> nn.Sequential:
    return nn.Sequential(Block(inputs, channels, stride), *(Block(channels, channels, 1) for _ in range(blocks - 1)))


class Network(nn.Module):
    """Maps (batch, 4 * frames, BINS) spectrograms to (batch, frames, outputs) logits; frames is a multiple of 8.

    The trunk sees 20 ms steps, which halves its cost. A light path from the 10 ms spectrogram restores the edges.
    """

    filters: Tensor

    def __init__(self, config: NetworkConfig, outputs: int) -> None:
        super().__init__()
        self.register_buffer("filters", torch.from_numpy(mel_filters(config.bands)), persistent=False)
        width = config.width
        hidden = config.hidden
        self.conv1 = nn.Conv2d(1, width, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.layer1 = _stage(width, width, 1, config.blocks[0])
        self.layer2 = _stage(width, 2 * width, 2, config.blocks[1])
        self.layer3 = _stage(2 * width, 4 * width, 2, config.blocks[2])
        flat = width * config.bands // 4  # each stage doubles the channels and halves the bands
        self.raw = nn.Linear(4 * config.bands, DETAIL)
        self.fine = nn.Linear(flat, 2 * DETAIL)
        self.middle = nn.Linear(flat, hidden)
        self.coarse = nn.Linear(flat, hidden)
        self.norm = nn.LayerNorm(2 * hidden)
        self.dropout = nn.Dropout(config.dropout)
        self.context = nn.LSTM(2 * hidden, hidden // 2, batch_first=True, bidirectional=True)
        self.join = nn.Linear(3 * hidden, hidden)
        self.refine = nn.Linear(DETAIL, hidden)
        self.head = nn.Linear(hidden, outputs)
        nn.init.constant_(self.head.bias, RARE)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def hidden(self, power: Tensor) -> Tensor:
        with torch.autocast(power.device.type, enabled=False):  # bfloat16 is too coarse for the features
            log_mel = (torch.log(power @ self.filters + FLOOR) + 9) / 3
        if self.training:
            log_mel = disturb(log_mel)
        stem = self.bn1(self.conv1(F.avg_pool2d(log_mel.unsqueeze(1), (2, 1)))).relu_()
        every_80ms = self.layer1(F.max_pool2d(stem, 3, 2, 1))
        every_160ms = self.layer2(every_80ms)
        every_320ms = self.layer3(every_160ms)
        local = torch.cat([stretch(self.coarse(_by_time(every_320ms)), 2), self.middle(_by_time(every_160ms))], 2)
        local = self.dropout(self.norm(local))
        slow = stretch(self.join(torch.cat([local, self.context(local)[0]], 2)), 4)
        batch = log_mel.shape[0]
        detail = self.fine(_by_time(every_80ms)).reshape(batch, -1, DETAIL)
        detail = detail + self.raw(log_mel.reshape(batch, -1, self.raw.in_features))
        return torch.relu(slow + self.refine(detail.relu()))

    def forward(self, power: Tensor) -> Tensor:
        logits: Tensor = self.head(self.hidden(power))
        return logits


def disturb(log_mel: Tensor) -> Tensor:
    """A smooth random colouring of every example, and a masked band in some."""
    batch, _, bands = log_mel.shape
    log_mel = log_mel + F.interpolate(torch.randn(batch, 1, 6) * 0.15, bands, mode="linear").to(log_mel)
    distance = (torch.arange(bands) - torch.rand(batch, 1, 1) * bands).abs()
    masked = (distance < torch.rand(batch, 1, 1) * bands / 12) & (torch.rand(batch, 1, 1) < 0.3)
    return torch.where(masked.to(log_mel.device), log_mel.mean((1, 2), keepdim=True), log_mel)


def _by_time(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(2)


def stretch(sequence: Tensor, factor: float) -> Tensor:
    return F.interpolate(sequence.transpose(1, 2), scale_factor=float(factor), mode="linear").transpose(1, 2)
