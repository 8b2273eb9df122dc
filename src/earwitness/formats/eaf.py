"""ELAN's annotation format."""

import os
from pathlib import Path
from urllib.parse import quote

from pympi import Elan

from earwitness.core.records import Annotations
from earwitness.files.text import place
from earwitness.formats.raw_words import said
from earwitness.formats.tiers import Tier, from_tiers, to_tiers
from earwitness.merge.result import Result

_MEDIA_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mpg": "video/mpeg", ".mov": "video/quicktime"}


def write_eaf(result: Result, audio: Path | None, folder: Path) -> str:
    """The audio is linked by its whole path, and by its path from `folder`."""
    document = Elan.Eaf(author="earwitness")
    document.remove_tier("default")
    document.header = {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    if audio:
        relative = quote(os.fsencode(Path(os.path.relpath(audio, folder)).as_posix()))
        document.add_linked_file(
            Path(os.path.abspath(audio)).as_uri(),
            relative if relative.startswith("../") else f"./{relative}",
            _MEDIA_TYPES.get(audio.suffix.lower(), "audio/*"),
        )
    for name, intervals in to_tiers(result).items():
        document.add_tier(name, part=name.partition("@")[2] or None)
        for interval in intervals:
            document.add_annotation(name, *interval)
    document.properties = [("lastUsedAnnotationId", document.maxaid)]
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{Elan.to_string(document)}'


def read_eaf(path: Path) -> Annotations:
    try:
        document = Elan.Eaf(path, suppress_version_warning=True)
    except Exception as error:  # pympi raises a bare Exception over the XML parser's, which has the line
        if error.__context__ is None:
            raise
        raise ValueError(f"not XML: {error.__context__}") from error
    tiers = []
    for name, (aligned, referring, attributes, _) in document.tiers.items():
        with place(f"tier {name!r}"):
            found = document.get_annotation_data_for_tier(name)
            rows = [said(text, start, end, 1000) for start, end, text, *_ in found]
        if all(row.start is not None for row in rows):
            rows.sort(key=lambda row: row.start or 0)
        if aligned or not referring:  # the others are glosses and translations, with no times of their own
            tiers.append(Tier(name, rows, attributes.get("PARTICIPANT")))
    return from_tiers(tiers)
