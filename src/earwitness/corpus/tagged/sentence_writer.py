"""Filling a script's plan through an OpenAI-compatible language model."""

import logging
import math
import os
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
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
from earwitness.corpus.tagged.script_file import Entry, read_entries, write_entries
from earwitness.corpus.tagged.sentence_checks import fault
from earwitness.errors import FormatError, ModelError, OptionError, error_line
from earwitness.files.atomic import sole_writer
from earwitness.merge.tag_text import pieces, tag_names, without_tags, written

SAVE_EVERY_S = 5
TOO_ALIKE = 90  # per cent
_NAMES = {"en": "English", "zh": "Mandarin Chinese"}

log = logging.getLogger(__name__)


def connect(url: str | None) -> openai.OpenAI:
    """OPENAI_API_KEY goes only to the server that it is meant for. Any other gets EARWITNESS_API_KEY."""
    usual = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
    url = url or os.environ.get("OPENAI_BASE_URL")
    if not url or urlsplit(url).scheme not in ("http", "https"):
        raise OptionError("give --url the server's address, such as http://localhost:8000/v1")
    theirs = os.environ.get("OPENAI_API_KEY") if urlsplit(url)[:2] == urlsplit(usual)[:2] else None
    return openai.OpenAI(base_url=url, api_key=os.environ.get("EARWITNESS_API_KEY") or theirs or "none", timeout=120)


class SentenceWriter:
    """`refused` counts the answers that failed a check, by reason."""

    def __init__(self, client: openai.OpenAI, model: str, language: str, tries: int) -> None:
        self._client = client
        self._model = model
        self._tries = tries
        self._language = _NAMES.get(language.lower().split("-")[0], language)
        self._written: list[str] = []
        self._lock = Lock()
        self.refused: Counter[str] = Counter()

    def fill(self, plan_file: Path, out: Path, at_once: int) -> tuple[int, int]:
        """Add to `out` the sentences that it lacks. Gives the numbers that it then has and still lacks."""
        plan = {entry.id: entry for entry in read_entries(plan_file)}
        if not plan:
            raise FormatError(f"{plan_file} plans no sentence")
        with sole_writer(out):
            script = _read_script_of(plan, out)
            self._written = [without_tags(entry.txt).casefold() for entry in script.values()]
            missing = [entry for entry in plan.values() if entry.id not in script]
            unsaved: list[Entry] = []
            saved_at = -math.inf
            with ThreadPoolExecutor(at_once) as pool:
                try:
                    for entry in filter(None, ordered_map(pool, self._write, missing, at_once)):
                        unsaved.append(entry)
                        if time.monotonic() > saved_at + SAVE_EVERY_S:
                            _add_to_script(plan, out, unsaved)
                            unsaved = []
                            saved_at = time.monotonic()
                finally:
                    _add_to_script(plan, out, unsaved)
            count = len(_read_script_of(plan, out))
        return count, len(plan) - count

    def _write(self, entry: Entry) -> Entry | None:
        chat: list[ChatCompletionMessageParam] = [{"role": "user", "content": self._request(entry)}]
        for _ in range(self._tries):
            answer = self._ask(chat)
            with self._lock:
                reason = fault(answer, entry, self._language) or self._repetition(answer)
                if not reason:
                    self._written.append(without_tags(answer).casefold())
                    return replace(entry, txt=written(pieces(answer)), tags=tag_names(answer))
                self.refused[reason] += 1
            chat[1:] = [
                {"role": "assistant", "content": answer},
                {"role": "user", "content": f"No: {reason}. Try again."},
            ]
        log.warning("sentence %d: no answer passed the checks; of the last, %s", entry.id, reason)
        return None

    def _request(self, entry: Entry) -> str:
        where = "Put words on both sides of a tag."
        if entry.position in ("beginning", "end"):
            where = f"Put the tag at the very {entry.position}."
        template: str = taxonomy.data_table("scripts")["request"]
        tags = " ".join(f"[{tag}]" for tag in entry.tags)
        return template.format(language=self._language, theme=entry.theme or "everyday life", tags=tags, where=where)

    def _repetition(self, answer: str) -> str:
        plain = without_tags(answer).casefold()
        alike = process.extractOne(plain, self._written, scorer=fuzz.ratio, score_cutoff=TOO_ALIKE)
        return "it is in the script already" if alike else ""

    def _ask(self, chat: list[ChatCompletionMessageParam]) -> str:
        try:
            answer = self._client.chat.completions.create(model=self._model, messages=chat).choices[0].message.content
        except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError) as error:
            host = self._client.base_url.host
            raise ModelError(f"{host} gave no chat completion: {error_line(error)}") from error
        answer = re.sub(r"(?s)^\s*<think>.*?</think>", "", answer or "").strip()
        return re.sub(r'^["“]([^"“”]*)["”]$', r"\1", answer)


def _read_script_of(plan: Mapping[int, Entry], path: Path) -> dict[int, Entry]:
    script = read_entries(path) if path.exists() else []
    for entry in script:
        if not entry.txt or entry.id not in plan or sorted(entry.tags) != sorted(plan[entry.id].tags):
            raise OptionError(f"{path} exists and is not a script of this plan: choose another name")
    return {entry.id: entry for entry in script}


def _add_to_script(plan: Mapping[int, Entry], path: Path, entries: Sequence[Entry]) -> None:
    """The file is read again first, so that sentences which were corrected meanwhile stay corrected."""
    if entries:
        script = {entry.id: entry for entry in entries} | _read_script_of(plan, path)
        write_entries(path, [script[entry_id] for entry_id in plan if entry_id in script])
