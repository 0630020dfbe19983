"""The package as a guest in a process: signals, threads, fork, and other libraries."""

import multiprocessing
import os
import signal
import threading
import time
import warnings
from concurrent import futures
from unittest import mock

import numpy as np
from numpy.testing import assert_array_equal

import archnn
from common import QUICK, Case, numbers


def fitted_predictions(_=None):
    X, y = numbers()
    return archnn.Regressor(**QUICK | dict(n_jobs=2)).fit(X, y).predict(np.tile(X, (200, 1)))


def working_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("archnn")]


class Guest(Case):
    def assert_interrupted(self, call, *arguments, delay):
        """The signal comes from a thread of Python's, which the GIL must therefore let run."""
        def interrupt():
            while not working_threads():
                time.sleep(0.01)
            time.sleep(delay)
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        threading.Thread(target=interrupt, daemon=True).start()
        self.assertRaises(KeyboardInterrupt, call, *arguments)
        for thread in working_threads():
            thread.join(600)
        self.assertEqual(working_threads(), [])

    def test_ctrl_c_ends_a_training_that_would_never_end(self):
        model = archnn.Regressor(**QUICK | dict(epochs=10**7, hidden=(128, 128)))
        self.assert_interrupted(model.fit, *numbers(2000), delay=0.3)
        self.assertFalse(hasattr(model, "n_features_in_"))

    def test_ctrl_c_ends_a_long_prediction_of_few_rows(self):
        model = archnn.Regressor(**QUICK | dict(epochs=1, hidden=(2048, 2048))).fit(*numbers(20))
        self.assert_interrupted(model.predict, numbers(16000)[0], delay=0.1)

    def test_threads_train_side_by_side(self):
        with futures.ThreadPoolExecutor(3) as pool:
            for predictions in pool.map(fitted_predictions, range(3)):
                assert_array_equal(predictions, fitted_predictions())

    def test_a_forked_child_trains_and_predicts(self):
        warnings.simplefilter("ignore", DeprecationWarning)  # of fork, beside OpenBLAS's threads
        expected = fitted_predictions()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_array_equal(pool.apply_async(fitted_predictions).get(600), expected)

    def test_a_launcher_is_not_obeyed(self):
        expected = fitted_predictions()
        with mock.patch.dict(os.environ, SLURM_STEP_NUM_TASKS="4", SLURM_PROCID="2"):
            assert_array_equal(fitted_predictions(), expected)

    def test_the_process_is_left_as_it_was(self):
        self.python("""if True:
            import os, re, numpy, sklearn.metrics, threadpoolctl

            def state():
                a = numpy.random.default_rng(0).normal(size=(200, 200))
                status = open("/proc/self/status").read()
                return ((a @ a).tobytes(), numpy.float32(1e-38) / numpy.float32(100) > 0,
                        sorted(map(str, threadpoolctl.threadpool_info())), dict(os.environ),
                        re.findall("(?:SigIgn|Cpus_allowed):.*", status))

            before = state()
            import archnn
            X = numpy.random.default_rng(0).normal(size=(50, 2))
            archnn.Regressor(epochs=2, members=2).fit(X, X.sum(axis=1)).predict(X)
            assert state() == before""")
