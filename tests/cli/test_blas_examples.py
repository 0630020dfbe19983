"""The examples of the spread BLAS, each of which checks its own result."""

from support import ProgramTest, needs_mpi, npy_bytes


class Matmul(ProgramTest):
    program = "matmul"

    def test_multiplies_on_any_grid(self):
        self.assertIn("101 x 101 on 32 nodes", self.call(101, env={"ARCH_GRID": "4x8"}).stdout)
        self.assertIn("3 x 3 on 15 nodes", self.call(3, env={"ARCH_GRID": "3x5"}).stdout)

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
