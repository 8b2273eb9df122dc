"""A subtitle convention, and the measures that its limits apply to."""

import math
from dataclasses import dataclass
from pathlib import Path
from unicodedata import combining, east_asian_width

from earwitness.core import taxonomy
from earwitness.core.class_names import any_class, phrase
from earwitness.core.taxonomy import data_table
from earwitness.errors import OptionError
from earwitness.files.text import place, read_toml

# A Chinese, Japanese or Korean character takes as long to read as this many letters, or this part of a word.
WIDE_LETTERS, WIDE_WORDS = 2.2, 0.4


@dataclass(frozen=True)
class Preset:
    """The fields are explained in data/presets.toml."""

    line: int
    unspaced_line: float
    lines: int
    shortest: float
    longest: float
    characters_per_second: float
    words_per_minute: float
    gap: float
    shortest_blank: float
    sound: str
    capitals: bool
    own_line: bool
    finite_speaker: float
    finite_background: float
    shortest_music: float
    hide: list[str]

    def describe(self, label: str, seconds: float) -> str:
        text = phrase(
            label, seconds < (self.finite_speaker if taxonomy.is_vocal_class(label) else self.finite_background)
        )
        return self.sound.replace("{}", text.upper() if self.capitals else text)

    def width(self, text: str) -> float:
        if text.isascii():
            return len(text)
        return sum(self.line / self.unspaced_line if _is_wide(c) else not combining(c) for c in text)

    def reading_time(self, text: str) -> float:
        wide = 0 if text.isascii() else sum(map(_is_wide, text))
        words = sum(not _is_wide(word[0]) for word in text.split()) + WIDE_WORDS * wide
        by_letters = (len(text) + (WIDE_LETTERS - 1) * wide) / (self.characters_per_second or math.inf)
        return max(by_letters, 60 * words / (self.words_per_minute or math.inf))


def _is_wide(character: str) -> bool:
    return east_asian_width(character) in "WF"


def load_preset(name: str | Path = "netflix") -> Preset:
    """A preset by name, or a TOML file of the values that differ from Netflix's."""
    presets, path = data_table("presets"), Path(name)
    if not path.is_file() and str(name).lower() not in presets:
        raise OptionError(f"unknown preset {str(name)!r}: give {', '.join(presets)} or a TOML file")
    base, given = presets["netflix"], presets.get(str(name).lower()) or read_toml(path)
    with place(path):
        for key, value in given.items():
            if key not in base:
                raise ValueError(f"unknown setting {key!r}: there are {', '.join(base)}")
            is_number = type(base[key]) in (int, float)
            if not (type(value) in (int, float) and value >= 0 if is_number else type(value) is type(base[key])):
                raise ValueError(f"{key} takes a value such as {base[key]!r}, not {value!r}")
        values = base | given
        preset = Preset(**values | {"hide": [any_class(label) for label in values["hide"]]})
        if min(preset.line, preset.unspaced_line) < 1 or not 1 <= preset.lines <= 4:
            raise ValueError("a cue has 1 to 4 lines of at least 1 character")
        if not preset.shortest < preset.longest <= 60:
            raise ValueError("longest must be over shortest, and at most 60")
    return preset
