"""What nnsim makes of labels, categories, dates and wild values."""

import math
import random
import subprocess
from datetime import datetime, timedelta

from nnsim_support import NnsimTest, schema_of

START = datetime(2022, 1, 3)


def beside_noise(name, cells, last=True):
    """A table with these cells, as its target or as its first input."""
    draw = random.Random(1)
    rows = [[name, "x", "z"]] + [[cell, f"{draw.random():.4f}", f"{draw.random():.4f}"]
                                 for cell in cells]
    return [row[::-1] for row in rows] if last else rows


class Columns(NnsimTest):
    def schema(self, rows, *flags):
        """Also keeps what the training said."""
        self.said = self.call("train", self.write("data.csv", rows), "-o", "model", "--epochs", 1,
                              *flags).stderr
        return schema_of(self.read("model"))

    def labels(self, cells, *flags):
        """None for a regression."""
        return self.schema(beside_noise("y", cells), *flags)["targets"][0].get("categories")

    def column(self, cells, *flags):
        return self.schema(beside_noise("c", cells, last=False), *flags)["inputs"][0]


class Labels(Columns):
    def test_long_ids_stay_apart(self):
        for count in 3, 25:
            ids = [str(1234567890123456789 + i) for i in range(count)]
            self.assertEqual(self.column(ids * 9)["categories"], ids)
            self.assertEqual(self.labels(ids * 9), ids)
            self.assertLess(self.json("eval", "model", "data.csv")["accuracy"], 0.6)

    def test_na_is_a_class_if_it_is_quoted_or_listed(self):
        regions = ["EU", "NA", "SA"]
        self.assertEqual(self.labels([f'"{region}"' for region in regions] * 5), regions)
        self.assertEqual(self.labels(regions * 5, "--categorical", "y"), regions)
        self.assertEqual(self.labels(regions * 5, "--missing", "NA"), ["EU", "SA"])
        self.assertEqual(self.labels(["cat", "NA", "dog"] * 5), ["cat", "dog"])
        self.fails("train", self.write("bare.csv", beside_noise("y", regions * 5)),
                   saying=["line 3", "--missing NA", "--categorical 3"])

    def test_a_missing_word_is_learnt_as_a_category_of_its_own(self):
        coats = ["short", "short", "long", ""]
        rows = [["coat", "x", "y"]] + [[coats[i % 4], i % 3, "ab"[i % 4 == 3]] for i in range(48)]
        self.train(rows)
        new = self.write("new.csv", [["coat", "x"], ["short", 1], ["?", 1], ["", 1]])
        self.assertEqual(self.predict(new)[1:], [["a"], ["b"], ["b"]])

    def test_integers_are_classes_only_if_they_repeat_or_count_up(self):
        prices = [100 + 37 * i for i in range(18)]
        self.assertIsNone(self.labels(prices))
        self.assertEqual(len(self.labels(prices, "--task", "classify")), 18)
        self.assertEqual(len(self.labels(prices[:6] * 3)), 6)
        self.assertEqual(len(self.labels(range(10))), 10)

    def test_spellings_are_one_value_only_where_nobody_means_two(self):
        for cells, count in ((["1", "+1", "1.0", "2"], 2), (["7", "007"], 2), (["3.1", "3.10"], 2),
                             (["$5", "€5", "5"], 3), (["true", "TRUE", "no"], 2), (["a", "A"], 2)):
            with self.subTest(cells):
                self.assertEqual(len(self.labels(cells * 4, "--categorical", "y")), count)

    def test_ordinary_labels_draw_no_warning(self):
        for cells in ["<=50K", ">50K"], ["-1", "1", "z"], ["18-25", "26-35"], ["C", "C#"]:
            for read in self.labels, self.column:
                read(cells * 10)
                self.assertNotIn("warning", self.said, cells)

    def test_a_stray_word_is_set_against_the_numbers(self):
        self.fails("train", self.write("data.csv", beside_noise("c", [*range(30), "inf"], False)),
                   saying=["line 32", "'inf' is not a number, but 30 other values"])


