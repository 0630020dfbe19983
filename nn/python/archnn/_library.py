"""Calling the C library: its strings, its failures and remarks, and its long calls."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, TypeVar

import joblib
import numpy.typing as npt

from ._native import ffi, lib

__all__ = ["Array", "CData", "DataWarning", "ffi", "lib"]

Array = npt.NDArray[Any]
CData = Any  # a pointer or a struct of cffi's
T = TypeVar("T")

POLL_SECONDS = 0.2

ERRORS = {
    lib.ARCH_EINVAL: ValueError,
    lib.ARCH_EFORMAT: ValueError,
    lib.ARCH_EUNSUPPORTED: ValueError,
    lib.ARCH_ENUMERIC: FloatingPointError,
    lib.ARCH_ENOMEM: MemoryError,
    lib.ARCH_EIO: OSError,
    lib.ARCH_EINTERRUPTED: InterruptedError,
}

# The library's remedies in the terms of this package. The others concern files.
REMEDIES = {
    lib.NN_REMEDY_CATEGORICAL: "see the parameter categorical",
    lib.NN_REMEDY_DATES: "convert the column, as with pandas.to_datetime",
    lib.NN_REMEDY_DECIMAL: "convert the column to numbers",
    lib.NN_REMEDY_GROUP: "see groups",
    lib.NN_REMEDY_IGNORE: "if so, drop it from X",
    lib.NN_REMEDY_IGNORE_COLUMN: "to leave it out, drop it from X",
    lib.NN_REMEDY_KEEP: "to use it, list it in the parameter keep",
    lib.NN_REMEDY_MISSING: "if it marks a missing value, replace it with NaN",
    lib.NN_REMEDY_MISSING_OR_COLUMN:
        "correct it, replace it with NaN, or list the column in the parameter categorical",
    lib.NN_REMEDY_MISSING_OR_SCALE: "if it marks a missing value, replace it with NaN",
    lib.NN_REMEDY_QUANTILES: "see the parameter quantiles",
    lib.NN_REMEDY_ROW_WEIGHTS: "see sample_weight",
    lib.NN_REMEDY_SPLIT_BY: "see the parameter split_by",
}


class DataWarning(UserWarning):
    """Something about the data may make the result other than you hope for."""


def text_of(string: CData) -> str:
    return str(ffi.string(string), "utf-8", "replace")


def c_string(text: str) -> CData:
    return ffi.new("char[]", text.replace("\0", "").encode(errors="replace"))


def listed(item_at: Callable[[int], CData]) -> Iterator[CData]:
    """The items of a list that ends in NULL."""
    return itertools.takewhile(bool, map(item_at, itertools.count()))


def worded(cause: str, remedy: CData) -> str:
    return f"{cause}; {REMEDIES[remedy.kind]}" if remedy.kind in REMEDIES else cause


def remark_text(remark: CData) -> str:
    return worded(text_of(remark.cause), remark.remedy)


def check(status: int) -> None:
    """Raises the failure of this thread's last call, if it failed."""
    if status != lib.ARCH_OK:
        cause = ffi.unpack(lib.arch_error_cause(), lib.nn_error_cause_length())
        message = worded(cause.decode(errors="replace"), lib.nn_error_remedy())
        raise ERRORS.get(status, RuntimeError)(message)


def thread_count(n_jobs: int | None) -> int:
    """None takes every core, up to the limit that joblib sets in the processes of a search."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores: int = joblib.cpu_count()
    if n_jobs is not None:
        return max(cores + 1 + n_jobs, 1)
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores


def run_interruptibly(calls: Iterable[Callable[[], T]], threads: int, interrupt: CData,
                      poll: Callable[[], None] = lambda: None) -> list[T]:
    """Makes long calls on other threads, which leaves this one free to handle signals.

    An exception here, such as KeyboardInterrupt, sets the flag that stops the calls. They hold
    all that they use, so there is no need to wait for them.
    """
    pool = futures.ThreadPoolExecutor(threads, "archnn")
    try:
        started = [pool.submit(call) for call in calls]
        for call in started:
            while not futures.wait([call], POLL_SECONDS).done:
                poll()
            call.result()
    except BaseException:
        interrupt[0] = 1
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
    return [call.result() for call in started]
