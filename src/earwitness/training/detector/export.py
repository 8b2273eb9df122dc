"""Trained networks as ONNX files. Each also gives its last hidden layer, on which bursts are named."""

import io
import json
import tempfile
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from earwitness.audio import levels
from earwitness.core import taxonomy
from earwitness.core.records import Floats
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.detect import features
from earwitness.detect.model_folder import BURST, UNCLAIMED
from earwitness.training.detector.article import ArticleNetwork
from earwitness.training.detector.dense_int8 import quantise_dense
from earwitness.training.detector.network import Network
from earwitness.training.detector.referee import RefereeNetwork

RANGE_EXAMPLES = 96  # mixtures from which the activations' ranges are taken
_TRUNK = ("/conv1/", "/MaxPool", "/layer1", "/layer2", "/layer3", "/net/", "/net_")


class _Outputs(nn.Module):
    """The probabilities of `chosen` among a network's `outputs`."""

    def __init__(
        self,
        network: Network | ArticleNetwork | RefereeNetwork,
        outputs: Sequence[str],
        chosen: Sequence[str],
        vocal: Collection[str],
    ) -> None:
        super().__init__()
        self.network = network
        self.columns = torch.tensor([outputs.index(name) for name in chosen])
        bursts = [name for name in outputs if name in vocal and name not in taxonomy.IN_ANY_SPEECH]
        self.claims = torch.tensor([[1.0 if name in bursts else 0.0] for name in outputs])
        self.discount = torch.tensor([1 - UNCLAIMED if name == BURST else 0.0 for name in chosen])

    def forward(self, source: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.network.hidden(source)
        probs = torch.sigmoid(self.network.head(hidden))
        unclaimed = torch.relu(1 - probs @ self.claims)
        return probs.index_select(2, self.columns) * (1 - self.discount * unclaimed), hidden


class _Examples:
    def __init__(self, mixer: Mixer) -> None:
        self._clips = (mixer.example((index,), 128).samples for index in range(RANGE_EXAMPLES))

    def get_next(self) -> dict[str, Floats] | None:
        samples = next(self._clips, None)
        return None if samples is None else {"power": features.spectrogram(samples, levels.level(samples))[None]}


def export(network: Network | ArticleNetwork, outputs: Sequence[str], mixer: Mixer, path: Path) -> None:
    """Write the probabilities of `outputs`. The layers that are most of the work become int8."""
    module = _Outputs(network, list(mixer.bank.column), outputs, mixer.bank.vocal)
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
    model = onnx.load(path)
    quantise_dense(model)
    onnx.save(model, path)


def export_referee(network: RefereeNetwork, outputs: Sequence[str], reported: Sequence[str], path: Path) -> None:
    """Write encoder and head as one graph, which revises those of its `outputs` that the detector has `reported`."""
    revised = [name for name in outputs if name in reported and name not in (*taxonomy.IN_ANY_SPEECH, taxonomy.SPEECH)]
    encoder = onnx.load_from_string(network.graph)
    example = torch.ones(1, 48, network.standardise.num_features)
    vocal = set(outputs) - {BURST, taxonomy.SPEECH}
    head = trace(_Outputs(network, outputs, revised, vocal), example, "encoded", ["probs", "hidden"])
    head.ir_version = encoder.ir_version
    whole = onnx.compose.merge_models(encoder, head, [("layers", "encoded")], outputs=["probs", "hidden"])
    onnx.helper.set_model_props(whole, {"columns": json.dumps([reported.index(name) for name in revised])})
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
