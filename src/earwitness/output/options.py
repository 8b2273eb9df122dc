"""What is written, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from earwitness.core.option import Option

_FORMATS = "txt, json, srt, vtt, limits, textgrid, eaf, audacity, tsv, rttm or html."
_JSON = "Write one JSON line per input, in place of text. - is stdout."


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """The commands' output options, under the same names."""

    json: Annotated[str | Path | None, Option(metavar="OUT.jsonl", help=_JSON)] = None
    format: Annotated[Sequence[str] | None, Option(metavar="NAME,...", help=_FORMATS)] = None
    out_dir: Annotated[str | Path | None, Option(metavar="DIR", help="Where --format writes. Default: here.")] = None
    table: Annotated[str | Path | None, Option(metavar="FILE.csv", help="Counts and seconds by file and class.")] = None
    preset: Annotated[str | Path, Option(metavar="NAME|FILE", help="Subtitles for netflix, bbc or dcmp.")] = "netflix"
    sounds_only: Annotated[bool, Option("--sounds-only", help="Subtitles without the words.")] = False
    reflow: Annotated[bool, Option("--reflow", help="Lay out anew the subtitles that --words gave.")] = False

    @property
    def writes_files(self) -> bool:
        """Whether each input gets files of its own."""
        return bool(self.format or self.out_dir)
