"""Compares the speed of networks with peers, by running the contenders in turn.

A ratio is the median over the rounds, with the lowest and highest in brackets.
PyTorch, JAX and NumPy are those of the Python that runs this file.
"""

import argparse
import array
import contextlib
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
from typing import Any, Callable, Iterator, NamedTuple, Sequence

PEERS = Path(__file__).with_name("network_peers.py")
FASHION = Path("/usr/share/datasets/fashion-mnist")
CORES = len(os.sched_getaffinity(0))
PEER_NAMES = {"torch": "PyTorch", "jax": "JAX", "numpy": "NumPy"}
PRECISIONS = ("float", "fixed16")

NETS = [
    ("32,32,32", 4096),
    ("128,128,128", 4096),
    ("512,512,512", 4096),
    ("2048,2048,2048", 512),
    ("203,80,26", 5120),
    ("512,64,512", 4096),
    ("234,1024,61", 4096),
]
WHOLE_NETS, WHOLE_EPOCHS = [("700,900,100", 2000)], 25
ONLINE_NETS = [(f"{n},{n},{n}", 256) for n in (32, 64, 128, 256, 512)] + [("203,80,26", 256)]
SCALING_NETS = [(f"{n},{n},{n}", 1024) for n in (8, 32, 128, 512)]
SCALING_BATCHES = (1, 8, 32, 128, 1024)

Net = tuple[str, int]  # its widths, and the patterns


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


def installed(*peers: str) -> list[str]:
    """Those of the peers that this Python has, which must be some."""
    found = [peer for peer in peers if importlib.util.find_spec(peer)]
    lacking = ", ".join(PEER_NAMES[peer] for peer in peers if peer not in found)
    if not found:
        raise Skipped(f"this Python lacks {lacking}; name another with PYTHON=")
    if lacking:
        print(f"This Python lacks {lacking}, so the best peer may be missing.")
    return found


