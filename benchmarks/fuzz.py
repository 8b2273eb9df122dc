"""Feeds damaged files to one parser, and reports any traceback or hang. It is not part of the test suite.

    python benchmarks/fuzz.py TARGET [SECONDS] [SEED]

Each failing input is saved in a temporary folder. Memory is capped, so this needs Linux.
"""

import json
import logging
import random
import re
import resource
import runpy
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from earwitness.core.records import Event, Word
from earwitness.errors import EarwitnessError
from earwitness.files.path_lists import read_list
from earwitness.formats.reader import read_annotations
from earwitness.formats.results import read_results
from earwitness.formats.tag_table import load_spelling
from earwitness.merge.result import Result, json_line
from earwitness.output.subtitles.preset import load_preset
from earwitness.output.writers import Export, Style

MEMORY_BYTES = 2 * 2**30
HANG_S = 5  # of processor time, for an input of at most a few hundred kB

FRAGMENTS = [
    *"\n\r\t \"'\\,;:.-+[](){}<>&*#@|=09e♪好ก\u05d0\u0301\u00a0\u2028\ufeff\u202b\x00\u0663\u00b2",
    *["\n\n", "-->", "WEBVTT", "NOTE", "00:00:01,000", "<00:00:01.500>", "<v A>", "<u>", "</u>", "{\\an8}", "\\N"],
    *["&#0;", "[music]", "(laughs)", "Ann: ", "- ", "1e999", "nan", "-1", "9" * 30, "\\ud800", "Dr. ", "a.wav"],
]
VALUES: list[Any] = [
    None,
    True,
    0,
    -1,
    1e308,
    10**400,
    float("nan"),
    "",
    " ",
    "x",
    "1",
    ".",
    "\ud800",
    [],
    {},
    [[]],
    [{}],
    [None],
]

WORDS = [Word(" Hello,", 0.5, 1.0, "Ann"), Word(" Dr.", 1.0, 1.5, "Ann"), Word("你", 2.0, 3.0, "Bo", prob=0.5)]
EVENTS = [
    Event(label="laugh", start=1.0, end=2.0, prob=0.9, speaker="Bo"),
    Event(label="music", start=0, end=9, prob=1),
]
RESULT = Result("a.wav", 10.0, EVENTS, WORDS, "en")
CAPTIONS = [
    "WEBVTT\n\n00:01.000 --> 00:02.000\n \na<00:01.500><c> b</c>\n\nid\n00:02.000 --> 00:03.000\na b\nc\n\nNOTE x\n",
    "1\n00:00:01,000 --> 00:00:02,000\n<u>a</u> b\n\n2\n00:00:02,000 --> 00:00:03,000\na <u>b</u>\n",
    "1\n00:00:01,000 --> 00:00:02,000\nAnn: a\n- [SIGHS] b\n\n2\n00:00:02,000 --> 00:00:03,000\nBo: ♪ c ♪\n",
]


def write_all(result: Result, style: Style | None = None) -> None:
    """What was read must also be fit to write."""
    export = Export(result, style or Style())
    for format in ("txt", "json", "srt", "limits", "textgrid", "tsv"):
        export.text(format)


def annotations(path: Path) -> None:
    for found in read_annotations(path).values():
        write_all(replace(RESULT, words=found.words, events=[*found.events, *EVENTS], subtitles=found.subtitles))


def results(path: Path) -> None:
    for outcome in read_results(path):
        if isinstance(outcome, Result):
            write_all(outcome)


