"""Whisper's decoder, running the searches of several clips side by side."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from earwitness.core.records import Floats
from earwitness.whisper.layout import EngineMetadata
from earwitness.whisper.search import Hypothesis, Request, search
from earwitness.whisper.step import Feed, KVCache, Stepper
from earwitness.whisper.vocabulary import Vocabulary


class BatchShape(NamedTuple):
    """What the requests of a batch have in common.

    A row is padded to the widest in its step, which changes how its sums round. So rows that would differ in width
    never meet, and no clip's words depend on its neighbours.
    """

    steps: int
    prompt: int
    prefix: int
    beam: int

    @staticmethod
    def of(request: Request) -> "BatchShape":
        return BatchShape(len(request.encoded), len(request.prompt), len(request.prefix), request.beam)


class Decoder:
    def __init__(self, folder: Path, metadata: EngineMetadata, threads: int, device: str) -> None:
        self.vocabulary = Vocabulary(metadata)
        self.stepper = Stepper(folder, len(metadata.tokens), threads, device)
        self._device = device

    def most_rows(self, shape: BatchShape) -> int:
        """A beam's width changes from step to step, so it runs alone."""
        return 1 if shape.beam > 1 else self.stepper.most_rows(shape.steps)

    def identify(self, encoded: Sequence[Floats]) -> list[dict[str, float]]:
        """The probability of each language, for inputs of one length."""
        found = []
        rows = self.stepper.most_rows(len(encoded[0]))
        for first in range(0, len(encoded), rows):
            batch = encoded[first : first + rows]
            predictions = self.stepper.step(self.stepper.start(batch), [[Feed([self.vocabulary.start])]] * len(batch))
            found += [self.vocabulary.language_probs(prediction.log_probs) for (prediction,) in predictions]
        return found

    def decode(self, requests: Sequence[Request]) -> list[Hypothesis]:
        """For inputs of one length, on one thread. Each step gives the attention, so timing needs no second pass."""
        cache = self.stepper.start([request.encoded for request in requests])
        searches = [search(request, self.vocabulary) for request in requests]
        feeds = {index: next(each) for index, each in enumerate(searches)}  # of the searches that still run
        owners = list(feeds)  # the search of each row of the cache
        answers: dict[int, Hypothesis] = {}
        while feeds:
            if self._device == "cpu":  # where the time goes into reading each row's cache
                _drop_rows(cache, owners, finished=answers.keys())
            predictions = self.stepper.step(cache, [feeds.get(index, []) for index in owners])
            for index, predicted in zip(owners, predictions, strict=True):
                if index in answers:
                    continue
                try:
                    feeds[index] = searches[index].send(predicted)
                except StopIteration as stop:
                    answers[index] = stop.value
                    del feeds[index]
        return [answers[index] for index in range(len(requests))]


def _drop_rows(cache: KVCache, owners: list[int], finished: Container[int]) -> None:
    for row in reversed(range(len(owners))):
        if owners[row] in finished:
            cache.drop(row)
            owners[row] = owners[-1]
            owners.pop()
