import json

import numpy as np
import pytest
import soundfile

from earwitness.corpus.manifest import read_manifest
from earwitness.errors import EarwitnessError

from media import tone


@pytest.fixture(scope="module")
def manifest(tmp_path_factory, talk_samples):
    """Speech, tones near 7 kHz labelled `insect`, and bursts of noise labelled `cough`."""
    folder, rng, rows = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0), []
    for split, count in (("train", 10), ("dev", 4)):
        clips = [("speech", [], talk_samples[:44_000])]
        clips += [("event", ["insect"], np.pad(tone(1, hz=rng.uniform(6800, 7200)), 6400)) for _ in range(count)]
        clips += [("event", ["cough"], np.pad(rng.normal(0, 0.1, 6400), 6400)) for _ in range(count)]
        for kind, labels, samples in clips:
            rows.append({"audio": f"{len(rows)}.wav", "split": split, "kind": kind, "labels": labels})
            soundfile.write(folder / rows[-1]["audio"], samples, 16_000)
    (folder / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder / "manifest.jsonl"


def test_a_manifest_as_windows_saves_it(manifest):
    copy = manifest.with_name("windows.jsonl")
    copy.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_manifest(copy) == read_manifest(manifest)


@pytest.mark.parametrize("line", ["{", "[1]", '{"audio": "a"}', '{"audio": "a", "split": "dev", "kind": "event"}'])
def test_a_bad_manifest_line_is_named(tmp_path, line):
    (tmp_path / "m.jsonl").write_text(f"\n{line}")
    with pytest.raises(EarwitnessError, match=r"m\.jsonl, line 2"):
        read_manifest(tmp_path / "m.jsonl")
