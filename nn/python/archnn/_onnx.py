"""A model as an ONNX graph, by the rules of doc/model-format.md.

Columns are encoded in double precision, as the library does it. Like units are computed together,
in blocks, and the first layer's weights are put in the order of those blocks.
"""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx

from ._frame import EXACT_INTEGERS
from ._graph import Graph, Value, integers
from ._library import Array, CData, lib, text_of
from ._model import Model

DAY = 86400.0
YEAR = 365.2425 * DAY
MOST_EXPONENT = 30
MOST_SQUASHED = 1e9
MOST_BYTES = 2**31 - 2**24  # of the weights, since a ModelProto ends at 2 GB

PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.0|\.[0-9]*[1-9])?(e[-+][0-9]+)?")
ACTIVATIONS = {"tanh": "Tanh", "logistic": "Sigmoid", "relu": "Relu", "linear": "Identity",
               "softmax": "Softmax"}


def read_safetensors(content: bytes) -> tuple[dict[str, str], dict[str, Array]]:
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    metadata = header.pop("__metadata__")
    return metadata, {
        name: np.frombuffer(content, {"F32": "<f4", "F64": "<f8"}[entry["dtype"]],
                            math.prod(entry["shape"]),
                            start + entry["data_offsets"][0]).reshape(entry["shape"])
        for name, entry in header.items()}


def number_of(text: str) -> float:
    """NaN unless the text is the plain spelling of a number, as 7 is and 007 is not."""
    is_plain = PLAIN_NUMBER.fullmatch(text) and abs(float(text)) < EXACT_INTEGERS
    return float(text) if is_plain else math.nan


def member_of(columns: Iterable[CData], name: str) -> Array:
    return np.array([getattr(column, name) for column in columns])


class Categories:
    """The unit of each category of a column, counted within it; -1 is none."""

    def __init__(self, column: CData) -> None:
        indices = range(column.category_count)
        units = [column.category_units[i] for i in indices] if column.category_units else indices
        units = [unit if unit < column.units else -1 for unit in units]
        self.units = {text_of(column.categories[i]): units[i] for i in indices}
        self.units.pop("", None)
        self.missing = units[int(column.fill)] if column.fill >= 0 else -1

    @property
    def dtype(self) -> Any:
        """The type of input that can give every value."""
        if self.units.keys() <= {"False", "True"} and self.missing < 0:
            return np.bool_
        numbers = np.array([number_of(text) for text in self.units])
        return object if np.isnan(numbers).any() else np.float64


