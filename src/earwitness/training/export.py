"""Trained networks as ONNX files. Each also gives its last hidden layer, on which bursts are named."""

import io
import json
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
from earwitness.training.article import ArticleNetwork
from earwitness.training.mixer import Mixer
from earwitness.training.network import Network
from earwitness.training.referee import RefereeNetwork

RANGE_EXAMPLES = 96  # mixtures from which the activations' ranges are taken
_TRUNK = ("/conv1/", "/MaxPool", "/layer1", "/layer2", "/layer3", "/net/", "/net_")


class _Outputs(nn.Module):
    def __init__(
        self, network: Network | ArticleNetwork | RefereeNetwork, columns: Sequence[int], logits: bool
    ) -> None:
        super().__init__()
        self.network, self.columns, self.logits = network, torch.tensor(columns), logits

    def forward(self, source: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.network.hidden(source)
        chosen = self.network.head(hidden).index_select(2, self.columns)
        return chosen if self.logits else torch.sigmoid(chosen), hidden


class _Examples:
    def __init__(self, mixer: Mixer) -> None:
        self._clips = (mixer.example((index,), 128).samples for index in range(RANGE_EXAMPLES))

    def get_next(self) -> dict[str, Floats] | None:
        samples = next(self._clips, None)
        return None if samples is None else {"power": features.spectrogram(samples, features.level(samples))[None]}


def export(network: Network | ArticleNetwork, outputs: Sequence[str], mixer: Mixer, path: Path) -> None:
    """Write the probabilities of `outputs`. The convolutional trunk, which is most of the work, becomes int8."""
    module = _Outputs(network, [mixer.bank.column[name] for name in outputs], logits=False)
    exact = trace(module, torch.ones(1, 256, features.BINS), "power", ["probs", "hidden"])
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(exact, Path(scratch, "exact.onnx"))
        quantization.quantize_static(
            Path(scratch, "exact.onnx"),
            path,
            _Examples(mixer),
            nodes_to_quantize=[node.name for node in exact.graph.node if node.name.startswith(_TRUNK)],
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
        )


def export_referee(network: RefereeNetwork, rows: Sequence[int], columns: Sequence[int], path: Path) -> None:
    """Write the encoder and the head as one graph. Its logits `rows` revise the detector's outputs `columns`."""
    encoder = onnx.load_from_string(network.graph)
    example = torch.ones(1, 48, network.standardise.num_features)
    head = trace(_Outputs(network, rows, logits=True), example, "encoded", ["logits", "hidden"])
    head.ir_version = encoder.ir_version
    whole = onnx.compose.merge_models(encoder, head, [("layers", "encoded")], outputs=["logits", "hidden", "layers"])
    onnx.helper.set_model_props(whole, {"columns": json.dumps(list(columns))})
    onnx.save(whole, path)


def trace(module: nn.Module, example: Tensor, source: str, outputs: Sequence[str]) -> onnx.ModelProto:
    """A graph whose input and outputs have time as their second axis."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but it alone writes a plain LSTM node
        torch.onnx.export(
            module.eval(),
            (example,),
            file,  # type: ignore[arg-type]
            input_names=[source],
            output_names=list(outputs),
            dynamic_axes={source: {1: "steps"}} | {name: {1: "frames"} for name in outputs},
            opset_version=20,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())
