"""ARCH's neural networks for tables, as scikit-learn estimators.

    model = archnn.Classifier().fit(frame, labels)
    model.predict_proba(new)
    model.save("model.safetensors")
"""

import os

from ._classifier import Classifier
from ._library import DataWarning, lib
from ._model import Model
from ._regressor import Regressor

__all__ = ["Classifier", "DataWarning", "Regressor", "load"]


def load(path: str | os.PathLike[str]) -> Classifier | Regressor:
    """Reads a model that `save` or `nnsim train` wrote.

    The file does not hold the settings of its training, so the estimator has the default ones.
    """
    model = Model.load(path)
    estimator = Regressor() if model.task == lib.NN_TASK_REGRESS else Classifier()
    estimator._adopt_loaded(model)
    return estimator
