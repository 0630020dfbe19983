"""Writing an ONNX graph as expressions."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ._library import Array

Value = str  # the name of a tensor
ROWS = "rows"  # the dimension that is left open

OPSETS = {"": 13, "ai.onnx.ml": 2}
IR_VERSION = 7  # which goes with those


def element_type(dtype: Any) -> int:
    return int(numpy_helper.from_array(np.empty(0, dtype)).data_type)


def integers(values: Iterable[int]) -> Array:
    return np.fromiter(values, np.int64)


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._names = (f"archnn/{number}" for number in itertools.count())

    def input(self, name: str, dtype: Any, shape: Sequence[int]) -> Value:
        if not name or any(name == other.name for other in self._inputs):
            raise ValueError(f"ONNX needs a name of its own for each column, but one is {name!r}")
        self._inputs.append(helper.make_tensor_value_info(name, element_type(dtype),
                                                          [ROWS, *shape]))
        return name

    def output(self, name: str, value: Value, dtype: Any, shape: Sequence[int]) -> None:
        """The name gets underscores at its end until it differs from every input's."""
        while any(name == taken.name for taken in self._inputs):
            name += "_"
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element_type(dtype),
                                                           [ROWS, *shape]))

    def __call__(self, operator: str, *operands: Value | Array, results: int = 1,
                 **attributes: Any) -> Value:
        """Adds a node, and returns its first result. An array becomes a constant."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        outputs = list(itertools.islice(self._names, results))
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs[0]

    def cast(self, value: Value, dtype: Any) -> Value:
        return self("Cast", value, to=element_type(dtype))

    def take(self, matrix: Value, columns: Iterable[int]) -> Value:
        return self("Gather", matrix, integers(columns), axis=1)

    def clamp(self, value: Value, least: Array, most: Array) -> Value:
        value = self("Max", value, least) if np.isfinite(least).any() else value
        return self("Min", value, most) if np.isfinite(most).any() else value

    def finish(self) -> "onnx.ModelProto":
        graph = helper.make_graph(self._nodes, "archnn", self._inputs, self._outputs,
                                  self._constants)
        opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION,
                                 producer_name="archnn")

    def _constant(self, array: Array) -> Value:
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return str(self._constants[-1].name)
