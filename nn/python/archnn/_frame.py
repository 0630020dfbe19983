"""Arrays, sparse matrices and pandas frames as the typed columns of an nn_frame."""

import collections
import datetime
import decimal
import itertools
import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ._library import Array, CData, c_string, ffi, lib

Table = Any  # a two-dimensional array, a CSR matrix or a pandas frame

REALS = {np.dtype(np.float32): lib.ARCH_FLOAT, np.dtype(np.float64): lib.ARCH_DOUBLE}
EXACT_INTEGERS = 2**53
EPOCH = datetime.datetime(1970, 1, 1)
SPELLABLE = (str, bytes, numbers.Real, decimal.Decimal, np.bool_, np.datetime64, datetime.date,
             datetime.time)

# scikit-learn 1.6 renamed this option.
ANY_VALUES = {("ensure_all_finite" if "ensure_all_finite" in (check_array.__kwdefaults__ or ())
               else "force_all_finite"): False}


def is_pandas(value: object, kind: str = "DataFrame") -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def as_table(X: Any, name: str) -> Table:
    """Checks the shape of the argument with that name. The library checks the values."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in REALS:
        return X
    if is_pandas(X):
        if X.empty:
            raise ValueError(f"{name} has the shape {X.shape}, but needs a row and a column")
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data.astype(object) if X.dtype.kind in "SU" else X.data)
    if isinstance(X, (list, tuple)) and np.asarray(X).dtype.kind in "SU":
        X = np.array(X, object)  # or NumPy would make text of the numbers beside a text
    try:
        return check_array(X, accept_sparse="csr", dtype=None, input_name=name, **ANY_VALUES)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def column_names(X: Table, name: str) -> list[str] | None:
    """As in scikit-learn, columns have names only if all are strings."""
    names: list[str] = X.columns.tolist() if is_pandas(X) else []
    if not names or not all(isinstance(each, str) for each in names):
        return None
    if len(set(map(str.strip, names))) < len(names):
        repeated = collections.Counter(map(str.strip, names)).most_common(1)[0][0]
        raise ValueError(f"{name} has several columns named {repeated!r}")
    return names


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return False
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None) or bool(
        value != value)


def is_exact_number(value: Any) -> bool:
    """Whole numbers beyond a double's digits are IDs, and go as text."""
    if isinstance(value, numbers.Integral):
        return not isinstance(value, bool) and abs(int(value)) < EXACT_INTEGERS
    return isinstance(value, (numbers.Real, decimal.Decimal))


