"""What the classifier and the regressor share."""

import dataclasses
import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array

from ._frame import Frame, Table, as_table, column_names, is_pandas
from ._job import Job
from ._library import Array, text_of
from ._model import Model

if TYPE_CHECKING:
    import onnx

Self = TypeVar("Self", bound="Estimator")
Columns = str | int | Sequence[str | int]


def require_rows(values: Any, name: str, frame: Frame) -> None:
    if len(values) != frame.rows:
        raise ValueError(f"{frame.name} has {frame.rows} rows, but {name} has {len(values)}")


def checked_weights(sample_weight: Any, frame: Frame) -> Array:
    if np.isscalar(sample_weight):
        sample_weight = np.full(frame.rows, sample_weight)
    weights: Array = check_array(sample_weight, ensure_2d=False, dtype=np.float64,
                                 input_name="sample_weight")
    require_rows(weights, "sample_weight", frame)
    if weights.ndim != 1 or weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight needs one number for each row: none negative, not all zero")
    return weights


def checked_groups(groups: Any, frame: Frame) -> Any:
    groups = groups if is_pandas(groups, "Series") else np.asarray(groups)
    if groups.ndim != 1:
        raise ValueError(f"groups needs one value for each row, but has the shape {groups.shape}")
    require_rows(groups, "groups", frame)
    return groups


