"""The commands in the manual run as printed, and print what the manual says.

Each page gets a scratch folder that looks like the top of the sources, with ARCH installed, and
its fenced blocks are taken in order:

    sh        has commands, each of which must succeed.
    console   has commands after "$ ", each followed by its output. There "..." stands for any
              text, and the amount of white space does not matter.
    c         is saved as a file if its first line is a comment such as /* first.c */.

A block marked "sh slow" or "console slow" runs only under TEST_FULL=1, and a command that uses
$DATA only if that is set. Python's blocks are run by tests/python/test_package.py.
"""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import support
from manual_support import PAGES, blocks, commands
from support import BUILD, ROOT, output_of
from test_install import ENV, make

# The commands that are not run here, and why. Of make's, the targets must at least exist.
NOT_RUN = {
    r"^make\b": "it would build, test or benchmark from within a test",
    r"^sudo ": "it needs root",
    r"^pip install": "it would change the user's Python; test_package.py installs the wheel",
    r"\bbuild/tests/": "it is the C suites, which make test runs itself",
    r"\byour-program\b": "the program is the reader's own; test_pblas.py links and preloads one",
}

# The commands that are run only if these programs are installed.
NEEDS = {r"\bgdb ": ["gdb"], r"^man ": ["man", "doxygen"]}

MEASURES = r"nnsim (bench|tables)(?!.*--model)"  # these print times, so their digits differ
ROUNDS = r"nnsim (train|predict|eval)|examples/(solve|regression|components)"
KERNEL = "avx512"  # of the manual's outputs; on other kernels, the digits of ROUNDS differ
USES_LIBM = r"examples/tokamak"  # its digits follow the C library too
FIGURE = r"(replicated|spread) \d+x\d+|\d+(\.\d+)?(e[-+]\d+)?"  # which layout wins varies too

# The manual promises two cores, where a launcher refuses more ranks than that.
MPIRUN = """#!/bin/sh
[ "$1" = -n ] && [ "$2" -le 2 ] || { echo "mpirun needs -n 1 or -n 2 here" >&2; exit 1; }
ranks=$2 && shift 2 && exec "$LAUNCH" "$ranks" shm "$@"
"""


def matches(shown, printed, digits=True):
    def plain(text):
        return " ".join((text if digits else re.sub(FIGURE, "0", text)).split())
    pieces = [re.escape(plain(piece)) for piece in shown.split("...")]
    return re.fullmatch(".*".join(pieces), plain(printed)) is not None


class Reading(unittest.TestCase):
    def test_commands_are_told_from_their_output(self):
        block = "$ a \\\n  b\nout\n$ cat <<END\n$ x\nEND\n$ awk '1\n2'\n"
        self.assertEqual(commands("console", block),
                         [("a \\\n  b", "out\n"), ("cat <<END\n$ x\nEND", ""), ("awk '1\n2'", "")])
        self.assertEqual(commands("sh", "a  # it's a\nb\n"), [("a  # it's a", None), ("b", None)])

    def test_only_dots_and_white_space_are_free(self):
        self.assertTrue(matches("a  1.5\n...\nz\n", "a 1.5\nb\nc\nz\n"))
        self.assertFalse(matches("a 1.5\n", "a 1.5\nb\n"))
        self.assertFalse(matches("a 1.5\n", "a 1.6\n"))
        self.assertTrue(matches("a 1.5\n", "a 20\n", digits=False))
        self.assertTrue(matches("9 replicated 1x2\n", "10 spread 4x8\n", digits=False))
        self.assertFalse(matches("a 1.5\n", "b 1.5\n", digits=False))


@support.unsanitized
class Commands(support.ProgramTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        prefix = Path(scratch.name)
        make("install", PREFIX=prefix)
        (prefix / "bin/mpirun").write_text(MPIRUN)
        (prefix / "bin/mpirun").chmod(0o755)
        cls.launcher = support.built_with_mpi() and shutil.which(support.MPIRUN)
        cls.env = {**ENV, "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
                   "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"), "MPIRUN": cls.launcher or "",
                   "LAUNCH": str(ROOT / "tests/support/launch"), "DATA": str(support.DATA or "")}
        cls.targets = re.findall(r"^([\w-]+):", make("--print-data-base", "help"), re.MULTILINE)
        cls.same_kernel = f"{KERNEL} kernel" in output_of(
            support.program("nnsim"), "bench", "--layers", "2,2", "--repetitions", 1)

    def check_command(self, folder, command, shown):
        if re.match(r"(\w+=\S+ |sudo )*make ", command):
            words = command.partition("#")[0].partition("make ")[2].split()
            for target in [word for word in words if re.fullmatch(r"\w[\w-]*", word)]:
                self.assertIn(target, self.targets)
        if (any(re.search(pattern, command) for pattern in NOT_RUN)
                or any(re.search(pattern, command) and not all(map(shutil.which, programs))
                       for pattern, programs in NEEDS.items())
                or "$DATA" in command and not support.DATA
                or "mpirun" in command and not self.launcher):
            return
        result = subprocess.run(["sh", "-c", command], cwd=folder, env=self.env, encoding="utf-8",
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, timeout=support.TIMEOUT)
        self.assertEqual(result.returncode, 0, result.stdout)
        varying = [MEASURES, USES_LIBM] + ([] if self.same_kernel else [ROUNDS])
        digits = not re.search("|".join(varying), command)
        if shown is not None and not matches(shown, result.stdout, digits):
            self.fail(f"the manual shows\n{shown}but the command prints\n{result.stdout}")

    def test_every_page(self):
        for page in PAGES:
            folder = Path(tempfile.mkdtemp(dir=self.folder))
            (folder / "build").symlink_to(BUILD)
            (folder / "examples").symlink_to(ROOT / "examples")
            for language, slow, block in blocks(page):
                if language == "c" and (name := re.match(r"/\* (\w+\.c) \*/\n", block)):
                    (folder / name[1]).write_text(block, "utf-8")
                for command, shown in commands(language, block) if support.FULL or not slow else []:
                    with self.subTest(page=str(page.relative_to(ROOT)), command=command):
                        self.check_command(folder, command, shown)
