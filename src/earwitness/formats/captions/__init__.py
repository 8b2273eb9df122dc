"""What subtitles say: each word once, with its speaker and without the marks that only a viewer needs."""