class Exporter:
    """Made with its inputs. One of the add_ methods then gives it outputs."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._graph = Graph()
        self._metadata, self._tensors = read_safetensors(model.to_bytes())
        self._real = next(iter(self._tensors.values())).dtype
        self._blocks: list[Value] = []
        self._units: list[int] = []  # the network's input for each column of the blocks
        if sum(tensor.nbytes for tensor in self._tensors.values()) > MOST_BYTES:
            raise ValueError("the model is larger than the 2 GB that an ONNX file can hold")

    @staticmethod
    def of_array(model: Model, dtype: str, width: int, positions: Sequence[int]) -> "Exporter":
        self = Exporter(model)
        g = self._graph
        matrix = self._blank_marks(g.cast(g.input("X", dtype, [width]), np.float64))
        numeric = {}
        for position, column in zip(positions, model.inputs):
            if column.time or (column.categories and Categories(column).dtype is not np.float64):
                raise ValueError(f"X[:, {position}] holds text or dates, which one ONNX input of "
                                 "numbers cannot; fit the model on a pandas frame")
            if column.categories:
                self._encode_numbered_categories(column, g.take(matrix, [position]))
            else:
                numeric[position] = column
        if numeric:
            self._encode_numbers(list(numeric.values()),
                                 matrix if len(numeric) == width else g.take(matrix, numeric))
        return self

    @staticmethod
    def of_columns(model: Model, names: Sequence[str]) -> "Exporter":
        self = Exporter(model)
        g = self._graph
        numeric = {}
        for name, column in zip(names, model.inputs):
            dtype = Categories(column).dtype if column.categories else np.float64
            cells = g("Unsqueeze", g.input(name, dtype, []), integers([1]))
            cells = self._blank_marks(cells) if dtype is np.float64 else cells
            if not column.categories:
                numeric[cells] = column
            elif dtype is np.float64:
                self._encode_numbered_categories(column, cells)
            else:
                self._encode_named_categories(column, cells, dtype)
            if column.time:
                self._encode_cycles(column, cells)
        if numeric:
            self._encode_numbers(list(numeric.values()), g("Concat", *numeric, axis=1))
        return self

    def add_classes(self, classes: Array, outputs: Array) -> None:
        g = self._graph
        if classes.dtype.kind not in "biufOSU":
            raise ValueError(f"ONNX has no type for classes of {classes.dtype}")
        classes = classes.astype(str).astype(object) if classes.dtype.kind in "OSU" else classes
        probabilities = g.take(self._network(), outputs)
        best = g("ArgMax", probabilities, axis=1, keepdims=0)
        g.output("label", g("Gather", classes, best), classes.dtype, [])
        g.output("probabilities", probabilities, self._real, [len(classes)])

    def add_labels(self) -> None:
        g, shape = self._graph, [self._model.outputs]
        probabilities = self._network()
        present = g("Greater", probabilities, np.array(lib.NN_LABEL_THRESHOLD, self._real))
        g.output("label", g.cast(present, np.int64), np.int64, shape)
        g.output("probabilities", probabilities, self._real, shape)

    def add_numbers(self, row_shape: Sequence[int]) -> None:
        g, targets = self._graph, self._model.targets
        scale, mean, least, most = (member_of(targets, name)[:, None]
                                    for name in ("scale", "mean", "least", "most"))
        levels = targets[0].units
        values = g("Reshape", g.cast(self._network(), np.float64),
                   integers([-1, len(targets), levels]))
        values = g.clamp(g("Add", g("Mul", values, scale), mean), least, most)
        if levels > 1:
            values = g("TopK", values, integers([levels]), largest=0, results=2)
        g.output("prediction", g("Reshape", values, integers([-1, *row_shape])), np.float64,
                 row_shape)

    def finish(self) -> "onnx.ModelProto":
        return self._graph.finish()

    # ---- The encoding ----

    def _add_block(self, block: Value, units: Iterable[int]) -> None:
        self._blocks.append(self._graph.cast(block, self._real))
        self._units.extend(units)

    def _blank_marks(self, values: Value) -> Value:
        """Makes NaN of the numbers, such as -999, that the training took for missing."""
        g = self._graph
        for mark in map(number_of, self._model.missing_marks):
            if not math.isnan(mark):
                values = g("Where", g("Equal", values, np.array(mark)), np.array(np.nan), values)
        return values

    def _encode_numbers(self, columns: list[CData], values: Value) -> None:
        g = self._graph
        fill, least, most, mean, scale = (member_of(columns, name)
                                          for name in ("fill", "least", "most", "mean", "scale"))
        missing = g("IsNaN", values)
        values = g.clamp(g("Where", missing, fill, values), least, most)
        z = g("Div", g("Sub", values, mean), scale)
        squashed = member_of(columns, "squashed")
        if squashed.any():
            limit = np.where(squashed, MOST_SQUASHED, np.inf)
            z = g.clamp(z, -limit, limit)
            squares = g("Mul", z, g("Mul", z, squashed / 9))
            z = g("Div", z, g("Sqrt", g("Add", squares, np.array(1.0))))
        self._add_block(z, member_of(columns, "unit"))

        marked = np.flatnonzero(member_of(columns, "marks_missing"))
        if len(marked):
            self._add_block(g.take(missing, marked),
                            (columns[i].unit + columns[i].units - 1 for i in marked))
        self._encode_bins(columns, values)

    def _encode_bins(self, columns: list[CData], values: Value) -> None:
        g = self._graph
        bins = [(i, column, b) for i, column in enumerate(columns) for b in range(column.bins)]
        if not bins:
            return
        low, high, mean = np.array([(column.edges[b], column.edges[b + 1], column.mean)
                                    for _, column, b in bins]).T
        within = g.clamp(g.take(values, (i for i, _, _ in bins)), low, high)
        self._add_block(g("Div", g("Sub", within, mean.clip(low, high)), high - low),
                        (column.unit + 1 + b for _, column, b in bins))

    def _encode_cycles(self, column: CData, seconds: Value) -> None:
        g = self._graph
        missing = g("IsNaN", seconds)
        seconds = g("Where", missing, np.array(0.0), seconds)

        def turns(period: float) -> Value:
            share = g("Mod", seconds, np.array(period), fmod=1)
            angle = g.cast(g("Mul", share, np.array(2 * math.pi / period)), np.float32)
            return g("Concat", g("Sin", angle), g("Cos", angle), axis=1)

        def weekdays() -> Value:
            week = np.array(7 * DAY)  # 1970 began on a Thursday, and fmod keeps a negative sign
            ahead = g("Add", g("Mod", seconds, week, fmod=1), np.array(10 * DAY))
            day = g("Div", g("Mod", ahead, week, fmod=1), np.array(DAY))
            return g.cast(g("Equal", g.cast(day, np.int64), integers(range(7))), np.float32)

        cycles = [(turns(DAY), 2)] if column.time & lib.NN_TIME_HOUR else []
        cycles += [(weekdays(), 7)] if column.time & lib.NN_TIME_WEEKDAY else []
        cycles += [(turns(YEAR), 2)] if column.time & lib.NN_TIME_YEAR else []
        if cycles:
            units = g("Concat", *(block for block, _ in cycles), axis=1)
            first, count = column.unit + 1, sum(width for _, width in cycles)
            self._add_block(g("Mul", units, g.cast(g("Not", missing), np.float32)),
                            range(first, first + count))

    def _encode_numbered_categories(self, column: CData, cells: Value) -> None:
        g, categories = self._graph, Categories(column)
        units = {float(text): unit for text, unit in categories.units.items() if unit >= 0}
        if units:
            self._add_block(g("Equal", cells, np.array(list(units))),
                            (column.unit + unit for unit in units.values()))
        if categories.missing >= 0:
            self._add_block(g("IsNaN", cells), [column.unit + categories.missing])

    def _encode_named_categories(self, column: CData, cells: Value, dtype: Any) -> None:
        g, categories = self._graph, Categories(column)
        if dtype is np.bool_:
            units = integers(categories.units.get(text, -1) for text in ("False", "True"))
            unit = g("Gather", units, g.cast(cells, np.int64))
        else:
            table = dict.fromkeys(self._model.missing_marks, categories.missing) | categories.units
            unit = g("LabelEncoder", cells, domain="ai.onnx.ml", keys_strings=list(table),
                     values_int64s=list(table.values()), default_int64=-1)
        if column.units:
            self._add_block(g("Equal", unit, integers(range(column.units))),
                            range(column.unit, column.unit + column.units))

    # ---- The network ----

    def _activate(self, sums: Value, key: str) -> Value:
        g, name = self._graph, self._metadata[key]
        if name == "exponential":
            return g("Exp", g("Min", sums, np.array(MOST_EXPONENT, self._real)))
        if name not in ACTIVATIONS:
            raise ValueError(f"there is no ONNX operator for {name} units")
        return g(ACTIVATIONS[name], sums)

    def _last_sums(self, values: Value, prefix: str) -> Value:
        layers = sum(name.startswith(prefix) for name in self._tensors) // 2
        for layer in range(layers):
            weights, biases = (self._tensors[f"{prefix}{2 * layer}.{kind}"]
                               for kind in ("weight", "bias"))
            if layer == 0:
                weights = weights[:, self._units]
            else:
                values = self._activate(values, "arch.activation")
            values = self._graph("Gemm", values, weights, biases, transB=1)
        return values

    def _network(self) -> Value:
        g = self._graph
        inputs = g("Concat", *self._blocks, axis=1)
        members = int(self._metadata.get("arch.members", 0))
        sums = [self._last_sums(inputs, prefix)
                for prefix in [f"members.{k}." for k in range(members)] or [""]]
        mean = g("Div", g("Sum", *sums), np.array(len(sums), self._real))
        return self._activate(mean, "arch.output_activation")
