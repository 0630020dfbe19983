"""Compares the speed of networks with peers, by running the contenders in turn.

A ratio is the median over the rounds, with the lowest and highest in brackets.
PyTorch and NumPy are those of the Python that runs this file.
"""

import argparse
import array
import functools
import importlib.util
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, NamedTuple, Sequence

PEERS = Path(__file__).with_name("network_peers.py")
FASHION = Path("/usr/share/datasets/fashion-mnist")
CORES = len(os.sched_getaffinity(0))

NETS = [
    ("32,32,32", 4096),
    ("128,128,128", 4096),
    ("512,512,512", 4096),
    ("2048,2048,2048", 512),
    ("203,80,26", 5120),
    ("512,64,512", 4096),
    ("234,1024,61", 4096),
]
ONLINE_NETS = [f"{n},{n},{n}" for n in (32, 64, 128, 256, 512)] + ["203,80,26"]
SCALING = [(width, batch) for width in (8, 32, 128, 512) for batch in (1, 8, 32, 128, 1024)]


class Skipped(Exception):
    """A section lacks a peer or its data."""


class Process(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def run(*command: object) -> Process:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return Process(output.read(), seconds, usage.ru_maxrss / 1024)


def have_torch() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "numpy"))


class PythonPeers:
    """One process serves all rounds. It is stopped between them, so its threads cannot spin."""

    def __init__(self) -> None:
        # Otherwise each large tensor is mapped and faulted in afresh.
        keep_memory = {f"MALLOC_{limit}_THRESHOLD_": str(1 << 30) for limit in ("MMAP", "TRIM")}
        self.child = subprocess.Popen(
            [sys.executable, str(PEERS), "serve"], env=keep_memory | dict(os.environ),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self) -> "PythonPeers":
        print(self.answer())
        return self

    def __exit__(self, *exception: object) -> None:
        self.child.kill()
        self.child.wait()

    def answer(self) -> str:
        assert self.child.stdout
        line: str = self.child.stdout.readline()
        if not line:
            sys.exit(f"{PEERS.name} ended early")
        self.child.send_signal(signal.SIGSTOP)
        return line.strip()

    def mcups(self, *question: object) -> float:
        self.child.send_signal(signal.SIGCONT)
        print(*question, file=self.child.stdin, flush=True)
        return float(self.answer())


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [a / b for a, b in zip(numerators, denominators)]


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


def figure(values: Sequence[float]) -> str:
    return f"{statistics.median(values):,.0f}"


def row(label: str, *cells: str) -> None:
    print(f"{label.replace(',', '-'):<20}" + "".join(f" {cell:>19}" for cell in cells), flush=True)


def weights(layers: str) -> int:
    widths = [int(width) for width in layers.split(",")]
    return sum(a * b for a, b in zip(widths, widths[1:]))


def flops_per_update(layers: str) -> float:
    """Six for each weight, but the first layer passes nothing back."""
    return 6 - 2 * weights(",".join(layers.split(",")[:2])) / weights(layers)


def write_npy(path: Path, rows: Sequence[Sequence[float]]) -> Path:
    shape = (len(rows), len(rows[0]))
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}".ljust(117) + "\n"
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
        for values in rows:
            array.array("f", values).tofile(file)
    return path


def public_data(name: str) -> Path:
    path = Path(os.environ.get("DATA", ""), name)
    if "DATA" not in os.environ or not path.exists():
        raise Skipped(f"DATA does not name a folder with {name}")
    return path


