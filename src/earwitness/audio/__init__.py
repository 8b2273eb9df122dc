"""Any recording, as a stream of 16 kHz mono samples."""

from earwitness.audio.recording import Recording, Source, load_audio

__all__ = ["Recording", "Source", "load_audio"]
