"""Data of every type means what it means to nnsim, and bad data is named."""

import datetime
import io

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import archnn
from common import QUICK, Case, kinds, numbers, shop, weights_of

FLAGS = "--epochs 8 --members 2 --hidden 16"


class SameAsNnsim(Case):
    def test_the_default_model_of_a_frame(self):
        frame, spent = shop()
        frame.assign(kind=kinds(spent)).to_csv("shop.csv", index=False)
        self.nnsim("train shop.csv --epochs 3 -o theirs")
        ours, theirs = archnn.Classifier(epochs=3).fit(frame, kinds(spent)), archnn.load("theirs")
        self.assertEqual(weights_of(ours), weights_of(theirs))
        assert_array_equal(ours.predict_proba(frame), theirs.predict_proba(frame))
        assert_array_equal(ours.classes_, theirs.classes_)

        ours.save("ours")
        answers = pd.read_csv(io.StringIO(self.nnsim("predict ours shop.csv --probabilities")))
        assert_array_equal(answers.kind, ours.predict(frame))
        assert_allclose(answers.iloc[:, 1:], ours.predict_proba(frame), atol=1e-4)

    def test_settings_weights_and_groups(self):
        frame, spent = shop()
        side = dict(w=np.arange(400) % 3, g=[f"g{row // 8}" for row in range(400)])
        frame.assign(spent=spent, **side).to_csv("shop.csv", index=False)
        self.nnsim(f"train shop.csv --target spent --row-weights w --group g {FLAGS} --seed 5 "
                   "--quantiles 0.2,0.8 --dropout 0 --rate 0.02 --activation tanh --batch 50 "
                   "--categorical items --precision double -o theirs")
        ours = archnn.Regressor(**QUICK, random_state=5, quantiles=[0.2, 0.8], dropout=0, rate=0.02,
                                activation="tanh", batch=50, categorical="items",
                                precision="double").fit(frame, spent, side["w"], groups=side["g"])
        self.assertEqual(weights_of(ours), weights_of(archnn.load("theirs")))
        self.assertEqual(archnn.load("theirs").predict(frame).shape, (400, 2))

    def test_fixed_point_trains_a_model_in_float(self):
        X, y = numbers(200, 60)
        np.savetxt("wide.csv", np.column_stack([X, y]), "%.17g", ",")
        self.nnsim("train wide.csv --epochs 8 --members 2 --hidden 64,64 --batch 64 "
                   "--precision fixed16 -o theirs")
        wide = dict(QUICK, hidden=(64, 64), batch=64)
        ours = archnn.Regressor(**wide, precision="fixed16").fit(X, y)
        plain, theirs = archnn.Regressor(**wide).fit(X, y), archnn.load("theirs")
        self.assertEqual(weights_of(ours), weights_of(theirs))
        self.assertNotEqual(weights_of(ours), weights_of(plain))
        assert_array_equal(ours.predict(X), theirs.predict(X))
        assert_allclose(ours.loss_curve_, plain.loss_curve_, rtol=0.01)

    def test_a_validation_set(self):
        frame, spent = shop()
        frame.assign(spent=spent)[:300].to_csv("a.csv", index=False)
        frame.assign(spent=spent)[300:].to_csv("b.csv", index=False)
        self.nnsim(f"train a.csv --validation-data b.csv {FLAGS} -o theirs")
        ours = archnn.Regressor(**QUICK).fit(frame[:300], spent[:300], y_val=spent[300:],
                                             X_val=frame.iloc[300:, ::-1])
        self.assertEqual(weights_of(ours), weights_of(archnn.load("theirs")))

    def test_a_file_without_names_whose_target_is_first(self):
        X, y = numbers()
        np.savetxt("plain.csv", np.column_stack([y > 0, X]), ["%d"] + ["%.17g"] * 4, ",")
        self.nnsim(f"train plain.csv --target 1 {FLAGS} -o theirs")
        ours = archnn.Classifier(**QUICK).fit(X, (y > 0).astype(int))
        assert_array_equal(archnn.load("theirs").predict(X), ours.predict(X))


