"""Another recogniser's words, in place of Whisper's."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from earwitness.core.class_names import any_class
from earwitness.core.records import Annotations, within
from earwitness.errors import FormatError, OptionError
from earwitness.files.media import is_media
from earwitness.files.pairing import NameIndex, companions, entry_for
from earwitness.formats.reader import read_words
from earwitness.merge.result import Result
from earwitness.merge.sounds import unite

ENDINGS = (".json", ".jsonl", ".ctm", ".textgrid", ".eaf", ".vtt", ".srt")  # the finest times first
LATE_S = 1.0

_LANGUAGE = re.compile(r"\.[a-z]{2,3}(-[A-Za-z]+)?$")  # as in film.en.srt

log = logging.getLogger(__name__)


class GivenWords:
    """A transcript, or a folder of them, matched to `recordings` by name."""

    def __init__(self, path: str | os.PathLike[str], recordings: Iterable[str]) -> None:
        self._path, recordings = Path(path), list(recordings)
        self._recordings = NameIndex(recordings)
        self._read: dict[str, Annotations] = {}
        self._in_folder: dict[str, list[Path]] = defaultdict(list)
        if self._path.is_dir():
            for name, file in sorted(companions(self._path, ENDINGS), key=lambda pair: _rank(pair[1])):
                is_named = is_media(name) or self._recordings.closest(name)
                self._in_folder[name if is_named else _LANGUAGE.sub("", name)].append(file)
        elif not self._path.exists():
            raise OptionError(f"{path}: no such file or folder of words")
        else:
            self._read = read_words(self._path)
            if len(self._read) == 1 and len(recordings) == 1:
                self._read = {recordings[0]: next(iter(self._read.values()))}
            elif "" in self._read and recordings:
                raise OptionError(f"{path} has the words of one recording: for several, give --words a folder")
        self.files = [file for files in self._in_folder.values() for file in files] or [self._path]
        self.of = lru_cache(128)(self._of)
        self._names = NameIndex([*self._read, *self._in_folder])

    def _of(self, recording: str) -> Annotations:
        name = recording if recording in self._read else self._names.only(recording)
        rivals = self._recordings.closest(name) if name and recording != name else [recording]
        if name is None or recording not in rivals:
            raise FormatError(f"{self._path} has no transcript of that name")
        if other := next((r for r in rivals if os.path.dirname(r) != os.path.dirname(recording)), None):
            raise FormatError(f"the transcript of that name in {self._path} could as well be that of {other}")
        if name in self._read:
            return self._read[name]
        file, *others = self._in_folder[name]
        if others and _rank(others[0]) == _rank(file):
            raise FormatError(f"its transcript could be {file} or {others[0]}")
        found = read_words(file)
        key = entry_for(recording, found)
        if key is None:
            raise FormatError(f"{file} has no transcript of that name")
        return found[key]

    def add_to(self, result: Result, hidden: Collection[str] = ()) -> Result:
        """The result with its words, and with the sounds that their text names. Its transcript is not yet written."""
        given = self.of(result.file or "")
        words, end, warnings = given.words or [], result.duration, list(result.warnings)
        if late := [word for word in words if word.start > end + LATE_S]:
            fault = f"the words run to {late[-1].end:.1f} s, but the audio ends at {end:.1f} s"
            if 4 * len(late) > len(words):
                raise FormatError(f"{fault}: is this its transcript, and are the times in seconds?")
            warnings.append(fault)
            log.warning("%s: %s", result.file, fault)
        marked = [e | {"label": any_class(e["label"])} for e in within(given.among_words, end)]
        return replace(
            result,
            words=[w if w.end <= end else replace(w, start=min(w.start, end), end=end) for w in words],
            events=unite(result.events, [e for e in marked if e["label"] not in hidden], scored=False),
            language=given.language or result.language,
            subtitles=given.subtitles,
            warnings=warnings,
            models={key: name for key, name in result.models.items() if key != "recogniser"},
        )


def _rank(file: Path) -> int:
    return ENDINGS.index(file.suffix.lower())
