"""Filling a script's plan through an OpenAI-compatible language model."""

import logging
import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Lock
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletionMessageParam
from rapidfuzz import fuzz, process

from earwitness.core import taxonomy
from earwitness.core.threads import ordered_map
from earwitness.core.writing import is_unspaced
from earwitness.corpus.tagged.script_file import Entry, read_entries, write_entries
from earwitness.errors import ModelError, OptionError
from earwitness.merge.tag_text import parse, pieces, without_tags, written

FEWEST_WORDS, MOST_WORDS = 4, 80
SAVE_EVERY_S = 5
ECHO = 6  # words in a row that an answer may not share with the request
TOO_ALIKE = 90  # per cent
_NAMES = {"en": "English", "zh": "Mandarin Chinese"}

log = logging.getLogger(__name__)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = parse(text).words
    return {tuple(words[first : first + ECHO]) for first in range(len(words) - ECHO + 1)}


def fault(text: str, entry: Entry, language: str) -> str:
    """Why this is not the sentence that was asked for, or ''."""
    (words, tags), plain = parse(text), without_tags(text)
    letters = [character for character in plain if character.isalpha()]
    han, latin = (sum(map(test, letters)) / max(1, len(letters)) for test in (is_unspaced, str.isascii))
    where = "" if not tags else "beginning" if not tags[0].slot else "end" if tags[0].slot == len(words) else "middle"
    faults = {
        "it is not on one line": "\n" in text,
        "it does not have exactly the tags listed": sorted(tag.name for tag in tags) != sorted(entry.tags),
        "it has other brackets or markup": any(tag.span for tag in tags) or re.search(r"[][<>(){}（）【】*#]", plain),
        f"it does not have {FEWEST_WORDS} to {MOST_WORDS} words": not FEWEST_WORDS <= len(words) <= MOST_WORDS,
        "it repeats the request": _phrases(text) & _phrases(taxonomy.data_table("scripts")["request"]),
        "it has digits": any(map(str.isdigit, plain)),
        "it is in another language": han < 0.9
        if re.search("(?i)chinese|mandarin|cantonese|japanese", language)
        else latin < 0.9 and language.lower() == "english",
        "the tag is in the wrong place": entry.position not in ("", where),
    }
    return next((reason for reason, found in faults.items() if found), "")


def connect(url: str | None) -> openai.OpenAI:
    """OPENAI_API_KEY goes only to the server that it is meant for. Any other gets EARWITNESS_API_KEY."""
    usual = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
    url = url or os.environ.get("OPENAI_BASE_URL")
    if not url or urlsplit(url).scheme not in ("http", "https"):
        raise OptionError("give --url the server's address, such as http://localhost:8000/v1")
    theirs = os.environ.get("OPENAI_API_KEY") if urlsplit(url)[:2] == urlsplit(usual)[:2] else None
    return openai.OpenAI(base_url=url, api_key=os.environ.get("EARWITNESS_API_KEY") or theirs or "none", timeout=120)


class Writer:
    """`refused` counts the answers that failed a check, by reason."""

    def __init__(self, client: openai.OpenAI, model: str, language: str, tries: int) -> None:
        self._client, self._model, self._tries = client, model, tries
        self._language = _NAMES.get(language.lower().split("-")[0], language)
        self._written: list[str] = []
        self._lock = Lock()
        self.refused: Counter[str] = Counter()

    def fill(self, plan: Sequence[Entry], out: Path, at_once: int) -> int:
        """Add to `out` the sentences that it lacks. Gives the number still missing."""
        done = {entry.id: entry for entry in read_entries(out)} if out.exists() else {}
        planned = {entry.id: sorted(entry.tags) for entry in plan}
        if any(not entry.txt or planned.get(entry.id) != sorted(entry.tags) for entry in done.values()):
            raise OptionError(f"{out} exists and is not a script of this plan: choose another name")
        self._written = [without_tags(entry.txt).casefold() for entry in done.values()]
        missing = [entry for entry in plan if entry.id not in done]

        def save() -> float:
            if done:
                write_entries(out, (done[key] for key in planned if key in done))
            return time.monotonic()

        with ThreadPoolExecutor(at_once) as pool:
            saved_at = 0.0
            try:
                for entry in filter(None, ordered_map(pool, self._write, missing, at_once)):
                    done[entry.id] = entry
                    saved_at = save() if time.monotonic() > saved_at + SAVE_EVERY_S else saved_at
            finally:
                save()
        return len(plan) - len(done)

    def _write(self, entry: Entry) -> Entry | None:
        request = taxonomy.data_table("scripts")["request"].format(
            language=self._language,
            theme=entry.theme or "everyday life",
            tags=" ".join(f"[{tag}]" for tag in entry.tags),
            where=f"Put the tag at the very {entry.position}."
            if entry.position in ("beginning", "end")
            else "Put words on both sides of a tag.",
        )
        chat: list[ChatCompletionMessageParam] = [{"role": "user", "content": request}]
        for _ in range(self._tries):
            answer = self._ask(chat)
            with self._lock:
                plain = without_tags(answer).casefold()
                known = process.extractOne(plain, self._written, scorer=fuzz.ratio, score_cutoff=TOO_ALIKE)
                if not (reason := fault(answer, entry, self._language) or "it is in the script already" * bool(known)):
                    self._written.append(plain)
                    return replace(entry, txt=written(pieces(answer)), tags=[tag.name for tag in parse(answer).tags])
                self.refused[reason] += 1
            chat[1:] = [
                {"role": "assistant", "content": answer},
                {"role": "user", "content": f"No: {reason}. Try again."},
            ]
        log.warning("sentence %d: no answer passed the checks; of the last, %s", entry.id, reason)
        return None

    def _ask(self, chat: list[ChatCompletionMessageParam]) -> str:
        try:
            answer = self._client.chat.completions.create(model=self._model, messages=chat).choices[0].message.content
        except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError) as error:
            host = self._client.base_url.host
            raise ModelError(f"{host} gave no chat completion: {' '.join(str(error).split())[:200]}") from error
        answer = re.sub(r"(?s)^\s*<think>.*?</think>", "", answer or "").strip()
        return re.sub(r'^["“]([^"“”]*)["”]$', r"\1", answer)
