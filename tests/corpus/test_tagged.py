"""Planning, writing, cutting and splitting a scripted corpus."""

import json
import random
import re
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness import Word, load_audio
from earwitness.corpus.manifest import Row, read_manifest
from earwitness.corpus.sources.importer import import_data
from earwitness.corpus.splits import by_speaker
from earwitness.corpus.tagged.cutter import locate
from earwitness.corpus.tagged.plan import plan_script
from earwitness.corpus.tagged.reading import Reading
from earwitness.corpus.tagged.script_file import Entry, read_script
from earwitness.corpus.tagged.sentence_checks import fault
from earwitness.corpus.tagged.sentence_writer import connect
from earwitness.corpus.tagged.takes import find_takes
from earwitness.errors import OptionError

from media import tone, write


@settings(max_examples=20)
@given(st.integers(200, 3000), st.integers(0, 99))
def test_a_plan_is_balanced(count, seed):
    plan = plan_script([], count, seed)
    sizes, tags = Counter(len(e.tags) for e in plan), Counter(tag for e in plan for tag in e.tags)
    assert [sizes[1], sizes[2], sizes[3]] == pytest.approx([0.5 * count, 0.3 * count, 0.2 * count], abs=1)
    assert (len(tags), len(plan)) == (17, count)
    assert max(tags.values()) / min(tags.values()) < 1.2
    assert len({(e.tags[0], e.position) for e in plan if e.position}) == 17 * 3


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Well [sigh] that is the last train gone.", ""),
        ("Well [sighs] that is the last train gone.", "tags listed"),
        ("[sigh] That is the last train gone.", "wrong place"),
        ("Sure:\nWell [sigh] that is that.", "one line"),
        ("Well [sigh] (sadly) that is that.", "brackets"),
        ("Well [sigh] the 9 o'clock is gone.", "digits"),
        ("唉[sigh]最后一班车走了。", "language"),
        ("Oh [sigh] no.", "words"),
        ("The reader also makes these sounds [sigh] each one.", "repeats the request"),
    ],
)
def test_each_sentence_is_checked(text, reason):
    found = fault(text, Entry(1, ["sigh"], "middle"), "English")
    assert reason in found if reason else not found


