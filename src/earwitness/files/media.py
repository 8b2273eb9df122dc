"""Which file names are those of recordings."""

import os

# What a folder is searched for. A file that is named outright is opened whatever its ending.
MEDIA_ENDINGS = frozenset(
    "3g2 3gp aac ac3 aif aifc aiff al alac alaw amr ape asf au avi awb bwf caf dts eac3 flac flv gsm m2ts m4a m4b m4v "
    "mka mkv mov mp2 mp3 mp4 mpeg mpg mpga mts mxf oga ogg ogv opus ra rf64 sph spx ts tta ul ulaw vob voc w64 wav "
    "wave weba webm wma wmv wv".split()
)


def is_media(path: str | os.PathLike[str]) -> bool:
    return os.path.splitext(path)[1][1:].lower() in MEDIA_ENDINGS
