"""Times five examples and their plain MPI versions in turn, and prints the speed over MPI's."""

import argparse
import os
import re
import subprocess
from collections import namedtuple
from pathlib import Path
from statistics import geometric_mean, median

LAUNCH = Path(__file__).resolve().parents[1] / "support" / "launch"
CORES = len(os.sched_getaffinity(0))

# Each program has a size at which communication weighs most, and one at which memory does.
Case = namedtuple("Case", "program size steps")
CASES = [
    Case("stencil", 256, 3000), Case("stencil", 3000, 20),
    Case("transpose", 500, 600), Case("transpose", 3000, 10),
    Case("wavefront", 1000, 300), Case("wavefront", 4000, 20),
    Case("random_access", 16, 50000), Case("random_access", 25, 20000),
    Case("sparse_solve", 20, 60), Case("sparse_solve", 64, 1),
]

Way = namedtuple("Way", "title grid on_ranks target")
WAYS = [
    Way("a node per core", "auto", False, 1.1),
    Way("a rank per core", "auto", True, 1.0),
    Way("4x8 nodes", "4x8", False, 0.9),
]


def seconds(build, case, way):
    """Of one run, which has checked its result. The way of MPI is None."""
    if way:
        command = [build / "examples" / case.program, "--size", case.size, "--steps", case.steps]
    else:
        command = [build / "bench" / f"programs_{case.program}_mpi", case.size, case.steps]
    if not way or way.on_ranks:
        command = [LAUNCH, CORES, "shm", *command]
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True,
                            env={**os.environ, "ARCH_GRID": way.grid if way else ""}).stdout
    return float(re.search(r"took ([\d.]+) s", output)[1])


def compare(build, case, rounds):
    """Prints a line, and returns the median ratio of each way. The order of the runs rotates."""
    order = [None, *WAYS]
    turns = [{way: seconds(build, case, way) for way in order[n % 4:] + order[:n % 4]}
             for n in range(rounds)]
    ratios = [[turn[None] / turn[way] for turn in turns] for way in WAYS]
    cells = "".join(f"{median(r):8.2f} ({min(r):.2f}-{max(r):.2f})" for r in ratios)
    print(f"{f'{case.program} {case.size}':20}{1e3 * median(turn[None] for turn in turns):8.0f}"
          f"{cells}", flush=True)
    return [median(r) for r in ratios]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with examples/ and bench/")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="run the programs whose name holds this")
    parser.add_argument("--case", nargs=3, metavar=Case._fields, help="run this one instead")
    args = parser.parse_args()
    cases = [Case(*args.case)] if args.case else [c for c in CASES if args.only in c.program]

    print(f"\nFive programs on {CORES} cores: speed over plain MPI's with a rank per core")
    print(f"{'':20}{'MPI, ms':>8}" + "".join(f"{way.title:>20}" for way in WAYS))
    columns = zip(*[compare(args.build, case, args.rounds) for case in cases])
    print(f"{'geometric mean':28}" + "".join(f"{geometric_mean(c):8.2f}{'':12}" for c in columns))
    print(f"{'target':28}" + "".join(f"{way.target:8.2f}{'':12}" for way in WAYS))


if __name__ == "__main__":
    main()
