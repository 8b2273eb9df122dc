"""Synthesise examples/talk.mp3: a voice, then a siren and a band behind it.

The voice is Piper's en_US-ljspeech-medium, which was trained on public-domain recordings. The sounds are made here.
"""

import json
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from earwitness.audio.writer import write_audio

Signal = NDArray[np.float64]

RATE = 22_050
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCES = [  # the second at which each starts, and its phonemes
    (0.3, "aɪ θˈɪŋk wiː ʃˌʊd ɡˈoʊ təmˈɑːɹoʊ."),  # I think we should go tomorrow.
    (3.4, "ðə stɹˈiːt aʊtsˈaɪd ɪz vˈɛɹi lˈaʊd tədˈeɪ."),  # The street outside is very loud today.
    (7.6, "nˈaʊ ɪt ɪz ɡˈɔn."),  # Now it is gone.
    (10.2, "θˈæŋk juː fɔːɹ lˈɪsənɪŋ, ænd sˈiː juː nˈɛkst wˈiːk."),  # Thank you for listening, and see you next week.
]


def speak(phonemes: str) -> Signal:
    network, settings = (hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json"))
    table = json.loads(Path(settings).read_bytes())["phoneme_id_map"]
    ids = [table[symbol][0] for symbol in "_".join(f"^{phonemes}$")]
    inputs = {"input": [ids], "input_lengths": [len(ids)], "scales": np.array([0, 1, 0], np.float32)}
    return np.asarray(onnxruntime.InferenceSession(network).run(None, inputs)[0], float).ravel()


def siren(seconds: float) -> Signal:
    t = np.arange(int(seconds * RATE)) / RATE
    phase = 2 * np.pi * np.cumsum(950 - 300 * np.cos(2 * np.pi * t / 2.6)) / RATE
    return np.asarray((np.sin(phase) + 0.2 * np.sin(3 * phase)) * np.sin(np.pi * t / seconds) ** 0.4)


def band(rng: np.random.Generator) -> Signal:
    """Four bars of strummed guitar, bass and drums. Each string is a set of decaying harmonics."""
    t, harmonics = np.arange(RATE) / RATE, np.arange(1, 25)[:, None]

    def string(note: int, slope: float) -> Signal:
        hz = 440 * 2 ** ((note - 69 + rng.normal(0, 0.05)) / 12)
        waves = np.sin(2 * np.pi * (hz * harmonics * t + rng.random(harmonics.shape)))
        return np.asarray((waves * np.exp(-t * (3 + harmonics / 4)) / harmonics**slope).sum(axis=0))

    kick = 3 * np.sin(2 * np.pi * (55 * t - 3 * np.exp(-30 * t))) * np.exp(-14 * t)
    tune = np.zeros(7 * RATE)
    for bar, chord in enumerate([(48, 52, 55, 60), (43, 47, 50, 55), (45, 52, 57, 60), (41, 48, 53, 57)]):
        for beat in range(4):
            drum = rng.standard_normal(RATE) * np.exp(-18 * t) if beat % 2 else kick
            strum = sum(string(note, 1.0) for note in chord) / 2
            tune[int((4 * bar + beat) * 0.35 * RATE) :][:RATE] += strum + 1.5 * string(chord[0] - 12, 1.8) + drum
    return tune[: int(5.6 * RATE)]


def main() -> None:
    rng = np.random.default_rng(0)
    mix = 0.0003 * rng.standard_normal(15 * RATE)
    parts = [(at, speak(phonemes), 0.08) for at, phonemes in SENTENCES]
    for at, sound, rms in [*parts, (2.9, siren(4.0), 0.03), (9.3, band(rng), 0.03)]:
        mix[int(at * RATE) :][: len(sound)] += sound * rms / sound.std()
    write_audio(Path(__file__).with_name("talk.mp3"), mix, RATE, bit_rate=48_000)


if __name__ == "__main__":
    main()
