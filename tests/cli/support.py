"""What the tests of programs and examples share.

BUILD in the environment names the build folder, DATA the folder of public data, and MPIRUN the
launcher. A test runs in a scratch folder of its own, so plain file names serve.
"""

import json
import os
import shlex
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
DATA = ROOT / os.environ["DATA"] if os.environ.get("DATA") else None
MPIRUN = os.environ.get("MPIRUN") or "mpirun"
CC = shlex.split(os.environ.get("CC") or "cc")
FULL = os.environ.get("TEST_FULL", "") not in ("", "0")
TIMEOUT = 1800  # only a hang reaches this, however busy the machine


def program(name):
    """The path of a program or an example."""
    path = BUILD / "bin" / name
    return path if path.exists() else BUILD / "examples" / name


def built_with_mpi():
    path = program("nnsim")
    return path.exists() and b"MPI_Init" in path.read_bytes()


needs_data = unittest.skipUnless(DATA and DATA.is_dir(), "DATA does not name the public data")
needs_mpi = unittest.skipUnless(shutil.which(MPIRUN) and built_with_mpi(), "no MPI")
OLD_CPU = "qemu-x86_64 -cpu Nehalem"  # has no AVX
needs_old_cpu = unittest.skipUnless(shutil.which("qemu-x86_64") and os.uname().machine == "x86_64",
                                    "needs qemu-user on x86-64")
full_only = unittest.skipUnless(FULL, "part of make test-full")
SANITIZED = "-fsanitize" in os.environ.get("TEST_CC", "")
unsanitized = unittest.skipIf(SANITIZED, "a sanitized build")


def output_of(*command, **options):
    """What a command prints. It is a test's failure if the command fails."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, **options)
    if result.returncode:
        raise AssertionError(f"{shlex.join(result.args)}\n{result.stdout}{result.stderr}")
    return result.stdout


def npy_bytes(rows):
    """A .npy file of doubles with these rows."""
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({len(rows)}, {len(rows[0])}), }}"
    header += " " * (-(len(header) + 11) % 64) + "\n"
    values = [value for row in rows for value in row]
    return (b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode()
            + struct.pack(f"<{len(values)}d", *values))


class ProgramTest(unittest.TestCase):
    """Runs `self.program` in a scratch folder, `self.folder`."""

    program = "nnsim"

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        """Writes bytes, text, or a list of rows as CSV. Returns the name."""
        if isinstance(content, list):
            content = "".join(",".join(map(str, row)) + "\n" for row in content)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def market(self, rows):
        """Writes these rows as a.mtx, a Matrix Market array. Returns the name."""
        values = "".join(f"{value!r}\n" for column in zip(*rows) for value in column)
        return self.write("a.mtx", "%%MatrixMarket matrix array real general\n"
                          f"{len(rows)} {len(rows[0]) if rows else 0}\n{values}")

    def read(self, name):
        return (self.folder / name).read_bytes()

    def start(self, *args, env=None, ranks=0, transport="shm", launcher=(), **popen):
        """Starts the program, under the launcher if ranks is given. The test's end stops it."""
        command = [str(program(self.program)), *map(str, args)]
        if ranks:
            launch = [str(ROOT / "tests/support/launch"), str(ranks), transport, *launcher]
            command = launch + command
        streams = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process = subprocess.Popen(command, cwd=self.folder, encoding="utf-8", errors="replace",
                                   env={**os.environ, **(env or {})},
                                   **{**streams, **popen})
        self.addCleanup(stop, process)
        return process

    def call(self, *args, status=0, input=None, **options):
        """Runs the program to its end and checks its exit status, unless that is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*args, **options)
        stdout, stderr = process.communicate(input, timeout=TIMEOUT)
        if status is not None:
            self.assertEqual(process.returncode, status, f"{shlex.join(process.args)}\n{stderr}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def each_rank(self, *commands):
        """Runs a shell command as each rank, with the program as "$0". The launcher sees no
        failure, and so ends no rank early. Returns their exit statuses, and stderr."""
        cases = "".join(f'{rank}) {command}; echo $? >status{rank};; '
                        for rank, command in enumerate(commands))
        path, self.program = program(self.program), "/bin/sh"
        result = self.call("-c", f"case ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} in {cases}esac", path,
                           ranks=len(commands))
        self.program = path
        return [int(self.read(f"status{rank}")) for rank in range(len(commands))], result.stderr

    def json(self, *args, **options):
        """The object that the program prints with --json."""
        return json.loads(self.call(*args, "--json", **options).stdout, parse_constant=self.fail)

    def fails(self, *args, saying, status=1, **options):
        """Checks that the program fails, and that its message holds all the words in saying."""
        result = self.call(*args, status=status, **options)
        for word in [saying] if isinstance(saying, str) else saying:
            self.assertIn(word, result.stderr)
        return result


def stop(process):
    """Ends a process gently first, so that a launcher can end its ranks."""
    with process:
        process.terminate()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