class Dates(Columns):
    def dates(self, pattern, hours, count=60):
        return [f'"{START + timedelta(hours=hours * i):{pattern}}"' for i in range(count)]

    def test_every_spelling_gives_the_same_times(self):
        want = self.column(self.dates("%Y-%m-%d", 24 * 9))
        self.assertEqual(want["mean"], (START - datetime(1970, 1, 1)).total_seconds()
                         + 86400 * 9 * 29.5)
        for pattern, order in (("%d/%m/%Y", "dmy"), ("%m/%d/%y", "mdy"), ("%d.%m.%Y", "dmy"),
                               ("%b %d, %Y", None), ("%d-%b-%y", None), ("%Y/%m/%d 00:00", None)):
            with self.subTest(pattern):
                got = self.column(self.dates(pattern, 24 * 9))
                self.assertEqual((got.pop("dates", None), got), (order, want))

    def test_a_column_gets_the_cycles_that_it_spans(self):
        for hours, cycles in ((0.1, []), (1, ["hour"]), (5, ["hour", "weekday"]), (24, ["weekday"]),
                              (24 * 7, ["year"]), (24 * 9, ["weekday", "year"])):
            with self.subTest(hours):
                self.assertEqual(self.column(self.dates("%Y-%m-%d %H:%M", hours))["time"],
                                 ["date", *cycles])

    def test_later_days_follow_the_trend_and_the_week(self):
        def sales(days):
            return [["day", "sold"]] + [[f"{START + timedelta(days=day):%Y-%m-%d}",
                                         100 + day / 4 + 40 * (day % 7 > 4)] for day in days]
        self.train(sales(range(200)))
        later = self.write("later.csv", sales(range(200, 214)))
        self.assertLess(self.json("eval", "model", later)["rmse"], 4)

    def test_an_open_order_is_asked_for(self):
        cells = [f"{1 + i % 12:02}/{1 + i % 5:02}/2024" for i in range(30)]
        self.fails("train", self.write("open.csv", beside_noise("c", cells, False)),
                   saying=["line 7", "'06/01/2024'", "--dates"])
        self.assertEqual(self.column(cells, "--dates", "mdy")["dates"], "mdy")
        self.assertEqual(self.column(cells + ["13/01/2024"])["dates"], "dmy")
        mixed = beside_noise("c", cells + ["13/01/2024", "01/13/2024"], False)
        self.fails("train", self.write("mixed.csv", mixed), saying=["line 33", "another order"])

    def test_a_later_file_keeps_the_order_unless_it_shows_another(self):
        def answers(*dates, flags=()):
            rows = [["c", "x"]] + [[date, 0.5] for date in dates]
            return self.predict(self.write("new.csv", rows), *flags)
        self.column(self.dates("%d/%m/%Y", 24 * 9))
        self.assertEqual(answers("03/04/2022"), answers("2022-04-03"))
        self.assertEqual(answers("03/04/2022", flags=["--dates", "mdy"]), answers("2022-03-04"))
        self.assertEqual(answers(*["03/04/2022"] * 5000, "03/14/2022"),
                         answers(*["2022-03-04"] * 5000, "2022-03-14"))

    def test_a_live_pipe_stops_at_a_date_that_belies_its_answers(self):
        self.column(self.dates("%d/%m/%Y", 24 * 9))
        process = self.start("predict", "model", "-", stdin=subprocess.PIPE)
        print("c,x\n03/04/2022,0.5", file=process.stdin, flush=True)
        answered = [[process.stdout.readline().strip()] for _ in range(2)]
        self.assertEqual(answered, self.predict(self.write("new.csv", "c,x\n2022-04-03,0.5\n")))
        stdout, stderr = process.communicate("03/14/2022,0.5\n")
        self.assertEqual((process.returncode, stdout), (1, ""))
        self.assertIn("line 3", stderr)


class WildValues(Columns):
    def test_one_does_not_flatten_its_column(self):
        draw = random.Random(1)
        values = [round(draw.uniform(-1, 1), 4) for _ in range(200)]
        for wild in "3.4028235e38", "-9999", "1.7e308":
            rows = [["x", "y"]] + [[x, "lo" if x < 0 else "hi"] for x in values]
            rows[8][0] = wild
            result = self.call("train", self.write("data.csv", rows), "-o", "model", "-q")
            self.assertRegex(result.stderr, f"warning: .*line 9.*{wild}.*--missing")
            self.assertGreater(self.json("eval", "model", "data.csv")["accuracy"], 0.97)
        rows[8][0] = "-9999"
        self.assertGreater(self.schema(rows, "--scale", "standard")["inputs"][0]["scale"], 700)

    def test_a_long_tail_is_left_alone(self):
        cells = [round(math.exp(i / 10), 4) for i in range(100)]
        self.assertNotIn("most", self.column(cells))
        self.assertAlmostEqual(self.column(cells, "--optimizer", "vogl")["mean"],
                               sum(cells) / len(cells))

    def test_a_wild_target_is_refused(self):
        cells = [i / 8 for i in range(50)] + ["3e38"]
        self.fails("train", self.write("data.csv", beside_noise("y", cells)),
                   saying=["line 52", "--missing"])
        self.assertEqual(self.schema(beside_noise("y", cells), "--missing", "3e38")["targets"][0]
                         ["mean"], 49 / 16)
