"""A recording at its own rate, channels and depth, to be written again."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from earwitness.audio.broadcast import Bext
from earwitness.audio.part import Part
from earwitness.audio.resample import resample
from earwitness.audio.track import Track
from earwitness.audio.writer import write_audio
from earwitness.errors import AudioError, OptionError
from earwitness.files.atomic import atomic_file

Block = NDArray[Any]  # (samples, channels) in double precision, which holds every PCM format exactly

_PCM_ORDER = {"wav": "le", "w64": "le", "caf": "le", "aiff": "be", "aif": "be"}
_LOSSY = {"mp3": "mp3", "m4a": "aac", "aac": "aac", "ogg": "libopus", "opus": "libopus"}
ENDINGS = (*_PCM_ORDER, "flac", *_LOSSY)

log = logging.getLogger(__name__)


class Original:
    """Reads forwards, once. Sample 0 is time 0 of the container's clock, as for the detector, or `offset`."""

    def __init__(
        self,
        path: Path,
        track: int | None = None,
        offset: float = 0.0,
        duration: float | None = None,
        *,
        quiet: bool = False,
    ) -> None:
        part = Part(offset, duration)
        opened = Track(path, track, lambda message: None if quiet else log.warning("%s: %s", path, message), part)
        context = opened.stream.codec_context
        self.rate = context.sample_rate
        self.position = 0
        self._first = round(offset * self.rate)
        self._ending = path.suffix[1:].lower()
        self._tags = dict(opened.tags)
        self._bext = Bext.read(path) if path.is_file() else None
        self._codec = opened.codec
        self._lossless = opened.lossless
        self._layout = context.layout.name
        self._channels = context.channels
        self._bit_rate = context.bit_rate
        self._depth = _depth(context)
        blocks = (block.samples for block in resample(opened, self.rate, "dbl", self._layout))
        self._blocks = part.cut(blocks, self.rate, part.read_from)
        self._held: Block = np.zeros((0, self._channels))

    def until(self, stop: float) -> Iterator[Block]:
        """The samples from `position` to `stop`, or to the end if that comes first."""
        while self.position < stop:
            if not len(self._held):
                block = next(self._blocks, None)
                if block is None:
                    return
                self._held = np.broadcast_to(block, (len(block), self._channels)).astype(np.float64, copy=False)
            count = int(min(len(self._held), stop - self.position))
            taken, self._held = np.split(self._held, [count])
            self.position += count
            yield taken

    def skip_to(self, stop: int) -> None:
        for _ in self.until(stop):
            pass

    def read(self, count: int) -> Block:
        return np.concatenate([self._held[:0], *self.until(self.position + count)])

    def save(self, path: Path, blocks: Iterable[Block]) -> None:
        """Write samples of this recording from `position` on, in the format of the path's ending.

        A broadcast WAV's time reference moves to that position.
        """
        settings = self.encoding(path)
        tags = self._tags
        bext = self._bext.later_by(self._first + self.position) if self._bext else None
        if bext:
            tags = tags | {"time_reference": str(bext.time_reference)}
        if path.suffix.lower() != ".wav":
            bext = None
        try:
            with atomic_file(path) as scratch:
                write_audio(scratch, blocks, self.rate, layout=self._layout, tags=tags, bext=bext, **settings)
        except (av.FFmpegError, ValueError) as error:
            what = f"{self._channels} channel(s) at {self.rate} Hz"
            raise AudioError(f"cannot write {what} to {path}: {getattr(error, 'strerror', error)}") from error

    def encoding(self, path: Path) -> dict[str, Any]:
        """The encoder and its settings. A lossless file is never given less depth than it had."""
        ending = path.suffix[1:].lower()
        if ending in _PCM_ORDER:
            if ending == self._ending and self._codec.startswith("pcm_"):
                return {"codec": self._codec}
            return {"codec": f"pcm_{self._depth}{_PCM_ORDER[ending]}"}
        if ending == "flac" or (ending == self._ending and self._codec in ("flac", "alac")):
            if self._lossless and self._depth not in ("s16", "s24"):
                raise OptionError(f"{path} cannot hold this recording's {self._depth[1:]}-bit samples: write a .wav")
            codec = "flac" if ending == "flac" else self._codec
            packed = "s16" if self._depth == "s16" else "s32"
            return {"codec": codec, "format": f"{packed}p" if codec == "alac" else packed}
        if ending not in _LOSSY:
            raise OptionError(f"cannot write {path}: only audio is written, as {', '.join(ENDINGS)}")
        if self.rate not in (av.Codec(_LOSSY[ending], "w").audio_rates or [self.rate]):
            raise OptionError(f"{path} cannot be encoded at this recording's {self.rate} Hz: write a .flac or .wav")
        own_rate = self._bit_rate if self._codec == _LOSSY[ending] else 0
        return {"codec": _LOSSY[ending], "bit_rate": own_rate or min(96_000, 4 * self.rate) * self._channels}


def _depth(context: av.AudioCodecContext) -> str:
    """As PCM codecs name it. A lossy codec decodes to floats, of which 24 bits keep all that can be heard."""
    kind = context.format.packed.name
    if kind in ("u8", "s16"):
        return "s16"
    if kind != "s32":
        return {"flt": "f32", "dbl": "f64"}.get(kind, kind) if context.codec.lossless else "s24"
    if context.name == "flac":
        stream_info = context.extradata or b""
        bits = (int.from_bytes(stream_info[-22:-20]) >> 4 & 31) + 1
        return "s24" if bits <= 24 else "s32"
    return "s24" if "24" in context.name or context.name == "alac" else "s32"
