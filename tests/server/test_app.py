"""The review page in Chromium, and the server through OpenAI's client."""

import os
import shutil
import subprocess
import sys
from http.client import HTTPConnection

import httpx2
import openai
import pytest
import srt
from playwright.sync_api import expect, sync_playwright

from earwitness import save

from media import tone, write
from samples import AWKWARD, event, result, spoken

CAPTION = "A <img src=x onerror=alert(1)> giggle."
EVENTS = [event("laugh", 4, 5, 0.4, caption=CAPTION), event("siren", 6, 9), event("cough", 12, 12.5)]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("request", lambda r: r.url.startswith(("file:", "blob:", "http://127.0.0.1:")) or faults.append(r.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def review(page, talk, tmp_path):
    audio = shutil.copy(talk, tmp_path / "<b>talk.mp3")
    save(result(spoken(AWKWARD) + spoken("under the siren", 7), EVENTS, file=audio), tmp_path / "page.html")
    os.remove(audio)
    page.goto((tmp_path / "page.html").as_uri())
    page.wait_for_selector("audio[src]", state="attached")
    return page


def position(page):
    return page.evaluate("document.querySelector('audio').currentTime")


def test_the_page_shows_text_as_text(review):
    expect(review.locator("h1")).to_have_text("<b>talk.mp3")
    expect(review.locator("#transcript")).to_contain_text(" ".join(AWKWARD) + " [laugh]")
    expect(review.locator("#sounds")).to_contain_text(CAPTION)
    assert review.locator("#classes input").evaluate_all("all => all.map(x => x.value)") == ["cough", "laugh", "siren"]


def test_clicks_seek(review):
    review.get_by_text("under", exact=True).click()
    assert position(review) == 7
    expect(review.locator("#captions")).to_have_text("[siren wailing]under the siren")
    review.locator("#detail").click()
    assert position(review) == pytest.approx(7.5, abs=0.05)
    review.get_by_role("option").first.click()
    expect(review.locator("#heard")).to_have_text(f"[{CAPTION}]")


def test_the_keyboard_steps_filters_and_plays(review):
    for key, time in [("n", 4), ("n", 6), ("ArrowRight", 8), ("p", 6), ("p", 4), ("Home", 0)]:
        review.keyboard.press(key)
        assert position(review) == time
    review.get_by_role("checkbox", name="siren").press("Space")
    review.locator("#confidence").fill("0.5")
    expect(review.get_by_role("option")).to_have_count(1)
    expect(review.locator("#transcript .tag:visible")).to_have_text(["[cough]"])
    review.get_by_role("listbox").press("ArrowDown")
    review.keyboard.press("Space")
    expect(review.locator("#clock")).to_contain_text("0:13")
    assert review.evaluate("document.querySelector('audio').duration") == pytest.approx(15, abs=0.15)


def test_a_page_without_audio_words_or_events(page, tmp_path):
    save(result(duration=0, file="gone.wav"), tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    page.keyboard.press("n")
    expect(page.locator("#play")).to_be_disabled()
    expect(page.locator("#count")).to_have_text("0 of 0")


@pytest.fixture(scope="module")
def server(whisper_tiny):
    options = ["--port", "0", "--asr-model", whisper_tiny, "--max-upload", "0.5", "--max-minutes", "0.3"]
    with subprocess.Popen(
        [sys.executable, "-m", "earwitness", "serve", *options], stderr=subprocess.PIPE, text=True
    ) as p:
        yield p.stderr.readline().split()[-1]
        p.terminate()


@pytest.fixture
def client(server):
    """It checks every answer against its own types."""
    return openai.OpenAI(base_url=f"{server}/v1", api_key="unused", max_retries=0, _strict_response_validation=True)


@pytest.fixture
def transcribe(client):
    return lambda file, **options: client.audio.transcriptions.create(model="whisper-1", file=file, **options)


def test_the_openai_client(server, transcribe, talk):
    assert server.startswith("http://127.0.0.1:")
    full = transcribe(talk, response_format="verbose_json", timestamp_granularities=["word"], language="en")
    assert (full.language, full.words[1].word, full.segments[0].id) == ("english", "think", 0)
    assert any(f"<{found['label']}>" in full.text for found in full.events)
    assert transcribe(talk).text == transcribe(talk, response_format="text").strip() == full.text
    assert "I think" in next(srt.parse(transcribe(talk, response_format="srt"))).content


def test_segments_without_words(transcribe, talk):
    only_segments = transcribe(talk, response_format="verbose_json", timestamp_granularities=["segment"])
    first = only_segments.segments[0]
    assert only_segments.words is None
    assert -1 < first.avg_logprob < 0
    assert len(first.tokens) == 7  # I think we should go tomorrow .


def test_a_streamed_answer_adds_up_to_the_transcript(transcribe, talk):
    *deltas, done = transcribe(talk, stream=True)
    assert done.type == "transcript.text.done"
    assert "".join(event.delta for event in deltas) == done.text == transcribe(talk).text


def test_prompts_translations_and_models(client, transcribe, talk):
    assert "WE SHOULD GO" in transcribe(talk, prompt="WE SHOULD SHOUT. I THINK SO TOO.").text
    translated = client.audio.translations.create(model="whisper-1", file=talk, response_format="verbose_json")
    assert (translated.task, translated.language) == ("translate", "english")
    assert "tomorrow" in translated.text
    assert client.models.retrieve("whisper-1").id == "whisper-1"


def test_refusals_are_openai_errors(transcribe, talk, tmp_path):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:15\n#EXTINF:15,\n{talk}\n#EXT-X-ENDLIST\n".encode()
    for file, options, status, message in [
        (b"not audio", {}, 400, "not an audio"),
        (("list.m3u8", playlist), {}, 400, "not an audio"),
        (talk, {"language": "xx"}, 400, "no language"),
        (talk, {"language": "xx", "stream": True}, 400, "no language"),
        (talk, {"response_format": "docx"}, 400, "response_format"),
        (bytes(600_000), {}, 413, "0.5 MB"),
        (write(tmp_path / "long.flac", 0 * tone(30), codec="flac"), {}, 413, "0.3 minutes"),
    ]:
        with pytest.raises(openai.APIStatusError, match=message) as caught:
            transcribe(file, **options)
        assert caught.value.status_code == status


@pytest.mark.parametrize(
    ("headers", "status"), [({"Host": "example.test"}, 403), ({"Origin": "http://example.test"}, 403), ({}, 413)]
)
def test_other_sites_and_endless_uploads_are_turned_away(server, headers, status):
    body = [b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n', bytes(600_000 * (not headers))]
    connection = HTTPConnection(server.removeprefix("http://"))
    connection.request("POST", "/review", iter(body), {"Content-Type": "multipart/form-data; boundary=b"} | headers)
    assert connection.getresponse().status == status


def test_dropping_a_file(page, server, talk):
    page.goto(server)
    page.set_input_files("[type=file]", {"name": "bad.mp3", "mimeType": "audio/mpeg", "buffer": b"no"})
    expect(page.locator("#status")).to_contain_text("bad.mp3: not an audio")
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "talk.mp3"));
        document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    page.evaluate(drop, list(talk.read_bytes()))
    expect(page.frame_locator("iframe").locator("#transcript")).to_contain_text("I think", timeout=120_000)


def test_speakers_are_found_or_given_but_never_read_from_the_servers_disk(server, transcribe, talk):
    found = transcribe(talk, response_format="verbose_json", extra_body={"speakers": 1})
    assert {word.speaker for word in found.words} == {"S1"}
    rows = "SPEAKER x 1 0 7 <NA> <NA> Ann <NA> <NA>\nSPEAKER x 1 7 8 <NA> <NA> Bo <NA> <NA>"
    address = f"{server}/v1/audio/transcriptions"
    given = httpx2.post(
        address, files={"file": talk.read_bytes(), "turns": rows.encode()}, timeout=120, trust_env=False
    )
    assert [line.partition(":")[0] for line in given.json()["text"].split("\n")] == ["Ann", "Bo"]
    with pytest.raises(openai.BadRequestError, match="speakers"):
        transcribe(talk, extra_body={"speakers": str(talk)})
