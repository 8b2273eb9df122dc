"""A subtitle convention, and the measures that its limits apply to."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any
from unicodedata import category, combining, east_asian_width

from msgspec import Meta

from earwitness.core.class_names import any_class, phrase
from earwitness.core.languages import language_code
from earwitness.core.taxonomy import data_table
from earwitness.errors import OptionError
from earwitness.files.schema import validate
from earwitness.files.text import one_line, place, read_toml

WIDE_WORDS = 0.4  # a full-width character takes as long to read as this part of a word

Width = Annotated[float, Meta(ge=1, le=1000)]
Duration = Annotated[float, Meta(ge=0, le=60)]
Amount = Annotated[float, Meta(ge=0)]


@dataclass(frozen=True)
class LanguageLimits:
    line: Width | None = None
    unspaced_line: Width | None = None
    characters_per_second: Amount | None = None
    unspaced_per_second: Amount | None = None


@dataclass(frozen=True)
class Preset:
    """The fields are explained in data/presets.toml."""

    line: Width
    unspaced_line: Width
    lines: Annotated[int, Meta(ge=1, le=4)]
    shortest: Duration
    longest: Duration
    characters_per_second: Amount
    unspaced_per_second: Amount
    words_per_minute: Amount
    gap: Duration
    shortest_blank: Amount
    sound: str
    capitals: bool
    own_line: bool
    finite_speaker: Amount
    finite_background: Amount
    shortest_music: Amount
    hide: list[str]
    languages: dict[str, LanguageLimits]

    def __post_init__(self) -> None:
        if self.longest <= self.shortest:
            raise ValueError("longest must be over shortest")

    def for_language(self, code: str) -> "Preset":
        limits = vars(self.languages.get(code, LanguageLimits()))
        return replace(self, **{name: value for name, value in limits.items() if value is not None})

    def narrowed(self, characters: int) -> "Preset":
        """With room on each line for so many more."""
        line = max(1.0, self.line - characters)
        return replace(self, line=line, unspaced_line=self.unspaced_line * line / self.line)

    def describe(self, label: str, seconds: float, is_vocal: bool) -> str:
        finite_below = self.finite_speaker if is_vocal else self.finite_background
        text = phrase(label, finite=seconds < finite_below)
        return self.sound.replace("{}", text.upper() if self.capitals else text)

    def width(self, text: str) -> float:
        """In the characters that `line` counts."""
        if text.isascii():
            return len(text)
        wide, narrow = _count(text)
        return narrow + wide * self.line / self.unspaced_line

    def reading_time(self, text: str) -> float:
        wide, narrow = _count(text)
        by_characters = 0.0
        if self.characters_per_second:
            by_characters = narrow / self.characters_per_second + wide / (self.unspaced_per_second or math.inf)
        words = sum(not _is_wide(word[0]) for word in text.split()) + WIDE_WORDS * wide
        return max(by_characters, 60 * words / (self.words_per_minute or math.inf))


def _count(text: str) -> tuple[int, int]:
    """The full-width characters, and the others that take up room."""
    if text.isascii():
        return 0, len(text)
    visible = [character for character in text if not combining(character) and category(character) != "Cf"]
    wide = sum(map(_is_wide, visible))
    return wide, len(visible) - wide


def _is_wide(character: str) -> bool:
    return east_asian_width(character) in "WF"


def load_preset(name: str | Path = "netflix") -> Preset:
    """A preset by name, or a TOML file of the values that differ from Netflix's."""
    presets = data_table("presets")
    path = Path(name)
    if not path.is_file() and str(name).lower() not in presets:
        raise OptionError(f"unknown preset {str(name)!r}: give {', '.join(presets)} or a TOML file")
    base = presets["netflix"]
    built_in = presets.get(str(name).lower())
    with place(path):
        given = built_in or {key.lower(): value for key, value in read_toml(path).items()}
        _check_keys(given, list(base))
        values = base | given | {"languages": _languages(base["languages"], given, is_users=built_in is None)}
        preset = validate(values, Preset)
        return replace(preset, sound=one_line(preset.sound), hide=[any_class(label) for label in preset.hide])


def _check_keys(given: dict[str, Any], known: list[str]) -> None:
    for key in given:
        if key not in known:
            raise ValueError(f"unknown setting {key!r}: there are {', '.join(known)}")


def _languages(base: dict[str, dict[str, float]], given: dict[str, Any], is_users: bool) -> dict[str, dict[str, Any]]:
    """What a user sets holds for every language. Of a built-in preset and a language, the stricter limit holds."""
    languages: dict[str, dict[str, Any]] = {}
    for code, limits in base.items():
        if is_users:
            languages[code] = {key: value for key, value in limits.items() if key not in given}
        else:
            languages[code] = {key: min(value, given.get(key, value)) for key, value in limits.items()}
    if is_users:
        with place("languages"):
            own = validate(given.get("languages", {}), dict[str, dict[str, Any]])
            for code, limits in own.items():
                _check_keys(limits, list(vars(LanguageLimits())))
                languages[language_code(code)] = languages.get(language_code(code), {}) | limits
    return languages
