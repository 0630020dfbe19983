"""The regressor."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array

from ._estimator import Estimator
from ._job import Job
from ._library import Array, lib
from ._model import Model


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class Regressor(RegressorMixin, Estimator):
    """An ensemble of neural networks that predicts numbers, counts or quantiles.

    X is an array, a sparse matrix or a pandas frame, and needs no encoding, scaling or imputing.
    y has one column or several.

    The parameters are the flags of `nnsim train`, and doc/python.md lists them. Those left at None
    are chosen from the data.
    """

    loss: str | None = None
    quantiles: float | Sequence[float] | None = None

    def predict(self, X: Any) -> Array:
        """Predictions in the shape of y. Several quantiles add a last axis, along quantiles_."""
        return self._outputs(X).reshape(-1, *self._row_shape)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictions, or of the quantile that is nearest the median."""
        predictions = self.predict(X)
        if len(self.quantiles_) > 1:
            predictions = predictions[..., np.abs(self.quantiles_ - 0.5).round(12).argmin()]
        return float(r2_score(y, predictions, sample_weight=sample_weight))

    def _checked_targets(self, y: Any, name: str) -> Array:
        try:
            return np.asarray(check_array(y, ensure_2d=False, dtype=np.float64, input_name=name))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    def _set_task(self, job: Job, targets: Array) -> None:
        job.options.data.task = lib.NN_TASK_REGRESS
        if self.loss == "poisson" and targets.min() < 0:
            raise ValueError("y has a negative value, but loss='poisson' needs counts")

    def _adopt_targets(self, model: Model, targets: Array | None) -> None:
        count, levels = len(model.targets), len(model.quantiles)
        is_matrix = count > 1 if targets is None else targets.ndim > 1
        self._row_shape: tuple[int, ...] = (count,) * is_matrix + (levels,) * (levels > 1)
        self.quantiles_: Array = np.array(model.quantiles)

    def _export_outputs(self, exporter: Any) -> None:
        exporter.add_numbers(self._row_shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"multioutput": True}
