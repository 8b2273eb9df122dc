"""Every speed ratio, and the time of every command. Run it on an idle machine.

    python benchmarks/speed.py MANIFEST [--model small] [--beams 1 5] [--only detect,long,short,calls,memory,commands]

Each side is a whole process that uses every core: start-up, model loading and decoding all count.
"""

import argparse
import tempfile
from pathlib import Path

import ratios
from commands import commands
from harness import Row, records

PARTS = "detect,long,short,calls,memory,commands"


def calls(corpus: Path) -> list[Row]:
    """The conversations whose turns have a text."""
    talks = records((corpus / "talks.jsonl").read_text("utf-8"))
    written = [row for row in talks if row["split"] == "dev" and all(turn.get("text") for turn in row["turns"])]
    return [
        row | {"audio": corpus / row["audio"], "text": " ".join(turn["text"] for turn in row["turns"])}
        for row in written
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--only", default=PARTS, help=PARTS)
    parser.add_argument("--beams", type=int, nargs="+", default=[1, 5], help="those of faster-whisper")
    options = parser.parse_args()
    folder = options.manifest.resolve().parent
    rows = [row | {"audio": folder / row["audio"]} for row in records(options.manifest.read_text("utf-8"))]
    chapters = [row for row in rows if row["source"] == "librispeech-long"]
    clips = [row for row in rows if row["split"] == "dev" and 3 <= row["duration"] <= 10]
    read = [row for row in rows if row["source"].startswith(("librispeech", "commonvoice", "fleurs", "vctk"))]
    short = [row for row in read if 3 <= row["duration"] <= 7 and row.get("lang") == "en" and row.get("text")]
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "detect": lambda: ratios.detect(chapters, clips, Path(scratch)),
            "long": lambda: ratios.transcribe("the chapters", chapters, options.model, options.beams),
            "short": lambda: ratios.transcribe(f"{len(short)} clips of 3-7 s", short, options.model, [1]),
            "calls": lambda: ratios.transcribe("the calls", calls(folder), options.model, options.beams),
            "memory": lambda: ratios.memory(chapters, Path(scratch)),
            "commands": lambda: commands(rows, chapters[0], Path(scratch)),
        }
        for name in options.only.split(","):
            parts[name]()


if __name__ == "__main__":
    main()
