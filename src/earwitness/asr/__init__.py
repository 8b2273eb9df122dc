"""Words and their times, from Whisper."""
