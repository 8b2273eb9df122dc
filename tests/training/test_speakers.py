import json

import numpy as np
import torch
from scipy.signal import resample_poly

from earwitness.speakers.features import power_spectrogram, without_pauses
from earwitness.speakers.model import SpeakerModel
from earwitness.training.speakers import fit
from earwitness.training.speakers.network import SpeakerNetwork
from earwitness.training.speakers.run import train_speakers

from media import write


def test_a_trained_folder_gives_the_networks_embeddings(tmp_path, talk_samples, monkeypatch):
    monkeypatch.setattr(fit, "SPEAKERS", 4)
    rows = []
    for number in range(4):
        audio = write(tmp_path / f"{number}.wav", resample_poly(talk_samples, 8 + number, 10))
        rows.append({"audio": audio.name, "kind": "speech", "group": number, "split": "dev" if number % 2 else "train"})
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, rows)))
    train_speakers([tmp_path / "m.jsonl"], tmp_path / "out", steps=6)
    network = SpeakerNetwork().eval()
    network.load_state_dict(torch.load(tmp_path / "out" / "checkpoint.pt")["network"])
    clips = [talk_samples[:30_000], talk_samples[160_000:170_000]]
    for clip, exported in zip(clips, SpeakerModel(tmp_path / "out").embed(clips)[0], strict=True):
        exact = network(torch.from_numpy(power_spectrogram(without_pauses(clip)))[None])[0].detach().numpy()
        assert np.dot(exact, exported) > 0.999
