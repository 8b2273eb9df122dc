"""Data sets whose labels are in the names of their folders and files."""

import re
from collections.abc import Iterator

import numpy as np

from earwitness.audio import load_audio
from earwitness.audio.writer import write_audio
from earwitness.core.records import SAMPLE_RATE
from earwitness.core.taxonomy import data_table
from earwitness.corpus.manifest import Row
from earwitness.corpus.sources.job import Job

_SPLITS = {"train": "train", "dev": "dev", "val": "dev", "valid": "dev", "validation": "dev", "test": "test"}
_DEMAND = {"STRAFFIC": "vehicle", "TBUS": "vehicle", "TCAR": "vehicle", "TMETRO": "vehicle", "DWASHING": "machine"}
_DEMAND_PIECE_S = 10


def by_class(job: Job) -> Iterator[Row]:
    """[split/]class/[group/]file"""
    files = [(audio, audio.relative_to(job.path).parts[:-1]) for audio in job.audio_files()]
    has_splits = all(len(folders) > 1 and folders[0].lower() in _SPLITS for _, folders in files if folders)
    for audio, folders in files:
        if not folders:
            job.skipped["not in a class's folder"].append(str(audio))
            continue
        name, *below = folders[has_splits:]
        group = below[0] if below else "/".join([*folders, audio.stem])
        yield from job.weak_row(audio, name, group, _SPLITS[folders[0].lower()] if has_splits else "")


def openslr99(job: Job) -> Iterator[Row]:
    """class/speaker_..._.wav"""
    for audio in job.audio_files():
        yield from job.weak_row(audio, audio.parent.name, audio.stem.partition("_")[0])


def emogator(job: Job) -> Iterator[Row]:
    """speaker-prompt-take.mp3. Only the prompt is known, so the sound's type is left to `data label`."""
    prompts = dict(enumerate(data_table("emogator").items(), 1))
    for audio in job.audio_files():
        if (name := re.fullmatch(r"(\d+)-(\d+)-\d+", audio.stem)) and int(name[2]) in prompts:
            emotion, likely = prompts[int(name[2])]
            yield from job.row(audio, "burst", name[1], more={"emotion": emotion, "likely": likely})
        else:
            job.skipped["not named speaker-prompt-take"].append(str(audio))


def dnc(job: Job) -> Iterator[Row]:
    """The label begins the file's name. A recording session is the name without its last number."""
    for audio in job.audio_files():
        name = re.split(r" _ |_\d", audio.stem)[0].strip()
        yield from job.weak_row(audio, "noise" if name == "people" else name, re.sub(r"[\s_]*\d+$", "", audio.stem))


def demand(job: Job) -> Iterator[Row]:
    """ENVIRONMENT/chNN.wav. Two of the sixteen microphones are cut into pieces, and the end of each is held out."""
    for audio in job.audio_files():
        if audio.stem not in ("ch01", "ch09"):
            continue
        place, samples = audio.parent.name.partition("_")[0], load_audio(audio)
        pieces = np.array_split(samples, max(1, len(samples) // (_DEMAND_PIECE_S * SAMPLE_RATE)))
        for index, piece in enumerate(pieces):
            split = "dev" if index >= len(pieces) * (1 - job.dev_share) else "train"
            path = job.new_file(f"{place}-{audio.stem}-{index:02d}.flac")
            write_audio(path, piece, SAMPLE_RATE)
            yield from job.weak_row(path, _DEMAND.get(place, "noise"), f"{place}-{split}", split)
