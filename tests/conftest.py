import json
import os
import subprocess
import sys

import pytest
from hypothesis import settings

from earwitness import Detector, load_audio

from paths import CORPUS, ROOT

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def talk():
    """Four sentences, with a siren at 2.9-6.9 s and music from 9.3 s."""
    return ROOT / "examples" / "talk.mp3"


@pytest.fixture(scope="session")
def talk_samples(talk):
    return load_audio(talk)


@pytest.fixture(scope="session")
def detector():
    return Detector.from_pretrained()


@pytest.fixture(scope="session")
def corpus():
    """The dev split of the real corpus."""
    if not CORPUS.exists():
        pytest.skip("the corpus is not beside the checkout")
    rows = map(json.loads, (CORPUS / "manifest.jsonl").read_text("utf-8").splitlines())
    return [row | {"audio": CORPUS / row["audio"]} for row in rows if row["split"] == "dev"]


@pytest.fixture(scope="session")
def whisper_tiny():
    """The folder of openai/whisper-tiny."""
    from earwitness.runtime.hub import NotDownloadedError
    from earwitness.whisper.models import find_checkpoint

    try:
        return find_checkpoint("openai/whisper-tiny")
    except NotDownloadedError as error:
        pytest.skip(str(error))


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, **environment):
        command = [sys.executable, "-m", "earwitness", *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", cwd=tmp_path, env=os.environ | environment, check=False
        )

    return run
