"""The Speech Event Detector's 5.8 M-parameter network, with its published parameter names."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from earwitness.detect import features
from earwitness.detect.published.graph import BANDS, BLOCKS, HEADS, LAYERS
from earwitness.training.detector.network import RARE, disturb

WIDTH, POSITIONS = 256, 4000
TRAINING_RMS = 0.05  # the level at which that network was trained


class _Layer(nn.TransformerEncoderLayer):
    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        """PyTorch's own attention would fix the number of frames in the exported graph."""
        attention = self.self_attn
        packed = F.linear(self.norm1(x), attention.in_proj_weight, attention.in_proj_bias)
        query, key, value = packed.reshape(x.shape[0], -1, 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4).unbind()
        attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = x + self.dropout1(attention.out_proj(attended))
        return torch.add(x, self._ff_block(self.norm2(x)))


class ArticleNetwork(nn.Module):
    """Five convolutional blocks, then six Transformer layers."""

    filters: Tensor
    pe: Tensor

    def __init__(self, outputs: int, dropout: float) -> None:
        super().__init__()
        filters = torch.from_numpy(features.mel_filters(BANDS)) * (TRAINING_RMS**2 * features.FULL_SCALE)
        self.register_buffer("filters", filters, persistent=False)
        angles = torch.arange(POSITIONS)[:, None] / 10_000 ** (torch.arange(0, WIDTH, 2) / WIDTH)
        self.register_buffer("pe", torch.stack([angles.sin(), angles.cos()], 2).flatten(1))
        self.front, inputs = nn.ModuleList(), 1
        for width, stride in BLOCKS:
            first = nn.Conv2d(inputs, width, 3, stride, 1), nn.BatchNorm2d(width), nn.ReLU()
            second = nn.Conv2d(width, width, 3, 1, 1), nn.BatchNorm2d(width), nn.ReLU()
            self.front.append(nn.ModuleDict({"net": nn.Sequential(*first, *second)}))
            inputs = width
        self.proj = nn.Linear(inputs * BANDS // 16, WIDTH)
        layers = (_Layer(WIDTH, HEADS, 4 * WIDTH, dropout, "gelu") for _ in range(LAYERS))
        self.enc = nn.ModuleDict({"layers": nn.Sequential(*layers)})
        self.head = nn.Linear(WIDTH, outputs)
        nn.init.constant_(self.head.bias, RARE)

    def hidden(self, power: Tensor) -> Tensor:
        log_mel = (torch.log10(power @ self.filters + 1e-9) / 2 + 3).clamp(-1, 3)
        x = (disturb(log_mel) if self.training else log_mel).transpose(1, 2).unsqueeze(1)
        for block in self.front:
            x = block.get_submodule("net")(x)
        x = self.proj(x.flatten(1, 2).transpose(1, 2))
        states: Tensor = self.enc["layers"](x + self.pe[: x.shape[1]])
        return states

    def forward(self, power: Tensor) -> Tensor:
        logits: Tensor = self.head(self.hidden(power))
        return logits
