"""Processor seconds to read, merge and write transcripts of growing length."""

import json
import logging
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from earwitness.cli.text_table import text_table
from earwitness.core.records import Event
from earwitness.formats.reader import read_words
from earwitness.merge.result import Result
from earwitness.output.writers import Export

FORMATS = ("json", "srt", "textgrid", "eaf", "html")
PACE_S = 0.36


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def row(count: int, path: Path) -> list[object]:
    """There is an event for every ten words."""
    draw, texts = random.Random(0), "the cat sat on a very comfortable mat, and slept well.".split()
    words = [{"word": draw.choice(texts), "start": at * PACE_S, "end": at * PACE_S + 0.3} for at in range(count)]
    path.write_text(json.dumps({"words": words}))
    labels, starts = ["breath", "laugh", "cough", "music", "dog_bark"], [at * PACE_S for at in range(0, count, 10)]
    events = [Event(label=draw.choice(labels), start=at, end=at + 2 * draw.random(), prob=0.9) for at in starts]
    result = Result("a.wav", count * PACE_S, events, read_words(path)[""].words)
    steps = [lambda: read_words(path), lambda: result.transcript]
    return [count, *map(seconds, steps), *(seconds(partial(Export(result).text, format)) for format in FORMATS)]


if __name__ == "__main__":
    logging.disable()  # the page has no audio
    with TemporaryDirectory() as folder:
        rows = [row(count, Path(folder, "words.json")) for count in (10, 10_000, 100_000)]
    print(text_table([["words", "read", "merge", *FORMATS], *rows[1:]]))  # the first row pays for the imports
