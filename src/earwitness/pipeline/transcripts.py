"""Finding each recording's words among the transcripts that a user has."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from earwitness.core.records import Annotations, Failure, Input
from earwitness.errors import FormatError, OptionError
from earwitness.files.batch import failure
from earwitness.files.media import is_media
from earwitness.files.pairing import NameIndex, companions
from earwitness.files.text import LONGEST_S
from earwitness.merge.excerpt import Excerpts
from earwitness.pipeline.namesakes import check_about, entry_for
from earwitness.pipeline.options import Options

ENDINGS = (".json", ".jsonl", ".ctm", ".textgrid", ".eaf", ".vtt", ".srt")  # the finest times first

_LANGUAGE = re.compile(r"\.[a-z]{2,3}(-[A-Za-z]+)?$")  # as in film.en.srt


class Transcripts:
    """A transcript, or a folder of them, matched to `recordings` by name."""

    endings: tuple[str, ...] = ENDINGS
    what = "transcript"

    def __init__(self, path: str | os.PathLike[str], recordings: Iterable[str], encoding: str | None = None) -> None:
        self._path, self._encoding = Path(path), encoding
        files = list(dict.fromkeys(recordings))
        self._single = len(files) == 1
        self._recordings = NameIndex(files)
        self._entries: dict[str, Annotations] = {}  # of one file
        self._in_folder: dict[str, list[Path]] = defaultdict(list)
        if self._path.is_dir():
            for name, file in sorted(companions(self._path, self.endings), key=lambda pair: self._rank(pair[1])):
                is_named = is_media(name) or self._recordings.closest(name)
                self._in_folder[name if is_named else _LANGUAGE.sub("", name)].append(file)
        elif self._path.exists():
            self._entries = self._read(self._path)
            if "" in self._entries and len(files) > 1:
                raise OptionError(
                    f"{path} is about one recording: for several, give a folder with a {self.what} for each"
                )
        else:
            raise OptionError(f"{path}: no such file or folder")
        self.files = [file for found in self._in_folder.values() for file in found] or [self._path]
        self._names = NameIndex([*self._entries, *self._in_folder])
        self._whole = lru_cache(8)(self._find)  # for the parts of one recording

    def of(self, item: Input) -> Annotations:
        """A transcript is of a whole recording, so a part gets its share."""
        whole = self._whole(item.file)
        if item.offset is None:
            return whole
        start, end = item.offset, item.offset + (item.duration or LONGEST_S)
        excerpts = Excerpts(whole.words or [], whole.among_words)
        turns = [
            turn._replace(start=turn.start - start, end=turn.end - start)
            for turn in whole.turns
            if turn.end > start and turn.start < end
        ]
        words, sounds = excerpts.words(start, end), excerpts.events(start, end)
        return Annotations(words, language=whole.language, among_words=sounds, turns=turns)

    def _find(self, recording: str) -> Annotations:
        if self._single and len(self._entries) == 1:
            return entry_for(recording, self._entries, self._path)
        name = self._name_for(recording)
        if name in self._entries:
            check_about(recording, name, self._entries[name], self._path)
            return self._entries[name]
        file, *others = self._in_folder[name]
        if others and self._rank(others[0]) == self._rank(file):
            raise FormatError(f"its {self.what} could be {file} or {others[0]}")
        return entry_for(recording, self._read(file), file)

    def _name_for(self, recording: str) -> str:
        if recording in self._entries:
            return recording
        name = self._names.only(recording)
        rivals = self._recordings.closest(name) if name else []
        if name is None or recording not in rivals:
            raise FormatError(f"{self._path} has no {self.what} of that name")
        for rival in rivals:
            if os.path.dirname(rival) != os.path.dirname(recording):
                raise FormatError(f"the {self.what} of that name in {self._path} could as well be that of {rival}")
        return name

    def _read(self, file: Path) -> dict[str, Annotations]:
        from earwitness.formats.reader import read_words  # late: Whisper's users need no readers

        return read_words(file, self._encoding)

    def _rank(self, file: Path) -> int:
        return self.endings.index(file.suffix.lower())


class TurnLists(Transcripts):
    """The same for RTTM files."""

    endings = (".rttm",)
    what = "list of turns"

    def __init__(self, path: str | os.PathLike[str], recordings: Sequence[str], encoding: str | None = None) -> None:
        self._spaced_names = [file for file in recordings if " " in os.path.basename(file)]  # which RTTM cannot hold
        super().__init__(path, recordings, encoding)

    def _read(self, file: Path) -> dict[str, Annotations]:
        from earwitness.formats.rttm import as_field, read_rttm

        spaced = {as_field(Path(path).stem): Path(path).stem for path in self._spaced_names}
        found = read_rttm(file, self._encoding)
        return {spaced.get(name, name): Annotations(turns=turns) for name, turns in found.items()}


class GivenFiles:
    """The words and the turns that `options` name, if any."""

    def __init__(self, options: Options, recordings: Sequence[str]) -> None:
        self._words = Transcripts(options.words, recordings, options.encoding) if options.words else None
        self._turns = TurnLists(options.rttm, recordings, options.encoding) if options.rttm else None
        self.files = [file for given in (self._words, self._turns) if given for file in given.files]

    def complete(self, item: Input) -> Input:
        """The input with its words and turns."""
        words = self._words.of(item) if self._words else item.words
        return replace(item, words=words, turns=self._turns.of(item).turns if self._turns else None)

    def attach(self, item: Input | Failure) -> Input | Failure:
        """The same in a batch. A missing or malformed file fails here, before the audio is read."""
        if isinstance(item, Failure):
            return item
        try:
            return self.complete(item)
        except Exception as error:
            return failure(item, error)
