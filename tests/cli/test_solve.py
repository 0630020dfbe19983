"""The example that solves a system from a file."""

import random
import re

from support import DATA, ProgramTest, needs_data, needs_mpi


class Solve(ProgramTest):
    program = "solve"

    def random_market(self, n):
        draw = random.Random(n)
        return self.market([[draw.uniform(-1, 1) for _ in range(n)] for _ in range(n)])

    def check_solves(self, path, n, error):
        found = re.fullmatch(r"(\d+) unknowns, relative residual (\S+), largest error (\S+)\n",
                             self.call(path).stdout)
        self.assertEqual(int(found[1]), n)
        self.assertLess(float(found[2]), 30 * 2**-53)
        self.assertLess(float(found[3]), error)

    def test_solves_small_and_empty_systems(self):
        self.check_solves(self.market([[0, 2], [3, 1]]), 2, 1e-15)
        self.check_solves(self.market([[1e-310]]), 1, 1e-15)
        self.check_solves(self.market([]), 0, 1e-15)
        self.check_solves(self.random_market(50), 50, 1e-11)

    @needs_data
    def test_solves_the_published_systems(self):
        for name, n in [("west0067", 67), ("LFAT5", 14), ("nist_ex1", 5), ("full", 3)]:
            self.check_solves(DATA / "mtx" / f"{name}.mtx", n, 1e-7)

    def test_a_badly_scaled_system_is_solved(self):
        self.check_solves(self.market([[1, 0], [0, 1e-20]]), 2, 1e-15)

    def test_refuses_a_solution_that_cannot_be_trusted(self):
        hilbert = [[1 / (i + j + 1) for j in range(20)] for i in range(20)]
        self.fails(self.market(hilbert), saying="singular to working precision")
        doubling = [[1 if j in (i, 79) else -(j < i) for j in range(80)] for i in range(80)]
        self.fails(self.market(doubling), saying="elimination enlarges")

    def test_names_what_is_wrong(self):
        self.fails(saying="usage", status=2)
        self.fails("-x", "a.mtx", saying="not '-x'", status=2)
        self.fails("missing.mtx", saying=["missing.mtx", "No such file"])
        self.fails(self.market([[1, 2, 3], [4, 5, 6]]), saying=["a.mtx", "2 x 3", "square"])
        self.fails(self.market([[1, 2], [2, 4]]), saying=["a.mtx", "singular", "column 1"])
        self.fails(self.market([[1, 2], [3, float("nan")]]), saying=["NaN", "column 1"])

    @needs_mpi
    def test_prints_the_same_on_ranks(self):
        path = self.random_market(300)
        self.assertEqual(self.call(path, ranks=3, transport="tcp").stdout, self.call(path).stdout)
        failure = self.fails(self.market([[1, 2], [2, 4]]), ranks=2, saying="singular")
        self.assertEqual(failure.stderr.count("singular"), 1)
