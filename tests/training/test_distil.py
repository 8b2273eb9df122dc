import numpy as np
import torch

from earwitness import Detector
from earwitness.audio import levels
from earwitness.corpus.mixing.clip import UNKNOWN
from earwitness.detect import features
from earwitness.training.detector.config import NetworkConfig
from earwitness.training.detector.distil import Teacher, narrowed
from earwitness.training.detector.loop import taught_loss
from earwitness.training.detector.network import Network


def network(width, blocks):
    return Network(NetworkConfig(width=width, blocks=blocks, hidden=16, bands=32, start_from=""), 3).eval()


def test_narrowing_drops_the_dead_channels_and_blocks_and_nothing_else():
    torch.manual_seed(0)
    large = network(8, (1, 2, 1))
    with torch.no_grad():
        for name, module in large.named_modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.weight.uniform_(0.5, 1.5)
                module.weight[::2] = 0
                if name.startswith("layer2.1"):
                    module.weight.zero_()
    small = network(4, (1, 1, 1))
    small.load_state_dict(narrowed(large.state_dict(), small.state_dict()))
    power = torch.rand(1, 128, features.BINS) ** 8
    assert torch.allclose(small(power), large(power), atol=1e-4)


def test_a_teacher_answers_in_the_students_columns(talk_samples):
    samples = talk_samples[: 160 * levels.FRAME]
    teacher = Teacher("embedded", ["kazoo", "siren", "laugh"])
    taught = teacher.probs(features.spectrogram(samples, levels.level(samples)))
    detector = Detector.from_pretrained()
    _, probs = detector.frame_probs(samples)
    assert (taught[:, 0] == UNKNOWN).all()
    assert np.allclose(taught[:, 1], probs[:, detector.classes.index("siren")], atol=0.03)
    assert taught[:, 1].max() > 0.5 > taught[:, 2].max()


def test_a_student_is_drawn_towards_what_the_teacher_knows():
    logits = torch.zeros(1, 1, 4, requires_grad=True)
    taught_loss(logits, torch.tensor([[[0.9, 0.5, 0.1, UNKNOWN]]])).backward()
    assert logits.grad.sign().flatten().tolist() == [-1, 0, 1, 0]
