"""A graph that was made for CPUs, as a GPU runs it: in floats, and for a batch of any size."""

from pathlib import Path
from typing import Any

import onnx
from onnx import helper


def for_gpu(source: Path | bytes) -> bytes:
    """CUDA has no kernels for the integer products. Their weights become floats when the graph is loaded."""
    model = onnx.load(source) if isinstance(source, Path) else onnx.load_from_string(source)
    quantised = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "QuantizeLinear"}
    nodes = [each for node in model.graph.node for each in _in_floats(node, quantised)]
    used = {name for node in nodes for name in node.input}
    graph = model.graph
    kept = [node for node in nodes if node.op_type != "QuantizeLinear" or node.output[0] in used]
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in kept]
    del graph.node[:], graph.value_info[:]
    graph.node.extend(copies)
    for value in (*graph.input, *graph.output):
        for axis in value.type.tensor_type.shape.dim[:1]:
            axis.dim_param = "rows"
    return bytes(model.SerializeToString())


def _in_floats(node: onnx.NodeProto, quantised: dict[str, str]) -> list[onnx.NodeProto]:
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{node.output[0]}.{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def floats(name: str) -> str:
        return add("Cast", name, to=onnx.TensorProto.FLOAT)

    def lstm_weight(levels: str, scale: str) -> str:
        """The levels are (direction, input, output), and their scales (direction, output)."""
        by_input = add("Transpose", floats(levels), perm=[1, 0, 2])
        return add("Transpose", add("Mul", by_input, scale), perm=[1, 2, 0])

    if node.op_type == "DynamicQuantizeMatMul":
        x, levels, scale, *rest = node.input
        product = add("MatMul", x, add("Mul", floats(levels), scale))
        if rest:
            add("Add", product, rest[1])
    elif node.op_type == "DynamicQuantizeLSTM":
        x, weight, recurrent, *state, _, weight_scale, _, recurrent_scale, _ = node.input
        add("LSTM", x, lstm_weight(weight, weight_scale), lstm_weight(recurrent, recurrent_scale), *state)
        nodes[-1].attribute.extend(node.attribute)
    elif node.op_type == "MatMulIntegerToFloat":
        x, levels, _, scale, _, zero = node.input
        add("MatMul", quantised[x], add("Mul", add("Sub", floats(levels), floats(zero)), scale))
    else:
        return [node]
    nodes[-1].output[:] = node.output
    return nodes
