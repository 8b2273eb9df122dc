"""Whisper on ONNX Runtime. Callers on several threads take turns, and share the decoder's batches."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from tokenizers import Tokenizer

from earwitness.core.records import Floats
from earwitness.core.threads import Batcher
from earwitness.errors import ModelError
from earwitness.runtime.session import open_session
from earwitness.whisper import build, layout, mel
from earwitness.whisper.decoder import BatchShape, Decoder
from earwitness.whisper.search import Hypothesis, Request


class Engine:
    def __init__(self, name: str, threads: int, device: str) -> None:
        self._arguments = (name, threads, device)
        self._folder = build.prepare(name)
        try:
            metadata = layout.EngineMetadata.read(self._folder)
            self._encoder = open_session(self._folder / layout.ENCODER, threads, device)
            decoder = Decoder(self._folder, metadata, threads, device)
        except (ModelError, OSError, ValueError) as error:
            raise ModelError(f"{error}: delete {self._folder} to have the engine's files built again") from error
        self.languages = metadata.languages
        self.language = metadata.language
        self.steps = metadata.steps
        self.tags = metadata.tags
        self._bands: int = self._encoder.get_inputs()[0].shape[1]
        self._batcher = Batcher(decoder.decode, BatchShape.of, decoder.most_rows)
        self._decoder = decoder

    def __reduce__(self) -> tuple[object, ...]:
        """Another process loads the engine's files for itself."""
        return Engine.shared, self._arguments

    @staticmethod
    @lru_cache(maxsize=2)
    def shared(name: str, threads: int, device: str) -> "Engine":
        """Loading takes longer than transcribing a clip, and a recogniser and a captioner may use the same model."""
        return Engine(name, threads, device)

    def tokenize(self, text: str) -> list[str]:
        return list(self._tokenizer.encode(text).tokens)

    def token_ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def encode(self, clip: Floats, steps: int) -> Floats:
        """(steps / 2, width). One at a time, since activations are quantised per call."""
        feeds = {"mel": mel.log_mel(clip, self._bands, steps)[None]}
        encoded: Floats = self._batcher.in_turn(lambda: self._encoder.run(None, feeds))[0][0]
        return encoded

    def identify(self, encoded: Sequence[Floats]) -> list[dict[str, float]]:
        """The probability of each language, in each of the encoder's outputs or any sample of their steps.

        They must be of one length. This waits its turn, since the decoder has one buffer for all of its batches.
        """
        return self._batcher.in_turn(lambda: self._decoder.identify(encoded))

    def decode(self, requests: Sequence[Request]) -> list[Hypothesis]:
        return self._batcher(requests)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """Loaded late, since most runs only turn tokens into text."""
        return Tokenizer.from_file(str(self._folder / layout.TOKENIZER))
