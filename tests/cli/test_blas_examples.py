"""The examples of the spread BLAS, each of which checks its own result."""

import math
import random
import re

from support import ProgramTest, needs_mpi, npy_bytes


class Matmul(ProgramTest):
    program = "matmul"

    def test_multiplies_on_any_grid(self):
        self.assertIn("101 x 101 on 32 nodes", self.call(101, env={"ARCH_GRID": "4x8"}).stdout)
        self.assertIn("3 x 3 on 15 nodes", self.call(3, env={"ARCH_GRID": "3x5"}).stdout)

    def test_hollow_matrices_need_no_memory_and_take_the_same_modelled_time(self):
        model = {"ARCH_MODEL": "cm5"}
        real, hollow = (self.call(200, *words, env=model).stdout for words in ([], ["hollow"]))
        self.assertEqual(real.split(",")[0], hollow.split(",")[0])
        self.assertIn("unchecked", self.call(50000, "hollow", env=model).stdout)
        self.assertIn("relative error", self.call(20, "hollow").stdout)

    def test_refuses_a_bad_size(self):
        self.fails("many", saying="usage", status=2)
        self.fails(10**9, saying="no room for a 1000000000 x 1000000000 matrix")

    @needs_mpi
    def test_runs_on_ranks(self):
        self.assertEqual(self.call(300, ranks=3).stdout.count("relative error"), 1)


class ConjugateGradient(ProgramTest):
    program = "conjugate_gradient"

    def test_solves_a_generated_system(self):
        self.assertIn("600 unknowns", self.call().stdout)

    def test_solves_a_system_from_a_file(self):
        self.write("a.npy", npy_bytes([[4, 1], [1, 3]]))
        self.assertIn("2 unknowns, 2 steps", self.call("a.npy").stdout)

    def test_names_what_is_wrong_with_a_file(self):
        self.fails("missing.mtx", saying=["missing.mtx", "No such file"])
        self.fails(self.write("wide.npy", npy_bytes([[1, 2, 3], [4, 5, 6]])), saying="2 x 3")
        self.fails(self.write("skew.npy", npy_bytes([[0, 1], [-1, 0]])), saying="no convergence")

    @needs_mpi
    def test_takes_the_same_steps_on_ranks(self):
        self.assertEqual(self.call(ranks=2, transport="tcp").stdout, self.call().stdout)


class Backprop(ProgramTest):
    program = "backprop"

    def test_learns_parity_alike_with_private_memory(self):
        shared = self.call().stdout
        self.assertIn("4-bit parity", shared)
        self.assertEqual(self.call(env={"ARCH_PRIVATE": "1"}).stdout, shared)

    @needs_mpi
    def test_learns_alike_on_ranks(self):
        self.assertEqual(self.call(ranks=2).stdout, self.call().stdout)


class NeuralNet(ProgramTest):
    program = "neural_net"
    SMALL = ["--layers", "6,12,3", "--iterations", 200]

    def errors(self, *args, **options):
        said = self.call(*args, **options).stdout
        return tuple(map(float, re.search(r"fell from (\S+) to (\S+)", said).groups()))

    def test_learns_the_net_of_the_appendix(self):
        said = self.call("--iterations", 2).stdout
        self.assertRegex(said, r"(?s)^1024 patterns.*MCUPS on 4x8 nodes, measured")
        first, last = self.errors(*self.SMALL, "--patterns", 64)
        self.assertLess(last, first / 50)

    def test_learns_alike_from_text_and_from_npy(self):
        draw = random.Random(1)
        inputs = [[draw.randint(-8, 8) / 8 for _ in range(6)] for _ in range(40)]
        targets = [[round(8 * math.sin(row[i] - row[i + 3])) / 10 for i in range(3)]
                   for row in inputs]
        self.write("input.data", "".join(" ".join(map(str, row)) + "\n" for row in inputs))
        first, last = self.errors("input.data", self.write("target.data", targets), *self.SMALL)
        self.assertLess(last, first / 10)
        self.assertEqual(self.errors(self.write("i.npy", npy_bytes(inputs)),
                                     self.write("t.npy", npy_bytes(targets)), *self.SMALL),
                         (first, last))

    def test_names_what_is_wrong_with_its_files(self):
        self.write("two", "1 2\n3 4\n")
        for other, saying in [("absent", "No such file"), (self.write("odd", "1 2 3"), "rows of 2"),
                              (self.write("one", "1 2"), "one has 1"),
                              (self.write("words", "1 2\n3 x"), "numbers"),
                              (self.write("nans", "1 2\n3 nan"), "nan"),
                              (self.write("w.npy", npy_bytes([[1, 2, 3]])), "2 units")]:
            self.fails("two", other, "--layers", "2,2", saying=saying)
        self.fails("two", saying="TARGET_FILE", status=2)
        self.fails("--layers", 5, saying="two widths", status=2)

    @needs_mpi
    def test_learns_alike_on_ranks(self):
        task = [*self.SMALL[:3], 10, "--patterns", 64]
        self.assertEqual(self.errors(*task, ranks=2), self.errors(*task))
