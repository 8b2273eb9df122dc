"""One step of Whisper's decoder for a batch of clips, and the KV cache that steps share."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earwitness.core.records import Floats
from earwitness.errors import FormatError
from earwitness.runtime.session import on_device, open_session
from earwitness.whisper import layout

MOST_ROWS = 16  # of a batch
MOST_BYTES = 900_000_000  # of a batch's cross-attention cache
_HIDDEN = -1e9


class Feed(NamedTuple):
    """Token ids that continue a text. `history` is that of the text's last `Prediction`."""

    tokens: Sequence[int]
    history: tuple[int, ...] = ()


@dataclass(frozen=True)
class Prediction:
    """What the decoder makes of one token."""

    log_probs: Floats  # of the next token
    attention: Floats  # (alignment heads, steps)
    history: tuple[int, ...]  # where the text so far is in the KV cache


class KVCache:
    """The keys and values of a batch. Each table is (rows, heads, length, size).

    All of a row's texts, such as the beams of a search, share its tables. Self-attention entries are only ever added,
    and each text sees those in its own history.
    """

    def __init__(self, cross: Floats, device: str) -> None:
        self._cross = list(cross)
        self._sent = [on_device(table, device) for table in cross]
        self.past = [table[:, :, :0] for table in cross]

    @property
    def length(self) -> int:
        return int(self.past[0].shape[2])

    def inputs(self) -> dict[str, Floats]:
        cross = {f"cross{index}": table for index, table in enumerate(self._sent)}
        return cross | {f"past{index}": table for index, table in enumerate(self.past)}

    def drop(self, row: int) -> None:
        """The last row takes this one's place. Only for tables on the CPU."""
        last = len(self._cross[0]) - 1
        if row < last:
            for table in (*self._cross, *self.past):
                table[row] = table[last]
        self._cross = [table[:last] for table in self._cross]
        self._sent = self._cross
        self.past = [table[:last] for table in self.past]


class Stepper:
    """Runs one batch at a time, on one thread."""

    def __init__(self, folder: Path, vocabulary_size: int, threads: int, device: str) -> None:
        self._cross_kv = open_session(folder / layout.CROSS_KV, threads, device)
        self._step = open_session(folder / layout.STEP, threads, device)
        self._device = device
        embeddings = np.load(folder / layout.EMBEDDINGS, mmap_mode="r")
        self._token_embeddings = embeddings[:vocabulary_size]
        self._position_embeddings = embeddings[vocabulary_size:]
        shapes = [each.shape for each in self._step.get_inputs() if each.name.startswith("cross")]
        self._tables = len(shapes)
        _, self._heads, _, self._head_size = shapes[0]
        self._buffer = np.empty(0, np.float32)

    @property
    def context(self) -> int:
        """The most tokens in one text."""
        return len(self._position_embeddings)

    def most_rows(self, steps: int) -> int:
        row_bytes = 4 * self._tables * self._heads * self._head_size * steps
        return int(np.clip(MOST_BYTES // row_bytes, 1, MOST_ROWS))

    def start(self, encoded: Sequence[Floats]) -> KVCache:
        """The cache for some of the encoder's outputs, all of one length. It replaces the last that was started."""
        cross = self._reserve(self._tables, len(encoded), self._heads, len(encoded[0]), self._head_size)
        for row, states in enumerate(encoded):
            (tables,) = self._cross_kv.run(None, {"encoded": states[None]})
            cross[:, row] = tables.reshape(-1, self._tables, self._heads, self._head_size).transpose(1, 2, 0, 3)
        return KVCache(cross, self._device)

    def step(self, cache: KVCache, rows: Sequence[Sequence[Feed]]) -> list[list[Prediction]]:
        """For each row, a prediction for each token of its feeds. A row may have no feeds."""
        histories = [_histories(feeds, cache.length) for feeds in rows]
        queries = max(map(len, histories))
        x = np.zeros((len(rows), queries, self._token_embeddings.shape[1]), np.float32)
        mask = np.full((len(rows), 1, queries, cache.length + queries), _HIDDEN, np.float32)
        for row, feeds in enumerate(rows):
            tokens = [token for feed in feeds for token in feed.tokens]
            for query, (token, history) in enumerate(zip(tokens, histories[row], strict=True)):
                x[row, query] = self._embed(token, len(history) - 1)
                mask[row, 0, query, history] = 0
        log_probs, attention, *cache.past = self._step.run(None, cache.inputs() | {"x": x, "mask": mask})
        return [
            [
                Prediction(log_probs[row, query], attention[row, :, query], history)
                for query, history in enumerate(histories[row])
            ]
            for row in range(len(rows))
        ]

    def _embed(self, token: int, position: int) -> Floats:
        if position >= self.context:
            raise FormatError("the text is longer than Whisper's decoder can hold")
        return np.asarray(self._token_embeddings[token].astype(np.float32) + self._position_embeddings[position])

    def _reserve(self, *shape: int) -> Floats:
        """The same memory for every batch: having the system clear it anew takes a sixth of the time."""
        if len(self._buffer) < prod(shape):
            self._buffer = np.empty(max(prod(shape), MOST_BYTES // 4), np.float32)
        return self._buffer[: prod(shape)].reshape(shape)


def _histories(feeds: Sequence[Feed], first_entry: int) -> list[tuple[int, ...]]:
    """The history of each token, once it has its own entry in the cache."""
    histories: list[tuple[int, ...]] = []
    for feed in feeds:
        history = feed.history
        for _ in feed.tokens:
            history = (*history, first_entry + len(histories))
            histories.append(history)
    return histories
