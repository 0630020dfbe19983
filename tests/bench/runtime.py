"""Times the runtime and its peers in turn, and prints the median ratio to the best peer."""

import argparse
import os
import statistics
import subprocess
from collections import namedtuple
from pathlib import Path

LAUNCH = Path(__file__).resolve().parents[1] / "support" / "launch"
CORES = len(os.sched_getaffinity(0))

# With `on_ranks`, each of our nodes is an MPI rank, as each of MPI's always is.
Case = namedtuple("Case", "title operation count target transport on_ranks",
                  defaults=["shm", False])
CASES = [
    Case("barrier, 32 nodes", "barrier", 32, 50),
    Case("barrier, a node per core", "barrier", CORES, 1),
    Case("8-byte all-reduce, a node per core", "allreduce", CORES, 1),
    Case("thread switch", "switch", 1, 10),
    Case("8-byte ping-pong, 2 ranks, memory", "ping-pong", 2, 0.5, "shm", True),
    Case("8-byte ping-pong, 2 ranks, TCP", "ping-pong", 2, 0.5, "tcp", True),
]


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def microseconds(folder, case, who):
    command = [folder / "runtime"] if who == "ARCH" else [folder / "runtime_peers", who]
    if who == "MPI" or case.on_ranks:
        command = [LAUNCH, case.count, case.transport, *command]
    return float(output_of(*command, case.operation, case.count))


def compare(folder, case, peers, rounds):
    times = [{who: microseconds(folder, case, who) for who in ["ARCH", *peers]}
             for _ in range(rounds)]
    medians = {who: statistics.median(turn[who] for turn in times) for who in times[0]}
    best = min(peers, key=medians.get)
    ratios = [turn[best] / turn["ARCH"] for turn in times]
    spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
    others = ", ".join(f"{peer} {medians[peer]:.3f}" for peer in peers)
    print(f"{case.title:36}{medians['ARCH']:8.3f}{statistics.median(ratios):9.2f}{spread:>15}"
          f"{case.target:8}  {others}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the two drivers are")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="run the cases whose title holds this")
    args = parser.parse_args()
    offered = [line.split() for line in output_of(args.folder / "runtime_peers").splitlines()]

    print(f"The runtime on {CORES} cores: microseconds, and speed over the best peer's")
    print(f"{'':36}{'ARCH':>8}{'speed':>9}{'range':>15}{'target':>8}  peers")
    for case in CASES:
        peers = [peer for peer, operation in offered if operation == case.operation]
        if args.only not in case.title:
            continue
        if peers:
            compare(args.folder, case, peers, args.rounds)
        else:
            print(f"{case.title:36}left out: this build has no MPI")


if __name__ == "__main__":
    main()
