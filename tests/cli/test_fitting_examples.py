"""The examples that fit a regression and find principal components."""

import math
import random
import re
import statistics

from support import ProgramTest, needs_mpi, npy_bytes


class TableTest(ProgramTest):
    def numbers(self, *args):
        """The numbers in each line of the output."""
        return [[float(word) for word in re.findall(r"(?<![\w^])-?\d[\d.e+-]*", line)]
                for line in self.call(*args).stdout.splitlines()]


class Regression(TableTest):
    program = "regression"

    def test_a_line_matches_pythons(self):
        draw = random.Random(1)
        xs = [draw.randrange(1000) / 8 for _ in range(3000)]
        ys = [2 * x - 7 + draw.randrange(-99, 100) for x in xs]
        slope, constant, summary = self.numbers(self.write("a.npy", npy_bytes(list(zip(xs, ys)))))
        want = statistics.linear_regression(xs, ys)
        self.assertAlmostEqual(slope[1], want.slope, 10)
        self.assertAlmostEqual(constant[0], want.intercept, 10)
        squares = sum((y - want.slope * x - want.intercept) ** 2 for x, y in zip(xs, ys))
        self.assertAlmostEqual(summary[1], math.sqrt(squares / 2998), 3)
        self.assertAlmostEqual(summary[2], statistics.correlation(xs, ys) ** 2, 5)

    def polynomial(self):
        powers = [[(i / 99) ** j for j in range(1, 12)] for i in range(100)]
        return self.market([[*row, 1 + math.fsum(row)] for row in powers])

    def test_recovers_a_polynomial_of_twelve_terms(self):
        coefficients = [line[-1] for line in self.numbers(self.polynomial())[:12]]
        self.assertLess(max(abs(coefficient - 1) for coefficient in coefficients), 1e-7)

    def test_names_what_is_wrong(self):
        self.fails(saying="FILE is missing", status=2)
        self.fails("missing.mtx", saying=["missing.mtx", "No such file"])
        self.fails(self.market([[1, 2, 3]]), saying=["a.mtx", "1 x 3"])
        self.fails(self.market([[i, 3 * i + 1, i * i] for i in range(9)]),
                   saying=["a.mtx", "does not have full rank"])
        self.fails(self.market([[1, 2], [math.nan, 3], [4, 4]]), saying="NaN")

    @needs_mpi
    def test_prints_the_same_on_ranks(self):
        path = self.polynomial()
        self.assertEqual(self.call(path, ranks=3, transport="tcp").stdout, self.call(path).stdout)


class Components(TableTest):
    program = "components"

    def ellipse(self):
        """Half axes of 4 and 1, along (3, 4, 0) and (0, 0, 1), around (5, 6, 7)."""
        angles = [2 * math.pi * i / 1201 for i in range(1201)]
        return self.market([[5 + 2.4 * math.cos(t), 6 + 3.2 * math.cos(t), 7 + math.sin(t)]
                            for t in angles])

    def test_finds_the_axes_of_an_ellipse(self):
        lines = self.numbers(self.ellipse(), "--count", 2, "-o", "axes.mtx")
        for (_, deviation, share), axis in zip(lines, [4, 1], strict=True):
            self.assertAlmostEqual(deviation, axis * math.sqrt(1201 / 2400), 4)
            self.assertAlmostEqual(share, 100 * axis**2 / 17, 2)
        saved = self.read("axes.mtx").split()[-6:]
        for got, want in zip(saved, [0.6, 0.8, 0, 0, 0, 1]):
            self.assertAlmostEqual(abs(float(got)), want, 12)

    def test_a_constant_or_wide_table_is_no_trouble(self):
        self.assertEqual(self.numbers(self.write("a.npy", npy_bytes([[2] * 5] * 2))),
                         [[1, 0, 0], [2, 0, 0]])

    def test_names_what_is_wrong(self):
        self.fails("a.mtx", "--count", 0, saying="--count", status=2)
        self.fails(self.market([[1, 2]]), saying=["a.mtx", "two rows"])
        self.fails(self.market([[1, 2], [math.inf, 3]]), saying="infinity")

    @needs_mpi
    def test_saves_the_same_on_ranks(self):
        self.call(self.ellipse(), "-o", "alone.npy")
        self.call(self.ellipse(), "-o", "ranks.npy", ranks=3)
        self.assertEqual(self.read("alone.npy"), self.read("ranks.npy"))
