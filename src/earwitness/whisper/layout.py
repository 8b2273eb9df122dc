"""The folder of files that the Whisper engine runs."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

VERSION = 6  # raise this when the built files change, so that older ones are not used

ENCODER = "encoder.onnx"
CROSS_KV = "cross_kv.onnx"  # from the encoder's output to the keys and values of every cross-attention layer
STEP = "step.onnx"  # one step of the decoder
EMBEDDINGS = "embeddings.npy"  # those of the tokens, then those of the positions
TOKENIZER = "tokenizer.json"
METADATA = "metadata.json"


@dataclass(frozen=True)
class EngineMetadata:
    tokens: list[str]  # in the order of their ids
    languages: list[str]  # none if the model knows only English
    language: str | None  # the one that the model's own settings name
    suppressed: list[int]  # the ids that those settings forbid
    steps: int  # the longest input, in 10 ms
    tags: list[str]  # those that `train asr` taught it

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / METADATA).read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / METADATA).write_text(json.dumps(asdict(self)), "utf-8")
