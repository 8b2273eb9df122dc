"""Writing an ONNX graph straight from weights, so that no PyTorch is needed to convert them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from earwitness.core.records import Floats

FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operations
# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits. Weights up to 63 cannot overflow that.
LARGEST_WEIGHT = 63


def seven_bits(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The levels of a weight that is (..., inputs, outputs), and each output's scale."""
    scale = np.maximum(np.abs(weight).max(axis=-2), 1e-12) / LARGEST_WEIGHT
    return np.rint(weight / scale[..., None, :]).astype(np.int8), scale


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Add an operation and return its output's name. Inputs are such names, or arrays."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"n{len(self._nodes)}"], domain=domain, **attributes))
        return str(self._nodes[-1].output[0])

    def affine(self, x: str, weight: Floats, bias: Floats) -> str:
        """A linear layer, with PyTorch's (outputs, inputs) weight."""
        return self.node("Add", self.node("MatMul", x, weight.T), bias)

    def serialise(self, source: str, shape: Sequence[int | str], output: str, name: str = "output") -> bytes:
        """The model that maps the float input named `source` to `output`, which has three axes and is called `name`."""
        return self.model({source: shape}, {name: output}, [None] * 3)

    def model(
        self, inputs: Mapping[str, Sequence[int | str]], outputs: Mapping[str, str], shape: Sequence[None] | None = None
    ) -> bytes:
        """The same for several inputs, each with its shape, and outputs, each with the node that gives it."""
        names = {output: name for name, output in outputs.items()}
        for node in self._nodes:
            for ends in (node.input, node.output):
                ends[:] = [names.get(end, end) for end in ends]
        first = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, axes) for name, axes in inputs.items()]
        last = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name in outputs]
        body = helper.make_graph(self._nodes, "earwitness", first, last, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(FUSED, 1)]
        return bytes(helper.make_model(body, opset_imports=versions, ir_version=9).SerializeToString())

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self._constants)}"))
        return str(self._constants[-1].name)
