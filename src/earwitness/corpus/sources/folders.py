"""Data sets whose labels are in the names of their folders and files."""

import re
from collections.abc import Iterator

import numpy as np

from earwitness.audio.writer import write_audio
from earwitness.core.records import SAMPLE_RATE
from earwitness.core.taxonomy import data_table
from earwitness.corpus.audio_files import load_clip
from earwitness.corpus.manifest import Row, split_name
from earwitness.corpus.sources.import_run import ImportRun

_SPLITS = ("train", "dev", "test")
_DEMAND = {"STRAFFIC": "vehicle", "TBUS": "vehicle", "TCAR": "vehicle", "TMETRO": "vehicle", "DWASHING": "machine"}
_DEMAND_PIECE_S = 10


def by_class(run: ImportRun) -> Iterator[Row]:
    """[split/]class/[group/]file"""
    files = [(audio, audio.relative_to(run.path).parts[:-1]) for audio in run.audio_files]
    has_splits = all(len(folders) > 1 and split_name(folders[0]) in _SPLITS for _, folders in files if folders)
    for audio, folders in files:
        if not folders:
            run.skipped["not in a class's folder"].append(str(audio))
            continue
        if has_splits:
            split, name, *below = folders
        else:
            split = ""
            name, *below = folders
        group = below[0] if below else "/".join([*folders, audio.stem])
        yield from run.weak_row(audio, name, group, split_name(split))


def openslr99(run: ImportRun) -> Iterator[Row]:
    """class/speaker_..._.wav"""
    for audio in run.audio_files:
        yield from run.weak_row(audio, audio.parent.name, audio.stem.partition("_")[0])


def emogator(run: ImportRun) -> Iterator[Row]:
    """speaker-prompt-take.mp3. Only the prompt is known, so the sound's type is left to `data label`."""
    prompts = dict(enumerate(data_table("emogator").items(), 1))
    for audio in run.audio_files:
        name = re.fullmatch(r"(\d+)-(\d+)-\d+", audio.stem)
        if name and int(name[2]) in prompts:
            emotion, likely = prompts[int(name[2])]
            yield from run.row(audio, "burst", name[1], more={"emotion": emotion, "likely": likely})
        else:
            run.skipped["not named speaker-prompt-take"].append(str(audio))


def dnc(run: ImportRun) -> Iterator[Row]:
    """The label begins the file's name. A recording session is the name without its last number."""
    for audio in run.audio_files:
        name = re.split(r" _ |_\d", audio.stem)[0].strip()
        yield from run.weak_row(audio, "noise" if name == "people" else name, re.sub(r"[\s_]*\d+$", "", audio.stem))


def demand(run: ImportRun) -> Iterator[Row]:
    """ENVIRONMENT/chNN.wav. Two of the sixteen microphones are cut into pieces, and the end of each is held out."""
    for audio in run.audio_files:
        if audio.stem not in ("ch01", "ch09"):
            continue
        place = audio.parent.name.partition("_")[0]
        samples = load_clip(audio)
        pieces = np.array_split(samples, max(1, len(samples) // (_DEMAND_PIECE_S * SAMPLE_RATE)))
        for index, piece in enumerate(pieces):
            split = "dev" if index >= len(pieces) * (1 - run.dev_share) else "train"
            name = f"{place}-{audio.stem}-{index:02d}.flac"
            with run.new_audio.adding(name) as scratch:
                write_audio(scratch, piece, SAMPLE_RATE)
            path = run.new_audio.path / name
            yield from run.weak_row(path, _DEMAND.get(place, "noise"), f"{place}-{split}", split)
