"""Words and events, merged into one text."""

from earwitness.merge.duplicates import clean
from earwitness.merge.transcript import rich_transcript

__all__ = ["clean", "rich_transcript"]
