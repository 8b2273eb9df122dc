"""ELAN's annotation format."""

import os
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from earwitness.core.records import Annotations
from earwitness.files.text import place, seconds
from earwitness.formats.raw_words import RawWord, word_time
from earwitness.formats.tiers import Tier, from_tiers, to_tiers
from earwitness.merge.result import Result

_MEDIA_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mpg": "video/mpeg", ".mov": "video/quicktime"}
_DATE = "1970-01-01T00:00:00+00:00"  # the format demands one, and the same result must give the same bytes


def write_eaf(result: Result, audio: Path | None, folder: Path) -> str:
    """The audio is linked by its whole path, and by its path from `folder`."""
    from pympi import Elan

    document = Elan.Eaf(author="earwitness")
    document.adocument["DATE"] = _DATE
    document.remove_tier("default")
    document.header = {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    if audio:
        media_type = _MEDIA_TYPES.get(audio.suffix.lower(), "audio/*")
        document.add_linked_file(Path(os.path.abspath(audio)).as_uri(), _relative_url(audio, folder), media_type)
    for name, intervals in to_tiers(result).items():
        document.add_tier(name, part=name.partition("@")[2] or None)
        for interval in intervals:
            document.add_annotation(name, *interval)
    document.properties = [("lastUsedAnnotationId", document.maxaid)]
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{Elan.to_string(document)}'


def _relative_url(audio: Path, folder: Path) -> str | None:
    try:
        relative = os.path.relpath(audio, folder)
    except ValueError:  # no path leads from one Windows drive to another
        return None
    url = quote(os.fsencode(Path(relative).as_posix()))
    return url if url.startswith("../") else f"./{url}"


def read_eaf(xml: str | bytes) -> Annotations:
    """pympi's parser is not used: it fails on a file without the optional schema location, and names no line."""
    try:
        root = ElementTree.fromstring(xml.lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not XML: {error}") from error
    if root.tag != "ANNOTATION_DOCUMENT":
        raise ValueError("XML, but not ELAN's")
    origin = _time_origin(root)
    times = {}
    for slot in root.iter("TIME_SLOT"):
        with place(f"time slot {slot.get('TIME_SLOT_ID')}"):
            times[slot.attrib["TIME_SLOT_ID"]] = round(origin + word_time(slot.get("TIME_VALUE"), 1000), 6)
    tiers = []
    for tier in root.iter("TIER"):
        if tier.find("*/REF_ANNOTATION") is not None:  # glosses and translations have no times of their own
            continue
        name = tier.attrib["TIER_ID"]
        with place(f"tier {name!r}"):
            rows = [_row(annotation, times) for annotation in tier.iter("ALIGNABLE_ANNOTATION")]
        if all(row.start is not None for row in rows):
            rows.sort(key=lambda row: row.start or 0.0)
        tiers.append(Tier(name, rows, tier.get("PARTICIPANT")))
    return from_tiers(tiers)


def _time_origin(root: ElementTree.Element) -> float:
    """Where ELAN's clock starts in the recording. Of several linked files, the first that is audio counts."""
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    media.sort(key=lambda linked: not linked.get("MIME_TYPE", "").startswith("audio"))
    with place("TIME_ORIGIN"):
        return seconds(media[0].get("TIME_ORIGIN") or 0, 1000) if media else 0.0


def _row(annotation: ElementTree.Element, times: dict[str, float]) -> RawWord:
    start, end = annotation.attrib["TIME_SLOT_REF1"], annotation.attrib["TIME_SLOT_REF2"]
    for slot in (start, end):
        if slot not in times:
            raise ValueError(f"there is no time slot {slot!r:.40}")
    return RawWord(annotation.findtext("ANNOTATION_VALUE", ""), times[start], times[end])
