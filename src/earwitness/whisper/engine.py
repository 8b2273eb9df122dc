"""Whisper on ONNX Runtime. Callers on several threads take turns, and share the decoder's batches."""

import json
from collections.abc import Sequence
from functools import lru_cache

from earwitness.core.records import Floats
from earwitness.core.threads import Batcher
from earwitness.errors import ModelError
from earwitness.runtime.session import open_session
from earwitness.whisper import engine_files, mel
from earwitness.whisper.decoder import Decoder, Hypothesis, Request


class Engine:
    def __init__(self, name: str, threads: int, device: str) -> None:
        folder = engine_files.prepare(name)
        try:
            facts: engine_files.Facts = json.loads((folder / engine_files.FACTS).read_bytes())
            self._encoder = open_session(folder / engine_files.ENCODER, threads, device)
            decoder = Decoder(folder, facts, threads, device)
        except (ModelError, OSError, ValueError) as error:
            raise ModelError(f"{error}: delete {folder} to have the engine's files built again") from error
        self.languages, self.steps, self.tags = facts["languages"], facts["steps"], facts["tags"]
        self._bands: int = self._encoder.get_inputs()[0].shape[1]
        self._batcher = Batcher(decoder.decode, lambda request: len(request.encoded), decoder.most_rows)

    @staticmethod
    @lru_cache(maxsize=2)
    def shared(name: str, threads: int, device: str) -> "Engine":
        """Loading takes longer than transcribing a clip, and a recogniser and a captioner may use the same model."""
        return Engine(name, threads, device)

    def encode(self, clip: Floats, steps: int) -> Floats:
        """(steps / 2, width). One at a time, since activations are quantised per call."""
        feeds = {"mel": mel.log_mel(clip, self._bands, steps)[None]}
        encoded: Floats = self._batcher.in_turn(lambda: self._encoder.run(None, feeds))[0][0]
        return encoded

    def decode(self, requests: Sequence[Request]) -> list[Hypothesis]:
        return self._batcher(requests)
