"""Encoding samples to a file."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from earwitness.audio.broadcast import Bext
from earwitness.audio.resample import to_frame


def write_audio(
    target: str | Path | BinaryIO,
    samples: NDArray[Any] | Iterable[NDArray[Any]],
    rate: int,
    *,
    codec: str | None = None,
    container: str | None = None,
    layout: str | None = None,
    tags: Mapping[str, str] | None = None,
    bext: Bext | None = None,
    **settings: Any,
) -> None:
    """Write floats from -1 to 1: one array or a stream of blocks, each (samples,) or (samples, channels).

    The ending chooses the container and, without `codec`, its usual codec: 16 bits for WAV.
    `settings` are the encoder's, such as `bit_rate` or `format`. `bext` is for a WAV file.
    The same input gives the same bytes.
    """
    arrays = iter([samples] if isinstance(samples, np.ndarray) else samples)
    blocks = (np.ascontiguousarray(array).reshape(len(array), -1) for array in arrays if len(array))
    first = next(blocks, np.zeros((0, 1)))
    if layout is None or layout.endswith(" channels"):
        channels = av.AudioLayout(layout).nb_channels if layout else first.shape[1]
        layout = f"{channels}c"  # the usual one for so many
    name = str(Path(target).absolute()) if isinstance(target, str | Path) else target  # never taken for a URL
    options = {"fflags": "+bitexact"}  # else an Ogg stream gets a random serial number
    if container == "wav" or str(name).lower().endswith(".wav"):
        options["rf64"] = "auto"
    if bext:
        options["write_bext"] = "1"
        tags = {**(tags or {}), **bext.room()}
    with av.open(name, "w", container, container_options=options) as output:
        output.metadata.update(tags or {})
        stream = output.add_stream(codec or output.default_audio_codec, rate, layout=layout, **settings)
        assert isinstance(stream, av.AudioStream)
        output.start_encoding()
        done = 0
        for block in filter(len, chain([first], blocks)):
            frame = to_frame(block, rate, layout)
            frame.pts = done
            frame.time_base = Fraction(1, rate)
            output.mux(stream.encode(frame))
            done += len(block)
        output.mux(stream.encode(None))
    if bext:
        bext.write_into(Path(str(name)))