class Peer:
    """One process serves all rounds. It is stopped between them, so its threads cannot spin."""

    def __init__(self, module: str) -> None:
        # Otherwise each large tensor is mapped and faulted in afresh.
        keep_memory = {f"MALLOC_{limit}_THRESHOLD_": str(1 << 30) for limit in ("MMAP", "TRIM")}
        self.name = PEER_NAMES[module]
        self.child = subprocess.Popen(
            [sys.executable, str(PEERS), "serve", module], env=keep_memory | dict(os.environ),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def end(self) -> None:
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


@contextlib.contextmanager
def serving(modules: Sequence[str]) -> Iterator[list[Peer]]:
    peers = [Peer(module) for module in modules]
    try:
        print(", ".join(f"{peer.name} {peer.answer()}" for peer in peers))
        yield peers
    finally:
        for peer in peers:
            peer.end()


def fastest(speeds: Sequence[list[float]]) -> list[float]:
    return max(speeds, key=statistics.median)


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [a / b for a, b in zip(numerators, denominators)]


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


def figure(values: Sequence[float]) -> str:
    return f"{statistics.median(values):,.0f}"


def row(label: str, *cells: str) -> None:
    print(f"{label.replace(',', '-'):<20}" + "".join(f" {cell:>17}" for cell in cells), flush=True)


def means_row(columns: Sequence[Sequence[Sequence[float]]], blanks: int) -> None:
    """The geometric mean of each column's medians, after so many empty cells."""
    means = (statistics.geometric_mean(map(statistics.median, column)) for column in columns)
    row("geometric mean", *[""] * blanks, *(f"{mean:.2f}" for mean in means))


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


def fashion_task() -> list[object]:
    """What nnsim train is told."""
    if not FASHION.exists():
        raise Skipped("it needs Debian's dataset-fashion-mnist")
    return [FASHION / "train-images-idx3-ubyte.gz",
            "--targets", FASHION / "train-labels-idx1-ubyte.gz",
            "--test", FASHION / "t10k-images-idx3-ubyte.gz",
            "--test-targets", FASHION / "t10k-labels-idx1-ubyte.gz"]


def nettalk_words() -> list[list[tuple[list[int], int]]]:
    """For each letter of each word, the window of seven around it, and its phoneme."""
    lines = public_data("nettalk/nettalk.data").read_text("latin-1").splitlines()
    words = []
    for word, phonemes, *_ in (line.split("\t") for line in lines if line.count("\t") == 3):
        letters = [26] * 3 + [(ord(letter) - ord("a")) % 26 for letter in word] + [26] * 3
        words.append([(letters[i:i + 7], ord(sound))
                      for i, sound in enumerate(phonemes[:len(word)])])
    return words


def nettalk_patterns(count: int) -> tuple[list[list[float]], list[list[float]]]:
    """The first windows, with one of 29 inputs set for each letter, and 26 targets."""
    windows = [window for word in nettalk_words() for window in word][:count]
    return ([[float(j % 29 == letters[j // 29]) for j in range(203)] for letters, _ in windows],
            [[float(j == sound % 26) for j in range(26)] for _, sound in windows])


def nettalk_task(folder: Path) -> list[object]:
    """What nnsim train is told, to learn the phonemes with every fifth word kept for the test."""
    words = nettalk_words()
    for name, is_test in (("train.csv", False), ("test.csv", True)):
        with (folder / name).open("w") as file:
            print(*(f"letter{i}" for i in range(7)), "phoneme", sep=",", file=file)
            for word in (word for i, word in enumerate(words) if (i % 5 == 0) == is_test):
                for letters, sound in word:
                    print(*(f"l{letter}" for letter in letters), f"p{sound}", sep=",", file=file)
    return [folder / "train.csv", "--test", folder / "test.csv"]


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.nnsim = options.build / "bin" / "nnsim"

    def in_turn(self, *contenders: Callable[[], Any], rounds: int = 0) -> list[list[Any]]:
        """Returns each contender's results."""
        results = [[run() for run in contenders] for _ in range(rounds or self.options.rounds)]
        return [list(column) for column in zip(*results)]

    def nets(self, listed: list[Net]) -> list[Net]:
        """Those that --layers gives, or else the listed ones."""
        asked = [text.replace("-", ",").partition("/") for text in self.options.layers or ()]
        return [(layers, int(patterns or dict(listed).get(layers, listed[0][1])))
                for layers, _, patterns in asked] or listed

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

    def adam(self, task: Sequence[object], precision: str, *flags: object) -> Process:
        return run(self.nnsim, "train", *task, "--json", "--hidden", "256,128", "--activation",
                   "relu", "--optimizer", "adam", "--batch", 128, "--epochs", 10,
                   "--precision", precision, *flags)

    def against(self, peers: list[Peer], net: Net,
                *ours: Callable[[], float]) -> tuple[list[list[float]], list[list[float]]]:
        """The MCUPS of our contenders, and those of the peers."""
        theirs = (functools.partial(peer.mcups, *net, self.options.seconds) for peer in peers)
        speeds = self.in_turn(*ours, *theirs)
        return speeds[:len(ours)], speeds[len(ours):]

    def batch(self) -> None:
        """Full batches in the default layout, on all cores, against the best peer"""
        precisions = self.options.precisions
        to_float = [f"{name}/float" for name in precisions[1:]]
        table = []
        with serving(installed(*self.options.peers)) as peers:
            row("net/patterns", "float, of peak", *precisions, *(peer.name for peer in peers),
                *(f"{name}/best" for name in precisions), *to_float)
            for layers, patterns in self.nets(NETS):
                ours, theirs = self.against(peers, (layers, patterns), *(
                    functools.partial(self.mcups, layers, patterns, "--precision", name)
                    for name in precisions))
                table.append([ratios(speeds, fastest(theirs)) for speeds in ours]
                             + [ratios(speeds, ours[0]) for speeds in ours[1:]])
                row(f"{layers}/{patterns}", self.share(ours[0], flops_per_update(layers)),
                    *map(figure, ours + theirs), *map(spread, table[-1]))
        means_row(list(zip(*table)), 1 + len(precisions) + len(peers))

    def grid(self) -> None:
        """Full batches in the spread layout on 4x8, on all cores"""
        table = []
        with serving(installed(*self.options.peers)) as peers:
            names = [peer.name for peer in peers]
            row("net/patterns", "of peak", "MCUPS", *names, *(f"to {name}" for name in names))
            for layers, patterns in self.nets(NETS):
                (ours,), theirs = self.against(peers, (layers, patterns), lambda: self.mcups(
                    layers, patterns, "--layout", "spread", "--grid", "4x8"))
                table.append([ratios(ours, speeds) for speeds in theirs])
                row(f"{layers}/{patterns}", self.share(ours, flops_per_update(layers)),
                    *map(figure, [ours, *theirs]), *map(spread, table[-1]))
        means_row(list(zip(*table)), 2 + len(peers))

    def whole(self) -> None:
        """The whole process of 25 full-batch epochs, against as many warm steps of each peer"""
        with serving(installed(*self.options.peers)) as peers:
            names = [peer.name for peer in peers]
            row("net/patterns", "ms", "ms in steps", *names, *(f"to {name}" for name in names))
            for layers, patterns in self.nets(WHOLE_NETS):
                first, *hidden, last = layers.split(",")
                inputs, targets = (write_npy(self.folder / f"{name}.npy", [
                    [random.uniform(-1, 1) for _ in range(int(width))] for _ in range(patterns)])
                    for name, width in (("inputs", first), ("targets", last)))
                millions = WHOLE_EPOCHS * weights(layers) * patterns / 1e6
                ours, theirs = self.against(
                    peers, (layers, patterns),
                    lambda: millions / self.train(
                        inputs, targets, "--hidden", ",".join(hidden) or "none", "--loss", "mse",
                        "--output-activation", "tanh", "--optimizer", "sgd", "--batch", "all",
                        "--epochs", WHOLE_EPOCHS).seconds,
                    lambda: self.mcups(layers, patterns))
                row(f"{layers}/{patterns}",
                    *(figure([1000 * millions / x for x in speeds]) for speeds in ours + theirs),
                    *(spread(ratios(ours[0], speeds)) for speeds in theirs))

    def core(self) -> None:
        """Full batches on one core, as a share of its FMA peak"""
        row("net/patterns", "MCUPS", "peak MFLOP/s", "share")
        for layers, patterns in self.nets(NETS):
            ours, peak = self.in_turn(lambda: self.mcups(layers, patterns, "--grid", "1x1"),
                                      self.peak)
            flops = [mcups * flops_per_update(layers) for mcups in ours]
            row(f"{layers}/{patterns}", figure(ours), figure(peak), spread(ratios(flops, peak)))

    def online(self) -> None:
        """On-line training with momentum"""
        row("net", "MCUPS", "of one core's peak", "FANN", "ratio")
        for layers, patterns in self.nets(ONLINE_NETS):
            ours, fann = self.in_turn(lambda: self.mcups(layers, patterns, "--batch", 1),
                                      lambda: self.fann("online", *layers.split(","))[0])
            row(layers, figure(ours), self.share(ours, flops_per_update(layers), 1), figure(fann),
                spread(ratios(ours, fann)))

    def fashion(self) -> None:
        """Fashion-MNIST: 784-256-128-10, ReLU, Adam, batch 128, 10 epochs, whole process"""
        task, layers, precisions = fashion_task(), "784,256,128,10", self.options.precisions
        peers = [peer for peer in installed(*self.options.peers) if peer != "numpy"]
        names = [PEER_NAMES[peer] for peer in peers]
        results = self.in_turn(
            *(functools.partial(self.adam, task, name) for name in precisions),
            *(functools.partial(run, sys.executable, PEERS, "fashion", peer, FASHION, 10)
              for peer in peers), rounds=min(self.options.rounds, 5))
        times = [[r.seconds for r in runs] for runs in results]
        row("", "seconds", "MB", "accuracy", "of the float peak", *(f"to {name}" for name in names))
        for name, runs, seconds in zip([*precisions, *names], results, times):
            report = json.loads(runs[0].output)
            mcups = [10 * 60000 * weights(layers) / took / 1e6 for took in seconds]
            row(name, spread(seconds), figure([r.megabytes for r in runs]),
                f"{report if name in names else report['test_accuracy']:.1%}",
                self.share(mcups, flops_per_update(layers)),
                *(spread(ratios(theirs, seconds)) for theirs in times[len(precisions):]
                  if name not in names))

    def accuracy(self) -> None:
        """Percent right on the test rows, by seed, with the net and training of fashion"""
        seeds = range(1, self.options.rounds + 1)
        row("", *(f"seed {seed}" for seed in seeds), "mean", "less float's")
        for title, prepare in (("Fashion", fashion_task),
                               ("NETtalk", lambda: nettalk_task(self.folder))):
            task, means = prepare(), []
            for name in self.options.precisions:
                runs = (self.adam(task, name, "--seed", seed) for seed in seeds)
                scores = [100 * json.loads(r.output)["test_accuracy"] for r in runs]
                means.append(statistics.mean(scores))
                row(f"{title} {name}", *(f"{x:.2f}" for x in [*scores, means[-1]]),
                    f"{means[-1] - means[0]:+.2f}")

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
        for layers, patterns in self.nets(SCALING_NETS):
            for batch in SCALING_BATCHES:
                task = (layers, patterns, "--batch", batch)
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
    for section in (Bench.batch, Bench.grid, Bench.whole, Bench.core, Bench.online, Bench.fashion,
                    Bench.accuracy, Bench.sparse, Bench.predict, Bench.scaling, Bench.iris)
}


def main() -> None:
    listing = "".join(f"\n  {name:<9}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog="sections:" + listing,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=5, help="and the seeds of accuracy")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each turn")
    parser.add_argument("--layers", action="append", metavar="WIDTHS[/PATTERNS]",
                        help="any net, such as 300,70,70,9/1000, in place of the listed ones")
    parser.add_argument("--peer", action="append", choices=PEER_NAMES, help="default: all")
    parser.add_argument("--float-only", dest="precisions", action="store_const",
                        const=PRECISIONS[:1], default=PRECISIONS, help="leave out fixed16")
    options = parser.parse_args()
    options.peers = options.peer or list(PEER_NAMES)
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
