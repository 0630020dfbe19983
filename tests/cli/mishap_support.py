"""Every command of nnsim that writes, on tiny inputs, and the means to make it go wrong."""

import functools
import os
import resource
import shlex
import tempfile

from nnsim_support import NnsimTest, birds
from support import ROOT, output_of

# Each of these writes the file "out", with the same bytes every time.
TRAIN = "train data.csv --epochs 2 --hidden 3 --grid 1x2"
WRITERS = [
    f"{TRAIN} -o out --test data.csv",
    f"{TRAIN} --checkpoint out --class-weights gull=2",
    f"{TRAIN} --plot out --validation 0.2",
    "train data.csv --resume state --epochs 3 -o out",
    "predict model data.csv --probabilities --keep 2 -o out",
    "export model -o out",
    "memory store bits -o out",
    "memory recall memory bits -o out",
    "memory capacity --bits 16 --noisy-cues --plot out",
    "memory times --bits 64 --nodes 1,2 --model-only --plot out",
    "tables --table 2 --widths 8 --patterns 32 --grid 1x2 --model-only --plot out",
]
# These print, with or without --json. What the steady ones print holds no timing.
STEADY_PRINTERS = [
    "predict model data.csv --probabilities",
    "eval model data.csv",
    "info model",
    "memory recall memory bits",
    "memory capacity --bits 16",
    "memory times --bits 64 --nodes 1,2 --model-only",
    "tables --table 2 --widths 8 --patterns 32 --grid 1x2 --model-only",
]
PRINTERS = STEADY_PRINTERS + [TRAIN, "bench --layers 2,2 --patterns 8 --repetitions 1"]


def limit(kind, size):
    """For preexec_fn. The limit on processor time ends a process that spins."""
    def apply():
        resource.setrlimit(kind, (size, size))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    return apply


@functools.cache
def preload_folder():
    folder = tempfile.TemporaryDirectory()
    output_of(*shlex.split(os.environ.get("CC") or "cc"), "-shared", "-fPIC", "-D_GNU_SOURCE",
              "-I.", "-ftls-model=initial-exec", "-Wl,--wrap=mmap,--wrap=pthread_create",
              "tests/stress/mishaps.c", "tests/support/allocation.c", "-o",
              f"{folder.name}/mishaps.so", cwd=ROOT)
    return folder


def mishap(**settings):
    """The environment for what tests/stress/mishaps.c offers. Not for a sanitized build."""
    return {"LD_PRELOAD": f"{preload_folder().name}/mishaps.so",
            **{name: str(value) for name, value in settings.items()}}


class MishapTest(NnsimTest):
    def setUp(self):
        super().setUp()
        self.train(birds(12), "--epochs", 2, "--hidden", 3, "--grid", "1x2", "--checkpoint",
                   "state")
        self.call("memory", "store", self.write("bits", "10100110\n11110000\n"), "-o", "memory")
        self.write("out", "earlier")
        self.files = os.listdir(self.folder)

    def written_by(self, line):
        """The bytes that a command writes when nothing goes wrong."""
        self.call(*line.split())
        written = self.read("out")
        self.write("out", "earlier")
        self.assertNotEqual(written, b"earlier")
        return written

    def assertNothingWritten(self):
        self.assertEqual(self.read("out"), b"earlier")
        self.assertFiles(*self.files)
