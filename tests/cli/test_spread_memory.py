"""Nets and patterns are really spread: a rank of four needs a fraction of one process's memory."""

import array
import random
import struct
import subprocess
import sys

from support import ROOT, TIMEOUT, ProgramTest, full_only, needs_mpi, program

# Runs a program, and leaves its peak resident size in a file of its own.
MEASURE = """
import os, resource, subprocess, sys
status = subprocess.call(sys.argv[1:], close_fds=False)
with open(f"peak.{os.getpid()}", "w") as file:
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=file)
sys.exit(status)
"""


@needs_mpi
class SpreadMemory(ProgramTest):
    def write_patterns(self, rows, columns):
        """A .npy file of floats, in which 100 rows repeat."""
        header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {columns}), }}\n"
        draw = random.Random(1).random
        block = array.array("f", (draw() for _ in range(100 * columns))).tobytes()
        with open(self.folder / "data.npy", "wb") as file:
            file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
            file.writelines(block for _ in range(rows // 100))

    def peaks(self, ranks, *args):
        """As on separate hosts: a page that ranks share would be resident in each of them."""
        launcher = [ROOT / "tests/support/launch", str(ranks), "tcp"] if ranks > 1 else []
        result = subprocess.run(
            [*launcher, sys.executable, "-c", MEASURE, program("nnsim"), "train", "data.npy",
             "--grid", "4x8", "--optimizer", "vogl", "--epochs", "2", *args],
            cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT)
        self.assertEqual(result.returncode, 0, result.stderr)
        files = list(self.folder.glob("peak.*"))
        peaks = [int(file.read_text()) for file in files]
        for file in files:
            file.unlink()
        self.assertEqual(len(peaks), ranks)
        return peaks

    def compare(self, *args):
        [alone] = self.peaks(1, *args, "-o", "alone")
        shares = self.peaks(4, *args, "-o", "ranks")
        self.assertLess(max(shares), 0.4 * alone, f"{shares} KiB against {alone}")
        self.assertTrue(self.read("alone") == self.read("ranks"))

    def test_a_wide_net_is_loaded_trained_and_saved_in_parts(self):
        self.write_patterns(100, 9)
        self.call("train", "data.npy", "--hidden", "4096,4096", "--epochs", 1, "-o", "start",
                  "--optimizer", "vogl")
        self.compare("--layout", "spread", "--init", "start")

    @full_only
    def test_many_patterns_are_spread_in_either_layout(self):
        self.write_patterns(400000, 201)
        for layout in "spread", "replicated":
            with self.subTest(layout):
                self.compare("--layout", layout, "--hidden", "16", "--optimizer", "vogl")
