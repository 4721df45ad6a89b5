"""Rewrites an ONNX network for int8, with activation scales that are fixed ahead.

ONNX Runtime's dynamic quantiser takes its scales from the batch, so that one post would change
another's scores, and its static one rounds each product's output as well as its input.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from ..arrays import Floats
from .reader import equal_length_runs, start_session

# Seven bits, because x86 processors without VNNI overflow on products of full bytes.
_LARGEST_WEIGHT = 63
_SMALLEST_TABLE = 10_000
# At the usual 0.5, the small negative outputs of GELU are lost and the error triples.
_SHARE_MOVED = 0.8
_TINY = 1e-6


def quantise(network: onnx.ModelProto, samples: Sequence[Sequence[int]]) -> None:
    """Turn linear layers and embedding tables to int8, in place. `samples` are token ids."""
    graph = _Graph(network.graph)
    layers = {node.output[0]: layer for node in graph.nodes if (layer := graph.linear_layer(node))}
    ranges = _channel_ranges(network, sorted({layer[0] for layer in layers.values()}), samples)
    weights_on = defaultdict(list)
    for source, weights, _, _ in layers.values():
        weights_on[source].append(weights)
    outputs = {layer[3] for layer in layers.values()}
    rounded = {}
    for node in graph.nodes:
        if node.output[0] in layers:
            source, weights, bias, output = layers[node.output[0]]
            if source not in rounded:
                rounded[source] = graph.round_input(source, ranges[source], weights_on[source])
            inputs, divisors = rounded[source]
            graph.multiply(inputs, divisors, weights, bias, output)
        elif graph.is_table(node):
            graph.look_up(node)
        elif node.output[0] not in outputs:
            graph.rewritten.append(node)
    graph.finish()
    network.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _channel_ranges(
    network: onnx.ModelProto, names: list[str], samples: Sequence[Sequence[int]]
) -> dict[str, Floats]:
    """For each named tensor, a row of each channel's lowest values and a row of its highest."""
    probe = onnx.ModelProto()
    probe.CopyFrom(network)
    probe.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    session = start_session(probe.SerializeToString())
    ranges: dict[str, Floats] = {}
    for rows in equal_length_runs(samples, 256):
        input_ids = np.array([samples[row] for row in rows], np.int64)
        for name, values in zip(names, session.run(names, {"input_ids": input_ids}), strict=True):
            values = values.reshape(-1, values.shape[-1])
            low, high = ranges.get(name, (0, 0))
            ranges[name] = np.stack([values.min(0).clip(max=low), values.max(0).clip(min=high)])
    return ranges


class _Graph:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.nodes = list(graph.node)
        self.rewritten: list[NodeProto] = []
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self.readers = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                self.readers[name].append(node)

    def linear_layer(self, node: NodeProto) -> tuple[str, Floats, str, str] | None:
        """The input, weights, bias and output of a product with constant weights."""
        if node.op_type not in ("MatMul", "Gemm"):
            return None
        weights = self.constants.get(node.input[1])
        settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        plain = all(settings.get(name, 1) == 1 for name in ("alpha", "beta"))
        if weights is None or weights.ndim != 2 or settings.get("transA") or not plain:
            return None
        weights = weights.T if settings.get("transB") else weights
        bias, output = "".join(node.input[2:]), node.output[0]
        after = self.readers[output]
        if not bias and [each.op_type for each in after] == ["Add"]:
            for name in after[0].input:
                if np.shape(self.constants.get(name, 0)) == weights.shape[1:]:
                    bias, output = name, after[0].output[0]
        return node.input[0], weights, bias, output

    def is_table(self, node: NodeProto) -> bool:
        if node.op_type != "Gather" or any(each.i for each in node.attribute):
            return False
        table = self.constants.get(node.input[0], np.empty(0))
        return table.ndim == 2 and table.dtype == np.float32 and table.size >= _SMALLEST_TABLE

    def round_input(
        self, source: str, ranges: Floats, weights: list[Floats]
    ) -> tuple[list[str], Floats]:
        """Bytes, scale and zero point for a tensor, and what each channel was divided by.

        A few channels are far larger than the rest, and would leave those no precision. So part
        of each channel's size moves into the weights (SmoothQuant, Xiao et al. 2023).
        """
        sizes, weight_sizes = np.abs(ranges).max(0), np.abs(np.hstack(weights)).max(1)
        sizes = sizes.clip(min=max(np.median(sizes), _TINY))
        divisors = sizes**_SHARE_MOVED / weight_sizes.clip(min=_TINY) ** (1 - _SHARE_MOVED)
        low, high = (ranges / divisors).min(), (ranges / divisors).max()
        step = max(high - low, _TINY) / 255
        scale, zero = self._constant(step), self._constant(round(-low / step), np.uint8)
        smooth = self._node("Mul", source, self._constant(1 / divisors))
        return [self._node("QuantizeLinear", smooth, scale, zero), scale, zero], divisors

    def multiply(
        self, rounded: list[str], divisors: Floats, weights: Floats, bias: str, output: str
    ) -> None:
        weights = weights * divisors[:, None]
        steps = np.abs(weights).max(0).clip(min=_TINY) / _LARGEST_WEIGHT
        source, scale, zero = rounded
        whole = self._constant((weights / steps).round(), np.int8)
        inputs = [source, whole, scale, self._constant(steps), zero, "", bias]
        product = helper.make_node("MatMulIntegerToFloat", inputs, [output], domain="com.microsoft")
        self.rewritten.append(product)

    def look_up(self, node: NodeProto) -> None:
        table, ids = self.constants[node.input[0]], node.input[1]
        steps = np.abs(table).max(1, keepdims=True).clip(min=_TINY) / 127
        whole = self._node("Gather", self._constant((table / steps).round(), np.int8), ids)
        vectors = self._node("Cast", whole, to=onnx.TensorProto.FLOAT)
        scales = self._node("Gather", self._constant(steps), ids)
        self.rewritten.append(helper.make_node("Mul", [vectors, scales], node.output))

    def finish(self) -> None:
        used = {name for node in self.rewritten for name in node.input}
        del self.graph.node[:], self.graph.initializer[:]
        self.graph.node.extend(self.rewritten)
        self.graph.initializer.extend(
            numpy_helper.from_array(values, name)
            for name, values in self.constants.items()
            if name in used
        )

    def _constant(self, values: Any, dtype: type = np.float32) -> str:
        name = f"int8/constant{len(self.constants)}"
        self.constants[name] = np.asarray(values, dtype)
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"int8/{operator}{len(self.rewritten)}"
        self.rewritten.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
