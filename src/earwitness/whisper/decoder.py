"""Whisper's decoder, writing for several clips at once."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from math import prod
from pathlib import Path

import numpy as np

from earwitness.core.records import Floats
from earwitness.errors import FormatError
from earwitness.runtime.session import on_device, open_session
from earwitness.whisper import engine_files

MOST_TOKENS = 224  # half of the decoder's context, the most that Whisper writes for one input
MOST_ROWS, MOST_BYTES = 16, 900_000_000  # of a batch, and of what the decoder keeps of its audio


@dataclass(frozen=True)
class Request:
    encoded: Floats  # (steps, width)
    language: str | None  # None: the likeliest
    opening: Sequence[str] = ()  # tokens that the answer begins with
    most: int = MOST_TOKENS  # after the opening
    temperature: float = 0.0
    unrestricted: bool = False  # whether it may write the brackets and signs that the model's settings forbid


@dataclass
class Hypothesis:
    language: str
    language_odds: dict[str, float]
    no_speech: float
    tokens: list[str] = field(default_factory=list)  # after the opening
    log_probs: list[float] = field(default_factory=list)  # of each of those, and of the end
    attention: list[Floats] = field(
        default_factory=list
    )  # (heads, steps) for each token, the opening's too, and the end
    cut_short: bool = False

    @property
    def log_prob(self) -> float:
        return float(np.mean(self.log_probs))


class Decoder:
    def __init__(self, folder: Path, facts: engine_files.Facts, threads: int, device: str) -> None:
        self._memory, self._step = (
            open_session(folder / n, threads, device) for n in (engine_files.MEMORY, engine_files.STEP)
        )
        self._embeddings = np.load(folder / engine_files.EMBEDDINGS, mmap_mode="r")
        self._tokens, self._languages, self._device = facts["tokens"], facts["languages"], device
        self._ids = {token: index for index, token in enumerate(self._tokens)}
        self._end = self._ids["<|endoftext|>"]
        special = [index for index in range(self._end + 1, len(self._tokens)) if self._tokens[index].startswith("<|")]
        self._penalties = np.zeros((2, len(self._tokens)), np.float32)  # for restricted requests, and unrestricted
        self._penalties[:, special] = self._penalties[0, facts["suppressed"]] = -np.inf
        heard = [each.shape for each in self._step.get_inputs() if each.name.startswith("heard")]
        self._tables, self._heads, self._size = len(heard), heard[0][1], heard[0][3]
        self._room = np.empty(0, np.float32)

    def most_rows(self, steps: int) -> int:
        return int(np.clip(MOST_BYTES // (4 * self._tables * self._heads * self._size * steps), 1, MOST_ROWS))

    def decode(self, requests: Sequence[Request]) -> list[Hypothesis]:
        """For inputs of one length, on one thread. Each step gives the attention, so timing needs no second pass."""
        heard = self._space(self._tables, len(requests), self._heads, len(requests[0].encoded), self._size)
        for row, request in enumerate(requests):
            (tables,) = self._memory.run(None, {"encoded": request.encoded[None]})
            heard[:, row] = tables.reshape(-1, self._tables, self._heads, self._size).transpose(1, 2, 0, 3)
        feeds = {f"heard{at}": on_device(table, self._device) for at, table in enumerate(heard)}
        past = list(heard[:, :, :, :0])
        writers = [self._write(request) for request in requests]
        rows, latest = list(range(len(requests))), [next(writer) for writer in writers]
        done: dict[int, Hypothesis] = {}
        for position in range(len(self._tokens), len(self._embeddings)):
            x = self._embeddings[[latest[index] for index in rows]].astype(np.float32) + self._embeddings[position]
            given = feeds | {"x": x[:, None]} | {f"past{at}": table for at, table in enumerate(past)}
            log_probs, attention, *past = self._step.run(None, given)
            for row, index in enumerate(rows):
                try:
                    if index not in done:
                        latest[index] = writers[index].send((log_probs[row, 0], attention[row, :, 0]))
                except StopIteration as finished:
                    done[index] = finished.value
            if len(done) == len(requests):
                return [done[index] for index in range(len(requests))]
            # A CPU's time goes into reading each row's memory, so a finished row gives its place to the last.
            for row in [row for row, index in enumerate(rows) if index in done and self._device == "cpu"][::-1]:
                for table in (*heard, *past) if row < len(rows) - 1 else ():
                    table[row] = table[len(rows) - 1]
                rows[row] = rows[-1]
                rows.pop()
                past = [table[: len(rows)] for table in past]
                feeds = {f"heard{at}": table[: len(rows)] for at, table in enumerate(heard)}
        raise FormatError("the text is longer than Whisper's decoder can hold")

    def _space(self, *shape: int) -> Floats:
        """The same memory for every batch: having the system clear it anew took a sixth of the time."""
        if len(self._room) < prod(shape):
            self._room = np.empty(max(prod(shape), MOST_BYTES // 4), np.float32)
        return self._room[: prod(shape)].reshape(shape)

    def _write(self, request: Request) -> Generator[int, tuple[Floats, Floats], Hypothesis]:
        """Yields each token to feed, and is sent the log probabilities of the next, with the attention."""
        first, _ = yield (start := self._ids["<|startoftranscript|>"])
        odds = np.exp(first[start + 1 : start + 1 + len(self._languages)].astype(np.float64))
        votes = dict(zip(self._languages, (odds / odds.sum()).tolist(), strict=True)) or {"en": 1.0}
        plain = self._ids["<|notimestamps|>"]
        said = Hypothesis(request.language or max(votes, key=votes.__getitem__), votes, float(np.exp(first[plain - 1])))
        for token in [f"<|{said.language}|>", "<|transcribe|>"] if self._languages else []:
            yield self._ids[token]
        for chosen in (plain, *(self._ids[token] for token in request.opening)):
            log_probs, attention = yield chosen
            said.attention.append(attention)
        while True:
            scores = log_probs + self._penalties[int(request.unrestricted)]
            if not (said.tokens or request.opening):
                scores[[self._end, self._ids["Ġ"]]] = -np.inf
            noise = request.temperature * np.random.default_rng().gumbel(size=len(scores)) if request.temperature else 0
            chosen = int((scores + noise).argmax())
            said.log_probs.append(float(log_probs[chosen]))
            if chosen == self._end or len(said.tokens) == request.most:
                said.cut_short = chosen != self._end
                return said
            said.tokens.append(self._tokens[chosen])
            log_probs, attention = yield chosen
            said.attention.append(attention)
