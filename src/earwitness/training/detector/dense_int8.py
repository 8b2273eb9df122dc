"""A detector's linear and recurrent layers in int8, with their inputs quantised as they come."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from earwitness.runtime.graph import FUSED, seven_bits

_LINEAR = ("/fine/", "/middle/", "/coarse/", "/join/")


def quantise_dense(model: onnx.ModelProto) -> None:
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}

    def quantised(name: str, recurrent: bool) -> list[str]:
        """The names of the levels, each output's scale and, for a recurrent layer, its zero point."""
        weight = numpy_helper.to_array(constants[name])
        levels, scale = seven_bits(weight.swapaxes(-1, -2) if recurrent else weight)
        arrays: list[NDArray[Any]] = [levels, scale, np.zeros(scale.shape, np.int8)] if recurrent else [levels, scale]
        graph.initializer.remove(constants[name])
        graph.initializer.extend(numpy_helper.from_array(array, f"{name}.{at}") for at, array in enumerate(arrays))
        return [f"{name}.{at}" for at in range(len(arrays))]

    for node in graph.node:
        if node.op_type == "MatMul" and node.name.startswith(_LINEAR):
            node.input[1:] = quantised(node.input[1], False)
            node.op_type, node.domain = "DynamicQuantizeMatMul", FUSED
        elif node.op_type == "LSTM":
            (weight, *of_weight), (recurrent, *of_recurrent) = (quantised(name, True) for name in node.input[1:3])
            node.input[1:] = [weight, recurrent, *node.input[3:7], "", *of_weight, *of_recurrent]
            node.op_type, node.domain = "DynamicQuantizeLSTM", FUSED
    if all(opset.domain != FUSED for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid(FUSED, 1))
