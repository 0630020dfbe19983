"""The classifier, and how its classes become the library's labels and come back."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import type_of_target

from ._estimator import Estimator
from ._frame import ANY_VALUES, Frame, is_missing, is_pandas, spelled
from ._job import Job, real
from ._library import Array, lib
from ._model import Model


def classes_of(labels: list[str]) -> Array:
    """The labels of a file as Booleans or numbers, if that is how Python spells them."""
    if sorted(labels) == ["False", "True"]:
        return np.array([label == "True" for label in labels])
    for number in int, float:
        try:
            if all(str(number(label)) == label for label in labels):
                return np.array([number(label) for label in labels])
        except ValueError:
            continue
    return np.array(labels, object)


def distinct(targets: Array) -> tuple[Array, Array]:
    """As numpy.unique with the inverse, but without sorting a long array of objects."""
    if targets.dtype != object:
        return np.unique(targets, return_inverse=True)
    classes = sorted(set(targets))
    indices = {label: index for index, label in enumerate(classes)}
    return np.array(classes, object), np.fromiter(map(indices.get, targets), np.int32)


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, Estimator):
    """An ensemble of neural networks that gives each row a class, or any number of labels.

    X is an array, a sparse matrix or a pandas frame, and needs no encoding, scaling or imputing.
    y is a column of classes, or a matrix of 0 and 1 with a column for each label.

    The parameters are the flags of `nnsim train`, and doc/python.md lists them. Those left at None
    are chosen from the data.
    """

    class_weight: Mapping[Any, float] | str | None = None
    label_smoothing: float | None = None

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of classes_, for each row."""
        return self._outputs(X).take(self._outputs_of_classes, axis=1)

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row, or 0 or 1 for each of its labels."""
        outputs = self._outputs(X)
        if self._model.task == lib.NN_TASK_MULTILABEL:
            return np.asarray(outputs > lib.NN_LABEL_THRESHOLD, self._label_type)
        best: Array = outputs.take(self._outputs_of_classes, axis=1).argmax(axis=1)
        return self.classes_.take(best)

    def _checked_targets(self, y: Any, name: str) -> Array:
        if is_pandas(y, "Series"):
            y = y.to_numpy()
        y = check_array(y.toarray() if sparse.issparse(y) else y, ensure_2d=False, dtype=None,
                        input_name=name, **ANY_VALUES)
        if y.ndim == 2 and y.shape[1] > 1:
            if y.dtype.kind not in "biuf" or not np.isin(y, (0, 1)).all():
                raise ValueError(f"{name} has several columns, so each must hold only 0 and 1")
            return np.asarray(y)
        targets: Array = column_or_1d(y, warn=True)
        values = set(targets if targets.dtype == object else np.unique(targets).tolist())
        if any(is_missing(value) or value in ("", np.inf, -np.inf) for value in values):
            raise ValueError(f"Input {name} contains NaN, infinity or a missing class")
        if targets.dtype == object and not all(isinstance(value, str) for value in values):
            if any(isinstance(value, str) for value in values):
                raise ValueError(f"Unknown label type: {name} mixes strings with other values")
            targets = np.array(targets.tolist())
        if targets.dtype.kind not in "OSU" and type_of_target(targets) == "continuous":
            raise ValueError(f"Unknown label type: {name} is continuous; use archnn.Regressor")
        return targets

    def _add_targets(self, frame: Frame, targets: Array, names: list[str] | None) -> None:
        if targets.ndim == 2:
            frame.add_numbers(targets, names)
        else:
            classes, indices = distinct(targets)
            frame.add_texts(indices, list(map(spelled, classes)), names, lib.NN_FRAME_LABELS)

    def _set_task(self, job: Job, targets: Array) -> None:
        job.options.data.task = lib.NN_TASK_MULTILABEL if targets.ndim > 1 else lib.NN_TASK_CLASSIFY
        if targets.ndim == 1 and (targets == targets[0]).all():
            raise ValueError("y has only one class, so there is nothing to learn")
        if self.class_weight is None:
            return
        if targets.ndim > 1:
            raise ValueError("class_weight needs one column of classes in y")
        if isinstance(self.class_weight, Mapping):
            job.weigh_classes(self._weights_by_label(self.class_weight, distinct(targets)[0]))
        elif self.class_weight == "balanced":
            job.options.training.balance_classes = True
        else:
            raise ValueError(f"class_weight must be 'balanced' or a dict: {self.class_weight!r}")

    @staticmethod
    def _weights_by_label(weights: Mapping[Any, float], classes: Array) -> dict[str, float]:
        """A fold may lack a class, so a key that is none counts as a slip only if one is unused."""
        unknown = [label for label in weights if label not in classes.tolist()]
        if unknown and not all(label in weights for label in classes):
            raise ValueError(f"class_weight has {unknown}, which are not among the classes of y")
        return {spelled(label): real(weights.get(label, 1), "class_weight") for label in classes}

    def _adopt_targets(self, model: Model, targets: Array | None) -> None:
        if model.task == lib.NN_TASK_MULTILABEL:
            self._label_type = np.dtype(int) if targets is None else targets.dtype
            classes = outputs = np.arange(model.outputs)
        elif targets is None:
            classes, outputs = np.unique(classes_of(model.labels), return_index=True)
        else:
            classes = distinct(targets)[0]
            if len(classes) != model.outputs:
                raise ValueError(f"y has {len(classes)} classes, but some differ only in their "
                                 f"spelling, which leaves {model.labels}")
            outputs = np.array([model.output_of(spelled(label)) for label in classes])
        self.classes_: Array = classes
        self._outputs_of_classes: Array = outputs

    def _export_outputs(self, exporter: Any) -> None:
        if self._model.task == lib.NN_TASK_MULTILABEL:
            exporter.add_labels()
        else:
            exporter.add_classes(self.classes_, self._outputs_of_classes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"multilabel": True}
