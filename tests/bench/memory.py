"""Times the recall of a single cue, by ARCH and by NumPy on float32 BLAS, in alternating turns.

Usage: memory.py BUILD [BITS]. Both sides must give the same answers.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

PATTERNS, CUES, TURNS, ROUNDS = 100, 30, 5, 3
GRIDS = ["1x1", "auto", "4x8"]
ONE = np.float32(1)


def random_signs(seed, count, bits):
    """The patterns of the SplitMix64 stream from this state."""
    z = np.arange(1, count * bits // 64 + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z += np.uint64(seed)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    ones = np.unpackbits(z.view(np.uint8), bitorder="little").reshape(count, bits)
    return 2 * ones.astype(np.float32) - 1


def hopfield(patterns, _about):
    weights = patterns.T @ patterns
    np.fill_diagonal(weights, 0)
    return lambda x: weights @ x


def sdm(patterns, about):
    addresses = random_signs(1000001, about["locations"], about["bits"])
    least = about["bits"] - 2 * about["radius"]
    counters = (addresses @ patterns.T >= least).astype(np.float32) @ patterns
    return lambda x: counters[addresses @ x >= least].sum(axis=0)


def recall(sums, cue):
    """The answer, and the steps that it took."""
    before, now = None, cue
    for step in range(1, 101):
        after = np.copysign(ONE, sums(now) + ONE / 2)
        if np.array_equal(after, now) or np.array_equal(after, before):
            break
        before, now = now, after
    return after, step


def time_numpy(sums, cues):
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for cue in cues:
            recall(sums, cue)
        seconds.append((time.perf_counter() - start) / len(cues))
    time.sleep(0.25)  # its threads spin for a while
    return statistics.median(seconds)


def output(*command, **env):
    return subprocess.run(command, env={**os.environ, **env}, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def compare(build, folder, sums, cues):
    """NumPy's seconds and steps, and for each grid our seconds and the ratio."""
    np.save(folder / "cues.npy", cues)
    answers, steps = zip(*(recall(sums, cue) for cue in cues))
    theirs, ours = [], {grid: [] for grid in GRIDS}
    for _ in range(TURNS):
        theirs.append(time_numpy(sums, cues))
        for grid in GRIDS:
            ours[grid].append(float(output(build / "bench/memory", folder / "memory",
                                           folder / "cues.npy", folder / "out.npy",
                                           ARCH_GRID=grid)))
            if not np.array_equal(np.load(folder / "out.npy") > 0, np.array(answers) > 0):
                sys.exit(f"the answers on grid {grid} differ from NumPy's")
    cells = [f"{statistics.mean(steps):.1f}", f"{1e6 * statistics.median(theirs):.0f}"]
    for seconds in ours.values():
        ratio = statistics.median(a / b for a, b in zip(theirs, seconds))
        cells.append(f"{1e6 * statistics.median(seconds):.0f} ({ratio:.1f}x)")
    return cells


def main(build, folder, bits):
    patterns = random_signs(1, PATTERNS, bits)
    np.save(folder / "patterns.npy", patterns)
    draw = np.random.default_rng(1)
    print(f"Microseconds to recall one cue of {bits} bits; NumPy {np.__version__}\n")
    print("| Memory | Noise | Steps | NumPy | " + " | ".join(GRIDS) + " |")
    print("|---" * (4 + len(GRIDS)) + "|")
    for model, noise in ((hopfield, 0.1), (sdm, 0.01)):
        about = json.loads(output(build / "bin/nnsim", "memory", "store", folder / "patterns.npy",
                                  "--kind", model.__name__, "-o", folder / "memory", "--json",
                                  "--quiet"))
        sums = model(patterns, about)
        for level in (0, noise):
            cues = patterns[:CUES] * np.where(draw.random((CUES, bits)) < level, -ONE, ONE)
            cells = [model.__name__, f"{level:.0%}", *compare(build, folder, sums, cues)]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch), int(sys.argv[2]) if sys.argv[2:] else 2048)
