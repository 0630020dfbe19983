"""The library's training job: an estimator's parameters become its options, and it is run."""

import math
import numbers
import re
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from ._frame import Frame
from ._library import (Array, CData, DataWarning, c_string, check, ffi, lib, listed, remark_text,
                       run_interruptibly, text_of, thread_count)
from ._model import Model

MOST = 2**31 - 1  # of anything that is counted

# How the library names a column, as in "X, row 3, column 5 (y)" or "X: the target, column 5,".
PLACE = re.compile(r"(?:\bX(?P<val>_val)?(?:: |(?P<row>, row \d+), ))?(?P<target>the target, )?"
                   r"column (?P<column>\d+)(?: \(.*?\))?(?(target),)")


class Result(NamedTuple):
    model: Model
    losses: Array
    held_out: dict[str, float]
    notes: list[str]


def count(value: Any, name: str, least: int = 1, most: int = MOST) -> int:
    return int(check_scalar(value, name, numbers.Integral, min_val=least, max_val=most))


def real(value: Any, name: str) -> float:
    if not math.isfinite(check_scalar(value, name, numbers.Real, min_val=0)):
        raise ValueError(f"{name} == {value}, must be finite.")
    return float(value)


def choice(value: Any, name: str, choices: Sequence[str]) -> int:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def one_or_several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral):
        return count(random_state, "random_state", 0, 2**64 - 1)
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(MOST))
    raise TypeError(f"random_state must be an int, a RandomState or None, not {random_state!r}")