class Types(Case):
    def assert_one_model(self, tables, y):
        models = [archnn.Regressor(**QUICK).fit(X, y) for X in tables]
        for model, X in zip(models, tables):
            assert_array_equal(model.predict(X), models[0].predict(tables[0]))

    def test_every_layout_of_numbers(self):
        X, y = numbers()
        X = X.clip(0).astype(np.float32).astype(float)
        X[3, 1] = np.nan
        self.assert_one_model([
            X, np.asfortranarray(X), X.astype(np.float32), X.astype(">f8"), X.astype(object),
            X[::-1].copy()[::-1], X.tolist(), np.ma.masked_invalid(X), pd.DataFrame(X),
            sparse.csr_matrix(X), sparse.csc_matrix(X), sparse.coo_matrix(X.astype(np.float32))], y)

    def test_a_sparse_matrix_needs_no_room_for_its_zeros(self):
        """Dense, this one would take 4 TB. The reading gets as far as its first value."""
        X = sparse.csr_matrix(([np.inf], ([0], [0])), (10**6, 10**6))
        with self.assertRaisesRegex(ValueError, "X, row 1, column 1: .* infinite"):
            archnn.Regressor(**QUICK).fit(X, np.ones(10**6))

    def test_every_spelling_of_a_frame(self):
        frame, y = shop()
        dates = [None if pd.isna(when) else when.to_pydatetime() for when in frame.when]
        zone = datetime.timezone(datetime.timedelta(hours=2))
        self.assert_one_model([
            frame, frame.convert_dtypes(), frame.astype(object),
            frame.astype({"town": "category", "size": str}),
            frame.assign(when=pd.Series(dates, dtype=object)),
            frame.assign(when=frame.when.dt.strftime("%Y-%m-%d %H:%M:%S")),
            frame.assign(when=frame.when.dt.tz_localize("UTC").dt.tz_convert(zone))], y)

    def test_columns_are_found_by_name_and_ids_are_left_out(self):
        frame, y = shop()
        model = archnn.Regressor(**QUICK).fit(frame.assign(id=range(400)), y)
        self.assertRegex("\n".join(model.notes_), r"left out column 7 \(id\).* parameter keep")
        assert_array_equal(model.predict(frame.iloc[:, ::-1].assign(more=1)), model.predict(frame))
        with self.assertRaisesRegex(ValueError, r"X lacks columns .*\['town'\]"):
            model.predict(frame.drop(columns="town"))

    def test_names_may_look_like_the_numbers_of_columns(self):
        X, y = numbers()
        self.assert_one_model([X, pd.DataFrame(X, columns=["5", "05", "5-5", "1"])], y)

    def test_an_array_keeps_its_width_when_a_column_is_left_out(self):
        X, y = numbers()
        X[:, 2] = np.nan
        model = archnn.Regressor(**QUICK).fit(X, y, np.ones(len(y)))
        model.save("model")
        assert_array_equal(archnn.load("model").predict(X), model.predict(X))

    def test_classes_come_back_as_they_were_given(self):
        X, y = numbers()
        for classes in ["NA", "?"], ["9", "10"], [False, True], [-1.0, 1.0], [2**60, 2**60 + 1]:
            with self.subTest(classes=classes):
                labels = np.array(classes)[(y > 0).astype(int)]
                model = archnn.Classifier(**QUICK | dict(epochs=40, rate=0.03)).fit(X, labels)
                assert_array_equal(model.classes_, sorted(classes))
                self.assertGreater(np.mean(model.predict(X) == labels), 0.9)

    def test_many_rows_are_predicted_in_pieces(self):
        frame, y = shop()
        model = archnn.Regressor(**QUICK | dict(n_jobs=2)).fit(frame, y)
        many = pd.concat([frame] * 100, ignore_index=True)
        assert_array_equal(model.predict(many), np.tile(model.predict(frame), 100))
        many.loc[39000, "town"] = "Bonn"
        with self.assertWarnsRegex(archnn.DataWarning, "X, row 39001, .*'Bonn' was unseen"):
            model.predict(many)


