"""nnsim under a launcher."""

import os
import random
import signal
import struct
from pathlib import Path

from nnsim_support import NnsimTest, birds
from support import FULL, OLD_CPU, TIMEOUT, full_only, needs_mpi, needs_old_cpu, program

# Open MPI would otherwise wait for two seconds after each failure.
HURRY = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}
GENERATED = ["train", "--generate", "1000,20,10", "--epochs", 10, "--grid", "1x2"]


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return children + [below for child in children for below in descendants(child)]


@needs_mpi
class Ranks(NnsimTest):
    def test_the_model_is_the_same_and_all_is_said_once(self):
        cases = [("spread", 2, "tcp"), ("replicated", 3, "shm")]
        cases += [("spread", 3, "shm"), ("replicated", 2, "tcp")] * FULL
        for layout, ranks, transport in cases:
            flags = ["--layout", layout, "--grid", "4x8", "--epochs", 5, "--optimizer", "vogl"]
            self.train(birds(), *flags, model="alone")
            result = self.call("train", "data.csv", *flags, "-o", "model", ranks=ranks,
                               transport=transport)
            self.assertEqual(self.read("model"), self.read("alone"))
            self.assertEqual(result.stdout.count("Trained for"), 1)
            self.assertEqual(result.stderr.count(f"{ranks} ranks"), 1)
        self.assertEqual(self.call("predict", "model", "data.csv", ranks=2).stdout,
                         self.call("predict", "model", "data.csv").stdout)

    def test_only_the_first_rank_needs_the_files(self):
        flags = ["--optimizer", "adam", "--precision", "double", "--grid", "3x1"]
        self.train(birds(), *flags, "--epochs", 6, model="unbroken")
        self.train(birds(), *flags, "--epochs", 3, "--checkpoint", "state")
        (self.folder / "empty").mkdir()
        resume = ["train", "data.csv", "--resume", "state", "--epochs", 6, "-o", "model"]
        self.call(*resume, ":", "-n", 1, "-wdir", self.folder / "empty", program("nnsim"), *resume,
                  ranks=1)
        self.assertEqual(self.read("model"), self.read("unbroken"))

    def test_a_failure_gives_one_message(self):
        for flags, status in ((["absent.csv"], 1), (["--bogus"], 2)):
            result = self.fails("train", *flags, ranks=2, saying=flags, status=status, env=HURRY)
            self.assertEqual(result.stderr.count("nnsim: "), 1)

    def train_apart(self, *flags, first=(), second=(), before=(), **options):
        """Two ranks with the same flags and some of their own. `before` precedes the second."""
        command = [*GENERATED, *flags]
        return self.call(*command, *first, ":", "-n", 1, *before, program("nnsim"), *command,
                         *second, ranks=1, env=HURRY, **options)

    def assertTrainsWithPortableKernels(self, before):
        for flags in ["--optimizer", "vogl"], ["--hidden", 8, "--members", 2]:
            self.call(*GENERATED, *flags, "-o", "alone", env={"ARCH_KERNEL": "portable"})
            result = self.train_apart(*flags, "-o", "model", before=before)
            self.assertIn("portable kernel", result.stderr)
            self.assertEqual(self.read("model"), self.read("alone"))

    def test_the_kernels_that_one_rank_asks_for_serve_all(self):
        self.assertTrainsWithPortableKernels(["env", "ARCH_KERNEL=portable"])

    @needs_old_cpu
    def test_ranks_on_different_cpus_take_the_kernels_that_all_run(self):
        self.assertTrainsWithPortableKernels(OLD_CPU.split())

    def test_ranks_with_different_flags_are_refused(self):
        for flags in ["--seed", 3], ["--hidden", 7], ["--rate", 0.5], ["-o", "model"]:
            result = self.train_apart(second=flags, status=2)
            self.assertRegex(result.stderr, f"ranks differ in (--output|{flags[0]})")
        self.train_apart(first=["--workers", 1], second=["--workers", 2, "-q"])

    def test_a_rank_that_fails_alone_is_heard_and_ends_the_job(self):
        self.assertIn("rank 1: unknown flag", self.train_apart(second=["--bogus"], status=2).stderr)
        (self.folder / "empty").mkdir()
        result = self.train_apart("--model", "./" + self.write("machine", "base = cm5\n"),
                                  before=["-wdir", self.folder / "empty"], status=2)
        self.assertIn("./machine", result.stderr)

    def test_killing_a_rank_ends_the_job_and_spares_the_earlier_model(self):
        self.write("model", "earlier")
        job = self.start("train", self.write("data.csv", birds()), "--optimizer", "sgd", "--epochs",
                         10**7, "-o", "model", ranks=2, env=HURRY)
        self.await_line(job, "epoch")
        os.kill(descendants(job.pid)[-1], signal.SIGKILL)
        job.communicate(timeout=TIMEOUT)
        self.assertNotEqual(job.returncode, 0)
        self.assertEqual(self.read("model"), b"earlier")

    def peak_memory(self, *args, ranks):
        """Of the largest process."""
        job = self.start(*args, ranks=ranks)
        _, status, usage = os.wait4(job.pid, 0)
        self.assertEqual(status, 0, job.stderr.read())
        return usage.ru_maxrss

    @full_only
    def test_each_of_four_ranks_needs_under_two_fifths_of_the_memory(self):
        for rows, hidden, layout in ((64, "4096,4096", "spread"), (200000, 16, "spread"),
                                     (200000, 16, "replicated")):
            # Written by rows, since a child's peak starts at the size of this process.
            draw = random.Random(1)
            with open(self.folder / "data.idx", "wb") as data:
                data.write(struct.pack(">III", 0x802, rows, 400))
                data.writelines(draw.randbytes(400) for _ in range(rows))
            command = ["train", "data.idx", "--task", "regress", "--hidden", hidden, "--layout",
                       layout, "--grid", "4x8", "--optimizer", "vogl", "--epochs", 2, "-o", "model"]
            self.assertLess(self.peak_memory(*command, ranks=4),
                            0.4 * self.peak_memory(*command, ranks=0))
