"""Fitting a namer's heads to frozen features."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from earwitness.bursts import lexicon
from earwitness.bursts.heads import Heads
from earwitness.bursts.lexicon import NO_BURST
from earwitness.core import taxonomy
from earwitness.core.records import Floats
from earwitness.training.bursts.examples import NEGATIVES, Example

HIDDEN = 128
DROPOUT = 0.3
BATCH = 256
NEGATIVE_WEIGHT = 0.25  # against all bursts
MINOR = 0.25  # the weight of a doubted label, and of a class beyond the 54
ENOUGH = 100  # cuts of a class for it to weigh in full
REJECTION = 1.5  # added to no_burst's logit: most cuts of a recording are no burst, unlike those that it learns from


@dataclass(frozen=True)
class EncodedExamples:
    """A column for each field, with an encoder's vector in place of the audio."""

    vectors: Floats
    labels: NDArray[np.str_]
    kinds: NDArray[np.str_]
    sources: NDArray[np.str_]
    reliable: NDArray[np.bool_]
    names: Floats  # for each finer name: 1, 0, or NaN where the clip does not say

    @classmethod
    def of(cls, examples: Iterable[Example], encode: Callable[[Floats], Floats]) -> "EncodedExamples":
        table = []
        for example in examples:
            source = example.row.source if example.row else ""
            reliable = example.row.reliable if example.row else True
            names = np.array([_name_target(example, name) for name in lexicon.NAMES.values()], np.float32)
            table.append((encode(example.samples), example.label, example.kind, source, reliable, names))
        return cls(*map(np.array, zip(*table, strict=True)))

    def where(self, chosen: NDArray[np.bool_]) -> "EncodedExamples":
        return EncodedExamples(*(column[chosen] for column in vars(self).values()))


def _name_target(example: Example, name: dict[str, Any]) -> float:
    if example.row is None or example.label != name["label"]:
        return np.nan
    value = example.row.more.get(name["key"])
    if value in name["values"]:
        return 1.0
    rules_it_out = "others" not in name or value in name["others"]
    return 0.0 if value and rules_it_out else np.nan


def fit_heads(table: EncodedExamples, encoder: str, heads: int, steps: int) -> Heads:
    """No finer name has a threshold yet."""
    classes = [*sorted(set(table.labels.tolist()) - {NO_BURST}), NO_BURST]
    mean = table.vectors.mean(axis=0)
    scale = table.vectors.std(axis=0)
    scale += 0.1 * scale.mean()
    inputs = torch.from_numpy((table.vectors - mean) / scale)
    trained = [_fit_head(inputs, table, classes, steps, seed) for seed in range(heads)]
    weights = {name: torch.stack([head[name] for head in trained]).detach().numpy() for name in trained[0]}
    if NO_BURST in table.labels:
        weights["last_bias"][:, classes.index(NO_BURST)] += REJECTION
    return Heads(encoder, classes, dict.fromkeys(lexicon.NAMES), weights | {"mean": mean, "scale": scale})


def _fit_head(inputs: Tensor, table: EncodedExamples, classes: list[str], steps: int, seed: int) -> dict[str, Tensor]:
    """Its outputs are the classes, then the finer names."""
    labels = torch.tensor([classes.index(label) for label in table.labels])
    names = torch.from_numpy(table.names)
    known = ~names.isnan()
    torch.manual_seed(seed)
    first = nn.Linear(inputs.shape[1], HIDDEN)
    last = nn.Linear(HIDDEN, len(classes) + names.shape[1])
    head = nn.Sequential(nn.Dropout(DROPOUT), first, nn.ReLU(), nn.Dropout(DROPOUT), last)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps, pct_start=0.1)
    class_batches = _batches(torch.tensor(_odds(table)), steps)
    # The finer names rest on doubted clips, so they draw their own batches.
    name_batches = _batches(torch.where(known.any(1), 1.0, 1e-9), steps)
    for for_classes, for_names in zip(class_batches, name_batches, strict=True):
        class_logits = head(inputs[for_classes])[:, : len(classes)]
        class_loss = F.cross_entropy(class_logits, labels[for_classes], label_smoothing=0.02)
        name_logits = head(inputs[for_names])[:, len(classes) :]
        name_losses = F.binary_cross_entropy_with_logits(name_logits, names[for_names].nan_to_num(), reduction="none")
        loss = class_loss + 0.5 * name_losses.masked_fill(~known[for_names], 0).sum(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return {"first": first.weight.T, "first_bias": first.bias, "last": last.weight.T, "last_bias": last.bias}


def _batches(odds: Tensor, steps: int) -> Sequence[Tensor]:
    batches: Sequence[Tensor] = torch.multinomial(odds, steps * BATCH, replacement=True).split(BATCH)
    return batches


def _odds(table: EncodedExamples) -> list[float]:
    """Classes weigh the same, unless they are tiny or beyond the 54."""
    keys = list(zip(table.labels.tolist(), table.kinds.tolist(), strict=True))
    sizes = Counter(keys)
    weights = {}
    for (label, kind), size in sizes.items():
        if not kind:
            weights[label, kind] = min(1, size / ENOUGH) * (1 if label in taxonomy.CLASSES else MINOR)
    negatives = NEGATIVE_WEIGHT * sum(weights.values())
    weights |= {(NO_BURST, kind): negatives * share for kind, share in NEGATIVES.items()}
    trust = np.where(table.reliable, 1, MINOR).tolist()
    return [weights[key] / sizes[key] * own_trust for key, own_trust in zip(keys, trust, strict=True)]
