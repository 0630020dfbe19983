"""Repeats the runtime's suites under new seeds, until the time is up or a round fails or hangs.

A round runs the random programs of tests/arch/stress.c and one other suite. Its seed decides the
programs, the schedules, the number of workers and the surroundings. Run from the top folder.
"""

import argparse
import collections
import itertools
import os
import shlex
import subprocess
import sys
import tempfile
import time

SUITES = ["thread", "process", "channel", "message", "remote", "array", "barrier", "collective",
          "reduction", "balance", "diagnosis"]
ALONE = {"one process": [], "ARCH_PRIVATE=1": ["ARCH_PRIVATE=1"]}
ON_RANKS = {f"{ranks} ranks over {transport}":
            ["tests/support/launch", str(ranks), transport, "--bind-to", "none"]
            for ranks in (2, 3) for transport in ("shm", "tcp")}
TICK = 0.05


class Clock:
    """Counts the seconds in which this process was awake, so that a pause is not a hang."""

    def __init__(self):
        self.seconds = 0.0

    def wait(self, process, limit):
        """Returns whether the process ended within the limit."""
        deadline = self.seconds + limit
        while process.poll() is None and self.seconds < deadline:
            before = time.monotonic()
            time.sleep(TICK)
            self.seconds += min(time.monotonic() - before, 4 * TICK)
        return process.poll() is not None


def plan(seed, program, ways):
    """The name of a round's surroundings, and its commands."""
    cores = sorted(os.sched_getaffinity(0))
    way, pinned = list(itertools.product(ways, (False, True)))[seed % (2 * len(ways))]
    start = ["taskset", "-c", str(cores[seed % len(cores)])] if pinned else []
    start += ["env", f"TEST_SEED={seed}", f"ARCH_SHUFFLE={seed}",
              f"ARCH_WORKERS={len(cores) + 1 + seed % 5}"]
    return (f"{way}, {'one core' if pinned else 'all cores'}",
            [[*start, f"CK_RUN_SUITE={suite}", *ways[way], program]
             for suite in ("stress", SUITES[seed % len(SUITES)])])


def run(command, clock, patience):
    """Exits with the command's output unless it succeeds."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        ended = clock.wait(process, patience)
        if not ended:
            process.terminate()  # libcheck and the launchers pass this on
            if not clock.wait(process, 10):
                process.kill()
        if not ended or process.returncode != 0:
            output.seek(0)
            verdict = "failed" if ended else f"hung for {patience:g} s"
            sys.exit(f"{output.read()}This {verdict}:\n    {shlex.join(command)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="build/tests/arch")
    parser.add_argument("--seconds", type=float, default=1800)
    parser.add_argument("--patience", type=float, default=300, help="seconds that make a hang")
    parser.add_argument("--seed", type=int, default=int(time.time()) % 10**6 + 1)
    parser.add_argument("--ranks", action="store_true", help="the program was built with MPI")
    options = parser.parse_args()

    ways = {**ALONE, **(ON_RANKS if options.ranks else {})}
    clock, rounds = Clock(), collections.Counter()
    for seed in itertools.count(options.seed):
        name, commands = plan(seed, options.program, ways)
        for command in commands:
            run(command, clock, options.patience)
        rounds[name] += 1
        print(f"{clock.seconds:6.0f} s  seed {seed}: {name}", flush=True)
        if clock.seconds >= options.seconds:
            break
    print(f"{sum(rounds.values())} rounds passed in {clock.seconds:.0f} s:")
    for name, count in sorted(rounds.items()):
        print(f"{count:6}  {name}")


if __name__ == "__main__":
    main()
