"""The estimators behave as scikit-learn's do."""

import contextlib
import inspect
import io
import pickle
import warnings

import joblib
import numpy as np
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import archnn
from common import QUICK, Case, kinds, numbers, shop, weights_of

REPEATS = "weights do not choose the scaling, the batches or the rows held out, as repeats would"
EXCEPTIONS = dict.fromkeys(["check_sample_weight_equivalence_on_dense_data",
                            "check_sample_weight_equivalence_on_sparse_data"], REPEATS)


def checks_of(estimator):
    """Yields each check of check_estimator with its name, and whether it is an exception."""
    if "generate_only" in inspect.signature(estimator_checks.check_estimator).parameters:
        checks = estimator_checks.check_estimator(estimator, generate_only=True)
    else:
        checks = estimator_checks.estimator_checks_generator(estimator)
    for instance, check in checks:
        name, options = getattr(check, "func", check).__name__, getattr(check, "keywords", {})
        # Before 1.6, that check had another name.
        excepted = name in EXCEPTIONS or (name == "check_sample_weights_invariance"
                                          and options["kind"] == "zeros")
        yield name, excepted, instance, check


class Conventions(Case):
    def test_check_estimator(self):
        warnings.simplefilter("ignore")
        for kind in archnn.Classifier, archnn.Regressor:
            checks = list(checks_of(kind(**QUICK | dict(epochs=30, rate=0.03))))
            self.assertGreater(len(checks), 30)
            for name, excepted, estimator, check in checks:
                with self.subTest(kind=kind.__name__, check=name):
                    if excepted:
                        self.assertRaises(AssertionError, check, estimator)
                    else:
                        with contextlib.suppress(estimator_checks.SkipTest):
                            check(estimator)

    def test_searches_and_pipelines_in_several_processes(self):
        X, y = numbers()
        pipeline = make_pipeline(StandardScaler(), archnn.Regressor(**QUICK, rate=0.03))
        search = GridSearchCV(pipeline, {"regressor__epochs": [1, 60]}, cv=2, n_jobs=2).fit(X, y)
        self.assertEqual(search.best_params_, {"regressor__epochs": 60})
        self.assertGreater(search.score(X, y), 0.9)
        frame, spent = shop()
        scores = [cross_val_score(archnn.Classifier(**QUICK), frame.drop(5), kinds(spent).drop(5),
                                  cv=2, n_jobs=jobs) for jobs in (1, 2)]
        assert_array_equal(*scores)
        joblib.externals.loky.get_reusable_executor().shutdown()

    def test_a_pickle_predicts_alike(self):
        frame, spent = shop()
        model = archnn.Classifier(**QUICK).fit(frame, kinds(spent))
        assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(frame),
                           model.predict_proba(frame))

    def test_the_seed_chooses_the_model_and_the_threads_do_not(self):
        def weights(**settings):
            return weights_of(archnn.Regressor(**QUICK | settings).fit(*numbers()))

        self.assertEqual(len({weights(n_jobs=jobs) for jobs in (None, 1, 2, 3, -1, -2)}), 1)
        self.assertEqual(len({weights(random_state=seed) for seed in (0, 1, None, None)}), 4)
        self.assertEqual(*(weights(random_state=np.random.RandomState(3)) for _ in "ab"))

    def test_only_verbose_prints(self):
        for verbose, pattern in (0, r"\A\Z"), (1, r"epoch 8 of 8: loss .*\nheld-out loss"):
            with contextlib.redirect_stdout(io.StringIO()) as output:
                archnn.Regressor(**QUICK, verbose=verbose).fit(*numbers())
            self.assertRegex(output.getvalue(), pattern)

    def test_rows_and_classes_count_by_their_weights(self):
        X, y = numbers(200)
        settings, odd = QUICK | dict(epochs=60, rate=0.03), np.arange(200) % 2
        model = archnn.Regressor(**settings).fit(X, np.where(odd, y, -y), sample_weight=odd)
        self.assertGreater(model.score(X, y), 0.9)
        model = archnn.Classifier(**settings, class_weight={0: 1, 1: 200}).fit(X, odd)
        self.assertGreater(model.predict(X).mean(), 0.95)

    def test_groups_are_held_out_together(self):
        random = np.random.default_rng(3)
        groups = np.arange(300) // 10
        X = random.normal(size=(30, 8))[groups] + random.normal(0, 0.01, (300, 8))
        y = random.integers(0, 2, 30)[groups]
        model = archnn.Classifier(**QUICK | dict(epochs=60, rate=0.03))
        self.assertGreater(model.fit(X, y).held_out_["accuracy"], 0.95)
        self.assertLess(model.fit(X, y, groups=groups).held_out_["accuracy"], 0.85)

    def test_the_held_out_score_is_that_of_the_validation_set(self):
        X, y = numbers(200)
        model = archnn.Regressor(**QUICK).fit(X[:150], y[:150], np.ones(150), X_val=X[150:],
                                              y_val=y[150:])
        rmse = np.sqrt(np.mean((model.predict(X[150:]) - y[150:]) ** 2))
        self.assertAlmostEqual(model.held_out_["rmse"], rmse, 4)
