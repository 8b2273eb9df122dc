"""What rooms, microphones and telephone lines do to a signal. Each effect keeps the length."""

import av
import numpy as np
from scipy import fft, ndimage, signal

from earwitness.audio.levels import FRAME, frame_power
from earwitness.audio.resample import to_frame
from earwitness.core.records import SAMPLE_RATE, Floats

_TELEPHONE = signal.butter(5, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
# encoder: (its lowest and highest bit rate, the samples by which it delays the sound)
_CODECS = {"libopus": (6_000, 20_000, 104), "libmp3lame": (12_000, 40_000, 0), "g722": (64_000, 64_000, 22)}


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def equalise(rng: np.random.Generator, samples: Floats) -> Floats:
    """A tilt and one broad peak or dip of up to 10 dB."""
    angle = 2 * np.pi * log_uniform(rng, 120, 6000) / SAMPLE_RATE
    width = np.sin(angle) / rng.uniform(0.8, 4)
    gain = 10 ** (rng.uniform(-10, 10) / 40)
    zeros = np.convolve([1 + width * gain, -2 * np.cos(angle), 1 - width * gain], [1, rng.uniform(-0.6, 0.6)])
    poles = [1 + width / gain, -2 * np.cos(angle), 1 - width / gain]
    return np.asarray(signal.lfilter(zeros, poles, samples), np.float32)


def reverberate(rng: np.random.Generator, samples: Floats, measured: Floats | None = None) -> Floats:
    """Add a measured room's tail, or a random one, from 15 dB under the direct sound to 3 dB over it."""
    if measured is None:
        length = int(SAMPLE_RATE * rng.uniform(0.15, 0.8))  # the time to fall by 60 dB
        tail = rng.standard_normal(length, np.float32) * np.logspace(0, -3, length, dtype=np.float32)
    else:
        tail = measured[np.abs(measured).argmax() :][:SAMPLE_RATE].copy()
    tail[:40] = 0
    tail *= 10 ** (rng.uniform(-15, 3) / 20) / (np.sqrt(np.square(tail).sum()) + 1e-9)
    tail[0] = 1
    size = fft.next_fast_len(len(samples) + len(tail), real=True)
    return np.asarray(fft.irfft(fft.rfft(samples, size) * fft.rfft(tail, size), size)[: len(samples)], np.float32)


def level_out(rng: np.random.Generator, samples: Floats) -> Floats:
    """Automatic gain, as in a camera or a broadcast: quiet stretches come up by as much as 20 dB."""
    power = ndimage.maximum_filter1d(frame_power(samples), int(rng.integers(3, 15))) + 1e-20
    gain = np.minimum((power.max() / power) ** rng.uniform(0.1, 0.35), 10)
    return np.asarray(samples * per_sample(ndimage.uniform_filter1d(gain, 3), len(samples)), np.float32)


def per_sample(curve: Floats, length: int) -> Floats:
    """A curve with a value for each frame, interpolated."""
    return np.asarray(np.interp(np.arange(length), (np.arange(len(curve)) + 0.5) * FRAME, curve), np.float32)


def telephone(rng: np.random.Generator, samples: Floats) -> Floats:
    """The 300-3400 Hz band, half of the time with 8-bit mu-law."""
    line = signal.sosfilt(_TELEPHONE, samples)
    if rng.random() < 0.5:
        line /= np.abs(line).max() + 1e-9
        steps = np.round(np.log1p(255 * np.abs(line)) / np.log(256) * 127) / 127
        line = signal.sosfilt(_TELEPHONE, np.sign(line) * (256**steps - 1) / 255)
    return np.asarray(line, np.float32)


def muffle(rng: np.random.Generator, samples: Floats) -> Floats:
    """A low-pass, as by a low sample rate or a low bit rate."""
    sections = signal.butter(8, rng.uniform(3600, 7400), fs=SAMPLE_RATE, output="sos")
    return np.asarray(signal.sosfilt(sections, samples), np.float32)


def compress(rng: np.random.Generator, samples: Floats) -> Floats:
    """Through a lossy codec and back."""
    name = str(rng.choice(list(_CODECS), p=[0.5, 0.4, 0.1]))
    lowest, highest, delay = _CODECS[name]
    encoder = av.CodecContext.create(name, "w")
    decoder = av.CodecContext.create({"libmp3lame": "mp3"}.get(name, name), "r")
    assert isinstance(encoder, av.AudioCodecContext) and isinstance(decoder, av.AudioCodecContext)
    for context in (encoder, decoder):
        context.sample_rate = SAMPLE_RATE
        context.layout = "mono"
    encoder.format = (encoder.codec.audio_formats or [])[0]
    encoder.bit_rate = int(rng.uniform(lowest, highest))
    encoder.options = {"compression_level": "7" if name == "libmp3lame" else "2"}  # their quick settings
    gain = 0.7 / (np.abs(samples).max() + 1e-9)
    frame = to_frame(np.pad(samples * gain, (0, delay))[:, None].astype(np.float32), SAMPLE_RATE, "mono")
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoded = [piece for packet in packets for piece in decoder.decode(packet)]
    resampled = [part for piece in [*decoded, None] for part in resampler.resample(piece)]
    line = np.concatenate([part.to_ndarray()[0] for part in resampled])
    return np.asarray(line[delay : delay + len(samples)] / gain, np.float32)


def loudspeaker(rng: np.random.Generator, samples: Floats) -> Floats:
    """A small, compressed loudspeaker: no bass, and the resonances of its box."""
    sections = signal.butter(3, (rng.uniform(200, 600), rng.uniform(3500, 7000)), "band", fs=SAMPLE_RATE, output="sos")
    return equalise(rng, equalise(rng, signal.sosfilt(sections, overdrive(rng, samples))))


def overdrive(rng: np.random.Generator, samples: Floats) -> Floats:
    return np.asarray(np.tanh(samples * rng.uniform(1, 5) / (np.abs(samples).max() + 1e-9)), np.float32)