class Refusals(Case):
    def test_bad_parameters_are_named(self):
        for name, value in dict(
                epochs=0, hidden=[8, -1], members=1000, rate=0, dropout=1.5, activation="soft",
                optimizer=3, precision="half", folds=1, batch=2.5, n_jobs=0, random_state="a",
                verbose=-1, categorical="town", keep=[9], quantiles=[0.9, 0.1], loss="hinge",
                weight_decay=float("nan"), validation=2, lasso=-1).items():
            with self.subTest(name), self.assertRaisesRegex((ValueError, TypeError), name):
                archnn.Regressor(**QUICK | {name: value}).fit(*numbers())

    def test_bad_arguments_are_named(self):
        X, y = numbers()
        for arguments, message in [
                (dict(X=np.where(X == X[2, 1], np.inf, X)), "X, row 3, column 2: .* infinite"),
                (dict(X=X[0]), "X: Expected 2D"),
                (dict(X=pd.DataFrame(X, columns=list("abca"))), "X has several columns named 'a'"),
                (dict(y=y[1:]), "X has 120 rows, but y has 119"),
                (dict(y=y * np.nan), "y contains NaN"),
                (dict(sample_weight=-np.ones(120)), "sample_weight needs"),
                (dict(y=y * 1e307), "^y has values too large"),
                (dict(X=pd.DataFrame(X, columns=list("abcd")), y=np.c_[y, y * 1e307]),
                 r"^y\[:, 1\] has values too large"),
                (dict(sample_weight=np.full(120, 1e300)), "^sample_weight, row 1: "),
                (dict(groups=[1, 2]), "groups has 2"),
                (dict(X_val=X), "X_val and y_val"),
                (dict(X_val=X[:, 1:], y_val=y), "X_val has 3 features"),
                (dict(X_val=X, y_val=y, groups=y), "X_val and groups exclude")]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                archnn.Regressor(**QUICK).fit(**dict(X=X, y=y) | arguments)

    def test_a_sparse_matrix_with_too_few_rows_stored(self):
        X, y = numbers()
        X = sparse.csr_matrix(X)
        X.indptr = X.indptr[:5]
        self.assertRaisesRegex(ValueError, "X is a damaged", archnn.Regressor(**QUICK).fit, X, y)

    def test_a_column_of_another_type_than_in_training(self):
        frame, y = shop()
        model = archnn.Regressor(**QUICK).fit(frame, y)
        for change, message in [(dict(price="dear"), r"\(price\): 'dear' is not a number"),
                                (dict(price=frame.when), r"\(price\) holds dates"),
                                (dict(when=1.0), r"\(when\): '1' is not a date")]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                model.predict(frame.assign(**change))

    def test_labels_that_the_library_takes_for_one(self):
        X, y = numbers()
        with self.assertRaisesRegex(ValueError, "y has 3 classes, but some differ only"):
            archnn.Classifier(**QUICK).fit(X, ["a", "a ", "b"] * 40)

    def test_files_that_cannot_be_used(self):
        self.assertRaises(FileNotFoundError, archnn.load, "absent")
        self.assertRaisesRegex(ValueError, "test_data.py", archnn.load, __file__)
        model = archnn.Regressor(**QUICK).fit(*numbers())
        self.assertRaisesRegex(OSError, "absent/model", model.save, "absent/model")

    def test_the_library_warns_through_warnings(self):
        X, y = numbers()
        with self.assertWarnsRegex(archnn.DataWarning, "^y is the same in every row") as caught:
            archnn.Regressor(**QUICK).fit(X, 0 * y)
        self.assertEqual(caught.filename, __file__)