def targets() -> dict[str, tuple[Callable[[Path], object], list[tuple[str, str]]]]:
    """Each parser, and the endings and texts of good files for it."""
    samples = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "transcripts.py"))["SHAPES"]
    shapes = {name: shape if isinstance(shape, str) else json.dumps(shape) for name, shape in samples.items()}
    written = Export(RESULT).text
    tags = [("csv", "class,tag\nlaugh,(ha)\nmusic,<...>"), ("json", '{"laugh": "(ha)"}'), ("toml", 'laugh = "(ha)"')]
    preset = 'line = 30\nlines = 3\nlongest = 5\ngap = 0.1\nhide = ["cough"]\n[languages.ja]\nunspaced_line = 9'
    rows = [("txt", "a.wav\nb.wav"), ("csv", "file,x\na.wav,1"), ("jsonl", '{"audio": "a.wav", "offset": 1}')]
    return {
        "cues": (annotations, [("srt", text) for text in (*CAPTIONS, written("srt"), written("vtt"))]),
        "textgrid": (annotations, [("TextGrid", written("textgrid")), ("TextGrid", shapes["TextGrid"])]),
        "eaf": (annotations, [("eaf", written("eaf"))]),
        "ctm": (annotations, [("ctm", shapes["CTM"]), ("ctm", "r A 0 1 a\nr B 0 1 [laugh] 0.5")]),
        "events": (annotations, [("tsv", written("tsv")), ("txt", written("audacity"))]),
        "json": (annotations, [("json", text) for text in shapes.values() if text[0] in "[{"]),
        "tags": (lambda path: replace(RESULT, spelling=load_spelling(path)).transcript, tags),
        "presets": (lambda path: write_all(RESULT, Style(load_preset(path))), [("toml", preset)]),
        "results": (results, [("jsonl", json_line(RESULT)), ("jsonl", '{"file": "a.wav", "error": "x"}')]),
        "lists": (lambda path: list(read_list(str(path))), rows),
    }


def damaged_text(text: str, rng: random.Random) -> str:
    """Long runs of one fragment are what makes a regular expression backtrack."""
    for _ in range(rng.randint(1, 4)):
        first = rng.randint(0, len(text))
        stop = first + rng.choice([0, 0, 1, 3, 20, 80])
        fragment = rng.choice(["", text[first:stop] * 2, text[first:stop], *rng.sample(FRAGMENTS, 3)])
        if rng.random() < 0.02:
            fragment *= 60_000 // (len(fragment) + 1)
        text = text[:first] + fragment + text[stop:]
    return text


def damaged_json(value: Any, rng: random.Random) -> Any:
    """One value is replaced or removed, at any depth."""
    if not value or not isinstance(value, list | dict) or rng.random() < 0.05:
        return deepcopy(rng.choice([*VALUES, damaged_text(str(value), rng)]))
    key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = damaged_json(value[key], rng)
    return value


def damaged(text: str, rng: random.Random) -> str:
    is_one_document = text[0] in "[{" and not re.search(r"}\s+{", text)
    if not is_one_document or rng.random() < 0.2:
        return damaged_text(text, rng)
    document = json.loads(text)
    for _ in range(rng.randint(1, 3)):
        document = damaged_json(document, rng)
    return json.dumps(document)


def hang(*_: object) -> None:
    raise TimeoutError(f"no answer in {HANG_S} s")


def main(target: str, seconds: str = "120", seed: str = "0") -> int:
    parse, samples = targets()[target]
    logging.disable(logging.WARNING)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, hang)
    rng = random.Random(seed)
    folder = Path(tempfile.mkdtemp(prefix="fuzz-"))
    failures: set[str] = set()
    tried = 0
    deadline = time.monotonic() + float(seconds)
    while time.monotonic() < deadline:
        ending, text = rng.choice(samples)
        path = folder / f"input.{ending}"
        path.write_text(damaged(text, rng), "utf-8")
        tried += 1
        signal.setitimer(signal.ITIMER_PROF, HANG_S)
        try:
            parse(path)
        except EarwitnessError:
            pass
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "earwitness" in frame.filename]
            failure = f"{type(error).__name__} at {frames[-1].filename}:{frames[-1].lineno}"
            if failure not in failures:
                failures.add(failure)
                print(f"{failure}: {error!s:.100}: {path.rename(folder / f'{tried}.{ending}')}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{target}: {tried} inputs, {len(failures)} kind(s) of failure")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
