"""A trained network as an int8 ONNX file."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from earwitness.detect import features
from earwitness.records import Floats
from earwitness.training.mixer import Mixer
from earwitness.training.network import Network

RANGE_EXAMPLES = 96  # mixtures from which the activations' ranges are taken
_TRUNK = ("/network/conv1/", "/network/MaxPool", "/network/layer")


class _Probabilities(nn.Module):
    def __init__(self, network: Network, columns: Sequence[int]) -> None:
        super().__init__()
        self.network, self.columns = network, torch.tensor(columns)

    def forward(self, power: Tensor) -> Tensor:
        return torch.sigmoid(self.network(power).index_select(2, self.columns))


class _Examples:
    def __init__(self, mixer: Mixer) -> None:
        self._clips = (mixer.example((index,), 128).samples for index in range(RANGE_EXAMPLES))

    def get_next(self) -> dict[str, Floats] | None:
        samples = next(self._clips, None)
        return None if samples is None else {"power": features.spectrogram(samples, features.level(samples))[None]}


def export(network: Network, outputs: Sequence[str], mixer: Mixer, path: Path) -> None:
    """Write the probabilities of `outputs`. The residual trunk, which is most of the work, becomes int8."""
    module = _Probabilities(network, [mixer.bank.column[name] for name in outputs]).eval()
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but it alone writes a plain LSTM node
        exact = Path(scratch, "exact.onnx")
        torch.onnx.export(
            module,
            (torch.ones(1, 256, features.BINS),),
            exact,
            input_names=["power"],
            output_names=["probs"],
            dynamic_axes={"power": {1: "steps"}, "probs": {1: "frames"}},
            opset_version=17,
            dynamo=False,
        )
        graph = onnx.load(exact).graph
        quantization.quantize_static(
            exact,
            path,
            _Examples(mixer),
            nodes_to_quantize=[node.name for node in graph.node if node.name.startswith(_TRUNK)],
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
        )
