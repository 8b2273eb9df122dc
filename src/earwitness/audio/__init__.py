"""Any recording, as a stream of 16 kHz mono samples."""

from earwitness.audio.recording import Progress, Recording, Source, load_audio

__all__ = ["Progress", "Recording", "Source", "load_audio"]