def spelled(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def seconds_of(date: datetime.date) -> float:
    if not isinstance(date, datetime.datetime):
        date = datetime.datetime(date.year, date.month, date.day)
    return date.timestamp() if date.tzinfo else (date - EPOCH).total_seconds()


def as_reals(values: Array) -> Array:
    usable = values.dtype in REALS and values.flags.aligned and any(values.strides)
    return values if usable else np.array(values, np.float64)


class Frame:
    """Gathers series, and holds the memory that they point to."""

    def __init__(self, name: str, rows: int) -> None:
        self.name = name
        self.rows = rows
        self.columns = 0
        self._series: list[dict[str, Any]] = []
        self._held: list[Any] = []

    def pointer(self, first_row: int, rows: int, interrupt: CData = ffi.NULL) -> CData:
        """An nn_frame of some of the rows. It is valid as long as this object."""
        series, name = ffi.new("nn_frame_series[]", self._series), c_string(self.name)
        frame = ffi.new("nn_frame *", (rows, series, len(series), name, first_row, interrupt))
        self._held.append((series, name, frame))
        return frame

    def add_table(self, X: Table, names: Sequence[str] | None = None) -> None:
        if isinstance(X, np.ndarray) and X.dtype.kind in "fiub":
            self.add_numbers(X, names)
        elif sparse.issparse(X):
            self._add_sparse(X, names)
        else:
            columns = (column for _, column in X.items()) if is_pandas(X) else X.T
            for column, name in zip(columns, names or itertools.repeat(None)):
                self.add_column(column, name)

    def add_column(self, column: Any, name: str | None = None) -> None:
        """Adds a pandas series or an array of one dimension, by its type."""
        names = None if name is None else [name]
        dtype = column.dtype
        if isinstance(dtype, np.dtype):
            self._add_array(column if isinstance(column, np.ndarray) else column.values, names)
        elif is_pandas(dtype, "CategoricalDtype"):
            texts = [spelled(category) for category in dtype.categories]
            self.add_texts(column.array.codes, texts, names, lib.NN_FRAME_CATEGORIES)
        elif is_pandas(dtype, "DatetimeTZDtype"):
            self._add_array(np.asarray(column.dt.tz_convert(None)), names)
        elif is_pandas(dtype, "PeriodDtype"):
            self._add_array(np.asarray(column.dt.start_time), names)
        elif dtype.kind == "f":
            self.add_numbers(column.to_numpy(np.float64, na_value=np.nan), names)
        else:
            self._add_objects(np.asarray(column.array, object), names)

    def add_numbers(self, values: Array, names: Sequence[str] | None = None,
                    kind: int = lib.NN_FRAME_NUMBERS) -> None:
        values = as_reals(values if values.ndim == 2 else values[:, None])
        self._add(values, values.shape[1], names, kind=kind, type=REALS[values.dtype],
                  row_stride=values.strides[0], column_stride=values.strides[1])

    def add_texts(self, indices: Array, texts: Sequence[str], names: Sequence[str] | None,
                  kind: int) -> None:
        self._add(np.ascontiguousarray(indices, np.int32), 1, names, kind=kind,
                  texts=self._strings(texts), text_count=len(texts))

    def _add_array(self, values: Array, names: Sequence[str] | None) -> None:
        kind = values.dtype.kind
        if kind == "f" or (kind in "iu" and -EXACT_INTEGERS < int(values.min())
                           and int(values.max()) < EXACT_INTEGERS):
            self.add_numbers(values, names)
        elif kind == "b":
            self.add_texts(values, ["False", "True"], names, lib.NN_FRAME_CATEGORIES)
        elif kind == "M":
            seconds = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
            self.add_numbers(seconds, names, lib.NN_FRAME_DATES)
        elif kind == "m":
            self.add_numbers(values / np.timedelta64(1, "s"), names)
        else:
            self._add_objects(values, names)

    def _add_objects(self, values: Array, names: Sequence[str] | None) -> None:
        """Looks at each different value once."""
        found: dict[Any, int] = collections.defaultdict(itertools.count().__next__)
        cells = values.tolist()
        try:
            indices = np.fromiter(map(found.__getitem__, cells), np.int32, len(cells))
        except TypeError:
            raise self._refusal(cells, names) from None
        if all(type(value) is str for value in found):
            self.add_texts(indices, list(found), names, lib.NN_FRAME_TEXTS)
        else:
            self._add_mixture(indices, list(found), names)

    def _add_mixture(self, indices: Array, found: list[Any], names: Sequence[str] | None) -> None:
        distinct = [None if is_missing(value) else value for value in found]
        present = [value for value in distinct if value is not None]
        if all(map(is_exact_number, present)):
            self.add_numbers(np.array(distinct, np.float64)[indices], names)
        elif all(isinstance(value, datetime.date) for value in present):
            seconds = np.array([value and seconds_of(value) for value in distinct], np.float64)
            self.add_numbers(seconds[indices], names, lib.NN_FRAME_DATES)
        elif all(isinstance(value, SPELLABLE) for value in present):
            texts = ["" if value is None else spelled(value) for value in distinct]
            self.add_texts(indices, texts, names, lib.NN_FRAME_TEXTS)
        else:
            raise self._refusal(present, names)

    def _refusal(self, values: list[Any], names: Sequence[str] | None) -> TypeError:
        odd = next((each for each in values if not isinstance(each, (*SPELLABLE, type(None)))), 0)
        title = f"column {self.columns + 1}" + (f" ({names[0]})" if names else "")
        return TypeError(f"{self.name}, {title}: each argument must be a string, a number, a "
                         f"Boolean or a date, not {type(odd).__name__!r}")

    def _add_sparse(self, matrix: Any, names: Sequence[str] | None) -> None:
        values = np.ascontiguousarray(as_reals(matrix.data))
        starts = np.ascontiguousarray(matrix.indptr, np.int64)
        stored = min(len(values), len(matrix.indices))
        if (len(starts) != self.rows + 1 or starts[0] < 0 or starts[-1] > stored
                or (starts[1:] < starts[:-1]).any()):
            raise ValueError(f"{self.name} is a damaged sparse matrix")
        self._add(values, matrix.shape[1], names, kind=lib.NN_FRAME_SPARSE,
                  type=REALS[values.dtype], starts=self._address(starts, "int64_t *"),
                  indices=self._address(np.ascontiguousarray(matrix.indices, np.int32),
                                        "int32_t *"))

    def _add(self, values: Array, columns: int, names: Sequence[str] | None, **series: Any) -> None:
        if len(values) != self.rows and series["kind"] != lib.NN_FRAME_SPARSE:
            raise ValueError(f"{self.name} has {self.rows} rows, but a column has {len(values)}")
        series.update(values=self._address(values, "char *"), columns=columns)
        if names:
            series["names"] = self._strings(names)
        self._series.append(series)
        self.columns += columns

    def _address(self, array: Array, pointer_type: str) -> CData:
        self._held.append(array)
        if array.flags.c_contiguous:  # which is the quicker way
            return ffi.from_buffer(pointer_type, array)
        return ffi.cast(pointer_type, array.ctypes.data)

    def _strings(self, texts: Sequence[str]) -> CData:
        strings = [c_string(text) for text in texts]
        array = ffi.new("char *[]", strings)
        self._held.append((strings, array))
        return array
