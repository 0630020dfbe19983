"""Times the runtime and its peers in turn, and prints the median ratio to the best peer."""

import argparse
import os
import statistics
import subprocess
from collections import namedtuple
from pathlib import Path

LAUNCH = Path(__file__).resolve().parents[1] / "support" / "launch"
CORES = len(os.sched_getaffinity(0))

MIB = 1 << 20

# With `on_ranks`, each of our nodes is an MPI rank, as each of MPI's always is. The target is a
# speed over the best peer's.
Case = namedtuple("Case", "title operation count target transport on_ranks bytes",
                  defaults=["shm", False, 8])


def between_ranks(title, operation, size, memory, tcp):
    """The two cases of an operation. Each limit is a time over MPI's, or None."""
    return [Case(f"{title}, 2 ranks, {path}", operation, 2, limit and round(1 / limit, 2),
                 transport, True, size)
            for path, transport, limit in [("memory", "shm", memory), ("TCP", "tcp", tcp)]]


CASES = [
    Case("barrier, 32 nodes", "barrier", 32, 50),
    Case("barrier, a node per core", "barrier", CORES, 1),
    Case("8-byte all-reduce, a node per core", "allreduce", CORES, 1),
    Case("thread switch", "switch", 1, 10),
    *between_ranks("8-byte round trip", "ping-pong", 8, 1.3, 2),
    *between_ranks("1 MiB round trip", "ping-pong", MIB, 1.2, None),
    *between_ranks("stream of 8-byte puts", "put", 8, 2, 1.5),
    *between_ranks("8-byte get", "get", 8, 2, None),
    *between_ranks("barrier", "barrier", 8, None, None),
    *between_ranks("8-byte all-reduce", "allreduce", 8, None, None),
    *between_ranks("1 MiB all-to-all", "alltoall", MIB, 1.1, None),
    *between_ranks("1 MiB all-gather", "allgather", MIB, None, None),
    *between_ranks("1 MiB broadcast", "broadcast", MIB, None, None),
    *between_ranks("16 MiB all-reduce", "long-allreduce", 16 * MIB, 1, 1.2),
]


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def microseconds(folder, case, who):
    command = [folder / "runtime"] if who == "ARCH" else [folder / "runtime_peers", who]
    if who == "MPI" or case.on_ranks:
        command = [LAUNCH, case.count, case.transport, *command]
    if who == "MPI" and case.transport == "tcp":  # or its windows would still share memory
        command = ["env", "OMPI_MCA_osc=pt2pt", *command]
    return float(output_of(*command, case.operation, case.count, case.bytes))


def compare(folder, case, peers, rounds):
    times = [{who: microseconds(folder, case, who) for who in ["ARCH", *peers]}
             for _ in range(rounds)]
    medians = {who: statistics.median(turn[who] for turn in times) for who in times[0]}
    best = min(peers, key=medians.get)
    ratios = [turn[best] / turn["ARCH"] for turn in times]
    spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
    others = ", ".join(f"{peer} {medians[peer]:.3f}" for peer in peers)
    print(f"{case.title:40}{medians['ARCH']:10.3f}{statistics.median(ratios):9.2f}{spread:>15}"
          f"{case.target or '':>8}  {others}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the two drivers are")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="run the cases whose title holds this")
    args = parser.parse_args()
    offered = [line.split() for line in output_of(args.folder / "runtime_peers").splitlines()]

    print(f"The runtime on {CORES} cores: microseconds, and speed over the best peer's")
    print(f"{'':40}{'ARCH':>10}{'speed':>9}{'range':>15}{'target':>8}  peers")
    for case in CASES:
        peers = [peer for peer, operation in offered
                 if operation == case.operation and (peer == "MPI" or not case.on_ranks)]
        if args.only not in case.title:
            continue
        if peers:
            compare(args.folder, case, peers, args.rounds)
        else:
            print(f"{case.title:40}left out: this build has no MPI")


if __name__ == "__main__":
    main()
