"""The Whisper engine: int8 graphs built from a checkpoint, and their decoding loop."""
