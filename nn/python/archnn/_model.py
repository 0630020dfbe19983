"""An nn_model: its files, its schema and its predictions."""

import errno
import functools
import os
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ._frame import Frame
from ._library import (Array, CData, DataWarning, check, c_string, ffi, lib, listed, remark_text,
                       run_interruptibly, text_of, thread_count)

ROWS_AT_ONCE = 1 << 14  # in a piece, which is one thread's call
# Rows times weights. A piece with no more is over so soon that Ctrl-C can wait for it.
BRIEF_WORK = 1 << 26


def c_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("path has a null byte")
    return encoded


class Model:
    """Owns the pointer that it is given. It never changes, so threads may share it."""

    def __init__(self, pointer: CData) -> None:
        self._pointer = ffi.gc(pointer, lib.nn_model_destroy)
        self._schema = lib.nn_model_schema(pointer)
        self._weights: int = lib.nn_design_weights(lib.nn_model_design(pointer))
        self.task: int = lib.nn_schema_task(self._schema)
        self.outputs: int = lib.nn_schema_outputs(self._schema)
        self.inputs = self._list(lib.nn_schema_input_column)
        self.targets = self._list(lib.nn_schema_target_column)
        self.labels = list(map(text_of, self._list(lib.nn_schema_label)))
        self.missing_marks = list(map(text_of, self._list(lib.nn_schema_missing_mark)))
        quantiles = lib.nn_schema_quantiles(self._schema)
        self.quantiles: list[float] = list(quantiles.levels)[:quantiles.count]

    def _list(self, item_at: Callable[[CData, int], CData]) -> list[CData]:
        return list(listed(functools.partial(item_at, self._schema)))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Model":
        if not os.path.exists(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
        made = ffi.new("nn_model **")
        check(lib.nn_model_load(c_path(path), ffi.NULL, made))
        return Model(made[0])

    @staticmethod
    def from_bytes(content: bytes) -> "Model":
        made = ffi.new("nn_model **")
        check(lib.nn_model_load_memory(content, len(content), ffi.NULL, made))
        return Model(made[0])

    def save(self, path: str | os.PathLike[str]) -> None:
        check(lib.nn_model_save(self._pointer, c_path(path)))

    def to_bytes(self) -> bytes:
        content, size = ffi.new("char **"), ffi.new("size_t *")
        check(lib.nn_model_save_memory(self._pointer, content, size))
        return bytes(ffi.unpack(ffi.gc(content[0], lib.free), size[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    def output_of(self, label: str) -> int:
        index = ffi.new("size_t *")
        check(lib.nn_schema_find_label(self._schema, c_string(label), index))
        return int(index[0])

    def predict(self, frame: Frame, n_jobs: int | None) -> Array:
        """The outputs for a frame that has just the model's input columns."""
        outputs = np.empty((frame.rows, self.outputs))
        if frame.rows <= ROWS_AT_ONCE and frame.rows * self._weights <= BRIEF_WORK:
            warning = self._predict_piece(frame, 0, outputs, ffi.NULL)
        else:
            interrupt = ffi.new("sig_atomic_t *")
            pieces = (functools.partial(self._predict_piece, frame, first,
                                        outputs[first:first + ROWS_AT_ONCE], interrupt)
                      for first in range(0, frame.rows, ROWS_AT_ONCE))
            found = run_interruptibly(pieces, thread_count(n_jobs), interrupt)
            warning = next(filter(None, found), "")
            if len(found) > 1:  # a piece has counted only its own cases, in the brackets at the end
                warning = warning.rpartition(" (")[0]
        if warning:
            warnings.warn(warning, DataWarning, stacklevel=4)
        return outputs

    def _predict_piece(self, frame: Frame, first: int, outputs: Array, interrupt: CData) -> str:
        warning = ffi.new("nn_remark *")
        rows = frame.pointer(first, len(outputs), interrupt)
        check(lib.nn_model_predict_frame(self._pointer, rows, ffi.from_buffer("double[]", outputs),
                                         warning))
        return remark_text(warning) if warning.severity == lib.NN_WARNING else ""
