import json
import os
import subprocess
import sys

import pytest
from hypothesis import settings

from earwitness import Detector, load_audio
from earwitness.corpus.manifest import read_manifest
from earwitness.corpus.mixing.bank import Bank, output_names

from media import small_corpus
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


@pytest.fixture(scope="module")
def manifest(tmp_path_factory, talk_samples):
    return small_corpus(tmp_path_factory.mktemp("corpus"), talk_samples[:44_000])


@pytest.fixture(scope="module")
def bank(manifest):
    rows = [row for row in read_manifest(manifest) if row.split == "train"]
    return Bank(rows, output_names(rows), manifest.parent / "cache")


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


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that skips for lack of a tool or a model.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _without_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skip((yield), collector.config)


def _without_skip(report, config):
    """Only the corpus may be missing, since it cannot be installed."""
    if report.skipped and config.getoption("--no-skips"):
        reason = str(report.longrepr[-1])
        if CORPUS.exists() or "beside the checkout" not in reason:
            report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}"
    return report
