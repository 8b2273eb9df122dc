"""Fitting a namer's heads to frozen features."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional as F

from earwitness.bursts import lexicon
from earwitness.bursts.heads import Heads
from earwitness.bursts.lexicon import NO_BURST
from earwitness.core import taxonomy
from earwitness.core.records import Floats
from earwitness.training.bursts.examples import NEGATIVES, Example

HIDDEN, DROPOUT, BATCH = 128, 0.3, 256
NEGATIVE_WEIGHT = 0.25  # against all bursts
MINOR = 0.25  # the weight of a doubted label, and of a class beyond the 54
ENOUGH = 100  # cuts of a class for it to weigh in full
REJECTION = 1.5  # added to no_burst's logit: most cuts of a recording are no burst, unlike those that it learns from


@dataclass(frozen=True)
class Table:
    """Examples without their audio."""

    vectors: Floats
    labels: NDArray[np.str_]
    kinds: NDArray[np.str_]
    sources: NDArray[np.str_]
    reliable: NDArray[np.bool_]
    names: Floats  # for each finer name: 1, 0, or NaN where the clip does not say

    @classmethod
    def of(cls, encoded: Sequence[tuple[Floats, Example]]) -> "Table":
        rows = [
            (vector, e.label, e.kind, e.row.source if e.row else "", not e.row or e.row.reliable, _names(e))
            for vector, e in encoded
        ]
        return cls(*map(np.array, zip(*rows, strict=True)))

    def where(self, chosen: NDArray[np.bool_]) -> "Table":
        return Table(*(column[chosen] for column in vars(self).values()))


def _names(example: Example) -> Floats:
    def target(name: dict[str, Any]) -> float:
        value = example.row.more.get(name["key"]) if example.row and example.label == name["label"] else None
        if value in name["values"]:
            return 1.0
        return 0.0 if value and value in name.get("others", [value]) else np.nan

    return np.array([target(name) for name in lexicon.NAMES.values()], np.float32)


def fit_heads(table: Table, encoder: str, heads: int, steps: int) -> Heads:
    """No finer name has a threshold yet."""
    classes = [*sorted(set(table.labels.tolist()) - {NO_BURST}), NO_BURST]
    mean, scale = table.vectors.mean(axis=0), table.vectors.std(axis=0)
    scale += 0.1 * scale.mean()
    x, names = torch.from_numpy((table.vectors - mean) / scale), torch.from_numpy(table.names)
    y, odds = torch.tensor([classes.index(label) for label in table.labels]), torch.tensor(_odds(table))
    named = (~names.isnan()).any(1) + 1e-9
    trained = []
    for seed in range(heads):
        torch.manual_seed(seed)
        first, last = nn.Linear(x.shape[1], HIDDEN), nn.Linear(HIDDEN, len(classes) + names.shape[1])
        head = nn.Sequential(nn.Dropout(DROPOUT), first, nn.ReLU(), nn.Dropout(DROPOUT), last)
        optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps, pct_start=0.1)
        draws = (torch.multinomial(each, steps * BATCH, replacement=True).split(BATCH) for each in (odds, named))
        for batch, other in zip(*draws, strict=True):  # the finer names rest on doubted clips, so they draw their own
            loss = F.cross_entropy(head(x[batch])[:, : len(classes)], y[batch], label_smoothing=0.02)
            fine, known = head(x[other])[:, len(classes) :], ~names[other].isnan()
            finer = F.binary_cross_entropy_with_logits(fine, names[other].nan_to_num(), reduction="none")
            loss = loss + 0.5 * (finer * known).sum(1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        trained.append(
            {"first": first.weight.T, "first_bias": first.bias, "last": last.weight.T, "last_bias": last.bias}
        )
    weights = {name: torch.stack([head[name] for head in trained]).detach().numpy() for name in trained[0]}
    weights["last_bias"][:, len(classes) - 1] += REJECTION * (NO_BURST in table.labels)
    return Heads(encoder, classes, dict.fromkeys(lexicon.NAMES), weights | {"mean": mean, "scale": scale})


def _odds(table: Table) -> list[float]:
    """Classes weigh the same, unless they are tiny or beyond the 54."""
    keys = list(zip(table.labels.tolist(), table.kinds.tolist(), strict=True))
    sizes = Counter(keys)
    weights = {
        label: min(1, size / ENOUGH) * (1 if label in taxonomy.CLASSES else MINOR)
        for (label, kind), size in sizes.items()
        if not kind
    }
    negatives = NEGATIVE_WEIGHT * sum(weights.values())
    return [
        (negatives * NEGATIVES[kind] if kind else weights[label]) / sizes[label, kind] * (1 if reliable else MINOR)
        for (label, kind), reliable in zip(keys, table.reliable.tolist(), strict=True)
    ]