def nettalk_patterns(count: int) -> tuple[list[list[float]], list[list[float]]]:
    """Windows of seven letters, one of 29 inputs set for each, and the middle one's phoneme."""
    lines = public_data("nettalk/nettalk.data").read_text("latin-1").splitlines()
    inputs: list[list[float]] = []
    targets: list[list[float]] = []
    for word, phonemes, *_ in (line.split("\t") for line in lines if line.count("\t") == 3):
        letters = [26] * 3 + [(ord(letter) - ord("a")) % 26 for letter in word] + [26] * 3
        for i, phoneme in enumerate(phonemes[:len(word)]):
            inputs.append([float(j % 29 == letters[i + j // 29]) for j in range(203)])
            targets.append([float(j == ord(phoneme) % 26) for j in range(26)])
        if len(inputs) >= count:
            break
    return inputs[:count], targets[:count]


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.nnsim = options.build / "bin" / "nnsim"

    def in_turn(self, *contenders: Callable[[], Any], rounds: int = 0) -> list[list[Any]]:
        """Returns each contender's results."""
        results = [[run() for run in contenders] for _ in range(rounds or self.options.rounds)]
        return [list(column) for column in zip(*results)]

    def chosen(self, layers: str) -> bool:
        return not self.options.layers or layers in self.options.layers

    def mcups(self, layers: str, patterns: int, *flags: object) -> float:
        report = run(self.nnsim, "bench", "--json", "--layers", layers, "--patterns", patterns,
                     "--seconds", self.options.seconds, *flags)
        return float(json.loads(report.output)["mcups"])

    def peak(self) -> float:
        """Of one core, in MFLOP/s."""
        gflops = float(run(self.options.build / "bench" / "network_peak").output)
        return 1000 * gflops or float("nan")

    @functools.cached_property
    def best_peak(self) -> float:
        return max(self.peak() for _ in range(3))

    def share(self, mcups: Sequence[float], flops: float, cores: int = CORES) -> str:
        """Of the peak of so many cores, at so many operations for each weight and pattern."""
        return f"{statistics.median(mcups) * flops / (cores * self.best_peak):.0%}"

    def fann(self, *arguments: object) -> list[float]:
        program = self.options.build / "bench" / "network_fann"
        if not program.exists():
            raise Skipped("FANN is not installed")
        return list(map(float, run(program, *arguments, self.options.seconds).output.split()))

    def train(self, inputs: Path, targets: Path, *flags: object) -> Process:
        return run(self.nnsim, "train", inputs, "--targets", targets, "--json", *flags)

    def against_python(self, *flags: object) -> None:
        if not have_torch():
            raise Skipped("this Python lacks PyTorch; name another with PYTHON=")
        seconds = self.options.seconds
        to_torch, to_best = [], []
        with PythonPeers() as peers:
            row("net/patterns", "MCUPS", "of peak", "PyTorch", "NumPy", "to PyTorch", "to the best")
            for layers, patterns in (net for net in NETS if self.chosen(net[0])):
                ours, torch, numpy = self.in_turn(
                    lambda: self.mcups(layers, patterns, *flags),
                    lambda: peers.mcups("torch", layers, patterns, seconds),
                    lambda: peers.mcups("numpy", layers, patterns, seconds))
                to_torch.append(ratios(ours, torch))
                to_best.append(ratios(ours, max(torch, numpy, key=statistics.median)))
                row(f"{layers}/{patterns}", figure(ours),
                    self.share(ours, flops_per_update(layers)), figure(torch), figure(numpy),
                    spread(to_torch[-1]), spread(to_best[-1]))
        means = (statistics.geometric_mean(map(statistics.median, r)) for r in (to_torch, to_best))
        row("geometric mean", "", "", "", "", *(f"{mean:.2f}" for mean in means))

    def batch(self) -> None:
        """Full batches in the default layout, on all cores"""
        self.against_python()

    def grid(self) -> None:
        """Full batches in the spread layout on 4x8, on all cores"""
        self.against_python("--layout", "spread", "--grid", "4x8")

    def core(self) -> None:
        """Full batches on one core, as a share of its FMA peak"""
        row("net/patterns", "MCUPS", "peak MFLOP/s", "share")
        for layers, patterns in (net for net in NETS if self.chosen(net[0])):
            ours, peak = self.in_turn(lambda: self.mcups(layers, patterns, "--grid", "1x1"),
                                      self.peak)
            flops = [mcups * flops_per_update(layers) for mcups in ours]
            row(f"{layers}/{patterns}", figure(ours), figure(peak), spread(ratios(flops, peak)))

    def online(self) -> None:
        """On-line training with momentum"""
        row("net", "MCUPS", "of one core's peak", "FANN", "ratio")
        for layers in filter(self.chosen, ONLINE_NETS):
            ours, fann = self.in_turn(lambda: self.mcups(layers, 256, "--batch", 1),
                                      lambda: self.fann("online", *layers.split(","))[0])
            row(layers, figure(ours), self.share(ours, flops_per_update(layers), 1), figure(fann),
                spread(ratios(ours, fann)))

    def fashion(self) -> None:
        """Fashion-MNIST: 784-256-128-10, ReLU, Adam, batch 128, 10 epochs, whole process"""
        if not have_torch() or not FASHION.exists():
            raise Skipped("it needs PyTorch and Debian's dataset-fashion-mnist")
        ours, torch = self.in_turn(
            lambda: self.train(
                FASHION / "train-images-idx3-ubyte.gz", FASHION / "train-labels-idx1-ubyte.gz",
                "--test", FASHION / "t10k-images-idx3-ubyte.gz",
                "--test-targets", FASHION / "t10k-labels-idx1-ubyte.gz", "--hidden", "256,128",
                "--activation", "relu", "--optimizer", "adam", "--batch", 128, "--epochs", 10),
            lambda: run(sys.executable, PEERS, "fashion", FASHION, 10),
            rounds=min(self.options.rounds, 5))
        layers = "784,256,128,10"
        row("", "seconds", "MB", "accuracy", "of peak")
        for name, runs, accuracy in (("nnsim", ours, json.loads(ours[0].output)["test_accuracy"]),
                                     ("PyTorch", torch, float(torch[0].output))):
            mcups = [10 * 60000 * weights(layers) / r.seconds / 1e6 for r in runs]
            row(name, spread([r.seconds for r in runs]), figure([r.megabytes for r in runs]),
                f"{accuracy:.1%}", self.share(mcups, flops_per_update(layers)))
        row("PyTorch to nnsim", spread([b.seconds / a.seconds for a, b in zip(ours, torch)]),
            spread([b.megabytes / a.megabytes for a, b in zip(ours, torch)]))

    def sparse(self) -> None:
        """NETtalk's windows, against the same with every zero made 0.001; not dense MCUPS"""
        inputs, targets = nettalk_patterns(5120)
        wanted = write_npy(self.folder / "phonemes.npy", targets)
        zeros = write_npy(self.folder / "sparse.npy", inputs)
        filled = write_npy(self.folder / "dense.npy", [[x or 0.001 for x in r] for r in inputs])

        def mcups(path: Path) -> float:
            report = self.train(path, wanted, "--hidden", 80, "--scale", "none", "--loss", "mse",
                                "--output-activation", "tanh", "--optimizer", "sgd",
                                "--batch", "all", "--epochs", 200)
            return float(json.loads(report.output)["mcups"])

        skipping, dense = self.in_turn(lambda: mcups(zeros), lambda: mcups(filled))
        row("net/patterns", "skipping zeros", "dense", "dense, of peak", "ratio")
        row("203,80,26/5120", figure(skipping), figure(dense),
            self.share(dense, flops_per_update("203,80,26")), spread(ratios(skipping, dense)))

    def predict(self) -> None:
        """Predicting one row from C"""
        inputs, targets = (
            write_npy(self.folder / f"{n}.npy", [random.sample(range(n), n) for _ in range(8)])
            for n in (203, 26))
        model = self.folder / "model"
        self.train(inputs, targets, "--hidden", 80, "--output-activation", "tanh", "--epochs", 1,
                   "--optimizer", "sgd", "-o", model)
        ours, fann = zip(*self.in_turn(lambda: self.fann("row", model))[0])
        share = self.share([1000 * weights("203,80,26") / ns for ns in ours], 2, 1)
        row("net", "ns", "of one core's peak", "FANN", "ratio")
        row("203,80,26", figure(ours), share, figure(fann), spread(ratios(fann, ours)))

    def scaling(self) -> None:
        """Default settings against one node on one worker"""
        row("net/batch", "MCUPS", "of peak", "one core", "ratio")
        for layers, batch in ((f"{n},{n},{n}", batch) for n, batch in SCALING):
            if self.chosen(layers):
                task = (layers, 1024, "--batch", batch)
                every, one = self.in_turn(lambda: self.mcups(*task),
                                          lambda: self.mcups(*task, "--grid", "1x1"))
                row(f"{layers}/{batch}", figure(every),
                    self.share(every, flops_per_update(layers)), figure(one),
                    spread(ratios(every, one)))

    def iris(self) -> None:
        """One plain net on iris, whole process"""
        command = (self.nnsim, "train", public_data("csv/iris.data"), "-o", self.folder / "iris",
                   "--optimizer", "vogl")
        row("ms", spread(self.in_turn(lambda: 1000 * run(*command).seconds)[0]))


SECTIONS = {
    section.__name__: section
    for section in (Bench.batch, Bench.grid, Bench.core, Bench.online, Bench.fashion, Bench.sparse,
                    Bench.predict, Bench.scaling, Bench.iris)
}


def main() -> None:
    listing = "".join(f"\n  {name:<9}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog="sections:" + listing,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.2, help="for each turn")
    parser.add_argument("--layers", action="append", help="only this net, such as 203,80,26")
    options = parser.parse_args()
    for name in options.sections:
        if name not in SECTIONS:
            parser.error(f"no section is called {name}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sections or SECTIONS:
            print(f"\n== {SECTIONS[name].__doc__}", flush=True)
            try:
                SECTIONS[name](Bench(options, Path(folder)))
            except Skipped as reason:
                print(f"skipped: {reason}")


if __name__ == "__main__":
    main()