def target_names(y: Any, count: int) -> list[str]:
    """Those that pandas has for y, or else names of our own."""
    names = y.columns.tolist() if is_pandas(y) else [getattr(y, "name", None)]
    if len(names) == count and all(isinstance(name, str) and name for name in names):
        return list(names)
    return ["y"] if count == 1 else [f"y{i}" for i in range(count)]


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class Estimator(BaseEstimator):
    """A parameter that is None is left to the library, which chooses it from the data."""

    hidden: int | Sequence[int] | None = None
    activation: str | None = None
    members: int | None = None
    precision: str | None = None

    optimizer: str | None = None
    schedule: str | None = None
    epochs: int | None = None
    batch: int | None = None
    rate: float | None = None
    weight_decay: float | None = None
    dropout: float | None = None
    lasso: float | None = None

    folds: int | None = None
    validation: float | None = None
    patience: int | None = None
    split_by: str | int | None = None

    categorical: Columns | None = None
    keep: Columns | None = None

    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None
    verbose: int = 0

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None,
            X_val: Any = None, y_val: Any = None) -> Self:
        """Trains a new model.

        sample_weight multiplies each row's loss. Rows with the same value in groups are held out
        together. With X_val and y_val, those rows choose the best epoch, and none of X is held out.
        """
        self._check_arguments(y, groups, X_val, y_val)
        X = as_table(X, "X")
        names, width = column_names(X, "X"), X.shape[1]
        job = Job(self.get_params(), names, width)
        data = Frame("X", X.shape[0])
        data.add_table(X, names)

        targets = self._checked_targets(y, "y")
        require_rows(targets, "y", data)
        headings = names and target_names(y, targets[:1].size)
        self._add_targets(data, targets, headings)
        job.place_argument("y", "target", range(width, data.columns))
        self._set_task(job, targets)
        if sample_weight is not None:
            job.place_argument("sample_weight", "row_weights", [data.columns])
            data.add_numbers(checked_weights(sample_weight, data), names and ["sample_weight"])
        if groups is not None:
            job.place_argument("groups", "group", [data.columns])
            data.add_column(checked_groups(groups, data), "groups" if names else None)

        validation = None
        if X_val is not None:
            validation = self._validation_frame(X_val, y_val, names, width, targets, headings)
            if sample_weight is not None:  # columns are matched by their places
                validation.add_numbers(np.ones(validation.rows), names and ["sample_weight"])

        result = job.run(data, validation)
        self._adopt_targets(result.model, targets)
        self._adopt(result.model, names, width, [column.position for column in result.model.inputs])
        self._array_type = None if is_pandas(X) else "f4" if X.dtype == np.float32 else "f8"
        self.loss_curve_, self.n_iter_ = result.losses, len(result.losses)
        self.held_out_, self.notes_ = result.held_out, result.notes
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a safetensors file for `archnn.load`, nnsim and the C library."""
        self._fitted().save(path)

    def to_onnx(self) -> "onnx.ModelProto":
        """The model with the encoding of its columns. Needs the package onnx."""
        from ._onnx import Exporter

        model = self._fitted()
        names = self._input_names or [f"x{position}" for position in self._positions]
        exporter = (Exporter.of_columns(model, names) if self._array_type is None else
                    Exporter.of_array(model, self._array_type, self.n_features_in_,
                                      self._positions))
        self._export_outputs(exporter)
        return exporter.finish()

    # ---- For each kind of estimator to give ----

    def _checked_targets(self, y: Any, name: str) -> Array:
        raise NotImplementedError

    def _add_targets(self, frame: Frame, targets: Array, names: list[str] | None) -> None:
        frame.add_numbers(targets, names)

    def _set_task(self, job: Job, targets: Array) -> None:
        raise NotImplementedError

    def _adopt_targets(self, model: Model, targets: Array | None) -> None:
        """Notes how outputs become predictions. A model from a file comes without targets."""
        raise NotImplementedError

    def _export_outputs(self, exporter: Any) -> None:
        raise NotImplementedError

    # ---- Fitting ----

    def _check_arguments(self, y: Any, groups: Any, X_val: Any, y_val: Any) -> None:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None")
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together")
        ways = {"X_val": X_val, "folds": self.folds, "validation": self.validation,
                "split_by": self.split_by, "groups": groups}
        given = [name for name, value in ways.items() if value is not None]
        if len(given) > 1 and given not in (["folds", "groups"], ["validation", "groups"],
                                            ["validation", "split_by"]):
            raise ValueError(f"{' and '.join(given)} exclude one another")

    def _validation_frame(self, X: Any, y: Any, names: list[str] | None, width: int, like: Array,
                          headings: list[str] | None) -> Frame:
        frame = self._frame_of(X, "X_val", names, width, list(range(width)))
        targets = self._checked_targets(y, "y_val")
        require_rows(targets, "y_val", frame)
        if targets[:1].size != like[:1].size:
            raise ValueError(f"y has {like[:1].size} columns, but y_val has {targets[:1].size}")
        self._add_targets(frame, targets, headings)
        return frame

    def _adopt(self, model: Model, names: list[str] | None, width: int,
               positions: list[int]) -> None:
        """positions are those in X of the columns that the model takes."""
        self._model, self._positions, self.n_features_in_ = model, positions, width
        self._input_names = names and [names[position] for position in positions]
        self.__dict__.pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, object)

    def _adopt_loaded(self, model: Model) -> None:
        self._adopt_targets(model, None)
        inputs, targets = model.inputs, [column.position for column in model.targets]
        if all(column.name for column in inputs):
            names = [text_of(column.name) for column in inputs]
            self._adopt(model, names, len(names), list(range(len(names))))
            self._array_type = None
            return
        # X is the training table without its targets, and without what followed them if they
        # came after the inputs.
        positions = [each.position - sum(at < each.position for at in targets) for each in inputs]
        self._adopt(model, None, max(positions[-1] + 1, min(targets)), positions)
        self._array_type = None if any(each.categories or each.time for each in inputs) else "f8"

    # ---- Predicting ----

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return self._model

    def _outputs(self, X: Any) -> Array:
        model = self._fitted()
        frame = self._frame_of(X, "X", self._input_names, self.n_features_in_, self._positions)
        return model.predict(frame, self.n_jobs)

    def _frame_of(self, X: Any, name: str, names: list[str] | None, width: int,
                  positions: list[int]) -> Frame:
        """Takes some columns of X: by their names if both sides have names, or else by position."""
        X = as_table(X, name)
        given = names and column_names(X, name)
        if names and given:
            X = X if given == names else select_by_name(X, name, given, names)
        elif X.shape[1] != width:
            raise ValueError(f"{name} has {X.shape[1]} features, but {type(self).__name__} is "
                             f"expecting {width} features as input.")
        elif len(positions) < width:
            X = X.iloc[:, positions] if is_pandas(X) else X[:, positions]
        if names and not given:
            warnings.warn(f"{name} does not have valid feature names, but {type(self).__name__} "
                          "was fitted with feature names", stacklevel=4)
        frame = Frame(name, X.shape[0])
        frame.add_table(X, names)
        return frame

    # ---- What scikit-learn asks ----

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """Before scikit-learn 1.6."""
        return {"allow_nan": True, "X_types": ["2darray", "sparse"]}


def select_by_name(X: Table, name: str, given: list[str], wanted: list[str]) -> Table:
    lacking = sorted(set(wanted) - set(given))
    if lacking:
        raise ValueError(f"{name} lacks columns that the model was fitted with: {lacking}")
    return X[wanted]