@pytest.fixture
def language_model():
    """Forgets the tags at its first try, and never manages a whistle until it is told that it can."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            chat = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            server.keys.append(self.headers["Authorization"])
            tags = " ".join(re.findall(r"\[\w+\]", chat[0]["content"])) * (len(chat) > 1)
            tags = tags if server.whistles else tags.replace("whistle", "")
            words = ["".join(rng.choices("abcdefg", k=6)) for _ in range(6)]
            words.insert(
                0 if "very beginning" in chat[0]["content"] else 6 if "very end" in chat[0]["content"] else 3, tags
            )
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": f'"{" ".join(words)}"'}}]}).encode())

    rng = random.Random(0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.keys, server.whistles = [], False
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_filling_retries_and_resumes(cli, tmp_path, language_model):
    assert cli("data", "plan", "--out", "plan.jsonl", "--count", 10, "--tags", "sigh,laugh,whistle").returncode == 0
    url = f"http://127.0.0.1:{language_model.server_port}/v1"
    command = ("data", "fill", "plan.jsonl", "--out", "script.jsonl", "--url", url, "--model", "any")
    assert cli(*command, OPENAI_API_KEY="secret").returncode == 1
    first = read_script(tmp_path / "script.jsonl")
    records = [json.loads(line) for line in (tmp_path / "script.jsonl").read_text().splitlines()]
    (tmp_path / "script.jsonl").write_text("\n".join(json.dumps(record | {"note": "mine"}) for record in records))
    language_model.whistles = True
    assert cli(*command).returncode == 0
    whole = read_script(tmp_path / "script.jsonl")
    assert set(first) < set(whole)
    assert (tmp_path / "script.jsonl").read_text().count('"note": "mine"') == len(first)
    assert [number for number, _ in whole] == list(range(1, 11))
    assert "Bearer secret" not in language_model.keys
    with pytest.raises(OptionError, match="--url"):
        connect("localhost:8000")


@given(
    st.lists(st.sampled_from(["once", "skipped", "twice", "false start", "misheard"]), max_size=12), st.integers(0, 99)
)
def test_each_sentence_gets_its_last_take(troubles, seed):
    rng = random.Random(seed)
    common = ["the", "of", "and"]
    script = [
        [
            rng.choice([*common, *("".join(rng.choices("bcdfgklmnprstaeiou", k=7)) for _ in range(15))])
            for _ in range(rng.randint(8, 15))
        ]
        for _ in troubles
    ]
    heard, expected = [], []
    for sentence, trouble in zip(script, troubles, strict=True):
        heard += {"twice": sentence, "false start": sentence[:5]}.get(trouble, [])
        expected.append(None if trouble == "skipped" else (len(heard), len(heard) + len(sentence)))
        heard += {"skipped": [], "misheard": [*sentence[:3], "xx", *sentence[4:]]}.get(trouble, sentence)
    assert [take and take[:2] for take in find_takes(script, heard)] == expected


def test_a_clip_holds_the_sounds_at_its_ends_and_its_pauses():
    speech, power, words = np.zeros(750, np.float32), np.full(750, 1e-8, np.float32), []
    for text, start in (("我们今天", 3), ("要開會", 7), ("明天再说吧", 18), ("好的没有问题", 25)):
        words += [Word(c, start + i * 0.2, start + i * 0.2 + 0.2) for i, c in enumerate(text)]
        speech[start * 25 : start * 25 + 5 * len(text)] = 1
    power[speech > 0] = power[25:50] = power[215:240] = power[400:425] = 1e-2
    script = ["[ahem]我们今天，要开会。[laugh]", "这一句没有念。", "[sigh] 明天再说吧", "好的，没有问题。"]
    lines = locate(list(enumerate(script)), Reading(words, "zh", speech, power))
    assert [line.cer for line in lines] == [0, None, 0, 0]
    assert [(line.start, line.end) for line in lines[:1] + lines[2:]] == [(0.56, 10.04), (15.56, 19.44), (24.56, 26.64)]


def test_cutting_real_speech_with_a_retake(cli, tmp_path, whisper_tiny, talk_samples):
    first, pause = talk_samples[:44_000], np.zeros(16_000)
    write(tmp_path / "ann.wav", np.concatenate([first[:18_000], pause, first, pause, talk_samples[150_000:]]))
    script = "I think we should go tomorrow.\n\nNobody reads this.\nThank you for listening, and see you next week.\n"
    (tmp_path / "script.txt").write_text(script, "utf-16")
    run = cli("data", "cut", "ann.wav", "script.txt", "--out", "cut.jsonl", "--asr-model", "tiny", "--language", "en")
    assert run.stdout.startswith("2\tnot found\tNobody")
    rows = read_manifest(tmp_path / "cut.jsonl")
    assert [(row.more["line"], row.group, row.lang) for row in rows] == [(1, "ann", "en"), (3, "ann", "en")]
    assert 1.2 < rows[0].more["start"] < 2.5
    assert len(load_audio(rows[0].audio)) / 16_000 == pytest.approx(rows[0].duration, abs=0.01)


@given(st.lists(st.integers(1, 30), min_size=3, max_size=40))
def test_splits_share_no_speaker(sizes):
    rows = [
        Row(f"{who}-{n}", "train", "speech", group=f"s:{who}") for who, size in enumerate(sizes) for n in range(size)
    ]
    split = by_speaker(rows, {"test": 0.1, "dev": 0.1}, {"test": ["0"]})
    assert len({(row.group, row.split) for row in split}) == len(sizes)
    assert {row.split for row in split} == {"train", "dev", "test"}
    assert {row.group for row in split if row.split == "test"} == {"s:0"}


def test_importing_mnv17(tmp_path):
    tagged, plain = [], []
    for speaker in ("speaker_F_00", "speaker_M_03", "speaker_F_11"):
        audio = f"Mandarin_Paralinguistic_Audio_Dataset/{speaker}/{speaker}_ahem_hiss_00.wav"
        (tmp_path / "mnv" / speaker).mkdir(parents=True)
        write(tmp_path / "mnv" / audio.partition("/")[2], tone(1))
        tagged.append(json.dumps({"audio": audio, "txt": "[hiss] 你好 [ahem]。", "speaker": speaker}))
        plain.append(json.dumps({"audio": audio, "txt": "你好。", "speaker": speaker}))
    for name, records in (("all", tagged), ("all_no_oral", plain)):
        (tmp_path / "mnv" / f"{name}.jsonl").write_text("\n".join(records))
    import_data("mnv17", tmp_path / "mnv", tmp_path / "m.jsonl")
    rows = read_manifest(tmp_path / "m.jsonl")
    assert [row.split for row in rows] == ["dev", "test", "train"]
    assert {(row.text, *row.labels, row.lang) for row in rows} == {("[hiss]你好[ahem]。", "hiss", "throat_clear", "zh")}
