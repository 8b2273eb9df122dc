"""Where results go: files in each format, subtitles and the review page."""