class Job:
    """Holds an nn_fit_options and all that it points to. None leaves an option to the library."""

    def __init__(self, parameters: Mapping[str, Any], names: list[str] | None, width: int) -> None:
        self.options = ffi.new("nn_fit_options *")
        self._watch = ffi.new("archnn_watch *")
        self._held: list[CData] = []
        self._given = {name: value for name, value in parameters.items() if value is not None}
        self._verbose = count(parameters["verbose"], "verbose", 0)
        self._epoch_shown = 0
        self._arguments: dict[int, tuple[str, str]] = {}  # of columns beyond X: name and subscript
        self._taken = {name.strip() for name in names or ()}
        self._set_data(names, width)
        self._set_net()
        self._set_training()
        self.options.net.seed = seed_of(parameters["random_state"])
        self._set_machine(parameters["n_jobs"])

    def choose_columns(self, option: str, columns: Iterable[int]) -> None:
        """Sets one of the data's lists, with zeros before a number that is also a name."""
        def numeral(text: str) -> str:
            return numeral("0" + text) if text in self._taken else text

        text = ",".join(numeral(str(column + 1)) for column in columns)
        setattr(self.options.data, option, self._hold(c_string(text)) if text else ffi.NULL)

    def place_argument(self, name: str, option: str, columns: Sequence[int]) -> None:
        """Tells the library which columns hold another argument of fit than X."""
        self.choose_columns(option, columns)
        for index, column in enumerate(columns):
            self._arguments[column] = name, f"[:, {index}]" if len(columns) > 1 else ""

    def weigh_classes(self, weights: Mapping[str, float]) -> None:
        labels = [self._hold(c_string(label)) for label in weights]
        self._watch.labels = self._hold(ffi.new("char *[]", labels))
        self._watch.label_weights = self._hold(ffi.new("double[]", list(weights.values())))
        self._watch.label_count = len(weights)

    def run(self, data: Frame, validation: Frame | None) -> Result:
        interrupt = ffi.addressof(self._watch, "interrupt")
        lib.archnn_watch_job(self._watch, self.options)
        [result] = run_interruptibly([lambda: self._fit(data, validation, interrupt)], 1, interrupt,
                                     self._show_progress)
        self._show_progress()
        for remark in self._watch.remarks[0:self._watch.remark_count]:
            text = self._name_arguments(remark_text(remark))
            if remark.severity == lib.NN_WARNING:
                warnings.warn(text, DataWarning, stacklevel=3)
            else:
                result.notes.append(text)
                self._say(f"note: {text}")
        for name, value in result.held_out.items():
            self._say(f"held-out {name}: {value:.4g}")
        return result

    def _fit(self, data: Frame, validation: Frame | None, interrupt: CData) -> Result:
        frames = ffi.new("nn_fit_data *", {"frame": data.pointer(0, data.rows, interrupt)})
        if validation:
            frames.validation_frame = validation.pointer(0, validation.rows, interrupt)
        made, report = ffi.new("nn_model **"), ffi.new("nn_fit_report *")
        try:
            check(lib.nn_fit_job(frames, self.options, made, report))
            model, training = Model(made[0]), report.training
            names = ("loss", "rmse" if model.task == lib.NN_TASK_REGRESS else "accuracy")
            held_out = {name: getattr(report.held_out_score, name) for name in names}
            return Result(model, np.array(ffi.unpack(training.history, training.epochs)),
                          held_out if training.validation_patterns else {}, [])
        except ValueError as error:
            raise ValueError(self._name_arguments(str(error))) from None
        finally:
            lib.nn_fit_report_release(report)

    def _name_arguments(self, message: str) -> str:
        """To the library, y and its like are further columns of X."""
        def argument(place: re.Match[str]) -> str:
            name, subscript = self._arguments.get(int(place["column"]) - 1, ("", ""))
            if not name:
                return place[0]
            return name + (place["val"] or "") + subscript + (place["row"] or "")

        return PLACE.sub(argument, message)

    def _say(self, line: str) -> None:
        if self._verbose:
            print(line, file=sys.stdout, flush=True)

    def _show_progress(self) -> None:
        progress = self._watch.progress
        if progress.epoch > self._epoch_shown:
            self._epoch_shown, held_out = progress.epoch, progress.validation_error
            self._say(f"epoch {self._epoch_shown} of {progress.epochs}: loss {progress.error:.4g}"
                      + ("" if math.isnan(held_out) else f", held out {held_out:.4g}"))

    def _hold(self, memory: CData) -> CData:
        self._held.append(memory)
        return memory

    def _set_choice(self, options: CData, name: str, names: CData) -> None:
        if name in self._given:
            choices = list(map(text_of, listed(names.__getitem__)))[1:]  # after "default"
            setattr(options, name, 1 + choice(self._given[name], name, choices))

    def _set_data(self, names: list[str] | None, width: int) -> None:
        def find(column: Any, option: str) -> int:
            if not isinstance(column, str):
                return count(column, option, 0, width - 1)
            if column not in (names or ()):
                raise ValueError(f"{option} names the column {column!r}, which X lacks")
            return (names or []).index(column)

        data, given = self.options.data, self._given
        for option in "categorical", "keep", "split_by":
            columns = one_or_several(given.get(option, ()))
            self.choose_columns(option, [find(column, option) for column in columns])
        if "precision" in given:
            index = choice(given["precision"], "precision", ("float", "double", "fixed16"))
            data.type = (lib.ARCH_FLOAT, lib.ARCH_DOUBLE, lib.ARCH_FLOAT)[index]
            self.options.training.fixed16 = given["precision"] == "fixed16"
        levels = [real(level, "quantiles") for level in one_or_several(given.get("quantiles", ()))]
        data.quantiles.count = count(len(levels), "len(quantiles)", 0, lib.NN_MAX_QUANTILES)
        data.quantiles.levels = levels

    def _set_net(self) -> None:
        net = self.options.net
        if "hidden" in self._given:
            widths = [count(width, "hidden") for width in one_or_several(self._given["hidden"])]
            net.hidden = self._hold(ffi.new("size_t[]", widths or 1))
            net.hidden_count = len(widths)
        if "members" in self._given:
            self.options.members = count(self._given["members"], "members")
        self._set_choice(net, "activation", lib.nn_activation_names)
        self._set_choice(net, "loss", lib.nn_loss_names)

    def _set_training(self) -> None:
        training, given = self.options.training, self._given
        for name in given.keys() & {"epochs", "folds", "patience"}:
            setattr(training, name, count(given[name], name))
        if "batch" in given:
            training.batch = count(given["batch"], "batch", 0) or lib.NN_BATCH_ALL
        # To the library, zero means the default.
        for name in given.keys() & {"weight_decay", "dropout", "lasso", "label_smoothing",
                                    "validation"}:
            setattr(training, name, real(given[name], name) or lib.NN_NONE)
        if "rate" in given:
            training.rate = real(given["rate"], "rate")
            if not training.rate:
                raise ValueError("rate == 0, must be > 0.")
        self._set_choice(training, "optimizer", lib.nn_optimizer_names)
        self._set_choice(training, "schedule", lib.nn_schedule_names)

    def _set_machine(self, n_jobs: Any) -> None:
        if n_jobs is not None and count(n_jobs, "n_jobs", -MOST) == 0:
            raise ValueError("n_jobs == 0, but must be a number of threads, or -1 for all cores.")
        self.options.machine.workers = thread_count(n_jobs)
        self.options.machine.mpi = lib.ARCH_OFF
