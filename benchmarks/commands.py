"""Every other command, on a small input and on one ten times as large. speed.py runs this."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import openai
from harness import OURS, Row, joined, records, repeated, timed

from earwitness.audio.writer import write_audio
from earwitness.cli.text_table import text_table
from earwitness.core.records import SAMPLE_RATE


class _InstantModel(BaseHTTPRequestHandler):
    """Stands in for a language model, so that only our side of `data fill` is timed."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]["content"]
        words = ["".join(chr(97 + byte % 26) for byte in os.urandom(5)) for _ in range(12)]
        place = 0 if "very beginning" in request else 12 if "very end" in request else 6
        words[place:place] = re.findall(r"\[\w+\]", request)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": " ".join(words)}}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


def _jobs(rows: Sequence[Row], chapter: Row, size: int, url: str) -> Iterator[tuple[str, str]]:
    """Each command's small input, and its arguments. They run in this order, in the current folder."""

    def listed(name: str, chosen: Sequence[Row]) -> str:
        Path(name).write_text("".join(json.dumps(row, default=str) + "\n" for row in chosen), "utf-8")
        return name

    def of(kind: str, split: str, count: int, **values: object) -> list[Row]:
        alike = [r for r in rows if (r["kind"], r["split"]) == (kind, split) and values.items() <= r.items()]
        return [row for row in alike if row["duration"] < 15][:count]

    speech, said = joined([chapter]), chapter["utterances"][: 2 * size]
    repeated(Path("talk.wav"), speech, 60 * size)
    write_audio("read.wav", speech[: round(said[-1][1] * SAMPLE_RATE)], SAMPLE_RATE)
    Path("script.txt").write_text("\n".join(text for _, _, text in said), "utf-8")
    words = [{"word": "word", "start": at * 0.4, "end": at * 0.4 + 0.3} for at in range(150 * size)]
    Path("words.json").write_text(json.dumps({"words": words}))
    sounds = [
        r for split in ("train", "dev") for c in ("cough", "laugh") for r in of("event", split, 4 * size, labels=[c])
    ]
    corpus = listed(
        "corpus.jsonl", sounds + [r for s in ("train", "dev") for r in of("speech", s, 4 * size, lang="en")]
    )
    Path("run.toml").write_text(
        f'steps = {size}\nbatch = 8\ncalibration_mixtures = {4 * size}\n[network]\nstart_from = "embedded"'
    )

    yield "1 min", "transcribe talk.wav --words words.json --json talk.jsonl"
    yield "1 min", "bursts talk.wav --no-caption"
    yield "1 min", "convert talk.jsonl --format srt,textgrid,eaf,html --out-dir formats"
    yield "1 min", "find talk.jsonl --has breath --clips clips"
    yield "1 min", "edit talk.wav --out edited.wav --attenuate breath=18"
    yield "none", "classes"
    yield "24 clips", f"data import corpus {corpus} --out imported.jsonl"
    yield "1,000 rows", f"data stats {listed('rows.jsonl', rows[: 1000 * size])}"
    yield "1,000 rows", "data split rows.jsonl --out split.jsonl"
    yield "20 clips", f"data label {listed('bursts.jsonl', of('burst', 'train', 20 * size))} --out labelled.jsonl"
    yield "100 sentences", f"data plan --count {100 * size} --out plan.jsonl"
    yield "100 sentences", f"data fill plan.jsonl --out script.jsonl --model any --url {url}"
    yield "2 sentences", "data cut read.wav script.txt --out cut.jsonl --asr-model tiny"
    for split, count in (("train", 2 * size), ("dev", 2)):
        yield (
            "2 utterances",
            f"data splice {corpus} --out {split}.jsonl --split {split} --count {count} --seconds 8 --asr-model tiny",
        )
    spliced = records(Path("train.jsonl").read_text("utf-8"))
    yield "1 utterance", f"data align {listed('few.jsonl', spliced[:size])} --out aligned.jsonl"
    timed_clips = listed("timed.jsonl", of("strong", "train", 4 * size, reliable=True))
    yield "4 clips", f"evaluate events {timed_clips} --split train"
    yield "4 clips", f"evaluate bursts {timed_clips} --split train"
    many = listed("many.jsonl", [spliced[at % 2] | {"audio": f"{at}.wav"} for at in range(1000 * size)])
    yield "1,000 utterances", f"evaluate transcripts {many} {many}"
    yield "2 utterances", "train asr train.jsonl dev.jsonl --out asr --base tiny --seconds 8 --epochs 1"
    pairs = [row | {"caption": "A sound."} for row in (*sounds[: 4 * size], sounds[-1])]
    yield (
        "4 pairs",
        f"train captioner {listed('pairs.jsonl', pairs)} --out captioner --base tiny --seconds 2 --epochs 1",
    )
    yield "1 step", f"train detector {corpus} --out detector --config run.toml"
    yield "24 clips", f"train namer {corpus} --out namer --per-class {8 * size} --steps {40 * size}"


def _request_seconds() -> float:
    """The server's answer for read.wav, once Whisper is loaded."""
    with subprocess.Popen(
        [*OURS, "serve", "--port", "0", "--asr-model", "tiny"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            client = openai.OpenAI(base_url=server.stderr.readline().split()[-1] + "/v1", api_key="none")
            client.audio.transcriptions.create(
                model="earwitness", file=Path(__file__).parent.parent / "examples/talk.mp3"
            )
            start = time.perf_counter()
            client.audio.transcriptions.create(model="earwitness", file=Path("read.wav"))
            return time.perf_counter() - start
        finally:
            server.terminate()


def commands(rows: Sequence[Row], chapter: Row, scratch: Path) -> None:
    times: dict[tuple[str, str], dict[int, float]] = {}
    with ThreadingHTTPServer(("127.0.0.1", 0), _InstantModel) as model:
        Thread(target=model.serve_forever, daemon=True).start()
        for size in (1, 10):
            (folder := scratch / f"size-{size}").mkdir()
            with chdir(folder):
                for small, command in _jobs(rows, chapter, size, f"http://127.0.0.1:{model.server_port}/v1"):
                    name = " ".join(command.split()[: 2 if command.startswith(("data", "evaluate", "train")) else 1])
                    times.setdefault((name, small), {}).setdefault(size, timed(*OURS, *command.split())[0])
                times.setdefault(("serve", "2 sentences"), {})[size] = _request_seconds()
        model.shutdown()
    print(
        text_table(
            [("command", "small input", "seconds", "on ten times that"), *((*k, *v.values()) for k, v in times.items())]
        )
    )
