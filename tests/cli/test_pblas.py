"""libarchpblas.so: preloaded into ScaLAPACK's own testers, and linked into tests/pblas/."""

import random
import re
import shutil
import unittest
from pathlib import Path

import support
from support import BUILD, FULL

LIBRARY = BUILD / "lib/libarchpblas.so"
HOSTS = BUILD / "tests/pblas"
MPI = "mpich" if "mpich" in support.MPIRUN else "openmpi"
TESTERS = next(Path("/usr/lib").glob(f"*/scalapack/{MPI}-tests"), None)

needs_library = unittest.skipUnless(LIBRARY.exists(), "this build has no MPI with a ScaLAPACK")
needs_testers = unittest.skipUnless(TESTERS, "scalapack-mpi-test is not installed")


@needs_library
class Linked(support.ProgramTest):
    def host(self, name, *args, ranks=4, **options):
        self.program = HOSTS / name
        result = self.call(*args, ranks=ranks, **options)
        self.assertEqual(result.stdout, "")
        if result.returncode == 0:  # the launcher may have something to say, but we do not
            self.assertNotIn("ARCH", result.stderr)
        return result

    def test_only_the_two_products_are_exported(self):
        symbols = support.output_of("nm", "-D", "--defined-only", "-j", LIBRARY)
        self.assertEqual(symbols.split(), ["pdgemm_", "psgemm_"])

    def test_small_products_agree_with_plain_loops(self):
        self.host("products", 1, 3000 if FULL else 400, 70)
        self.host("products", 2, 1000 if FULL else 100, 40, ranks=6)

    def test_products_of_several_rounds_agree_with_plain_loops(self):
        self.host("products", 3, 40 if FULL else 8, 1150, ranks=2)

    def test_products_agree_over_tcp(self):
        self.host("products", 4, 40, 300, transport="tcp")

    def test_bad_arguments_get_the_codes_of_scalapack(self):
        self.host("arguments")

    def test_processes_that_disagree_end_the_job(self):
        result = self.host("arguments", "disagree", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("other sizes", result.stderr)

    def test_the_program_is_left_as_it_was(self):
        self.host("manners", ranks=2)

    def test_settings_for_other_programs_have_no_effect(self):
        names = "GRID WORKERS STACK KERNEL PRIVATE MODEL STATS TRAP MPI SHUFFLE".split()
        for settings in ({f"ARCH_{name}": "nonsense" for name in names},
                         dict(ARCH_GRID="3x5", ARCH_MODEL="cm5", ARCH_STATS="1", ARCH_MPI="0")):
            self.host("products", 5, 20, 70, ranks=2, env=settings)


def wider_input(letter, problems):
    """Input for p?pb3tst with every pair of transposes, and layouts that have nothing in common."""
    pick = random.Random(letter)

    def line(values):
        return " ".join(map(repr, values))

    def drawn(low, high):
        return [pick.randint(low, high) for _ in range(problems)]

    lines = ["'Level 3 PBLAS'", "'A wider input'", "'unused'", 6, "F", "T", 0, 3, 16.0, 10,
             4, "2 1 4 1", "2 4 1 3", -1.5, 0.5, problems]
    for choices in ("N", "L", "NTCT", "NNTTTCNN", "U"):
        lines.append(line(choices[i % len(choices)] for i in range(problems)))
    lines += [line(drawn(1, 60)) for _ in "MNK"]
    for _ in "ABC":
        lines += [line(drawn(80, 90)) for _ in "MN"]
        lines += [line(drawn(1, 30)) for _ in ("IMB", "INB", "MB", "NB")]
        lines += [line(drawn(0, 0)) for _ in ("RSRC", "CSRC")]
        lines += [line(drawn(1, 20)) for _ in "IJ"]
    for name in "GEMM SYMM SYRK SYR2K TRMM TRSM GEADD TRADD".split():
        lines.append(f"P{letter}{name:<6}{'T' if name == 'GEMM' else 'F'}")
    return "".join(f"{entry}\n" for entry in lines)


@needs_library
@needs_testers
class Preloaded(support.ProgramTest):
    def run_tester(self, path, least_products):
        """Its output. A tester's exit status says nothing."""
        self.program = shutil.which("env")
        result = self.call(f"LD_PRELOAD={LIBRARY}:{HOSTS / 'witness.so'}", path, ranks=4)
        self.assertNotIn("ERROR", re.sub("ERROR-EXITS?", "", result.stdout + result.stderr))
        counts = re.findall(r"libarchpblas carried out (\d+) products", result.stderr)
        self.assertEqual(len(counts), 4, result.stderr)
        self.assertGreaterEqual(max(map(int, counts)), least_products)
        return result.stdout

    def check_level_3(self, letter, tests):
        output = self.run_tester(TESTERS / f"PBLAS/{letter.lower()}pb3tst", tests)
        self.assertIn("Error-exit tests completed", output)
        counts = re.findall(r"\|\s+(P\w+)\s+(\d+)\s+(\d+)\s+(\d+)\s+(\d+)", output)
        self.assertIn((f"P{letter}GEMM", str(tests), str(tests), "0", "0"), counts)
        self.assertEqual([name for name, _, _, failed, _ in counts if failed != "0"], [])

    def test_level_3_testers_pass_their_own_input(self):
        for letter in "SD":
            shutil.copy(TESTERS / f"PBLAS/P{letter}BLAS3TST.dat", self.folder)
            self.check_level_3(letter, 16)

    def test_level_3_testers_pass_a_wider_input(self):
        for letter in "SD":
            self.write(f"P{letter}BLAS3TST.dat", wider_input(letter, 16))
            self.check_level_3(letter, 64)

    def test_the_lu_tester_passes(self):
        shutil.copy(TESTERS / "LU.dat", self.folder)
        output = self.run_tester(TESTERS / "xdlu", 240)
        self.assertRegex(output, r"\b240 tests completed and passed")
        self.assertRegex(output, r"\b0 tests completed and failed")
        self.assertRegex(output, r"\b0 tests skipped")


if __name__ == "__main__":
    unittest.main()
