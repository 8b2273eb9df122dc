"""Write the manifest that the speaker model is trained on: speaker_data.py CORPUS.jsonl CLONES OUT.jsonl"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from earwitness.corpus.manifest import Row, read_manifest, write_manifest

MOST_CLIPS = 30  # of one speaker


def from_clones(clones: Path, train_groups: set[str]) -> Iterator[Row]:
    """Of the sources that the corpus draws on too, only the speakers of its train split are taken."""

    def row(path: Path, source: str, speaker: str, licence: str) -> Row:
        return Row(str(path), "train", "speech", group=f"{source}-{speaker}", source=source, licence=licence)

    shared = [
        row(path, "speechocean762", path.parent.name.removeprefix("SPEAKER"), "CC BY 4.0")
        for path in sorted(clones.glob("jimbozhang/speechocean762/WAVE/*/*.WAV"))
    ]
    for path in sorted(clones.glob("zhangrui0712/Voice-Age/LibriSpeech/*/*/*/*.flac")):
        shared.append(row(path, "librispeech", path.name.split("-")[0], "CC BY 4.0"))
    yield from (each for each in shared if each.group in train_groups)
    for path in sorted(clones.glob("cmusphinx/an4/wav/*/*/*.wav")):
        yield row(path, "an4", path.parent.name, "free for any purpose")
    for path in sorted(clones.glob("thegtagamer/PICO-tinyML-benchmark/*/dataset/*/*_nohash_*.wav")):
        yield row(path, "speech-commands", path.name.split("_")[-3], "CC BY 4.0")


def main(corpus: Path, clones: Path, out: Path) -> None:
    kinds = ("speech", "noise", "impulse")
    rows = [row for row in read_manifest(corpus) if row.kind in kinds and row.source != "spokenwoz"]  # the dev calls
    taken: Counter[str] = Counter()
    for row in from_clones(clones, {row.group for row in rows if row.split == "train"}):
        taken[row.group] += 1
        if taken[row.group] <= MOST_CLIPS:
            rows.append(row)
    write_manifest(out, rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
